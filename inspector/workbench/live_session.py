"""A session that this process owns: its runtime, its gate and its stream of events."""

import asyncio
from collections.abc import Callable, Mapping

from inspector.database.writer import Stream
from inspector.errors import Cancelled
from inspector.gate.approvals import Ask, Gate
from inspector.runtime.pool import WorkerPool
from inspector.runtime.session import Options, Runtime, new_cell_key
from inspector.script.pragma import MAX_SAFE_INTEGER
from inspector.timeline.events import CellStarted, Event, ProblemNoted
from inspector.timeline.text import JsonText
from inspector.timeline.values import Status
from inspector.tools.mcp_servers import ServerStatus
from inspector.workbench.toolboxes import Toolbox


class LiveSession:
    def __init__(
        self, pool: WorkerPool, toolbox: Toolbox, stream: Stream, ask: Ask, cwd: str, store: Mapping[str, JsonText]
    ) -> None:
        self.toolbox, self.cwd = toolbox, cwd
        self._stream = stream
        self._gate = Gate(toolbox.servers, ask, stream.record, asks=True)
        self._runtime = Runtime(pool, self._gate, self, Options(), store)
        self._on_start: dict[str, Callable[[], None]] = {}
        self._stops = 0
        self._starting: set[asyncio.Task[None]] = set()
        self._noted: set[tuple[str, str | None]] = set()

    @property
    def recording(self) -> bool:
        return self._stream.failure is None

    @property
    def has_running_cells(self) -> bool:
        return bool(self._runtime.running)

    async def run(self, toolbox: Toolbox, source: str, timeout_seconds: float | None) -> Status:
        """Play the model's part: `exec`, then `wait` until the cell has ended."""
        stops, key, timeout = self._stops, new_cell_key(), None

        def started() -> None:
            # Until it has a worker there is no cell to terminate, so a stop that came sooner is carried out now.
            nonlocal timeout
            seconds = timeout_seconds if self._stops == stops else 0
            if seconds is not None:
                timeout = asyncio.get_running_loop().call_later(seconds, self._runtime.terminate, key)

        await self._use(toolbox)
        self._on_start[key] = started
        try:
            answer = await self._runtime.exec(source, key=key)
            while answer.status == Status.RUNNING:
                answer = await self._runtime.wait({"cell_id": answer.cell_id, "yield_time_ms": MAX_SAFE_INTEGER})
            return answer.status
        finally:
            self._on_start.pop(key, None)
            self._runtime.terminate(key)
            if timeout:
                timeout.cancel()

    def record(self, event: Event) -> None:
        self._stream.record(event)
        if isinstance(event, CellStarted) and (started := self._on_start.pop(event.cell, None)):
            started()

    async def keep_up(self) -> None:
        await self._stream.keep_up()

    def stop(self, cell: str | None = None) -> None:
        self._runtime.terminate(cell)
        if cell is None:
            self._stops += 1
            for task in self._starting:
                task.cancel()

    def note(self, server: ServerStatus) -> None:
        """Put a server's failure in the timeline, once."""
        if server.state == "failed" and (server.name, server.cause) not in self._noted:
            self._noted.add((server.name, server.cause))
            stderr = f"\n\nIts stderr:\n{server.stderr}" if server.stderr.strip() else ""
            text = f"MCP server {server.name} failed: {server.cause}{stderr}"
            self._stream.record(ProblemNoted(new_cell_key(), None, text))

    async def _use(self, toolbox: Toolbox) -> None:
        if toolbox is not self.toolbox:
            self._gate.forget_approvals()  # the same name may now be another program
        self.toolbox, settings = toolbox, toolbox.settings
        self._gate.tools, self._gate.asks = toolbox.servers, settings.ask_approval
        self._runtime.options = Options(self.cwd, settings.default_exec_yield_time_ms, settings.tool_output_token_limit)
        starting = asyncio.create_task(toolbox.start())
        self._starting.add(starting)
        starting.add_done_callback(self._starting.discard)
        await asyncio.wait([starting])
        if starting.cancelled():
            raise Cancelled("The run was stopped while its servers were starting.")
        starting.result()
        for server in toolbox.servers.statuses():
            self.note(server)
        toolbox.check_required()
