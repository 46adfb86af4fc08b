"""Which files have been read, and how they stood then, so that an unchanged one is not read again."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection, func, insert, select, update

from inspector.database.schema import files, sessions

UNREAD = 0
"""The reader version of a file that must be read again, whatever its stamp."""

THREAD = func.coalesce(sessions.c.thread_id, sessions.c.id)


class Stamp(NamedTuple):
    """A file's size and modification time."""

    size: int
    changed_ns: int


class FileState(NamedTuple):
    """How a file stood when it was last read."""

    stamp: Stamp
    reader: int = UNREAD  # the version that read it to its end
    clean: bool = True  # it gave no warning


class KnownFile(NamedTuple):
    """A file that has been listed or read."""

    state: FileState
    threads: dict[str, str | None]  # with the session of each, unless that was deleted


def stamp_of(path: Path) -> Stamp:
    status = path.stat()
    return Stamp(status.st_size, status.st_mtime_ns)


def known_files(connection: Connection) -> dict[Path, KnownFile]:
    session_of = dict(connection.execute(select(THREAD, sessions.c.id)).all())
    known: dict[Path, KnownFile] = {}
    for row in connection.execute(select(files).order_by(files.c.path, files.c.place)):
        state = FileState(Stamp(row.size, row.changed_ns), row.reader, row.clean)
        file = known.setdefault(Path(os.fsdecode(row.path)), KnownFile(state, {}))
        file.threads[row.thread] = session_of.get(row.thread)
    return known


def outdated_files(connection: Connection, reader: int, session: str | None = None) -> list[Path]:
    """The files, newest first, that gave a session and have not been read to their end by this reader version."""
    threads = select(THREAD).where(sessions.c.awaits_import.is_(False), sessions.c.copy.is_(None))
    if session:
        threads = threads.where(sessions.c.id == session)
    query = select(files.c.path).where(files.c.reader < reader, files.c.thread.in_(threads))
    paths = connection.scalars(query.order_by(files.c.changed_ns.desc()))
    return [Path(os.fsdecode(path)) for path in dict.fromkeys(paths)]


def note_file(connection: Connection, path: Path, state: FileState, threads: Iterable[str]) -> None:
    name = os.fsencode(path)
    connection.exec_driver_sql("DELETE FROM files WHERE path = ?", (name,))
    fields = {"path": name, **state.stamp._asdict(), "reader": state.reader, "clean": state.clean}
    rows = [fields | {"thread": thread, "place": place} for place, thread in enumerate(threads)]
    if rows:
        connection.execute(insert(files), rows)


def mark_unread(connection: Connection, thread: str) -> None:
    paths = select(files.c.path).where(files.c.thread == thread).correlate(None)
    connection.execute(update(files).where(files.c.path.in_(paths)).values(reader=UNREAD))
