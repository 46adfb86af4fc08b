"""The fields of a form that an MCP server asks the user to fill in."""

import math
from typing import Any

from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QFrame, QLineEdit, QScrollArea, QWidget

from inspector.errors import InspectorError
from inspector.timeline.json_text import parse_json, parse_object
from inspector.timeline.text import JsonText, dump_json, one_line
from inspector.ui.widgets.basic import Label, column, frame

_MOST_FIELDS = 50
_MOST_CHOICES = 500
_MAX_HEIGHT = 260
_FIELD_WIDTH = 420
_LIMITS = (("minimum", "maximum", ""), ("minLength", "maxLength", " characters"), ("minItems", "maxItems", " choices"))


class ElicitationForm(QScrollArea):
    """Shows the flat schemas that MCP allows: texts, numbers, switches, and one or several of a list."""

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.viewport().setAutoFillBackground(False)
        self.fields: dict[str, _Field] = {}

    def show_schema(self, schema: JsonText | None) -> None:
        root = parse_object(schema or "{}")
        required = _list(root, "required")
        properties = list(_object(root, "properties").items())[:_MOST_FIELDS]
        self.fields = {name: _Field(name, one, name in required) for name, one in properties if isinstance(one, dict)}
        rows = frame()
        layout = QFormLayout(rows)
        layout.setContentsMargins(2, 2, 2, 2)
        for field in self.fields.values():
            layout.addRow(Label(field.title), field.widget)
        self.setWidget(rows)
        rows.setAutoFillBackground(False)
        self.setFixedHeight(min(rows.sizeHint().height() + 2, _MAX_HEIGHT))
        self.setVisible(bool(self.fields))

    def content(self) -> JsonText:
        """Raises InspectorError, and gives the focus to the field that it is about."""
        values = {}
        for name, field in self.fields.items():
            try:
                values[name] = field.value()
            except InspectorError:
                field.input.setFocus()
                raise
        return dump_json({name: value for name, value in values.items() if value is not None})


class _Field:
    def __init__(self, name: str, schema: dict[str, Any], required: bool) -> None:
        self.title = one_line(str(schema.get("title") or name), 40)
        self._schema = schema
        self._required = required
        self._ticks: dict[str, QCheckBox] = {}
        self.input = self._make_input(schema.get("default"))
        self.input.setAccessibleName(self.title)
        self.input.setMaximumWidth(_FIELD_WIDTH)
        hints = [one_line(str(schema.get("description") or ""), 200), "required" if required else ""]
        hint = " · ".join(filter(None, hints))
        self.widget = column(self.input, Label(hint, "muted"), spacing=2) if hint else self.input

    def value(self) -> object:
        """None if it is left out."""
        value = self._entered()
        if value in ("", [], None):
            if self._required:
                raise InspectorError(f"{self.title} needs a value.")
            return [] if value == [] and self._schema.get("default") else None
        if isinstance(value, str) and self._schema.get("type") in ("number", "integer"):
            value = self._number(value)
        self._check_size(len(value) if isinstance(value, str | list) else value)
        return value

    def _make_input(self, default: object) -> QWidget:
        if self._schema.get("type") == "boolean":
            return _check_box("", default is True)
        if self._schema.get("type") == "array":
            chosen = _list(self._schema, "default")
            for value, title in _choices(_object(self._schema, "items")).items():
                self._ticks[value] = _check_box(title, value in chosen)
            return column(*self._ticks.values(), spacing=2)
        choices = _choices(self._schema)
        if not choices:
            return QLineEdit("" if default is None else str(default))
        box = QComboBox()
        if not (isinstance(default, str) and default in choices):
            box.addItem("(not chosen)", "")
        for value, title in choices.items():
            box.addItem(title, value)
        box.setCurrentIndex(max(box.findData(default), 0))
        return box

    def _entered(self) -> Any:
        if isinstance(self.input, QCheckBox):
            return self.input.isChecked()
        if isinstance(self.input, QComboBox):
            return self.input.currentData()
        if isinstance(self.input, QLineEdit):
            return self.input.text()
        return [value for value, tick in self._ticks.items() if tick.isChecked()]

    def _number(self, text: str) -> float:
        number = parse_json(text)
        if isinstance(number, int) and not isinstance(number, bool):
            return number
        if self._schema["type"] == "integer":
            raise InspectorError(f"{self.title} must be a whole number, such as 12.")
        if not (isinstance(number, float) and math.isfinite(number)):
            raise InspectorError(f"{self.title} must be a number, such as 1.5.")
        return number

    def _check_size(self, size: float) -> None:
        for lower, upper, unit in _LIMITS:
            least = self._schema.get(lower)
            most = self._schema.get(upper)
            verb = "have" if unit else "be"
            if isinstance(least, int | float) and size < least:
                raise InspectorError(f"{self.title} must {verb} at least {least:g}{unit}.")
            if isinstance(most, int | float) and size > most:
                raise InspectorError(f"{self.title} must {verb} at most {most:g}{unit}.")


def _check_box(title: str, is_ticked: bool) -> QCheckBox:
    box = QCheckBox(title.replace("&", "&&"))
    box.setChecked(is_ticked)
    return box


def _choices(schema: dict[str, Any]) -> dict[str, str]:
    """Each value, with its title."""
    values = [str(value) for value in _list(schema, "enum")]
    titles = dict(zip(values, _list(schema, "enumNames"), strict=False))
    for option in (*_list(schema, "oneOf"), *_list(schema, "anyOf")):
        if isinstance(option, dict) and "const" in option:
            values.append(str(option["const"]))
            titles[values[-1]] = option.get("title")
    return {value: one_line(str(titles.get(value) or value), 60) for value in values[:_MOST_CHOICES]}


def _list(schema: dict[str, Any], key: str) -> list[Any]:
    value = schema.get(key)
    return value if isinstance(value, list) else []


def _object(schema: dict[str, Any], key: str) -> dict[str, Any]:
    value = schema.get(key)
    return value if isinstance(value, dict) else {}
