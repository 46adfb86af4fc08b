"""The Details pane: what the selected entry holds."""

import asyncio
from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy

from inspector.analysis.shell import SHELL_TOOLS
from inspector.timeline.records import Entry, Kind, Payload
from inspector.timeline.rows import row_of
from inspector.timeline.text import count, format_duration, format_time, one_line
from inspector.timeline.values import Decider, Evidence, Outcome, Status, Verdict
from inspector.ui.context import WindowContext
from inspector.ui.panes.pane import Pane
from inspector.ui.shell.pane_actions import PaneButtons, PaneSlot
from inspector.ui.values.content import (
    AsTerminal,
    Content,
    image_content,
    items_content,
    json_content,
    output_content,
    text_content,
)
from inspector.ui.values.value_view import ValueView
from inspector.ui.widgets.basic import VERTICAL, ElidedLabel, Label, column, row, splitter, tooltip

_NO_RESULT: dict[str | None, str] = {
    Outcome.PENDING: "Waiting for the tool…",
    Outcome.CANCELLED: "No result: the cell ended while this call was in flight.",
}
_VERDICTS = {
    Verdict.SAME: "Came out the same.",
    Verdict.DIFFERENT: "Came out differently in the replay.",
    Verdict.INCOMPLETE: "Could not be replayed in full.",
}
_REMARK_ROLES = {"error": "failure", "warning": "note", "note": "aside"}
_NOTICEABLE = 50_000  # microseconds
_ROOMY_LINES = 20
_MAX_REMARKS = 3  # of each severity
_EDITS = {
    "script": "The script was edited before this run.",
    "arguments": "The arguments were edited: the tool got those in the edit row, not these.",
    "result": "The result was edited: this is what the script got, and the edit row has the original.",
}
_TITLES = {
    Kind.OUTPUT: "Output",
    Kind.NOTIFICATION: "Notification",
    Kind.MESSAGE: "Message",
    Kind.PROBLEM: "Problem",
    Kind.STORE_WRITE: "Stored value",
    Kind.ANSWER: "Answer",
}


