"""The list of breakpoints, and a line to add those that are not in a script."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QCheckBox, QComboBox, QFrame, QLineEdit, QListWidget, QListWidgetItem

from inspector.errors import InspectorError
from inspector.timeline.breakpoints import Breakpoint, Trigger
from inspector.timeline.text import one_line
from inspector.ui.context import WindowContext
from inspector.ui.debugger.breakpoint_store import BreakpointStore
from inspector.ui.debugger.margin import ask_condition
from inspector.ui.widgets.basic import Label, bind_key, row, stack_in, tool_button

_ADDED = {
    Trigger.CALL: ("Before a call", "A filter, such as tool:exec_command. Empty: every call"),
    Trigger.RESULT: ("Before a result", "A filter, such as status:failed. Empty: every result"),
    Trigger.STORE: ("On a store key", "The key"),
}
_EMPTY = "No breakpoints. Click in a script's gutter or press F9, or add one on a call below."


def _words(one: Breakpoint) -> str:
    if one.trigger == Trigger.STATEMENT:
        place = f"{one.site.line}:{one.site.column}  " if one.site else ""
        return one_line(f"{place}{one.label}" + f"   if {one.condition}" * bool(one.condition))
    return one_line(f"{_ADDED[one.trigger][0]}: {one.target or 'any'}")


class BreakpointsView(QFrame):
    def __init__(self, context: WindowContext, breakpoint_store: BreakpointStore, pause_next: QAction) -> None:
        super().__init__()
        self._context = context
        self._breakpoint_store = breakpoint_store
        self.on_debugger = QCheckBox("debugger")
        self.on_error = QCheckBox("Uncaught errors")
        self.next_cell = QCheckBox("The next cell")
        self.list = QListWidget()
        self.trigger = QComboBox()
        self.target = QLineEdit()
        for widget, name in (
            (self.list, "Breakpoints"),
            (self.trigger, "Kind of breakpoint"),
            (self.target, "Its filter or key"),
        ):
            widget.setAccessibleName(name)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.trigger.addItems([title for title, _ in _ADDED.values()])
        self._empty = Label(_EMPTY, "empty", wrap=True)
        self.error = Label(role="failure", wrap=True)
        self.add, self.remove = tool_button("Add", self._add), tool_button("Remove", self._remove)
        switches = row(
            Label("Pause on", "muted"), self.on_debugger, self.on_error, self.next_cell, None, margins=(10, 6, 4, 4)
        )
        layout = stack_in(
            self,
            switches,
            self._empty,
            self.list,
            self.error,
            row(self.trigger, self.target, self.add, self.remove, margins=(6, 4, 4, 4)),
        )
        layout.setStretchFactor(self._empty, 1)
        self.error.hide()
        for box in (self.on_debugger, self.on_error):
            box.clicked.connect(
                lambda: breakpoint_store.switch(self.on_debugger.isChecked(), self.on_error.isChecked())
            )
        self.next_cell.setChecked(pause_next.isChecked())
        self.next_cell.clicked.connect(pause_next.trigger)
        pause_next.toggled.connect(self.next_cell.setChecked)
        self.trigger.currentIndexChanged.connect(self._hint)
        self.target.returnPressed.connect(self._add)
        self.list.itemChanged.connect(self._ticked, Qt.ConnectionType.QueuedConnection)
        self.list.itemActivated.connect(self._edit)
        self.list.currentRowChanged.connect(lambda place: self.remove.setEnabled(place >= 0))
        bind_key(self.list, QKeySequence.StandardKey.Delete, self._remove)
        breakpoint_store.changed.connect(self._fill)
        self._hint()
        self._fill()

    def _fill(self) -> None:
        breakpoints = self._breakpoint_store.breakpoints
        place = self.list.currentRow()
        self.on_debugger.setChecked(breakpoints.on_debugger)
        self.on_error.setChecked(breakpoints.on_error)
        self.list.clear()
        for one in breakpoints.items:
            item = QListWidgetItem(_words(one))
            item.setCheckState(Qt.CheckState.Checked if one.enabled else Qt.CheckState.Unchecked)
            self.list.addItem(item)
        self.list.setCurrentRow(min(place, len(breakpoints.items) - 1))
        self.remove.setEnabled(self.list.currentRow() >= 0)
        self.list.setVisible(bool(breakpoints.items))
        self._empty.setVisible(not breakpoints.items)

    def _hint(self) -> None:
        self.target.setPlaceholderText(list(_ADDED.values())[self.trigger.currentIndex()][1])

    def _add(self) -> None:
        trigger = list(_ADDED)[self.trigger.currentIndex()]
        try:
            if trigger == Trigger.STORE and not self.target.text():
                raise InspectorError("Type the key to pause on.")
            self._breakpoint_store.swap([], [Breakpoint(trigger, self.target.text().strip())])
        except InspectorError as error:
            return self.error.show_text(str(error))
        self.target.clear()
        return self.error.hide()

    def _remove(self) -> None:
        if (place := self.list.currentRow()) >= 0:
            self._breakpoint_store.swap([self._breakpoint_store.breakpoints.items[place]], [])

    def _ticked(self, item: QListWidgetItem) -> None:
        one = self._breakpoint_store.breakpoints.items[self.list.row(item)]
        self._breakpoint_store.swap([one], [replace(one, enabled=item.checkState() == Qt.CheckState.Checked)])

    def _edit(self, item: QListWidgetItem) -> None:
        if (one := self._breakpoint_store.breakpoints.items[self.list.row(item)]).trigger == Trigger.STATEMENT:
            self._context.start(ask_condition(self._context, self._breakpoint_store, self, one, one))
