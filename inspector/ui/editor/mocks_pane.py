"""The Mocks pane: what answers in place of tools in the selected session."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QHeaderView, QStackedWidget, QTreeWidget, QTreeWidgetItem

from inspector.timeline.labels import describe_call, short_name
from inspector.timeline.mocks import Mock, Mocks
from inspector.timeline.text import one_line
from inspector.ui.theme import Theme
from inspector.ui.widgets.basic import Label, action_button, stack_in, strip

_EMPTY = "A mock answers in place of a tool, so that a script can be written offline. Add one, or mock a cell's calls."
_OFFLINE = "This session runs on mocks only, and has none: every call rejects."
_RECORDING = "Mocks belong to sessions of your own scripts. Tools › Mock this cell's calls makes one from a cell."


class MocksPane(QFrame):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.setProperty("role", "surface")
        self._theme = theme
        self._shown: object = None
        self.rows = QTreeWidget()
        self.placeholder = Label(role="empty", wrap=True)
        self.rows.setAccessibleName("Mocks")
        self.rows.setHeaderLabels(["Tool", "When", "Answer"])
        self.rows.setRootIsDecorated(False)
        self.rows.setUniformRowHeights(True)
        self.rows.setStyleSheet("QTreeView::item { padding-left: 5px }")
        self.rows.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.rows.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.rows.header().setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.placeholder)
        self._pages.addWidget(self.rows)

    @property
    def current(self) -> int | None:
        return row if (row := self.rows.currentIndex().row()) >= 0 else None

    def offer(self, offline: QAction, *others: QAction, files: list[QAction]) -> None:
        file_buttons = [action_button(action, labelled=False) for action in files]
        stack_in(self, strip(action_button(offline), None, *map(action_button, others), *file_buttons), self._pages)

    def show_mocks(self, mocks: Mocks, is_recording: bool) -> None:
        when_idle = _OFFLINE if mocks.offline else _EMPTY
        self.placeholder.setText(_RECORDING if is_recording else when_idle)
        self._pages.setCurrentIndex(bool(mocks.mocks))
        if (shown := (mocks.mocks, self._theme.color("warning"))) != self._shown:
            self._shown, current = shown, self.current or 0
            self.rows.clear()
            self.rows.addTopLevelItems([self._row(mock) for mock in mocks.mocks])
            self.rows.setCurrentIndex(self.rows.model().index(min(current, len(mocks.mocks) - 1), 0))

    def _row(self, mock: Mock) -> QTreeWidgetItem:
        when = describe_call(mock.tool, mock.arguments, mock.loose)[0] if mock.arguments else "any arguments"
        answer = mock.result or ("not recorded" if mock.error is None else f"rejects: {mock.error}")
        row = QTreeWidgetItem([one_line(short_name(mock.tool), 32), "once: " * mock.once + when, one_line(answer)])
        if mock.result is None:
            row.setForeground(2, self._theme.color("warning"))
        return row
