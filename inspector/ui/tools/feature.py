"""Puts the tools in the window."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QDialog, QSplitter

from inspector.timeline.records import Kind
from inspector.ui.context import WindowContext
from inspector.ui.shell.actions import TOOLS, ActionSpec
from inspector.ui.shell.slots import WindowSlots
from inspector.ui.tools.argument_marks import ArgumentMarks
from inspector.ui.tools.pane import ToolsPane
from inspector.ui.tools.running import RunningList
from inspector.ui.widgets.basic import Label, action_button, answer_of, column, row
from inspector.ui.widgets.splitter_expander import SplitterExpander
from inspector.workbench.control.tools import ListTools, StopProcess

if TYPE_CHECKING:
    from inspector.ui.tools.catalog import CatalogPage
    from inspector.ui.tools.configuration import ConfigurationFile

_IN_SIDEBAR = "show_catalog", "restart_servers", "set_up"


class ToolsFeature:
    def __init__(self, context: WindowContext, slots: WindowSlots) -> None:
        self._context, self._slots = context, slots
        self._setting_up = False
        self._is_on_overview = False
        self.pane, self.running, self._marks = ToolsPane(context), RunningList(context), ArgumentMarks(context)
        self.tab = slots.tabs.add("Tools", self._make_catalog, self._is_writing)
        self._add_actions()
        halves = slots.session.parentWidget()
        assert isinstance(halves, QSplitter)
        SplitterExpander(self.tab, halves)
        slots.actions.fill(slots.timeline_menu, [None, "show_tool"])
        buttons = [action_button(action, labelled=False) for action in slots.actions.some(*_IN_SIDEBAR)]
        heading = row(Label("Tools", "heading"), None, *buttons, margins=(12, 4, 4, 2))
        self.box = column(heading, self.pane)
        self._sidebar_part = column(self.running, self.box)
        slots.sidebar.addWidget(self._sidebar_part)
        for signal in (context.selection.session_changed, slots.scripts.currentChanged, self.running.changed):
            signal.connect(self._fit_sidebar)
        slots.scripts.currentChanged.connect(slots.tabs.refresh)
        self.pane.group_chosen.connect(self._show_group)
        self.pane.set_up_wanted.connect(slots.actions["set_up"].trigger)
        context.failed.connect(self.pane.reload)  # the configuration may be the cause
        self.pane.server_wanted.connect(slots.actions["add_server"].trigger)

    @property
    def catalog(self) -> "CatalogPage":
        return self.tab.pane

    @cached_property
    def _file(self) -> "ConfigurationFile":
        from inspector.ui.tools.configuration import ConfigurationFile

        return ConfigurationFile(self._slots.home / "config.toml")

    def leave_catalog(self) -> None:
        """For a run, whose results need the room."""
        if self._slots.tabs.current is self.tab:
            self._slots.tabs.select_first()

    def leave_sidebar(self, is_on_overview: bool) -> None:
        if is_on_overview != self._is_on_overview:
            self._is_on_overview = is_on_overview
            self._fit_sidebar()

    def _make_catalog(self) -> "CatalogPage":
        from inspector.ui.tools.catalog import CatalogPage

        catalog = CatalogPage(self._context, self._slots.actions["insert_call"])
        catalog.tool_changed.connect(self._slots.actions.enable)
        return catalog

    def _is_writing(self) -> bool:
        return self._slots.scripts.currentIndex() > 0

    def _fit_sidebar(self) -> None:
        """The tools of the next run mean nothing beside a recording, or the Overview."""
        session = self._context.selection.session
        could_run = not session or session.takes_scripts or self._is_writing()
        wanted = could_run and not self._is_on_overview
        self.box.setVisible(wanted)
        self._sidebar_part.setVisible(wanted or not self.running.isHidden())

    def _add_actions(self) -> None:
        actions, context = self._slots.actions, self._context
        actions.add(
            TOOLS,
            ActionSpec("show_catalog", "&Catalog", self._show_catalog, "Ctrl+T", "book", tip="Catalog of tools"),
            ActionSpec("show_tool", "Show this call's &tool", self._show_called_tool, when=self._called_tool),
            ActionSpec(
                "insert_call",
                "&Insert a call",
                self._insert_call,
                icon="insert",
                when=lambda: self.tab.made and self.tab.made.tool,
            ),
        )
        actions.add(
            TOOLS,
            ActionSpec("set_up", "&Set up tools…", self._set_up, "Ctrl+,", "settings-gear"),
            ActionSpec("add_server", "&Add an MCP server…", self._add_server),
            ActionSpec("configure", "&Edit config.toml…", self._configure),
            ActionSpec("restart_servers", "Start or &restart servers", self._restart_servers, icon="refresh"),
            ActionSpec(
                "stop_processes", "Stop all &processes", self._stop_processes, when=lambda: context.state.processes
            ),
        )

    def _show_catalog(self) -> None:
        if not (self._context.selection.session or self._slots.scripts.count() > 1):  # the welcome page has no room
            self._slots.actions["new_script"].trigger()
        self._slots.actions["enlarge_editor"].setChecked(False)
        self.tab.bring_up()

    def _show_group(self, server: str | None) -> None:
        self.catalog.go_to_group(server)
        self._show_catalog()

    def _called_tool(self) -> str | None:
        entry = self._context.selection.entry
        return entry.name if entry and entry.kind == Kind.CALL else None

    def _show_called_tool(self) -> None:
        self.catalog.go_to_recorded(self._called_tool() or "")
        self._show_catalog()

    def _insert_call(self) -> None:
        if tool := self.catalog.tool:
            self._context.call_wanted.emit(tool.name)

    async def _set_up(self) -> None:
        from inspector.ui.tools.set_up import SetUpDialog

        await self._ask(partial(SetUpDialog, self._slots.window, self._context, self._file))

    async def _add_server(self) -> None:
        from inspector.config.editing import server_tables
        from inspector.config.settings import parse_table
        from inspector.ui.tools.server_form import ServerForm

        servers = server_tables(parse_table(self._file.read(), self._file.path))
        form = partial(ServerForm, self._slots.window, self._context, self._file, self.pane.session_id, servers, None)
        await self._ask(form)

    async def _configure(self) -> None:
        from inspector.ui.tools.configuration import ConfigurationDialog

        await self._ask(partial(ConfigurationDialog, self._slots.window, self._context, self._file))

    async def _ask(self, dialog: Callable[[], QDialog]) -> None:
        if self._setting_up:  # a double click asks twice
            return
        self._setting_up = True
        try:
            await answer_of(dialog())
        finally:
            self._setting_up = False
        await self._file.settled()
        self._reload()

    async def _restart_servers(self) -> None:
        self._reload()
        await self._context.control.send(ListTools(self.pane.session_id, restart=True))

    async def _stop_processes(self) -> None:
        for process in self._context.state.processes:
            await self._context.control.send(StopProcess(process.session, process.id))

    def _reload(self) -> None:
        self.pane.reload()
        if self.tab.made:
            self.tab.made.reload()
