"""A dialog that finds one of a session's calls, to take its result."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QListWidget, QWidget

from inspector.database.reader import Reader
from inspector.timeline.labels import short_name
from inspector.timeline.records import Entry, Kind
from inspector.timeline.text import one_line
from inspector.ui.widgets.basic import Label, stack_in
from inspector.ui.widgets.dialogs import dialog_buttons
from inspector.ui.widgets.list_search_box import ListSearchBox


def calls_with_results(reader: Reader, session: str) -> list[tuple[str, Entry]]:
    """Each with the line that names it."""
    cells = (row.id for row in reader.outline(session) if row.kind == Kind.CELL)
    numbers = {cell: number for number, cell in enumerate(cells, 1)}
    found = []
    for call in reader.entries(session, [Kind.CALL]):
        if call.cell in numbers and (call.result or call.fragments):
            words = f"Cell {numbers[call.cell]}", short_name(call.name), one_line(call.label, 100), call.failure or ""
            found.append(("   ".join(map(one_line, words)).rstrip(), call))
    return found


class CallPicker(QDialog):
    """A list of calls that narrows as the user types."""

    def __init__(self, parent: QWidget, calls: list[tuple[str, Entry]]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Take a result from another cell")
        self._calls = calls
        self._listed: list[tuple[str, Entry]] = []
        self.chosen: Entry | None = None
        self.found = QListWidget()
        self.typed = ListSearchBox(self.found)
        self.typed.setAccessibleName("Find a call")
        self.typed.setPlaceholderText("Type a command, a tool or a cell's number")
        self.found.setAccessibleName("Calls with a result")
        self.found.setUniformItemSizes(True)
        self.found.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._none = Label("No call matches.", "muted")
        buttons = dialog_buttons(self, "Take its result", harmless=True)
        stack_in(self, self.typed, self.found, self._none, buttons, margin=12, spacing=8)
        self.resize(720, 440)
        self.typed.textChanged.connect(self._find)
        self.found.itemDoubleClicked.connect(self.accept)
        self._find()

    def accept(self) -> None:
        if self._listed:
            self.chosen = self._listed[self.found.currentRow()][1]
            super().accept()

    def _find(self) -> None:
        words = self.typed.text().casefold().split()
        self._listed = [one for one in self._calls if all(word in one[0].casefold() for word in words)]
        self.found.clear()
        self.found.addItems([title for title, _ in self._listed])
        self.found.setCurrentRow(0)
        self._none.setVisible(not self._listed)
