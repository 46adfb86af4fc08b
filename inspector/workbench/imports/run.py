"""Imports files into the database: lists their sessions first, then fills them in, newest first."""

import gc
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import AbstractContextManager, closing
from functools import partial
from multiprocessing.sharedctypes import Synchronized
from pathlib import Path
from typing import NamedTuple

from inspector.config.locations import codex_home
from inspector.database.bulk import chunks
from inspector.database.connection import Database
from inspector.database.imported_files import FileState, KnownFile, Stamp, known_files, note_file, stamp_of
from inspector.database.writing import changes
from inspector.errors import InspectorError
from inspector.importers.batch import READER_VERSION
from inspector.importers.codex.rollout import peek_session
from inspector.importers.discovery import codex_sources, find_sources, growing_file
from inspector.importers.session_file import SUFFIX, is_export
from inspector.timeline.events import now
from inspector.timeline.text import count
from inspector.workbench import background
from inspector.workbench.control.files import Imported
from inspector.workbench.imports.refreshing import apply_names, files_to_reread, indexes_for, reread
from inspector.workbench.imports.session_file import import_export
from inspector.workbench.imports.source import MAX_WARNINGS, ReadResult, SourceImport, explain

# Writing is serial and takes about a third of the time. More would leave a live run's writer no turn.
_PROCESSES = 2
_PARALLEL_FROM = 4 << 20


class ImportProgress(NamedTuple):
    """How far an import has come."""

    done: float  # from 0 to 1
    files_read: int
    files: int


async def import_in_process(home: Path, paths: list[str], progress: Callable[[ImportProgress], None]) -> Imported:
    """Runs `import_paths` in a child process. Each batch is a transaction, so cancelling it anywhere is safe."""
    return await background.run(partial(_import_in_child, home, paths), progress=progress, doing="imports files")


def _import_in_child(home: Path, paths: list[str], progress: Callable[[ImportProgress], None]) -> Imported:
    with closing(Database(home)) as database:
        return import_paths(database, [Path(path) for path in paths], progress, parallel=True)


def import_paths(
    database: Database, paths: list[Path], progress: Callable[[ImportProgress], None], parallel: bool = False
) -> Imported:
    """With no paths, Codex's own sessions. `parallel` may fork, so it is for a process that does nothing else."""
    revives_before = now() if paths else 0
    sources, problems = _find_sources(paths)
    with database.reading() as connection:
        known = known_files(connection)
    readings: dict[Path, ReadResult] = {}
    changed: dict[Path, Stamp] = {}
    named = set(paths)
    for source in sources:
        try:
            if (source in named or source.suffix == SUFFIX) and is_export(source):
                readings[source] = import_export(database, source)
                continue
            stamp = stamp_of(growing_file(source))
        except OSError as error:
            readings[source] = ReadResult(errors=[explain(error)])
            continue
        file = known.get(source.absolute())
        if file and _can_skip(file, stamp, named=bool(paths)):
            readings[source] = ReadResult(file.threads)
        else:
            changed[source] = stamp
    if len(changed) > 1:
        new = [(source, stamp) for source, stamp in changed.items() if source.absolute() not in known]
        _list_sessions(database, new, revives_before)
    readings |= _read_all(database, changed, revives_before, progress, parallel)
    apply_names(database, indexes_for(sources))
    if not paths:
        reread(database, [path for path in files_to_reread(database) if path not in readings])

    imported = _sum_up([problems, *(readings[source] for source in sources)])
    if paths and imported.sessions:
        with database.writing() as connection:
            changes.touch_session(connection, imported.sessions[0])  # so `last` is the newest of them
    return imported


def _can_skip(file: KnownFile, stamp: Stamp, named: bool) -> bool:
    """Naming a file gives its warnings again, tries again what could not be read, and brings its sessions back."""
    if named and not (file.state.clean and all(file.threads.values())):
        return False
    return file.state.stamp == stamp and file.state.reader >= READER_VERSION


def _sum_up(readings: list[ReadResult]) -> Imported:
    threads = {thread: session for reading in readings for thread, session in reading.threads.items()}
    warnings = [warning for reading in readings for warning in reading.warnings]
    unlisted = sum(reading.more_warnings for reading in readings) + len(warnings[MAX_WARNINGS:])
    if unlisted:
        warnings[MAX_WARNINGS:] = [f"…and {count(unlisted, 'more warning')}."]
    sessions = [session for session in threads.values() if session]
    errors = [error for reading in readings for error in reading.errors]
    return Imported(sessions, warnings, errors, left_out=len(threads) - len(sessions))


