"""Reviews the newest sessions while nothing else happens, so that the list has their badges before they are opened."""

import asyncio
import time
from contextlib import suppress

from PySide6.QtCore import QObject, QTimer

from inspector.errors import InspectorError
from inspector.timeline.records import Session
from inspector.ui.coalesced import Coalesced
from inspector.ui.context import WindowContext
from inspector.workbench.control.review import CountFindings

_NEWEST = 30
_QUIET_MS, _AGAIN_SECONDS = 4000, 120


class ReviewQueue(QObject):
    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._context = context
        self._tried: dict[str, float] = {}
        self._working = Coalesced(context.start, self._work)
        self.quiet = QTimer(self, singleShot=True, interval=_QUIET_MS)
        self.quiet.timeout.connect(self._working.ask)
        context.database_changed.connect(self.quiet.start)
        context.closing.connect(self.quiet.stop)
        self.quiet.start()

    async def _work(self) -> None:
        context = self._context
        for session in await asyncio.to_thread(context.reader.newest_sessions, _NEWEST):
            if context.state.jobs or context.state.running:
                self.quiet.start()
                return
            if self._is_due(session):
                self._tried[session.id] = time.monotonic()
                with suppress(InspectorError):  # opening the session tells why
                    await context.control.send(CountFindings(session.id))

    def _is_due(self, session: Session) -> bool:
        stale = not session.findings or session.findings.revision != session.revision
        opened = self._context.selection.session
        busy = session.running or session.awaits_import or (opened and opened.id == session.id)
        lately = session.id in self._tried and time.monotonic() - self._tried[session.id] < _AGAIN_SECONDS
        return stale and session.cell_count > 0 and not busy and not lately
