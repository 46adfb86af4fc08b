"""The main window: puts the panes together, and connects the actions."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QPoint, QSettings, Qt, Signal
from PySide6.QtGui import QActionGroup, QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PySide6.QtWidgets import QAbstractItemView, QMainWindow, QMenu, QSplitter, QStackedWidget, QWidget

from inspector.config.locations import resource
from inspector.database.reader import Reader
from inspector.ui.branch.feature import BranchFeature
from inspector.ui.context import WindowContext
from inspector.ui.debugger.feature import DebugFeature
from inspector.ui.editor.feature import EditorFeature
from inspector.ui.editor.script_tabs import ScriptTabs
from inspector.ui.overview.feature import OverviewFeature
from inspector.ui.panes.feature import SessionPanes
from inspector.ui.panes.side_parts import SideParts
from inspector.ui.review.feature import ReviewFeature
from inspector.ui.review.flow_marks import FlowMarks
from inspector.ui.scripts.script_pane import ScriptPane
from inspector.ui.sessions.actions import SessionActions
from inspector.ui.sessions.codex_sessions import CodexSessions
from inspector.ui.sessions.pi_sessions import PiSessions
from inspector.ui.sessions.search import SearchBox
from inspector.ui.sessions.session_list import SessionList
from inspector.ui.sessions.view import SessionView
from inspector.ui.shell.actions import FILE, SESSION, VIEW, Actions, ActionSpec
from inspector.ui.shell.agents import Agents
from inspector.ui.shell.bars import ApprovalBar, MessageBar, StatusBar
from inspector.ui.shell.elicitation_bar import ElicitationBar
from inspector.ui.shell.features import FEATURES
from inspector.ui.shell.focus_ring import FocusRing
from inspector.ui.shell.slots import WindowSlots
from inspector.ui.shell.tabs import PaneTabs
from inspector.ui.shell.toolbar import MainToolbar
from inspector.ui.shell.welcome import Welcome
from inspector.ui.theme import DARK, LIGHT, SYSTEM, Theme
from inspector.ui.tools.feature import ToolsFeature
from inspector.ui.widgets.basic import HORIZONTAL, VERTICAL, column, frame, splitter, stack_in
from inspector.ui.widgets.tab_order import move_focus
from inspector.workbench.control import Control

if TYPE_CHECKING:
    from inspector.ui.panes.details import DetailsPane

_LOWER_TABS = "Details", "Results", "Store", "Debug", "Mocks", "Tools"
_NEED_NO_ROOM = {"Details", "Tools"}  # while nothing is selected
_RELEASED_TABS = {"2": "Store", "3": "Mocks"}  # that version saved a tab's index
TITLE = "Code Mode Inspector"


class Window(QMainWindow):
    """The sessions at the left, and the open session with its panes at the right."""

    closed = Signal()

    def __init__(self, home: Path, reader: Reader, control: Control) -> None:
        super().__init__()
        self._settings = QSettings(str(home / "window.ini"), QSettings.Format.IniFormat)
        context = self.context = WindowContext(self, reader, control, Theme(str(self._settings.value("theme", SYSTEM))))
        actions = self.commands = Actions(self, context)
        self.sessions = SessionList(context)
        self.session = SessionView(context, actions)
        self.timeline = self.session.timeline
        self.search = SearchBox(context, self.sessions)
        original = ActionSpec(
            "show_original",
            "Scripts as &written",
            self._show_script,
            "Ctrl+Shift+W",
            "",
            "Original",
            "Show the script as it was written",
            checkable=True,
        )
        self.scripts = ScriptTabs(context, home / "drafts", ScriptPane(context, *actions.add(VIEW, original)))
        self.errors = MessageBar(context, "failure")
        self.warnings = MessageBar(context, "notice")
        self.approval = ApprovalBar(context)
        self.elicitation = ElicitationBar(context)
        slots = self._lay_out(home)

        self.panes = SessionPanes(context, slots)
        self.tooling = ToolsFeature(context, slots)
        self.authoring = EditorFeature(context, slots, self.scripts)
        self.operations = SessionActions(context, slots, self.scripts.open_file)
        self.codex = CodexSessions(context, slots)
        self.pi = PiSessions(context, slots)
        self.review = ReviewFeature(context, slots)
        self._flow_marks = FlowMarks(context, self.review.reviews, self.scripts.script)
        self.debugging = DebugFeature(context, slots, self.scripts, self.authoring)
        self.branching = BranchFeature(context, slots, self.scripts)
        self.features = {feature: feature(context, slots) for feature in FEATURES}
        self.agents = Agents(context, slots)
        self.tools = self.tooling.pane
        self.welcome = Welcome(context.theme, actions)
        self.overview = OverviewFeature(context, slots, self.sessions)
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self.overview.page)
        self._places.addWidget(self.overview.entrance)
        self._add_actions(slots)
        self._connect()
        FocusRing(self, context.theme)
        context.theme.dress()
        self._restore(slots)
        self._update()
        self._first_focus().setFocus()
        context.start(self.codex.greet(self.welcome))
        self.pi.greet(self.welcome)
        self.agents.greet(self.welcome)

    @property
    def details(self) -> "DetailsPane":
        return self.panes.details.pane

    def _lay_out(self, home: Path) -> WindowSlots:
        self.setWindowIcon(QIcon(str(resource("icon.svg"))))
        self.setAcceptDrops(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.resize(1360, 860)
        self.setStatusBar(StatusBar(self.context))

        self.tabs = PaneTabs(self.context, "About the selection", _LOWER_TABS)
        self.parts = SideParts()
        self.below = splitter("below", HORIZONTAL, (self.scripts, 860), (self.tabs, 1140))
        self._pages = QStackedWidget()
        self._pages.addWidget(splitter("session", VERTICAL, (self.session, 1160), (self.below, 840)))
        self._pages.setSizePolicy(self.timeline.sizePolicy())
        self._pages.setMinimumHeight(240)  # so that a bar above takes its room from them, and never grows the window

        sidebar = splitter("sidebar", VERTICAL, (self.search, 1300))
        top = frame()
        bars = stack_in(top, self.errors, self.warnings, self.approval, self.elicitation)
        places = frame()
        self._places = stack_in(places)
        self._left = column(places, sidebar)
        whole = splitter("whole", HORIZONTAL, (self._left, 250), (column(top, self._pages), 1110))
        whole.setStretchFactor(1, 1)
        self.setCentralWidget(whole)
        menus = _menu_of(self.timeline), _menu_of(self.sessions)
        panes = self.session, self.scripts, self.tabs, self.parts
        return WindowSlots(self, home, self._settings, self.commands, *panes, sidebar, bars, *menus)

    def _add_actions(self, slots: WindowSlots) -> None:
        actions = self.commands
        session = self.session
        selection = self.context.selection
        theme = self.context.theme
        actions.add(FILE, ActionSpec("quit", "&Quit", self.operations.quit, "Ctrl+Q"))
        actions.add(
            SESSION,
            ActionSpec(
                "filter",
                "&Filter the timeline",
                session.begin_filter,
                "Ctrl+F",
                when=lambda: selection.session and selection.session.cell_count,
            ),
            ActionSpec("search", "&Search all sessions", self.search.begin, "Ctrl+Shift+F"),
        )
        actions.add(
            VIEW,
            ActionSpec("show_sessions", "&Sessions", self.sessions.setFocus, "Ctrl+1"),
            ActionSpec("show_timeline", "&Timeline", session.timeline_tab.bring_up, "Ctrl+2"),
            ActionSpec("show_script", "S&cript", self._bring_up_script, "Ctrl+3"),
        )
        self.panes.add_actions()
        themes = QActionGroup(self)
        choices = [
            ActionSpec(f"theme_{one}", f"{one.title()} theme", partial(theme.choose, one), checkable=True)
            for one in (SYSTEM, LIGHT, DARK)
        ]
        for action in actions.add(VIEW, *choices):
            themes.addAction(action)
        actions.get(f"theme_{theme.choice}", actions["theme_system"]).setChecked(True)

        self.toolbar = MainToolbar(self.context, actions, self.scripts, self.debugging)
        self.addToolBar(self.toolbar)
        actions.fill(slots.sessions_menu, [None, "replay", "resume_branch", None, "rename", "delete"])
        actions.fill(slots.timeline_menu, [None, "debug_here", "edit_cell", "branch", "stop_cell"])
        actions.fill(slots.timeline_menu, [None, "expand_all", "collapse_all"])
        self.scripts.script.offer(actions.some("debug_here", "edit_cell"))

    def _connect(self) -> None:
        context = self.context
        context.began.connect(self.errors.hide)
        context.failed.connect(self.errors.say)
        context.recovered.connect(self.errors.withdraw)
        context.warned.connect(self.warnings.say)
        context.failed.connect(self.warnings.give_way)
        context.warned.connect(self.errors.give_way)
        for signal in (
            context.selection.entry_changed,
            context.selection.session_revised,
            self.scripts.editors_changed,
        ):
            signal.connect(self._update)
        self.overview.changed.connect(self._update)
        for signal in (self.overview.changed, self.scripts.editors_changed, context.selection.session_changed):
            signal.connect(lambda: self.commands["fill_window"].setChecked(False))
        self.scripts.editors_changed.connect(self.overview.leave)
        self.session.tabs.wanted.connect(self.overview.leave)
        self.timeline.clicked.connect(self._show_clicked_script)
        for signal in (
            self.session.tabs.current_changed,
            self.tabs.current_changed,
            self.tabs.tabs_changed,
            self.commands["enlarge_editor"].toggled,
            self.commands["fill_window"].toggled,
        ):
            signal.connect(self._fold)
        self.tabs.wanted.connect(self._unfold)
        self.authoring.run_began.connect(self.tooling.leave_catalog)
        for host in (self.session.tabs, self.tabs, self.parts, self.overview.page):
            host.pane_made.connect(self._restore_splitters)

    def _bring_up_script(self) -> None:
        self._show_script()
        self._unfold()
        self.scripts.script.setFocus()

    def _fold(self) -> None:
        """Leaves out the lower panes under a page that does not use them, and each that has nothing to show."""
        scripts = self.scripts
        selection = self.context.selection
        has_cell = bool(selection.cell)
        is_writing = bool(scripts.front_editor)
        has_script = has_cell or bool(scripts.editors)
        has_details = bool(selection.entry or self.tabs.bar.currentIndex() or set(self.tabs.titles) - _NEED_NO_ROOM)
        stands_alone = self.session.tabs.current.stands_alone and not is_writing
        is_enlarged = self.commands["enlarge_editor"].isChecked()
        is_filled = self.commands["fill_window"].isChecked()
        is_empty = not selection.outline and self.session.tabs.current is self.session.timeline_tab
        self.session.setHidden(is_enlarged or (is_writing and is_empty))
        scripts.setHidden(not has_script)
        self.tabs.setHidden(not has_details or is_enlarged)
        self._left.setHidden(is_filled)
        self.below.setHidden(is_filled or stands_alone or not (has_script or has_details))
        if scripts.isTabVisible(0) != (has_cell or not is_writing):
            scripts.setTabVisible(0, has_cell or not is_writing)

    def _unfold(self) -> None:
        self.overview.leave()
        self.commands["fill_window"].setChecked(False)
        if self.below.isHidden():
            self.session.show_timeline()

    def _show_script(self) -> None:
        self.scripts.setCurrentIndex(0)

    def _show_clicked_script(self) -> None:
        """Someone who is writing keeps the editor in front; in a recording, a click asks for its script."""
        session = self.context.selection.session
        if session and not session.takes_scripts:
            self._show_script()

    def _update(self) -> None:
        session = self.context.selection.session
        self.setWindowTitle(f"{session.title} – {TITLE}" if session else TITLE)
        self._turn_page()
        self._fold()
        self.commands.enable()

    def _turn_page(self) -> None:
        overview = self.overview
        is_writing = self.scripts.editors and not (overview.is_asked_for and overview.has_sessions)
        if self.context.selection.session or is_writing:
            self._pages.setCurrentIndex(0)
        else:
            self._pages.setCurrentWidget(overview.page if overview.has_sessions else self.welcome)
        is_on_overview = self._pages.currentWidget() is overview.page
        overview.mark(is_on_overview)
        self.tooling.leave_sidebar(is_on_overview)

    def _first_focus(self) -> QWidget:
        if self._pages.currentWidget() is self.overview.page:
            return self.overview.page.pane
        return self.timeline if self.context.selection.session else self.sessions

    def _restore_splitters(self, root: QWidget) -> None:
        for key, one in _splitters(root).items():
            saved = self._settings.value(key)
            if isinstance(saved, QByteArray):
                one.restoreState(saved)

    def _restore(self, slots: WindowSlots) -> None:
        slots.sidebar.setSizes([1300, 700])
        self._restore_splitters(self)
        geometry = self._settings.value("geometry")
        if isinstance(geometry, QByteArray):
            self.restoreGeometry(geometry)
        self.scripts.restore_drafts()
        self.context.selection.open(str(self._settings.value("session", "")) or None)
        script = str(self._settings.value("script", ""))
        if script.isdecimal():
            self.scripts.setCurrentIndex(int(script))
        tab = str(self._settings.value("tab", ""))
        self.tabs.restore(_RELEASED_TABS.get(tab, tab))

    def focusNextPrevChild(self, forward: bool) -> bool:
        return move_focus(self, forward)

    def closeEvent(self, event: QCloseEvent) -> None:
        if event.spontaneous() and self.operations.running_scripts():  # a signal to end is not asked about
            event.ignore()
            self.context.start(self.operations.quit())
            return
        session = self.context.selection.session
        saved: dict[str, object] = {
            "geometry": self.saveGeometry(),
            "theme": self.context.theme.choice,
            "session": session.id if session else "",
            "tab": self.tabs.current.title,
            "script": self.scripts.currentIndex(),
            # One that was never shown has no sizes worth keeping.
            **{key: one.saveState() for key, one in _splitters(self).items() if one.isVisible()},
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
        self.errors.hide()
        self.context.start(self.operations.open_paths(paths))


def _splitters(root: QWidget) -> dict[str, QSplitter]:
    """By their keys in the settings."""
    return {f"splitters/{one.objectName()}": one for one in root.findChildren(QSplitter) if one.objectName()}


def _menu_of(view: QAbstractItemView) -> QMenu:
    menu = QMenu(view)

    def pop_up(point: QPoint) -> None:
        if view.indexAt(point).isValid():
            menu.popup(view.viewport().mapToGlobal(point))

    view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
    view.customContextMenuRequested.connect(pop_up)
    return menu
