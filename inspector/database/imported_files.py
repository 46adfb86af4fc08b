"""Which files have been imported, and how they stood then, so that an unchanged one is not read again."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select

from inspector.database.schema import files, sessions


class Stamp(NamedTuple):
    size: int
    changed_ns: int


class KnownFile(NamedTuple):
    stamp: Stamp
    clean: bool  # it gave no warning
    sessions: list[str]


def stamp_of(path: Path) -> Stamp:
    status = path.stat()
    return Stamp(status.st_size, status.st_mtime_ns)


def known_files(connection: Connection) -> dict[Path, KnownFile]:
    known: dict[Path, KnownFile] = {}
    query = select(files).join(sessions, sessions.c.id == files.c.session).order_by(sessions.c.number)
    for row in connection.execute(query):
        file = KnownFile(Stamp(row.size, row.changed_ns), row.clean, [])
        known.setdefault(Path(os.fsdecode(row.path)), file).sessions.append(row.session)
    return known


def note_file(connection: Connection, path: Path, stamp: Stamp, clean: bool, its_sessions: Iterable[str]) -> None:
    fields = {"path": os.fsencode(path), **stamp._asdict(), "clean": clean}
    for session in its_sessions:
        connection.execute(insert(files).prefix_with("OR REPLACE"), fields | {"session": session})


def forget_files(connection: Connection, session: str) -> None:
    """A file that a deleted session came from no longer counts as imported."""
    paths = select(files.c.path).where(files.c.session == session).correlate(None)
    connection.execute(delete(files).where(files.c.path.in_(paths)))
