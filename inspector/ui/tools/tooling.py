"""Puts the tools in the window."""

from functools import partial

from inspector.ui.actions import TOOLS, Spec
from inspector.ui.desk import Desk
from inspector.ui.places import Places
from inspector.ui.tools.configuration import ConfigurationDialog
from inspector.ui.tools.pane import ToolsPane
from inspector.ui.widgets import Label, action_button, answer_of, column, row


class Tooling:
    def __init__(self, desk: Desk, places: Places) -> None:
        self._desk, self._places = desk, places
        self.pane = ToolsPane(desk)
        actions = places.actions.add(
            TOOLS,
            Spec(
                "restart_servers",
                "&Start or restart servers",
                partial(self.pane.start_servers, restart=True),
                icon="refresh",
            ),
            Spec("configure", "&Edit configuration…", self._configure, "Ctrl+,", "settings-gear"),
        )
        buttons = [action_button(action, labelled=False) for action in actions]
        places.sidebar.addWidget(
            column(row(Label("Tools", "heading"), None, *buttons, margins=(12, 4, 4, 2)), self.pane)
        )

    async def _configure(self) -> None:
        dialog = ConfigurationDialog(self._places.window, self._desk.theme, self._places.home / "config.toml")
        if await answer_of(dialog):
            self.pane.start_servers()
