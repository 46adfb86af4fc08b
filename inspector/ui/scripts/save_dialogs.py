"""The dialogs of "Save as a test" and "Save as a tool"."""

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtWidgets import QDialog, QLineEdit, QRadioButton, QWidget

from inspector.api.saved_tests import folder_fault
from inspector.errors import InspectorError
from inspector.script.parameters.tool_files import tool_name
from inspector.timeline.text import count
from inspector.ui.context import WindowContext
from inspector.ui.shell.agents_dialog import CopyableCommand
from inspector.ui.widgets.basic import Label, column, push_button, row, stack_in
from inspector.ui.widgets.dialogs import answer_enter_with, choose_files, dialog_buttons

_WIDTH = 680
_FLUSH = (0, 0, 0, 0)


class _SaveDialog(QDialog):
    """Asks for a new file or folder, and stays open while that is taken."""

    def __init__(self, parent: QWidget, context: WindowContext, what: str, suggestion: Path) -> None:
        super().__init__(parent)
        self._what = what
        self.place = QLineEdit(str(suggestion))
        self.place.setAccessibleName(what)
        self.error = Label(role="failure", wrap=True)
        self._browse = push_button("&Browse…", lambda: context.start(self._choose_parent()))

    @property
    def path(self) -> Path:
        return Path(self.place.text().strip()).expanduser().absolute()

    def lay_out(self, title: str, note: str, *parts: QWidget) -> None:
        self.setWindowTitle(title)
        place = column(Label(self._what, "strong"), row(self.place, self._browse, margins=_FLUSH), spacing=4)
        buttons = dialog_buttons(self, "Save", harmless=True)
        heading = Label(title, "title"), Label(note, "muted", wrap=True)
        stack_in(self, *heading, *parts, place, self.error, None, buttons, margin=18, spacing=12)
        self.error.hide()
        self.resize(_WIDTH, self.heightForWidth(_WIDTH))

    def accept(self) -> None:
        fault = self.fault() if self.place.text().strip() else f"Name a {self._what.lower()}."
        self.error.show_text(fault)
        if fault:
            self.place.setFocus()
        else:
            super().accept()

    def fault(self) -> str:
        raise NotImplementedError

    async def _choose_parent(self) -> None:
        for folder in await choose_files(self, "The folder to save in", None):
            self.place.setText(str(Path(folder, self.path.name)))


class SaveTestDialog(_SaveDialog):
    def __init__(self, parent: QWidget, context: WindowContext, folder: Path, number: int | None, cells: int) -> None:
        """`number` is that of the selected cell."""
        super().__init__(parent, context, "Folder", folder)
        self.one_cell = QRadioButton(f"&Cell {number}, with the store that it found")
        whole = QRadioButton(f"The &whole session: {count(cells, 'cell')}, with any prompts and answers")
        has_choice = number is not None and cells > 1
        scope = column(self.one_cell, whole, spacing=4)
        (self.one_cell if number is not None else whole).setChecked(True)
        note = "Writes the scripts and a recording whose secrets are masked. The test runs on it, with no server."
        self.lay_out("Save as a test", note, scope)
        scope.setVisible(has_choice)
        self.resize(_WIDTH, self.heightForWidth(_WIDTH))
        self.place.setFocus()

    def fault(self) -> str:
        return folder_fault(self.path) or ""


class SaveToolDialog(_SaveDialog):
    def __init__(self, parent: QWidget, context: WindowContext, file: Path, described: str) -> None:
        """`described` is what the script's own comment says. That is kept."""
        super().__init__(parent, context, "File", file)
        self._may_replace: Path | None = None
        self.description = QLineEdit(described, placeholderText="One sentence, for the agent to read")
        self.description.setAccessibleName("What it does")
        self.description.setEnabled(not described)
        note = "The tool is named after its file. Each key that the script loads is a parameter."
        self.lay_out("Save as a tool", note, column(Label("What it does", "strong"), self.description, spacing=4))
        (self.place if described else self.description).setFocus()

    def fault(self) -> str:
        try:
            tool_name(self.path)
        except InspectorError as error:
            return str(error)
        if self.path.exists() and self._may_replace != self.path:
            self._may_replace = self.path
            return f"{self.path.name} exists. Press Save again to replace it, or name another file."
        return ""


class SavedDialog(QDialog):
    """Says what was written, and shows the commands that use it."""

    def __init__(self, parent: QWidget, title: str, summary: str, commands: Mapping[str, str]) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.commands = [CopyableCommand(purpose, []) for purpose in commands]
        parts: list[QWidget] = []
        for shown, (purpose, command) in zip(self.commands, commands.items(), strict=True):
            shown.text.setText(command)
            if not parts:  # the others show their ends, where they differ from the first
                shown.text.setCursorPosition(0)
            parts.append(column(Label(purpose, "strong"), shown, spacing=4))
        close = push_button("Close", self.accept, "primary")
        answer_enter_with(self, close)
        heading = Label(title, "title"), Label(summary, "muted", wrap=True)
        stack_in(self, *heading, *parts, None, row(None, close, margins=_FLUSH), margin=18, spacing=12)
        close.setFocus()
        self.resize(_WIDTH + 140, self.heightForWidth(_WIDTH + 140))