class DetailsPane(Pane):
    """Shows the selected entry's facts, and up to two of its values."""

    follows_entry = True

    def __init__(self, context: WindowContext) -> None:
        self.heading = ElidedLabel(role="strong")
        self.facts = ElidedLabel(role="muted")
        self.note = Label(role="note", wrap=True)
        self.remarks = {severity: Label(role=role, wrap=True) for severity, role in _REMARK_ROLES.items()}
        self._offered = [PaneButtons(context.offers, spot) for spot in (PaneSlot.ARGUMENTS, PaneSlot.RESULT)]
        self.first, self.second = (ValueView(context, buttons) for buttons in self._offered)
        self._arranged_for: int | None = None
        self._values = splitter("", VERTICAL, (self.first, 100), (self.second, 190))
        self.heading.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.facts.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)  # it gives way to the heading
        top = row(self.heading, self.facts, margins=(10, 7, 10, 7))
        content = column(top, *self.remarks.values(), self.note, self._values)
        self._values.setSizePolicy(self.first.text.editor.sizePolicy())
        super().__init__(context, content)
        context.badges.changed.connect(self.invalidate)

    async def load(self) -> str | None:
        entry = self.selection.entry
        if not entry:
            return "Select a cell or a call in the timeline to see what it holds."
        self.heading.setText(self._heading(entry))
        self.facts.setText("  ·  ".join(filter(None, _facts(entry, self._waited(entry)))))
        imported = self.selection.session is not None and self.selection.session.imported
        self.note.show_text(" ".join(filter(None, [_note(entry, imported), *self._interventions(entry)])))
        self._show_remarks(entry)
        for buttons in self._offered:
            buttons.setVisible(entry.kind == Kind.CALL)
        if entry.kind != Kind.CELL:
            self.second.setVisible(entry.kind in (Kind.CALL, Kind.EDIT))
        if entry.id != self._arranged_for:  # the user's own split holds while the selection does
            self._arranged_for = entry.id
            sizes = [2000, 800] if entry.name == "apply_patch" else [1100, 1900]
            self._values.setSizes([1500, 1500] if entry.kind == Kind.EDIT else sizes)
        if entry.kind == Kind.CALL:
            await self._show_call(entry)
        elif entry.kind == Kind.CELL:
            await self._show_cell(entry)
        elif entry.kind == Kind.EDIT:
            await self._show_edit(entry)
        elif entry.kind == Kind.OUTPUT and entry.name == "text" and entry.body:
            await self._show_text(entry.body)
        elif entry.body:
            await self.first.show_payload(_TITLES.get(entry.kind, ""), entry.body, _reader_for(entry))
        elif entry.kind == Kind.STORE_READ and entry.found:
            await self._show_loaded(entry)
        else:
            self.first.show_nothing("", row_of(entry).text or row_of(entry).note)
        return None

    def _heading(self, entry: Entry) -> str:
        if entry.kind == Kind.CELL:
            return f"Cell {self.selection.cell_numbers.get(entry.id, '')}"
        described = row_of(entry)
        return entry.name if entry.kind == Kind.CALL else f"{described.tag} {described.subject}".strip()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.selection.entry:
            self._show_remarks(self.selection.entry)

    def _show_remarks(self, entry: Entry) -> None:
        badges = self.context.badges.of(entry.id)
        metrics = self.fontMetrics()
        low = self.height() < _ROOMY_LINES * metrics.height()  # the values come first, and Findings has it all
        length = self.width() // (metrics.averageCharWidth() + 1) - 12 if low else 400
        for severity, label in self.remarks.items():
            said = [
                f"{severity.title()}: {one_line(one.text, max(length, 20))}"
                for one in badges
                if one.severity == severity
            ]
            shown = said[:_MAX_REMARKS]
            if len(said) > _MAX_REMARKS:
                shown.append(f"…and {len(said) - _MAX_REMARKS:,} more.")
            label.show_text("\n".join(shown))
            label.setToolTip(tooltip("\n".join(one.text for one in badges if low and one.severity == severity)))

    def _interventions(self, entry: Entry) -> list[str]:
        """What came between a script and its tools."""
        session = self.selection.session
        if not session or entry.kind not in (Kind.CELL, Kind.CALL):
            return []
        parts = ["script"] if entry.kind == Kind.CELL else ["arguments", "result"]
        told = {(Kind.EDIT, part): _EDITS[part] for part in parts}
        if entry.kind == Kind.CALL:
            told[Kind.DECISION, Decider.MOCK] = "A mock answered this call, not the tool."
        find = partial(self.reader.entry_by_key, session.id)
        said = [words for (kind, suffix), words in told.items() if find(kind, f"{entry.key}/{suffix}")]
        by_user = find(Kind.DECISION, f"{entry.key}/{Decider.DEBUGGER}")
        return [*said, f"{by_user.label}."] if by_user else said

    def _waited(self, entry: Entry) -> int:
        """How much of a call's time went by before the user allowed or declined it."""
        session = self.selection.session
        if not session or entry.kind != Kind.CALL:
            return 0
        keys = entry.key, f"{entry.key}/{Decider.GUARD}"
        decisions = filter(None, (self.reader.entry_by_key(session.id, Kind.DECISION, key) for key in keys))
        return max((decision.at - entry.at for decision in decisions), default=0)

    async def _show_text(self, text: Payload) -> None:
        call = await self._only_call(self.selection.cell)
        read: Callable[[str], Content] = output_content
        if call and call.name in SHELL_TOOLS:
            read = AsTerminal(read, self.reader.text, call.body, call.result, if_it_looks_so=True)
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
        cell = self.selection.cell
        if call.result:
            await self.second.show_payload("Result", call.result, self._as_terminal(call, json_content))
        elif call.error:
            await self.second.show_payload("Rejected with", call.error, text_content)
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
        call = await self._only_call(cell)
        spoken = await self._spoken(cell)
        is_patch = bool(call and call.body and call.name == "apply_patch")
        self.second.setVisible(is_patch and bool(cell.error))
        if cell.error:
            await self.first.show_payload("Error", cell.error, text_content)
        if is_patch and call and call.body:
            await (self.second if cell.error else self.first).show_payload("Patch", call.body, json_content)
        elif cell.error:
            pass
        elif spoken:
            await self._show_output(self.first, "Output", spoken, call)
        elif cell.status == Status.RUNNING:
            self.first.show_nothing("Output", "Still running…")
        else:
            self.first.show_nothing("Output", "The model received no output from this cell.")

    async def _show_output(self, view: ValueView, title: str, spoken: list[Payload], call: Entry | None) -> None:
        if len(spoken) > 1:
            title += f", last of {len(spoken)} answers"
        await view.show_payload(title, spoken[-1], self._as_terminal(call, items_content) if call else items_content)

    def _as_terminal(self, call: Entry, read: Callable[[str], Content]) -> Callable[[str], Content]:
        if call.name not in SHELL_TOOLS:
            return read
        return AsTerminal(read, self.reader.text, call.body, call.result if read is items_content else None)

    async def _only_call(self, cell: Entry | None) -> Entry | None:
        if not cell or sum(cell.calls_by_tool.values()) != 1:
            return None
        call = next(iter(await self._children(cell, Kind.CALL)), None)
        return None if call and call.conditional else call

    async def _spoken(self, cell: Entry) -> list[Payload]:
        answers = await self._children(cell, Kind.ANSWER)
        return [one.body for one in answers if one.body and one.size and not one.stray]

    async def _children(self, cell: Entry, kind: Kind) -> list[Entry]:
        session = self.selection.session
        return await asyncio.to_thread(self.reader.entries, session.id, [kind], cell.id) if session else []

    async def _show_loaded(self, read: Entry) -> None:
        history = await self.context.store_history()
        held = history.as_of(read).get(read.name)
        if held and held.write.body:
            await self.first.show_payload("Loaded value", held.write.body, json_content)
        else:
            self.first.show_nothing("Loaded value", "Unknown.")


