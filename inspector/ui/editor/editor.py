"""One open script: its text, its file, and the bars around it."""

import html
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QPoint, Signal
from PySide6.QtGui import QAction, QHelpEvent, QShowEvent
from PySide6.QtWidgets import QToolTip, QWidget

from inspector.errors import InspectorError
from inspector.script.assist.completion import explain
from inspector.script.dialects.description import describe
from inspector.script.files import editable, read_exactly, without_bom, written_like
from inspector.timeline.debugging import Choice, Decision
from inspector.timeline.text import one_line, to_bytes, visible
from inspector.timeline.values import Dialect
from inspector.ui.context import WindowContext
from inspector.ui.editor.cells.run_options import RunOptions
from inspector.ui.editor.completer import Completer
from inspector.ui.editor.dialect_chooser import HINTS, DialectChooser
from inspector.ui.editor.drafts import Draft
from inspector.ui.editor.edit_view import EditView
from inspector.ui.editor.find_bar import FindBar
from inspector.ui.editor.key_handler import KeyHandler
from inspector.ui.editor.problems import ProblemBar
from inspector.ui.editor.session_mocks import in_words
from inspector.ui.editor.suggestion_list import shortened
from inspector.ui.editor.target import RunTarget
from inspector.ui.widgets.basic import ElidedLabel, Label, action_button, row, stack_in, strip, tool_button
from inspector.ui.widgets.dialogs import save_file
from inspector.workbench.control.debugging import Rerun

_MAX_HELP_LINES = 32


