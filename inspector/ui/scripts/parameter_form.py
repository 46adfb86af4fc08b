"""The form that asks for a script's parameters before it runs."""

import json
from collections.abc import Mapping

from PySide6.QtWidgets import QComboBox, QDialog, QFormLayout, QFrame, QLineEdit, QScrollArea, QWidget

from inspector.errors import InspectorError
from inspector.script.parameters.signature import Parameter, Signature
from inspector.timeline.text import JsonText, dump_json, one_line
from inspector.ui.theme import code_font
from inspector.ui.widgets.basic import Label, column, frame, stack_in
from inspector.ui.widgets.dialogs import dialog_buttons
from inspector.workbench.live.arguments import stored_form, typed_value, value_fault

_WIDTH = 560
_MAX_HEIGHT = 480
_MAX_CHARACTERS = 1 << 24


class ParameterField:
    """A list for a parameter that has few values, and else a line of text."""

    def __init__(self, parameter: Parameter, value: JsonText | None) -> None:
        self.parameter = parameter
        schema = parameter.schema
        self._default = dump_json(schema["default"]) if "default" in schema else None
        self._is_text = schema.get("type") == "string"
        choices = [False, True] if schema.get("type") == "boolean" else schema.get("enum", [])
        self.input = self._list(choices, value) if choices else self._line(value)
        self.input.setAccessibleName(parameter.name)

    def value(self) -> JsonText | None:
        """None if it is left out. Raises InspectorError."""
        parameter = self.parameter
        text = self.input.text() if isinstance(self.input, QLineEdit) else self.input.currentData()
        if not text and parameter.required:
            raise InspectorError(f"{parameter.name} needs a value.")
        if not text:
            return self._default
        value = text if self._is_text and isinstance(self.input, QLineEdit) else typed_value(text)
        fault = value_fault(parameter, value)
        if fault:
            example = {"array": ' Write it as JSON: ["a", "b"]', "object": ' Write it as JSON: {"key": 1}'}
            raise InspectorError(f"{fault}.{example.get(str(parameter.schema.get('type')), '')}")
        return stored_form(parameter.name, value)

    def _list(self, choices: list[object], value: JsonText | None) -> QComboBox:
        box = QComboBox()
        if not self.parameter.required and not self._default:
            box.addItem("(not given)", "")
        for choice in choices:
            box.addItem(one_line(choice if isinstance(choice, str) else dump_json(choice), 60), dump_json(choice))
        box.setCurrentIndex(max(box.findData(value or self._default or ""), 0))
        return box

    def _line(self, value: JsonText | None) -> QLineEdit:
        line = QLineEdit(maxLength=_MAX_CHARACTERS)
        line.setFont(code_font())
        line.setPlaceholderText(self._shown(self._default))
        line.setText("" if value == self._default else self._shown(value))
        return line

    def _shown(self, value: JsonText | None) -> str:
        if value and value.startswith('"') and self._is_text:
            return str(json.loads(value))
        return value or ""


class ParameterForm(QDialog):
    """Stays open, and says why, until every value fits. `values` then has one for each key, or None."""

    def __init__(self, parent: QWidget, name: str, signature: Signature, store: Mapping[str, JsonText]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Parameters")
        self.values: dict[str, JsonText | None] = {}
        self.fields = {one.name: ParameterField(one, store.get(one.name)) for one in signature.parameters}
        self.error = Label(role="failure", wrap=True)
        description = Label(role="muted", wrap=True)
        rows = self._rows()
        buttons = dialog_buttons(self, "Run", harmless=True)
        title = Label(f"Run {one_line(name, 50)}", "title")
        stack_in(self, title, description, rows, self.error, buttons, margin=18, spacing=10)
        description.show_text(one_line(signature.description, 300))
        self.error.hide()
        self.setMinimumWidth(_WIDTH)
        self._focus(next(iter(self.fields.values())))

    def accept(self) -> None:
        for name, field in self.fields.items():
            try:
                self.values[name] = field.value()
            except InspectorError as error:
                self.error.show_text(str(error))
                self._focus(field)
                return
        super().accept()

    def _rows(self) -> QScrollArea:
        rows = frame()
        layout = QFormLayout(rows)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setHorizontalSpacing(12)
        layout.setVerticalSpacing(10)
        for field in self.fields.values():
            parameter = field.parameter
            kind = one_line(parameter.type, 50) + ("" if parameter.required else ", optional")
            meaning = one_line(parameter.schema.get("description", ""), 200)
            hint = Label(" · ".join(filter(None, [meaning, kind])), "muted", wrap=True)
            label = Label(one_line(parameter.name, 30))
            label.setFixedHeight(field.input.sizeHint().height())
            layout.addRow(label, column(field.input, hint, spacing=3))
        area = QScrollArea(widgetResizable=True)
        area.setFrameShape(QFrame.Shape.NoFrame)
        area.setWidget(rows)
        area.setFixedHeight(min(rows.heightForWidth(_WIDTH - 36), _MAX_HEIGHT))
        return area

    def _focus(self, field: ParameterField) -> None:
        field.input.setFocus()
        if isinstance(field.input, QLineEdit):
            field.input.selectAll()
