"""The changes that can be made to sessions and their events. Each is a function of one open transaction."""

import dataclasses
import hashlib
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, delete, func, insert, select, update

from inspector.database.bulk import chunks
from inspector.database.counters import count_up, counted
from inspector.database.derived.rebuilt_cells import RebuildState, note_cell_states
from inspector.database.imported_files import mark_unread
from inspector.database.owner_locks import OwnerLocks
from inspector.database.payloads import index_leftovers, release_texts
from inspector.database.schema import (
    deleted_threads,
    dismissals,
    entries,
    events,
    mocks,
    rebuilt_cells,
    reviews,
    sessions,
    sources,
    verifications,
)
from inspector.database.writing.appending import compare_with_log, write_log
from inspector.database.writing.preparation import Prepared, prepare
from inspector.database.writing.projection import Projection
from inspector.errors import InspectorError
from inspector.timeline.events import Rank, Source, Stamped, now
from inspector.timeline.records import FindingCounts, Kind, SessionInfo, new_session_id
from inspector.timeline.text import one_line
from inspector.timeline.values import Origin

TITLED_BY_USER = -1
"""The `titled_at` of a renamed session. The earliest title wins, and this is earlier than any."""

LONGEST_TITLE = 120

_SMALLEST_BLOCK_BYTES = 8192
_ORDINARY_ID = re.compile(r"[0-9a-f]{12}")


class Admitted(NamedTuple):
    """A session that may be written to."""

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
    """Create or find the session of a file, without making it the `last` one. None if it is to stay deleted.

    One that was deleted by `revives_before` comes back, and so does a pruned one that has been active since.
    `listed_at` stands for its last activity until the file has been read.
    """
    deleted = connection.execute(select(deleted_threads).where(deleted_threads.c.thread == thread_of(info))).first()
    if deleted and deleted.deleted_at > revives_before:
        active_since_pruned = deleted.pruned and active_at > deleted.active_at
        if not active_since_pruned:
            return None
    return _put_session(connection, info, awaits_import=True, active_at=max(info.started_at, listed_at))


def thread_of(info: SessionInfo) -> str:
    return info.thread_id or info.id


def same_session(info: SessionInfo) -> ColumnElement[bool]:
    """The condition for the session that `info` describes. A file that names no thread always gives the same id."""
    if info.thread_id:
        return sessions.c.thread_id == info.thread_id
    return sessions.c.id == info.id


def separate_id(copy: str | None, thread: str) -> str:
    """The id of a thread's whole or masked copy, when another session has the thread itself."""
    return hashlib.sha256(f"{copy}/{thread}".encode()).hexdigest()[:12]


def _put_session(connection: Connection, info: SessionInfo, **if_new: object) -> Admitted:
    known = connection.execute(select(sessions).where(same_session(info))).first()
    if known and known.copy and not info.copy:
        _set_aside(connection, known, thread_of(info))
        if info.origin != Origin.CODEX_HOST and _ORDINARY_ID.fullmatch(known.id):
            info = dataclasses.replace(info, id=known.id)  # the id goes on naming the thread
        # A window that shows the id must see a later revision.
        return _create_session(connection, info, if_new | {"revision": known.revision + 1})
    if known:
        _merge_description(connection, known, info)
        return Admitted(known.id, known.number)
    return _create_session(connection, info, if_new)


def _set_aside(connection: Connection, copy: Row[Any], thread: str) -> None:
    """Make an export's session give up its thread, so that it cannot mix with what is read or run here."""
    new_id = separate_id(copy.copy, thread)
    if connection.scalar(select(sessions.c.id).where(sessions.c.id == new_id)):
        new_id = new_session_id()
    _update(connection, copy.id, id=new_id, thread_id=None)
    connection.execute(update(sessions).where(sessions.c.parent == copy.id).values(parent=new_id))
    connection.execute(update(mocks).where(mocks.c.session == copy.id).values(session=new_id))
    mark_unread(connection, thread)


def _columns_of(info: SessionInfo) -> dict[str, Any]:
    title = info.title and one_line(info.title, LONGEST_TITLE)
    return dataclasses.asdict(info) | {"title": title, "titled_at": info.started_at}


def _merge_description(connection: Connection, session: Row[Any], info: SessionInfo) -> None:
    known = session._asdict()
    columns = _columns_of(info)
    updates = {name: value for name, value in columns.items() if known[name] is None}
    if session.origin == Origin.CODEX_ROLLOUT:  # any other source is better evidence
        updates["origin"] = info.origin
    if info.started_at < session.started_at:
        updates["started_at"] = info.started_at
        updates["cwd"] = info.cwd or session.cwd
    if info.title and (session.title is None or info.started_at <= session.titled_at):
        updates["title"] = columns["title"]
        updates["titled_at"] = info.started_at
    if any(known[name] != value for name, value in updates.items()):
        _update(connection, session.id, **updates)


