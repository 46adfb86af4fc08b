"""The one or two values that Details shows of an entry."""

import asyncio
from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QWidget

from inspector.analysis.commands import ShellCommand
from inspector.analysis.turns import Turn
from inspector.timeline.labels import short_name
from inspector.timeline.records import Entry, Kind, Payload
from inspector.timeline.rows import row_of
from inspector.timeline.text import dump_json, one_line
from inspector.timeline.tool_names import EXEC_TOOLS
from inspector.timeline.values import Notice, Outcome, Status
from inspector.ui.context import WindowContext
from inspector.ui.panes.call_messages import CallMessages
from inspector.ui.shell.pane_actions import PaneButtons, PaneSlot
from inspector.ui.values.content import (
    AsCommand,
    AsTerminal,
    Content,
    image_content,
    items_content,
    json_content,
    message_content,
    output_content,
    text_content,
)
from inspector.ui.values.value_view import ValueView
from inspector.ui.widgets.basic import HORIZONTAL, VERTICAL, row, splitter, stack_in

_MOST_LISTED = 1000  # calls
_LONGEST_COMPARED = 200_000  # bytes
_WRAPPING = 200  # characters that a script may print around an output, such as its exit code
_NO_RESULT: dict[str | None, str] = {
    Outcome.PENDING: "Waiting for the tool…",
    Outcome.CANCELLED: "No result: the cell ended while this call was in flight.",
}
_TITLES = {
    Kind.OUTPUT: "Output",
    Kind.NOTIFICATION: "Notification",
    Kind.MESSAGE: "Message",
    Kind.PROBLEM: "Problem",
    Kind.STORE_WRITE: "Stored value",
    Kind.ANSWER: "Answer",
}
_NOTICES: dict[str, str] = {
    Notice.INTERRUPT: "The turn was stopped before the model had finished.",
    Notice.COMPACTION: "The conversation was replaced by a summary. From here on, the model knows only that of it.",
    Notice.REVERT: "Turns were taken back, so the model has forgotten them. What they did to files remains.",
}


