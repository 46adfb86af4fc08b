"""Adds or edits one MCP server, and tries it before it is saved."""

import asyncio
import shlex
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit
from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QFormLayout, QLineEdit, QPlainTextEdit, QWidget

from inspector.config.editing import Values, put, server_text
from inspector.config.mcp.server_json import FoundServer
from inspector.config.mcp.servers import read_server
from inspector.config.mcp.snippets import read_snippet
from inspector.config.table import Table
from inspector.errors import InspectorError
from inspector.timeline.text import one_line
from inspector.ui.context import WindowContext
from inspector.ui.theme import code_font
from inspector.ui.tools.common import server_report, state_words
from inspector.ui.tools.configuration import ConfigurationFile
from inspector.ui.values.text_view import TextView
from inspector.ui.widgets.basic import Label, push_button, row, stack_in
from inspector.ui.widgets.dialogs import answer_enter_with
from inspector.workbench.control.tools import ListTools, TryServer

_STDIO_KEYS = ("command", "args", "env", "env_vars", "cwd")
_HTTP_KEYS = ("url", "bearer_token_env_var", "http_headers", "env_http_headers", "http_headers_helper", "oauth")
_KEYS_WITH_FIELDS = (*_STDIO_KEYS, "url", "bearer_token_env_var", "http_headers", "required")
_PASTE_HINT = "The JSON or the command line from the server's README. It fills in the fields below."


def command_line(server: Values) -> str:
    arguments = server.get("args")
    words = [server["command"], *(arguments if isinstance(arguments, list) else [])] if "command" in server else []
    return shlex.join(map(str, words))


