"""The network connections of the selected call, as a table."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from inspector.timeline.connections import describe_connection, outcome_of
from inspector.timeline.records import Connection
from inspector.timeline.text import count, format_size, one_line
from inspector.ui.context import WindowContext
from inspector.ui.panes.pane import Pane
from inspector.ui.widgets.basic import Label, column, tooltip

_COLUMNS = ("Host", "Decision", "Sent", "Received")
_SIZE_COLUMNS = (2, 3)
_MOST_ROWS = 2000
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class ConnectionsPane(Pane):
    follows_entry = True

    def __init__(self, context: WindowContext, selected: Callable[[], list[Connection]]) -> None:
        self._selected = selected
        self.note = Label(role="note", wrap=True)
        self.table = QTreeWidget()
        self.table.setAccessibleName("Network connections")
        self.table.setHeaderLabels(_COLUMNS)
        self.table.setRootIsDecorated(False)
        self.table.setUniformRowHeights(True)
        self.table.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.table.header().setStretchLastSection(False)
        self.table.header().setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        for place in _SIZE_COLUMNS:
            self.table.headerItem().setTextAlignment(place, _RIGHT)
        super().__init__(context, column(self.note, self.table))
        self.setFocusProxy(self.table)

    async def load(self) -> str | None:
        connections = self._selected()
        if not connections:
            return "No connection is known for this."
        notes = {
            "Codex does not say which call made a connection, so these are matched by time.": connections[0].by_time,
            f"These are the first of {count(len(connections), 'connection')}.": len(connections) > _MOST_ROWS,
        }
        self.note.show_text(" ".join(note for note, applies in notes.items() if applies))
        self.table.clear()
        self.table.addTopLevelItems([self._item(connection) for connection in connections[:_MOST_ROWS]])
        return None

    def _item(self, connection: Connection) -> QTreeWidgetItem:
        sizes = [_size(connection, size) for size in (connection.bytes_sent, connection.bytes_received)]
        item = QTreeWidgetItem([one_line(connection.address, 300), one_line(outcome_of(connection)), *sizes])
        icon = ("globe", "muted") if connection.allowed else ("circle-slash", "warning")
        item.setIcon(0, self.context.theme.icon(*icon))
        for place in range(len(_COLUMNS)):
            item.setToolTip(place, tooltip(describe_connection(connection)))
        for place in _SIZE_COLUMNS:
            item.setTextAlignment(place, _RIGHT)
        return item


def _size(connection: Connection, size: int | None) -> str:
    if not connection.allowed:
        return ""
    return "unknown" if size is None else format_size(size)
