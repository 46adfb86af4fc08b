"""What the views of tools share: the words and icons for servers, and their lists."""

from pathlib import Path

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QTreeWidget

from inspector.config.shell import WORKSPACE_WRITE
from inspector.timeline.text import count
from inspector.ui.theme import Theme
from inspector.workbench.control.tools import Catalog, ServerState

BUILT_IN = "Built-in"
_STATE_ICONS = {"ready": ("pass", "good"), "failed": ("error", "error"), "starting": ("sync", "accent")}


def state_icon(theme: Theme, state: str) -> QIcon:
    return theme.icon(*_STATE_ICONS.get(state, ("circle-large", "muted")))


def state_words(server: ServerState, catalog: Catalog) -> str:
    if server.state == "ready":
        return count(sum(tool.server == server.name for tool in catalog.tools), "tool")
    return {"stopped": "not started", "starting": "starting…"}.get(server.state, server.state)


def server_report(server: ServerState) -> str:
    if server.state == "stopped":
        return "Not started. It starts when a script runs or the catalog is opened."
    stderr = f"Its stderr:\n{server.stderr}" if server.stderr.strip() else "It has written nothing to stderr."
    return f"{server.state.capitalize()}{f': {server.cause}' if server.cause else '.'}\n\n{stderr}"


def sandbox_warning(catalog: Catalog) -> str:
    problem = catalog.sandbox_problem
    return f"No sandbox can start: {problem}. Each command and patch asks first." if problem else ""


def configuration_warning(catalog: Catalog) -> str:
    refusals = [f"No tool can run. {refusal}." for refusal in catalog.refusals]
    return "\n".join([*refusals, *catalog.warnings])


def directory_warning(catalog: Catalog) -> str:
    """A window that was started from the desktop begins in the home folder."""
    too_wide = catalog.sandbox.startswith(WORKSPACE_WRITE) and Path.home().is_relative_to(catalog.cwd)
    return "Commands can write anywhere in your home folder. Choose a project's folder." if too_wide else ""


def flat_list(name: str, *columns: str) -> QTreeWidget:
    """Without columns it has no header, and takes the sidebar's look."""
    tree = QTreeWidget()
    tree.setAccessibleName(name)
    tree.setRootIsDecorated(False)
    tree.ensurePolished()  # else rows that are added before it is shown get no padding
    if columns:
        tree.setHeaderLabels(columns)
    else:
        tree.setHeaderHidden(True)
        tree.setProperty("role", "sidebar")
        tree.setStyleSheet("QTreeView { padding: 0 4px 0 8px }")
    return tree