class ServerForm(QDialog):
    def __init__(
        self,
        parent: QWidget,
        context: WindowContext,
        file: ConfigurationFile,
        session: str | None,
        servers: dict[str, Values],
        name: str | None,
    ) -> None:
        super().__init__(parent)
        self._context, self._file, self._session, self._old_name = context, file, session, name
        self._old = servers[name] if name is not None else {}
        self._taken: Collection[str] = servers.keys() - {name}
        self._trial: asyncio.Task[Any] | None = None
        title = "Add an MCP server" if name is None else "Edit the MCP server"
        self.setWindowTitle(title)
        fields = QWidget()
        self._form = QFormLayout(fields)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._pasted: list[FoundServer] = []
        self._project = Path.cwd()
        self._add_fields()
        self._fill(name or "", self._old)
        self.report, self.error = TextView("Result of the test"), Label(role="failure", wrap=True)
        self.report.editor.setPlaceholderText("Test starts the server, lists its tools, and stops it again.")
        save = push_button("Save", self.accept, "primary")
        answer_enter_with(self, save)
        test = push_button("&Test", self._begin_trial)
        test.setAutoDefault(False)
        buttons = row(test, None, push_button("Cancel", self.reject), save, margins=(0, 4, 0, 0))
        note = Label("MCP servers are not sandboxed: they run with all your permissions.", "muted", wrap=True)
        parts = Label(title, "title"), note, fields, self.report, self.error, buttons
        stack_in(self, *parts, margin=16, spacing=8).setStretch(3, 1)
        self.error.hide()
        self.kind.currentIndexChanged.connect(self._show_kind)
        self.finished.connect(self._end_trial)
        self._show_kind()
        self._form.setRowVisible(self.snippet, name is None)
        self._form.setRowVisible(self.choice, False)
        self.snippet.textChanged.connect(self._read_snippet)
        self.choice.activated.connect(self._use_pasted)
        self.resize(680, 640 if name is None else 540)
        context.start(self._find_project())

    def accept(self) -> None:
        self._context.start(self._save())

    def _add_fields(self) -> None:
        self.snippet = self._lines("P&aste", _PASTE_HINT, lines=6)
        self.snippet.setFont(code_font())
        self.choice = QComboBox()
        self.choice.setAccessibleName("Which of the pasted servers")
        self._form.addRow("&Which", self.choice)
        self.name = self._line("&Name", "Scripts call its tools as tools.mcp__name__…")
        self.kind = QComboBox()
        self.kind.setAccessibleName("Kind")
        self.kind.addItems(["A program (stdio)", "An address (Streamable HTTP)"])
        self._form.addRow("&Kind", self.kind)
        self.command = self._line("Co&mmand", "npx -y @modelcontextprotocol/server-filesystem .")
        self.env = self._lines("&Environment", "NAME=value, one a line")
        self.env_vars = self._line("&Pass on", "Names of your own variables")
        self.cwd = self._line("&Directory", "The working directory")
        self.url = self._line("&URL", "http://127.0.0.1:8000/mcp")
        self.token = self._line("Token varia&ble", "The variable that holds a bearer token, such as DOCS_TOKEN")
        self.headers = self._lines("&Headers", "Name: value, one a line")
        self.required = QCheckBox("Refuse to run scripts when it &fails")
        self._form.addRow("", self.required)

    def _fill(self, name: str, server: Values) -> None:
        self._old = server
        lines = {
            self.name: name,
            self.command: command_line(server),
            self.env_vars: _names_text(server.get("env_vars")),
            self.cwd: str(server.get("cwd", "")),
            self.url: str(server.get("url", "")),
            self.token: str(server.get("bearer_token_env_var", "")),
        }
        for field, text in lines.items():
            field.setText(text)
            field.setCursorPosition(0)
        self.kind.setCurrentIndex(int("url" in server))
        self.env.setPlainText(_pairs_text(server.get("env"), "="))
        self.headers.setPlainText(_pairs_text(server.get("http_headers"), ": "))
        self.required.setChecked(server.get("required") is True)

    async def _find_project(self) -> None:
        with suppress(InspectorError):  # saving reports a broken configuration
            self._project = Path((await self._context.control.send(ListTools(self._session))).cwd)

    def _read_snippet(self) -> None:
        text = self.snippet.toPlainText()
        self.error.hide()
        try:
            self._pasted = read_snippet(text, self._project) if text.strip() else []
        except InspectorError as error:
            self._pasted = []
            self.error.show_text(str(error))
        self.choice.clear()
        self.choice.addItems([one_line(server.name) for server in self._pasted])
        self._form.setRowVisible(self.choice, len(self._pasted) > 1)
        if self._pasted:
            self._use_pasted(0)

    def _use_pasted(self, index: int) -> None:
        server = self._pasted[index]
        self._fill(server.name, server.values)
        self.error.show_text(server.problem or "")
        self.report.show_text(_unseen_keys(server.values))

    def _line(self, label: str, hint: str) -> QLineEdit:
        field = QLineEdit(placeholderText=hint)
        field.setAccessibleName(label.replace("&", ""))
        self._form.addRow(label, field)
        return field

    def _lines(self, label: str, hint: str, lines: int = 3) -> QPlainTextEdit:
        field = QPlainTextEdit(placeholderText=hint, tabChangesFocus=True)
        field.setAccessibleName(label.replace("&", ""))
        field.setFixedHeight(lines * field.fontMetrics().height() + 14)
        self._form.addRow(label, field)
        return field

    def _show_kind(self) -> None:
        for field in (self.command, self.env, self.env_vars, self.cwd, self.url, self.token, self.headers):
            over_http = field in (self.url, self.token, self.headers)
            self._form.setRowVisible(field, over_http == bool(self.kind.currentIndex()))

    def _server(self) -> tuple[str, Values]:
        """Keys that the form does not show stay as they were, and so do fields that were not touched."""
        name, old, http = self.name.text().strip(), self._old, bool(self.kind.currentIndex())
        if not name or name in self._taken:
            raise InspectorError(f"There is already a server named {name}." if name else "Give the server a name.")
        given: Values = {"required": self.required.isChecked()}
        if http:
            given |= {"url": self.url.text().strip(), "bearer_token_env_var": self.token.text().strip()}
            if self.headers.toPlainText() != _pairs_text(old.get("http_headers"), ": "):
                given["http_headers"] = _pairs(self.headers.toPlainText(), ":", "Headers")
        else:
            try:
                words = shlex.split(self.command.text())
            except ValueError as error:
                raise InspectorError(f"The command cannot be split into words: {error}.") from None
            given |= {"command": "".join(words[:1]), "args": words[1:], "cwd": self.cwd.text().strip()}
            if self.env.toPlainText() != _pairs_text(old.get("env"), "="):
                given["env"] = _pairs(self.env.toPlainText(), "=", "Environment")
            if self.env_vars.text() != _names_text(old.get("env_vars")):
                given["env_vars"] = self.env_vars.text().replace(",", " ").split()
        server = {key: value for key, value in old.items() if key not in (_STDIO_KEYS if http else _HTTP_KEYS)}
        for key, value in given.items():
            put(server, key, value=value or None)
        read_server(Table(server, self._file.path, ("mcp_servers", name)))
        return name, server

    async def _save(self) -> None:
        def edit(values: Values) -> None:
            put(values, "mcp_servers", name, value=server)
            if self._old_name not in (None, name):
                put(values, "mcp_servers", self._old_name or "", value=None)

        try:
            name, server = self._server()
            await self._file.change(edit)
        except InspectorError as error:
            self.error.show_text(str(error))
        else:
            super().accept()

    def _begin_trial(self) -> None:
        self._end_trial()
        self._trial = self._context.start(self._try())

    def _end_trial(self) -> None:
        if self._trial:
            self._trial.cancel()

    async def _try(self) -> None:
        self.error.hide()
        try:
            name, server = self._server()
            self.report.show_text(f"Starting {name}…")
            trial = TryServer(self._session, server_text(name, server | {"enabled": True}))
            catalog = await self._context.control.send(trial)
        except InspectorError as error:
            self.error.show_text(str(error))
            return
        (state,) = catalog.servers
        listed = "\n".join([f"It works, and offers {state_words(state, catalog)}.", *(t.name for t in catalog.tools)])
        self.report.show_text(listed if state.state == "ready" else server_report(state))


def _unseen_keys(server: Values) -> str:
    """What a pasted server brings that has no field, so that nothing is saved or run unseen."""
    unseen = {key: value for key, value in server.items() if key not in _KEYS_WITH_FIELDS}
    return f"Also saved with it:\n\n{tomlkit.dumps(unseen)}" if unseen else ""


def _pairs_text(pairs: object, separator: str) -> str:
    return "\n".join(f"{key}{separator}{value}" for key, value in pairs.items()) if isinstance(pairs, dict) else ""


def _names_text(names: object) -> str:
    listed = names if isinstance(names, list) else []
    return " ".join(str(name.get("name") if isinstance(name, dict) else name) for name in listed)


def _pairs(text: str, separator: str, field: str) -> dict[str, str]:
    pairs = {}
    for number, line in enumerate(text.splitlines(), 1):
        name, found, value = line.partition(separator)
        if found and name.strip():
            pairs[name.strip()] = value.strip()
        elif line.strip():
            raise InspectorError(f"Line {number} of {field} needs a name, {separator} and a value.")
    return pairs
