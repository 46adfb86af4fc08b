"""What the sessions of one Codex share: the settings, and the following of its files."""

import asyncio
import contextlib
from collections.abc import Callable
from pathlib import Path

from inspector.config.locations import codex_home
from inspector.config.settings import Settings, load_settings
from inspector.errors import InspectorError
from inspector.timeline.events import now
from inspector.timeline.values import Origin
from inspector.workbench import agent_session
from inspector.workbench.following import TICK_SECONDS, Follower
from inspector.workbench.workbench import Workbench


class Hosting:
    def __init__(self, workbench: Workbench, warn: Callable[[str], None], wants_window: bool = False) -> None:
        self.workbench, self._warn, self._wants_window = workbench, warn, wants_window
        self._settings, self._complaint = Settings(), ""
        # It does not warn: the recording meets the same trouble with the database, and reports it.
        self._follower = Follower(workbench.owner.database, None, lambda warning: None, imported_files=False)
        self._files_to_show: set[Path] = set()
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
        if show:
            self._files_to_show.add(path)
        self._follower.add(path, revives_before=now())
        self._following = self._following or asyncio.create_task(self._follow())

    async def close(self) -> bool:
        """Imports what the files have gained at the last. Says whether all of it is in."""
        await self.workbench.owner.writer.flush()
        self._closing.set()
        if self._following:
            await self._following
        return self._follower.is_up_to_date()

    async def _follow(self) -> None:
        """In a thread, not a process: a live file gains little at a time, and this one has no window to stall."""
        is_last = False
        while not is_last:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._closing.wait(), TICK_SECONDS)
            is_last = self._closing.is_set()
            if not self.workbench.owner.problem:
                await self._import_changes()

    async def _import_changes(self) -> None:
        readings = await asyncio.to_thread(self._follower.tick)
        for path, reading in readings.items():
            sessions = [session for session in reading.threads.values() if session]
            if sessions and path in self._files_to_show:
                self.show(sessions[0], Origin.CODEX_TRACE)
