"""Offers the sessions in pi's own folder."""

from inspector.config.locations import pi_sessions_folder
from inspector.errors import InspectorError
from inspector.ui.context import WindowContext
from inspector.ui.shell.actions import FILE, ActionSpec
from inspector.ui.shell.slots import WindowSlots
from inspector.ui.shell.welcome import Welcome
from inspector.workbench.control.files import Import


class PiSessions:
    def __init__(self, context: WindowContext, slots: WindowSlots) -> None:
        self._context = context
        tip = "Import those of the pi coding agent. Choose it again for newer ones"
        slots.actions.add(FILE, ActionSpec("import_pi", "Import my pi sessions", self._import, tip=tip))

    def greet(self, welcome: Welcome) -> None:
        card = welcome.cards["import_pi"]
        card.sentence.setText(f"From {pi_sessions_folder()}")
        card.setVisible(pi_sessions_folder().is_dir())

    async def _import(self) -> None:
        folder = pi_sessions_folder()
        if not folder.is_dir():
            raise InspectorError(f"There are no pi sessions in {folder}. Open their folder if they are elsewhere.")
        imported = await self._context.control.send(Import([str(folder)]))
        if problems := imported.errors + imported.warnings:
            self._context.warned.emit("\n".join(problems))
