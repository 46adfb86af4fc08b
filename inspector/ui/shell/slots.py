"""Where a feature can put its panes, bars and actions."""

from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QBoxLayout, QMainWindow, QMenu, QSplitter, QTabWidget

from inspector.ui.panes.side_parts import SideParts
from inspector.ui.sessions.view import SessionView
from inspector.ui.shell.actions import Actions
from inspector.ui.shell.tabs import PaneTabs


@dataclass(frozen=True, slots=True)
class WindowSlots:
    """A feature declares its actions at once, and gives for each pane a function that makes it when it is first shown.

    So an action's condition reads `tab.made`, which may be None, and only its work reads `tab.pane`.
    """

    window: QMainWindow
    home: Path
    settings: QSettings
    actions: Actions
    session: SessionView  # the upper half, whose `tabs` are the views of a session
    scripts: QTabWidget  # at the bottom left; the first is the selected cell's script
    tabs: PaneTabs  # at the bottom right, about the selection
    parts: SideParts  # beside the values in Details
    sidebar: QSplitter
    bars: QBoxLayout  # above the session, for what asks for the user
    timeline_menu: QMenu
    sessions_menu: QMenu
