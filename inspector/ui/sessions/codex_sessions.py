"""Keeps the list in step with the user's own Codex sessions, once they have asked for that."""

from collections.abc import Awaitable

from inspector.config.locations import codex_home
from inspector.errors import Cancelled, InspectorError
from inspector.timeline.text import count
from inspector.ui.context import WindowContext
from inspector.ui.shell.actions import FILE, ActionSpec
from inspector.ui.shell.slots import WindowSlots
from inspector.ui.shell.welcome import Welcome
from inspector.workbench.control.files import CountCodexSessions, Follow, Import

_KEY = "follow_codex"


class CodexSessions:
    def __init__(self, context: WindowContext, slots: WindowSlots) -> None:
        self._context = context
        self._settings = slots.settings
        self._send = context.control.send
        tip = "Import them, and keep up as Codex writes more"
        spec = ActionSpec("follow_codex", "Follow &my Codex sessions", self._toggle, tip=tip, checkable=True)
        (self._action,) = slots.actions.add(FILE, spec)

    @property
    def followed(self) -> bool:
        return str(self._settings.value(_KEY)) == "yes"

    async def greet(self, welcome: Welcome) -> None:
        self._action.setChecked(self.followed)
        welcome.cards["follow_codex"].sentence.setText(await self.offer())
        await self._keeping_the_tick(self.resume())

    async def _toggle(self) -> None:
        await self._keeping_the_tick(self.unfollow() if self.followed else self.follow())

    async def _keeping_the_tick(self, work: Awaitable[None]) -> None:
        try:
            await work
        finally:
            self._action.setChecked(self.followed)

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
            self._context.warned.emit("\n".join(problems))
        await self._send(Follow(codex_home=self.followed))
