"""The toolbar, whose buttons for running and stepping appear when they can be used."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QSizePolicy, QToolBar, QWidget

from inspector.ui.context import WindowContext
from inspector.ui.debugger.feature import STEPS, DebugFeature
from inspector.ui.editor.script_tabs import ScriptTabs
from inspector.ui.shell.actions import Actions
from inspector.ui.widgets.basic import action_button


class MainToolbar(QToolBar):
    def __init__(self, context: WindowContext, actions: Actions, scripts: ScriptTabs, debugging: DebugFeature) -> None:
        super().__init__("Main", movable=False)
        self._actions = actions
        self._scripts = scripts
        self._debugging = debugging
        self.setIconSize(QSize(16, 16))
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        actions.fill(self, ["new_script", "open_file", "open_folder", None, "replay"])
        # Hiding an action would take it from the menus too, so each of these buttons has a place that is hidden.
        self._running_line = self.addSeparator()
        self._places = {name: self._add_button(name, labelled=True) for name in ("run", "debug_script", "stop")}
        self._stepping_line = self.addSeparator()
        self._places |= {name: self._add_button(name, labelled=False) for name in STEPS}
        spacer = QWidget()
        spacer.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.addWidget(spacer)
        actions.fill(self, ["record"])
        for signal in (context.state_changed, scripts.editors_changed, debugging.focus.changed):
            signal.connect(self._update)
        for action in actions.some("stop", "pause"):
            action.enabledChanged.connect(self._update)
        self._update()

    @property
    def offered(self) -> list[str]:
        """The actions whose buttons come and go, and are there now."""
        return [name for name, place in self._places.items() if place.isVisible()]

    def _add_button(self, name: str, labelled: bool) -> QAction:
        button = action_button(self._actions[name], labelled=labelled)
        button.setIconSize(self.iconSize())
        return self.addWidget(button)

    def _update(self) -> None:
        is_writing = bool(self._scripts.editors)
        is_stepping = self._debugging.is_stepping
        shown = dict.fromkeys(STEPS, is_stepping)
        shown["pause"] = is_stepping or self._actions["pause"].isEnabled()
        shown["run"] = is_writing
        shown["debug_script"] = is_writing
        shown["stop"] = is_writing or is_stepping or self._actions["stop"].isEnabled()
        for name, place in self._places.items():
            place.setVisible(shown[name])
            self.widgetForAction(place).setEnabled(self._actions[name].isEnabled())
        self._running_line.setVisible(shown["stop"])
        self._stepping_line.setVisible(shown["pause"])
