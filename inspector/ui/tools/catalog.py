"""The searchable catalog: the tools that the next cell would get, or those that the selected cell had."""

from collections.abc import Iterator
from typing import TypeAlias

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QLineEdit, QTreeWidget, QTreeWidgetItem

from inspector.errors import InspectorError
from inspector.timeline.text import count, one_line
from inspector.ui.context import WindowContext
from inspector.ui.panes.pane import Pane
from inspector.ui.tools.common import BUILT_IN, sandbox_warning, server_report, state_icon, state_words
from inspector.ui.tools.tool_view import ToolView
from inspector.ui.widgets.basic import HORIZONTAL, bind_key, column, row, splitter, tooltip
from inspector.workbench.control.tools import Catalog, ListTools, MissingTool, RecordedTools, ServerState, ToolState

Subject: TypeAlias = ToolState | MissingTool | ServerState
CONFIGURED, RECORDED = 0, 1
_UNKNOWN = (
    "This cell's tools and their schemas are unknown: Codex's files do not record them.\n"
    "Choose “For the next run” to see your own."
)


class _ToolRow(QTreeWidgetItem):
    def __init__(self, parent: QTreeWidget | QTreeWidgetItem, text: str, subject: Subject) -> None:
        super().__init__(parent, [one_line(text)])
        self.subject = subject
        self.identity = type(subject), subject.name
        about = f"{subject.description} {' '.join(subject.losses)}" if isinstance(subject, ToolState) else ""
        self.words = f"{text} {subject.name} {about}".casefold()


