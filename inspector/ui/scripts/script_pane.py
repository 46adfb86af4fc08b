"""The selected cell's script, with the selected event's call and the cell's error marked."""

import asyncio
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction, QTextCharFormat
from PySide6.QtWidgets import QSizePolicy

from inspector.script.assist.formatting import is_cramped
from inspector.script.dialects.description import describe
from inspector.timeline.records import Entry
from inspector.timeline.text import one_line
from inspector.timeline.values import Dialect
from inspector.ui.context import WindowContext
from inspector.ui.panes.pane import Pane
from inspector.ui.scripts.code_view import CodeView
from inspector.ui.scripts.shown_script import MAX_SHOWN, ShownScript
from inspector.ui.values.text_finder import TextFinder
from inspector.ui.widgets.basic import ElidedLabel, Label, action_button, column, row, strip


class ScriptPane(Pane):
    """A read-only view of the selected cell's script."""

    follows_entry = True

    loaded = Signal()

    def __init__(self, context: WindowContext, show_original: QAction) -> None:
        self.view = CodeView(context.theme, "The selected cell's script")
        self.view.make_read_only()
        self.heading = ElidedLabel(role="strong")
        self.heading.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.form = ElidedLabel(role="muted")
        self.form.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._show_original = show_original
        self.error = Label(role="failure", wrap=True)
        self._note = Label(role="note", wrap=True)
        self._original_button = action_button(show_original)
        self.shown = ShownScript("")
        self.cell = ("", "")  # its session and key
        self._source: object = None
        self._focused: object = None
        self.finder = TextFinder(context.theme)
        self.buttons = row(margins=(0, 0, 0, 0))
        top = strip(self.heading, self.form, self._original_button, self.buttons)
        self.buttons.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        super().__init__(context, column(top, self.finder, self.view, self._note, self.error))
        self.finder.serve(self)
        self.setFocusProxy(self.view)
        show_original.toggled.connect(self.invalidate)

    def offer(self, actions: list[QAction]) -> None:
        layout = self.buttons.layout()
        assert layout
        for action in actions:
            layout.addWidget(action_button(action))

    async def load(self) -> str | None:
        session = self.selection.session
        cell = self.selection.cell
        selected = self.selection.entry
        if not (session and cell and selected):
            return "Select a cell in the timeline to see its script."
        source = session.id, cell.body, cell.dialect, self._show_original.isChecked()
        if source != self._source:
            await self._show_source(self.reader.text(cell.body) or "", cell.dialect)
            self._source = source
        formatted = self.shown.text != self.shown.code
        heading = f"Cell {self.selection.cell_numbers.get(cell.id, '')}"
        if cell.file:
            heading += f", {one_line(cell.file, 40)}"
        if cell.dialect != Dialect.CODEX:
            heading += f", {describe(cell.dialect).title}"
        self.form.setText("formatted" if formatted else "")
        self.heading.setText(heading)
        failure = cell.failure or ""
        place = ""
        if cell.site:
            site = self.shown.shown_site(cell.site)
            place = f"Line {site.line}, column {site.column}: "
        self.error.show_text(place + one_line(failure) if failure else "")
        focus = self._mark(cell, selected)
        focused = source, selected.id, selected.site, cell.site
        if focused != self._focused and focus is not None:
            self.view.setTextCursor(self.view.cursor_over(focus, focus))
        self._focused = focused
        self.cell = (session.id, cell.key)
        self.loaded.emit()
        return None

    async def _show_source(self, source: str, dialect: Dialect) -> None:
        description = describe(dialect)
        cramped = description.language == "javascript" and is_cramped(source[:MAX_SHOWN])
        wanted = cramped and not self._show_original.isChecked()
        show = partial(ShownScript, source, wanted, dialect)
        self.shown = await asyncio.to_thread(show) if wanted else show()
        self.view.highlighter.use(dialect)
        self.view.set_code(self.shown.text)
        self._original_button.setVisible(cramped and (not wanted or self.shown.text != self.shown.code))
        cut = f"Only the first {MAX_SHOWN:,} characters are shown." if len(source) > MAX_SHOWN else ""
        self._note.show_text(" ".join(filter(None, [description.obstacle, cut])))

    def _mark(self, cell: Entry, selected: Entry) -> int | None:
        """Returns where to look."""
        marks = []
        theme = self.context.theme
        if selected is not cell and selected.site:
            style = QTextCharFormat()
            style.setBackground(theme.color("mark"))
            marks.append(self.view.mark(self.shown.call_at(selected.site), style))
        if cell.site:
            style = QTextCharFormat()
            style.setBackground(theme.color("error_surface"))
            style.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
            style.setUnderlineColor(theme.color("error"))
            marks.append(self.view.mark(self.shown.token_at(cell.site), style))
        self.view.set_marks("selection", marks)
        return marks[0].cursor.selectionStart() if marks else None
