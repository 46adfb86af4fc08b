"""Replaces what an earlier version of an importer made of a file by what today's version makes of it.

The earlier log is set aside while the file is read. Then it is deleted, apart from what the file has lost since,
and the session's entries are built anew. If the import stops in between, the next one finishes the work.
"""

import json
from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, Row, delete, func, select, update

from inspector.database.counters import count_up
from inspector.database.log import logged, sources_of
from inspector.database.schema import entries, events, rebuilt_cells, sessions, sources
from inspector.database.writing.preparation import prepare
from inspector.database.writing.projection import Projection
from inspector.timeline.events import Answered, CallEnded, CellStarted, MessageSent, Rank

_SUPERSEDED = "superseded"
_LOST = "lost"
# Every version of an importer gives these events for the same lines, and names them by the same field.
_LANDMARKS = {CellStarted.__name__: "cell", MessageSent.__name__: "key", Answered.__name__: "key"}


def set_aside_earlier_reading(connection: Connection, session: int, source: str, reader: int) -> None:
    """Call it before appending a source's first events."""
    is_earlier = (sources.c.session == session) & (sources.c.name == source) & (sources.c.reader < reader)
    earlier = connection.scalar(select(sources.c.id).where(is_earlier))
    if earlier:
        _rename(connection, earlier, f"{_SUPERSEDED}/{earlier}/{source}")


def drop_earlier_readings(connection: Connection, session: int, read_sources: Collection[str]) -> None:
    """Call it when these sources have been read to their ends."""
    query = select(sources.c.name, sources.c.id).where(sources.c.session == session)
    source_ids: dict[str, int] = dict(connection.execute(query).all())
    has_changed = False
    for name, earlier in source_ids.items():
        if not name.startswith(f"{_SUPERSEDED}/"):
            continue
        source = name.split("/", 2)[-1]
        if source in read_sources and source in source_ids:
            _keep_only_lost_events(connection, earlier, source_ids[source], source)
            has_changed = True
    if has_changed:
        _rebuild_entries(connection, connection.execute(select(sessions).where(sessions.c.number == session)).one())


def _keep_only_lost_events(connection: Connection, earlier: int, later: int, name: str) -> None:
    """What precedes the later log is not lost: it is another thread's history, which the file begins with."""
    begins_at = connection.scalar(select(func.min(events.c.position)).where(events.c.source == later)) or 0
    still_there = {landmark for _, landmark in _landmarks(connection, later)}
    lost = [
        position
        for position, landmark in _landmarks(connection, earlier)
        if position >= begins_at and landmark not in still_there
    ]
    if lost:
        connection.execute(delete(events).where(events.c.source == earlier, events.c.position < min(lost)))
        _rename(connection, earlier, f"{_LOST}/{earlier}/{name}")
    else:
        connection.execute(delete(events).where(events.c.source == earlier))
        connection.execute(delete(sources).where(sources.c.id == earlier))


def _landmarks(connection: Connection, source: int) -> list[tuple[int, tuple[str, str]]]:
    """The positions and names of a log's cells, messages, answers, and calls that have a result or an error."""
    types = [*_LANDMARKS, CallEnded.__name__]
    query = select(*events.c["position", "type", "fields"]).where(events.c.source == source, events.c.type.in_(types))
    found = []
    for position, kind, stored in connection.execute(query):
        fields = json.loads(stored)
        if kind in _LANDMARKS:
            found.append((position, (kind, fields[_LANDMARKS[kind]])))
        elif "result" in fields or "error" in fields:
            found.append((position, (kind, fields["call"])))
    return found


def _rename(connection: Connection, source: int, name: str) -> None:
    connection.execute(update(sources).where(sources.c.id == source).values(name=name))


def _rebuild_entries(connection: Connection, session: Row[Any]) -> None:
    """From the logs alone. Each entry that comes back has the id that it had."""
    its_entries = entries.c.session == session.number
    ids = dict(connection.execute(select(entries.c.key, entries.c.id).where(its_entries)).all())
    unended = connection.execute(select(entries.c.id, entries.c.owner).where(its_entries, entries.c.owner > "")).all()
    connection.execute(delete(entries).where(its_entries))
    connection.execute(delete(rebuilt_cells).where(rebuilt_cells.c.session == session.number))
    cell_count = 0
    failed_count = 0
    # The runtime's own events come first, since they decide which of a file's events only repeat them.
    for log in sorted(sources_of(connection, session.id), key=lambda log: log.source.rank != Rank.HOSTED):
        for batch in logged(connection, log.id):
            prepared = prepare(batch)
            prepared.texts.store(connection, session.number)
            projection = Projection(connection, session.number, cell_count, ids)
            projection.load(prepared.facts)
            for fact, stamped in zip(prepared.facts, batch, strict=True):
                projection.apply(fact, stamped.at, int(log.source.rank), None)
            projection.save()
            cell_count = projection.cell_count
            failed_count += projection.newly_failed
    for entry, owner in unended:
        connection.execute(update(entries).where(entries.c.id == entry).values(owner=owner))
    totals = {"revision": session.revision + 1, "cell_count": cell_count, "failed_count": failed_count}
    connection.execute(update(sessions).where(sessions.c.number == session.number).values(totals))
    count_up(connection, "changes")
