"""What the receiver of Codex's telemetry asks of the database."""

from sqlalchemy import ColumnElement, Connection, func, select, update

from inspector.database.schema import entries, sessions, sources
from inspector.database.writing.changes import TITLED_BY_USER, note_change
from inspector.timeline.records import Kind
from inspector.timeline.values import Origin

SOURCE_PREFIX = "telemetry/"
_RECENT_CELLS = 100


def recent_cells(connection: Connection, session_id: str, since: int) -> list[int]:
    """Of the latest cells, those that had not ended by a time."""
    ended_at = func.json_extract(entries.c.fields, "$.ended_at")
    latest = select(entries.c.id, ended_at).where(*_top_level(session_id, Kind.CELL)).order_by(entries.c.at.desc())
    return [cell for cell, end in connection.execute(latest.limit(_RECENT_CELLS)) if end is None or end >= since]


def is_in_turn(connection: Connection, session_id: str) -> bool:
    """Whether the latest turn has no end yet."""
    ending = select(func.json_extract(entries.c.fields, "$.status")).where(*_top_level(session_id, Kind.TURN))
    return connection.scalar(ending.order_by(entries.c.at.desc()).limit(1)) is None


def unended_cells(connection: Connection, session_id: str) -> set[int]:
    """The cells of the latest turn that have no end yet."""
    turn_start = select(func.max(entries.c.at)).where(*_top_level(session_id, Kind.TURN)).correlate(None)
    query = select(entries.c.id).where(
        *_top_level(session_id, Kind.CELL),
        entries.c.at >= func.coalesce(turn_start.scalar_subquery(), 0),
        func.json_extract(entries.c.fields, "$.status").is_(None),
    )
    return set(connection.scalars(query))


def mark_running(connection: Connection, session_id: str, cells: set[int], owner: str) -> None:
    """Just these cells count as running for as long as `owner` lives. A cell that a host runs stays the host's."""
    its_cells = _top_level(session_id, Kind.CELL)
    connection.execute(update(entries).where(*its_cells, entries.c.owner == owner).values(owner=None))
    wanted = entries.c.id.in_(cells & unended_cells(connection, session_id))
    connection.execute(update(entries).where(wanted, entries.c.owner.is_(None)).values(owner=owner))
    note_change(connection, session_id)


def recorded_before(connection: Connection, at: int) -> list[str]:
    """The receiver's sessions that have been idle since a time, unless the user hosted, traced or renamed them."""
    received = select(sources.c.session).where(sources.c.name.startswith(SOURCE_PREFIX))
    query = select(sessions.c.id).where(
        sessions.c.number.in_(received),
        sessions.c.active_at < at,
        sessions.c.origin == Origin.CODEX_ROLLOUT,
        sessions.c.copy.is_(None),
        sessions.c.titled_at != TITLED_BY_USER,
    )
    return list(connection.scalars(query))


def _top_level(session_id: str, kind: Kind) -> list[ColumnElement[bool]]:
    number = select(sessions.c.number).where(sessions.c.id == session_id).scalar_subquery()
    return [entries.c.session == number, entries.c.cell.is_(None), entries.c.listed == True, entries.c.kind == kind]  # noqa: E712
