"""Asks before a call that may change something."""

from inspector.gate.gate import Question, Seat
from inspector.runtime.tool_source import Reply, Tool, mcp_error_result
from inspector.timeline.events import CallDecided
from inspector.timeline.values import Approval


def needs_approval(tool: Tool) -> bool:
    return not tool.read_only


class Approvals:
    def __init__(self, seat: Seat) -> None:
        self._seat = seat
        self._allowed: set[str] = set()

    def forget(self) -> None:
        self._allowed.clear()

    async def refusal(self, question: Question) -> Reply | None:
        """None if the call may run. Neither the policy nor an earlier yes answers a question that is `once_only`."""
        request, name = question.request, question.request.tool.name
        if not (question.once_only or self._seat.settings().ask_approval):
            return None
        if name in self._allowed and not question.once_only:
            approval, reason = Approval.SESSION, "Allowed earlier for this session"
        else:
            approval, reason = await self._seat.ask(question)
        if approval == Approval.SESSION and question.once_only:
            approval = Approval.ONCE
        recorded = f"{reason}. {question.warning}" if question.warning else reason
        self._seat.emit(CallDecided(request.cell, request.call, name, approval, recorded))
        if approval == Approval.DECLINED:
            refusal = f"{name} was not called. {recorded.removesuffix('.')}."
            return Reply(None if request.tool.server is None else mcp_error_result(refusal), refusal)
        if approval == Approval.SESSION:
            self._allowed.add(name)
        return None
