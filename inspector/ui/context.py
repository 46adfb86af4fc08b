"""What every pane is given: the database to read, the owner to steer, the selection and the theme."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from inspector.analysis.store_history import STORE_KINDS, StoreHistory
from inspector.config.log import log_unexpected
from inspector.database.reader import Reader
from inspector.errors import Cancelled, InspectorError
from inspector.tasks import TaskSet
from inspector.timeline.records import Session
from inspector.ui.badges import Badges
from inspector.ui.coalesced import Coalesced
from inspector.ui.digest import SessionDigest
from inspector.ui.selection import Selection
from inspector.ui.shell.pane_actions import PaneActions
from inspector.ui.theme import Theme
from inspector.workbench.control import Control
from inspector.workbench.control.files import RefreshSession
from inspector.workbench.control.replays import Rebuild

_BUSY_POLL_MS, _IDLE_POLL_MS = 100, 500
_LONG_OUTLINE = 2000  # rows


class WindowContext(QObject):
    database_changed = Signal()
    state_changed = Signal()
    hit_opened = Signal()  # a search has moved the selection, which should now be in view
    idle = Signal()  # the open session has stopped growing, for now
    closing = Signal()
    began = Signal()  # the user asked for something new, so old messages can go
    call_wanted = Signal(object)  # the name of a tool, for the editor to insert a call to
    record_asked = Signal()  # the user took up the offer to record every Codex run
    failed = Signal(object)  # a message for the user
    recovered = Signal(object)  # a message of `failed` that has stopped being true
    warned = Signal(object)

    def __init__(self, window: QObject, reader: Reader, control: Control, theme: Theme) -> None:
        # With no parent, the garbage collector could destroy it, and its running timers, from another thread.
        super().__init__(window)
        self.reader = reader
        self.control = control
        self.theme = theme
        self.selection = Selection(reader)
        self._catching_up = Coalesced(self.start, self.selection.refresh_in_background)
        self.badges, self.offers = Badges(self), PaneActions(self)
        self.state = control.state()
        self.is_recording = False  # `inspector record` is on
        self._fingerprint = reader.fingerprint()
        self._tasks = TaskSet()
        self._closed = False
        self._rebuilding: tuple[Session, asyncio.Task[Any]] | None = None
        self._history: tuple[Session | None, StoreHistory] = None, StoreHistory([])
        self.selection.session_changed.connect(self._session_opened)
        self.digest = SessionDigest(self)
        self._idle_timer = QTimer(self, singleShot=True, interval=1500)  # a session that is still growing can wait
        self._idle_timer.timeout.connect(self._rebuild_unasked)
        self._idle_timer.timeout.connect(self.idle)
        self.selection.session_revised.connect(self._idle_timer.start)
        self._poll = QTimer(self, interval=_IDLE_POLL_MS)
        self._poll.timeout.connect(self.refresh)
        self._poll.start()
        # A burst of changes to the state costs one update.
        self._state_timer = QTimer(self, singleShot=True, interval=15)
        self._state_timer.timeout.connect(self._take_state)
        control.subscribe(lambda: None if self._state_timer.isActive() else self._state_timer.start())

    def refresh(self) -> None:
        """Look for changes, which any process may have made."""
        if self._closed:
            return
        try:
            fingerprint = self.reader.fingerprint()
        except InspectorError as error:
            self.failed.emit(str(error))
            return
        changed = fingerprint != self._fingerprint
        self._fingerprint = fingerprint
        self._poll.start(_BUSY_POLL_MS if changed or self.state.running or self.state.jobs else _IDLE_POLL_MS)
        if changed:
            self.database_changed.emit()
            if len(self.selection.outline) < _LONG_OUTLINE:
                self.selection.refresh()
            else:
                self._catching_up.ask()

    def show(self, session_id: str) -> None:
        """Open a session that may have been made just now."""
        self.refresh()
        self.selection.open(session_id)

    def go_to(self, entry_id: int) -> None:
        """Select an entry of the open session, and show it in the timeline."""
        self.selection.select(entry_id)
        self.hit_opened.emit()

    def start(self, work: Coroutine[Any, Any, object]) -> asyncio.Task[Any]:
        """Run something in the background. If it fails, the user is told."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        if self._closed:  # a pane's timer may still fire
            task.cancel()
        return task

    def rebuild(self) -> bool:
        """Have the open session rebuilt, once for each revision. Says whether that is under way."""
        session = self.selection.session
        if not session or not session.imported or session.rebuilt:
            return False
        if not self._rebuilding or (self._rebuilding[0] != session and self._rebuilding[1].done()):
            self._rebuilding = session, self.start(self.control.send(Rebuild(session.id, apart=True)))
        return not self._rebuilding[1].done()

    def await_idle(self) -> None:
        """`idle` will be emitted, even if nothing more happens."""
        self._idle_timer.start()

    def rebuild_if_idle(self) -> None:
        if not self._idle_timer.isActive():
            self.rebuild()

    async def store_history(self) -> StoreHistory:
        session = self.selection.session
        if session != self._history[0]:
            entries = await asyncio.to_thread(self.reader.entries, session.id, STORE_KINDS) if session else []
            self._history = session, StoreHistory(entries)
        return self._history[1]

    def report(self, error: BaseException) -> None:
        if not isinstance(error, InspectorError):
            self.failed.emit(log_unexpected(error))
        elif not isinstance(error, Cancelled):
            self.failed.emit(str(error))

    async def close(self) -> None:
        self._closed = True
        self.closing.emit()
        self._poll.stop()
        self._idle_timer.stop()
        await self._tasks.close()

    def _session_opened(self) -> None:
        if self._rebuilding:
            self._rebuilding[1].cancel()
        self._rebuilding = None
        session = self.selection.session
        if session and session.thread_id:
            self.start(self.control.send(RefreshSession(session.id)))
        self._rebuild_unasked()

    def _rebuild_unasked(self) -> None:
        """That puts recovered results and store rows in the timeline, and marks in the script."""
        session = self.selection.session
        if session and session.cell_count:
            self.rebuild()

    def _finished(self, task: asyncio.Task[Any]) -> None:
        if not task.cancelled() and (error := task.exception()):
            self.report(error)
        self.refresh()

    def _take_state(self) -> None:
        if not self._closed:
            before = self.state
            self.state = self.control.state()
            if self.state.problem and self.state.problem != before.problem:
                self.failed.emit(self.state.problem)
            agent_left = len(self.state.agents) < len(before.agents)  # which takes its problem along, unsolved
            if before.problem and not self.state.problem and not agent_left:
                self.recovered.emit(before.problem)
            if self.state.warning and self.state.warning != before.warning:
                self.warned.emit(self.state.warning)
            if self.state.config_warnings and self.state.config_warnings != before.config_warnings:
                self.warned.emit("\n".join(self.state.config_warnings))
            self.state_changed.emit()
            self.refresh()
