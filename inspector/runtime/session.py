"""The model's two tools, `exec` and `wait`, over one store."""

import secrets
import time
import uuid
from collections.abc import Mapping
from dataclasses import dataclass

from inspector.runtime.call_scheduler import CallScheduler
from inspector.runtime.cell import Cell, CellHooks, Observation, Recorder
from inspector.runtime.evaluation import Script
from inspector.runtime.limits import DEFAULT_LIMITS, MIB
from inspector.runtime.pool import WorkerPool
from inspector.runtime.tool_source import Reply, Request, ToolSource, dump_catalog
from inspector.script.pragma import PragmaError, read_pragma
from inspector.timeline.answers import Answer, Budget, compose, conversation_cap, header_for, refusal
from inspector.timeline.events import CellEnded, CellStarted
from inspector.timeline.text import JsonText, byte_size
from inspector.timeline.truncation import DEFAULT_MAX_TOKENS
from inspector.timeline.values import COMMITTING, Dialect, Status

EXEC_YIELD_MS = 30_000
WAIT_YIELD_MS = 10_000
_ANSWERING_SECONDS = 0.002  # a worker that builds its next isolate sooner takes the core from the answer


@dataclass(frozen=True, slots=True)
class Options:
    """The settings that a runtime takes from the configuration."""

    cwd: str | None = None
    exec_yield_ms: int | None = None
    tool_output_token_limit: int | None = None

    @property
    def yield_ms(self) -> int:
        return _given(self.exec_yield_ms, EXEC_YIELD_MS)


@dataclass(frozen=True, slots=True)
class Observed:
    """The result of one `exec` or `wait`, before and after truncation."""

    seen: Observation
    answer: Answer  # what is left of it for the model
    seconds: float


class Refused(Exception):
    """A script is past a limit, and does not run."""


@dataclass(eq=False, slots=True)
class _StartingCell:
    """A cell that is admitted, and waits for its tools or a worker."""

    key: str
    stopped: bool = False


def new_cell_key() -> str:
    return uuid.uuid4().hex[:16]


def _given(value: int | None, default: int) -> int:
    return default if value is None else value


def _seconds(yield_ms: int) -> float:
    """Codex grants long waits one more second."""
    if yield_ms >= 10_000:
        yield_ms += 1000
    return yield_ms / 1000


