"""Keeps the list in step with the user's own Codex sessions, once they have asked for that."""

from PySide6.QtCore import QSettings

from inspector.config.locations import codex_home
from inspector.errors import Cancelled, InspectorError
from inspector.timeline.text import count
from inspector.ui.desk import Desk
from inspector.workbench.control import CountCodexSessions, Follow, Import

_KEY = "follow_codex"


class CodexSessions:
    def __init__(self, desk: Desk, settings: QSettings) -> None:
        self._desk, self._settings, self._send = desk, settings, desk.control.send

    @property
    def followed(self) -> bool:
        return str(self._settings.value(_KEY)) == "yes"

    async def offer(self) -> str:
        found = await self._send(CountCodexSessions())
        return f"{count(found, 'session')} in {codex_home()}" if found else f"None found in {codex_home()}"

    async def resume(self) -> None:
        """At each start. Files that were opened by hand are followed in any case."""
        await (self._bring_in() if self.followed else self._send(Follow(codex_home=False)))

    async def follow(self) -> None:
        if not await self._send(CountCodexSessions()):
            raise InspectorError(
                f"There are no Codex sessions in {codex_home()}. Set CODEX_HOME if they are elsewhere."
            )
        self._settings.setValue(_KEY, "yes")
        await self._bring_in()

    async def unfollow(self) -> None:
        self._settings.setValue(_KEY, "no")
        await self._send(Follow(codex_home=False))

    async def _bring_in(self) -> None:
        try:
            imported = await self._send(Import([]))
        except Cancelled:
            await self.unfollow()
            raise
        if problems := imported.errors + imported.warnings:
            self._desk.warned.emit("\n".join(problems))
        await self._send(Follow(codex_home=self.followed))