def _reader_for(entry: Entry) -> Callable[[str], Content]:
    if entry.kind == Kind.OUTPUT and entry.name == "image":
        return image_content
    return {Kind.STORE_WRITE: json_content, Kind.ANSWER: items_content}.get(entry.kind, text_content)


def _facts(entry: Entry, waited: int) -> list[str]:
    facts = [
        "" if entry.kind == Kind.EDIT else entry.status or "",
        "" if entry.duration is None else format_duration(entry.duration),
    ]
    if entry.duration is not None and waited > _NOTICEABLE:
        facts[-1] += f", of which {format_duration(waited)} waiting for approval"
    if entry.kind == Kind.CELL:
        facts.append(count(sum(entry.calls_by_tool.values()), "call"))
        facts.append(count(entry.waits, "wait") if entry.waits else "")
    elif entry.site:
        facts.append(f"line {entry.site.line}")
    if entry.undated:
        return facts
    # A rebuilt entry's time only gives its place in the order.
    return [*facts, format_time(entry.at, "%H:%M:%S") if entry.evidence == Evidence.RECORDED else entry.evidence]


def _note(entry: Entry, imported: bool) -> str:
    verdict = entry.verdict
    reason = entry.verdict_reason or ""
    # That a rollout's cell cannot be replayed is the rule, and the summary explains it once.
    if verdict == Verdict.DIFFERENT or (verdict and reason and not imported):
        return f"{_VERDICTS[verdict]} {reason}"
    if entry.evidence == Evidence.REBUILT:
        return f"Rebuilt by replaying the script; the file does not record it. {entry.doubt or ''}"
    if entry.evidence == Evidence.INFERRED:
        notes = {
            "Read from the script; the file has no record of it.": True,
            "It is in a loop, branch or function, so it may have run any number of times.": entry.conditional,
            f"That it failed is inferred from the cell's output: {entry.failure}.": entry.failure is not None,
            "Some of its arguments are unknown.": entry.partial,
        }
        return " ".join(note for note, applies in notes.items() if applies)
    if entry.candidates is not None:
        return "The file does not say which cell made this call."
    if entry.partial:
        return "The recording holds only part of this."
    return entry.doubt or ""
