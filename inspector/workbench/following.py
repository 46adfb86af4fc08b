"""Keeps importing what Codex appends. It polls, which works on every file system, and rarely where nothing moves."""

import contextlib
import os
import time
from collections.abc import Callable
from pathlib import Path

from inspector.database.connection import Database
from inspector.database.format import DatabaseError
from inspector.database.imported_files import Stamp, known_files, stamp_of
from inspector.importers.discovery import codex_folders, codex_sources, growing_file
from inspector.workbench.source_import import SourceImport

TICK_SECONDS = 0.5
_SWEEP_SECONDS = 10  # between looks at the files that have been quiet
_QUIET_AFTER_NS = 30 * 60 * 10**9


class Follower:
    def __init__(self, database: Database, codex_home: Path | None, warn: Callable[[str], None]) -> None:
        self._database, self._codex_home, self._warn = database, codex_home, warn
        self._stamps: dict[Path, Stamp | None] = {}
        self._lively: dict[Path, SourceImport | None] = {}  # with its reader, once it has had to be read
        self._folders: dict[str, int | None] | None = None
        self._swept_at: float | None = None
        self._failing = False

    def tick(self) -> None:
        try:
            self._follow()
            self._failing = False
        except DatabaseError as error:  # such as a full disk, or a lock that is held for long
            if not self._failing:
                self._warn(f"A growing session could not be brought up to date, and will be tried again. {error}")
            self._failing = True

    def _follow(self) -> None:
        sweeping = self._swept_at is None or time.monotonic() - self._swept_at > _SWEEP_SECONDS
        if sweeping:
            with self._database.reading() as connection:
                self._stamps = {path: file.state.stamp for path, file in known_files(connection).items()} | self._stamps
        self._look_for_new_sessions()
        for source in list(self._stamps if sweeping else self._lively):
            self._check(source)
        if sweeping:
            self._swept_at = time.monotonic()

    def _look_for_new_sessions(self) -> None:
        if not self._codex_home:
            return
        if self._folders and all(_changed_at(folder) == was for folder, was in self._folders.items()):
            return
        below = (folder for root in codex_folders(self._codex_home) for folder, _, _ in os.walk(root))
        self._folders = {folder: _changed_at(folder) for folder in (str(self._codex_home), *below)}
        for source in map(Path.absolute, codex_sources(self._codex_home)):
            if source not in self._stamps:
                self._stamps[source] = self._lively[source] = None

    def _check(self, source: Path) -> None:
        try:
            stamp = stamp_of(growing_file(source))
        except OSError:  # archived or deleted
            self._lively.pop(source, None)
            return
        if stamp != self._stamps[source]:
            reader = self._lively.get(source) or SourceImport(self._database, source)
            self._lively[source] = None  # one that fails has read past what it wrote
            reading = reader.catch_up()
            self._stamps[source], self._lively[source] = stamp, reader
            for message in (*reading.errors, *reading.warnings)[:1]:
                self._warn(message)
        elif time.time_ns() - stamp.changed_ns < _QUIET_AFTER_NS:
            self._lively.setdefault(source, None)
        else:
            self._lively.pop(source, None)


def _changed_at(folder: str) -> int | None:
    with contextlib.suppress(OSError):
        return Path(folder).stat().st_mtime_ns
    return None
