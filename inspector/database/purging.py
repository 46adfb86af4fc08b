"""Deletes the rows of unlisted sessions in small steps.

Deleted pages are overwritten, and so pass through the write-ahead log. One large transaction would need as much
free disk as it deletes.
"""

from sqlalchemy import Connection, delete, select, tuple_

from inspector.database.payloads import release_some_texts
from inspector.database.schema import blocks, entries, events, sessions, sources


def unlisted_sessions(connection: Connection) -> list[int]:
    """The numbers of the sessions that are deleted but still have rows. Their sources are the last to go."""
    query = select(sources.c.session).where(sources.c.session.not_in(select(sessions.c.number))).distinct()
    return list(connection.scalars(query))


def purge_step(connection: Connection, session: int, most_rows: int, most_bytes: int) -> bool:
    """Delete some of an unlisted session's rows. Returns whether any are left."""
    if release_some_texts(connection, session, most_rows, most_bytes):
        return True
    for table in (blocks, entries):
        some = select(table.c.id).where(table.c.session == session).limit(most_rows).correlate(None)
        if connection.execute(delete(table).where(table.c.id.in_(some))).rowcount == most_rows:
            return True
    its_sources = select(sources.c.id).where(sources.c.session == session)
    key = events.c["source", "position", "part"]
    some = select(*key).where(events.c.source.in_(its_sources)).limit(most_rows).correlate(None)
    if connection.execute(delete(events).where(tuple_(*key).in_(some))).rowcount == most_rows:
        return True
    connection.execute(delete(sources).where(sources.c.session == session))
    return False
