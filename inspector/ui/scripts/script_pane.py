"""The selected cell's script, with the selected event's call and the cell's error marked."""

import re

from PySide6.QtGui import QAction, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QTextEdit

from inspector.script.positions import Positions
from inspector.script.syntax import call_span, parse
from inspector.timeline.records import Entry
from inspector.timeline.text import one_line, visible
from inspector.timeline.values import Site
from inspector.ui.desk import Desk
from inspector.ui.pane import Pane
from inspector.ui.scripts.code_view import CodeView
from inspector.ui.widgets import ElidedLabel, Label, action_button, column, strip

_MAX_SHOWN = 200_000
_LINE_END = re.compile("\r\n|[\r\u2028\u2029]")
_TOKEN = re.compile(r"[\w$]+|\S")


class ScriptPane(Pane):
    def __init__(self, desk: Desk, cell_actions: list[QAction]) -> None:
        self.view = CodeView(desk.theme, "The selected cell's script")
        self.view.setReadOnly(True)
        self.heading = ElidedLabel(role="strong")
        self.error, self._note = Label(role="failure", wrap=True), Label(role="note", wrap=True)
        self._source: object = None
        self._shown: object = None
        self._code, self._positions, self._tree = "", Positions(""), parse("")
        super().__init__(
            desk,
            column(strip(self.heading, None, *map(action_button, cell_actions)), self.view, self._note, self.error),
        )

    async def load(self) -> str | None:
        session, cell, selected = self.selection.session, self.selection.cell, self.selection.entry
        if not (session and cell and selected):
            return "Select a cell in the timeline to see its script."
        self.heading.setText(f"Cell {self.selection.cell_numbers.get(cell.id, '')}")
        if (session.id, cell.body) != self._source:
            self._source = session.id, cell.body
            self._show_source(self.reader.text(cell.body) or "")
        failure = cell.details.get("failure", "")
        place = f"Line {cell.site.line}, column {cell.site.column}: " if cell.site else ""
        self.error.show_text(place + one_line(failure) if failure else "")
        focus = self._mark(cell, selected)
        shown = (session.id, cell.body, selected.id, selected.site, cell.site)
        if shown != self._shown and focus is not None:
            self.view.setTextCursor(self._cursor(focus, focus))
        self._shown = shown
        return None

    def _show_source(self, source: str) -> None:
        # One line end for each that V8 counts, so that its lines and columns hold in the widget.
        self._code = visible(_LINE_END.sub("\n", source[:_MAX_SHOWN]))
        self._positions, self._tree = Positions(self._code), parse(self._code)
        self.view.set_code(self._code)
        self._note.show_text(f"Only the first {_MAX_SHOWN:,} characters are shown." * (len(source) > _MAX_SHOWN))

    def _mark(self, cell: Entry, selected: Entry) -> int | None:
        """Returns where to look."""
        marks, focus, theme = [], None, self.desk.theme
        if selected is not cell and selected.site:
            focus = self._positions.offset_of_site(selected.site)
            style = QTextCharFormat()
            style.setBackground(theme.color("mark"))
            marks.append(self._selection(call_span(self._tree, focus) or self._token(selected.site), style))
        if cell.site:
            style = QTextCharFormat()
            style.setBackground(theme.color("error_surface"))
            style.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
            style.setUnderlineColor(theme.color("error"))
            token = self._token(cell.site)
            marks.append(self._selection(token, style))
            focus = token[0] if focus is None else focus
        self.view.setExtraSelections(marks)
        return focus

    def _token(self, site: Site) -> tuple[int, int]:
        index = self._positions.index_of_offset(self._positions.offset_of_site(site))
        last = len(self._code.rstrip())
        token = _TOKEN.search(self._code, min(index, max(last - 1, 0)))
        start, end = token.span() if token else (0, 0)
        return self._positions.offset_of_index(start), self._positions.offset_of_index(end)

    def _cursor(self, start: int, end: int) -> QTextCursor:
        cursor = QTextCursor(self.view.document())
        cursor.setPosition(start)
        cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
        return cursor

    def _selection(self, span: tuple[int, int], style: QTextCharFormat) -> QTextEdit.ExtraSelection:
        selection = QTextEdit.ExtraSelection()
        selection.cursor, selection.format = self._cursor(*span), style
        return selection
