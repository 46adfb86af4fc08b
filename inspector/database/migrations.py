"""The steps from an empty file to today's schema. Append only: a released step never changes."""

from collections.abc import Callable
from importlib.resources import files

from sqlalchemy import Connection

from inspector.database.format import APPLICATION_ID, DatabaseError, unpack
from inspector.timeline.text import one_line
from inspector.timeline.titles import title_of

_LONGEST_TITLE = 120
_FIRST_REQUESTS = """SELECT sessions.id, title, codec, data FROM sessions JOIN payloads ON payloads.id = (
        SELECT json_extract(fields, '$.body[0]') FROM entries
        WHERE session = sessions.number AND kind = 'message' AND json_extract(fields, '$.name') != 'assistant'
        ORDER BY at, id LIMIT 1)
    WHERE titled_at >= 0 AND origin LIKE 'codex-%'"""


def _version_1(connection: Connection) -> None:
    connection.exec_driver_sql(f"PRAGMA application_id = {APPLICATION_ID}")
    _run_script(connection, "version_1.sql")


def _version_2(connection: Connection) -> None:
    _run_script(connection, "version_2.sql")
    _retitle_imported_sessions(connection)


def _retitle_imported_sessions(connection: Connection) -> None:
    """Format 1 took a first request as it stood. This needs no file, so it also serves a session whose file is gone."""
    for session, title, codec, data in connection.exec_driver_sql(_FIRST_REQUESTS).all():
        try:
            request = unpack(codec, data)
        except DatabaseError:
            continue  # damage is reported when the text is shown
        if title == one_line(request[:1000], _LONGEST_TITLE):
            plain = one_line(title_of(request) or title, _LONGEST_TITLE)
            connection.exec_driver_sql("UPDATE sessions SET title = ? WHERE id = ?", (plain, session))


def _run_script(connection: Connection, name: str) -> None:
    for statement in files(__package__).joinpath(name).read_text("utf-8").split(";"):
        connection.exec_driver_sql(statement)


MIGRATIONS: list[Callable[[Connection], None]] = [_version_1, _version_2]


def version_of(connection: Connection) -> int:
    return int(connection.exec_driver_sql("PRAGMA user_version").scalar_one())


def migrate(connection: Connection) -> None:
    """Run the missing steps inside the caller's transaction, so that a failed one leaves nothing behind."""
    for version in range(version_of(connection), len(MIGRATIONS)):
        MIGRATIONS[version](connection)
        connection.exec_driver_sql(f"PRAGMA user_version = {version + 1}")
