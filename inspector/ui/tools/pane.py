"""The sidebar's overview: where the next cell would run, and the state of its servers."""

from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QTreeWidgetItem

from inspector.errors import InspectorError
from inspector.timeline.text import count, one_line
from inspector.ui.context import WindowContext
from inspector.ui.panes.pane import Pane
from inspector.ui.tools.common import (
    BUILT_IN,
    configuration_warning,
    directory_warning,
    flat_list,
    sandbox_warning,
    server_report,
    state_icon,
    state_words,
)
from inspector.ui.widgets.basic import tooltip
from inspector.workbench.control.tools import Catalog, ListTools

_SERVER = Qt.ItemDataRole.UserRole
_ADD = "Add an MCP server…"


class ToolsPane(Pane):
    group_chosen = Signal(object)  # a server's name, or None for the built-in tools
    set_up_wanted = Signal()
    server_wanted = Signal()

    def __init__(self, context: WindowContext) -> None:
        self.tree = flat_list("Tools")
        self._shown: object = None
        self._asked: object = None
        super().__init__(context, self.tree)
        self.setProperty("role", "")
        self.placeholder.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.placeholder.setStyleSheet("padding: 4px 9px")
        self.tree.itemClicked.connect(self._choose)
        self.tree.itemActivated.connect(self._choose)
        context.state_changed.connect(self.invalidate)

    @property
    def session_id(self) -> str | None:
        return self.selection.session.id if self.selection.session else None

    def reload(self) -> None:
        self._asked = None
        self.invalidate()

    async def load(self) -> str | None:
        session, state = self.selection.session, self.context.state
        # Each run reads the file again, so its start and end are when a change may show.
        asked = session and (session.id, session.cwd), state.servers, state.running, self.context.theme.color("text")
        if asked == self._asked:
            return None
        try:
            catalog = await self.context.control.send(ListTools(self.session_id))
        except InspectorError as error:
            self._asked = None
            return str(error)
        self._asked = asked
        if (catalog, asked[-1]) != self._shown:
            self._shown = catalog, asked[-1]
            self._fill(catalog)
        return None

    def _fill(self, catalog: Catalog) -> None:
        self.tree.clear()
        theme = self.context.theme
        trouble = configuration_warning(catalog)
        if trouble:
            row = self._add("No tool can run" if catalog.refusals else "Unknown key in config.toml", trouble, [])
            row.setIcon(0, theme.icon("warning", "warning"))
        for server in catalog.servers:
            row = self._add(f"{server.name} · {state_words(server, catalog)}", server_report(server), [server.name])
            row.setIcon(0, state_icon(theme, server.state))
        if built_in := sum(tool.server is None for tool in catalog.tools):
            row = self._add(f"{BUILT_IN} · {count(built_in, 'tool')}", "Shell, patches and more", [None])
            row.setIcon(0, theme.icon("terminal", "muted"))
            warning = sandbox_warning(catalog)
            row = self._add("No sandbox can start" if warning else catalog.sandbox, warning or "The sandbox", [])
            exposed = warning or catalog.sandbox == "no sandbox"
            row.setIcon(0, theme.icon("warning", "warning") if exposed else theme.icon("shield", "muted"))
            wide = directory_warning(catalog)
            about = f"The working directory\n{catalog.cwd}\n{wide}".strip()
            row = self._add("Your whole home folder" if wide else Path(catalog.cwd).name or catalog.cwd, about, [])
            row.setIcon(0, theme.icon("warning", "warning") if wide else theme.icon("folder", "muted"))
        if not catalog.servers:
            self._add(_ADD, "", []).setIcon(0, theme.icon("add", "muted"))

    def _add(self, text: str, about: str, group: list[str | None]) -> QTreeWidgetItem:
        """A row without a group leads to the set-up."""
        row = QTreeWidgetItem(self.tree, [one_line(text)])
        row.setToolTip(0, tooltip(about))
        row.setData(0, _SERVER, group)
        return row

    def _choose(self, row: QTreeWidgetItem) -> None:
        if group := row.data(0, _SERVER):
            self.group_chosen.emit(group[0])
        elif row.text(0) == _ADD:
            self.server_wanted.emit()
        else:
            self.set_up_wanted.emit()
