"""The tabs at the bottom left: the selected cell's script, then the user's own. Those outlive the window."""

from pathlib import Path
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMessageBox, QTabBar, QTabWidget, QToolButton

from inspector.errors import InspectorError
from inspector.script.dialects.description import likely_dialect
from inspector.script.files import editable, read_exactly
from inspector.timeline.text import one_line, visible
from inspector.timeline.values import Dialect
from inspector.ui.context import WindowContext
from inspector.ui.editor.drafts import Draft, Drafts
from inspector.ui.editor.target import RunTarget
from inspector.ui.scripts.script_pane import ScriptPane
from inspector.ui.widgets.basic import answer_of, row, tool_button, tooltip
from inspector.ui.widgets.dialogs import choose_save_path, confirm

if TYPE_CHECKING:
    from inspector.ui.editor.editor import Editor

_Button = QMessageBox.StandardButton
_RIGHT = QTabBar.ButtonPosition.RightSide
_MAX_NAME = 24


class ScriptTabs(QTabWidget):
    editors_changed = Signal()
    editor_opened = Signal(object)

    def __init__(self, context: WindowContext, drafts: Path, script: ScriptPane) -> None:
        super().__init__()
        self._context = context
        self._drafts = Drafts(drafts)
        self.editor_actions: list[QAction] = []  # the buttons above each editor
        self.script = script
        self.target = RunTarget(context)
        self._latest: Editor | None = None
        self._draft_trouble = ""
        self.addTab(self.script, "Script")
        self.tabBar().setAccessibleName("Scripts")
        self.tabBar().setStyleSheet("QTabBar::tab:!first:!only-one { padding-left: 8px; padding-right: 0; }")
        self._autosave = QTimer(self, singleShot=True, interval=500)
        self._autosave.timeout.connect(self.keep_drafts)
        self._watch = QTimer(self, interval=1000)  # a file watcher would lose a file that is saved by renaming
        self._watch.timeout.connect(self._look_at_disk)
        self._watch.start()
        self.currentChanged.connect(self._turned)
        context.theme.changed.connect(self._relabel)

    @property
    def editors(self) -> "list[Editor]":
        return [cast("Editor", self.widget(index)) for index in range(1, self.count())]

    @property
    def front_editor(self) -> "Editor | None":
        """None while the selected cell's script is in front."""
        return cast("Editor", self.currentWidget()) if self.currentIndex() > 0 else None

    @property
    def editor(self) -> "Editor | None":
        """The one in front, else the one that was there last."""
        return self._latest or next(reversed(self.editors), None)

    def new(
        self, code: str = "", name: str | None = None, session: str | None = None, dialect: Dialect = Dialect.CODEX
    ) -> "Editor":
        """With a session, the script runs there whichever is selected."""
        taken = {editor.name for editor in self.editors}
        name = name or next(name for number in range(1, len(taken) + 2) if (name := f"script-{number}.js") not in taken)
        return self.add(Draft(name, editable(code), code, session=session, dialect=dialect))

    def own_script(self) -> "Editor":
        """Brings up the latest editor that is no edit of a recorded cell."""
        own = [editor for editor in self.editors if not editor.draft.cell]
        if self.editor not in own:
            self.setCurrentWidget(own[-1] if own else self.new())
        return self.bring_up()

    def bring_up(self) -> "Editor":
        editor = self.editor or self.new()
        self.setCurrentWidget(editor)
        editor.setFocus()
        return editor

    def open_file(self, path: Path) -> None:
        path = path.absolute()
        if already := next((editor for editor in self.editors if editor.path == path), None):
            already.look_at_disk()
            self.setCurrentWidget(already)
        else:
            text = read_exactly(str(path))
            self.add(Draft(path.name, editable(text), text, str(path), dialect=likely_dialect(path.name, text)))

    def untie(self, editor: "Editor") -> None:
        editor.untie()
        self._turned()

    async def save(self, editor: "Editor", elsewhere: bool = False) -> bool:
        path = editor.path
        if elsewhere or not path:
            path = await choose_save_path(self, str(path or editor.name))
        elif editor.differs_on_disk:
            question = f"{editor.name} has changed on disk since you opened it."
            path = path if await confirm(self, question, "Saving replaces those changes.", "Overwrite") else None
        if path:
            editor.save(path)
            self.keep_drafts()
        return path is not None

    async def close_editor(self, editor: "Editor") -> None:
        if editor.unsaved and (editor.path or editor.view.text.strip()):
            answer = await self._ask_to_save(editor)
            if answer != _Button.Discard and not (answer == _Button.Save and await self.save(editor)):
                return
        elif editor.draft.results:
            consequence = "The results that you edited are lost."
            if not await confirm(self, f"Close {editor.name}?", consequence, "Discard"):
                return
        self._latest = None if self._latest is editor else self._latest
        self.removeTab(self.indexOf(editor))
        self._drafts.discard(editor.draft.id)
        editor.shut()
        self._turned()

    def keep_drafts(self) -> None:
        self._autosave.stop()
        try:
            for editor in self.editors:
                self._drafts.keep(editor.draft)
            self._draft_trouble = ""
        except InspectorError as error:
            if str(error) != self._draft_trouble:  # not again for every key
                self._draft_trouble = str(error)
                self._context.report(error)

    def restore_drafts(self) -> None:
        drafts, unreadable = self._drafts.claim()
        for draft in drafts:
            self.add(draft).look_at_disk()
        if unreadable:
            self._context.failed.emit(f"A script that was open could not be restored. It is in {unreadable[0]}.")

    def shut(self) -> None:
        """The window has closed, so its drafts are the next one's."""
        self.keep_drafts()
        self._drafts.release()
        self._watch.stop()
        self.target.serve(False, None)
        for editor in self.editors:
            editor.problems.stop()

    def add(self, draft: Draft) -> "Editor":
        from inspector.ui.editor.editor import Editor

        editor = Editor(self._context, self.target, self.editor_actions, draft)
        close = tool_button("Close script", lambda: self._context.start(self.close_editor(editor)))
        close.setStyleSheet("padding: 0")
        close.setIconSize(QSize(12, 12))
        close.setFixedSize(16, 16)
        self.tabBar().setTabButton(self.addTab(editor, ""), _RIGHT, row(close, margins=(0, 0, 4, 0)))
        editor.changed.connect(self._changed)
        editor.chooser.currentIndexChanged.connect(self._turned)
        editor.options.changed.connect(self._turned)
        self._changed()
        self.editor_opened.emit(editor)
        self.setCurrentWidget(editor)
        editor.setFocus()
        return editor

    async def _ask_to_save(self, editor: "Editor") -> int:
        text = visible(f"Save {editor.name} before closing it?\n\nWhat you have run stays in its session.")
        box = QMessageBox(QMessageBox.Icon.NoIcon, "Close", text, _Button.Save | _Button.Discard | _Button.Cancel, self)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.button(_Button.Discard).setText("Discard")
        box.setDefaultButton(_Button.Save)
        return await answer_of(box)

    def _turned(self) -> None:
        self._latest = self.front_editor or self._latest
        if editor := self.editor:
            on_record = bool(editor.draft.cell) and not editor.options.is_live
            self.target.serve(True, editor.session, editor.dialect, on_record)
        else:
            self.target.serve(False, None)
        self.editors_changed.emit()

    def _changed(self) -> None:
        self._relabel()
        if not self._autosave.isActive():  # else steady typing would put it off for ever
            self._autosave.start()

    def _look_at_disk(self) -> None:
        for editor in self.editors:
            editor.look_at_disk()

    def _relabel(self) -> None:
        for editor in self.editors:
            index = self.indexOf(editor)
            title = one_line(editor.name, _MAX_NAME).replace("&", "&&") + " •" * editor.unsaved
            if title != self.tabText(index):
                self.setTabText(index, title)
            self.setTabToolTip(index, tooltip(str(editor.path or editor.name) + "\nNot saved" * editor.unsaved))
            for close in self.tabBar().tabButton(index, _RIGHT).findChildren(QToolButton):
                close.setIcon(self._context.theme.icon("close", "muted"))
