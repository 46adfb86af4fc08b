"""What the sessions of one Codex share: the settings, and the following of its files."""

import asyncio
import contextlib
from collections.abc import Callable
from pathlib import Path

from inspector.config.locations import codex_home
from inspector.config.settings import Settings, load_settings
from inspector.errors import InspectorError
from inspector.timeline.values import Origin
from inspector.workbench import agent_session
from inspector.workbench.control.files import Follow, Import
from inspector.workbench.workbench import Workbench


class Hosting:
    def __init__(self, workbench: Workbench, warn: Callable[[str], None], wants_window: bool = False) -> None:
        self.workbench, self._warn, self._wants_window = workbench, warn, wants_window
        self._settings, self._complaint = Settings(), ""
        self._files: dict[Path, asyncio.Task[None]] = {}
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
            self._files[path] = asyncio.create_task(self._follow(path, show))

    async def close(self) -> bool:
        """Imports what the files have gained at the last. Says whether all of it is in."""
        for following in self._files.values():
            following.cancel()
        await asyncio.gather(*self._files.values(), return_exceptions=True)
        await self.workbench.owner.writer.flush()
        if self._files and not self.workbench.owner.problem:
            with contextlib.suppress(InspectorError):
                return not (await self.workbench.send(Import(list(map(str, self._files))))).errors
        return not self._files

    async def _follow(self, path: Path, show: bool) -> None:
        with contextlib.suppress(InspectorError):  # the recording meets the same trouble, and tells of it
            sessions = (await self.workbench.send(Import([str(path)]))).sessions
            for session in sessions[:1] if show else ():
                self.show(session, Origin.CODEX_TRACE)
            await self.workbench.send(Follow(codex_home=False))
