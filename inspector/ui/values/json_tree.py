"""JSON as a lazy tree. Long lists are grouped in hundreds, so no expansion is ever large."""

import itertools
import json
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem

from inspector.timeline.text import count, one_line
from inspector.ui.theme import Theme, code_font

_GROUP = 100
_OPEN_ROWS = 30


class Number:
    """A number as it was spelt."""

    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text


def parse_for_display(text: str) -> Any:
    # Hooks written in Python let other threads run during a long parse, which otherwise holds the GIL throughout.
    return json.loads(text, object_hook=lambda value: value, parse_int=Number, parse_float=Number)


def as_json(value: Any, indent: int | None = 2) -> str:
    return json.dumps(value, indent=indent, ensure_ascii=False, default=lambda number: json.loads(number.text))


class _Node(QTreeWidgetItem):
    """A value, or the part of a container from `start` to `stop`."""

    def __init__(self, name: str, value: Any, theme: Theme, part: range | None = None) -> None:
        summary, color = ("", "muted") if part else _summary(value)
        super().__init__([one_line(name), summary])
        self.value = value
        self.part = part or range(len(value) if isinstance(value, dict | list) else 0)
        self.setForeground(1, theme.color(color))
        if self.part:
            self.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)


def _summary(value: Any) -> tuple[str, str]:
    if isinstance(value, dict):
        return "{" + one_line(", ".join(itertools.islice(value, 12)), 80) + "}", "muted"
    if isinstance(value, list):
        return f"[{count(len(value), 'item')}]", "muted"
    if isinstance(value, str):
        return one_line(as_json(value[:400])), "string"
    return (one_line(value.text), "number") if isinstance(value, Number) else (as_json(value), "keyword")


class JsonTree(QTreeWidget):
    string_opened = Signal(object)

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self.setAccessibleName("Value as a tree")
        self.setColumnCount(2)
        self.setHeaderHidden(True)
        self.setUniformRowHeights(True)
        self.setIndentation(14)
        self.setFont(code_font())
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.itemExpanded.connect(self._fill)
        self.itemActivated.connect(self._activate)

    def show_value(self, value: Any) -> None:
        self.clear()
        root = _Node("", value, self._theme)
        level = self._children(root) or [root]
        self.addTopLevelItems(list(level))
        rows = len(level)
        while level:  # open as many levels as fit on a screen
            opened = []
            for node in level:
                if node.part and rows + len(node.part) <= _OPEN_ROWS:
                    rows += len(node.part)
                    node.setExpanded(True)
                    opened += [node.child(index) for index in range(node.childCount())]
            level = [node for node in opened if isinstance(node, _Node)]
        self._fit()

    def selected_text(self) -> str | None:
        node = self.currentItem()
        if not isinstance(node, _Node) or not node.isSelected():
            return None
        return node.value if isinstance(node.value, str) else as_json(node.value)

    def _children(self, node: _Node) -> list[_Node]:
        value = node.value
        part = node.part
        step = 1
        while len(part) > step * _GROUP:
            step *= _GROUP
        if step > 1:
            pieces = (part[start : start + step] for start in range(0, len(part), step))
            return [_Node(f"{piece[0]} … {piece[-1]}", value, self._theme, piece) for piece in pieces]
        if isinstance(value, dict):
            return [
                _Node(key, member, self._theme)
                for key, member in itertools.islice(value.items(), part.start, part.stop)
            ]
        return [_Node(str(index), value[index], self._theme) for index in part]

    def _fill(self, node: _Node) -> None:
        if not node.childCount():
            node.addChildren(list(self._children(node)))
        self._fit()

    def _fit(self) -> None:
        self.setColumnWidth(0, min(self.sizeHintForColumn(0) + 16, max(self.width() // 2, 200)))

    def _activate(self, node: _Node) -> None:
        if isinstance(node.value, str):
            self.string_opened.emit(node.value)
