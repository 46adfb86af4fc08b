"""The main window: puts the panes together, and connects the actions."""

from collections.abc import Callable, Coroutine
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QByteArray, QPoint, QSettings, QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PySide6.QtWidgets import QAbstractItemView, QMainWindow, QMenu, QSplitter, QStackedWidget, QTabWidget, QWidget

from inspector.config.locations import resource
from inspector.database.reader import Reader
from inspector.timeline.values import Status
from inspector.ui.actions import Actions
from inspector.ui.bars import ApprovalBar, MessageBar, StatusBar
from inspector.ui.codex_sessions import CodexSessions
from inspector.ui.configuration import ConfigurationDialog
from inspector.ui.desk import Desk
from inspector.ui.details import DetailsPane
from inspector.ui.operations import Operations
from inspector.ui.received import ReceivedPane
from inspector.ui.scripts.script_pane import ScriptPane
from inspector.ui.scripts.script_tabs import ScriptTabs
from inspector.ui.search import SearchBox
from inspector.ui.session_view import SessionView
from inspector.ui.sessions import SessionList
from inspector.ui.store import StorePane
from inspector.ui.theme import DARK, LIGHT, SYSTEM, Theme
from inspector.ui.tools import ToolsPane
from inspector.ui.welcome import Welcome
from inspector.ui.widgets import HORIZONTAL, VERTICAL, Label, action_button, answer_of, column, row, splitter
from inspector.workbench.control import Control

TITLE = "Code Mode Inspector"


