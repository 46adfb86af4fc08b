"""The findings that the user has dismissed, each with their note."""

from sqlalchemy import Connection, delete, insert, select

from inspector.database.connection import Database
from inspector.database.schema import dismissals, sessions


def read_dismissals(database: Database, session_id: str) -> dict[str, str]:
    """The note, by the key of the finding."""
    number = select(sessions.c.number).where(sessions.c.id == session_id).scalar_subquery()
    query = select(dismissals).where(dismissals.c.session == number)
    with database.reading() as connection:
        return {row.finding: row.note for row in connection.execute(query)}


def note_dismissals(connection: Connection, session_id: str, findings: list[str], note: str | None) -> None:
    """Without a note the findings are restored. A session that is gone is passed over."""
    number = connection.scalar(select(sessions.c.number).where(sessions.c.id == session_id))
    if number is None:
        return
    for finding in findings:
        connection.execute(delete(dismissals).where(dismissals.c.session == number, dismissals.c.finding == finding))
        if note is not None:
            connection.execute(insert(dismissals).values(session=number, finding=finding, note=note))
