"""Puts the approvals of a run that has no terminal to an open window, for a limited time."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from inspector.errors import InspectorError
from inspector.timeline.values import Approval
from inspector.workbench.control import Control, PendingApproval
from inspector.workbench.remote.server import ControlServer
from inspector.workbench.workbench import Workbench

_ATTACH_SECONDS = 1.0  # a window looks for new owners ten times a second

UNANSWERED = Approval.DECLINED, "Declined, because nobody answered in the inspector's window"


class WindowApprovals:
    """Opens the control socket at the first question, so a run that asks nothing never meets a window."""

    def __init__(self, workbench: Control, seconds: float, warn: Callable[[str], None]) -> None:
        assert isinstance(workbench, Workbench)
        self.has_timed_out = False
        self._workbench = workbench
        self._seconds = seconds
        self._warn = warn
        self._server: ControlServer | None = None
        self._changed = asyncio.Event()
        workbench.subscribe(self._changed.set)

    async def settles(self, pending: PendingApproval) -> bool:
        """Whether a window answered. After one question that it has left open, it is not waited for again."""
        state = self._workbench.state
        if not self._server:
            # As an owner with a window of its own, it is sent no breakpoints, which could hold it for ever.
            self._server = ControlServer(self._workbench, has_window=True, warn=self._warn)
            with suppress(InspectorError):
                await self._server.open()
                await self._until(lambda: bool(state().windows), _ATTACH_SECONDS)
        if state().windows and not self.has_timed_out:
            self._warn(f"{pending.tool} needs approval. Answer in the inspector's window within {self._seconds:g} s.")
            await self._until(lambda: pending not in state().approvals or not state().windows, self._seconds)
            self.has_timed_out = pending in state().approvals and bool(state().windows)
        return pending not in state().approvals

    async def close(self) -> None:
        if self._server:
            await self._server.close()

    async def _until(self, condition: Callable[[], bool], seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not condition():
                    self._changed.clear()
                    await self._changed.wait()
