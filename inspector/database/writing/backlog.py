"""The events of one live run that are not in the database yet."""

import contextlib
from collections.abc import Callable

from sqlalchemy import Connection

from inspector.database.connection import Database
from inspector.database.writing.changes import append_events
from inspector.database.writing.facts import TEXT_FIELDS
from inspector.database.writing.gaps import Gap, Outage, cell_of
from inspector.timeline.events import Event, Source, Stamped, now

MAX_BACKLOG_BYTES = 64 << 20
BATCH_EVENTS = 1000
_EVENT_OVERHEAD_BYTES = 400


class Backlog:
    """A stream's unwritten events, in order. Only the writer's thread uses it.

    During an outage it holds up to MAX_BACKLOG_BYTES. Later events are dropped, and marked as a gap.
    """

    def __init__(
        self, database: Database, session_id: str, source: Source, begin: Callable[[Connection], str] | None
    ) -> None:
        self.session_id = session_id
        self._database = database
        self._source = source
        self._begin = begin
        self._events: list[Stamped] = []
        self._measured_events = 0
        self._measured_bytes = 0
        self._gap: Gap | None = None
        self._lost_cells: set[str] = set()
        self._outage: Outage | None = None
        self._cause = ""

    def add(self, stamped: Stamped) -> None:
        if self._lost_cells and cell_of(stamped.event) in self._lost_cells:
            return  # a late answer would bring the cell back without its script
        if self._gap:
            self._gap.add(stamped)
            return
        self._events.append(stamped)
        if self._outage:
            self._enforce_limit()

    def write(self, timeout: float | None) -> None:
        """Write all of it. After an exception, what was not written is still here."""
        owner = self._database.owners.me
        if self._begin:
            with self._database.writing(timeout) as connection:
                session_id = self._begin(connection)
            self.session_id = session_id
            self._begin = None
        while self._events:
            with self._database.writing(timeout) as connection:
                append_events(connection, self.session_id, self._source, self._events[:BATCH_EVENTS], owner)
            self._forget_written()
        if self._gap:
            with self._database.writing(timeout) as connection:
                self._gap.write(connection, self.session_id, self._source, owner, self._cause)
            self._lost_cells |= self._gap.lost_cells
            self._gap = None
        self._end_outage()

    def note_outage(self) -> None:
        """Leave a file from which a later process can mark the gap, should this one never catch up."""
        if self._outage:
            return
        since = self._events[0].at if self._events else now()
        self._outage = Outage(self._database.owners.me, since, self.session_id)
        with contextlib.suppress(OSError):
            self._outage.path(self._database.owners).touch(0o600)

    def note_failure(self, cause: str) -> None:
        self._cause = cause
        self.note_outage()
        self._enforce_limit()

    def drop_all(self) -> int:
        """Give the events up, so that only the mark of their gap is left to write. Returns their number."""
        dropped = len(self._events)
        self._drop_from(0)
        self._measured_events = 0
        self._measured_bytes = 0
        return dropped

    def _forget_written(self) -> None:
        measured = min(self._measured_events, BATCH_EVENTS)
        self._measured_bytes -= sum(_size(stamped.event) for stamped in self._events[:measured])
        self._measured_events -= measured
        del self._events[:BATCH_EVENTS]

    def _enforce_limit(self) -> None:
        """Events are measured only during an outage, so that an ordinary run does not pay for it."""
        for stamped in self._events[self._measured_events :]:
            size = _size(stamped.event)
            if self._measured_bytes + size > MAX_BACKLOG_BYTES:
                self._drop_from(self._measured_events)
                return
            self._measured_events += 1
            self._measured_bytes += size

    def _drop_from(self, start: int) -> None:
        dropped = self._events[start:]
        if not dropped:
            return
        del self._events[start:]
        later = self._gap
        self._gap = Gap(dropped[0])
        for stamped in dropped:
            self._gap.add(stamped)
        if later:
            self._gap.extend(later)

    def _end_outage(self) -> None:
        if self._outage:
            with contextlib.suppress(OSError):
                self._outage.path(self._database.owners).unlink(missing_ok=True)
            self._outage = None


def _size(event: Event) -> int:
    """About how much memory an event holds."""
    texts = (getattr(event, name, None) for name in TEXT_FIELDS)
    return _EVENT_OVERHEAD_BYTES + sum(text.__sizeof__() for text in texts if text)
