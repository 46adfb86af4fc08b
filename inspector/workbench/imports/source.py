"""Reads one rollout, bundle or vendor's log into the database."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection

from inspector.database.connection import Database
from inspector.database.format import DatabaseError
from inspector.database.imported_files import FileState, Stamp, note_file, stamp_of
from inspector.database.titles import NamedIn, name_threads
from inspector.database.writing import changes
from inspector.database.writing.changes import Admitted
from inspector.database.writing.copies import drop_redundant_copy
from inspector.database.writing.joining import join_thread
from inspector.database.writing.preparation import prepare
from inspector.database.writing.rereading import drop_earlier_readings, set_aside_earlier_reading
from inspector.errors import InspectorError
from inspector.importers.batch import READER_VERSION, Batch
from inspector.importers.discovery import growing_file, open_source
from inspector.timeline.records import SessionInfo

MAX_WARNINGS = 100
_TAIL_BYTES = 64 << 10


@dataclass(slots=True)
class ReadResult:
    """What reading a file gave."""

    threads: dict[str, str | None] = field(default_factory=dict)  # with the session of each, unless that was deleted
    warnings: list[str] = field(default_factory=list)
    more_warnings: int = 0
    errors: list[str] = field(default_factory=list)


@dataclass(slots=True)
class _ImportedThread:
    info: SessionInfo
    session: Admitted | None
    changed: bool = False
    sources: set[str] = field(default_factory=set)  # the names of those that the file has given


class _Tail(NamedTuple):
    """The last bytes of a file when it had a certain size."""

    size: int
    checksum: int


def _tail_of(path: Path, size: int) -> _Tail:
    with path.open("rb") as file:
        start = file.seek(max(size - _TAIL_BYTES, 0))
        return _Tail(size, zlib.crc32(file.read(size - start)))


class _Revived(Exception):
    """A session has come back, and lacks what was read before."""


class SourceImport:
    """Imports one file as it grows. Each call takes up where the last one stopped.

    After a DatabaseError, begin with a new one.
    """

    def __init__(self, database: Database, source: Path, revives_before: int = 0) -> None:
        """A session that was deleted by the time `revives_before` comes back; one deleted later stays deleted."""
        self._database = database
        self._source = source
        self._revives_before = revives_before
        self._active_at: dict[str, int] = {}  # each thread's latest event, which is remembered when beginning again
        self._begin()

    def catch_up(self, advance: Callable[[int], None] = lambda size: None) -> ReadResult:
        self._reading = ReadResult()
        try:
            if self._was_rewritten():
                self._begin()
            while True:
                try:
                    self._read(advance)
                    break
                except _Revived:
                    self._begin()
        except DatabaseError:
            raise
        except (InspectorError, OSError) as error:
            self._reading.errors.append(explain(error))
        self._reading.threads = {name: thread.session and thread.session.id for name, thread in self._threads.items()}
        return self._reading

    def _begin(self) -> None:
        self._reading = ReadResult()
        self._clean = True
        self._tails: list[_Tail] = []
        self._reader = open_source(self._source, self._warn)
        self._threads: dict[str, _ImportedThread] = {}

    def _was_rewritten(self) -> bool:
        """A file that lost its tail may have grown past its old size again, so its size proves nothing."""
        path = growing_file(self._source)
        return any(_tail_of(path, tail.size) != tail for tail in self._tails)

    def _read(self, advance: Callable[[int], None]) -> None:
        path = growing_file(self._source)
        stamp = stamp_of(path)  # first, so that what is appended meanwhile is read next time
        is_first_pass = not self._tails
        self._tails = [_tail_of(path, stamp.size)]
        done = 0
        for batch in self._reader.batches():
            self._write(batch, stamp)
            advance(batch.bytes_read - done)
            done = batch.bytes_read
        size = path.stat().st_size
        if size != stamp.size:
            self._tails.append(_tail_of(path, size))
        with self._database.writing() as connection:
            for thread in self._threads.values():
                session = self._admit(connection, thread.info, stamp).session
                if not session:
                    continue
                drop_earlier_readings(connection, session.number, thread.sources)
                changes.finish_import(connection, session)
                thread.session = session._replace(id=join_thread(connection, session.id, self._database.owners))
                if is_first_pass:
                    drop_redundant_copy(connection, thread.session.id, self._database.owners)
            note_file(connection, self._source.absolute(), FileState(stamp, READER_VERSION, self._clean), self._threads)

    def _write(self, batch: Batch, stamp: Stamp) -> None:
        prepared = prepare(batch.events)
        name = changes.thread_of(batch.session)
        self._active_at[name] = max([self._active_at.get(name, 0), *(stamped.at for stamped in batch.events)])
        with self._database.writing() as connection:
            thread = self._admit(connection, batch.session, stamp)
            if not thread.session:
                return
            if batch.source.name not in thread.sources:
                set_aside_earlier_reading(connection, thread.session.number, batch.source.name, READER_VERSION)
                thread.sources.add(batch.source.name)
            if batch.events:
                thread.changed = changes.append_events(
                    connection,
                    thread.session.id,
                    batch.source,
                    prepared,
                    after_news=thread.changed,
                    reader=READER_VERSION,
                )
            if batch.thread_name:
                name_threads(connection, {name: batch.thread_name}, NamedIn.ROLLOUT)

    def _admit(self, connection: Connection, info: SessionInfo, stamp: Stamp) -> _ImportedThread:
        name = changes.thread_of(info)
        changed_at = stamp.changed_ns // 1000
        session = changes.admit_session(
            connection, info, self._active_at.get(name, 0), self._revives_before, changed_at
        )
        thread = self._threads.get(name)
        if thread is None:
            thread = self._threads[name] = _ImportedThread(info, session)
            note_file(connection, self._source.absolute(), FileState(stamp), self._threads)
        elif session and not (thread.session and thread.session.number == session.number):
            raise _Revived
        thread.info = info
        thread.session = session
        return thread

    def _warn(self, warning: str) -> None:
        self._clean = False
        if len(self._reading.warnings) < MAX_WARNINGS:
            self._reading.warnings.append(warning)
        else:
            self._reading.more_warnings += 1


def explain(error: Exception) -> str:
    return f"{error.filename}: {error.strerror}" if isinstance(error, OSError) else str(error)
