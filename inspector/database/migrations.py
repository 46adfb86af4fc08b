"""The steps from an empty file to today's schema. Append only: a released step never changes."""

from collections.abc import Callable
from importlib.resources import files

from sqlalchemy import Connection

from inspector.database.format import APPLICATION_ID


def _version_1(connection: Connection) -> None:
    connection.exec_driver_sql(f"PRAGMA application_id = {APPLICATION_ID}")
    _run_script(connection, "version_1.sql")


def _version_2(connection: Connection) -> None:
    _run_script(connection, "version_2.sql")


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
