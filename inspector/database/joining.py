"""Joins a hosted session that never learnt its thread to the session that the thread's files made.

A host usually finds the rollout before the first script runs. This is for one that could not see Codex's home.
"""

import dataclasses
import json
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, delete, select, update

from inspector.database import changes
from inspector.database.log import logged
from inspector.database.owners import Owners
from inspector.database.payloads import load_texts
from inspector.database.schema import deleted_threads, entries, sessions, sources
from inspector.script.pragma import code_of, pragma_lines
from inspector.timeline.events import CellStarted, Rank, Source
from inspector.timeline.records import Kind, Payload, entry_key
from inspector.timeline.values import Origin, Site

_CELLS_COMPARED = 5
# A rollout's times are those of writing, a little late. A call may wait long for its turn.
_LAG, _LONGEST_WAIT = 250_000, 600_000_000


class _Cell(NamedTuple):
    at: int
    rank: int
    source: str


def join_thread(connection: Connection, session_id: str, owners: Owners) -> str:
    """Take in the hosted sessions that are this thread's. Returns its id, which may now be one of theirs."""
    hosted = sessions.c.origin == Origin.CODEX_HOST, sessions.c.thread_id.is_(None), sessions.c.copy.is_(None)
    thread = _session(connection, session_id)
    during = sessions.c.started_at.between(thread.started_at - _LAG, thread.active_at + _LONGEST_WAIT)
    strays = (
        connection.execute(select(sessions).where(*hosted, during)).all()
        if thread.thread_id and not thread.copy
        else []
    )
    gaps = [(gap, stray.id) for stray in strays if (gap := _gap(connection, stray, thread)) is not None]
    for _, stray_id in sorted(gaps):
        stray, thread = _session(connection, stray_id), _session(connection, session_id)
        if _gap(connection, stray, thread) is not None:  # a nearer one may have taken its place
            session_id = _merge(connection, stray, thread, owners)
    return session_id


def join_hosted(connection: Connection, session_id: str, owners: Owners) -> None:
    """The same, for a hosted session that has ended."""
    stray = connection.execute(select(sessions).where(sessions.c.id == session_id)).first()
    if stray and stray.origin == Origin.CODEX_HOST and not stray.thread_id:
        lately = sessions.c.thread_id.is_not(None), sessions.c.active_at >= stray.started_at - _LONGEST_WAIT
        for thread_session in connection.scalars(select(sessions.c.id).where(*lately)).all():
            join_thread(connection, thread_session, owners)


def _gap(connection: Connection, stray: Row[Any], thread: Row[Any]) -> int | None:
    """How far apart the two tell of one cell: the same call id and code, while the call awaited its answer."""
    cells = select(entries.c.key).where(entries.c.session == stray.number, entries.c.kind == Kind.CELL)
    for key in connection.scalars(cells.order_by(entries.c.id).limit(_CELLS_COMPARED)).all():
        ran, told = _cell(connection, stray, key), _cell(connection, thread, key)
        if ran and told and told.rank < Rank.HOSTED and code_of(ran.source) == code_of(told.source):
            answer = entries.c.session == thread.number, entries.c.key == key.replace(Kind.CELL, Kind.ANSWER, 1)
            answered_at = connection.scalar(select(entries.c.at).where(*answer)) or told.at + _LONGEST_WAIT
            if told.at - _LAG <= ran.at <= answered_at + 1000:
                return abs(ran.at - told.at)
    return None


def _merge(connection: Connection, stray: Row[Any], thread: Row[Any], owners: Owners) -> str:
    """The hosted session's id survives, since its owner may still write to it, unless the thread was hosted before."""
    kept = thread if thread.origin == Origin.CODEX_HOST else stray
    if kept is thread and owners.alive(stray.owner):
        return str(thread.id)  # its owner joins them when it ends
    for source in connection.execute(select(sources).where(sources.c.session == stray.number)).all():
        shifted: set[str] = set()
        for batch in logged(connection, source.id):
            batch = [one._replace(event=_below_pragma(connection, thread, one.event, shifted)) for one in batch]
            changes.append_events(connection, thread.id, Source(source.name, Rank(source.rank)), batch, stray.owner)
    children = connection.scalars(select(sessions.c.id).where(sessions.c.parent.in_([stray.id, thread.id]))).all()
    connection.execute(update(sessions).where(sessions.c.id == stray.id).values(owner=None))
    changes.delete_session(connection, stray.id, owners)
    connection.execute(delete(deleted_threads).where(deleted_threads.c.thread == stray.id))
    renamed = {"title": stray.title, "titled_at": -1} if stray.titled_at < 0 else {}
    joined = update(sessions).where(sessions.c.number == thread.number)
    connection.execute(joined.values(id=kept.id, owner=kept.owner, origin=Origin.CODEX_HOST, **renamed))
    connection.execute(update(sessions).where(sessions.c.id.in_(children)).values(parent=kept.id))
    return str(kept.id)


def _below_pragma(connection: Connection, thread: Row[Any], event: Any, shifted: set[str]) -> Any:
    """The file's source has a first line that the host never saw, so places in the script move down."""
    if isinstance(event, CellStarted) and event.partial:
        told = _cell(connection, thread, entry_key(Kind.CELL, event.cell))
        if told and pragma_lines(told.source) > pragma_lines(event.source):
            shifted.add(event.cell)
    elif (site := getattr(event, "site", None)) and event.cell in shifted:
        return dataclasses.replace(event, site=Site(site.line + 1, site.column))
    return event


def _cell(connection: Connection, session: Row[Any], key: str) -> _Cell | None:
    row = connection.execute(select(entries).where(entries.c.session == session.number, entries.c.key == key)).first()
    if not row or not (body := json.loads(row.fields).get("body")):
        return None
    return _Cell(row.at, row.rank, load_texts(connection, [Payload(*body)])[body[0]])


def _session(connection: Connection, session_id: str) -> Row[Any]:
    return connection.execute(select(sessions).where(sessions.c.id == session_id)).one()
