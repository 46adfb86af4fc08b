"""Follows session files as they grow, and imports what they gain. It polls, which works on every file system."""

import logging
import os
import time
from collections import deque
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from inspector.config.locations import codex_home
from inspector.database.connection import Database
from inspector.database.format import DatabaseError
from inspector.database.imported_files import Stamp, known_files, stamp_of
from inspector.errors import InspectorError
from inspector.importers.codex.thread_names import index_for
from inspector.importers.discovery import codex_folders, codex_sources, growing_file
from inspector.workbench import background
from inspector.workbench.imports.refreshing import apply_names, files_to_reread
from inspector.workbench.imports.source import ReadResult, SourceImport, explain

TICK_SECONDS = 0.5
_SWEEP_SECONDS = 10  # between checks of the files that are idle
_REREAD_SECONDS = 1  # of each tick
_IDLE_AFTER_NS = 30 * 60 * 10**9

log = logging.getLogger(__name__)


@dataclass(slots=True)
class _File:
    path: Path
    stamp: Stamp | None = None  # when it was last read
    revives_before: int = 0
    is_pinned: bool = False  # it never counts as idle
    importer: SourceImport | None = None  # kept while the file is active, to go on where it stopped
    has_failed: bool = False

    def current_stamp(self) -> Stamp | None:
        try:
            return stamp_of(growing_file(self.path))
        except OSError:  # archived or deleted
            return None


class Follower:
    """Imports what its files have gained at each `tick()`. An error on one file does not affect the others.

    It follows the files that are added to it, new sessions in `codex_home` if that is given, and with
    `imported_files` every file that was ever imported.
    """

    def __init__(
        self, database: Database, codex_home: Path | None, warn: Callable[[str], None], imported_files: bool = True
    ) -> None:
        self._database = database
        self._codex_home = codex_home
        self._warn = warn
        self._follows_imported_files = imported_files
        self._files: dict[Path, _File] = {}
        self._active: dict[Path, _File] = {}  # checked at every tick; the others only in a sweep
        self._folders: dict[str, int | None] = {}
        self._swept_at: float | None = None
        self._database_is_failing = False
        self._outdated: deque[Path] | None = None  # the files that an earlier importer read
        self._indexes: dict[Path, int | None] = {}  # Codex's lists of names, with their times when last applied

    def add(self, path: Path, revives_before: int = 0) -> None:
        """A session of this file that was deleted by the time `revives_before` comes back."""
        if path not in self._files:
            self._activate(_File(path, revives_before=revives_before, is_pinned=True))

    def is_up_to_date(self) -> bool:
        """Whether every file has been read to its end, without an error."""
        return all(
            file.stamp and not file.has_failed and file.current_stamp() in (file.stamp, None)
            for file in self._files.values()
        )

    def tick(self) -> dict[Path, ReadResult]:
        """Returns what was read from each file that had changed."""
        readings: dict[Path, ReadResult] = {}
        errors: list[DatabaseError] = []  # such as a full disk, or a lock that is held for long
        try:
            files = self._files_to_check()
        except DatabaseError as error:
            files = []
            errors.append(error)
        for file in files:
            try:
                reading = self._check(file)
            except DatabaseError as error:
                errors.append(error)
                continue
            if reading:
                readings[file.path] = reading
        try:
            self._reread_outdated_files()
            self._apply_names()
        except DatabaseError as error:
            errors.append(error)
        if errors and not self._database_is_failing:
            self._warn(f"A growing session could not be brought up to date, and will be tried again. {errors[0]}")
        self._database_is_failing = bool(errors)
        return readings

    def _reread_outdated_files(self) -> None:
        """A few at each tick, so that growing files need not wait for them all."""
        if not self._follows_imported_files:
            return
        if self._outdated is None:
            self._outdated = deque(files_to_reread(self._database))
        deadline = time.monotonic() + _REREAD_SECONDS
        while self._outdated and time.monotonic() < deadline:
            file = _File(self._outdated[0])
            self._read(file)
            self._watch_names(file.path)
            self._outdated.popleft()

    def _watch_names(self, path: Path) -> None:
        """The file's thread may be new to the database, so its index is applied again."""
        index = index_for(path)
        if index:
            self._indexes[index] = None

    def _apply_names(self) -> None:
        for index, applied in self._indexes.items():
            changed_at = _changed_at(str(index))
            if changed_at != applied:
                apply_names(self._database, [index])
                self._indexes[index] = changed_at

    def _files_to_check(self) -> list[_File]:
        is_sweep = self._swept_at is None or time.monotonic() - self._swept_at > _SWEEP_SECONDS
        if is_sweep and self._follows_imported_files:
            self._find_imported_files()
        if self._codex_home:
            self._find_new_sessions(self._codex_home)
        if not is_sweep:
            return list(self._active.values())
        self._swept_at = time.monotonic()
        return list(self._files.values())

    def _find_imported_files(self) -> None:
        with self._database.reading() as connection:
            known = known_files(connection)
        for path, file in known.items():
            if path not in self._files:
                self._files[path] = _File(path, file.state.stamp)
                self._watch_names(path)

    def _find_new_sessions(self, home: Path) -> None:
        if self._folders and all(_changed_at(folder) == was for folder, was in self._folders.items()):
            return
        below = (folder for root in codex_folders(home) for folder, _, _ in os.walk(root))
        self._folders = {folder: _changed_at(folder) for folder in (str(home), *below)}
        for path in map(Path.absolute, codex_sources(home)):
            if path not in self._files:
                self._activate(_File(path))

    def _check(self, file: _File) -> ReadResult | None:
        stamp = file.current_stamp()
        if stamp and stamp != file.stamp:
            self._activate(file)
            if not file.importer:
                self._watch_names(file.path)
            reading = self._read(file)
            file.stamp = stamp
            file.has_failed = bool(reading.errors)
            problems = reading.errors + reading.warnings
            if problems:
                self._warn(problems[0])
            return reading
        if stamp and time.time_ns() - stamp.changed_ns < _IDLE_AFTER_NS:
            self._activate(file)
        elif not file.is_pinned:
            self._active.pop(file.path, None)
            file.importer = None
        return None

    def _read(self, file: _File) -> ReadResult:
        """Raises only DatabaseError. After any other error, the file is tried again when it next changes."""
        importer = file.importer
        file.importer = None  # one that raises has read past what it wrote
        try:
            importer = importer or SourceImport(self._database, file.path, file.revives_before)
            reading = importer.catch_up()
        except DatabaseError:
            raise
        except (InspectorError, OSError) as error:
            return ReadResult(errors=[explain(error)])
        except Exception as error:
            if not file.has_failed:
                log.exception("A followed file could not be imported")
            return ReadResult(
                errors=[f"{file.path} could not be imported, through a fault in the inspector: {error!r}."]
            )
        file.importer = importer
        return reading

    def _activate(self, file: _File) -> None:
        self._files[file.path] = file
        self._active[file.path] = file


async def follow_in_process(home: Path, with_codex_home: bool, warn: Callable[[str], None]) -> None:
    """Runs a Follower in a child process, until this is cancelled or the process fails."""
    await background.run(partial(_follow_forever, home, with_codex_home), progress=warn, doing="follows files")


def _follow_forever(home: Path, with_codex_home: bool, warn: Callable[[str], None]) -> None:
    with closing(Database(home)) as database:
        follower = Follower(database, codex_home() if with_codex_home else None, warn)
        while True:
            follower.tick()
            time.sleep(TICK_SECONDS)


def _changed_at(folder: str) -> int | None:
    try:
        return Path(folder).stat().st_mtime_ns
    except OSError:
        return None