class CatalogPage(Pane):
    tool_changed = Signal()

    def __init__(self, context: WindowContext, insert: QAction) -> None:
        self.search = QLineEdit(placeholderText="Search the tools", clearButtonEnabled=True)
        self.search.setAccessibleName("Search the tools")
        self.search.setToolTip("Names, descriptions, arguments, and what the model loses")
        self.source = QComboBox()
        self.source.setAccessibleName("Which tools to show")
        self.source.addItems(["For the next run", "Of the selected cell"])
        self.tree = QTreeWidget()
        self.tree.setHeaderHidden(True)
        self.tree.setIndentation(14)
        self.tree.setAccessibleName("Catalog of tools")
        self.view = ToolView(context.theme, insert)
        self._catalog: Catalog | None = None
        self._asked: object = None
        self._instead = ""  # why there is no catalog
        self._by_default: tuple[type, str] | None = None  # the row that is current though nobody chose it
        self._wanted: tuple[type, str] | None = None
        listed = column(row(self.search, margins=(6, 5, 6, 4)), self.tree, row(self.source, margins=(6, 4, 6, 5)))
        super().__init__(context, splitter("catalog", HORIZONTAL, (listed, 560), (self.view, 1440)))
        self.setFocusProxy(self.search)
        self.search.textChanged.connect(self._filter)
        self.search.returnPressed.connect(self.tree.setFocus)
        bind_key(self.search, Qt.Key.Key_Down, self.tree.setFocus)
        self.source.currentIndexChanged.connect(self.invalidate)
        self.tree.currentItemChanged.connect(self._show_current)
        self.tree.itemActivated.connect(lambda: insert.trigger() if self.tool else None)
        context.selection.session_changed.connect(self._session_opened)
        context.state_changed.connect(self.invalidate)
        self._session_opened()

    @property
    def tool(self) -> ToolState | None:
        subject = self._subject()
        return subject if isinstance(subject, ToolState) else None

    def reload(self) -> None:
        self._asked = None
        self.invalidate()

    def go_to_group(self, server: str | None) -> None:
        self._want(CONFIGURED, (ServerState, server or BUILT_IN))

    def go_to_recorded(self, tool: str) -> None:
        self._want(RECORDED, (ToolState, tool))

    async def load(self) -> str | None:
        session, cell, state = self.selection.session, self.selection.cell, self.context.state
        recorded = self.source.currentIndex() == RECORDED
        basis = (cell and cell.catalog, bool(cell)) if recorded else (state.servers, state.running)
        asked = recorded, session and (session.id, session.cwd), basis, self.context.theme.color("text")
        if asked != self._asked:
            self._asked = asked
            try:
                catalog = await (self._recorded() if recorded else self._configured())
            except InspectorError as error:
                catalog = str(error)
            self._instead = catalog if isinstance(catalog, str) else ""
            self._fill(None if isinstance(catalog, str) else catalog)
        return None

    async def _configured(self) -> Catalog:
        session = self.selection.session.id if self.selection.session else None
        catalog = await self.context.control.send(ListTools(session))
        if any(server.state == "stopped" for server in catalog.servers):
            self.context.start(self.context.control.send(ListTools(session, start=True)))
        return catalog

    async def _recorded(self) -> Catalog | str:
        if not self.selection.cell:
            return "Select a cell to see the tools that it had."
        tools = await self.context.control.send(RecordedTools(self.selection.cell.id))
        if not tools:
            return _UNKNOWN if tools is None else "This cell had no tools."
        servers = dict.fromkeys(tool.server for tool in tools if tool.server is not None)
        return Catalog("", [ServerState(name, "ready", None, "") for name in servers], tools)

    def _want(self, source: int, identity: tuple[type, str]) -> None:
        self._wanted = identity
        self.search.clear()
        self.source.setCurrentIndex(source)
        self.reload()

    def _session_opened(self) -> None:
        session = self.selection.session
        self.source.setCurrentIndex(RECORDED if session and not session.takes_scripts else CONFIGURED)

    def _fill(self, catalog: Catalog | None) -> None:
        current, scrolled = self.tree.currentItem(), self.tree.verticalScrollBar().value()
        chosen_before = (
            current.identity if isinstance(current, _ToolRow) and current.identity != self._by_default else None
        )
        wanted = self._wanted or chosen_before
        folded = {group.identity for group in self._groups() if group.childCount() and not group.isExpanded()}
        self._catalog = catalog
        self.tree.clear()
        if catalog:
            self._add_rows(catalog)
        rows = [row for group in self._groups() for row in (group, *_children(group))]
        for group in self._groups():
            group.setExpanded(group.identity not in folded)
        self.tree.doItemsLayout()
        self.tree.verticalScrollBar().setValue(scrolled)
        if chosen := next((row for row in rows if row.identity == wanted), None):
            self.tree.setCurrentItem(chosen)
        self._wanted = None
        self._filter()

    def _add_rows(self, catalog: Catalog) -> None:
        theme = self.context.theme
        groups: dict[str | None, _ToolRow] = {}
        for server in catalog.servers:
            groups[server.name] = _ToolRow(self.tree, f"{server.name} · {state_words(server, catalog)}", server)
            groups[server.name].setIcon(0, state_icon(theme, server.state) if catalog.config else theme.icon("plug"))
        if others := sum(tool.server is None for tool in catalog.tools):
            title = BUILT_IN if all(tool.input_schema or tool.freeform for tool in catalog.tools) else "Tools"
            groups[None] = _ToolRow(
                self.tree, f"{title} · {count(others, 'tool')}", ServerState(BUILT_IN, "", None, "")
            )
            groups[None].setIcon(0, theme.icon("terminal", "muted"))
        for tool in catalog.tools:
            name = tool.name.removeprefix("mcp__").partition("__")[2] if tool.server else ""
            line = _ToolRow(groups[tool.server], name or tool.name, tool)
            icon = ("warning", "warning") if tool.losses else ("eye" if tool.read_only else "edit", "muted")
            line.setIcon(0, theme.icon(*icon))
            effect = "Read-only." if tool.read_only else "May change things."
            line.setToolTip(0, tooltip("\n".join([f"tools.{tool.name}", effect, *tool.losses])))
        for missing in catalog.missing:
            line = _ToolRow(groups[missing.server], f"{missing.name} (not offered)", missing)
            line.setIcon(0, theme.icon("circle-slash", "muted"))
            line.setForeground(0, theme.color("muted"))

    def _subject(self) -> Subject | None:
        current = self.tree.currentItem()
        return current.subject if isinstance(current, _ToolRow) and not current.isHidden() else None

    def _groups(self) -> Iterator[_ToolRow]:
        return _children(self.tree.invisibleRootItem())

    def _filter(self) -> None:
        words, shown = self.search.text().casefold().split(), list[_ToolRow]()
        for group in self._groups():
            for line in _children(group):
                line.setHidden(not all(word in line.words for word in words))
            matching = [line for line in _children(group) if not line.isHidden()]
            group.setHidden(bool(words) and not matching)
            group.setExpanded(group.isExpanded() or bool(words))
            shown += matching
        current = self.tree.currentItem()
        if shown and (not current or current.isHidden() or (words and not current.parent())):
            self.tree.setCurrentItem(shown[0])
            self._by_default = shown[0].identity
        self._show_current()

    def _show_current(self) -> None:
        subject, catalog = self._subject(), self._catalog
        if subject and (type(subject), subject.name) != self._by_default:
            self._by_default = None
        if isinstance(subject, ToolState):
            self.view.show_tool(subject)
        elif isinstance(subject, MissingTool):
            self.view.show_report(subject.name, "not offered", subject.advice)
        elif not (subject and catalog):
            self.view.show_nothing(self._instead or "No tool matches the search." * bool(self.search.text()))
        elif not catalog.config:
            self.view.show_report(subject.name, "as recorded", "Select a tool to see what the cell knew of it.")
        elif subject.state:
            self.view.show_report(subject.name, "MCP server, not sandboxed", server_report(subject))
        else:
            place = f"Working directory: {catalog.cwd}\nSandbox: {catalog.sandbox}\n\n{sandbox_warning(catalog)}"
            self.view.show_report(BUILT_IN, "", place)
        self.tool_changed.emit()


def _children(parent: QTreeWidgetItem) -> Iterator[_ToolRow]:
    return (child for child in map(parent.child, range(parent.childCount())) if isinstance(child, _ToolRow))
