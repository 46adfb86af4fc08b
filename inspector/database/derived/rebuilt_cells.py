"""Which cells have been rebuilt, and what a later rebuild needs to pass over them."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from sqlalchemy import Connection, insert, select

from inspector.database.schema import entries, rebuilt_cells, sessions
from inspector.timeline.records import Kind

if TYPE_CHECKING:  # it imports this module, through the changes that it makes
    from inspector.database.connection import Database


class RebuildState(NamedTuple):
    """How far a cell's rebuild is up to date."""

    version: int  # of its recording
    store_effect: str | None  # from debugger/store_effect.py; none unless this version has been rebuilt


def read_cell_states(database: "Database", session_id: str) -> dict[int, RebuildState]:
    """By the id of the cell. Read them before the recording, so that a cell that grows meanwhile stays outdated."""
    number = select(sessions.c.number).where(sessions.c.id == session_id).scalar_subquery()
    is_current = (
        (rebuilt_cells.c.session == number)
        & (rebuilt_cells.c.cell == entries.c.id)
        & (rebuilt_cells.c.version == entries.c.version)
    )
    query = (
        select(entries.c.id, entries.c.version, rebuilt_cells.c.store_effect)
        .select_from(entries.outerjoin(rebuilt_cells, is_current))
        .where(entries.c.session == number, entries.c.kind == Kind.CELL)
    )
    with database.reading() as connection:
        return {cell: RebuildState(version, effect) for cell, version, effect in connection.execute(query)}


def note_cell_states(connection: Connection, session: int, states: Mapping[int, RebuildState]) -> None:
    rows = [{"session": session, "cell": cell, **state._asdict()} for cell, state in states.items()]
    if rows:
        connection.execute(insert(rebuilt_cells).prefix_with("OR REPLACE"), rows)
