"""One thread that is being recorded: its telemetry and its rollout, on their way into the database."""

import logging
import secrets
from pathlib import Path

from inspector.database.connection import Database
from inspector.database.reader import Reader
from inspector.database.telemetry import SOURCE_PREFIX, is_in_turn, mark_running, recent_cells, unended_cells
from inspector.database.writing import changes
from inspector.database.writing.gaps import Outage
from inspector.importers.codex.telemetry.otlp import SpanIndex
from inspector.importers.codex.telemetry.thread import TelemetryThread
from inspector.timeline.events import CallEnded, CallsRuledOut, CallStarted, Event, Rank, Source, Stamped
from inspector.timeline.records import SessionInfo
from inspector.workbench.imports.follower import Follower

_LARGEST_BACKLOG = 64 << 20
_ROLLOUT_LAG = 500_000  # a cell is in the rollout by this long after its start
_SENDING_LAG = 3_000_000  # a call's record arrives within this long
_BUSY_SECONDS = 2.0
_NOT_WRITTEN = "The recording has a gap: some calls were dropped while the database could not be written."

log = logging.getLogger(__name__)


class RecordedThread:
    """Its events wait in memory until `update()` can write them."""

    def __init__(
        self, info: SessionInfo, rollout: Path | None, spans: SpanIndex | None, listening_since: int, at: int
    ) -> None:
        self.telemetry = TelemetryThread(self._emit, spans, listening_since)
        self.active_at = at
        self._info = info
        self._rollout = rollout
        self._follower: Follower | None = None
        self._source_name = SOURCE_PREFIX + secrets.token_hex(6)
        self._backlog: dict[Rank, list[Stamped]] = {Rank.OUTLINE: [], Rank.TELEMETRY: []}
        self._backlog_size = 0
        self._position = 0
        self._session: str | None = None
        self._is_new = True  # even without a call, its session is to count as recorded here
        self._has_failed = False
        self._is_in_turn = True
        self._unended: set[int] = set()  # the cells that Codex is running, by its rollout
        self._shown_running: set[int] = set()
        self._received_until = max(info.started_at, listening_since)
        self._mark: Path | None = None

    def announced(self, at: int, rollout: Path | None) -> None:
        """A turn begins."""
        self.active_at = max(self.active_at, at)
        self._received_until = max(self._received_until, at)
        self._is_in_turn = True
        if rollout != self._rollout:
            self._rollout = rollout
            self._follower = None

    def touch(self, at: int) -> TelemetryThread:
        self.active_at = at
        return self.telemetry

    def update(self, database: Database, at: int, may_lack_calls: bool, is_final: bool, follows: bool = True) -> None:
        """Raises DatabaseError if it cannot write. Nothing is lost by that, until the backlog is full."""
        cells_known_until = 0
        try:
            if follows and self._follow(database, at):
                cells_known_until = self._learn_cells(database, at)
        finally:
            self.telemetry.settle(at, cells_known_until, may_lack_calls, is_final)
            self._limit_backlog()
        self._write(database)
        self._show_running(database, set() if is_final else self._unended)
        is_at_work = self._is_in_turn or self.telemetry.waiting_since or at - self.active_at < _SENDING_LAG
        if is_at_work and self._session:
            self._set_mark(database, self._session)
        else:
            self.clear_mark()

    def clear_mark(self) -> None:
        if self._mark:
            self._mark.unlink(missing_ok=True)
            self._mark = None

    def _show_running(self, database: Database, cells: set[int]) -> None:
        """A rollout alone cannot tell a cell that is running from one whose Codex has died."""
        if self._session and cells != self._shown_running:
            with database.writing(_BUSY_SECONDS) as connection:
                mark_running(connection, self._session, cells, database.owners.me)
            self._shown_running = cells

    def _set_mark(self, database: Database, session: str) -> None:
        """Should this process be killed, the next one that opens the database turns the mark into a gap."""
        path = Outage(database.owners.me, self._received_until + 1, session, of_receiver=True).path(database.owners)
        if path != self._mark:
            path.touch(0o600)
            self.clear_mark()
            self._mark = path

    def _follow(self, database: Database, at: int) -> bool:
        """Import what the rollout has gained. Returns whether that is all."""
        if not self._rollout:
            return False
        if not self._follower:
            self._follower = Follower(database, None, log.warning, imported_files=False)
            self._follower.add(self._rollout)
        for reading in self._follower.tick().values():
            self.active_at = max(self.active_at, at)
            self._session = reading.threads.get(changes.thread_of(self._info))
            with database.reading() as connection:
                self._is_in_turn = bool(self._session and is_in_turn(connection, self._session))
                self._unended = unended_cells(connection, self._session or "") if self._is_in_turn else set()
        return self._follower.is_up_to_date()

    def _learn_cells(self, database: Database, at: int) -> int:
        """Tell the telemetry of the rollout's cells. Returns the time before which it then knows them all."""
        since = self.telemetry.waiting_since
        if since is None or not self._session:
            return 0
        reader = Reader(database)
        with database.reading() as connection:
            ids = recent_cells(connection, self._session, since)
        for cell in sorted(reader.entries_by_id(ids), key=lambda cell: cell.order):
            if cell.body:
                self.telemetry.add_cell(cell.key, reader.text(cell.body) or "", cell.at, cell.ended_at)
        return at - _ROLLOUT_LAG

    def _emit(self, event: Event, at: int, rank: Rank) -> None:
        self._position += 1
        self._backlog[rank].append(Stamped(event, at, self._position))
        self._backlog_size += 200
        if isinstance(event, CallStarted):
            self._backlog_size += len(event.arguments or "")
        elif isinstance(event, CallEnded):
            self._backlog_size += len(event.result or event.error or "")

    def _limit_backlog(self) -> None:
        """Only what an earlier update could not write counts, so that a burst is never dropped."""
        if self._has_failed and self._backlog_size > _LARGEST_BACKLOG:
            until = max(stamped.at for events in self._backlog.values() for stamped in events)
            self._backlog[Rank.TELEMETRY].clear()
            outline = self._backlog[Rank.OUTLINE]
            outline[:] = [stamped for stamped in outline if not isinstance(stamped.event, CallsRuledOut)]
            self._backlog_size = 0
            self.telemetry.add_gap(self._received_until + 1, until, _NOT_WRITTEN)

    def _write(self, database: Database) -> None:
        times = [stamped.at for events in self._backlog.values() for stamped in events]
        if not times and not (self._is_new and self._session):
            return
        self._has_failed = True
        latest = max(times, default=self._info.started_at)
        with database.writing(_BUSY_SECONDS) as connection:
            session = changes.admit_session(connection, self._info, latest)
            if session:  # or the user has deleted it
                for rank, events in self._backlog.items():
                    changes.append_events(connection, session.id, Source(f"{self._source_name}/{rank}", rank), events)
                if not self._rollout:
                    changes.finish_import(connection, session)
        self._has_failed = False
        self._is_new = False
        self._session = session.id if session else None
        self._received_until = max(self._received_until, latest)
        self._backlog_size = 0
        for events in self._backlog.values():
            events.clear()
