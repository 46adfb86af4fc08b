"""Reads and writes each session's mocks."""

from sqlalchemy import Connection, func, insert, select

from inspector.database.connection import Database
from inspector.database.owner_locks import OwnerLocks
from inspector.database.schema import mocks
from inspector.database.writing.changes import claim_session
from inspector.timeline.mocks import Mocks, load_mocks
from inspector.timeline.text import JsonText


def read_mocks(database: Database, session_id: str) -> Mocks:
    with database.reading() as connection:
        body = connection.scalar(select(mocks.c.body).where(mocks.c.session == session_id))
    return load_mocks(body) if body else Mocks()


def is_offline(database: Database, session_id: str) -> bool:
    offline = select(func.json_extract(mocks.c.body, "$.offline")).where(mocks.c.session == session_id)
    with database.reading() as connection:
        return bool(connection.scalar(offline))


def write_mocks(connection: Connection, session_id: str, body: JsonText, owners: OwnerLocks) -> None:
    """Only the process that runs a session's cells may change them, so what it has read stays true."""
    claim_session(connection, session_id, owners)
    connection.execute(insert(mocks).prefix_with("OR REPLACE").values(session=session_id, body=body))
