"""Asks the user about a host that a running command wants to reach, and that is on no allow-list."""

import asyncio
from collections.abc import Callable

from inspector.errors import InspectorError
from inspector.gate.gate import Question, SessionContext
from inspector.runtime.session import new_cell_key
from inspector.runtime.tool_source import Request
from inspector.timeline.connections import ALLOWED_FOR_GOOD, ALLOWED_FOR_SESSION, ALLOWED_ONCE
from inspector.timeline.events import Event, ProblemNoted
from inspector.timeline.values import Approval, Decider

_REASONS = {
    Approval.ONCE: ALLOWED_ONCE,
    Approval.SESSION: ALLOWED_FOR_SESSION,
    Approval.ALWAYS: ALLOWED_FOR_GOOD,
}


class HostApprovals:
    """One session's `NetworkObserver`. `keep` adds a host to the configuration's list."""

    def __init__(self, context: SessionContext, keep: Callable[[str], None]) -> None:
        self._context = context
        self._keep = keep
        self._allowed: set[str] = set()
        self._asking = asyncio.Lock()  # so that one answer spares the commands that run beside this one

    def emit(self, event: Event) -> None:
        self._context.emit(event)

    async def approve(self, request: Request, host: str) -> str | None:
        if host in self._allowed:
            return _REASONS[Approval.SESSION]
        if not self._context.settings().ask_approval:
            return None
        async with self._asking:
            if host in self._allowed:
                return _REASONS[Approval.SESSION]
            warning = f"{host} is not on the network allow-list. The command could send it anything that it can read."
            approval, _ = await self._context.ask(Question(request, Decider.NETWORK, warning, routes=(host,)))
            if approval in (Approval.SESSION, Approval.ALWAYS):
                self._allowed.add(host)
        if approval == Approval.ALWAYS:
            try:
                await asyncio.to_thread(self._keep, host)
            except InspectorError as error:
                self.emit(ProblemNoted(new_cell_key(), None, f"{host} is allowed only for this session. {error}"))
                approval = Approval.SESSION
        return _REASONS.get(approval)
