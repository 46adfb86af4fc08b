"""The calls that wait for the user's yes or no."""

import asyncio
from collections.abc import Callable

from inspector.gate.gate import Question
from inspector.timeline.values import Approval
from inspector.workbench.control import Decide, PendingApproval
from inspector.workbench.owner import Handlers


class Questions:
    def __init__(self, changed: Callable[[], None]) -> None:
        self._changed = changed
        self._open: dict[str, tuple[PendingApproval, asyncio.Future[tuple[Approval, str]]]] = {}
        self.handlers: Handlers = {Decide: self._decide}

    @property
    def pending(self) -> list[PendingApproval]:
        return [pending for pending, decision in self._open.values() if not decision.done()]

    async def ask(self, session: str, question: Question) -> tuple[Approval, str]:
        decision: asyncio.Future[tuple[Approval, str]] = asyncio.get_running_loop().create_future()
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
        )
        self._open[request.call] = pending, decision
        self._changed()
        try:
            return await decision
        finally:
            del self._open[request.call]
            self._changed()

    async def _decide(self, command: Decide) -> None:
        asked, decision = self._open.get(command.call, (None, None))
        if not asked or not decision or decision.done():
            return
        for pending, decision in self._open.values():
            alike = (pending.session, pending.tool, pending.by) == (asked.session, asked.tool, asked.by)
            covered = alike and command.approval == Approval.SESSION and not (pending.once_only or asked.once_only)
            if (pending is asked or covered) and not decision.done():
                decision.set_result((command.approval, command.reason))
