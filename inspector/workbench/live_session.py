"""A session that this process owns: its runtime, its gate and its stream of events."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping

from inspector.config.settings import Settings
from inspector.database.writer import Stream
from inspector.errors import Cancelled
from inspector.gate.gate import Gate
from inspector.runtime.cell import Overseer
from inspector.runtime.pool import WorkerPool
from inspector.runtime.session import Options, Runtime
from inspector.script.pragma import MAX_SAFE_INTEGER
from inspector.timeline.events import CellStarted, Emit, Event
from inspector.timeline.records import Session
from inspector.timeline.text import JsonText
from inspector.timeline.values import Dialect, Origin, Status


class LiveSession:
    def __init__(
        self,
        pool: WorkerPool,
        gate: Gate,
        stream: Stream,
        store: Mapping[str, JsonText],
        overseer: Overseer,
        session: Session,
    ) -> None:
        self.session = session
        self.listeners: list[Emit] = []
        self.runtime = Runtime(pool, gate, self, Options(), store, overseer)
        self._gate, self._stream = gate, stream
        self._on_start: dict[str, Callable[[], None]] = {}
        self._stops = 0
        self._starting: set[asyncio.Future[None]] = set()

    @property
    def recording(self) -> bool:
        return self._stream.failure is None

    @property
    def for_agent(self) -> bool:
        return self.session.origin != Origin.MANUAL

    @property
    def awaited(self) -> bool:
        return self.for_agent and any(cell.observed for cell in self.runtime.running)

    def configure(self, cwd: str | None, settings: Settings) -> None:
        """Counts from the next cell on."""
        self.runtime.options = Options(cwd, settings.default_exec_yield_time_ms, settings.tool_output_token_limit)

    async def prepare(self, starting_tools: Awaitable[None]) -> None:
        """Wait for the tools in a way that a stop can interrupt."""
        starting = asyncio.ensure_future(starting_tools)
        self._starting.add(starting)
        starting.add_done_callback(self._starting.discard)
        await asyncio.wait([starting])
        if starting.cancelled():
            raise Cancelled("The run was stopped while its servers were starting.")
        starting.result()

    async def run(self, key: str, source: str, timeout_seconds: float | None, dialect: Dialect) -> Status:
        """Play the model's part: `exec`, then `wait` until the cell has ended."""
        stops, timeout = self._stops, None

        def started() -> None:
            # Until it has a worker there is no cell to terminate, so a stop that came sooner is carried out now.
            nonlocal timeout
            seconds = timeout_seconds if self._stops == stops else 0
            if seconds is not None:
                timeout = asyncio.get_running_loop().call_later(seconds, self.runtime.terminate, key)

        self._on_start[key] = started
        try:
            answer = await self.runtime.exec(source, key=key, dialect=dialect)
            while answer.status == Status.RUNNING:
                answer = await self.runtime.wait({"cell_id": answer.cell_id, "yield_time_ms": MAX_SAFE_INTEGER})
            return answer.status
        finally:
            self._on_start.pop(key, None)
            self.runtime.terminate(key)
            if timeout:
                timeout.cancel()

    def record(self, event: Event) -> None:
        self._stream.record(event)
        self._gate.observe(event)
        for listener in self.listeners:
            listener(event)
        if isinstance(event, CellStarted) and (started := self._on_start.pop(event.cell, None)):
            started()

    async def keep_up(self) -> None:
        await self._stream.keep_up()

    def stop(self, cell: str | None = None) -> None:
        self.runtime.terminate(cell)
        if cell is None:
            self._stops += 1
            for task in self._starting:
                task.cancel()
