"""Deletes the rows of unlisted sessions in small steps.

Deleted pages are overwritten, and so pass through the write-ahead log. One large transaction would need as much
free disk as it deletes.
"""

from sqlalchemy import Connection, delete, select, tuple_

from inspector.database.payloads import release_texts
from inspector.database.schema import blocks, entries, events, payload_uses, sessions, sources

_EVENTS_A_PAGE = 20  # they lie side by side, and have no index


def unlisted_sessions(connection: Connection) -> list[int]:
    """The numbers of the sessions that are deleted but still have rows. Their sources are the last to go."""
    listed = select(sessions.c.number)
    query = select(sources.c.session).where(sources.c.session.not_in(listed)).distinct()
    return list(connection.scalars(query))


class Purge:
    """The deletion of one unlisted session's rows."""

    def __init__(self, connection: Connection, session: int) -> None:
        self._session = session
        uses = select(*payload_uses.c["payload", "size"]).where(payload_uses.c.session == session)
        self._texts = list(connection.execute(uses.order_by(payload_uses.c.payload)))

    def step(self, connection: Connection, most_rows: int, most_bytes: int) -> bool:
        """Delete some rows. Returns whether any may be left."""
        release_texts(connection, self._session, self._take_texts(most_rows, most_bytes))
        if self._texts:
            return True
        for table in (blocks, entries):
            ids = select(table.c.id).where(table.c.session == self._session).limit(most_rows).correlate(None)
            if connection.execute(delete(table).where(table.c.id.in_(ids))).rowcount == most_rows:
                return True
        its_sources = select(sources.c.id).where(sources.c.session == self._session)
        most_events = most_rows * _EVENTS_A_PAGE
        key = events.c["source", "position", "part"]
        keys = select(*key).where(events.c.source.in_(its_sources)).limit(most_events).correlate(None)
        if connection.execute(delete(events).where(tuple_(*key).in_(keys))).rowcount == most_events:
            return True
        connection.execute(delete(sources).where(sources.c.session == self._session))
        return False

    def _take_texts(self, most_texts: int, most_bytes: int) -> list[int]:
        """The newest go first, so that a list never outlives its parts: another session could come to use it."""
        taken: list[int] = []
        total = 0
        while self._texts and len(taken) < most_texts and total < most_bytes:
            payload, size = self._texts.pop()
            taken.append(payload)
            total += size
        return taken
