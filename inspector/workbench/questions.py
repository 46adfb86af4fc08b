"""The calls that wait for the user's yes or no."""

import asyncio
from collections.abc import Callable

from inspector.gate.gate import Question
from inspector.timeline.values import Approval, Decider
from inspector.workbench.control import Decide, PendingApproval
from inspector.workbench.owner import Handlers

_NOBODY = Approval.DECLINED, "Declined, because no inspector window was open to ask for approval"
_LEFT = Approval.DECLINED, "Declined, because the inspector's window was closed without an answer"


class Questions:
    def __init__(self, changed: Callable[[], None]) -> None:
        self.only_windows_answer = False  # this process has no window or terminal of its own
        self.approve_all = False
        self.windows = 0
        self._changed = changed
        self._open: dict[asyncio.Future[tuple[Approval, str]], PendingApproval] = {}
        self.handlers: Handlers = {Decide: self._decide}

    @property
    def pending(self) -> list[PendingApproval]:
        return [pending for decision, pending in self._open.items() if not decision.done()]

    def count_windows(self, windows: int) -> None:
        self.windows = windows
        if self.only_windows_answer and not windows:
            for decision in self._open:
                if not decision.done():
                    decision.set_result(_LEFT)
        self._changed()

    async def ask(self, session: str, question: Question) -> tuple[Approval, str]:
        if self.approve_all and question.by == Decider.APPROVAL and not question.once_only:
            return Approval.ONCE, "Allowed by --approve-all"
        if self.only_windows_answer and not self.windows:
            return _NOBODY
        decision: asyncio.Future[tuple[Approval, str]] = asyncio.get_running_loop().create_future()
        request = question.request
        self._open[decision] = PendingApproval(
            session,
            request.call,
            request.tool.name,
            request.arguments,
            question.by,
            question.warning,
            question.excerpt,
            question.once_only,
        )
        self._changed()
        try:
            return await decision
        finally:
            del self._open[decision]
            self._changed()

    async def _decide(self, command: Decide) -> None:
        meant = [pending for pending in self.pending if command.answers(pending)]
        if len(meant) != 1:
            return
        asked = meant[0]
        for decision, pending in self._open.items():
            alike = (pending.session, pending.tool, pending.by) == (asked.session, asked.tool, asked.by)
            covered = alike and command.approval == Approval.SESSION and not (pending.once_only or asked.once_only)
            if (pending is asked or covered) and not decision.done():
                decision.set_result((command.approval, command.reason))