class Window(QMainWindow):
    closed = Signal()

    def __init__(self, home: Path, reader: Reader, control: Control) -> None:
        super().__init__()
        self._home = home
        self._settings = QSettings(str(home / "window.ini"), QSettings.Format.IniFormat)
        desk = self.desk = Desk(self, reader, control, Theme(str(self._settings.value("theme", SYSTEM))))
        actions = self.commands = Actions(self, desk.theme)
        self.sessions, self.tools = SessionList(desk), ToolsPane(desk)
        self.search, self.codex = SearchBox(desk, self.sessions), CodexSessions(desk, self._settings)
        self.session = SessionView(desk, actions.some("expand_all", "collapse_all"))
        self.timeline, self.welcome = self.session.timeline, Welcome(desk.theme, actions)
        script = ScriptPane(desk, actions.some("replay_cell", "rerun_cell", "edit_cell"), actions["show_original"])
        self.scripts = ScriptTabs(desk, home / "drafts.json", script, actions.some("save_script", "stop", "run"))
        self.details, self.received, self.store = DetailsPane(desk), ReceivedPane(desk), StorePane(desk)
        self.approval, self.errors, self.warnings = (
            ApprovalBar(desk),
            MessageBar(desk, "failure"),
            MessageBar(desk, "notice"),
        )
        self.operations = Operations(self, desk, self.scripts)
        self._lay_out()
        self._connect()
        self._restore()
        self._update()
        (self.timeline if desk.selection.session else self.sessions).setFocus()
        desk.start(self._greet())

    def _lay_out(self) -> None:
        actions = self.commands
        self.setWindowIcon(QIcon(str(resource("icon.svg"))))
        self.setAcceptDrops(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.resize(1360, 860)
        toolbar = self.addToolBar("Main")
        toolbar.setMovable(False)
        toolbar.setIconSize(QSize(16, 16))
        toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        actions.fill(toolbar)
        self.setStatusBar(StatusBar(self.desk))

        self.tabs = QTabWidget()
        self.tabs.tabBar().setAccessibleName("About the selection")
        for pane, title in ((self.details, "Details"), (self.received, "Model received"), (self.store, "Store")):
            self.tabs.addTab(pane, title)
        below = splitter("below", HORIZONTAL, (self.scripts, 1040), (self.tabs, 960))
        session = splitter("session", VERTICAL, (self.session, 1100), (below, 900))
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(session)

        tool_buttons = [
            action_button(action, labelled=False) for action in actions.some("restart_servers", "configure")
        ]
        sidebar = splitter(
            "sidebar",
            VERTICAL,
            (self.search, 1300),
            (column(row(Label("Tools", "heading"), None, *tool_buttons, margins=(12, 4, 4, 2)), self.tools), 700),
        )
        main = column(self.errors, self.warnings, self.approval, self._pages)
        self._pages.setSizePolicy(self.timeline.sizePolicy())
        whole = splitter("whole", HORIZONTAL, (sidebar, 250), (main, 1110))
        whole.setStretchFactor(1, 1)
        self.setCentralWidget(whole)

    def _connect(self) -> None:
        desk, operations = self.desk, self.operations
        tasks: dict[str, Callable[[], Coroutine[Any, Any, None]]] = {
            "open_folder": operations.open_folder,
            "open_file": operations.open_file,
            "demo": operations.demo,
            "save_script": operations.save_script,
            "close_script": operations.close_script,
            "replay": operations.replay,
            "rename": operations.rename,
            "delete": operations.delete,
            "run": operations.run,
            "stop": operations.stop,
            "stop_cell": operations.stop_cell,
            "replay_cell": operations.replay_cell,
            "rerun_cell": operations.rerun_cell,
            "edit_cell": operations.edit_cell,
            "configure": self._configure,
            "prune": operations.prune,
            "follow_codex": self._toggle_following,
        }
        at_once: dict[str, Callable[[], object]] = {
            "new_script": self.scripts.new,
            "new_session": self._new_session,
            "quit": self.close,
            "restart_servers": partial(self.tools.start_servers, restart=True),
            "show_sessions": self.sessions.setFocus,
            "show_timeline": partial(self.session.bring_up, self.timeline),
            "show_summary": partial(self.session.bring_up, self.session.summary),
            "show_original": partial(self.scripts.setCurrentIndex, 0),
            "filter": self.session.begin_filter,
            "search": self.search.begin,
            "show_script": partial(_bring_up, self.scripts, self.scripts.script),
            "show_details": partial(_bring_up, self.tabs, self.details),
            "show_received": partial(_bring_up, self.tabs, self.received),
            "show_store": partial(_bring_up, self.tabs, self.store),
            "expand_all": partial(self.timeline.set_all_open, True),
            "collapse_all": partial(self.timeline.set_all_open, False),
            **{f"theme_{choice}": partial(desk.theme.choose, choice) for choice in (SYSTEM, LIGHT, DARK)},
            **{name: partial(self._start, task) for name, task in tasks.items()},
        }
        for name, action in self.commands.items():
            action.triggered.connect(lambda _=False, act=at_once[name]: act())
        self._offer_menu(self.sessions, ["replay", None, "rename", "delete"])
        self._offer_menu(
            self.timeline, ["replay_cell", "rerun_cell", "edit_cell", "stop_cell", None, "expand_all", "collapse_all"]
        )
        desk.failed.connect(self.errors.say)
        desk.warned.connect(self.warnings.say)
        selection = desk.selection
        for signal in (
            desk.state_changed,
            selection.entry_changed,
            selection.session_revised,
            self.scripts.editors_changed,
        ):
            signal.connect(self._update)
        self.timeline.clicked.connect(self._show_clicked_script)

    def _start(self, task: Callable[[], Coroutine[Any, Any, None]]) -> None:
        self.errors.hide()
        self.desk.start(task())

    def _offer_menu(self, view: QAbstractItemView, names: list[str | None]) -> None:
        menu = QMenu(view)
        self.commands.fill(menu, names)

        def pop_up(point: QPoint) -> None:
            if view.indexAt(point).isValid():
                menu.popup(view.viewport().mapToGlobal(point))

        view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        view.customContextMenuRequested.connect(pop_up)

    def _show_clicked_script(self) -> None:
        """Someone who is writing keeps the editor in front; in a recording, a click asks for its script."""
        if (session := self.desk.selection.session) and not session.takes_scripts:
            self.scripts.setCurrentIndex(0)

    def _new_session(self) -> None:
        self.desk.selection.open(None)
        editor = self.scripts.editor or self.scripts.new()
        self.scripts.setCurrentWidget(editor)
        editor.setFocus()

    async def _toggle_following(self) -> None:
        await self._with_codex(self.codex.unfollow() if self.codex.followed else self.codex.follow())

    async def _with_codex(self, work: Coroutine[Any, Any, None]) -> None:
        try:
            await work
        finally:
            self.commands["follow_codex"].setChecked(self.codex.followed)

    async def _greet(self) -> None:
        self.commands["follow_codex"].setChecked(self.codex.followed)
        self.welcome.cards["follow_codex"].sentence.setText(await self.codex.offer())
        await self._with_codex(self.codex.resume())

    async def _configure(self) -> None:
        if await answer_of(ConfigurationDialog(self, self.desk.theme, self._home / "config.toml")):
            self.tools.start_servers()

    def _update(self) -> None:
        session, cell, state = self.desk.selection.session, self.desk.selection.cell, self.desk.state
        self.setWindowTitle(f"{session.title} – {TITLE}" if session else TITLE)
        self._pages.setCurrentIndex(int(bool(session or self.scripts.editors)))
        running_here = bool(session and session.id in state.running)
        enabled = {
            ("run", "save_script", "close_script"): self.scripts.editor,
            ("rename", "delete"): session,
            ("replay", "filter", "expand_all", "collapse_all"): session and session.cell_count,
            ("stop",): running_here or any(session and job.session == session.id for job in state.jobs),
            ("stop_cell",): running_here and cell and cell.status == Status.RUNNING,
            ("replay_cell", "rerun_cell", "edit_cell"): cell,
        }
        for names, condition in enabled.items():
            for action in self.commands.some(*names):
                action.setEnabled(bool(condition))

    def _splitters(self) -> dict[str, QSplitter]:
        return {f"splitters/{one.objectName()}": one for one in self.findChildren(QSplitter) if one.objectName()}

    def _restore(self) -> None:
        restorers = {key: one.restoreState for key, one in self._splitters().items()}
        for key, restore in (restorers | {"geometry": self.restoreGeometry}).items():
            if isinstance(saved := self._settings.value(key), QByteArray):
                restore(saved)
        self.scripts.restore_drafts()
        self.desk.selection.open(str(self._settings.value("session", "")) or None)
        for key, tabs in (("tab", self.tabs), ("script", self.scripts)):
            if (index := str(self._settings.value(key, ""))).isdecimal():
                tabs.setCurrentIndex(int(index))

    def closeEvent(self, event: QCloseEvent) -> None:
        session = self.desk.selection.session
        saved: dict[str, object] = {
            "geometry": self.saveGeometry(),
            "theme": self.desk.theme.choice,
            "session": session.id if session else "",
            "tab": self.tabs.currentIndex(),
            "script": self.scripts.currentIndex(),
            # One that was never shown has no sizes worth keeping.
            **{key: one.saveState() for key, one in self._splitters().items() if one.isVisible()},
        }
        for key, value in saved.items():
            self._settings.setValue(key, value)
        self._settings.sync()
        self.scripts.keep_drafts()
        self.closed.emit()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]
        self._start(partial(self.operations.open_paths, paths))


def _bring_up(tabs: QTabWidget, pane: QWidget) -> None:
    tabs.setCurrentWidget(pane)
    tabs.tabBar().setFocus()
