"""Watches for the cell that a run from an editor becomes, and marks in that editor where it failed."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtGui import QTextCursor

from inspector.timeline.records import Entry, Kind
from inspector.timeline.values import Site, Status
from inspector.ui.context import WindowContext

if TYPE_CHECKING:
    from inspector.ui.editor.editor import Editor


class RunWatcher(QObject):
    def __init__(self, context: WindowContext, editor: "Editor", session: str, source: str, place: QTextCursor) -> None:
        """It replaces the editor's last one."""
        for earlier in editor.findChildren(RunWatcher):
            earlier.finish()
        super().__init__(editor)
        self._reader = context.reader
        self._editor = editor
        self._session = session
        self._source = source
        self._place = place
        self._text = place.selectedText()
        self._known = {row.id for row in context.reader.outline(session)}
        self._cell: int | None = None
        self._watching = context.database_changed.connect(self._look)
        editor.problems.show_failure(None)

    def look_at_all(self) -> None:
        """For a run that has ended already."""
        self._known.clear()
        self._look()

    def finish(self) -> None:
        QObject.disconnect(self._watching)
        self.deleteLater()

    def _look(self) -> None:
        from inspector.script.assist.diagnostics import token_at

        if self._cell is None:
            new = [row.id for row in self._reader.outline(self._session) if row.id not in self._known]
            self._known.update(new)
            cells = (entry for entry in self._reader.entries_by_id(new) if entry.kind == Kind.CELL)
            self._cell = next((cell.id for cell in cells if self._reader.text(cell.body) == self._source), None)
        cell = self._reader.entry(self._cell) if self._cell else None
        if not cell or cell.status == Status.RUNNING:
            return
        self.finish()
        if cell.status == Status.FAILED and self._place.selectedText() == self._text and (site := self._site(cell)):
            start, end = token_at(self._text.replace("\u2029", "\n"), site)
            offset = self._place.selectionStart()
            self._editor.problems.show_failure(self._editor.view.span(offset + start, offset + end), cell.failure or "")

    def _site(self, cell: Entry) -> Site | None:
        """A tool rejects with a string, which has no stack. The call that gave it is the place."""
        if cell.site:
            return cell.site
        calls = self._reader.entries(self._session, [Kind.CALL], cell.id)
        return next((call.site for call in calls if call.error and call.error == cell.error), None)
