"""Appends to a source's log of events. An event is known by its position and its content together.

A file can lose its tail and grow again, so that a position holds another event than before. The log keeps both.
"""

from collections import defaultdict

from sqlalchemy import Connection

from inspector.database.bulk import insert_rows
from inspector.database.writing.preparation import Prepared

_LOGGED = "SELECT position, part, type, fields FROM events WHERE source = ? AND position BETWEEN ? AND ?"
_APPEND = "INSERT OR IGNORE INTO events (source, position, part, at, type, fields) VALUES {}"


def compare_with_log(connection: Connection, source: int, batch: Prepared) -> list[int | None]:
    """For each event, the part number to log it under, or None if it is in the log already."""
    if not batch.events:
        return []
    positions = [stamped.position for stamped in batch.events]
    rows = connection.exec_driver_sql(_LOGGED, (source, min(positions), max(positions))).all()
    if not rows:
        return [stamped.part for stamped in batch.events]

    logged = set()
    taken_parts: defaultdict[int, set[int]] = defaultdict(set)
    for position, part, kind, fields in rows:
        logged.add((position, kind, fields))
        taken_parts[position].add(part)
    batch.texts.look_up(connection)

    parts: list[int | None] = []
    for index, (event, _, position, part) in enumerate(batch.events):
        if (position, type(event).__name__, batch.logged_fields(index)) in logged:
            parts.append(None)
            continue
        taken = taken_parts[position]
        if part in taken:
            part = max(taken) + 1
        taken.add(part)
        parts.append(part)
    return parts


def write_log(connection: Connection, source: int, batch: Prepared, parts: list[int | None]) -> None:
    """Log the new events, once their texts have been stored."""
    rows = []
    for row, part in zip(batch.log_rows(source), parts, strict=True):
        if part == row[2]:
            rows.append(row)
        elif part is not None:
            rows.append((*row[:2], part, *row[3:]))
    insert_rows(connection, _APPEND, rows)
