"""The Details pane: what the selected entry holds."""

from collections.abc import Callable

from inspector.timeline.records import Entry, Kind
from inspector.timeline.rows import row_of
from inspector.timeline.text import count, format_duration, format_size, format_time
from inspector.timeline.values import Evidence, Outcome, Status, Verdict
from inspector.ui.desk import Desk
from inspector.ui.pane import Pane
from inspector.ui.values.content import Content, image_content, items_content, json_content, text_content
from inspector.ui.values.value_view import ValueView
from inspector.ui.widgets import VERTICAL, ElidedLabel, Label, column, row, splitter

_NO_RESULT: dict[str | None, str] = {
    Outcome.PENDING: "Waiting for the tool…",
    Outcome.CANCELLED: "No result: the cell ended while this call was in flight.",
}
_VERDICTS = {
    Verdict.SAME: "Came out the same.",
    Verdict.DIFFERENT: "Came out differently in the replay.",
    Verdict.INCOMPLETE: "Could not be replayed in full.",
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
    def __init__(self, desk: Desk) -> None:
        self.heading, self.facts = ElidedLabel(role="strong"), ElidedLabel(role="muted")
        self.note = Label(role="note", wrap=True)
        self.first, self.second = ValueView(desk), ValueView(desk)
        self._values = splitter("", VERTICAL, (self.first, 100), (self.second, 190))
        top = row(self.heading, self.facts, None, margins=(10, 7, 10, 7))
        content = column(top, self.note, self._values)
        self._values.setSizePolicy(self.first.text.editor.sizePolicy())
        super().__init__(desk, content)

    async def load(self) -> str | None:
        entry = self.selection.entry
        if not entry:
            return "Select a cell or a call in the timeline to see what it holds."
        self.heading.setText(self._heading(entry))
        self.facts.setText("  ·  ".join(filter(None, _facts(entry))))
        self.note.show_text(_note(entry, self.selection.session is not None and self.selection.session.imported))
        self.second.setVisible(entry.kind == Kind.CALL)
        if entry.kind == Kind.CALL:
            await self._show_call(entry)
        elif entry.kind == Kind.CELL:
            await self._show_cell(entry)
        elif entry.body:
            await self.first.show_payload(_TITLES.get(entry.kind, ""), entry.body, _reader_for(entry))
        elif entry.kind == Kind.STORE_READ and entry.details["found"]:
            await self._show_loaded(entry)
        else:
            self.first.show_nothing("", row_of(entry).text or row_of(entry).note)
        return None

    def _heading(self, entry: Entry) -> str:
        if entry.kind == Kind.CELL:
            return f"Cell {self.selection.cell_numbers.get(entry.id, '')}"
        described = row_of(entry)
        return entry.name if entry.kind == Kind.CALL else f"{described.tag} {described.subject}".strip()

    async def _show_call(self, call: Entry) -> None:
        if call.body:
            await self.first.show_payload("Arguments", call.body, json_content)
        else:
            self.first.show_nothing("Arguments", "Unknown: the recording does not hold them.")
        if call.result:
            await self.second.show_payload("Result", call.result, json_content)
        elif call.error:
            await self.second.show_payload("Rejected with", call.error, text_content)
        else:
            self.second.show_nothing("Result", _NO_RESULT.get(call.status, "Unknown: the recording does not hold it."))

    async def _show_cell(self, cell: Entry) -> None:
        assert self.selection.session
        if cell.error:
            await self.first.show_payload("Error", cell.error, text_content)
            return
        answers = self.reader.entries(self.selection.session.id, [Kind.ANSWER], cell.id)
        spoken = [answer for answer in answers if answer.details["size"] and not answer.details.get("stray")]
        if spoken and spoken[-1].body:
            title = "Output" if len(spoken) == 1 else f"Output, last of {len(spoken)} answers"
            await self.first.show_payload(title, spoken[-1].body, items_content)
        else:
            running = cell.status == Status.RUNNING
            self.first.show_nothing(
                "Output", "Still running…" if running else "The model received no output from this cell."
            )

    async def _show_loaded(self, read: Entry) -> None:
        history = await self.desk.store_history()
        held = history.as_of(read).get(read.name)
        if held and held.write.body:
            await self.first.show_payload("Loaded value", held.write.body, json_content)
        else:
            self.first.show_nothing("Loaded value", "Unknown.")


def _reader_for(entry: Entry) -> Callable[[str], Content]:
    if entry.kind == Kind.OUTPUT and entry.name == "image":
        return image_content
    return {Kind.STORE_WRITE: json_content, Kind.ANSWER: items_content}.get(entry.kind, text_content)


def _facts(entry: Entry) -> list[str]:
    facts = [entry.status or "", "" if entry.duration is None else format_duration(entry.duration)]
    if entry.kind == Kind.CELL:
        facts.append(count(sum(entry.details.get("tools", {}).values()), "call"))
        facts.append(
            f"{format_size(entry.details.get('returned', 0))} in, {format_size(entry.details.get('received', 0))} out"
        )
    elif entry.site:
        facts.append(f"line {entry.site.line}")
    # A rebuilt entry's time only gives its place in the order.
    return [*facts, format_time(entry.at, "%H:%M:%S") if entry.evidence == Evidence.RECORDED else entry.evidence]


def _note(entry: Entry, imported: bool) -> str:
    details = entry.details
    if (verdict := details.get("replay")) and (
        verdict != Verdict.SAME or (details.get("replay_reason") and not imported)
    ):
        return f"{_VERDICTS[verdict]} {details.get('replay_reason', '')}"
    if entry.evidence == Evidence.REBUILT:
        return f"Rebuilt by replaying the script; the file does not record it. {details.get('doubt', '')}"
    if details["partial"]:
        return "The recording holds only part of this."
    return str(details.get("doubt", ""))
