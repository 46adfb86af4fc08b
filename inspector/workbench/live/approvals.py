"""The calls that wait for the user's approval."""

from collections.abc import Callable

from inspector.gate.gate import Question
from inspector.timeline.values import Approval, Decider
from inspector.workbench.control import Decide, PendingApproval
from inspector.workbench.live.pending import Pending

_NO_WINDOW = Approval.DECLINED, "Declined, because no inspector window was open to ask for approval"
_UNASKED = Approval.UNASKED, "Allowed, because no inspector window was open to ask"
_WINDOW_CLOSED = Approval.DECLINED, "Declined, because the inspector's window was closed without an answer"


class PendingApprovals:
    """Asks the user to approve calls. An answer is an approval and the reason for it."""

    def __init__(self, changed: Callable[[], None]) -> None:
        self.only_windows_answer = False  # this process has no window or terminal of its own
        self.approve_all = False
        self.windows = 0
        self._changed = changed
        self._pending: Pending[PendingApproval, tuple[Approval, str]] = Pending(changed)
        self.handlers = Decide.handled_by(self._decide)

    @property
    def pending(self) -> list[PendingApproval]:
        return self._pending.requests

    def count_windows(self, windows: int) -> None:
        self.windows = windows
        if self.only_windows_answer and not windows:
            for pending in self.pending:
                self._pending.answer(pending, _WINDOW_CLOSED)
        self._changed()

    async def ask(self, session: str, question: Question) -> tuple[Approval, str]:
        if self.approve_all and question.by == Decider.APPROVAL and not question.once_only:
            return Approval.ONCE, "Allowed by --approve-all"
        if self.only_windows_answer and not self.windows:
            return _UNASKED if question.optional else _NO_WINDOW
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
        return await self._pending.ask(pending)

    async def _decide(self, command: Decide) -> None:
        matches = [pending for pending in self.pending if command.answers(pending)]
        if len(matches) != 1:
            return
        asked = matches[0]
        for_session = command.approval in (Approval.SESSION, Approval.ALWAYS)
        for pending in self.pending:
            if pending is asked or (for_session and _covers(asked, pending)):
                self._pending.answer(pending, (command.approval, command.reason))


def _covers(allowed: PendingApproval, other: PendingApproval) -> bool:
    """Whether allowing one call for the whole session also answers the other."""
    if allowed.once_only or other.once_only:
        return False
    if not (set(other.routes) <= set(allowed.routes) and set(other.rules) <= set(allowed.rules)):
        return False
    return (allowed.session, allowed.tool, allowed.by) == (other.session, other.tool, other.by)
