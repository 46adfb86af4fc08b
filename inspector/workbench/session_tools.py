"""The configured tools as one live session has them, behind its approvals."""

from inspector.gate.approvals import Approvals
from inspector.gate.gate import Seat
from inspector.runtime.session import new_cell_key
from inspector.runtime.tool_source import Reply, Request, Tool
from inspector.timeline.events import ProblemNoted
from inspector.tools.mcp_servers import ServerStatus
from inspector.workbench.toolboxes import Toolbox


class SessionTools:
    def __init__(self, seat: Seat, toolbox: Toolbox) -> None:
        self.toolbox = toolbox
        self._seat, self._approvals = seat, Approvals(seat)
        self._noted: set[tuple[str, str | None]] = set()

    async def use(self, toolbox: Toolbox) -> None:
        """Called before each cell, with the configuration as it now stands."""
        if toolbox is not self.toolbox:
            self._approvals.forget()  # the same name may now be another program
        self.toolbox = toolbox
        await toolbox.start()
        for server in toolbox.servers.statuses():
            self.note(server)
        toolbox.check_required()

    async def list_tools(self) -> list[Tool]:
        return await self.toolbox.servers.list_tools()

    async def call(self, request: Request) -> Reply:
        return await self._approvals.call(request, self.toolbox.servers.call)

    def note(self, server: ServerStatus) -> None:
        """Put a server's failure in the timeline, once."""
        if server.state == "failed" and (server.name, server.cause) not in self._noted:
            self._noted.add((server.name, server.cause))
            stderr = f"\n\nIts stderr:\n{server.stderr}" if server.stderr.strip() else ""
            text = f"MCP server {server.name} failed: {server.cause}{stderr}"
            self._seat.emit(ProblemNoted(new_cell_key(), None, text))
