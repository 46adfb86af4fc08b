"""A session that this process owns: its runtime, its gate and its stream of events."""

import asyncio
from collections.abc import Mapping

from inspector.database.writer import Stream
from inspector.errors import Cancelled
from inspector.gate.approvals import Ask, Gate
from inspector.runtime.pool import WorkerPool
from inspector.runtime.session import Options, Runtime, new_cell_key
from inspector.script.pragma import MAX_SAFE_INTEGER
from inspector.timeline.events import ProblemNoted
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
        self._runtime = Runtime(pool, self._gate, stream, Options(), store)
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
        await self._use(toolbox)
        key = new_cell_key()
        loop, timeout = asyncio.get_running_loop(), None
        if timeout_seconds is not None:
            timeout = loop.call_later(timeout_seconds, self._runtime.terminate, key)
        try:
            answer = await self._runtime.exec(source, key=key)
            while answer.status == Status.RUNNING:
                answer = await self._runtime.wait({"cell_id": answer.cell_id, "yield_time_ms": MAX_SAFE_INTEGER})
            return answer.status
        finally:
            self._runtime.terminate(key)
            if timeout:
                timeout.cancel()

    def stop(self, cell: str | None = None) -> None:
        self._runtime.terminate(cell)
        for task in self._starting if cell is None else ():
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
