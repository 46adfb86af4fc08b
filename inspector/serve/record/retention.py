"""Deletes the recordings that have been kept for as long as the user wants."""

from inspector.database.connection import Database
from inspector.database.telemetry import recorded_before
from inspector.database.writing import changes

_DAY = 86_400 * 10**6


def prune_recordings(database: Database, keep_days: int, at: int) -> None:
    with database.reading() as connection:
        expired = recorded_before(connection, at - keep_days * _DAY)
    for session in expired:
        database.make_room()
        with database.writing() as connection:
            changes.unlist_session(connection, session, database.owners, pruned=True)
    if expired:
        database.shrink()