def _find_sources(paths: list[Path]) -> tuple[list[Path], ReadResult]:
    """Each source once, and the problems that were met in looking for them."""
    sources = []
    problems = ReadResult()
    for path in paths:
        try:
            sources += find_sources(path)
        except (InspectorError, OSError) as error:
            problems.errors.append(explain(error))
    if not paths:
        sources = codex_sources(codex_home())
        if not sources:
            problems.warnings.append(f"{codex_home()} holds no session.")
    return list(dict.fromkeys(sources)), problems


def _read_all(
    database: Database,
    sources: dict[Path, Stamp],
    revives_before: int,
    progress: Callable[[ImportProgress], None],
    parallel: bool,
) -> dict[Path, ReadResult]:
    total_bytes = max(sum(stamp.size for stamp in sources.values()), 1)

    def report(bytes_read: int, files_read: int) -> None:
        progress(ImportProgress(min(bytes_read / total_bytes, 1), files_read, len(sources)))

    if parallel and len(sources) > 1 and total_bytes >= _PARALLEL_FROM:
        readings = _read_in_parallel(database, sources, revives_before, report)
    else:
        readings = _read_in_turn(database, sources, revives_before, report)
    return dict(zip(sources, readings, strict=True))


def _list_sessions(database: Database, sources: list[tuple[Path, Stamp]], revives_before: int) -> None:
    """Adds each rollout's session from its head alone, so that it is listed before it has been read."""
    for chunk in chunks(sources):
        heads = [(source, stamp, peek_session(source)) for source, stamp in chunk if source.is_file()]
        with database.writing() as connection:
            for source, stamp, head in heads:
                if not head:
                    continue
                changes.admit_session(connection, head, 0, revives_before, stamp.changed_ns // 1000)
                note_file(connection, source.absolute(), FileState(stamp), [changes.thread_of(head)])


def _read_in_turn(
    database: Database, sources: Iterable[Path], revives_before: int, progress: Callable[[int, int], None]
) -> list[ReadResult]:
    done = 0
    readings: list[ReadResult] = []

    def advance(size: int) -> None:
        nonlocal done
        done += size
        progress(done, len(readings))

    for source in sources:
        readings.append(SourceImport(database, source, revives_before).catch_up(advance))
    return readings


def _read_in_parallel(
    database: Database, sources: Iterable[Path], revives_before: int, progress: Callable[[int, int], None]
) -> list[ReadResult]:
    context = multiprocessing.get_context("fork") if sys.platform == "linux" else multiprocessing.get_context("spawn")
    done = context.Value("q", 0)
    if sys.platform == "linux":
        os.environ["OPENBLAS_NUM_THREADS"] = "1"  # no thread may run at a fork
        import numpy  # noqa: F401  # once, instead of in each process
    database.disconnect()  # an SQLite connection must not cross a fork
    pool = ProcessPoolExecutor(_PROCESSES, context, _PoolProcess.start, (database.path.parent, done, context.Lock()))
    try:
        readings = [pool.submit(_PoolProcess.read, source, revives_before) for source in sources]
        for number, reading in enumerate(readings):
            while wait([reading], 0.1).not_done:
                progress(done.value, number)
            reading.result()
        return [reading.result() for reading in readings]
    except BrokenProcessPool:
        raise InspectorError("An import process died. What it had read is kept; import again to go on.") from None
    finally:
        for child in multiprocessing.active_children():
            child.kill()  # each batch is a transaction, so stopping anywhere is safe
        pool.shutdown(cancel_futures=True)


class _PoolProcess:
    """The state of one process of the pool."""

    database: Database
    done: "Synchronized[int]"

    @classmethod
    def start(cls, home: Path, done: "Synchronized[int]", turn: AbstractContextManager[object]) -> None:
        parent = multiprocessing.parent_process()
        assert parent
        background.set_up_child(parent.join)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        cls.database = Database(home, turn)
        cls.done = done
        gc.freeze()
        gc.set_threshold(1_000_000)  # an import makes few cycles and millions of objects

    @classmethod
    def read(cls, source: Path, revives_before: int) -> ReadResult:
        gc.collect(0)  # the last file's reader
        return SourceImport(cls.database, source, revives_before).catch_up(cls._advance)

    @classmethod
    def _advance(cls, size: int) -> None:
        with cls.done.get_lock():
            cls.done.value += size