def _create_session(connection: Connection, info: SessionInfo, overrides: dict[str, object]) -> Admitted:
    thread = thread_of(info)
    if connection.execute(delete(deleted_threads).where(deleted_threads.c.thread == thread)).rowcount:
        mark_unread(connection, thread)
    count_up(connection, "sessions")
    count_up(connection, "changes")
    number = counted(connection, "sessions")
    initial = {
        "number": number,
        "active_at": info.started_at,
        "touched_at": 0,
        "revision": 0,
        "cell_count": 0,
        "failed_count": 0,
        "awaits_import": False,
    }
    connection.execute(insert(sessions), _columns_of(info) | initial | overrides)
    return Admitted(info.id, number)


def finish_import(connection: Connection, session: Admitted) -> None:
    """A file of the session has been read to its end, so its events say when it was last active."""
    row = connection.execute(select(sessions).where(sessions.c.number == session.number)).first()
    if not row or not row.awaits_import:
        return
    its_sources = select(sources.c.id).where(sources.c.session == session.number)
    latest = connection.scalar(select(func.max(events.c.at)).where(events.c.source.in_(its_sources)))
    _update(connection, session.id, awaits_import=False, active_at=max(latest or 0, row.started_at))
    index_leftovers(connection, session.number, _SMALLEST_BLOCK_BYTES)  # most imported sessions never grow again


def note_findings(connection: Connection, session_id: str, counts: FindingCounts) -> None:
    """The revision stays, since the recording has not changed. A session that is gone is skipped."""
    _update(
        connection,
        session_id,
        finding_errors=counts.errors,
        finding_warnings=counts.warnings,
        reviewed_revision=counts.revision,
    )


def set_cwd(connection: Connection, session_id: str, cwd: str) -> None:
    _describe(connection, session_id, cwd=cwd)


def touch_session(connection: Connection, session_id: str) -> None:
    _update(connection, session_id, touched_at=now())


def claim_session(connection: Connection, session_id: str, owners: OwnerLocks) -> None:
    """Become the one process that runs cells in a session."""
    _refuse_if_owned(_session(connection, session_id), owners)
    _update(connection, session_id, owner=owners.me)


def rename_session(connection: Connection, session_id: str, title: str, titled_at: int = TITLED_BY_USER) -> None:
    if not title.strip():
        raise InspectorError("A session's title cannot be empty.")
    _describe(connection, session_id, title=one_line(title), titled_at=titled_at)


def note_change(connection: Connection, session_id: str) -> None:
    """Has windows read the session again, though its recording is as it was. A session that is gone is skipped."""
    if connection.scalar(select(sessions.c.id).where(sessions.c.id == session_id)):
        _describe(connection, session_id)


def _describe(connection: Connection, session_id: str, **values: object) -> None:
    """All revisions rise together, so what was up to date still is."""
    revisions = {name: sessions.c[name] + 1 for name in ("revision", "rebuilt_revision", "reviewed_revision")}
    _update(connection, _session(connection, session_id).id, **values, **revisions)


def delete_session(connection: Connection, session_id: str, owners: OwnerLocks, pruned: bool = False) -> None:
    """Delete a session with all its rows. The write-ahead log needs as much room as the session takes."""
    number = unlist_session(connection, session_id, owners, pruned)
    its_sources = select(sources.c.id).where(sources.c.session == number)
    connection.execute(delete(events).where(events.c.source.in_(its_sources)))
    for table in (sources, entries):
        connection.execute(delete(table).where(table.c.session == number))
    release_texts(connection, number)


def unlist_session(connection: Connection, session_id: str, owners: OwnerLocks, pruned: bool = False) -> int:
    """Delete a session, but leave its rows for `Database.shrink` to delete in steps. Returns its number."""
    session = _session(connection, session_id)
    _refuse_if_owned(session, owners)
    connection.execute(delete(mocks).where(mocks.c.session == session_id))
    connection.execute(delete(reviews).where(reviews.c.session == session.number))
    connection.execute(delete(dismissals).where(dismissals.c.session == session.number))
    connection.execute(delete(verifications).where(verifications.c.session == session.number))
    connection.execute(delete(rebuilt_cells).where(rebuilt_cells.c.session == session.number))
    connection.execute(delete(sessions).where(sessions.c.id == session_id))
    connection.execute(update(sessions).where(sessions.c.parent == session_id).values(parent=None))
    count_up(connection, "changes")
    if session.thread_id or session.origin not in (Origin.MANUAL, Origin.REPLAY):
        tombstone = {
            "thread": session.thread_id or session.id,
            "deleted_at": now(),
            "pruned": pruned,
            "active_at": session.active_at,
        }
        connection.execute(insert(deleted_threads).prefix_with("OR REPLACE"), tombstone)
    return int(session.number)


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
    parts = compare_with_log(connection, source_id, prepared)
    if not after_news:
        first_new = next((index for index, part in enumerate(parts) if part is not None), len(parts))
        prepared = prepared.after(first_new)
        parts = parts[first_new:]
    if not prepared.events:
        return False
    projection = _begin_projection(connection, session, prepared)
    write_log(connection, source_id, prepared, parts)
    rank = int(source.rank)
    for fact, stamped in zip(prepared.facts, prepared.events, strict=True):
        projection.apply(fact, stamped.at, rank, owner)
    active_at = max(session.active_at, *[stamped.at for stamped in prepared.events])
    touched_at = now() if source.rank == Rank.HOSTED else session.touched_at
    projection.save()
    _finish_projection(connection, session, projection, touched_at=touched_at, active_at=active_at)
    return True


