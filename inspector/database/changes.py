"""Every change to the database, each a function of one open transaction."""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from itertools import dropwhile
from typing import Any, get_args

from sqlalchemy import Connection, Row, delete, func, insert, select, update

from inspector.database.facts import TEXT_FIELDS, Fact, fact_of
from inspector.database.imported_files import forget_files
from inspector.database.owners import Owners
from inspector.database.payloads import Packed, pack_texts, release_texts, store_texts
from inspector.database.projection import Projection
from inspector.database.schema import deleted_threads, entries, events, sessions, sources
from inspector.errors import InspectorError
from inspector.timeline.events import Event, Rank, Source, Stamped, now
from inspector.timeline.records import Kind, Payload, SessionInfo
from inspector.timeline.text import one_line
from inspector.timeline.values import Origin

_encode = json.JSONEncoder(separators=(",", ":")).encode
_TEXTS_OF = {kind: [name for name in kind.__slots__ if name in TEXT_FIELDS] for kind in get_args(Event)}
_LOG = "INSERT OR IGNORE INTO events (source, position, part, at, type, fields) VALUES (?, ?, ?, ?, ?, ?)"


def ensure_session(connection: Connection, info: SessionInfo) -> str:
    """Create a session, or add to the one of the same thread. Returns its id."""
    title = info.title and one_line(info.title, 120)
    fields = dataclasses.asdict(info) | {"title": title, "titled_at": info.started_at, "touched_at": now()}
    known = None
    if info.thread_id:
        known = connection.execute(select(sessions).where(sessions.c.thread_id == info.thread_id)).mappings().first()
        connection.execute(delete(deleted_threads).where(deleted_threads.c.thread_id == info.thread_id))
    else:  # a file that names no thread gives the same id every time
        known = connection.execute(select(sessions).where(sessions.c.id == info.id)).mappings().first()
    if known:
        news = {name: value for name, value in fields.items() if known[name] is None}
        if known["origin"] == Origin.CODEX_ROLLOUT:  # any other source is better evidence
            news["origin"] = info.origin
        if info.started_at < known["started_at"]:
            news |= {"started_at": info.started_at, "cwd": info.cwd or known["cwd"]}
        if info.title and (known["title"] is None or info.started_at <= known["titled_at"]):
            news |= {"title": title, "titled_at": info.started_at}
        _update(connection, known["id"], **news, touched_at=now())
        return str(known["id"])
    number = (connection.scalar(select(func.max(sessions.c.number))) or 0) + 1
    connection.execute(
        insert(sessions).values(
            **fields, number=number, active_at=info.started_at, revision=0, cell_count=0, failed_count=0
        )
    )
    return info.id


def was_deleted(connection: Connection, info: SessionInfo) -> bool:
    return connection.scalar(select(deleted_threads).where(deleted_threads.c.thread_id == info.thread_id)) is not None


def touch_session(connection: Connection, session_id: str) -> None:
    _update(connection, session_id, touched_at=now())


def claim_session(connection: Connection, session_id: str, owners: Owners) -> None:
    """Become the one process that runs cells in a session."""
    _refuse_if_owned(_session(connection, session_id), owners)
    _update(connection, session_id, owner=owners.me)


def rename_session(connection: Connection, session_id: str, title: str) -> None:
    if not title.strip():
        raise InspectorError("A session's title cannot be empty.")
    _update(
        connection,
        _session(connection, session_id).id,
        title=one_line(title),
        titled_at=-1,
        revision=sessions.c.revision + 1,
        rebuilt_revision=sessions.c.rebuilt_revision + 1,  # what was up to date still is
    )


def delete_session(connection: Connection, session_id: str, owners: Owners) -> None:
    session = _session(connection, session_id)
    _refuse_if_owned(session, owners)
    its_sources = select(sources.c.id).where(sources.c.session == session.number)
    connection.execute(delete(events).where(events.c.source.in_(its_sources)))
    for table in (sources, entries):
        connection.execute(delete(table).where(table.c.session == session.number))
    release_texts(connection, session.number)
    forget_files(connection, session_id)
    connection.execute(delete(sessions).where(sessions.c.id == session_id))
    connection.execute(update(sessions).where(sessions.c.parent == session_id).values(parent=None))
    if session.thread_id:
        connection.execute(insert(deleted_threads).prefix_with("OR IGNORE").values(thread_id=session.thread_id))


