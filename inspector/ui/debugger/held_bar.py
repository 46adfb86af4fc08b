"""The bar for a script, a call or a result that waits for the user, who may change it before it goes on."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QApplication, QFrame, QPushButton

from inspector.timeline.debugging import Choice, Decision, Held, HeldTexts, Hold
from inspector.timeline.json_text import parse_object
from inspector.timeline.labels import short_name
from inspector.timeline.text import dump_json, one_line
from inspector.timeline.tool_names import EXEC_TOOLS
from inspector.ui.context import WindowContext
from inspector.ui.debugger.json_editor import JsonEditor, example_result
from inspector.ui.editor.cells.result_field import ResultField
from inspector.ui.scripts.code_view import CodeView
from inspector.ui.shell.bars import readable_arguments
from inspector.ui.values.text_view import TextView
from inspector.ui.widgets.basic import ElidedLabel, Label, push_button, row, stack_in
from inspector.ui.widgets.dialogs import ask_text
from inspector.workbench.control.debugging import Pause, ReadHeld, Release

_TITLES = {
    Hold.SCRIPT: "A script is about to run",
    Hold.CALL: "Held before calling {tool}",
    Hold.RESULT: "Held the result of {tool}",
    Hold.UNANSWERED: "The recording has no answer to {tool}",
}
_MAX_LINES = 8


class HeldBar(QFrame):
    """Shows the first thing that is held, with an editor for it and the ways to release it."""

    came = Signal(object)

    def __init__(self, context: WindowContext) -> None:
        super().__init__()
        self.setProperty("role", "notice")
        self._context = context
        self.held: Held | None = None
        self._texts = HeldTexts("")
        self._answering = False  # the editor holds a result in place of the arguments
        self._source = ""
        self._command_result = ""  # as it was before any edit
        self.title = ElidedLabel(role="strong")
        self._where = ElidedLabel(role="muted")
        self._hint = Label(role="muted")
        self.obstacle = Label(wrap=True)
        self.arguments = TextView("The call's arguments")
        self.value = JsonEditor(context.theme, "The held value")
        self.command = ResultField(context.theme)  # takes the place of `value` for a command's result
        self.script = CodeView(context.theme, "The held script")
        self.end = push_button("End the re-run", lambda: self._release(Decision(Choice.END)))
        self.reject = push_button("Reject…", lambda: context.start(self._reject()))
        self.answer = push_button("Answer it myself", self._toggle_answering)
        self.real = push_button("Call the real tool once", lambda: self._release(Decision(Choice.CALL_TOOL)))
        self.step = push_button("Step into it", self.step_on)
        self.go = push_button("Go on", self.go_on, "primary")
        self._buttons = row(self.end, self.reject, self.answer, self.real, self.step, self.go, margins=(0, 0, 0, 0))
        top = row(self.title, self._where, None, self._buttons, margins=(2, 0, 0, 0))
        editors = self.value, self.command, self.script
        stack_in(self, top, self.arguments, self._hint, *editors, self.obstacle, margin=8, spacing=6)
        self.hide()
        # The second half of a double click must not answer for something that has not been read.
        self._pause = QTimer(self, singleShot=True, interval=QApplication.doubleClickInterval() + 100)
        self._pause.timeout.connect(lambda: self._buttons.setEnabled(True))
        for editor in (self.value, self.command.text, self.script):
            editor.blockCountChanged.connect(self._fit)
        context.state_changed.connect(self._update)

    @property
    def can_step(self) -> bool:
        return not self.isHidden() and not self.step.isHidden()

    def focus_editor(self) -> None:
        editor = self.value if self.command.isHidden() else self.command
        editor.setFocus()

    def go_on(self) -> None:
        if self.held and self._is_ready():
            self._release(self._decision(self.held.hold))

    def step_on(self) -> None:
        """Goes on, and pauses at the next statement."""
        if not (self.held and self._is_ready()):
            return
        if self.held.hold == Hold.SCRIPT:
            self._release(Decision(Choice.STEP, self._edited_script()))
        else:
            self._context.began.emit()
            self._context.start(self._pause_after(self.held, self._decision(self.held.hold)))

    async def _pause_after(self, held: Held, decision: Decision) -> None:
        await self._context.control.send(Pause(held.session, held.cell))
        await self._context.control.send(Release(held.session, held.id, decision))

    def _is_ready(self) -> bool:
        """While the bar is hidden, its editors hold the texts of the previous hold."""
        return not self.isHidden() and self._buttons.isEnabled()

    def _decision(self, hold: Hold) -> Decision:
        if hold == Hold.SCRIPT:
            return Decision(Choice.GO_ON, self._edited_script())
        if not self.command.isHidden():
            result = self.command.result()
            is_answer = self._answering or result != self._command_result
            return Decision(Choice.ANSWER, result) if is_answer else Decision(Choice.GO_ON)
        edited = self.value.edited()
        if self._answering or (hold == Hold.RESULT and edited is not None):
            return Decision(Choice.ANSWER, self.value.json())
        return Decision(Choice.GO_ON, edited)

    def _edited_script(self) -> str | None:
        return None if self.script.code() == self._source else self.script.code()

    def _release(self, decision: Decision) -> None:
        if self.held:
            self._context.began.emit()
            self._context.start(self._context.control.send(Release(self.held.session, self.held.id, decision)))

    async def _reject(self) -> None:
        held = self.held
        prompt = "The error that the script gets"
        reason = await ask_text(self, "Reject the call", prompt, "The user rejected the call.")
        if reason is not None and held == self.held:
            self._release(Decision(Choice.REJECT, reason))

    def _update(self) -> None:
        waiting = self._context.state.held
        if self.held and self.held not in waiting:
            self._buttons.setEnabled(False)
            self._pause.start()
            self.hide()
            self.held = None
        if waiting and not self.held:
            self.held = waiting[0]
            self._context.start(self._show(self.held))
        if self.held:
            session = self._context.reader.session(self.held.session)
            title = one_line(session.title, 60) if session else "a session"
            more = f", and {len(waiting) - 1} more waiting" if len(waiting) > 1 else ""
            self._where.setText(f"in {title}{more}")

    async def _show(self, held: Held) -> None:
        texts = await self._context.control.send(ReadHeld(held.session, held.id))
        if held == self.held:
            self._texts = texts
            self._answering = held.hold == Hold.UNANSWERED
            self._fill(held)
            self.show()
            self.came.emit(held)

    def _toggle_answering(self) -> None:
        if self.held:
            self._answering = not self._answering
            self._fill(self.held)
            self.focus_editor()

    def _fill(self, held: Held) -> None:
        texts = self._texts
        hold = held.hold
        self.title.setText(_TITLES[hold].format(tool=one_line(short_name(held.tool))))
        offered: dict[Hold, tuple[QPushButton, ...]] = {
            Hold.SCRIPT: (),
            Hold.CALL: (self.reject, self.answer),
            Hold.RESULT: (self.reject,),
            Hold.UNANSWERED: (self.end, self.reject, self.real),
        }
        for button in (self.end, self.reject, self.answer, self.real):
            button.setVisible(button in offered[hold])
        self._offer_stepping(hold)
        self.answer.setText("Call the tool instead" if self._answering else "Answer it myself")
        self.go.setText(self._go_text(hold))
        shows_result = self._answering or hold == Hold.RESULT
        self.arguments.setVisible(shows_result)
        self.script.setVisible(hold == Hold.SCRIPT)
        shows_command = shows_result and held.tool in EXEC_TOOLS
        self.command.setVisible(shows_command)
        self.value.setVisible(hold != Hold.SCRIPT and not shows_command)
        if hold == Hold.SCRIPT:
            self.script.set_code(texts.subject)
            self._source = self.script.code()
            self._hint.setText("You can fix it first.")
        elif shows_result:
            arguments = readable_arguments(held.tool, texts.subject)[0]
            self.arguments.show_text(arguments)
            self.arguments.setFixedHeight(self._height(arguments, 4) + 4)
            result = texts.result or example_result(held.tool)
            if shows_command:
                self._show_command_result(result)
            else:
                self.value.show_json(result)
            self._hint.setText(self._about_the_result(hold))
        else:
            self.value.show_json(texts.subject)
            self._hint.setText("Its arguments, which you can edit:")
        self._fit()

    def _show_command_result(self, result: str) -> None:
        fields = parse_object(result)
        lacks_output = fields and "output" not in fields
        self._command_result = dump_json(fields | {"output": ""}) if lacks_output else result
        self.command.show_result(self._command_result)

    def _offer_stepping(self, hold: Hold) -> None:
        obstacle = self._texts.obstacle
        self.step.setVisible(hold != Hold.UNANSWERED and not obstacle)
        self.step.setText("Step into it" if hold == Hold.SCRIPT else "Step")
        self.step.setToolTip("Go on, and pause at the next statement (F10)")
        note = f"This script cannot be stepped and ignores breakpoints on its lines, because {obstacle}."
        self.obstacle.show_text(note if obstacle else "")

    def _go_text(self, hold: Hold) -> str:
        if hold == Hold.SCRIPT:
            return "Run it"
        return "Use this result" if self._answering else "Go on"

    def _about_the_result(self, hold: Hold) -> str:
        if hold == Hold.RESULT and self._texts.result is None:
            return f"It failed: {one_line(self._texts.error or '', 100)}  Edit this to give it a result instead:"
        if hold == Hold.UNANSWERED and self._texts.result:
            return "Only this part of its result is on record. Complete it:"
        return "Its result, which you can edit:" if hold == Hold.RESULT else "Type its result:"

    def _height(self, text: str, most: int) -> int:
        lines = min(text.count("\n") + 1 + len(text) // 120, most)
        return lines * self.value.fontMetrics().lineSpacing() + 16

    def _fit(self) -> None:
        for editor in (self.value, self.command.text, self.script):
            editor.setFixedHeight(self._height(editor.code()[:2000] + "\n", _MAX_LINES))
