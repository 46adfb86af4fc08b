"""What the receiver of Codex's telemetry asks of the database."""

from sqlalchemy import ColumnElement, Connection, func, select

from inspector.database.schema import entries, sessions, sources
from inspector.database.writing.changes import TITLED_BY_USER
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
