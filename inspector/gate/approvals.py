"""Asks before a call that may change something."""

from inspector.gate.gate import Onward, Question, Seat, Stage
from inspector.runtime.tool_source import Reply, Request, Tool, mcp_error_result
from inspector.timeline.events import CallDecided
from inspector.timeline.values import Approval


def needs_approval(tool: Tool) -> bool:
    return tool.server is not None and not tool.read_only


class Approvals(Stage):
    def __init__(self, seat: Seat) -> None:
        self._seat = seat
        self._allowed: set[str] = set()

    def forget(self) -> None:
        self._allowed.clear()

    async def call(self, request: Request, onward: Onward) -> Reply:
        name = request.tool.name
        if not (self._seat.settings().ask_approval and needs_approval(request.tool)):
            return await onward(request)
        if name in self._allowed:
            approval, reason = Approval.SESSION, "Allowed earlier for this session"
        else:
            approval, reason = await self._seat.ask(Question(request))
        self._seat.emit(CallDecided(request.cell, request.call, name, approval, reason))
        if approval == Approval.DECLINED:
            refusal = f"{name} was not called. {reason}."
            return Reply(mcp_error_result(refusal), refusal)
        if approval == Approval.SESSION:
            self._allowed.add(name)
        return await onward(request)
