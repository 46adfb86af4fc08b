"""What Verify found about each session's flows."""

from sqlalchemy import Connection, insert, select

from inspector.database.connection import Database
from inspector.database.schema import sessions, verifications


def read_verifications(database: Database, session_id: str) -> dict[str, tuple[str, str]]:
    """The effect and the message, by the key of the flow."""
    number = select(sessions.c.number).where(sessions.c.id == session_id).scalar_subquery()
    query = select(verifications).where(verifications.c.session == number)
    with database.reading() as connection:
        return {row.flow: (row.effect, row.message) for row in connection.execute(query)}


def note_verification(connection: Connection, session_id: str, flow: str, effect: str, message: str) -> None:
    """The revision stays, since the recording has not changed. A session that is gone is passed over."""
    number = connection.scalar(select(sessions.c.number).where(sessions.c.id == session_id))
    if number is not None:
        row = {"session": number, "flow": flow, "effect": effect, "message": message}
        connection.execute(insert(verifications).prefix_with("OR REPLACE").values(row))
