"""Imports files into the database: lists their sessions first, then fills them in, newest first."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, field
from multiprocessing.sharedctypes import Synchronized
from pathlib import Path

from sqlalchemy import Connection

from inspector.config.locations import codex_home
from inspector.database import changes
from inspector.database.connection import Database
from inspector.database.format import DatabaseError
from inspector.database.imported_files import known_files, note_file, stamp_of
from inspector.database.payloads import chunks
from inspector.errors import InspectorError
from inspector.importers.codex.rollout import peek_session
from inspector.importers.discovery import codex_sources, find_sources, growing_file, open_source
from inspector.timeline.records import SessionInfo
from inspector.workbench.control.files import Imported

_MAX_WARNINGS = 100
# Writing is serial and takes about half the time, so more would only wait, and keep a live run's writer waiting.
_PROCESSES = 2
_PARALLEL_FROM = 4 << 20


@dataclass(slots=True)
class Reading:
    """What reading a file gave."""

    sessions: dict[str, None] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


class SourceImport:
    """Reads one rollout or bundle into the database. Each call takes up where the last one stopped."""

    def __init__(self, database: Database, source: Path, revives: bool) -> None:
        """Only what the user named `revives` a deleted session."""
        self._database, self._source, self._revives = database, source, revives
        self._reading, self._clean = Reading(), True
        self._reader = open_source(source, self._warn)
        self._changed: set[str] = set()

    def catch_up(self, advance: Callable[[int], None] = lambda size: None) -> Reading:
        reading = self._reading = Reading(self._reading.sessions)
        done = 0
        try:
            stamp = stamp_of(growing_file(self._source))  # first, so that what is appended meanwhile counts as news
            for batch in self._reader.batches():
                packed = changes.pack_events(batch.events)
                with self._database.writing() as connection:
                    if session := _session_for(connection, batch.session, self._revives):
                        reading.sessions[session] = None
                        after_news = session in self._changed
                        if batch.events and changes.append_events(
                            connection, session, batch.source, batch.events, after_news=after_news, packed=packed
                        ):
                            self._changed.add(session)
                advance(batch.bytes_read - done)
                done = batch.bytes_read
            with self._database.writing() as connection:
                note_file(connection, self._source.absolute(), stamp, self._clean, reading.sessions)
        except DatabaseError:
            raise
        except (InspectorError, OSError) as error:
            reading.errors.append(_explain(error))
        return reading

    def _warn(self, warning: str) -> None:
        self._clean = False
        if len(self._reading.warnings) <= _MAX_WARNINGS:
            self._reading.warnings.append(warning)


def import_paths(
    database: Database, paths: list[Path], progress: Callable[[float], None], parallel: bool = False
) -> Imported:
    """With no paths, Codex's own sessions. `parallel` may fork, so it is for a process that does nothing else."""
    found = Reading()
    sources = list(dict.fromkeys(_find(paths, found)))
    with database.reading() as connection:
        known = known_files(connection)
    readings, sizes = {}, {}
    for source in sources:
        try:
            stamp, file = stamp_of(growing_file(source)), known.get(source.absolute())
        except OSError as error:
            readings[source] = Reading(errors=[_explain(error)])
            continue
        if file and file.clean and file.stamp == stamp:
            readings[source] = Reading(dict.fromkeys(file.sessions))
        else:
            sizes[source] = stamp.size
    if len(sizes) > 1:
        _list_sessions(database, [source for source in sizes if source.absolute() not in known], bool(paths))
    total = max(sum(sizes.values()), 1)
    read = _read_in_parallel if parallel and len(sizes) > 1 and total >= _PARALLEL_FROM else _read_in_turn
    readings |= zip(sizes, read(database, sizes, bool(paths), lambda done: progress(min(done / total, 1))), strict=True)

    for source in sources:
        found.sessions |= readings[source].sessions
        found.warnings += readings[source].warnings
        found.errors += readings[source].errors
    if found.sessions:
        with database.writing() as connection:
            changes.touch_session(connection, next(iter(found.sessions)))  # so `last` is the newest of them
    if len(found.warnings) > _MAX_WARNINGS:
        found.warnings[_MAX_WARNINGS:] = ["…and more warnings."]
    return Imported(list(found.sessions), found.warnings, found.errors)


def _find(paths: list[Path], found: Reading) -> Iterator[Path]:
    for path in paths:
        try:
            yield from find_sources(path)
        except (InspectorError, OSError) as error:
            found.errors.append(_explain(error))
    if not paths:
        yield from (own := codex_sources(codex_home()))
        found.warnings += [f"{codex_home()} holds no session."] * (not own)


def _list_sessions(database: Database, sources: list[Path], revives: bool) -> None:
    for some in chunks(sources):
        heads = [head for source in some if source.is_file() and (head := peek_session(source))]
        with database.writing() as connection:
            for head in heads:
                _session_for(connection, head, revives)


def _session_for(connection: Connection, info: SessionInfo, revives: bool) -> str | None:
    return changes.ensure_session(connection, info) if revives or not changes.was_deleted(connection, info) else None


def _explain(error: Exception) -> str:
    return f"{error.filename}: {error.strerror}" if isinstance(error, OSError) else str(error)


def _read_in_turn(
    database: Database, sources: Iterable[Path], revives: bool, progress: Callable[[int], None]
) -> list[Reading]:
    done = 0

    def advance(size: int) -> None:
        nonlocal done
        progress(done := done + size)

    return [SourceImport(database, source, revives).catch_up(advance) for source in sources]


def _read_in_parallel(
    database: Database, sources: Iterable[Path], revives: bool, progress: Callable[[int], None]
) -> list[Reading]:
    context = multiprocessing.get_context("fork") if sys.platform == "linux" else multiprocessing.get_context("spawn")
    done = context.Value("q", 0)
    database.disconnect()  # an SQLite connection must not cross a fork
    pool = ProcessPoolExecutor(_PROCESSES, context, _Helper.start, (database.path.parent, done))
    try:
        readings = [pool.submit(_Helper.read, source, revives) for source in sources]
        for reading in readings:
            while wait([reading], 0.1).not_done:
                progress(done.value)
            reading.result()
        return [reading.result() for reading in readings]
    except BrokenProcessPool:
        raise InspectorError("An import process died. What it had read is kept; import again to go on.") from None
    finally:
        for helper in multiprocessing.active_children():
            helper.kill()  # each batch is a transaction, so stopping anywhere is safe
        pool.shutdown(cancel_futures=True)


class _Helper:
    """The state of one process of the pool."""

    database: Database
    done: "Synchronized[int]"

    @classmethod
    def start(cls, home: Path, done: "Synchronized[int]") -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        threading.Thread(target=cls._leave_with_parent, daemon=True).start()
        cls.database, cls.done = Database(home), done
        gc.freeze()
        gc.set_threshold(100_000)  # an import makes few cycles and millions of objects

    @classmethod
    def read(cls, source: Path, revives: bool) -> Reading:
        return SourceImport(cls.database, source, revives).catch_up(cls._advance)

    @classmethod
    def _advance(cls, size: int) -> None:
        with cls.done.get_lock():
            cls.done.value += size

    @staticmethod
    def _leave_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)