class EntryValues(QWidget):
    """A call's arguments and result, what a cell's tools returned, a turn's prompt and answer, and so on."""

    call_chosen = Signal()

    def __init__(self, context: WindowContext) -> None:
        super().__init__()
        self._context = context
        self._reader = context.reader
        self._selection = context.selection
        self._offered = [PaneButtons(context.offers, spot) for spot in (PaneSlot.ARGUMENTS, PaneSlot.RESULT)]
        self.first, self.second = (ValueView(context, buttons) for buttons in self._offered)
        self.messages = CallMessages(context)
        self.calls = QComboBox()
        self.calls.setAccessibleName("The call whose result is shown")
        self.calls.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.calls.setMinimumContentsLength(12)
        self._chooser = row(self.calls, role="strip", margins=(6, 3, 6, 3))
        self._split = splitter("", VERTICAL, (self.first, 100), (self.second, 190))
        stack_in(self, self._chooser, self._split, self.messages).setStretchFactor(self._split, 1)
        self._arranged_for: int | None = None
        self.answer_differs = False  # the model received something else than is shown here
        self.is_the_answer = False  # nothing is known but what the model received
        self.calls.activated.connect(self.call_chosen)

    async def show_entry(self, entry: Entry, turn: Turn | None) -> None:
        """`turn` is the one that the entry heads."""
        for buttons in self._offered:
            buttons.setVisible(entry.kind == Kind.CALL)
        self._split.setOrientation(HORIZONTAL if turn else VERTICAL)  # a turn has no script beside it
        if entry.id != self._arranged_for:  # the user's own split holds while the selection does
            self._arranged_for = entry.id
            self._split.setSizes(_first_sizes(entry))
        if entry.kind == Kind.CELL:
            await self._show_cell(entry)
            return
        await self.messages.show_call(entry if entry.kind == Kind.CALL else None)
        self._chooser.hide()
        self.second.setVisible(bool(turn) or entry.kind in (Kind.CALL, Kind.EDIT))
        self.answer_differs = (entry.kind == Kind.CALL and bool(entry.result)) or entry.truncated
        self.is_the_answer = entry.kind == Kind.ANSWER
        if turn:
            await self._show_turn(turn)
        elif entry.kind == Kind.CALL:
            await self._show_call(entry)
        elif entry.kind == Kind.EDIT:
            await self._show_edit(entry)
        elif entry.kind == Kind.OUTPUT and entry.name == "text" and entry.body:
            await self._show_text(entry.body)
        elif entry.body:
            await self.first.show_payload(_title(entry), entry.body, _reader_for(entry))
        elif entry.kind == Kind.STORE_READ and entry.found:
            await self._show_loaded(entry)
        elif entry.kind == Kind.NOTICE:
            self.first.show_nothing(_title(entry), _NOTICES.get(entry.name, entry.label))
        else:
            self.first.show_nothing("", row_of(entry).text or row_of(entry).note)

    async def _show_turn(self, turn: Turn) -> None:
        if turn.prompt and turn.prompt.body:
            await self.first.show_payload("Prompt", turn.prompt.body, message_content)
        else:
            self.first.show_nothing("Prompt", "None is on record.")
        if turn.entry and turn.entry.error:
            await self.second.show_payload("Ended with an error", turn.entry.error, text_content)
        elif turn.answer and turn.answer.body:
            await self.second.show_payload("Answer", turn.answer.body, message_content)
        else:
            self.second.show_nothing("Answer", "The model gave none.")

    async def _show_text(self, text: Payload) -> None:
        call = await self._only_call(self._selection.cell)
        read: Callable[[str], Content] = output_content
        if call and call.name in EXEC_TOOLS:
            read = AsTerminal(read, self._reader.text, call.body, call.result, if_it_looks_so=True)
        await self.first.show_payload("Output", text, read)

    async def _show_edit(self, edit: Entry) -> None:
        read = text_content if edit.status == "script" else json_content
        for view, title, payload in ((self.first, "Original", edit.result), (self.second, "Edited", edit.body)):
            if payload:
                await view.show_payload(f"{title} {edit.status}", payload, read)
            else:
                view.show_nothing(f"{title} {edit.status}", "There was none.")

    async def _show_call(self, call: Entry) -> None:
        if call.body:
            await self.first.show_payload("Arguments", call.body, json_content)
        else:
            self.first.show_nothing("Arguments", "Unknown: the recording does not hold them.")
        cell = self._selection.cell
        if self._has_outcome(call):
            await self._show_outcome(self.second, "Result", call)
        elif call.status in _NO_RESULT:
            self.second.show_nothing("Result", _NO_RESULT[call.status])
        elif cell and cell.error and await self._only_call(cell):
            await self.second.show_payload("Result unknown; the cell failed with", cell.error, text_content)
        elif cell and await self._only_call(cell) and (spoken := await self._spoken(cell)):
            await self._show_output(self.second, "Result unknown; the script printed", spoken, call)
        else:
            self.second.show_nothing("Result", "Unknown: the recording does not hold it.")

    async def _show_cell(self, cell: Entry) -> None:
        """Most cells are one command or one patch, and are shown as that."""
        calls = await self._first_calls(cell)
        spoken = await self._spoken(cell)
        only_call = await self._only_call(cell)
        patch = only_call.body if only_call and only_call.name == "apply_patch" else None
        known = [] if cell.error or patch else [call for call in calls if self._has_outcome(call)]
        call = self._choose(known, calls, max(sum(cell.calls_by_tool.values()), len(calls)))
        await self.messages.show_call(call or only_call)
        self.second.setVisible(bool(patch and cell.error))
        self.is_the_answer = not (cell.error or patch or call)
        self.answer_differs = bool(cell.truncations) or (self.is_the_answer and len(spoken) > 1)
        if cell.error:
            await self.first.show_payload("Error", cell.error, text_content)
            if patch:
                await self.second.show_payload("Patch", patch, json_content)
        elif patch:
            await self.first.show_payload("Patch", patch, json_content)
        elif call:
            await self._show_outcome(self.first, "Returned", call)
            command = self._command_started_by(call)
            if not (command and command.polls):  # whose output reached the model through several cells
                self.answer_differs |= not self._repeats(self.first.content, spoken)
        elif spoken:
            await self._show_output(self.first, "Output", spoken, only_call)
        elif cell.status == Status.RUNNING:
            self.first.show_nothing("Output", "Still running…")
        else:
            self.first.show_nothing("Output", "The model received no output from this cell.")

    def _choose(self, known: list[Entry], calls: list[Entry], total: int) -> Entry | None:
        """The call that the user chose, else one that failed, else the one with the largest result."""
        self._chooser.setVisible(len(known) > 1)
        if not known:
            return None
        by_id = {call.id: call for call in known}
        chosen = by_id.get(self.calls.currentData()) or max(known, key=self._interest)
        self.calls.clear()
        for number, call in enumerate(calls, 1):
            if call.id in by_id:
                name = call.label if call.name in EXEC_TOOLS else f"{short_name(call.name)} {call.label}"
                self.calls.addItem(f"Call {number:,} of {total:,}: {one_line(name, 80)}", call.id)
        self.calls.setCurrentIndex(self.calls.findData(chosen.id))
        return chosen

    def _interest(self, call: Entry) -> tuple[bool, int]:
        command = self._command_started_by(call)
        failed = bool(call.error or call.failure or (command and command.has_failed))
        return failed, call.result.size if call.result else 0

    def _command_started_by(self, call: Entry) -> ShellCommand | None:
        command = self._context.digest.command_of(call.id)
        return command if command and command.call == call.id else None

    def _has_outcome(self, call: Entry) -> bool:
        command = self._command_started_by(call)
        return bool(call.result or call.error or (command and (command.output or command.exit_code is not None)))

    async def _show_outcome(self, view: ValueView, title: str, call: Entry) -> None:
        command = self._command_started_by(call)
        result = call.result
        if command and command.polls and view is self.first:
            title = "Whole output"
            result = None  # it is only the first of several, and its call's row has it
        elif command and command.polls:
            title = "Result, and the output of its polls"
        elif not call.result:
            title = "Output"
        if call.recovered:
            title += ", recovered"
        elif call.result_is_partial and not command:
            title += ", in part"
        if call.error:
            await view.show_payload("Rejected with", call.error, text_content)
        elif command:
            await view.show_payload(title, result, AsCommand(command))
        else:
            await view.show_payload(title, call.result, self._as_terminal(call, json_content))

    def _repeats(self, returned: Content | None, spoken: list[Payload]) -> bool:
        """Whether the model received this result whole, and little else."""
        if not returned or len(spoken) != 1 or spoken[0].size > _LONGEST_COMPARED:
            return False
        received = items_content(self._reader.text(spoken[0]) or "").exact
        output = returned.shell.output if returned.shell else returned.text or ""
        if len(output) > _LONGEST_COMPARED:  # it cannot have been received whole, and escaping it would stall
            return False
        output = output.strip()
        forms = returned.exact, output, dump_json(output)[1:-1]
        return any(form and form in received and len(received) - len(form) < _WRAPPING for form in forms)

    async def _show_output(self, view: ValueView, title: str, spoken: list[Payload], call: Entry | None) -> None:
        if len(spoken) > 1:
            title += f", last of {len(spoken)} answers"
        await view.show_payload(title, spoken[-1], self._as_terminal(call, items_content) if call else items_content)

    def _as_terminal(self, call: Entry, read: Callable[[str], Content]) -> Callable[[str], Content]:
        if call.name not in EXEC_TOOLS:
            return read
        return AsTerminal(read, self._reader.text, call.body, call.result if read is items_content else None)

    async def _only_call(self, cell: Entry | None) -> Entry | None:
        if not cell or sum(cell.calls_by_tool.values()) != 1:
            return None
        call = next(iter(await self._children(cell, Kind.CALL)), None)
        return None if call and call.conditional else call

    async def _spoken(self, cell: Entry) -> list[Payload]:
        answers = await self._children(cell, Kind.ANSWER)
        return [one.body for one in answers if one.body and one.size and not one.stray]

    async def _first_calls(self, cell: Entry) -> list[Entry]:
        session = self._selection.session
        if not session:
            return []
        return await asyncio.to_thread(self._reader.first_entries, session.id, [Kind.CALL], _MOST_LISTED, cell.id)

    async def _children(self, cell: Entry, kind: Kind) -> list[Entry]:
        session = self._selection.session
        return await asyncio.to_thread(self._reader.entries, session.id, [kind], cell.id) if session else []

    async def _show_loaded(self, read: Entry) -> None:
        history = await self._context.store_history()
        held = history.as_of(read).get(read.name)
        if held and held.write.body:
            await self.first.show_payload("Loaded value", held.write.body, json_content)
        else:
            self.first.show_nothing("Loaded value", "Unknown.")


def _first_sizes(entry: Entry) -> list[int]:
    if entry.kind == Kind.EDIT:
        return [1500, 1500]
    return [2000, 800] if entry.name == "apply_patch" else [1100, 1900]


def _title(entry: Entry) -> str:
    if entry.kind == Kind.NOTICE:
        return "Summary" if entry.body and entry.name in (Notice.COMPACTION, Notice.REASONING) else "Message"
    return _TITLES.get(entry.kind, "")


def _reader_for(entry: Entry) -> Callable[[str], Content]:
    if entry.kind == Kind.OUTPUT and entry.name == "image":
        return image_content
    if entry.kind in (Kind.MESSAGE, Kind.NOTICE) and not entry.is_problem:
        return message_content
    return {Kind.STORE_WRITE: json_content, Kind.ANSWER: items_content}.get(entry.kind, text_content)
