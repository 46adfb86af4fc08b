"""Breakpoints in a code view: shown in its gutter, set by a click or a key, and carried along as the text is edited."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QObject, QTimer
from PySide6.QtGui import QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QWidget

from inspector.errors import InspectorError
from inspector.timeline.breakpoints import Breakpoint, Trigger
from inspector.timeline.text import one_line
from inspector.ui.context import WindowContext
from inspector.ui.debugger.breakpoint_store import BreakpointStore
from inspector.ui.scripts.code_view import CodeView, GutterIcon
from inspector.ui.scripts.shown_script import ShownScript
from inspector.ui.widgets.dialogs import ask_text


async def ask_condition(
    context: WindowContext, breakpoint_store: BreakpointStore, parent: QWidget, old: Breakpoint | None, new: Breakpoint
) -> None:
    condition: str | None = new.condition
    prompt = "Pause only when this is true (empty for always)"
    while (condition := await ask_text(parent, "Breakpoint condition", prompt, condition or "")) is not None:
        try:
            return breakpoint_store.swap(filter(None, [old]), [replace(new, condition=condition.strip())])
        except InspectorError as error:
            context.failed.emit(str(error))
    return None


class Margin(QObject):
    def __init__(
        self,
        context: WindowContext,
        breakpoint_store: BreakpointStore,
        view: CodeView,
        shown: Callable[[], ShownScript],
    ) -> None:
        super().__init__(view)
        self.view = view
        self.shown = shown
        self._context = context
        self._breakpoint_store = breakpoint_store
        self._placed: dict[Breakpoint, QTextCursor] = {}
        self._edited = QTimer(self, singleShot=True, interval=400)
        self._edited.timeout.connect(self.catch_up)
        view.gutter_clicked.connect(self._clicked)
        breakpoint_store.changed.connect(self.redraw)
        context.theme.changed.connect(self.redraw)
        if not view.isReadOnly():
            view.document().contentsChange.connect(self._edited.start)
        self.redraw()

    @property
    def has_breakpoints(self) -> bool:
        return bool(self._placed)

    def redraw(self) -> None:
        if self._edited.isActive() and self._placed:
            return  # the cursors know better than the book, until it has caught up
        items = [one for one in self._breakpoint_store.breakpoints.items if one.trigger == Trigger.STATEMENT]
        shown = self.shown() if items else None
        self._placed = {
            one: self.view.cursor_over(*shown.token_at(one.site))
            for one in items
            if shown and one.site and one.target == shown.digest
        }
        style = QTextCharFormat()
        style.setUnderlineStyle(QTextCharFormat.UnderlineStyle.SingleUnderline)
        style.setUnderlineColor(self._context.theme.color("breakpoint"))
        spans = [(cursor.selectionStart(), cursor.selectionEnd()) for cursor in self._placed.values()]
        self.view.set_marks("breakpoints", [self.view.mark(span, style) for span in spans])
        signs = [
            GutterIcon(cursor, _icon(one), "breakpoint" if one.enabled else "faint")
            for one, cursor in self._placed.items()
        ]
        self.view.set_signs("breakpoints", signs)

    def catch_up(self) -> None:
        """A breakpoint belongs to a text, so after an edit it moves to the new one."""
        self._edited.stop()
        if self._placed and (shown := self.shown()).digest != next(iter(self._placed)).target:
            moved = [
                replace(one, target=shown.digest, site=shown.site_at(cursor.selectionStart()))
                for one, cursor in self._placed.items()
            ]
            self._breakpoint_store.swap(self._placed, moved)
        self.redraw()

    def toggle(self) -> None:
        old, new = self._at(self.view.textCursor().position())
        self._breakpoint_store.swap(filter(None, [old]), [] if old else [new])

    async def edit_condition(self) -> None:
        old, new = self._at(self.view.textCursor().position())
        await ask_condition(self._context, self._breakpoint_store, self.view, old, old or new)

    def _clicked(self, start: int, end: int) -> None:
        self.catch_up()
        on_the_line = [one for one, cursor in self._placed.items() if start <= cursor.selectionStart() <= end]
        self._breakpoint_store.swap(on_the_line, [] if on_the_line else [self._at(start, end)[1]])

    def _at(self, position: int, line_end: int | None = None) -> tuple[Breakpoint | None, Breakpoint]:
        """The breakpoint on the statement at a position, if it has one, and a new one for it."""
        self.catch_up()
        shown = self.shown()
        program = shown.program
        site = shown.site_at(position)
        if program.obstacle:
            raise InspectorError(f"This script cannot take breakpoints on statements, because {program.obstacle}.")
        last = program.offset(shown.site_at(line_end)) if line_end is not None else -1
        starting = (number for number, one in enumerate(program.statements) if program.offset(site) <= one.start < last)
        if (number := next(starting, program.statement_for(site))) is None:
            raise InspectorError("There is no statement at that place, or after it.")
        statement = program.statements[number]
        start, end = map(program.positions.index_of_offset, (statement.start, statement.head_end))
        new = Breakpoint(
            Trigger.STATEMENT, shown.digest, program.site(statement.start), label=one_line(program.code[start:end], 80)
        )
        return next((one for one in self._placed if one.site and program.statement_for(one.site) == number), None), new


def _icon(breakpoint_: Breakpoint) -> str:
    if not breakpoint_.enabled:
        return "circle"
    return "debug-breakpoint-conditional" if breakpoint_.condition else "circle-filled"
