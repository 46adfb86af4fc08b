"""Everything a user can ask for, declared once. Menus, the toolbar, buttons and shortcuts are built from this."""

from typing import NamedTuple

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QToolBar

from inspector.ui.theme import Theme


class _Spec(NamedTuple):
    name: str
    text: str
    keys: str = ""
    icon: str = ""
    short: str = ""  # on a button
    tip: str = ""


_MENUS: dict[str, list[_Spec | None]] = {
    "&File": [
        _Spec("new_script", "&New script", "Ctrl+N", "new-file"),
        _Spec("new_session", "New s&ession", "Ctrl+Shift+N", tip="Run the next script on an empty store"),
        None,
        _Spec("open_file", "&Open…", "Ctrl+O", "go-to-file", "Open", "Open Codex rollouts or scripts"),
        _Spec(
            "open_folder",
            "Open &folder…",
            "Ctrl+Shift+O",
            "folder-opened",
            tip="Open a trace bundle, or all sessions in a folder",
        ),
        _Spec("follow_codex", "Follow my Code&x sessions", tip="Import them, and keep up as Codex writes more"),
        _Spec("demo", "Run the &demo"),
        None,
        _Spec("save_script", "&Save script", "Ctrl+S", "save", "Save"),
        _Spec("close_script", "&Close script", "Ctrl+W"),
        None,
        _Spec("quit", "&Quit", "Ctrl+Q"),
    ],
    "&Session": [
        _Spec(
            "replay",
            "&Replay",
            "Ctrl+R",
            "history",
            tip="Run every cell again on its recorded results. Calls no real tool",
        ),
        None,
        _Spec("rename", "Re&name…", "F2"),
        _Spec("delete", "&Delete…", "Ctrl+Shift+Del"),
        _Spec("prune", "&Prune old sessions…"),
        None,
        _Spec("filter", "&Filter the timeline", "Ctrl+F"),
        _Spec("search", "&Search all sessions", "Ctrl+Shift+F"),
    ],
    "&Run": [
        _Spec("run", "&Run script", "Ctrl+Return", "play", "Run", "Run the script in the editor"),
        _Spec("stop", "&Stop", "Shift+F5", "debug-stop", tip="Stop all that this session is running"),
        _Spec("stop_cell", "Stop this &cell"),
        None,
        _Spec(
            "replay_cell",
            "Re&play cell",
            "Ctrl+Shift+R",
            "history",
            "Replay",
            "Run this cell again on its recorded results",
        ),
        _Spec(
            "rerun_cell",
            "Re-run cell &live…",
            "Ctrl+Alt+R",
            "debug-rerun",
            "Re-run…",
            "Run this cell again with real tools",
        ),
        _Spec("edit_cell", "&Edit a copy", "Ctrl+E", "edit", "Edit", "Open a copy of this cell's script in the editor"),
    ],
    "&Tools": [
        _Spec("configure", "&Edit configuration…", "Ctrl+,", "settings-gear"),
        _Spec("restart_servers", "&Start or restart servers", "", "refresh"),
    ],
    "&View": [
        _Spec("show_sessions", "&Sessions", "Ctrl+1"),
        _Spec("show_timeline", "&Timeline", "Ctrl+2"),
        _Spec("show_script", "S&cript", "Ctrl+3"),
        _Spec("show_details", "&Details", "Ctrl+4"),
        _Spec("show_received", "&Model received", "Ctrl+5"),
        _Spec("show_store", "St&ore", "Ctrl+6"),
        _Spec("show_summary", "S&ummary", "Ctrl+7"),
        _Spec(
            "show_original", "Scripts as &written", "Ctrl+Shift+W", "", "Original", "Show the script as it was written"
        ),
        None,
        _Spec("expand_all", "&Expand all cells", "Ctrl+Shift+Right", "expand-all"),
        _Spec("collapse_all", "Co&llapse all cells", "Ctrl+Shift+Left", "collapse-all"),
        None,
        _Spec("theme_system", "System theme"),
        _Spec("theme_light", "Light theme"),
        _Spec("theme_dark", "Dark theme"),
    ],
}
_TOOLBAR = ["new_script", "open_file", "open_folder", None, "run", "stop", None, "replay"]
_ICON_COLORS = {"run": "good", "stop": "error"}


class Actions(dict[str, QAction]):
    def __init__(self, window: QMainWindow, theme: Theme) -> None:
        super().__init__()
        themes = QActionGroup(window)
        for title, specs in _MENUS.items():
            menu = window.menuBar().addMenu(title)
            for spec in specs:
                if spec:
                    self[spec.name] = _action(window, theme, spec)
            self.fill(menu, [spec and spec.name for spec in specs])
        for action in self.some("follow_codex", "show_original"):
            action.setCheckable(True)
        for name, action in self.items():
            if name.startswith("theme_"):
                action.setCheckable(True)
                action.setChecked(name == f"theme_{theme.choice}")
                themes.addAction(action)

    def some(self, *names: str) -> list[QAction]:
        return [self[name] for name in names]

    def fill(self, target: QMenu | QToolBar, names: list[str | None] | None = None) -> None:
        """None is a separator. Without names, the toolbar's."""
        for name in names or _TOOLBAR:
            if name:
                target.addAction(self[name])
            else:
                target.addSeparator()


def _action(window: QMainWindow, theme: Theme, spec: _Spec) -> QAction:
    action = QAction(spec.text, window)
    action.setShortcut(QKeySequence(spec.keys))
    name = spec.short or action.iconText()
    action.setIconText(f" {name}" if spec.icon else name)  # a style sheet cannot set the gap between icon and text
    action.setIconVisibleInMenu(False)
    keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    action.setToolTip((spec.tip or name) + (f" ({keys})" if keys else ""))
    if spec.icon:
        theme.keep_icon(action.setIcon, spec.icon, _ICON_COLORS.get(spec.name, "text"))
    return action
