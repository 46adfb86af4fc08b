"""The cells and processes that are running, in any session, each with a button to stop it."""

import asyncio
from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QFrame, QHeaderView, QTreeWidgetItem

from inspector.timeline.records import Kind, Session
from inspector.timeline.text import one_line
from inspector.timeline.values import Status
from inspector.ui.context import WindowContext
from inspector.ui.tools.common import flat_list
from inspector.ui.widgets.basic import Label, bind_key, row, stack_in, tool_button, tooltip
from inspector.workbench.control import Stop
from inspector.workbench.control.tools import StopProcess

_MOST_IN_VIEW = 5


class Running(NamedTuple):
    text: str
    about: str
    stop: Stop | StopProcess


class RunningList(QFrame):
    """Takes no room while it is empty. Work that is over in a moment never appears."""

    changed = Signal()

    def __init__(self, context: WindowContext) -> None:
        super().__init__()
        self._context = context
        self.items: list[Running] = []
        self._seen: set[Stop | StopProcess] = set()
        self._cells: dict[
            str, tuple[int, dict[int, int]]
        ] = {}  # a session's cell count, and its running cells' numbers
        self._looking: asyncio.Task[Any] | None = None
        self.tree = flat_list("Running cells and processes")
        self.tree.setColumnCount(2)
        self.tree.header().setStretchLastSection(False)
        self.tree.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.tree.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        stack_in(self, row(Label("Running", "heading"), None, margins=(12, 6, 4, 4)), self.tree)
        bind_key(self.tree, Qt.Key.Key_Delete, self._stop_selected)
        self.hide()
        self._timer = QTimer(self, singleShot=True, interval=300)
        self._timer.timeout.connect(self._look)
        context.state_changed.connect(self._look_soon)
        context.database_changed.connect(self._look_soon)
        context.theme.changed.connect(self._fill)

    def _look_soon(self) -> None:
        state = self._context.state
        if not self._timer.isActive() and (self._seen or state.running or state.processes or state.live):
            self._timer.start()

    def _look(self) -> None:
        if self._looking and not self._looking.done():
            self._timer.start()
        else:
            self._looking = self._context.start(self._update())

    async def _update(self) -> None:
        state, found = self._context.state, []
        names = {*state.running, *(one.session for one in state.live), *(one.session for one in state.processes)}
        self._cells = {name: cells for name, cells in self._cells.items() if name in names}
        for session in filter(None, map(self._context.reader.session, sorted(names))):
            found += await self._running_cells(session) if session.running else []
            found += [
                Running(f"$ {one.command}", f"Process {one.id} of {session.title}", StopProcess(session.id, one.id))
                for one in state.processes
                if one.session == session.id
            ]
        lasting = [item for item in found if item.stop in self._seen]
        self._seen = {item.stop for item in found}
        if lasting != found:
            self._timer.start()
        if lasting != self.items:
            self.items = lasting
            self._fill()

    async def _running_cells(self, session: Session) -> list[Running]:
        reader = self._context.reader
        counted, numbers = self._cells.get(session.id, (0, {}))
        if counted != session.cell_count:
            rows = [one for one in await asyncio.to_thread(reader.outline, session.id) if one.kind == Kind.CELL]
            numbers = {one.id: number for number, one in enumerate(rows, 1) if one.status in (None, Status.RUNNING)}
            self._cells[session.id] = session.cell_count, numbers
        return [
            Running(f"Cell {numbers[cell.id]} · {session.title}", cell.label, Stop(session.id, cell.key))
            for cell in reader.entries_by_id(list(numbers))
            if cell.status == Status.RUNNING
        ]

    def _fill(self) -> None:
        self.tree.clear()
        theme = self._context.theme
        for item in self.items:
            line = QTreeWidgetItem(self.tree, [one_line(item.text)])
            line.setToolTip(0, tooltip(f"{item.text}\n{item.about}"))
            line.setIcon(0, theme.icon("play" if isinstance(item.stop, Stop) else "terminal", "accent"))
            button = tool_button(f"Stop {one_line(item.text, 60)}", partial(self._stop, item))
            button.setToolTip("Stop")
            button.setIcon(theme.icon("debug-stop", "error"))
            button.setStyleSheet("padding: 0 2px")
            self.tree.setItemWidget(line, 1, button)
        self.tree.setFixedHeight(self.tree.sizeHintForRow(0) * min(len(self.items), _MOST_IN_VIEW) + 6)
        self.setVisible(bool(self.items))
        self.changed.emit()

    def _stop_selected(self) -> None:
        if (index := self.tree.currentIndex()).isValid():
            self._stop(self.items[index.row()])

    def _stop(self, item: Running) -> None:
        self._context.start(self._context.control.send(item.stop))
