"""Begins an agent's live session in the database, and releases it."""

import contextlib

from sqlalchemy import Connection, delete, select, update

from inspector.database.owner_locks import OwnerLocks
from inspector.database.schema import deleted_threads, entries, sessions
from inspector.database.writing import changes
from inspector.database.writing.joining import join_hosted
from inspector.errors import InspectorError
from inspector.timeline.events import Rank
from inspector.timeline.records import Kind, SessionInfo


def session_of_thread(connection: Connection, thread_id: str) -> tuple[str | None, set[str]]:
    """A thread's session, if it has one yet, and the keys of the cells that ran here."""
    found = connection.execute(select(sessions).where(sessions.c.thread_id == thread_id)).first()
    if not found or found.copy:
        return None, set()
    hosted = (entries.c.session == found.number, entries.c.kind == Kind.CELL, entries.c.rank == Rank.HOSTED)
    keys = connection.scalars(select(entries.c.key).where(*hosted))
    return found.id, {key.partition("/")[2] for key in keys}


def enrol(connection: Connection, info: SessionInfo, owners: OwnerLocks) -> str:
    session_id = changes.ensure_session(connection, info)
    with contextlib.suppress(InspectorError):  # two Codex processes may have resumed one thread
        changes.claim_session(connection, session_id, owners)
    return session_id


def move_to_thread(session_id: str, thread_id: str | None, owners: OwnerLocks, connection: Connection) -> None:
    """Gives a branch the fork that replaces its own. An import may have made a session of that fork meanwhile."""
    if thread_id:
        imported, _ = session_of_thread(connection, thread_id)
        if imported:
            changes.delete_session(connection, imported, owners)
            connection.execute(delete(deleted_threads).where(deleted_threads.c.thread == thread_id))
    connection.execute(update(sessions).where(sessions.c.id == session_id).values(thread_id=thread_id))


def release(connection: Connection, session_id: str, owners: OwnerLocks) -> None:
    ours = (sessions.c.id == session_id) & (sessions.c.owner == owners.me)
    connection.execute(update(sessions).where(ours).values(owner=None))
    join_hosted(connection, session_id, owners)