class Editor(QWidget):
    changed = Signal()  # anything that its draft holds

    def __init__(self, context: WindowContext, target: RunTarget, actions: list[QAction], draft: Draft) -> None:
        super().__init__()
        self._context = context
        self._target = target
        self._draft = draft
        self._stamp: object = None
        self._on_disk: str | None = None  # the file's text, while it is not what this was opened from
        view = self.view = EditView(context.theme, "Script editor", draft.code)
        self.chooser = DialectChooser(Dialect(draft.dialect))
        self._show_dialect()
        view.document().setModified(draft.unsaved)
        self.key_handler = KeyHandler(view)
        self.completer = Completer(view, self.key_handler, target)
        self.finder, self.problems = FindBar(view), ProblemBar(context, view, target, self.completer)
        self.target = ElidedLabel(role="muted")
        self.mocked = Label(role="note")
        self.disk_note = ElidedLabel()
        self.mocked.setStyleSheet("padding: 1px 6px; border-radius: 4px")
        self.mocked.setFixedHeight(self.fontMetrics().height() + 4)
        self.reload_button, self.keep_button = tool_button("Reload", self.reload), tool_button("Keep mine", self.keep)
        self.disk_bar = row(self.disk_note, None, self.reload_button, self.keep_button, role="notice")
        buttons = [action_button(action, labelled=False) for action in actions]  # the toolbar has their names
        self.options = RunOptions()
        top = strip(self.chooser, self.options, self.target, self.mocked, None, *buttons)
        stack_in(self, top, self.disk_bar, self.finder, view, self.problems)
        (self.chooser if draft.cell else self.options).hide()
        self.disk_bar.hide()
        self.setFocusProxy(view)
        view.viewport().installEventFilter(self)
        self.chooser.currentIndexChanged.connect(self._take_dialect)
        self.chooser.activated.connect(lambda: view.setFocus())
        view.edited.connect(self.changed)
        view.modificationChanged.connect(self.changed)
        target.changed.connect(self._update_target)
        context.selection.session_changed.connect(self._update_target)
        self._update_target()

    @property
    def draft(self) -> Draft:
        return replace(self._draft, code=self.view.text, unsaved=self.unsaved)

    @property
    def name(self) -> str:
        return self._draft.name

    @property
    def path(self) -> Path | None:
        return Path(self._draft.path) if self._draft.path else None

    @property
    def file_name(self) -> str | None:
        return self.name if self._draft.path else None

    @property
    def session(self) -> str | None:
        return self._draft.session

    @property
    def dialect(self) -> Dialect:
        return self.chooser.dialect

    @property
    def unsaved(self) -> bool:
        return self.view.document().isModified()

    @property
    def source(self) -> str:
        """What runs. A text widget cannot hold every line end, so these come from the original."""
        return without_bom(written_like(self._draft.original, self.view.text))

    @property
    def cell_edit(self) -> Rerun | None:
        """What the user has changed of a recorded cell: its script, if they edited that, and its calls' results."""
        draft = self._draft
        if not (draft.session and draft.cell):
            return None
        source = None if self.view.text == draft.cell_script else self.source
        results = {call: Decision(Choice.ANSWER, result) for call, result in draft.results.items()}
        return Rerun(draft.session, draft.cell, self.options.onward.isChecked(), source, results, by_order=True)

    @property
    def differs_on_disk(self) -> bool:
        self.look_at_disk()
        return self._on_disk is not None

    def set_result(self, call: str, result: str | None) -> None:
        """Without a result, the call has its recorded one again."""
        results = {key: kept for key, kept in self._draft.results.items() if key != call}
        if result is not None:
            results[call] = result
        self._draft = replace(self._draft, results=results)
        self.changed.emit()

    def untie(self) -> None:
        self._draft = replace(self._draft, session=None)
        self.changed.emit()

    def save(self, path: Path) -> None:
        text = written_like(self._draft.original, self.view.text)
        save_file(path, to_bytes(text))
        self._draft = replace(self._draft, name=path.name, path=str(path))
        self._agree(text, unsaved=False)

    def look_at_disk(self) -> None:
        """A script with no edits follows its file."""
        if not (path := self.path):
            return
        try:
            status = path.stat()
            stamp: object = status.st_mtime_ns, status.st_size, status.st_ino
        except OSError as error:
            stamp = error.errno
        if stamp == self._stamp:
            return
        self._stamp = stamp
        self._on_disk = None
        try:
            text = read_exactly(str(path))
        except InspectorError as error:
            self.view.document().setModified(True)
            self._note(f"The file can no longer be read. {error}")
            return
        if text == self._draft.original:
            self.disk_bar.hide()
            return
        self._on_disk = text
        if self.unsaved:
            self._note(f"{one_line(self.name, 40)} has changed on disk.")
        else:
            self.reload()

    def reload(self) -> None:
        if (text := self._on_disk) is not None:
            self.view.replace_code(editable(text))
            self._agree(text, unsaved=False)

    def keep(self) -> None:
        self._agree(self._draft.original if self._on_disk is None else self._on_disk, unsaved=True)

    def explain_at(self, offset: int, place: QPoint) -> None:
        view = self.view
        index = view.positions.index_of_offset(offset)
        meaning = explain(view.text, index, self._target.vocabulary) if view.assisted else ""
        text = "\n\n".join(filter(None, [*(one.message for one in self.problems.at(offset)), meaning]))
        escaped = html.escape(visible(shortened(text, _MAX_HELP_LINES)))
        prose, opening, code = escaped.partition("declare const tools:")
        escaped = f"{prose}<tt>{opening}{code}</tt>"
        QToolTip.showText(place, text and f"<p style='white-space: pre-wrap'>{escaped}</p>", view)

    def explain_at_cursor(self) -> None:
        view = self.view
        self.explain_at(view.textCursor().position(), view.viewport().mapToGlobal(view.cursorRect().bottomLeft()))

    def shut(self) -> None:
        self.problems.stop()
        self.completer.dismiss()
        self.completer.popup.setParent(self)
        self.deleteLater()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.ToolTip or not isinstance(event, QHelpEvent):
            return False
        cursor = self.view.cursorForPosition(event.pos())
        if self.view.cursorRect(cursor).adjusted(-8, 0, 8, 0).contains(event.pos()):
            self.explain_at(cursor.position(), event.globalPos())
        return True

    def showEvent(self, event: QShowEvent) -> None:
        self.problems.check_soon()
        self._update_target()

    def _take_dialect(self) -> None:
        name = self.name if self.path else Path(self.name).stem + describe(self.dialect).suffix
        self._draft = replace(self._draft, dialect=self.dialect, name=name)
        self._show_dialect()
        self.problems.show_failure(None)
        self.problems.check_soon()
        self.changed.emit()

    def _show_dialect(self) -> None:
        self.view.setPlaceholderText(HINTS[self.dialect])
        self.view.highlighter.use(self.dialect)

    def _note(self, text: str) -> None:
        self.disk_note.setText(text)
        self.reload_button.setVisible(self._on_disk is not None)
        self.disk_bar.show()

    def _agree(self, on_disk: str, unsaved: bool) -> None:
        self._draft = replace(self._draft, original=on_disk)
        self._on_disk = None
        self.view.document().setModified(unsaved)
        self.disk_bar.hide()
        self.changed.emit()

    def _update_target(self) -> None:
        session = self._target.session
        selected = self._context.selection.session
        if self._draft.cell:
            origin = self._context.reader.session(self.session or "")
            self.target.setText(f"of “{origin.title}”" if origin else "Its session was deleted")
            self.target.setVisible(not (origin and selected and origin.id in (selected.id, selected.parent)))
            self.mocked.hide()
            return
        if not session:
            self.target.setText("Its session was deleted" if self.session else "Runs in a new session")
        else:
            here = selected and selected.id == session.id
            self.target.setText("Runs in this session" if here else f"Runs in “{session.title}”")
        self.mocked.show_text(in_words(self._target.mocks) if session else "")
