"""A field in a dialog for a JSON value."""

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QDialog, QWidget

from inspector.errors import InspectorError
from inspector.script.files import editable, written_like
from inspector.script.tokens import MAX_ASSISTED
from inspector.timeline.json_text import indented, printable_json
from inspector.timeline.text import JsonText, byte_size, format_size
from inspector.timeline.typed_json import checked_json
from inspector.ui.scripts.code_view import CodeView
from inspector.ui.theme import Theme
from inspector.ui.widgets.basic import Label, stack_in
from inspector.ui.widgets.dialogs import dialog_buttons


class ValueField(CodeView):
    def __init__(self, theme: Theme, name: str, hint: str) -> None:
        super().__init__(theme, name, "json")
        self._hint = hint
        self._given = ""
        self._shown = ""
        self.setTabChangesFocus(True)
        self.set_text("")

    def set_text(self, text: str) -> None:
        too_large = len(text) > MAX_ASSISTED
        kept = f"Too large to edit here ({format_size(byte_size(text))}). It stays as it is, unless you type another."
        self.setPlaceholderText(kept if too_large else self._hint)
        self.set_code("" if too_large else editable(text))
        self._given, self._shown = text, self.code()

    def set_hint(self, hint: str) -> None:
        """For the next text, while it is empty."""
        self._hint = hint

    def set_json(self, value: JsonText | None) -> None:
        self.set_text(printable_json(indented(value)) if value and len(value) <= MAX_ASSISTED else value or "")

    def text(self) -> str:
        """Exactly what it was given, unless that was edited."""
        return self._given if self.code() == self._shown else written_like(self._given, self.code())

    def json(self) -> JsonText:
        try:
            return checked_json(self.text())
        except ValueError as error:
            self.setFocus()
            raise InspectorError(f"{self.accessibleName()}: {error}.") from None


class ValidatingDialog(QDialog):
    """Stays open, and says why, until what was typed can be used."""

    def lay_out(self, title: str, *parts: QWidget) -> None:
        self.setWindowTitle(title)
        self.error = Label(role="failure", wrap=True)
        buttons = dialog_buttons(self, "Save", harmless=True)
        stack_in(self, Label(title, "title"), *parts, self.error, buttons, margin=16, spacing=8)
        for keys in ("Ctrl+Return", "Ctrl+S"):  # in a value, Enter is a new line
            QShortcut(QKeySequence(keys), self, self.accept)
        self.error.hide()

    def read(self) -> None:
        """Raises InspectorError."""
        raise NotImplementedError

    def accept(self) -> None:
        try:
            self.read()
        except InspectorError as error:
            self.error.show_text(str(error))
        else:
            super().accept()