class Runtime:
    """The cells of one session, and the store that they share."""

    def __init__(
        self,
        pool: WorkerPool,
        tools: ToolSource,
        recorder: Recorder,
        options: Options,
        store: Mapping[str, JsonText] | None = None,
        overseer: CellHooks | None = None,
    ) -> None:
        self.options = options
        self.limits = DEFAULT_LIMITS
        self._hooks = overseer
        self._pool = pool
        self._tools = tools
        self._recorder = recorder
        self._store = dict(store or {})
        self._cells: dict[str, Cell] = {}  # by the id that the model knows, until their last answer
        self._starting: list[_StartingCell] = []
        self._cell_count = 0
        self._scheduler = CallScheduler()

    @property
    def running(self) -> list[Cell]:
        return [cell for cell in self._cells.values() if not cell.ending]

    @property
    def busy(self) -> int:
        """How many cells are starting or running."""
        return len(self.running) + len(self._starting)

    def cell(self, cell_id: str) -> Cell | None:
        return self._cells.get(cell_id)

    async def exec(
        self,
        source: str,
        *,
        call_id: str | None = None,
        key: str | None = None,
        patience: float | None = None,
        dialect: Dialect = Dialect.CODEX,
    ) -> Answer:
        """`patience` is the most seconds that the caller can wait for a cell that the user holds."""
        key = key or call_id or new_cell_key()
        try:
            self._check_size(source)
            pragma = read_pragma(source, dialect)
            cell_id = await self.start(key, source, call_id, dialect=dialect)
        except (PragmaError, Refused) as error:
            return self.refuse(key, source, call_id, str(error), dialect)
        yield_ms = _given(pragma.yield_time_ms, self.options.yield_ms)
        return (await self.observe(cell_id, "exec", yield_ms, pragma.max_output_tokens, patience)).answer

    async def wait(self, arguments: Mapping[str, object], patience: float | None = None) -> Answer:
        cell_id = arguments.get("cell_id")
        terminate = arguments.get("terminate", False)
        if not isinstance(cell_id, str) or not cell_id:
            return refusal("wait needs cell_id, as a string that is not empty.")
        if not isinstance(terminate, bool):
            return refusal("terminate must be true or false.")
        numbers: dict[str, int] = {}
        for name in ("yield_time_ms", "max_tokens"):
            value = arguments.get(name)
            if type(value) is int and 0 <= value < 2**64:
                numbers[name] = value
            elif value is not None or (name == "yield_time_ms" and name in arguments):
                return refusal(f"{name} must be a whole number, 0 or more.")
        cell = self._cells.get(cell_id)
        max_tokens = numbers.get("max_tokens")
        if not cell:
            missing = Observation(Status.FAILED, [], f"exec cell {cell_id} not found")
            return self._compose(missing, cell_id, 0, max_tokens)
        if terminate:
            cell.terminate()
        elif cell.observed:
            return refusal(f"Another call is already waiting for cell {cell_id}.")
        yield_ms = numbers.get("yield_time_ms", WAIT_YIELD_MS)
        return (await self.observe(cell_id, "wait", yield_ms, max_tokens, patience)).answer

    async def start(
        self, key: str, source: str, call_id: str | None, partial: bool = False, dialect: Dialect = Dialect.CODEX
    ) -> str:
        """The first half of `exec`. Returns the cell's id; observe it before anything else is awaited."""
        self._check_size(source)
        if self.busy >= self.limits.live_cells:
            ids = ", ".join(cell_id for cell_id, cell in self._cells.items() if not cell.ending)
            advice = f" Stop one of: {ids}." if ids else ""
            raise Refused(f"{self.limits.live_cells} cells are running, which is the limit.{advice}")
        start = _StartingCell(key)
        self._starting.append(start)
        try:
            cell_id = await self._start(key, source, call_id, partial, dialect)
        finally:
            self._starting.remove(start)
        if start.stopped:
            self._cells[cell_id].terminate()
        return cell_id

    def refuse(
        self, key: str, source: str, call_id: str | None, reason: str, dialect: Dialect = Dialect.CODEX
    ) -> Answer:
        answer = refusal(reason)
        self._recorder.record(CellStarted(key, source, call_id, dialect=dialect, seed=0, cwd=self.options.cwd))
        self._recorder.record(CellEnded(key, Status.REJECTED, reason))
        self._recorder.record(answer.event(key, key, "exec", self._budget(None), 0))
        return answer

    async def observe(
        self, cell_id: str, tool: str, yield_ms: int, max_tokens: int | None, patience: float | None = None
    ) -> Observed:
        cell = self._cells[cell_id]
        began = time.monotonic()
        yield_seconds = _seconds(yield_ms)
        deadline_seconds = None if patience is None else max(yield_seconds, patience)
        seen = await cell.observe(yield_seconds, deadline_seconds)
        if seen.status == Status.RUNNING:
            self._pool.warm()  # the next cell may overlap this one
        else:
            self.forget(cell_id)
        seconds = time.monotonic() - began
        answer = self._compose(seen, cell_id, seconds, max_tokens)
        key = cell.key if tool == "exec" else new_cell_key()
        self._recorder.record(answer.event(cell.key, key, tool, self._budget(max_tokens), len(seen.output)))
        return Observed(seen, answer, seconds)

    def forget(self, cell_id: str) -> None:
        """Nobody will ask about a cell again."""
        cell = self._cells.pop(cell_id, None)
        if cell:
            cell.terminate()

    def edit_store(self, name: str, value: JsonText | None) -> None:
        """Counts for cells that start from now on. Without a value, the key is removed."""
        if value is None:
            self._store.pop(name, None)
        else:
            self._store[name] = value

    def terminate(self, key: str | None = None) -> None:
        """Stop one cell, or all."""
        for cell in self.running:
            if key in (None, cell.key):
                cell.terminate()
        for start in self._starting:
            start.stopped |= key in (None, start.key)

    def _check_size(self, source: str) -> None:
        limit = self.limits.source_bytes
        if byte_size(source) > limit:
            raise Refused(f"The script is over the limit of {limit // MIB} MiB.")

    async def _start(self, key: str, source: str, call_id: str | None, partial: bool, dialect: Dialect) -> str:
        tools = await self._tools.list_tools()
        worker = await self._pool.acquire()
        seed = secrets.randbits(31)
        script = Script(key, source, tools, self._store, seed, dialect=dialect, limits=self.limits)
        self._recorder.record(
            CellStarted(
                key,
                source,
                call_id,
                partial,
                dialect,
                catalog=dump_catalog(tools),
                seed=script.seed,
                time_zone=worker.time_zone,
                cwd=self.options.cwd,
            )
        )
        self._cell_count += 1
        cell_id = str(self._cell_count)
        self._cells[cell_id] = Cell(worker, script, self._perform, self._recorder, self._ended, self._hooks)
        return cell_id

    async def _perform(self, request: Request) -> Reply:
        async with self._scheduler.take(request.tool.parallel):
            return await self._tools.call(request)

    def _ended(self, cell: Cell) -> None:
        self._pool.release(cell.worker, _ANSWERING_SECONDS)
        if cell.ending and cell.ending.status in COMMITTING:
            for name, value in cell.writes.items():
                if value is None:
                    self._store.pop(name, None)
                else:
                    self._store[name] = value

    def _compose(self, seen: Observation, cell_id: str, seconds: float, max_tokens: int | None) -> Answer:
        header = header_for(seen.status, cell_id, seconds)
        return compose(seen.status, header, seen.output, seen.error, self._budget(max_tokens), cell_id)

    def _budget(self, max_tokens: int | None) -> Budget:
        cap = conversation_cap(self.options.tool_output_token_limit)
        return Budget(_given(max_tokens, DEFAULT_MAX_TOKENS), cap)
