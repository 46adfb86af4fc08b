"""What the sessions of one Codex share: the settings, and the following of its files."""

import asyncio
import contextlib
import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from inspector.config.locations import codex_home
from inspector.config.settings import Settings, load_settings
from inspector.database.connection import Database
from inspector.database.imported_files import Stamp, stamp_of
from inspector.errors import InspectorError
from inspector.importers.discovery import growing_file
from inspector.timeline.events import now
from inspector.timeline.values import Origin
from inspector.workbench import agent_session
from inspector.workbench.following import TICK_SECONDS
from inspector.workbench.source_import import SourceImport
from inspector.workbench.workbench import Workbench

log = logging.getLogger(__name__)


@dataclass(slots=True)
class _File:
    path: Path
    show: bool
    since: int
    whole: bool = False
    stamp: Stamp | None = None
    reader: SourceImport | None = None

    def has_grown(self) -> bool:
        with contextlib.suppress(OSError):  # it was archived
            earlier, self.stamp = self.stamp, stamp_of(growing_file(self.path))
            self.whole &= self.stamp == earlier
            return self.stamp != earlier
        return False

    def catch_up(self, database: Database) -> list[str]:
        try:
            self.reader = self.reader or SourceImport(database, self.path, self.since)
            reading = self.reader.catch_up()
        except Exception as error:  # a recording meets the same trouble with the database, and tells of it
            if not isinstance(error, InspectorError):
                log.exception("A live file could not be imported")
            self.reader = None
            return []
        self.whole = not reading.errors
        return list(filter(None, reading.threads.values()))


class Hosting:
    def __init__(self, workbench: Workbench, warn: Callable[[str], None], wants_window: bool = False) -> None:
        self.workbench, self._warn, self._wants_window = workbench, warn, wants_window
        self._settings, self._complaint = Settings(), ""
        self._files: dict[Path, _File] = {}
        self._following: asyncio.Task[None] | None = None
        self._closing = asyncio.Event()
        self.read_settings()

    def settings(self) -> Settings:
        return self._settings

    def read_settings(self) -> None:
        """A mistake in the inspector's configuration is no reason for Codex's script to fail."""
        try:
            self._settings = self.workbench.live.tooling.settings(agent_session.own_config(self.workbench))
        except InspectorError as error:
            if str(error) != self._complaint:
                self._complaint = str(error)
                self._warn(f"{error}. Scripts run on the settings that were last read, or else the defaults.")

    @staticmethod
    def codex_settings() -> Settings:
        try:
            return load_settings(codex_home() / "config.toml")
        except InspectorError:
            return Settings()

    def show(self, session: str, origin: Origin) -> None:
        if self._wants_window:
            self.workbench.live.to_show[session] = origin
            self.workbench.owner.changed()

    def follow(self, path: Path, show: bool = False) -> None:
        """Import a rollout or a bundle as it grows."""
        if path not in self._files:
            self._files[path] = _File(path, show, now())
        self._following = self._following or asyncio.create_task(self._follow())

    async def close(self) -> bool:
        """Imports what the files have gained at the last. Says whether all of it is in."""
        await self.workbench.owner.writer.flush()
        self._closing.set()
        if self._following:
            await self._following
        return all(file.whole for file in self._files.values())

    async def _follow(self) -> None:
        """In a thread, not a process: a live file gains little at a time, and this one has no window to stall."""
        owner, last = self.workbench.owner, False
        while not last:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._closing.wait(), TICK_SECONDS)
            last = self._closing.is_set()
            for file in list(self._files.values()):
                if file.has_grown() and not owner.problem:
                    sessions = await asyncio.to_thread(file.catch_up, owner.database)
                    for session in sessions[:1] if file.show else ():
                        self.show(session, Origin.CODEX_TRACE)
