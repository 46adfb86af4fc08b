"""The calls that wait for the user's approval."""

from collections.abc import Callable

from inspector.gate.gate import Question
from inspector.runtime.tool_source import Request
from inspector.timeline.json_text import parse_object
from inspector.timeline.values import Approval, Decider
from inspector.tools.mcp.observer import Elicitation, ElicitationAnswer
from inspector.workbench.control import Decide, PendingApproval
from inspector.workbench.live.pending import Pending

_NO_WINDOW = Approval.DECLINED, "Declined, because no inspector window was open to ask for approval"
_UNASKED = Approval.UNASKED, "Allowed, because no inspector window was open to ask"
_WINDOW_CLOSED = "Declined, because the inspector's window was closed without an answer"


class PendingApprovals:
    """Asks the user to approve calls. An answer is an approval and the reason for it."""

    def __init__(self, changed: Callable[[], None]) -> None:
        self.only_windows_answer = False  # this process has no window or terminal of its own
        self.approve_all = False
        self.windows = 0
        self.client_can_ask: Callable[[PendingApproval], bool] | None = None  # an agent's own way to its user
        self._changed = changed
        self._pending: Pending[PendingApproval, Decide] = Pending(changed)
        self.handlers = Decide.handled_by(self._decide)

    @property
    def pending(self) -> list[PendingApproval]:
        return self._pending.requests

    def count_windows(self, windows: int) -> None:
        self.windows = windows
        if self.only_windows_answer and not windows:
            for pending in self.pending:
                if not self.goes_to_client(pending):
                    approval = Approval.UNASKED if pending.elicitation else Approval.DECLINED
                    self._pending.answer(pending, Decide(pending.call, approval, _WINDOW_CLOSED))
        self._changed()

    def goes_to_client(self, pending: PendingApproval) -> bool:
        """Not an optional question, since a client that runs unattended would decline it."""
        return bool(self.client_can_ask and not pending.optional and self.client_can_ask(pending))

    async def ask(self, session: str, question: Question) -> tuple[Approval, str]:
        if self.approve_all and question.by == Decider.APPROVAL and not question.once_only:
            return Approval.ONCE, "Allowed by --approve-all"
        request = question.request
        pending = PendingApproval(
            session,
            request.call,
            request.tool.name,
            request.arguments,
            question.by,
            question.warning,
            question.excerpt,
            question.once_only,
            question.optional,
            question.routes,
            question.rules,
        )
        if not self._can_ask(pending):
            return _UNASKED if question.optional else _NO_WINDOW
        decision = await self._pending.ask(pending)
        return decision.approval, decision.reason

    async def elicit(self, session: str, request: Request, elicitation: Elicitation) -> ElicitationAnswer:
        """Only the user answers a server's question: no policy, and not --approve-all."""
        pending = PendingApproval(session, request.call, request.tool.name, "", once_only=True, elicitation=elicitation)
        if not self._can_ask(pending):
            return ElicitationAnswer("cancel")
        decision = await self._pending.ask(pending)
        if decision.approval == Approval.ONCE:
            return ElicitationAnswer("accept", parse_object(decision.content or "{}"))
        return ElicitationAnswer("decline" if decision.approval == Approval.DECLINED else "cancel")

    def _can_ask(self, pending: PendingApproval) -> bool:
        return not self.only_windows_answer or bool(self.windows) or self.goes_to_client(pending)

    async def _decide(self, command: Decide) -> None:
        matches = [pending for pending in self.pending if command.answers(pending)]
        if len({pending.session for pending in matches}) != 1:  # one call's server may ask two questions at once
            return
        asked = matches[0]
        for_session = command.approval in (Approval.SESSION, Approval.ALWAYS)
        for pending in self.pending:
            if pending is asked or (for_session and _covers(asked, pending)):
                self._pending.answer(pending, command)


def _covers(allowed: PendingApproval, other: PendingApproval) -> bool:
    """Whether allowing one call for the whole session also answers the other."""
    if allowed.once_only or other.once_only:
        return False
    if not (set(other.routes) <= set(allowed.routes) and set(other.rules) <= set(allowed.rules)):
        return False
    return (allowed.session, allowed.tool, allowed.by) == (other.session, other.tool, other.by)
