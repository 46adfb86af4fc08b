"""Sorts the telemetry by thread, leaves out what the user excluded, and decides when the receiver may go."""

import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from inspector.config.log import log_unexpected
from inspector.config.record import RecordSettings, load_record_settings
from inspector.database.connection import Database
from inspector.errors import InspectorError
from inspector.importers.codex.rollout import peek_session
from inspector.importers.codex.telemetry.losses import LossDetector
from inspector.importers.codex.telemetry.otlp import LogRecord, SpanIndex, ThreadOpened, ToolResult, read_logs
from inspector.serve.record.recorded_thread import RecordedThread
from inspector.serve.record.retention import prune_recordings
from inspector.serve.record.state import THREAD_ID, Announcement, Installation, ProcessId, StateFolder
from inspector.timeline.events import now
from inspector.timeline.records import SessionInfo, new_session_id
from inspector.timeline.values import Origin

_SECOND = 1_000_000
_CHECK_EVERY = _SECOND
_PRUNE_EVERY = 3600 * _SECOND
_IDLE_AFTER = 1800 * _SECOND  # a thread is then let go, until it is heard of again
_LINGER = 2 * _SECOND
_RECORDS_LOST = (
    "The recording has a gap: some of Codex's telemetry did not arrive.\n"
    "Calls here may have only what its rollout keeps."
)

log = logging.getLogger(__name__)


