"""Copies: the sessions that came from an export. A copy never shares a session with what was read or run here."""

from collections.abc import Iterator

from sqlalchemy import Connection, select, update

from inspector.database.log import logged, sources_of
from inspector.database.owner_locks import OwnerLocks
from inspector.database.schema import sessions
from inspector.database.writing import changes
from inspector.timeline.values import Copy


def drop_redundant_copy(connection: Connection, original_id: str, owners: OwnerLocks) -> bool:
    """Delete the separate copy of a session, if it holds no event that the original lacks. Returns whether it did."""
    original = connection.execute(select(sessions).where(sessions.c.id == original_id)).one()
    copy_id = changes.separate_id(Copy.WHOLE, original.thread_id or original.id)
    copy = connection.execute(select(sessions).where(sessions.c.id == copy_id, sessions.c.copy == Copy.WHOLE)).first()
    if not copy or copy.titled_at == changes.TITLED_BY_USER or owners.alive(copy.owner):
        return False
    if not set(_event_hashes(connection, original_id)).issuperset(_event_hashes(connection, copy_id)):
        return False
    connection.execute(update(sessions).where(sessions.c.parent == copy_id).values(parent=original_id))
    changes.delete_session(connection, copy_id, owners)
    return True


def _event_hashes(connection: Connection, session_id: str) -> Iterator[int]:
    for source_id, source, _ in sources_of(connection, session_id):
        for batch in logged(connection, source_id):
            for stamped in batch:
                yield hash((source, stamped.position, stamped.event))
