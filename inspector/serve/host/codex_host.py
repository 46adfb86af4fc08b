"""What the threads of one hosted Codex share."""

import asyncio
import contextlib
from collections.abc import Callable
from pathlib import Path

from inspector.config.locations import codex_home
from inspector.config.settings import Settings, load_settings
from inspector.database.writing import claims as enrolment
from inspector.errors import InspectorError
from inspector.runtime.tool_source import ToolSource
from inspector.timeline.events import now
from inspector.timeline.values import Origin
from inspector.workbench.imports.follower import TICK_SECONDS, Follower
from inspector.workbench.live.session import LiveSession
from inspector.workbench.workbench import Workbench


class CodexHost:
    """Adapts one Codex to the workbench: it holds the settings, and follows the files that Codex writes."""

    def __init__(self, workbench: Workbench, warn: Callable[[str], None], wants_window: bool = False) -> None:
        self.workbench = workbench
        self.sessions = workbench.live
        self.database = workbench.owner.database
        self._services = workbench.owner
        self._warn = warn
        self._wants_window = wants_window
        self._settings = Settings()
        self._settings_error = ""
        self._shown_warnings: tuple[str, ...] = ()
        # It does not warn: the recording meets the same trouble with the database, and reports it.
        self._follower = Follower(self.database, None, lambda warning: None, imported_files=False)
        self._files_to_show: set[Path] = set()
        self._following: asyncio.Task[None] | None = None
        self._closing = asyncio.Event()
        self.read_settings()

    def settings(self) -> Settings:
        return self._settings

    def read_settings(self) -> None:
        """A mistake in the inspector's configuration is no reason for Codex's script to fail."""
        try:
            self._settings = self.sessions.read_settings(self.sessions.agent_config)
        except InspectorError as error:
            if str(error) != self._settings_error:
                self._settings_error = str(error)
                self._warn(f"{error}. Scripts run on the settings that were last read, or else the defaults.")
        for warning in self._settings.warnings:
            if warning not in self._shown_warnings:
                self._warn(warning)
        self._shown_warnings = self._settings.warnings

    @staticmethod
    def codex_settings() -> Settings:
        try:
            return load_settings(codex_home() / "config.toml")
        except InspectorError:
            return Settings()

    def show(self, session: str, origin: Origin) -> None:
        if self._wants_window:
            self.sessions.show(session, origin)

    def warm_worker(self) -> None:
        self._services.pool.warm()

    def notify_changed(self) -> None:
        """Tells the workbench's listeners that its state may have changed."""
        self._services.changed()

    def session_of_thread(self, thread_id: str) -> tuple[str | None, set[str]]:
        """The id of the thread's session and the keys of its cells, if the database has it and can be read."""
        try:
            with self.database.reading() as connection:
                return enrolment.session_of_thread(connection, thread_id)
        except InspectorError:
            return None, set()

    def session_for(self, thread_id: str | None, codex_tools: ToolSource) -> LiveSession | None:
        """A session that was opened for the thread beforehand, as a branch's is. Whoever opened it releases it."""
        return None

    def follow(self, path: Path, show: bool = False) -> None:
        """Import a rollout or a bundle as it grows."""
        if show:
            self._files_to_show.add(path)
        self._follower.add(path, revives_before=now())
        self._following = self._following or asyncio.create_task(self._follow())

    async def close(self) -> bool:
        """Imports the rest of each followed file. Returns whether all of them are imported whole."""
        await self._services.writer.flush()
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
            if not self._services.problem:
                await self._import_changes()

    async def _import_changes(self) -> None:
        readings = await asyncio.to_thread(self._follower.tick)
        for path, reading in readings.items():
            sessions = [session for session in reading.threads.values() if session]
            if sessions and path in self._files_to_show:
                self.show(sessions[0], Origin.CODEX_TRACE)
