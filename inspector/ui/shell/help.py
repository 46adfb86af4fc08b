"""The Help menu."""

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QDialog

from inspector import __version__
from inspector.errors import InspectorError
from inspector.ui.context import WindowContext
from inspector.ui.shell.actions import HELP, ActionSpec
from inspector.ui.shell.slots import WindowSlots
from inspector.ui.widgets.basic import Label, answer_of, push_button, row, stack_in


class Help:
    """The command palette, the data folder and the About box."""

    def __init__(self, context: WindowContext, slots: WindowSlots) -> None:
        self._slots = slots
        slots.actions.add(
            HELP, ActionSpec("palette", "&Commands and keys…", self._choose, "Ctrl+Shift+P", tip="The command palette")
        )
        slots.actions.add(
            HELP,
            ActionSpec("show_home", "Open the &data folder", self._show_home, tip="It holds the database and the log"),
            ActionSpec("about", "&About", self._about),
        )

    async def _choose(self) -> None:
        from inspector.ui.shell.palette import Palette

        palette = Palette(self._slots.window, self._slots.actions)
        if await answer_of(palette) and palette.chosen:
            palette.chosen.trigger()

    def _show_home(self) -> None:
        if not QDesktopServices.openUrl(QUrl.fromLocalFile(self._slots.home)):
            raise InspectorError(f"No file manager could open {self._slots.home}.")

    async def _about(self) -> None:
        dialog = QDialog(self._slots.window)
        dialog.setWindowTitle("About")
        facts = Label(f"Version {__version__}\nData in {self._slots.home}", "muted")
        facts.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        close = row(None, push_button("Close", dialog.accept, "primary"), margins=(0, 4, 0, 0))
        stack_in(dialog, Label("Code Mode Inspector", "title"), facts, close, margin=18, spacing=10)
        await answer_of(dialog)
