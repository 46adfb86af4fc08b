"""The tabs at the bottom left: the selected cell's script, then the user's own. Those outlive the window."""

import json
from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QTabBar, QTabWidget, QWidget

from inspector.errors import InspectorError
from inspector.script.files import read_script
from inspector.timeline.text import one_line, to_bytes
from inspector.ui.desk import Desk
from inspector.ui.dialogs import choose_save_path, confirm, save_file
from inspector.ui.scripts.code_view import CodeView
from inspector.ui.scripts.script_pane import ScriptPane
from inspector.ui.widgets import ElidedLabel, action_button, stack_in, strip, tool_button

_HINT = """\
await tools.name({…}) calls a tool.
store(key, value) and load(key) keep values between scripts.
text(value) is all that a model would see."""


class Editor(QWidget):
    def __init__(self, desk: Desk, actions: list[QAction], name: str, code: str, path: Path | None) -> None:
        super().__init__()
        self.name, self.path = name, path
        self.view = CodeView(desk.theme, "Script editor")
        self.view.setPlaceholderText(_HINT)
        self.view.set_code(code)
        self.view.document().setModified(False)
        self.target = ElidedLabel(role="muted")
        stack_in(self, strip(self.target, None, *map(action_button, actions)), self.view)
        self.setFocusProxy(self.view)

    @property
    def unsaved(self) -> bool:
        return self.view.document().isModified()


class ScriptTabs(QTabWidget):
    editors_changed = Signal()
    editor_opened = Signal(object)

    def __init__(self, desk: Desk, drafts: Path, script: ScriptPane) -> None:
        super().__init__()
        self._desk, self._drafts = desk, drafts
        self.editor_actions: list[QAction] = []  # the buttons above each editor
        self.script = script
        self.addTab(self.script, "Script")
        self.tabBar().setAccessibleName("Scripts")
        self._autosave = QTimer(self, singleShot=True, interval=500)
        self._autosave.timeout.connect(self.keep_drafts)
        self.currentChanged.connect(self.editors_changed)
        desk.selection.session_changed.connect(self._relabel)
        desk.theme.changed.connect(self._relabel)

    @property
    def editors(self) -> list[Editor]:
        return [tab for tab in map(self.widget, range(self.count())) if isinstance(tab, Editor)]

    @property
    def editor(self) -> Editor | None:
        """The one in front, else the one opened last."""
        current = self.currentWidget()
        return current if isinstance(current, Editor) else next(reversed(self.editors), None)

    def new(self, code: str = "", name: str | None = None, path: Path | None = None) -> Editor:
        taken = {editor.name for editor in self.editors}
        name = name or next(name for number in range(1, len(taken) + 2) if (name := f"script-{number}.js") not in taken)
        editor = Editor(self._desk, self.editor_actions, name, code, path)
        close = tool_button("Close script", lambda: self._desk.start(self.close_editor(editor)))
        close.setStyleSheet("padding: 0")
        self.tabBar().setTabButton(self.addTab(editor, ""), QTabBar.ButtonPosition.RightSide, close)
        editor.view.textChanged.connect(self._autosave.start)
        editor.view.modificationChanged.connect(self._relabel)
        self._relabel()
        self._autosave.start()
        self.editor_opened.emit(editor)
        self.setCurrentWidget(editor)
        editor.setFocus()
        return editor

    def open_file(self, path: Path) -> None:
        path = path.absolute()
        already = next((editor for editor in self.editors if editor.path == path), None)
        if already and not already.unsaved:
            already.view.set_code(read_script(str(path)))
            already.view.document().setModified(False)
        self.setCurrentWidget(already or self.new(read_script(str(path)), path.name, path))

    async def save(self, editor: Editor) -> None:
        if path := editor.path or await choose_save_path(self, editor.name):
            save_file(path, to_bytes(editor.view.code()))
            editor.path, editor.name = path, path.name
            editor.view.document().setModified(False)
            self._relabel()
            self.keep_drafts()

    async def close_editor(self, editor: Editor) -> None:
        question, consequence = f"Close {editor.name} without saving it?", "What you have run stays in its session."
        if editor.unsaved and editor.view.code().strip() and not await confirm(self, question, consequence, "Close"):
            return
        self.removeTab(self.indexOf(editor))
        editor.deleteLater()
        self.keep_drafts()
        self.editors_changed.emit()

    def keep_drafts(self) -> None:
        self._autosave.stop()
        drafts = [
            {
                "name": editor.name,
                "path": editor.path and str(editor.path),
                "code": editor.view.code(),
                "unsaved": editor.unsaved,
            }
            for editor in self.editors
        ]
        try:
            save_file(self._drafts, json.dumps(drafts).encode(), private=True)
        except InspectorError as error:
            self._desk.report(error)

    def restore_drafts(self) -> None:
        if not self._drafts.exists():
            return
        try:
            for draft in json.loads(self._drafts.read_bytes()):
                path = Path(draft["path"]) if draft["path"] else None
                if path and not draft["unsaved"] and path.is_file():
                    self.open_file(path)
                else:
                    self.new(draft["code"], draft["name"], path).view.document().setModified(draft["unsaved"])
        except (OSError, ValueError, KeyError, TypeError, InspectorError) as error:
            kept = self._drafts.replace(self._drafts.with_suffix(".unreadable"))
            self._desk.failed.emit(
                f"The scripts that were open could not all be restored ({error}). They are in {kept}."
            )

    def _relabel(self) -> None:
        session = self._desk.selection.session
        here = session and session.takes_scripts
        for editor in self.editors:
            index = self.indexOf(editor)
            self.setTabText(index, one_line(editor.name, 30).replace("&", "&&") + " •" * editor.unsaved)
            close = self.tabBar().tabButton(index, QTabBar.ButtonPosition.RightSide)
            close.setProperty("icon", self._desk.theme.icon("close", "muted"))
            editor.target.setText("Runs in this session, on its store" if here else "Runs in a new session")
