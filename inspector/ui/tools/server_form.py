"""Adds or edits one MCP server, and tries it before it is saved."""

import asyncio
import shlex
from collections.abc import Collection
from typing import Any

from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QFormLayout, QLineEdit, QPlainTextEdit, QWidget

from inspector.config.editing import Values, put, server_text
from inspector.config.servers import read_server
from inspector.config.table import Table
from inspector.errors import InspectorError
from inspector.ui.context import WindowContext
from inspector.ui.tools.common import server_report, state_words
from inspector.ui.tools.configuration import ConfigurationFile
from inspector.ui.values.text_view import TextView
from inspector.ui.widgets.basic import Label, push_button, row, stack_in
from inspector.ui.widgets.dialogs import answer_enter_with
from inspector.workbench.control.tools import TryServer

_STDIO_KEYS = ("command", "args", "env", "env_vars", "cwd")
_HTTP_KEYS = ("url", "bearer_token_env_var", "http_headers", "env_http_headers")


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
        self._add_fields(name or "", self._old)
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
        self.resize(640, 540)

    def accept(self) -> None:
        self._context.start(self._save())

    def _add_fields(self, name: str, old: Values) -> None:
        self.name = self._line("&Name", name, "Scripts call its tools as tools.mcp__name__…")
        self.kind = QComboBox()
        self.kind.setAccessibleName("Kind")
        self.kind.addItems(["A program (stdio)", "An address (Streamable HTTP)"])
        self.kind.setCurrentIndex(int("url" in old))
        self._form.addRow("&Kind", self.kind)
        self.command = self._line("Co&mmand", command_line(old), "npx -y @modelcontextprotocol/server-filesystem .")
        self.env = self._lines("&Environment", _pairs_text(old.get("env"), "="), "NAME=value, one a line")
        self.env_vars = self._line("&Pass on", _names_text(old.get("env_vars")), "Names of your own variables")
        self.cwd = self._line("&Directory", str(old.get("cwd", "")), "The working directory")
        self.url = self._line("&URL", str(old.get("url", "")), "http://127.0.0.1:8000/mcp")
        token = str(old.get("bearer_token_env_var", ""))
        self.token = self._line("Token varia&ble", token, "The variable that holds a bearer token, such as DOCS_TOKEN")
        self.headers = self._lines("&Headers", _pairs_text(old.get("http_headers"), ": "), "Name: value, one a line")
        self.required = QCheckBox("Refuse to run scripts when it &fails")
        self.required.setChecked(old.get("required") is True)
        self._form.addRow("", self.required)

    def _line(self, label: str, text: str, hint: str) -> QLineEdit:
        field = QLineEdit(text, placeholderText=hint)
        field.setAccessibleName(label.replace("&", ""))
        field.setCursorPosition(0)
        self._form.addRow(label, field)
        return field

    def _lines(self, label: str, text: str, hint: str) -> QPlainTextEdit:
        field = QPlainTextEdit(text, placeholderText=hint, tabChangesFocus=True)
        field.setAccessibleName(label.replace("&", ""))
        field.setFixedHeight(3 * field.fontMetrics().height() + 14)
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