def replace_rebuilt(
    connection: Connection,
    session_id: str,
    revision: int | None,
    batch: Sequence[Stamped],
    even_if_grown: bool = False,
    cells: Mapping[int, RebuildState] | None = None,
) -> None:
    """Add what a scratch replay found. It is derived, so it stays out of the log, and replaces the last such.

    A session that has grown since `revision` does not count as rebuilt, and takes the batch only `even_if_grown`.
    There is no `revision` if more is to follow. With `cells`, the batch replaces only what those had.
    """
    session = _session(connection, session_id)
    has_grown = session.revision != revision
    if has_grown and not even_if_grown:
        return
    if cells is None:
        connection.execute(delete(rebuilt_cells).where(rebuilt_cells.c.session == session.number))
        _forget_rebuilt(connection, entries.c.session == session.number)
    else:
        note_cell_states(connection, session.number, cells)
        for ids in chunks(list(cells)):
            _forget_rebuilt(connection, (entries.c.session == session.number) & entries.c.cell.in_(ids))
    prepared = prepare(batch)
    projection = _begin_projection(connection, session, prepared)
    judged = {fact.key for fact in prepared.facts if "replay" in fact.fields}
    projection.forget_recovered(judged, kept={fact.key for fact in prepared.facts if fact.recovered})
    for fact, stamped in zip(prepared.facts, batch, strict=True):
        projection.apply(fact, stamped.at, Rank.REBUILT, None)
        # A file dates these by when the model received them.
        if fact.kind in (Kind.OUTPUT, Kind.NOTIFICATION):
            projection.move(fact, stamped.at)
    up_to_date = {} if has_grown else {"rebuilt_revision": session.revision + 1}
    projection.save(is_derived=True)
    _finish_projection(connection, session, projection, **up_to_date)


def _forget_rebuilt(connection: Connection, which: ColumnElement[bool]) -> None:
    rebuilt = which & (entries.c.rank == Rank.REBUILT)
    per_cell = select(entries.c.cell, func.count()).where(rebuilt, entries.c.listed).group_by(entries.c.cell)
    for cell, count in connection.execute(per_cell).all():
        fewer_children = entries.c.child_count - count
        connection.execute(update(entries).where(entries.c.id == cell).values(child_count=fewer_children))
    connection.execute(delete(entries).where(rebuilt))


def _begin_projection(connection: Connection, session: Row[Any], prepared: Prepared) -> Projection:
    prepared.texts.store(connection, session.number)
    projection = Projection(connection, session.number, session.cell_count)
    projection.load(prepared.facts)
    return projection


def _finish_projection(connection: Connection, session: Row[Any], projection: Projection, **values: int) -> None:
    _update(
        connection,
        session.id,
        revision=session.revision + 1,
        cell_count=projection.cell_count,
        failed_count=session.failed_count + projection.newly_failed,
        **values,
    )


def _source_id(connection: Connection, session: int, source: Source, reader: int) -> int:
    columns = {"session": session, "reader": reader, **source._asdict()}
    connection.execute(insert(sources).prefix_with("OR IGNORE"), columns)
    query = select(sources).where(sources.c.session == session, sources.c.name == source.name)
    known = connection.execute(query).one()
    if known.reader < reader:
        connection.execute(delete(events).where(events.c.source == known.id))
        connection.execute(update(sources).where(sources.c.id == known.id).values(reader=reader))
    return int(known.id)


def _session(connection: Connection, session_id: str) -> Row[Any]:
    session = connection.execute(select(sessions).where(sessions.c.id == session_id)).first()
    if not session:
        raise InspectorError(f"Session {session_id} has been deleted.")
    return session


def _refuse_if_owned(session: Row[Any], owners: OwnerLocks) -> None:
    if session.owner != owners.me and owners.alive(session.owner):
        raise InspectorError(f"Session {session.id} is in use by another inspector process. Close that first.")


def _update(connection: Connection, session_id: str, **values: object) -> None:
    connection.execute(update(sessions).where(sessions.c.id == session_id).values(**values))
    count_up(connection, "changes")
