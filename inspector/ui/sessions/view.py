"""The upper half of the window: a session's title, and its timeline or its summary."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QStackedWidget, QTabBar, QWidget

from inspector.database.filtering import Matches
from inspector.timeline.text import count
from inspector.ui.context import WindowContext
from inspector.ui.panes.summary import SummaryPane
from inspector.ui.sessions.header import SessionHeader
from inspector.ui.shell.actions import VIEW, Actions, ActionSpec
from inspector.ui.timeline.filter_box import FilterBox
from inspector.ui.timeline.view import TimelineView
from inspector.ui.widgets.basic import Label, action_button, bind_key, row, stack_in


class SessionView(QFrame):
    def __init__(self, context: WindowContext, actions: Actions) -> None:
        super().__init__()
        self.setProperty("role", "surface")
        self.header, self.timeline, self.summary = SessionHeader(context), TimelineView(context), SummaryPane(context)
        self.filter, self.filter_error = FilterBox(context), Label(role="note", wrap=True)
        self._selection, self.tally = context.selection, Label(role="muted")
        self._tabs, self._pages = QTabBar(), QStackedWidget()
        self._tabs.setAccessibleName("Views of the session")
        self.add_page(self.timeline, "Timeline")
        self.add_page(self.summary, "Summary")
        opening = actions.add(
            VIEW,
            ActionSpec(
                "expand_all",
                "&Expand all cells",
                partial(self.timeline.set_all_open, True),
                "Ctrl+Shift+Right",
                "expand-all",
            ),
            ActionSpec(
                "collapse_all",
                "Co&llapse all cells",
                partial(self.timeline.set_all_open, False),
                "Ctrl+Shift+Left",
                "collapse-all",
            ),
        )
        buttons = [action_button(action, labelled=False) for action in opening]
        tools = row(self.filter, *buttons, margins=(0, 0, 0, 4))
        bar = row(self._tabs, None, tools, role="ruled", margins=(0, 0, 6, 0))
        self._pages.setSizePolicy(self.timeline.sizePolicy())
        self.tally.setAlignment(Qt.AlignmentFlag.AlignBottom)
        self.tally.setContentsMargins(0, 0, 0, 4)
        stack_in(self, row(self.header, None, self.tally, margins=(0, 0, 12, 0)), bar, self.filter_error, self._pages)
        self.filter_error.hide()
        self._tabs.currentChanged.connect(self._pages.setCurrentIndex)
        self._tabs.currentChanged.connect(lambda index: tools.setEnabled(not index))
        self.filter.matched.connect(self.timeline.show_matches)
        self.filter.matched.connect(self._count_matches)
        context.hit_opened.connect(self._show_whole_timeline)
        self.filter.refused.connect(self.filter_error.show_text)
        bind_key(self.timeline, Qt.Key.Key_Escape, self.filter.clear)
        self.filter.returnPressed.connect(self.timeline.setFocus)

    def add_page(self, page: QWidget, title: str) -> None:
        self._pages.addWidget(page)
        self._tabs.addTab(title)

    def retitle(self, page: QWidget, title: str) -> None:
        self._tabs.setTabText(self._pages.indexOf(page), title)

    def bring_up(self, page: QWidget) -> None:
        self._tabs.setCurrentIndex(self._pages.indexOf(page))
        page.setFocus()

    def show_timeline(self) -> None:
        """Leaves the focus where it is."""
        self._tabs.setCurrentIndex(0)

    def begin_filter(self) -> None:
        self.bring_up(self.timeline)
        self.filter.begin()

    def _show_whole_timeline(self) -> None:
        self.show_timeline()
        self.filter.clear()

    def _count_matches(self, matches: Matches | None) -> None:
        every = self._selection.cell_numbers
        cells = sum(top in every for top in matches or ())
        others = len(matches or ()) - cells
        tally = f"{cells:,} of {count(len(every), 'cell')}" + f", {count(others, 'other row')}" * bool(others)
        self.tally.setText("" if matches is None else tally)
