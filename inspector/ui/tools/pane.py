"""The Tools pane: the servers that the next cell would use, their state, and what they offer."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QTreeWidget, QTreeWidgetItem, QWidget

from inspector.errors import InspectorError
from inspector.timeline.labels import short_name
from inspector.timeline.text import count, one_line
from inspector.ui.desk import Desk
from inspector.ui.pane import Pane
from inspector.ui.values.text_view import TextView
from inspector.ui.widgets import Label, answer_of, push_button, row, stack_in, tooltip
from inspector.workbench.control.tools import Catalog, ListTools, ServerState

_STATE_ICONS = {"ready": ("pass", "good"), "failed": ("error", "error"), "starting": ("sync", "accent")}


class _Row(QTreeWidgetItem):
    def __init__(self, text: str, title: str, about: str) -> None:
        super().__init__([one_line(text)])
        self.title, self.about = title, about
        self.setToolTip(0, tooltip(f"{title}\n{about}"))


class AboutDialog(QDialog):
    def __init__(self, parent: QWidget, title: str, about: str) -> None:
        super().__init__(parent)
        self.setWindowTitle("Tools")
        self.text = TextView(title)
        self.text.show_text(about)
        close = row(None, push_button("Close", self.accept), margins=(0, 0, 0, 0))
        stack_in(self, Label(title, "title", wrap=True), self.text, close, margin=16, spacing=10)
        self.resize(680, 400)


class ToolsPane(Pane):
    def __init__(self, desk: Desk) -> None:
        self.tree = QTreeWidget()
        self.tree.setAccessibleName("Tools")
        self.tree.setHeaderHidden(True)
        self.tree.setIndentation(16)
        self.tree.setProperty("role", "sidebar")
        self._shown: object = None
        super().__init__(desk, self.tree)
        self.setProperty("role", "")
        self.placeholder.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.placeholder.setStyleSheet("padding: 4px 9px")
        self.tree.itemActivated.connect(self._activate)
        self.tree.itemExpanded.connect(lambda server: None if server.childCount() else self.start_servers())
        desk.state_changed.connect(self.invalidate)

    def start_servers(self, restart: bool = False) -> None:
        async def start() -> None:
            await self.desk.control.send(ListTools(self._session_id(), start=True, restart=restart))
            self.invalidate()

        self.desk.start(start())

    async def load(self) -> str | None:
        try:
            catalog = await self.desk.control.send(ListTools(self._session_id()))
        except InspectorError as error:
            return str(error)
        if not catalog.servers:
            return (
                "No MCP servers yet. Add some with Tools › Edit configuration, and your scripts can call their tools."
            )
        if (catalog, self.desk.theme.color("text")) != self._shown:
            self._shown = catalog, self.desk.theme.color("text")
            self._fill(catalog)
        return None

    def _session_id(self) -> str | None:
        return self.selection.session.id if self.selection.session else None

    def _fill(self, catalog: Catalog) -> None:
        servers = filter(None, map(self.tree.topLevelItem, range(self.tree.topLevelItemCount())))
        folded = {row.title for row in servers if isinstance(row, _Row) and row.childCount() and not row.isExpanded()}
        self.tree.clear()
        theme = self.desk.theme
        for server in catalog.servers:
            tools = [tool for tool in catalog.tools if tool.server == server.name]
            state = (
                count(len(tools), "tool") if server.state == "ready" else server.state.replace("stopped", "not started")
            )
            parent = _Row(f"{server.name} · {state}", server.name, _about(server))
            parent.setIcon(0, theme.icon(*_STATE_ICONS.get(server.state, ("circle-large", "muted"))))
            parent.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)
            if server.cause:
                cause = _Row(server.cause, server.name, _about(server))
                cause.setForeground(0, theme.color("error"))
                parent.addChild(cause)
            for tool in tools:
                effect = "Read-only." if tool.read_only else "May change things."
                child = _Row(
                    short_name(tool.name).rpartition(".")[2], f"tools.{tool.name}", f"{effect} {tool.description}"
                )
                child.setIcon(0, theme.icon("eye" if tool.read_only else "edit", "muted"))
                parent.addChild(child)
            self.tree.addTopLevelItem(parent)
            parent.setExpanded(bool(parent.childCount()) and server.name not in folded)

    def _activate(self, item: _Row) -> None:
        async def show(title: str, about: str) -> None:
            catalog = await self.desk.control.send(ListTools(self._session_id()))  # stderr may have grown
            about = next((_about(server) for server in catalog.servers if server.name == title), about)
            await answer_of(AboutDialog(self, title, about))

        self.desk.start(show(item.title, item.about))


def _about(server: ServerState) -> str:
    stderr = f"Its stderr:\n{server.stderr}" if server.stderr.strip() else "It has written nothing to stderr."
    return f"{server.state.capitalize()}{f': {server.cause}' if server.cause else '.'}\n\n{stderr}"
