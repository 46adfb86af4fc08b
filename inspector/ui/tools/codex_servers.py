"""Chooses servers to copy from the user's Codex configuration. Nothing else is taken from it."""

from collections.abc import Collection
from itertools import pairwise
from pathlib import Path
from urllib.parse import urlsplit

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QTreeWidgetItem, QWidget

from inspector.config.codex import CodexConfiguration
from inspector.config.editing import Values
from inspector.config.servers import is_http_url
from inspector.timeline.text import one_line
from inspector.ui.tools.common import flat_list
from inspector.ui.widgets.basic import Label, stack_in
from inspector.ui.widgets.dialogs import dialog_buttons


def what_it_runs(server: Values) -> str:
    """Without arguments and queries, which may hold credentials."""
    url = server.get("url")
    if isinstance(url, str) and is_http_url(url):
        return one_line(urlsplit(url).netloc.rpartition("@")[2])
    return one_line(Path(str(server.get("command", ""))).name)


class CodexServersDialog(QDialog):
    def __init__(self, parent: QWidget, codex: CodexConfiguration, own: Collection[str]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Servers from Codex")
        self._servers = codex.servers
        self.list = flat_list("Codex's servers", "Server", "Runs", "")
        self._rows: dict[str, QTreeWidgetItem] = {}
        for name, server in codex.servers.items():
            remark = "replaces yours" if name in own else ""
            line = self._rows[name] = QTreeWidgetItem(self.list, [one_line(name), what_it_runs(server), remark])
            line.setCheckState(0, Qt.CheckState.Unchecked if remark or _is_inspector(server) else Qt.CheckState.Checked)
            if _is_inspector(server):
                line.setText(2, "the inspector itself")
                line.setDisabled(True)
        self.list.setColumnWidth(0, 180)
        self.list.setColumnWidth(1, 180)
        about = Label(
            f"The chosen servers are copied from {codex.path}. That file stays as it is, "
            "and its sandbox and approval settings are not taken.",
            "muted",
            wrap=True,
        )
        stack_in(
            self,
            Label("Servers from Codex", "title"),
            about,
            self.list,
            dialog_buttons(self, "Copy", harmless=True),
            margin=16,
            spacing=8,
        )
        self.resize(560, 360)

    def chosen(self) -> dict[str, Values]:
        checked = (name for name, line in self._rows.items() if line.checkState(0) == Qt.CheckState.Checked)
        return {name: self._servers[name] for name in checked}


def _is_inspector(server: Values) -> bool:
    """`inspector mcp` among its own servers would start itself without end."""
    arguments = server.get("args")
    words = [
        Path(str(word)).stem for word in (server.get("command"), *(arguments if isinstance(arguments, list) else ()))
    ]
    return ("inspector", "mcp") in pairwise(words)