def append_events(
    connection: Connection,
    session_id: str,
    source: Source,
    batch: Sequence[Stamped],
    owner: str | None = None,
    after_news: bool = False,
    packed: Mapping[str, Packed] | None = None,
) -> bool:
    """Log the events that are new, and bring the entries up to date. `owner` is the process running them.

    A repaired file has new events among old ones. The later must still win, so all that follow a new one are applied
    again. Returns whether that has begun, which is `after_news` for the source's next batch.
    `packed` is what `pack_events` gave, if the caller did that before taking the lock.
    """
    session = _session(connection, session_id)
    source_id = _source_id(connection, session.number, source)
    positions = [stamped.position for stamped in batch]
    in_range = (events.c.source == source_id) & events.c.position.between(min(positions), max(positions))
    logged = set(connection.execute(select(events.c.position, events.c.part).where(in_range)).all())
    if not after_news:
        batch = list(dropwhile(lambda stamped: (stamped.position, stamped.part) in logged, batch))
    if not batch:
        return False
    texts = store_texts(connection, session.number, pack_events(batch) if packed is None else packed)
    rows = [
        (source_id, position, part, at, type(event).__name__, _encode(_fields_of(event, texts)))
        for event, at, position, part in batch
    ]
    connection.exec_driver_sql(_LOG, rows)
    projection, facts = _begin_projection(connection, session, batch, texts)
    for fact, stamped in zip(facts, batch, strict=True):
        projection.apply(fact, stamped.at, source.rank, owner)
    active_at = max(session.active_at, *(stamped.at for stamped in batch))
    _finish_projection(connection, session, projection, touched_at=now(), active_at=active_at)
    return True


def replace_rebuilt(connection: Connection, session_id: str, revision: int, batch: Sequence[Stamped]) -> None:
    """Add what a scratch replay found. It is derived, so it stays out of the log, and replaces the last such."""
    session = _session(connection, session_id)
    if session.revision != revision:
        return  # more evidence has arrived since; the next rebuild takes it in
    _forget_rebuilt(connection, session.number)
    texts = store_texts(connection, session.number, pack_events(batch))
    projection, facts = _begin_projection(connection, session, batch, texts)
    for fact, stamped in zip(facts, batch, strict=True):
        projection.apply(fact, stamped.at, Rank.REBUILT, None)
        # Files tell of these only when the model was told.
        if fact.kind in (Kind.OUTPUT, Kind.NOTIFICATION):
            projection.move(fact, stamped.at)
    _finish_projection(connection, session, projection, rebuilt_revision=revision + 1)


def _forget_rebuilt(connection: Connection, session: int) -> None:
    rebuilt = (entries.c.session == session) & (entries.c.rank == Rank.REBUILT)
    per_cell = select(entries.c.cell, func.count()).where(rebuilt, entries.c.listed).group_by(entries.c.cell)
    for cell, count in connection.execute(per_cell).all():
        connection.execute(
            update(entries).where(entries.c.id == cell).values(child_count=entries.c.child_count - count)
        )
    connection.execute(delete(entries).where(rebuilt))


def _begin_projection(
    connection: Connection, session: Row[Any], batch: Sequence[Stamped], texts: dict[str, Payload]
) -> tuple[Projection, list[Fact]]:
    facts = [fact_of(stamped.event, stamped.at, texts) for stamped in batch]
    projection = Projection(connection, session.number, session.cell_count)
    projection.load(facts)
    return projection, facts


def _finish_projection(connection: Connection, session: Row[Any], projection: Projection, **values: int) -> None:
    projection.save()
    _update(
        connection,
        session.id,
        revision=session.revision + 1,
        cell_count=projection.cell_count,
        failed_count=session.failed_count + projection.newly_failed,
        **values,
    )


def pack_events(batch: Sequence[Stamped]) -> dict[str, Packed]:
    texts = (getattr(stamped.event, name) for stamped in batch for name in _TEXTS_OF[type(stamped.event)])
    return pack_texts(text for text in texts if text is not None)


def _fields_of(event: Event, texts: dict[str, Payload]) -> dict[str, object]:
    return {
        name: texts[value].id if name in TEXT_FIELDS else value
        for name in event.__slots__
        if (value := getattr(event, name)) is not None
    }


def _source_id(connection: Connection, session: int, source: Source) -> int:
    connection.execute(insert(sources).prefix_with("OR IGNORE"), {"session": session, **source._asdict()})
    query = select(sources.c.id).where(sources.c.session == session, sources.c.name == source.name)
    return int(connection.execute(query).scalar_one())


def _session(connection: Connection, session_id: str) -> Row[Any]:
    session = connection.execute(select(sessions).where(sessions.c.id == session_id)).first()
    if not session:
        raise InspectorError(f"Session {session_id} has been deleted.")
    return session


def _refuse_if_owned(session: Row[Any], owners: Owners) -> None:
    if session.owner != owners.me and owners.alive(session.owner):
        raise InspectorError(f"Session {session.id} is in use by another inspector process. Close that first.")


def _update(connection: Connection, session_id: str, **values: object) -> None:
    connection.execute(update(sessions).where(sessions.c.id == session_id).values(**values))
