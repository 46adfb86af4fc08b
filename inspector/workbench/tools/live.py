"""The configured tools, as one live session has them."""

from collections.abc import Callable, Collection
from pathlib import Path

from inspector.errors import InspectorError
from inspector.gate.gate import SessionContext
from inspector.gate.hosts import HostApprovals
from inspector.runtime.session import new_cell_key
from inspector.runtime.tool_source import Reply, Request, Tool
from inspector.timeline.events import Event, ProblemNoted
from inspector.tools.builtin.source import BuiltInSource
from inspector.tools.mcp.servers import ServerStatus
from inspector.tools.router import ToolRouter
from inspector.tools.source import CallPlan, ToolContext
from inspector.workbench.tools.server_pool import ServerSet


class LiveTools:
    """One session's router and its current configuration. Call it through `gate.order.build_gate`."""

    def __init__(self, seat: SessionContext, toolbox: ServerSet, changed: Callable[[], None]) -> None:
        self.toolbox = toolbox
        self._session_context = seat
        self._router = ToolRouter.for_session(seat.session, changed)
        self.built_in = self._router.source(BuiltInSource).calls
        self._hosts = HostApprovals(seat, self._keep_host)
        self._context = self._context_of(toolbox)
        self._noted: set[tuple[str, str | None]] = set()
        self._offline = False
        self._needed: Collection[str] | None = None
        self._is_closed = False

    @property
    def approval_scope(self) -> object:
        """Changes when the same tool name may mean another program, or reach further."""
        return self.toolbox, self._context.place.settings.sandbox

    async def use(self, toolbox: ServerSet, offline: bool = False, needed: Collection[str] | None = None) -> None:
        """Called before each cell, with the configuration as it now stands, and the tools that it can reach."""
        self.toolbox = toolbox
        self._context = self._context_of(toolbox)
        self._offline = offline
        self._needed = needed
        if offline:  # no call will reach a server
            return
        toolbox.check_restrictions()
        await toolbox.check_sandbox()
        await toolbox.servers.reconnect()
        await toolbox.start(needed)
        for server in toolbox.servers.statuses():
            self.note(server)
        toolbox.check_required()

    async def list_tools(self) -> list[Tool]:
        if not self._offline:
            await self.toolbox.start(self._needed)
        return self.toolbox.tools

    async def plan(self, request: Request) -> CallPlan:
        try:
            self.toolbox.check_restrictions()  # a cell that began before an edit may still be running
        except InspectorError as error:
            return CallPlan.answering(Reply(error=str(error)))
        return await self._router.plan(request, self._context)

    async def call(self, request: Request) -> Reply:
        plan = await self.plan(request)
        return await plan.run()

    async def close(self) -> None:
        self._is_closed = True
        await self._router.close()

    def note(self, server: ServerStatus) -> None:
        """Put a server's failure in the timeline, once."""
        if server.state != "failed" or (server.name, server.cause) in self._noted:
            return
        self._noted.add((server.name, server.cause))
        text = f"MCP server {server.name} failed: {server.cause}"
        if server.stderr.strip():
            text += f"\n\nIts stderr:\n{server.stderr}"
        self._note_problem(text)

    def _context_of(self, toolbox: ServerSet) -> ToolContext:
        elicit = self._session_context.elicit
        return ToolContext(
            toolbox.place(), toolbox.servers, self._note_problem, self._hosts, emit=self._emit, elicit=elicit
        )

    def _keep_host(self, host: str) -> None:
        from inspector.config.guard_lists import allow_host  # tomlkit would slow the start of every run

        allow_host(Path(self.toolbox.config), host)

    def _note_problem(self, text: str) -> None:
        self._emit(ProblemNoted(new_cell_key(), None, text))

    def _emit(self, event: Event) -> None:
        if not self._is_closed:  # its servers may outlive it
            self._session_context.emit(event)
