"""Makes the Overview the home page, and gives it an action and a button in the sidebar."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QSizePolicy

from inspector.ui.context import WindowContext
from inspector.ui.sessions.session_list import SessionList
from inspector.ui.shell.actions import VIEW, ActionSpec
from inspector.ui.shell.slots import WindowSlots
from inspector.ui.shell.tabs import LazyPane
from inspector.ui.widgets.basic import action_button, row

if TYPE_CHECKING:
    from inspector.ui.overview.page import OverviewPage


class OverviewFeature(QObject):
    changed = Signal()  # whether it can be shown, or is asked for

    def __init__(self, context: WindowContext, slots: WindowSlots, sessions: SessionList) -> None:
        super().__init__(context)
        self._context = context
        self._settings = slots.settings
        self._sessions = sessions
        self.is_asked_for = False  # so it also goes before an open editor
        self.page = LazyPane(self._make_page)
        tip = "All sessions, and what keeps happening"
        spec = ActionSpec(
            "show_overview", "O&verview", self._bring_up, "Ctrl+Shift+H", "graph", tip=tip, checkable=True
        )
        (self._action,) = slots.actions.add(VIEW, spec._replace(when=lambda: self.has_sessions))
        self.button = action_button(self._action)
        self.button.setProperty("role", "place")
        self.button.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.entrance = row(self.button, margins=(6, 8, 6, 0))
        sessions.model().modelReset.connect(self.changed)
        context.selection.session_changed.connect(self.leave)

    @property
    def has_sessions(self) -> bool:
        return self._sessions.model().rowCount() > 0

    def leave(self) -> None:
        if self.is_asked_for:
            self.is_asked_for = False
            self.changed.emit()

    def mark(self, is_in_front: bool) -> None:
        self._action.setChecked(is_in_front)
        self.entrance.setVisible(self.has_sessions)

    def _bring_up(self) -> None:
        self._context.selection.open(None)
        self.is_asked_for = True
        self.changed.emit()
        self.page.pane.setFocus()

    def _make_page(self) -> "OverviewPage":
        from inspector.ui.overview.page import OverviewPage

        return OverviewPage(self._context, self._settings, self._sessions.model().rowCount())
