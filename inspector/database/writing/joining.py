"""Joins a hosted session that never learnt its thread to the session that the thread's files made.

A host usually finds the rollout before the first script runs. This is for one that could not see Codex's home.
"""

import dataclasses
import json
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, delete, select, update

from inspector.database.log import logged, sources_of
from inspector.database.owner_locks import OwnerLocks
from inspector.database.payloads import load_texts
from inspector.database.schema import deleted_threads, entries, sessions
from inspector.database.writing import changes
from inspector.script.pragma import code_of, pragma_lines
from inspector.timeline.events import CellStarted, Rank
from inspector.timeline.records import Kind, Payload, entry_key
from inspector.timeline.values import Origin, Site

_CELLS_COMPARED = 5
_WRITING_LAG = 250_000  # a rollout's times are those of writing, a little late
_LONGEST_WAIT = 600_000_000  # a call may wait long for its turn


class _CellIdentity(NamedTuple):
    at: int
    rank: int
    source: str


def join_thread(connection: Connection, session_id: str, owners: OwnerLocks) -> str:
    """Take in the hosted sessions that are this thread's. Returns its id, which may then be one of theirs."""
    thread = _session(connection, session_id)
    if not thread.thread_id or thread.copy:
        return session_id
    candidates = select(sessions).where(
        sessions.c.origin == Origin.CODEX_HOST,
        sessions.c.thread_id.is_(None),
        sessions.c.copy.is_(None),
        sessions.c.started_at.between(thread.started_at - _WRITING_LAG, thread.active_at + _LONGEST_WAIT),
    )
    matches = []
    for hosted in connection.execute(candidates).all():
        distance = _distance(connection, hosted, thread)
        if distance is not None:
            matches.append((distance, hosted.id))
    for _, hosted_id in sorted(matches):
        hosted = _session(connection, hosted_id)
        thread = _session(connection, session_id)
        if _distance(connection, hosted, thread) is not None:  # a nearer one may have taken its place
            session_id = _merge(connection, hosted, thread, owners)
    return session_id


def join_hosted(connection: Connection, session_id: str, owners: OwnerLocks) -> None:
    """Join a hosted session that has ended to its thread's session, if there is one."""
    hosted = connection.execute(select(sessions).where(sessions.c.id == session_id)).first()
    if not hosted or hosted.origin != Origin.CODEX_HOST or hosted.thread_id:
        return
    recent_threads = select(sessions.c.id).where(
        sessions.c.thread_id.is_not(None), sessions.c.active_at >= hosted.started_at - _LONGEST_WAIT
    )
    for thread_session in connection.scalars(recent_threads).all():
        join_thread(connection, thread_session, owners)


def _distance(connection: Connection, hosted: Row[Any], thread: Row[Any]) -> int | None:
    """How far apart in time the two sessions put a cell that they share. None if they share none.

    A shared cell has the same call id and code, and ran while the call awaited its answer.
    """
    cells = select(entries.c.key).where(entries.c.session == hosted.number, entries.c.kind == Kind.CELL)
    for key in connection.scalars(cells.order_by(entries.c.id).limit(_CELLS_COMPARED)).all():
        ran = _cell(connection, hosted, key)
        imported = _cell(connection, thread, key)
        if not ran or not imported or imported.rank >= Rank.HOSTED:
            continue
        if code_of(ran.source) != code_of(imported.source):
            continue
        answer_key = key.replace(Kind.CELL, Kind.ANSWER, 1)
        answer = select(entries.c.at).where(entries.c.session == thread.number, entries.c.key == answer_key)
        answered_at = connection.scalar(answer) or imported.at + _LONGEST_WAIT
        if imported.at - _WRITING_LAG <= ran.at <= answered_at + 1000:
            return abs(ran.at - imported.at)
    return None


def _merge(connection: Connection, hosted: Row[Any], thread: Row[Any], owners: OwnerLocks) -> str:
    """The hosted session's id survives, since its owner may still write to it, unless the thread was hosted before."""
    kept = thread if thread.origin == Origin.CODEX_HOST else hosted
    if kept is thread and owners.alive(hosted.owner):
        return str(thread.id)  # its owner joins them when it ends
    _copy_events(connection, hosted, thread)
    children = connection.scalars(select(sessions.c.id).where(sessions.c.parent.in_([hosted.id, thread.id]))).all()
    connection.execute(update(sessions).where(sessions.c.id == hosted.id).values(owner=None))
    changes.delete_session(connection, hosted.id, owners)
    connection.execute(delete(deleted_threads).where(deleted_threads.c.thread == hosted.id))
    values = {"id": kept.id, "owner": kept.owner, "origin": Origin.CODEX_HOST}
    if hosted.titled_at == changes.TITLED_BY_USER:
        values |= {"title": hosted.title, "titled_at": changes.TITLED_BY_USER}
    connection.execute(update(sessions).where(sessions.c.number == thread.number).values(values))
    connection.execute(update(sessions).where(sessions.c.id.in_(children)).values(parent=kept.id))
    return str(kept.id)


def _copy_events(connection: Connection, hosted: Row[Any], thread: Row[Any]) -> None:
    for source_id, source, _ in sources_of(connection, hosted.id):
        shifted: set[str] = set()
        for batch in logged(connection, source_id):
            moved = [
                stamped._replace(event=_below_pragma(connection, thread, stamped.event, shifted)) for stamped in batch
            ]
            changes.append_events(connection, thread.id, source, moved, hosted.owner)


def _below_pragma(connection: Connection, thread: Row[Any], event: Any, shifted: set[str]) -> Any:
    """The file's source has a first line that the host never saw, so places in the script move down."""
    if isinstance(event, CellStarted) and event.partial:
        imported = _cell(connection, thread, entry_key(Kind.CELL, event.cell))
        if imported and pragma_lines(imported.source) > pragma_lines(event.source):
            shifted.add(event.cell)
        return event
    site = getattr(event, "site", None)
    if site and event.cell in shifted:
        return dataclasses.replace(event, site=Site(site.line + 1, site.column))
    return event


def _cell(connection: Connection, session: Row[Any], key: str) -> _CellIdentity | None:
    query = select(entries).where(entries.c.session == session.number, entries.c.key == key)
    row = connection.execute(query).first()
    if not row:
        return None
    body = json.loads(row.fields).get("body")
    if not body:
        return None
    script = Payload(*body)
    return _CellIdentity(row.at, row.rank, load_texts(connection, [script])[script.id])


def _session(connection: Connection, session_id: str) -> Row[Any]:
    return connection.execute(select(sessions).where(sessions.c.id == session_id)).one()
