"""The selected cell's script, with the selected event's call and the cell's error marked."""

import asyncio
import re

from PySide6.QtGui import QAction, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QTextEdit

from inspector.script.formatting import Formatted, format_script, is_cramped
from inspector.script.positions import Positions
from inspector.script.syntax import call_span, parse
from inspector.timeline.records import Entry
from inspector.timeline.text import one_line, visible
from inspector.timeline.values import Site
from inspector.ui.desk import Desk
from inspector.ui.pane import Pane
from inspector.ui.scripts.code_view import CodeView
from inspector.ui.widgets import ElidedLabel, Label, action_button, column, row, strip

_MAX_SHOWN = 200_000
_LINE_END = re.compile("\r\n|[\r\u2028\u2029]")
_TOKEN = re.compile(r"[\w$]+|\S")


class ScriptPane(Pane):
    def __init__(self, desk: Desk, show_original: QAction) -> None:
        self.view = CodeView(desk.theme, "The selected cell's script")
        self.view.setReadOnly(True)
        self.heading, self._show_original = ElidedLabel(role="strong"), show_original
        self.error, self._note = Label(role="failure", wrap=True), Label(role="note", wrap=True)
        self._original_button = action_button(show_original)
        self._source: object = None
        self._shown: object = None
        self._script, self._tree = Formatted("", ""), parse("")
        self._original, self._displayed = Positions(""), Positions("")
        self.buttons = row(margins=(0, 0, 0, 0))
        top = strip(self.heading, self._original_button, None, self.buttons)
        super().__init__(desk, column(top, self.view, self._note, self.error))
        show_original.toggled.connect(self.invalidate)

    def offer(self, actions: list[QAction]) -> None:
        layout = self.buttons.layout()
        assert layout
        for action in actions:
            layout.addWidget(action_button(action))

    async def load(self) -> str | None:
        session, cell, selected = self.selection.session, self.selection.cell, self.selection.entry
        if not (session and cell and selected):
            return "Select a cell in the timeline to see its script."
        source = session.id, cell.body, self._show_original.isChecked()
        if source != self._source:
            await self._show_source(self.reader.text(cell.body) or "")
            self._source = source
        formatted = self._script.text != self._script.original
        self.heading.setText(f"Cell {self.selection.cell_numbers.get(cell.id, '')}{', formatted' * formatted}")
        failure = cell.details.get("failure", "")
        place = (
            f"Line {cell.site.line}, column {cell.site.column}{' of the original' * formatted}: " if cell.site else ""
        )
        self.error.show_text(place + one_line(failure) if failure else "")
        focus = self._mark(cell, selected)
        shown = source, selected.id, selected.site, cell.site
        if shown != self._shown and focus is not None:
            self.view.setTextCursor(self._cursor(focus, focus))
        self._shown = shown
        return None

    async def _show_source(self, source: str) -> None:
        # One line end for each that V8 counts, so that its lines and columns hold in the widget.
        code = visible(_LINE_END.sub("\n", source[:_MAX_SHOWN]))
        cramped = is_cramped(code)
        wanted = cramped and not self._show_original.isChecked()
        self._script = await asyncio.to_thread(format_script, code) if wanted else Formatted(code, code)
        self._original, self._displayed, self._tree = Positions(code), Positions(self._script.text), parse(code)
        self.view.set_code(self._script.text)
        self._original_button.setVisible(cramped and (not wanted or self._script.text != code))
        self._note.show_text(f"Only the first {_MAX_SHOWN:,} characters are shown." * (len(source) > _MAX_SHOWN))

    def _mark(self, cell: Entry, selected: Entry) -> int | None:
        """Returns where to look."""
        marks, theme = [], self.desk.theme
        if selected is not cell and selected.site:
            style = QTextCharFormat()
            style.setBackground(theme.color("mark"))
            call = call_span(self._tree, self._original.offset_of_site(selected.site))
            marks.append(self._selection(call or self._token(selected.site), style))
        if cell.site:
            style = QTextCharFormat()
            style.setBackground(theme.color("error_surface"))
            style.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
            style.setUnderlineColor(theme.color("error"))
            marks.append(self._selection(self._token(cell.site), style))
        self.view.set_marks("selection", marks)
        return marks[0].cursor.selectionStart() if marks else None

    def _token(self, site: Site) -> tuple[int, int]:
        code, positions = self._script.original, self._original
        index = positions.index_of_offset(positions.offset_of_site(site))
        token = _TOKEN.search(code, min(index, max(len(code.rstrip()) - 1, 0)))
        start, end = token.span() if token else (0, 0)
        return positions.offset_of_index(start), positions.offset_of_index(end)

    def _cursor(self, start: int, end: int) -> QTextCursor:
        cursor = QTextCursor(self.view.document())
        cursor.setPosition(start)
        cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
        return cursor

    def _selection(self, span: tuple[int, int], style: QTextCharFormat) -> QTextEdit.ExtraSelection:
        """The span is in offsets of the original."""
        start, end = map(self._original.index_of_offset, span)
        moved = self._script.index_in_text(start), self._script.index_in_text(max(end - 1, 0)) + 1
        selection = QTextEdit.ExtraSelection()
        selection.cursor = self._cursor(
            *(min(self._displayed.offset_of_index(index), self._displayed.length) for index in moved)
        )
        selection.format = style
        return selection
