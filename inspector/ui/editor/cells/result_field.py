"""An editor for a call's result, which shows a command's output, a string or an MCP text as plain text."""

from enum import Enum, auto
from typing import Any, NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import QCheckBox, QLineEdit, QSizePolicy, QWidget

from inspector.errors import InspectorError
from inspector.timeline.json_text import parse_json, parse_object
from inspector.timeline.text import JsonText, dump_json
from inspector.timeline.typed_json import checked_json
from inspector.ui.editor.value_field import ValueField
from inspector.ui.theme import Theme
from inspector.ui.widgets.basic import Label, row, stack_in


class ResultShape(Enum):
    """Where a result keeps its text."""

    COMMAND = auto()
    STRING = auto()
    MCP_TEXT = auto()


class PlainResult(NamedTuple):
    """A result as a person would type it."""

    shape: ResultShape
    text: str
    exit_code: int | None = None


def plain_result(result: JsonText) -> PlainResult | None:
    """None for a result that only JSON can express."""
    value = parse_json(result)
    match value:
        case str(text):
            return PlainResult(ResultShape.STRING, text)
        case {"output": str(text)}:
            code = value.get("exit_code")
            return PlainResult(ResultShape.COMMAND, text, code if type(code) is int else None)
        case {"content": [{"type": "text", "text": str(text)}]} if value.get("structuredContent") is None:
            return PlainResult(ResultShape.MCP_TEXT, text)
    return None


def with_plain(result: JsonText, plain: PlainResult) -> JsonText:
    """The result with another text and exit code. Its other fields stay, unless they would now be false."""
    value: Any = parse_json(result)
    if plain.shape == ResultShape.STRING:
        value = plain.text
    elif plain.shape == ResultShape.MCP_TEXT:
        value["content"][0]["text"] = plain.text
    else:
        if value["output"] != plain.text:
            value.pop("original_token_count", None)
        value["output"] = plain.text
        if plain.exit_code is None:
            value.pop("exit_code", None)
        else:
            value["exit_code"] = plain.exit_code
            value.pop("session_id", None)  # the process has ended
    return dump_json(value)


class ResultField(QWidget):
    """Shows one result, as plain text where it can be and the user has not asked for JSON."""

    edited = Signal()

    def __init__(self, theme: Theme, *buttons: QWidget) -> None:
        super().__init__()
        self._given: JsonText = "{}"
        self._plain: PlainResult | None = None  # what is shown, unless that is JSON
        self._shown = "", ""
        self._last = self._shown
        self._filling = False
        self.text = ValueField(theme, "The call's result", "Empty")
        self.exit_code = QLineEdit()
        self.exit_code.setAccessibleName("Exit code")
        self.exit_code.setValidator(QRegularExpressionValidator(r"-?\d{0,10}", self))
        self.exit_code.setFixedWidth(self.fontMetrics().horizontalAdvance("unknown") + 20)
        self.exit_code.setStyleSheet("padding: 1px 4px")
        self._exit = row(Label("Exit code"), self.exit_code, margins=(0, 0, 6, 0))
        self._exit.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.as_json = QCheckBox("JSON")
        self.as_json.setToolTip("Edit the whole result as JSON")
        self.bar = row(self._exit, self.as_json, None, *buttons)
        stack_in(self, self.bar, self.text)
        self.setFocusProxy(self.text)
        self.text.textChanged.connect(self._announce)
        self.exit_code.textChanged.connect(self._announce)
        self.as_json.clicked.connect(self._switch)

    def show_result(self, result: JsonText) -> None:
        self._fill(result, wants_json=False)

    def result(self) -> str:
        """JSON text, unless the user is typing JSON and has it wrong. Without an edit it is exactly what was given."""
        if self._typed() == self._shown:
            return self._given
        if self._plain:
            code = self.exit_code.text()
            exit_code = int(code) if code.lstrip("-") else None
            return with_plain(self._given, PlainResult(self._plain.shape, self.text.text(), exit_code))
        try:
            return checked_json(self.text.text())
        except ValueError:
            return self.text.text()  # whoever refuses it names the line and column

    def take_text(self, text: str) -> None:
        """Takes a file's text: as the output, or as the whole result while JSON is shown."""
        if self._plain:
            self._take(with_plain(self.result(), (plain_result(self.result()) or self._plain)._replace(text=text)))
            return
        try:
            self._take(checked_json(text))
        except ValueError as error:
            raise InspectorError(f"This result is JSON, and the file cannot be read as JSON: {error}.") from None

    def take_result(self, result: JsonText) -> None:
        """Takes another call's result. Of one that has another shape, only the text is taken."""
        other = plain_result(result)
        if self._plain and other and other.shape != self._plain.shape:
            self.take_text(other.text)
        else:
            self._take(result)

    def _take(self, result: JsonText) -> None:
        self._fill(result, wants_json=not self._plain)
        self.edited.emit()

    def _typed(self) -> tuple[str, str]:
        return self.text.code(), self.exit_code.text()

    def _switch(self) -> None:
        self._fill(self.result(), self.as_json.isChecked())

    def _fill(self, result: JsonText, wants_json: bool) -> None:
        plain = None if wants_json else plain_result(result)
        self._filling = True
        self._given = result
        self._plain = plain
        self.text.highlighter.use_language("text" if plain else "json")
        if plain:
            self.text.set_text(plain.text)
        else:
            self.text.set_json(result)
        self.exit_code.setText("" if not plain or plain.exit_code is None else str(plain.exit_code))
        self.exit_code.setPlaceholderText("running" if "session_id" in parse_object(result) else "unknown")
        self._exit.setVisible(bool(plain and plain.shape == ResultShape.COMMAND))
        self.as_json.setChecked(not plain)
        self._shown = self._typed()
        self._last = self._shown
        self._filling = False

    def _announce(self) -> None:
        """A change of colours counts as a change of the text for Qt."""
        if not self._filling and self._typed() != self._last:
            self._last = self._typed()
            self.edited.emit()
