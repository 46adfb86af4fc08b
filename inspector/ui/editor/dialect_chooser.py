"""The box above a script that says which form of code mode it is written for."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox

from inspector.script.dialects.description import RUNNABLE, describe
from inspector.timeline.values import Dialect

HINTS = {
    Dialect.CODEX: """\
Type tools. to see what you can call.
text(value) is all that a model sees.
store() and load() keep values.""",
    Dialect.CLOUDFLARE: """\
Write async () => { … }.
Type codemode. to see what you can call.
A model sees the result and the console.""",
    Dialect.ANTHROPIC: """\
import * as name from "./servers/…"
The script is TypeScript.
console.log() is all that a model sees.""",
    Dialect.PI: """\
Type tools. to see what you can call.
A model sees text(), the result and the console.
store() and load() keep values.""",
}


class DialectChooser(QComboBox):
    def __init__(self, dialect: Dialect) -> None:
        super().__init__()
        self.setAccessibleName("Dialect")
        self.setToolTip("The form of code mode that this script is written for")
        self.setStyleSheet("QComboBox { padding: 1px 6px; }")
        for row, description in enumerate(map(describe, RUNNABLE)):
            self.addItem(description.title)
            self.setItemData(row, description.summary, Qt.ItemDataRole.ToolTipRole)
        self.setCurrentIndex(RUNNABLE.index(dialect))

    @property
    def dialect(self) -> Dialect:
        return RUNNABLE[self.currentIndex()]
