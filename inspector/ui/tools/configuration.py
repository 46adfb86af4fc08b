"""Edits the inspector's config.toml, and saves it only when it can be read."""

from pathlib import Path

from PySide6.QtWidgets import QDialog, QWidget

from inspector.config.settings import parse_settings
from inspector.errors import InspectorError
from inspector.ui.dialogs import dialog_buttons, save_file
from inspector.ui.scripts.code_view import CodeView
from inspector.ui.theme import Theme
from inspector.ui.widgets import Label, stack_in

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


class ConfigurationDialog(QDialog):
    def __init__(self, parent: QWidget, theme: Theme, path: Path) -> None:
        try:
            text = path.read_text("utf-8-sig") if path.exists() else _EXAMPLE
        except (OSError, UnicodeDecodeError) as error:
            raise InspectorError(f"{path} cannot be read: {error}") from None
        super().__init__(parent)
        self.setWindowTitle("Configuration")
        self._path = path
        self.editor = CodeView(theme, "config.toml", "toml")
        self.editor.set_code(text)
        self.error = Label(role="failure", wrap=True)
        place = Label(str(path), "muted", wrap=True)
        stack_in(
            self,
            Label("MCP servers", "title"),
            place,
            self.editor,
            self.error,
            dialog_buttons(self, "Save"),
            margin=16,
            spacing=8,
        )
        self.error.hide()
        self.editor.setFocus()
        self.resize(700, 480)

    def accept(self) -> None:
        try:
            parse_settings(self.editor.code(), self._path)
            save_file(self._path, self.editor.code().encode(), private=True)
        except InspectorError as error:
            self.error.show_text(str(error))
        else:
            super().accept()
