"""Every change to the database, each a function of one open transaction."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, delete, func, insert, select, update

from inspector.database.bulk import insert_rows
from inspector.database.counters import count_up, counted
from inspector.database.imported_files import mark_unread
from inspector.database.owners import Owners
from inspector.database.payloads import index_leftovers, release_texts
from inspector.database.preparation import Prepared, prepare
from inspector.database.projection import Projection
from inspector.database.schema import deleted_threads, entries, events, mocks, sessions, sources
from inspector.errors import InspectorError
from inspector.timeline.events import Rank, Source, Stamped, now
from inspector.timeline.records import FindingCounts, Kind, SessionInfo
from inspector.timeline.text import one_line
from inspector.timeline.values import Origin

_WORTH_A_BLOCK = 8192
_LOG = "INSERT OR IGNORE INTO events (source, position, part, at, type, fields) VALUES {}"


class Admitted(NamedTuple):
    id: str
    number: int  # differs once it has been deleted and brought back


def ensure_session(connection: Connection, info: SessionInfo) -> str:
    """Create a session for the user, or add to the one of the same thread. Returns its id."""
    session = _put_session(connection, info, touched_at=now())
    touch_session(connection, session.id)
    return session.id


def admit_session(
    connection: Connection, info: SessionInfo, active_at: int, revives_before: int = 0, listed_at: int = 0
) -> Admitted | None:
    """The same for a file, which does not make it the `last` session. Nothing if it is to stay deleted.

    One that was deleted by `revives_before` comes back, and so does a pruned one that has been active since.
    `listed_at` stands for its last activity until the file has been read.
    """
    deleted = connection.execute(select(deleted_threads).where(deleted_threads.c.thread == thread_of(info))).first()
    if deleted and deleted.deleted_at > revives_before and not (deleted.pruned and active_at > deleted.active_at):
        return None
    return _put_session(connection, info, awaits_import=True, active_at=max(info.started_at, listed_at))


def _put_session(connection: Connection, info: SessionInfo, **if_new: object) -> Admitted:
    title = info.title and one_line(info.title, 120)
    fields = dataclasses.asdict(info) | {"title": title, "titled_at": info.started_at}
    # A file that names no thread gives the same id every time.
    same = sessions.c.thread_id == info.thread_id if info.thread_id else sessions.c.id == info.id
    if known := connection.execute(select(sessions).where(same)).mappings().first():
        news = {name: value for name, value in fields.items() if known[name] is None}
        if known["origin"] == Origin.CODEX_ROLLOUT:  # any other source is better evidence
            news["origin"] = info.origin
        if info.started_at < known["started_at"]:
            news |= {"started_at": info.started_at, "cwd": info.cwd or known["cwd"]}
        if info.title and (known["title"] is None or info.started_at <= known["titled_at"]):
            news |= {"title": title, "titled_at": info.started_at}
        if any(known[name] != value for name, value in news.items()):
            _update(connection, known["id"], **news)
        return Admitted(known["id"], known["number"])
    if connection.execute(delete(deleted_threads).where(deleted_threads.c.thread == thread_of(info))).rowcount:
        mark_unread(connection, thread_of(info))
    for counter in ("sessions", "changes"):
        count_up(connection, counter)
    number = counted(connection, "sessions")
    blank = {"active_at": info.started_at, "touched_at": 0, "revision": 0, "cell_count": 0, "failed_count": 0}
    connection.execute(insert(sessions), fields | blank | {"number": number, "awaits_import": False} | if_new)
    return Admitted(info.id, number)


def thread_of(info: SessionInfo) -> str:
    return info.thread_id or info.id


def finish_import(connection: Connection, session: Admitted) -> None:
    """A file of the session has been read to its end, so its events now tell when it was last active."""
    row = connection.execute(select(sessions).where(sessions.c.number == session.number)).first()
    if row and row.awaits_import:
        its_sources = select(sources.c.id).where(sources.c.session == session.number)
        latest = connection.scalar(select(func.max(events.c.at)).where(events.c.source.in_(its_sources)))
        _update(connection, session.id, awaits_import=False, active_at=max(latest or 0, row.started_at))
        index_leftovers(connection, session.number, _WORTH_A_BLOCK)  # most imported sessions never grow again


def note_findings(connection: Connection, session_id: str, counts: FindingCounts) -> None:
    """The revision stays, since the recording has not changed. A session that is gone is passed over."""
    errors, warnings, revision = counts
    _update(connection, session_id, finding_errors=errors, finding_warnings=warnings, reviewed_revision=revision)


def set_cwd(connection: Connection, session_id: str, cwd: str) -> None:
    _describe(connection, session_id, cwd=cwd)


def touch_session(connection: Connection, session_id: str) -> None:
    _update(connection, session_id, touched_at=now())


def claim_session(connection: Connection, session_id: str, owners: Owners) -> None:
    """Become the one process that runs cells in a session."""
    _refuse_if_owned(_session(connection, session_id), owners)
    _update(connection, session_id, owner=owners.me)


def rename_session(connection: Connection, session_id: str, title: str) -> None:
    if not title.strip():
        raise InspectorError("A session's title cannot be empty.")
    _describe(connection, session_id, title=one_line(title), titled_at=-1)


def _describe(connection: Connection, session_id: str, **values: object) -> None:
    # What was up to date still is.
    revisions = {name: sessions.c[name] + 1 for name in ("revision", "rebuilt_revision", "reviewed_revision")}
    _update(connection, _session(connection, session_id).id, **values, **revisions)


def delete_session(connection: Connection, session_id: str, owners: Owners, pruned: bool = False) -> None:
    session = _session(connection, session_id)
    _refuse_if_owned(session, owners)
    its_sources = select(sources.c.id).where(sources.c.session == session.number)
    connection.execute(delete(events).where(events.c.source.in_(its_sources)))
    for table in (sources, entries):
        connection.execute(delete(table).where(table.c.session == session.number))
    release_texts(connection, session.number)
    connection.execute(delete(mocks).where(mocks.c.session == session_id))
    connection.execute(delete(sessions).where(sessions.c.id == session_id))
    connection.execute(update(sessions).where(sessions.c.parent == session_id).values(parent=None))
    count_up(connection, "changes")
    if session.thread_id or session.origin not in (Origin.MANUAL, Origin.REPLAY):
        fields = {"deleted_at": now(), "pruned": pruned, "active_at": session.active_at}
        connection.execute(
            insert(deleted_threads).prefix_with("OR REPLACE"), fields | {"thread": session.thread_id or session.id}
        )


def append_events(
    connection: Connection,
    session_id: str,
    source: Source,
    batch: Sequence[Stamped] | Prepared,
    owner: str | None = None,
    after_news: bool = False,
    reader: int = 0,
) -> bool:
    """Log the events that are new, and bring the entries up to date. `owner` is the process running them.

    A repaired file has new events among old ones. The later must still win, so all that follow a new one are applied
    again. Returns whether that has begun, which is `after_news` for the source's next batch.
    A later version of the `reader` starts the source's log afresh.
    """
    session = _session(connection, session_id)
    source_id = _source_id(connection, session.number, source, reader)
    prepared = batch if isinstance(batch, Prepared) else prepare(batch)
    if not after_news:
        prepared = prepared.after(_already_logged(connection, source_id, prepared.events))
    if not prepared.events:
        return False
    projection = _begin_projection(connection, session, prepared)
    insert_rows(connection, _LOG, prepared.log_rows(source_id))
    rank = int(source.rank)
    for fact, stamped in zip(prepared.facts, prepared.events, strict=True):
        projection.apply(fact, stamped.at, rank, owner)
    active_at = max(session.active_at, *[stamped.at for stamped in prepared.events])
    touched_at = now() if source.rank == Rank.HOSTED else session.touched_at
    _finish_projection(connection, session, projection, touched_at=touched_at, active_at=active_at)
    return True


def _already_logged(connection: Connection, source: int, batch: Sequence[Stamped]) -> int:
    """How many events the batch begins with that are no news."""
    positions = [stamped.position for stamped in batch]
    query = "SELECT position, part FROM events WHERE source = ? AND position BETWEEN ? AND ?"
    logged = set(connection.exec_driver_sql(query, (source, min(positions), max(positions))).all())
    return next((count for count, one in enumerate(batch) if (one.position, one.part) not in logged), len(batch))


def replace_rebuilt(
    connection: Connection, session_id: str, revision: int, batch: Sequence[Stamped], even_if_grown: bool = False
) -> None:
    """Add what a scratch replay found. It is derived, so it stays out of the log, and replaces the last such.

    A session that has grown since `revision` does not count as rebuilt, and takes the batch only `even_if_grown`.
    """
    session = _session(connection, session_id)
    has_grown = session.revision != revision
    if has_grown and not even_if_grown:
        return
    _forget_rebuilt(connection, session.number)
    prepared = prepare(batch)
    projection = _begin_projection(connection, session, prepared)
    for fact, stamped in zip(prepared.facts, batch, strict=True):
        projection.apply(fact, stamped.at, Rank.REBUILT, None)
        # Files tell of these only when the model was told.
        if fact.kind in (Kind.OUTPUT, Kind.NOTIFICATION):
            projection.move(fact, stamped.at)
    up_to_date = {} if has_grown else {"rebuilt_revision": revision + 1}
    _finish_projection(connection, session, projection, **up_to_date)


def _forget_rebuilt(connection: Connection, session: int) -> None:
    rebuilt = (entries.c.session == session) & (entries.c.rank == Rank.REBUILT)
    per_cell = select(entries.c.cell, func.count()).where(rebuilt, entries.c.listed).group_by(entries.c.cell)
    for cell, count in connection.execute(per_cell).all():
        connection.execute(
            update(entries).where(entries.c.id == cell).values(child_count=entries.c.child_count - count)
        )
    connection.execute(delete(entries).where(rebuilt))


def _begin_projection(connection: Connection, session: Row[Any], prepared: Prepared) -> Projection:
    prepared.texts.store(connection, session.number)
    projection = Projection(connection, session.number, session.cell_count)
    projection.load(prepared.facts)
    return projection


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


def _source_id(connection: Connection, session: int, source: Source, reader: int) -> int:
    connection.execute(
        insert(sources).prefix_with("OR IGNORE"), {"session": session, "reader": reader, **source._asdict()}
    )
    known = connection.execute(select(sources).where(sources.c.session == session, sources.c.name == source.name)).one()
    if known.reader < reader:
        connection.execute(delete(events).where(events.c.source == known.id))
        connection.execute(update(sources).where(sources.c.id == known.id).values(reader=reader))
    return int(known.id)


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
    count_up(connection, "changes")
