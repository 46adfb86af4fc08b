"""The upper half of the window: a session's title, and its timeline or another view of it."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from inspector.database.filtering import Matches
from inspector.timeline.text import count
from inspector.ui.context import WindowContext
from inspector.ui.sessions.header import SessionHeader
from inspector.ui.shell.actions import VIEW, Actions, ActionSpec
from inspector.ui.shell.tabs import PaneTabs
from inspector.ui.timeline.filter_box import FilterBox
from inspector.ui.timeline.view import TimelineView
from inspector.ui.widgets.basic import Label, action_button, bind_key, column, row, stack_in

_ORDER = "Timeline", "Findings", "Files", "Data flow", "Compare", "Summary"


class SessionView(QFrame):
    def __init__(self, context: WindowContext, actions: Actions) -> None:
        super().__init__()
        self.setProperty("role", "surface")
        self._selection = context.selection
        self.header = SessionHeader(context)
        self.timeline = TimelineView(context)
        self.filter = FilterBox(context)
        self.filter_error = Label(role="note", wrap=True)
        self.tally = Label(role="muted")
        opening = actions.add(
            VIEW,
            ActionSpec(
                "expand_all",
                "&Expand all",
                partial(self.timeline.set_all_open, True),
                "Ctrl+Shift+Right",
                "expand-all",
            ),
            ActionSpec(
                "collapse_all",
                "Co&llapse all",
                partial(self.timeline.set_all_open, False),
                "Ctrl+Shift+Left",
                "collapse-all",
            ),
        )
        buttons = [action_button(action, labelled=False) for action in opening]
        tools = row(self.tally, self.filter, *buttons, margins=(0, 2, 0, 3))
        self.tabs = PaneTabs(context, "Views of the session", _ORDER, tools)
        page = column(self.filter_error, self.timeline)
        page.setFocusProxy(self.timeline)
        self.timeline_tab = self.tabs.add("Timeline", lambda: page, lambda: context.selection.outline)
        self.timeline_tab.pane.show()  # it is in the first frame, and other parts of the window use it
        stack_in(self, self.header, self.tabs)
        self.filter_error.hide()
        keeps_its_room = tools.sizePolicy()
        keeps_its_room.setRetainSizeWhenHidden(True)
        tools.setSizePolicy(keeps_its_room)
        self.tabs.current_changed.connect(lambda: tools.setVisible(self.tabs.current is self.timeline_tab))
        self.filter.matched.connect(self.timeline.show_matches)
        self.filter.matched.connect(self._count_matches)
        context.hit_opened.connect(self._show_whole_timeline)
        self.filter.refused.connect(self.filter_error.show_text)
        bind_key(self.timeline, Qt.Key.Key_Escape, self.filter.clear)
        self.filter.returnPressed.connect(self.timeline.setFocus)

    def show_timeline(self) -> None:
        """Leaves the focus where it is."""
        self.tabs.select_first()

    def begin_filter(self) -> None:
        self.show_timeline()
        self.filter.begin()

    def _show_whole_timeline(self) -> None:
        had_focus = self.tabs.current.isAncestorOf(self.window().focusWidget())
        self.show_timeline()
        self.filter.clear()
        if had_focus:
            self.timeline.setFocus()

    def _count_matches(self, matches: Matches | None) -> None:
        every = self._selection.cell_numbers
        cells = sum(top in every for top in matches or ())
        others = len(matches or ()) - cells
        tally = f"{cells:,} of {count(len(every), 'cell')}" + f", {count(others, 'other row')}" * bool(others)
        self.tally.setText("" if matches is None else tally)
