"""Edits the inspector's config.toml, and saves it only when it can be read."""

import asyncio
from pathlib import Path

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QWidget

from inspector.config.codex import check_own
from inspector.config.editing import Edit, edited
from inspector.config.settings import parse_settings, read_configuration
from inspector.errors import InspectorError
from inspector.ui.context import WindowContext
from inspector.ui.scripts.code_view import CodeView
from inspector.ui.widgets.basic import Label, bind_key, stack_in
from inspector.ui.widgets.dialogs import confirm, dialog_buttons, save_file

_EXAMPLE = """\
# The same form as Codex's config.toml. Remove the # to use an example.

# A program that speaks MCP on stdio:
# [mcp_servers.files]
# command = "npx"
# args = ["-y", "@modelcontextprotocol/server-filesystem", "."]

# A server that speaks Streamable HTTP:
# [mcp_servers.docs]
# url = "http://127.0.0.1:8000/mcp"
"""


class ConfigurationFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._changing = asyncio.Lock()

    def read(self) -> str:
        return read_configuration(self.path) if self.path.exists() else ""

    def save(self, text: str) -> None:
        check_own(self.path)
        parse_settings(text, self.path)
        save_file(self.path, text.encode(errors="replace"), private=True)

    async def change(self, edit: Edit) -> None:
        async with self._changing:
            self.save(await asyncio.to_thread(edited, self.read(), self.path, edit))

    async def settled(self) -> None:
        async with self._changing:
            pass


class ConfigurationDialog(QDialog):
    def __init__(self, parent: QWidget, context: WindowContext, file: ConfigurationFile) -> None:
        self._on_disk = file.read()
        super().__init__(parent)
        self.setWindowTitle("Configuration")
        self._context, self._file = context, file
        self.editor = CodeView(context.theme, "config.toml", "toml")
        self.editor.set_code(self._on_disk or _EXAMPLE)
        self._unedited = self.editor.code()
        self.error = Label(role="failure", wrap=True)
        title, place = Label("config.toml", "title"), Label(str(file.path), "muted", wrap=True)
        stack_in(self, title, place, self.editor, self.error, dialog_buttons(self, "Save"), margin=16, spacing=8)
        bind_key(self, QKeySequence.StandardKey.Save, self.accept)
        self.error.hide()
        self.editor.setFocus()
        self.resize(700, 520)

    def accept(self) -> None:
        try:
            before, self._on_disk = self._on_disk, self._file.read()
            if before != self._on_disk:
                raise InspectorError("The file has changed since it was opened here. Save again to replace it.")
            self._file.save(self.editor.code())
        except InspectorError as error:
            self.error.show_text(str(error))
        else:
            super().accept()

    def reject(self) -> None:
        if self.editor.code() == self._unedited:
            super().reject()
        else:
            self._context.start(self._discard())

    async def _discard(self) -> None:
        if await confirm(self, "Discard your changes to config.toml?", "They have not been saved.", "Discard"):
            super().reject()