class TelemetryRecorder:
    """Takes the bodies that Codex posted. `tick()` writes what has become known, and must be called often."""

    def __init__(self, state: StateFolder, installation: Installation, clock: Callable[[], int] = now) -> None:
        self._state = state
        self._installation = installation
        self._clock = clock
        self._spans = SpanIndex()
        self._losses = LossDetector()
        self._threads: dict[str, RecordedThread] = {}
        self._announced: dict[str, Announcement] = {}
        self._places: dict[str, tuple[str | None, Path | None]] = {}  # each thread's folder and rollout
        self._living: set[ProcessId] = set()
        self._database: Database | None = None
        self._settings: RecordSettings | None = None  # None while they cannot be read: then nothing is recorded
        self._problem: str | None = ""  # as last noted; at first, whatever an earlier receiver left
        self._is_installed = True
        self._active_at = clock()
        self._checked_at = 0
        self._pruned_at = 0
        # The latest hook is the one that opened the port.
        self._listening_since = max((announcement.at for announcement in state.announcements()), default=0)
        self._check()

    def add_logs(self, body: bytes) -> None:
        self._active_at = self._clock()
        self._check()  # a hook may have announced the thread a moment ago
        last_call_at = None
        try:
            for record in read_logs(body):
                self._attempt(self._add, record)
                if isinstance(record, ToolResult):
                    last_call_at = self._active_at
        except ValueError as error:
            log.warning("A body of logs was dropped: %s", error)
        if last_call_at:
            with suppress(OSError):
                self._state.note("last_call", last_call_at)

    def add_spans(self, body: bytes) -> None:
        self._active_at = self._clock()
        with suppress(ValueError):  # calls then get their cells by time
            for cancelled in self._spans.add(body):
                self._add(cancelled)

    def tick(self, is_final: bool = False) -> None:
        at = self._clock()
        if is_final or at - self._checked_at >= _CHECK_EVERY:
            self._check()
        for loss in self._losses.take(at, is_final):
            if loss.thread in self._threads:
                self._threads[loss.thread].telemetry.add_gap(loss.since, loss.until, _RECORDS_LOST)
        problem = None
        for name in list(self._threads):
            problem = self._attempt(self._update_thread, name, is_final) or problem
        if at - self._pruned_at >= _PRUNE_EVERY and not is_final:
            self._pruned_at = at
            problem = self._attempt(self._prune) or problem
        self._withdraw_ended()
        self._note_problem(problem)
        if self._database and not self._threads:  # while it is open, a newer inspector cannot upgrade it
            self._database.close()
            self._database = None

    def is_needed(self) -> bool:
        return self._is_installed and (bool(self._living) or self._clock() - self._active_at < _LINGER)

    def close(self) -> None:
        self.tick(is_final=True)
        if self._database:
            self._database.close()

    def _check(self) -> None:
        """Read what the user and the hooks may have changed."""
        self._checked_at = self._clock()
        current = self._state.installation()
        self._is_installed = current is not None and current.token == self._installation.token
        try:
            self._settings = load_record_settings(self._state.home)
        except InspectorError:  # `record status` names the mistake
            self._settings = None
        for announcement in self._state.announcements():
            if self._announced.get(announcement.thread) != announcement:
                self._take_announcement(announcement)
        processes = {announcement.codex for announcement in self._announced.values()}
        living = {process for process in processes if process.is_alive()}
        if self._living - living:
            self._active_at = self._checked_at  # its last bodies may be on their way
        self._living = living

    def _take_announcement(self, announcement: Announcement) -> None:
        name = announcement.thread
        earlier = self._announced.get(name)
        if earlier and earlier.codex != announcement.codex:
            self._losses.forget(name)
        self._announced[name] = announcement
        self._places[name] = (announcement.cwd, Path(announcement.rollout) if announcement.rollout else None)
        thread = self._thread(name, announcement.at)
        if thread:
            thread.announced(announcement.at, self._places[name][1])

    def _add(self, record: LogRecord) -> None:
        if not THREAD_ID.fullmatch(record.thread):
            return
        if isinstance(record, ThreadOpened):
            self._losses.forget(record.thread)
        elif isinstance(record, ToolResult):
            self._losses.note(record)
            thread = self._thread(record.thread, record.started_at)
            if thread:
                thread.touch(self._active_at).add_result(record)
        else:
            thread = self._thread(record.thread, record.at)
            if thread:
                thread.touch(self._active_at).add_decision(record)

    def _thread(self, name: str, at: int) -> RecordedThread | None:
        """None for one that is not to be recorded."""
        if name not in self._places:
            self._places[name] = self._find_place(name)
        cwd, rollout = self._places[name]
        if not self._settings or self._settings.leaves_out(cwd):
            return None
        if name not in self._threads:
            spans = self._spans if self._installation.has_spans else None
            info = SessionInfo(new_session_id(), Origin.CODEX_ROLLOUT, at, thread_id=name, cwd=cwd)
            self._threads[name] = RecordedThread(info, rollout, spans, self._listening_since, self._clock())
        return self._threads[name]

    def _find_place(self, name: str) -> tuple[str | None, Path | None]:
        """For a thread that no hook announced."""
        for rollout in Path(self._installation.codex_home).glob(f"sessions/*/*/*/rollout-*{name}*.jsonl"):
            session = peek_session(rollout)
            if session and session.thread_id == name:
                return session.cwd, rollout
        return None, None

    def _update_thread(self, name: str, is_final: bool) -> None:
        thread = self._threads[name]
        at = self._clock()
        announcement = self._announced.get(name)
        has_ended = announcement is not None and not self._is_live(announcement) and at - thread.active_at > _LINGER
        is_left_out = not self._settings or self._settings.leaves_out(self._places[name][0])
        is_over = is_final or has_ended or is_left_out or at - thread.active_at > _IDLE_AFTER
        thread.update(self._open_database(), at, self._losses.suspects(name), is_over, not is_left_out)
        if is_over:
            is_interrupted = is_final and self._is_installed and announcement and self._is_live(announcement)
            if not is_interrupted:  # else its mark stays, and becomes a gap
                thread.clear_mark()
            del self._threads[name]

    def _withdraw_ended(self) -> None:
        for name, announcement in list(self._announced.items()):
            if name not in self._threads and not self._is_live(announcement):
                self._state.withdraw(announcement)
                del self._announced[name]

    def _is_live(self, announcement: Announcement) -> bool:
        return announcement.codex in self._living

    def _prune(self) -> None:
        if self._settings and self._settings.keep_days:
            prune_recordings(self._open_database(), self._settings.keep_days, self._clock())

    def _open_database(self) -> Database:
        self._database = self._database or Database(self._state.home)
        return self._database

    def _attempt(self, work: Callable[..., None], *arguments: object) -> str | None:
        """Returns what went wrong. It is tried again at the next tick, and the other threads go on."""
        try:
            work(*arguments)
        except (InspectorError, OSError) as error:
            return f"Calls arrive, but cannot be written. {error}"
        except Exception as error:
            return self._problem or log_unexpected(error)
        return None

    def _note_problem(self, problem: str | None) -> None:
        if problem != self._problem:
            with suppress(OSError):
                self._state.note("problem", problem)
                self._problem = problem
