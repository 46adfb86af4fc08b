"""The commands that put an agent's scripts in view, to copy or to start in a terminal."""

import asyncio
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from PySide6.QtCore import QProcess
from PySide6.QtWidgets import QApplication, QDialog, QFrame, QLineEdit, QWidget

from inspector.config.locations import IN_BUNDLE, inspector_home
from inspector.config.sockets import HAS_SOCKETS
from inspector.errors import InspectorError
from inspector.serve.codex.planning import find_codex, plan
from inspector.ui.context import WindowContext
from inspector.ui.theme import code_font
from inspector.ui.widgets.basic import Label, push_button, restyle, row, stack_in
from inspector.ui.widgets.dialogs import choose_files

_WIDTH = 680
# With the option after which each takes a command and its arguments.
_TERMINALS = {"x-terminal-emulator": "-e", "gnome-terminal": "--", "konsole": "-e", "xterm": "-e"}
_THEN = ", and your breakpoints stop it." if HAS_SOCKETS else ", to step through once it has run."
_KEEP_ERRORS_IN_VIEW = '"$@" || { echo; echo "Press Enter to close."; read -r line; }'


def inspector_command(*arguments: str) -> list[str]:
    """One that reaches this installation and this database from any folder."""
    ours = sys.executable if IN_BUNDLE else shutil.which("inspector", path=Path(sys.executable).parent)
    on_path = shutil.which("inspector")
    if not ours:
        program = [sys.executable, "-m", "inspector"]
    elif on_path and Path(ours).samefile(on_path):
        program = ["inspector"]
    else:
        program = [ours]
    named = os.name != "nt" and os.environ.get("INSPECTOR_HOME")
    setting = ["env", f"INSPECTOR_HOME={inspector_home()}"] if named else []
    return [*setting, *program, *arguments]


def start_in_terminal(command: list[str], folder: str) -> bool:
    """Returns whether a terminal was found and started."""
    terminal = next(filter(shutil.which, _TERMINALS), None)
    if not terminal:
        return False
    arguments = [_TERMINALS[terminal], "sh", "-c", _KEEP_ERRORS_IN_VIEW, "sh", *command]
    started, _ = QProcess.startDetached(terminal, arguments, folder)
    return bool(started)


class CopyableCommand(QFrame):
    def __init__(self, name: str, command: list[str]) -> None:
        super().__init__()
        self.text = QLineEdit((subprocess.list2cmdline if sys.platform == "win32" else shlex.join)(command))
        self.text.setReadOnly(True)
        self.text.setFont(code_font())
        self.text.setAccessibleName(name)
        self.copy = push_button("Copy", self._copy)
        self.copy.setAccessibleName(f"Copy {name[0].lower()}{name[1:]}")
        stack_in(self, row(self.text, self.copy, margins=(0, 0, 0, 0)))

    def _copy(self) -> None:
        QApplication.clipboard().setText(self.text.text())
        self.copy.setText("Copied")


class InspectCodexDialog(QDialog):
    def __init__(self, parent: QWidget, context: WindowContext) -> None:
        super().__init__(parent)
        self.setWindowTitle("Inspect Codex")
        self.setMinimumWidth(_WIDTH)
        self._terminal = next(filter(shutil.which, _TERMINALS), None)
        self.codex = CopyableCommand("The command for Codex", inspector_command("codex"))
        self.found = Label("Looking for Codex…", "muted", wrap=True)
        self.start = push_button("&Start in a terminal…", lambda: context.start(self._start()), "primary")
        self.start.setEnabled(False)
        stack_in(
            self,
            Label("Inspect Codex", "title"),
            Label(
                "Run this in your project's folder, in place of codex. Your own Codex starts, with its settings, "
                f"sandbox and approvals. Every script that the model writes appears here{_THEN}",
                wrap=True,
            ),
            self.codex,
            self.found,
            Label(),
            Label("Another agent", "strong"),
            Label("Add this to it as a stdio MCP server. It gets code mode over the tools configured here.", wrap=True),
            CopyableCommand("The command for an MCP client", inspector_command("mcp")),
            None,
            row(None, push_button("Close", self.reject), self.start, margins=(0, 8, 0, 0)),
            margin=18,
            spacing=8,
        )
        self.start.setVisible(bool(self._terminal))
        self.codex.copy.setFocus()
        self.resize(_WIDTH, self.heightForWidth(_WIDTH))

    async def check_codex(self) -> None:
        try:
            codex = find_codex(None)
            why = (await asyncio.to_thread(plan, codex, [])).why
        except InspectorError as error:
            self.found.setText(str(error))
            restyle(self.found, "error")
            return
        traced = f"{why} Its trace bundles are followed instead, without breakpoints."
        self.found.setText(traced if why else "Codex's own arguments go after --, as in: inspector codex -- resume")
        self.start.setEnabled(True)

    async def _start(self) -> None:
        assert self._terminal
        for folder in await choose_files(self, "The folder for Codex to work in", None):
            if not start_in_terminal(inspector_command("codex"), folder):
                raise InspectorError(f"{self._terminal} could not be started. Copy the command instead.")
            self.accept()
