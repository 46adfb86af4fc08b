"""The upper half of the window: a session's title, and its timeline or its summary."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QStackedWidget, QTabBar, QWidget

from inspector.ui.desk import Desk
from inspector.ui.session_header import SessionHeader
from inspector.ui.summary import SummaryPane
from inspector.ui.timeline.filter_box import FilterBox
from inspector.ui.timeline.view import TimelineView
from inspector.ui.widgets import Label, action_button, row, stack_in


class SessionView(QFrame):
    def __init__(self, desk: Desk, timeline_actions: list[QAction]) -> None:
        super().__init__()
        self.setProperty("role", "surface")
        self.header, self.timeline, self.summary = SessionHeader(desk), TimelineView(desk), SummaryPane(desk)
        self.filter, self.filter_error = FilterBox(desk), Label(role="note", wrap=True)
        self._tabs, self._pages = QTabBar(), QStackedWidget()
        self._tabs.setAccessibleName("Views of the session")
        for page, title in ((self.timeline, "Timeline"), (self.summary, "Summary")):
            self._pages.addWidget(page)
            self._tabs.addTab(title)
        buttons = [action_button(action, labelled=False) for action in timeline_actions]
        tools = row(self.filter, *buttons, margins=(0, 0, 0, 4))
        bar = row(self._tabs, None, tools, role="ruled", margins=(0, 0, 6, 0))
        self._pages.setSizePolicy(self.timeline.sizePolicy())
        stack_in(self, self.header, bar, self.filter_error, self._pages)
        self.filter_error.hide()
        self._tabs.currentChanged.connect(self._pages.setCurrentIndex)
        self._tabs.currentChanged.connect(lambda index: tools.setEnabled(not index))
        self.filter.matched.connect(self.timeline.show_matches)
        self.filter.refused.connect(self.filter_error.show_text)
        self.filter.returnPressed.connect(self.timeline.setFocus)

    def bring_up(self, page: QWidget) -> None:
        self._tabs.setCurrentIndex(self._pages.indexOf(page))
        page.setFocus()

    def begin_filter(self) -> None:
        self.bring_up(self.timeline)
        self.filter.begin()
