"""Each action is declared once, as an `ActionSpec`. Menus, buttons and shortcuts are built from those."""

import asyncio
import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QToolBar

from inspector.ui.context import WindowContext

_MENUS = "&File", "&Edit", "&Session", "&Run", "&Debug", "Rev&iew", "&Tools", "&View", "&Help"
FILE, EDIT, SESSION, RUN, DEBUG, REVIEW, TOOLS, VIEW, HELP = _MENUS

# Qt's Ctrl is the Command key there, and its Meta is Control. The system takes these for Hide, Minimise and Spotlight.
_ON_MACOS = {"Ctrl+H": "Ctrl+Alt+F", "Ctrl+M": "Meta+M", "Ctrl+Space": "Meta+Space"}
# Qt would otherwise guess from an action's text whether it belongs in macOS's application menu.
_MENU_ROLES = {"quit": QAction.MenuRole.QuitRole, "about": QAction.MenuRole.AboutRole}


def system_keys(keys: str) -> str:
    """The shortcut, or the one that stands in for it on this system."""
    return _ON_MACOS.get(keys, keys) if sys.platform == "darwin" else keys


class ActionSpec(NamedTuple):
    name: str
    text: str
    act: Callable[[], object]  # a coroutine that it returns is run in the background
    keys: str = ""
    icon: str = ""
    short: str = ""  # on a button
    tip: str = ""
    when: Callable[[], object] | None = None  # it is enabled while this gives something true
    color: str = "text"  # of the icon
    checkable: bool = False


class Actions(dict[str, QAction]):
    def __init__(self, window: QMainWindow, context: WindowContext) -> None:
        super().__init__()
        self._window = window
        self._context = context
        self._menus = {title: window.menuBar().addMenu(title) for title in _MENUS}
        self._conditions: dict[str, Callable[[], object]] = {}
        selection = context.selection
        for signal in (
            context.state_changed,
            selection.entry_changed,
            selection.session_revised,
            selection.key_changed,
        ):
            signal.connect(self.enable)

    def add(self, menu: str, *specs: ActionSpec) -> list[QAction]:
        """Adds a group to the end of a menu."""
        self._menus[menu].addSeparator()
        for spec in specs:
            self[spec.name] = self._action(spec)
            self._menus[menu].addAction(self[spec.name])
            if spec.when:
                self._conditions[spec.name] = spec.when
        return self.some(*(spec.name for spec in specs))

    def enable(self) -> None:
        """Ask again which actions apply. That happens by itself when the selection or the owner's state changes."""
        for name, condition in self._conditions.items():
            self[name].setEnabled(bool(condition()))

    def by_menu(self) -> dict[str, list[QAction]]:
        return {
            title.replace("&", ""): [action for action in menu.actions() if not action.isSeparator()]
            for title, menu in self._menus.items()
        }

    def some(self, *names: str) -> list[QAction]:
        return [self[name] for name in names]

    def fill(self, target: QMenu | QToolBar, names: Sequence[str | None]) -> None:
        """None is a separator."""
        for name in names:
            if name:
                target.addAction(self[name])
            else:
                target.addSeparator()

    def _action(self, spec: ActionSpec) -> QAction:
        action = QAction(spec.text, self._window, checkable=spec.checkable)
        action.setShortcut(QKeySequence(system_keys(spec.keys)))
        action.setMenuRole(_MENU_ROLES.get(spec.name, QAction.MenuRole.NoRole))
        name = spec.short or action.iconText()
        action.setIconText(f" {name}" if spec.icon else name)  # a style sheet cannot set the gap between icon and text
        action.setIconVisibleInMenu(False)
        keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip((spec.tip or name) + (f" ({keys})" if keys else ""))
        if spec.icon:
            self._context.theme.keep_icon(action.setIcon, spec.icon, spec.color)
        action.triggered.connect(lambda: self._perform(spec))
        return action

    def _perform(self, spec: ActionSpec) -> None:
        if asyncio.iscoroutine(work := spec.act()):
            self._context.began.emit()
            self._context.start(work)
