"""Chooses servers to copy from Codex, Claude, Cursor, VS Code and the project."""

from collections.abc import Collection, Sequence
from itertools import pairwise
from pathlib import Path
from urllib.parse import urlsplit

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QTreeWidgetItem, QWidget

from inspector.config.editing import Values
from inspector.config.mcp.other_clients import ClientFile
from inspector.config.mcp.server_json import FoundServer
from inspector.config.mcp.servers import is_http_url
from inspector.timeline.text import dump_json, one_line
from inspector.ui.tools.common import flat_list
from inspector.ui.tools.server_form import command_line
from inspector.ui.widgets.basic import Label, stack_in
from inspector.ui.widgets.dialogs import dialog_buttons

_DETAIL = Qt.ItemDataRole.UserRole


def what_it_runs(server: Values) -> str:
    """Without arguments and queries, which may hold credentials."""
    url = server.get("url")
    if isinstance(url, str) and is_http_url(url):
        return one_line(urlsplit(url).netloc.rpartition("@")[2])
    return one_line(Path(str(server.get("command", ""))).name)


class OtherServersDialog(QDialog):
    """Lists each program's servers under its name. A project's own are shown in full, and none of them is ticked."""

    def __init__(self, parent: QWidget, files: Sequence[ClientFile], own: Collection[str]) -> None:
        super().__init__(parent)
        title = "Servers from other apps"
        self.setWindowTitle(title)
        self._own = own
        self._rows: list[tuple[QTreeWidgetItem, FoundServer]] = []
        self.list = flat_list("Their servers", "Server", "Runs", "")
        self.list.setItemsExpandable(False)
        self.detail = Label(role="muted", wrap=True)
        for file in files:
            self._add_file(file)
        self.list.expandAll()
        self.list.setColumnWidth(0, 200)
        self.list.setColumnWidth(1, 260)
        self.list.currentItemChanged.connect(lambda line: self.detail.setText(line.data(0, _DETAIL)))
        self.list.itemChanged.connect(self._untick_namesakes)
        about = "The ticked servers are copied. Their files stay as they are, and no other setting is taken."
        buttons = dialog_buttons(self, "Copy", harmless=True)
        parts = Label(title, "title"), Label(about, "muted", wrap=True), self.list, self.detail, buttons
        stack_in(self, *parts, margin=16, spacing=8)
        self.resize(700, 480)

    def chosen(self) -> dict[str, Values]:
        return {server.name: server.values for line, server in self._rows if _is_ticked(line)}

    def _add_file(self, file: ClientFile) -> None:
        heading = QTreeWidgetItem(self.list, [file.client, file.path.name, "cannot be read" if file.error else ""])
        heading.setData(0, _DETAIL, file.error or str(file.path))
        font = heading.font(0)
        font.setBold(True)
        heading.setFont(0, font)
        for server in file.servers:
            remark = self._remark(server, file)
            runs = _in_full(server.values) if file.in_project else what_it_runs(server.values)
            line = QTreeWidgetItem(heading, [one_line(server.name), one_line(runs), remark])
            line.setData(0, _DETAIL, server.problem or (runs if file.in_project else str(file.path)))
            line.setCheckState(0, Qt.CheckState.Unchecked if remark else Qt.CheckState.Checked)
            line.setDisabled(_is_inspector(server.values))
            self._rows.append((line, server))

    def _remark(self, server: FoundServer, file: ClientFile) -> str:
        """Why it is not ticked from the start."""
        if _is_inspector(server.values):
            return "the inspector itself"
        if server.problem:
            return "needs a change"
        if server.name in self._own:
            return "replaces yours"
        if file.in_project:
            return "read it first"
        return "same name as above" if server.name in self.chosen() else ""

    def _untick_namesakes(self, changed: QTreeWidgetItem) -> None:
        if _is_ticked(changed):
            for line, _ in self._rows:
                if line is not changed and line.text(0) == changed.text(0):
                    line.setCheckState(0, Qt.CheckState.Unchecked)


def _is_ticked(line: QTreeWidgetItem) -> bool:
    return line.checkState(0) == Qt.CheckState.Checked


def _in_full(server: Values) -> str:
    rest = {key: value for key, value in server.items() if key not in ("command", "args", "url")}
    return " ".join(filter(None, [command_line(server), server.get("url"), f"with {dump_json(rest)}" if rest else ""]))


def _is_inspector(server: Values) -> bool:
    """`inspector mcp` among its own servers would start itself without end."""
    arguments = server.get("args")
    words = [
        Path(str(word)).stem for word in (server.get("command"), *(arguments if isinstance(arguments, list) else ()))
    ]
    return ("inspector", "mcp") in pairwise(words)
