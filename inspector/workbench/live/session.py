"""A session that this process owns: its runtime, its gate and its stream of events."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import replace

from inspector.config.settings import Settings
from inspector.database.writing.writer import Stream
from inspector.errors import Cancelled
from inspector.gate.gate import Gate
from inspector.runtime.cell import CellHooks
from inspector.runtime.pool import WorkerPool
from inspector.runtime.session import Options, Runtime
from inspector.script.pragma import MAX_SAFE_INTEGER
from inspector.script.syntax import named_tools
from inspector.script.tokens import MAX_ASSISTED
from inspector.tasks import TaskSet
from inspector.timeline.answers import Answer
from inspector.timeline.events import CellStarted, Emit, Event
from inspector.timeline.records import Session
from inspector.timeline.text import JsonText
from inspector.timeline.values import Dialect, Origin, Status

# The catalog, the tools for resources, and what can reach `tools` without spelling it out.
_ANY_SERVER = re.compile(r"ALL_TOOLS|mcp_resource|\.constructor\b|\\u")
_INHERITED = frozenset({"hasOwnProperty", "propertyIsEnumerable", "valueOf"})  # methods of `tools` that see all of it


class LiveSession:
    """Runs the cells of one session, and records their events.

    `before_cell` is awaited before each cell, with the tools that it can reach, or None for any.
    """

    def __init__(
        self,
        pool: WorkerPool,
        gate: Gate,
        stream: Stream,
        store: Mapping[str, JsonText],
        overseer: CellHooks,
        session: Session,
        before_cell: Callable[["LiveSession", Collection[str] | None], Awaitable[None]] | None = None,
    ) -> None:
        self.session = session
        self.listeners: list[Emit] = []
        self.runtime = Runtime(pool, gate, self, Options(), store, overseer)
        self.gate = gate
        self.hooks = overseer
        self._stream = stream
        self._before_cell = before_cell
        self._on_start: dict[str, Callable[[], None]] = {}
        self._files: dict[str, str | None] = {}  # of the cells that the user runs
        self._stops = 0
        self._starting_tools = TaskSet()

    @property
    def recording(self) -> bool:
        return self._stream.failure is None

    @property
    def for_agent(self) -> bool:
        return self.session.origin != Origin.MANUAL

    @property
    def awaited(self) -> bool:
        """Whether an agent is waiting for one of its cells."""
        return self.for_agent and any(cell.observed for cell in self.runtime.running)

    def configure(self, cwd: str | None, settings: Settings) -> None:
        """Counts from the next cell on."""
        self.runtime.options = Options(cwd, settings.default_exec_yield_time_ms, settings.tool_output_token_limit)

    async def prepare(self, starting_tools: Awaitable[None]) -> None:
        """Wait for the tools in a way that a stop can interrupt."""
        starting = self._starting_tools.start(starting_tools)
        await asyncio.wait([starting])
        if starting.cancelled():
            raise Cancelled("The run was stopped while its servers were starting.")
        starting.result()

    async def start_cell(self, key: str, source: str, call_id: str | None = None, partial: bool = False) -> str:
        """Starts a cell and returns its id, for a caller that observes the cell itself."""
        await self._prepare_cell()
        return await self.runtime.start(key, source, call_id, partial)

    async def exec(
        self, key: str, source: str, dialect: Dialect = Dialect.CODEX, timeout: float | None = None
    ) -> Answer:
        """Starts a cell and returns its first answer. `timeout` limits the wait for a cell that the user holds."""
        await self._prepare_cell(_reachable_tools(source, dialect))
        return await self.runtime.exec(source, key=key, patience=timeout, dialect=dialect)

    async def run(
        self, key: str, source: str, timeout_seconds: float | None, dialect: Dialect, file: str | None = None
    ) -> Status:
        """Play the model's part: `exec`, then `wait` until the cell has ended."""
        stops = self._stops
        timeout = None

        def started() -> None:
            # Until it has a worker there is no cell to terminate, so a stop that came sooner is carried out now.
            nonlocal timeout
            seconds = timeout_seconds if self._stops == stops else 0
            if seconds is not None:
                timeout = asyncio.get_running_loop().call_later(seconds, self.runtime.terminate, key)

        self._on_start[key] = started
        self._files[key] = file
        try:
            answer = await self.exec(key, source, dialect)
            while answer.status == Status.RUNNING:
                answer = await self.runtime.wait({"cell_id": answer.cell_id, "yield_time_ms": MAX_SAFE_INTEGER})
            return answer.status
        finally:
            self._on_start.pop(key, None)
            self._files.pop(key, None)
            self.runtime.terminate(key)
            if timeout:
                timeout.cancel()

    def record(self, event: Event) -> None:
        if isinstance(event, CellStarted):
            event = replace(event, file=self._files.get(event.cell))
        self._stream.record(event)
        self.gate.observe(event)
        for listener in self.listeners:
            listener(event)
        if isinstance(event, CellStarted) and event.cell in self._on_start:
            started = self._on_start.pop(event.cell)
            started()

    def record_at(self, event: Event, at: int) -> None:
        """For an event that is only now known to have happened. The gate and the listeners do not get it."""
        self._stream.record_at(event, at)

    async def keep_up(self) -> None:
        await self._stream.keep_up()

    def stop(self, cell: str | None = None) -> None:
        self.runtime.terminate(cell)
        if cell is None:
            self._stops += 1
            self._starting_tools.cancel()

    async def _prepare_cell(self, needed: Collection[str] | None = None) -> None:
        if self._before_cell:
            await self._before_cell(self, needed)


def _reachable_tools(source: str, dialect: Dialect) -> set[str] | None:
    """None unless the script spells out all that it can call. Only Codex's dialect does."""
    if dialect != Dialect.CODEX or len(source) > MAX_ASSISTED or _ANY_SERVER.search(source):
        return None
    names, reaches_others = named_tools(source)
    return None if reaches_others or names & _INHERITED else names
