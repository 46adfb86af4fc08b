"""Underlines what is wrong with a script, and where its last run failed. A bar under the text says why."""

import asyncio
from typing import Any, NamedTuple

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent, QTextCursor
from PySide6.QtWidgets import QFrame

from inspector.errors import InspectorError
from inspector.script.assist.diagnostics import Problem, diagnose
from inspector.timeline.text import one_line
from inspector.ui.context import WindowContext
from inspector.ui.editor.completer import Completer
from inspector.ui.editor.edit_view import EditView
from inspector.ui.editor.target import RunTarget
from inspector.ui.widgets.basic import Label, restyle, row, stack_in, tool_button
from inspector.workbench.control.authoring import Compile, CompileFault

_PAUSE_MS = 450


class Marked(NamedTuple):
    cursor: QTextCursor
    severity: str  # of a Problem, or "failure"
    message: str

    def holds(self, offset: int) -> bool:
        return self.cursor.selectionStart() <= offset <= self.cursor.selectionEnd()


class ProblemBar(QFrame):
    def __init__(self, context: WindowContext, view: EditView, target: RunTarget, completer: Completer) -> None:
        super().__init__()
        self._context = context
        self._view = view
        self._target = target
        self._completer = completer
        self._found: list[Marked] = []
        self._failure: Marked | None = None
        self._compiled: tuple[Compile, CompileFault | None] = Compile(""), None
        self._checking: asyncio.Task[Any] | None = None
        self._checked: object = None
        self.label, self._next = Label(wrap=True), tool_button("Go to the next problem (F8)", self.go_to_next)
        line = row(self.label, self._next)
        self.label.setSizePolicy(view.sizePolicy().horizontalPolicy(), self.label.sizePolicy().verticalPolicy())
        stack_in(self, line)
        self.hide()
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._check_now)
        view.edited.connect(self._edited)
        view.cursorPositionChanged.connect(self._say)
        target.changed.connect(self.check_soon)
        context.theme.changed.connect(self._draw)

    @property
    def problems(self) -> list[Marked]:
        """A failure that was foreseen is listed once, in the words that explain it."""
        failure = self._failure
        foreseen = failure and any(
            one.cursor.selectionStart() == failure.cursor.selectionStart() for one in self._found
        )
        return [failure, *self._found] if failure and not foreseen else self._found

    @property
    def settled(self) -> bool:
        return not self._pause.isActive() and not self._checking

    def at(self, offset: int) -> list[Marked]:
        return [one for one in self.problems if one.holds(offset)]

    def check_soon(self) -> None:
        self._pause.start()

    def show_failure(self, place: QTextCursor | None, message: str = "") -> None:
        self._failure = Marked(place, "failure", message) if place else None
        self._draw()

    def go_to_next(self) -> None:
        starts = sorted(one.cursor.selectionStart() for one in self.problems)
        here = self._view.textCursor().position()
        if starts:
            self._view.go_to(next((start for start in starts if start > here), starts[0]))

    def stop(self) -> None:
        self._pause.stop()
        if self._checking:
            self._checking.cancel()

    def showEvent(self, event: QShowEvent) -> None:
        self._view.ensureCursorVisible()

    def _edited(self) -> None:
        self._checked = None
        self._pause.start()
        if self._failure:
            self.show_failure(None)

    def _check_now(self) -> None:
        if self._checking or self._completer.is_open:  # half a name is no mistake
            self._pause.start()
        elif self._view.isVisible():
            self._checking = self._context.start(self._check())

    async def _check(self) -> None:
        source = self._view.text
        try:
            vocabulary = await self._target.current()
            if (source, vocabulary) == self._checked:
                return
            problems: list[Problem] = []
            if source.strip() and self._view.assisted:
                fault = await self._compile(Compile(source, vocabulary.dialect))
                verdict = (fault.message, fault.site) if fault else None
                problems = await asyncio.to_thread(diagnose, source, verdict, vocabulary)
            if source == self._view.text:
                self._checked = source, vocabulary
                self._found = [Marked(self._view.span(one.start, one.end), *one[2:]) for one in problems]
                self._draw()
        finally:
            self._checking = None

    async def _compile(self, command: Compile) -> CompileFault | None:
        if command != self._compiled[0]:
            try:
                self._compiled = command, await self._context.control.send(command)
            except InspectorError:  # no worker starts: a run will say why
                return None
        return self._compiled[1]

    def _draw(self) -> None:
        marks = []
        for one in self.problems:
            color = "warning" if one.severity == "warning" else "error"
            marks.append(self._view.painted(one.cursor, f"{color}_surface", color))
        self._view.set_marks("problems", marks)
        self._say()

    def _say(self) -> None:
        problems = self.problems
        self.setVisible(bool(problems))
        if not problems:
            return
        shown = next(iter(self.at(self._view.textCursor().position())), problems[0])
        line = self._view.document().findBlock(shown.cursor.selectionStart()).blockNumber() + 1
        kind = {"warning": "Warning, line", "error": "Line", "failure": "The run failed at line"}[shown.severity]
        self.label.setText(f"{kind} {line}: {one_line(shown.message)}")
        self._next.setText(f"{problems.index(shown) + 1} of {len(problems)}" if len(problems) > 1 else "Show")
        if self.property("role") != (role := "notice" if shown.severity == "warning" else "failure"):
            restyle(self, role)
