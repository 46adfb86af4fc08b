"""The set-up of the tools: directory, sandbox and MCP servers. Each change is saved at once."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QFormLayout,
    QPushButton,
    QTreeWidgetItem,
    QWidget,
)

from inspector.analysis.flows.trust import is_untrusted
from inspector.config.codex import codex_configuration
from inspector.config.editing import Values, put, server_tables
from inspector.config.mcp.other_clients import client_files
from inspector.config.settings import GuardSettings, parse_settings, parse_table
from inspector.config.shell import FULL_ACCESS, READ_ONLY, SANDBOX_MODES, WORKSPACE_WRITE
from inspector.errors import InspectorError
from inspector.tasks import TaskSet
from inspector.timeline.text import one_line
from inspector.timeline.tool_names import property_name
from inspector.ui.context import WindowContext
from inspector.ui.tools.common import (
    configuration_warning,
    directory_warning,
    flat_list,
    sandbox_warning,
    server_report,
    state_icon,
    state_words,
)
from inspector.ui.tools.configuration import ConfigurationDialog, ConfigurationFile
from inspector.ui.tools.other_servers import OtherServersDialog, what_it_runs
from inspector.ui.tools.server_form import ServerForm
from inspector.ui.values.text_view import TextView
from inspector.ui.widgets.basic import ElidedLabel, Label, answer_of, column, push_button, row, stack_in
from inspector.ui.widgets.dialogs import choose_files, confirm
from inspector.workbench.control.tools import Catalog, ListTools, RestartServer, SignIn, UseDirectory

_MODES = {
    READ_ONLY: "Read-only: commands can change nothing",
    WORKSPACE_WRITE: "Workspace: commands can write in the working directory",
    FULL_ACCESS: "None: commands have all your permissions",
}
_PROFILE_NOTE = "The profile in default_permissions sets the sandbox. A choice here can only narrow it."
_FLUSH = (0, 0, 0, 0)


class SetUpDialog(QDialog):
    def __init__(self, parent: QWidget, context: WindowContext, file: ConfigurationFile) -> None:
        super().__init__(parent)
        self.setWindowTitle("Set up tools")
        self._context, self._file = context, file
        session = context.selection.session
        self._session = session.id if session and session.takes_scripts and not session.config else None
        self._servers: dict[str, Values] = {}
        self._catalog = Catalog("", [], [])
        self._guard = GuardSettings()
        self._tasks = TaskSet()
        self._stopped = False
        self._signing_in: str | None = None
        self.error, self.sandbox_note = Label(role="failure", wrap=True), Label(role="note", wrap=True)
        self.codex = Label(role="muted", wrap=True)
        other = Label("The open session has a configuration of its own. This is for new sessions.", "aside", wrap=True)
        close = push_button("Close", self.accept)
        close.setAutoDefault(False)
        bottom = row(self._button("Edit &config.toml…", self._edit_file), None, close, margins=(0, 4, 0, 0))
        self._controls = column(
            Label("Shell and patches", "title"), self._workspace(), self.sandbox_note, *self._server_parts(), spacing=8
        )
        stack_in(self, other, self.error, self._controls, self.codex, bottom, margin=16, spacing=8).setStretch(2, 1)
        other.setVisible(bool(session and session.config))
        self.error.hide()
        self.sandbox_note.hide()
        self.resize(720, 620)
        context.state_changed.connect(self._refresh_soon)
        self.finished.connect(self._stop_work)
        self._refresh_soon()

    def _workspace(self) -> QWidget:
        self.directory, self.mode = ElidedLabel(), QComboBox()
        self.mode.setAccessibleName("Sandbox")
        self.mode.addItems([_MODES[mode] for mode in SANDBOX_MODES])
        self.mode.setCurrentIndex(-1)
        self.network, self.asks = QCheckBox("Allow the &network"), QCheckBox("As&k before calls that may change things")
        self.mode.activated.connect(lambda index: self._set("sandbox_mode", value=SANDBOX_MODES[index]))
        self.network.clicked.connect(
            lambda on: self._set("sandbox_workspace_write", "network_access", value=on or None)
        )
        self.asks.clicked.connect(lambda on: self._set("approval_policy", value=None if on else "never"))
        fields = QWidget()
        form = QFormLayout(fields)
        form.setContentsMargins(0, 0, 0, 10)
        form.setLabelAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        choose = self._button("C&hoose…", self._choose_directory)
        form.addRow("Working directory", row(self.directory, None, choose, margins=_FLUSH))
        form.addRow("&Sandbox", self.mode)
        form.addRow("", row(self.network, Label(" "), self.asks, None, margins=_FLUSH))
        return fields

    def _server_parts(self) -> tuple[QWidget, ...]:
        self.list = flat_list("MCP servers", "Server", "Runs", "State", "Results")
        self.report = TextView("The server's state and stderr")
        for place, width in enumerate((170, 190, 210)):
            self.list.setColumnWidth(place, width)
        self.trusted = QCheckBox("Tr&ust this server's results: the guard lets them reach commands and patches")
        self.trusted.setEnabled(False)
        self.trusted.clicked.connect(self._trust)
        self.list.currentItemChanged.connect(self._show_server)
        self.list.itemChanged.connect(self._toggled)
        self.list.itemActivated.connect(lambda: self._do(self._edit_server))
        self._for_one = [
            self._button("&Edit…", self._edit_server),
            self._button("Re&move", self._remove_server),
            self._button("&Restart", self._restart_server),
        ]
        self.sign_in = self._button("Sign &in…", self._sign_in)
        add = self._button("&Add…", partial(self._open_form, None))
        take = self._button("&Take from other apps…", self._take)
        return (
            Label("MCP servers", "title"),
            row(add, take, None, self.sign_in, *self._for_one, margins=_FLUSH),
            self.list,
            self.trusted,
            self.report,
        )

    def _button(self, text: str, work: Callable[[], Awaitable[object]]) -> QPushButton:
        button = push_button(text, partial(self._do, work))
        button.setAutoDefault(False)
        return button

    def _do(self, work: Callable[[], Awaitable[object]] | None) -> None:
        """Then shows how things stand. A failure is shown here, as the window's own bar is behind the dialog."""

        async def run() -> None:
            try:
                try:
                    if work:
                        self.error.hide()
                        await work()
                finally:
                    if not self._stopped:
                        await self._refresh()
            except InspectorError as error:
                self.error.show_text(str(error))

        self._tasks.add(self._context.start(run()))

    def _refresh_soon(self) -> None:
        self._do(None)

    def _stop_work(self) -> None:
        self._context.state_changed.disconnect(self._refresh_soon)
        self._stopped = True
        self._tasks.cancel()

    def _set(self, *path: str, value: object) -> None:
        saving = asyncio.ensure_future(self._file.change(partial(_put, path, value)))  # closing must not lose it
        self._do(lambda: asyncio.shield(saving))

    async def _refresh(self) -> None:
        self.codex.setText(_about_codex())
        try:
            text = self._file.read()
            root = parse_table(text, self._file.path)
            self._servers = server_tables(root)
            settings = parse_settings(text, self._file.path)
            self._catalog = await self._context.control.send(ListTools(self._session))
        except InspectorError:
            self._controls.setEnabled(False)
            raise
        self._controls.setEnabled(True)
        self._guard = settings.guard
        self.directory.setText(self._catalog.cwd)
        self.mode.setCurrentIndex(SANDBOX_MODES.index(settings.sandbox.mode))
        self.network.setChecked(settings.sandbox.network)
        has_profile = "default_permissions" in root.values
        self.network.setEnabled(settings.sandbox.mode == WORKSPACE_WRITE and not has_profile)
        self.asks.setChecked(settings.ask_approval)
        notes = [
            configuration_warning(self._catalog),
            sandbox_warning(self._catalog) or directory_warning(self._catalog),
            _PROFILE_NOTE if has_profile else "",
        ]
        self.sandbox_note.show_text("\n".join(filter(None, notes)))
        self._fill()

    def _fill(self) -> None:
        current, states = self._name(), {server.name: server for server in self._catalog.servers}
        self.list.clear()
        for name in dict.fromkeys([*states, *self._servers]):
            state = states.get(name)
            words = state_words(state, self._catalog) if state else "switched off"
            trust = "untrusted" if is_untrusted(self._guard, _all_tools_of(name)) else "trusted"
            line = QTreeWidgetItem([one_line(name), what_it_runs(self._servers.get(name, {})), words, trust])
            line.setData(0, Qt.ItemDataRole.UserRole, name)
            line.setCheckState(0, Qt.CheckState.Checked if state else Qt.CheckState.Unchecked)
            line.setIcon(2, state_icon(self._context.theme, state.state if state else ""))
            self.list.addTopLevelItem(line)
            if name == current or not self.list.currentItem():
                self.list.setCurrentItem(line)
        self._show_server()

    def _name(self) -> str | None:
        line = self.list.currentItem()
        return str(line.data(0, Qt.ItemDataRole.UserRole)) if line else None

    def _show_server(self) -> None:
        name = self._name()
        state = next((server for server in self._catalog.servers if server.name == name), None)
        idle = "No MCP servers yet. Add one, and scripts can call its tools." if name is None else "Switched off."
        self.report.show_text(server_report(state) if state else idle)
        if self._signing_in and name == self._signing_in:
            self.report.show_text("Waiting for you to sign in, in your browser. Close this dialog to give up.")
        self.sign_in.setVisible("url" in self._servers.get(name or "", {}))
        self.sign_in.setEnabled(state is not None and not self._signing_in)
        self.trusted.setEnabled(name is not None)
        self.trusted.setChecked(name is not None and not is_untrusted(self._guard, _all_tools_of(name)))
        for button in self._for_one:
            button.setEnabled(name is not None)
        self._for_one[-1].setEnabled(state is not None)
        self._for_one[-1].setText("Sta&rt" if state and state.state == "stopped" else "&Restart")

    def _toggled(self, line: QTreeWidgetItem) -> None:
        enabled = line.checkState(0) == Qt.CheckState.Checked
        self._set("mcp_servers", line.data(0, Qt.ItemDataRole.UserRole), "enabled", value=None if enabled else False)

    def _trust(self, is_trusted: bool) -> None:
        tools = _all_tools_of(self._name() or "")
        others = [pattern for pattern in self._guard.trusted if not fnmatchcase(tools, pattern)]
        self._set("inspector", "guard", "trusted", value=[*others, *[tools] * is_trusted] or None)
        if not is_trusted and not is_untrusted(replace(self._guard, trusted=()), tools):
            self._set("inspector", "guard", "untrusted", value=[*self._guard.untrusted, tools])

    async def _choose_directory(self) -> None:
        for path in await choose_files(self, "Working directory", None):
            await self._context.control.send(UseDirectory(self._session, path))

    async def _edit_file(self) -> None:
        await answer_of(ConfigurationDialog(self, self._context, self._file))

    async def _open_form(self, name: str | None) -> None:
        await answer_of(ServerForm(self, self._context, self._file, self._session, self._servers, name))

    async def _edit_server(self) -> None:
        await self._open_form(self._name())

    async def _remove_server(self) -> None:
        name = self._name() or ""
        if await confirm(self, f"Remove the server {name}?", "Its table is deleted from config.toml.", "Remove"):
            await self._file.change(partial(_put, ("mcp_servers", name), None))

    async def _restart_server(self) -> None:
        await asyncio.shield(self._context.control.send(RestartServer(self._session, self._name() or "")))

    async def _sign_in(self) -> None:
        self._signing_in = self._name() or ""
        self._show_server()
        try:
            await self._context.control.send(SignIn(self._session, self._signing_in))
        finally:
            self._signing_in = None

    async def _take(self) -> None:
        files = await asyncio.to_thread(client_files, Path(self._catalog.cwd))
        if not files:
            raise InspectorError("No MCP server was found in Codex, Claude, Cursor, VS Code or the working directory.")
        dialog = OtherServersDialog(self, files, self._servers)
        if await answer_of(dialog) and (chosen := dialog.chosen()):
            await self._file.change(lambda values: values.setdefault("mcp_servers", {}).update(chosen))


def _all_tools_of(server: str) -> str:
    """As a pattern of the guard."""
    return property_name(f"mcp__{server}", "x").removesuffix("x") + "*"


def _put(path: tuple[str, ...], value: object, values: Values) -> None:
    put(values, *path, value=value)


def _about_codex() -> str:
    try:
        codex = codex_configuration()
    except InspectorError as error:
        return f"Your Codex configuration cannot be read. {error}"
    if not codex:
        return "No Codex configuration was found."
    code_mode, only = ("on" if flag else "off" for flag in (codex.code_mode, codex.code_mode_only))
    newer = "" if codex.code_mode else " Newer models use code mode without either."
    return f"In your Codex configuration, code_mode is {code_mode} and code_mode_only is {only}.{newer}"
