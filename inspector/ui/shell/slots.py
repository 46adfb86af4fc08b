"""Where a feature can put its panes, bars and actions."""

from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QBoxLayout, QMainWindow, QMenu, QSplitter, QTabWidget, QWidget

from inspector.ui.sessions.view import SessionView
from inspector.ui.shell.actions import Actions


@dataclass(frozen=True, slots=True)
class WindowSlots:
    window: QMainWindow
    home: Path
    settings: QSettings
    actions: Actions
    session: SessionView  # the upper half, with a page for each view of a session
    scripts: QTabWidget  # at the bottom left; the first is the selected cell's script
    tabs: QTabWidget  # at the bottom right, about the selection
    sidebar: QSplitter
    bars: QBoxLayout  # above the session, for what asks for the user
    timeline_menu: QMenu
    sessions_menu: QMenu


def bring_up(tabs: QTabWidget, pane: QWidget) -> None:
    tabs.show()
    tabs.setCurrentWidget(pane)
    tabs.tabBar().setFocus()
