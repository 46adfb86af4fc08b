"""Reviews every session in the background, newest first, for the session list's counts and the overview."""

import time
from contextlib import suppress
from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer

from inspector.errors import InspectorError
from inspector.ui.coalesced import Coalesced
from inspector.ui.context import WindowContext
from inspector.workbench.control.review import CountFindings, ListUnreviewed

_QUIET_MS = 1500
_AGAIN_SECONDS = 120  # between two reviews of a session that keeps growing
_AT_A_TIME = 20  # sessions; then the list is read again, so that one that has just arrived comes first


class _ReviewAttempt(NamedTuple):
    revision: int
    at: float


class ReviewQueue(QObject):
    """Works while the window has no job and runs no cell."""

    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._context = context
        self._attempts: dict[str, _ReviewAttempt] = {}
        self._working = Coalesced(context.start, self._work)
        self.quiet = QTimer(self, singleShot=True, interval=_QUIET_MS)
        self._later = QTimer(self, singleShot=True, interval=_AGAIN_SECONDS * 1000)
        for timer in (self.quiet, self._later):
            timer.timeout.connect(self._working.ask)
            context.closing.connect(timer.stop)
        context.database_changed.connect(self._start_soon)
        self.quiet.start()

    def _start_soon(self) -> None:
        """It is not put off by each change, or a session that is being recorded would hold up all others."""
        if not self.quiet.isActive():
            self.quiet.start()

    async def _work(self) -> None:
        context = self._context
        while due := self._due(await context.control.send(ListUnreviewed())):
            for session, revision in due:
                if context.state.jobs or context.state.running:
                    self._start_soon()
                    return
                self._attempts[session] = _ReviewAttempt(revision, time.monotonic())
                with suppress(InspectorError):  # opening the session tells why
                    await context.control.send(CountFindings(session))

    def _due(self, unreviewed: list[tuple[str, int]]) -> list[tuple[str, int]]:
        """One that failed, or is too large, is not tried again until it changes."""
        opened = self._context.selection.session
        due = []
        for session, revision in unreviewed:
            attempt = self._attempts.get(session)
            if attempt and attempt.revision == revision:
                continue
            is_open = opened and opened.id == session  # it is reviewed for its panes
            if is_open or (attempt and time.monotonic() - attempt.at < _AGAIN_SECONDS):
                if not self._later.isActive():
                    self._later.start()
                continue
            due.append((session, revision))
            if len(due) == _AT_A_TIME:
                break
        return due
