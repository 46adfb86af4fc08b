"""The configured tools as one live session has them, behind its approvals."""

from collections.abc import Callable

from inspector.errors import InspectorError
from inspector.gate.approvals import Approvals, needs_approval
from inspector.gate.gate import Question, Seat
from inspector.runtime.session import new_cell_key
from inspector.runtime.tool_source import Reply, Request, Tool
from inspector.timeline.events import ProblemNoted
from inspector.tools.builtin.calls import BuiltInCalls, failure
from inspector.tools.mcp_servers import ServerStatus
from inspector.workbench.toolboxes import Toolbox


class SessionTools:
    def __init__(self, seat: Seat, toolbox: Toolbox, changed: Callable[[], None]) -> None:
        self.toolbox, self.built_in = toolbox, BuiltInCalls(seat.session, changed)
        self._place = toolbox.place()
        self._seat, self._approvals = seat, Approvals(seat)
        self._noted: set[tuple[str, str | None]] = set()
        self._offline = False

    async def use(self, toolbox: Toolbox, offline: bool = False) -> None:
        """Called before each cell, with the configuration as it now stands."""
        if toolbox is not self.toolbox or toolbox.settings.sandbox != self._place.settings.sandbox:
            self._approvals.forget()  # the same name may now be another program, or reach further
        self.toolbox, self._place, self._offline = toolbox, toolbox.place(), offline
        if offline:  # no call will reach a server
            return
        await toolbox.start()
        for server in toolbox.servers.statuses():
            self.note(server)
        toolbox.check_required()

    async def list_tools(self) -> list[Tool]:
        if not self._offline:
            await self.toolbox.start()
        return self.toolbox.tools

    async def call(self, request: Request) -> Reply:
        masker = self._place.masker
        reply = await (self._call_server(request) if request.tool.server is not None else self._call_built_in(request))
        return Reply(reply.result and masker.mask_json(reply.result), reply.error and masker.mask(reply.error))

    def note(self, server: ServerStatus) -> None:
        """Put a server's failure in the timeline, once."""
        if server.state == "failed" and (server.name, server.cause) not in self._noted:
            self._noted.add((server.name, server.cause))
            stderr = f"\n\nIts stderr:\n{server.stderr}" if server.stderr.strip() else ""
            text = f"MCP server {server.name} failed: {server.cause}{stderr}"
            self._seat.emit(ProblemNoted(new_cell_key(), None, text))

    async def _call_server(self, request: Request) -> Reply:
        refusal = await self._approvals.refusal(Question(request)) if needs_approval(request.tool) else None
        return refusal or await self.toolbox.servers.call(request)

    async def _call_built_in(self, request: Request) -> Reply:
        try:
            plan = await self.built_in.plan(request, self._place, self.toolbox.servers)
        except InspectorError as error:
            return failure(request.tool.name, error)
        question = Question(request, warning=plan.warning, excerpt=plan.excerpt, once_only=plan.warning is not None)
        refusal = await self._approvals.refusal(question) if plan.changes else None
        return refusal or await plan.run()
