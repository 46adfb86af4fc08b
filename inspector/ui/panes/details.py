"""The Details pane: what the selected entry holds."""

from functools import partial

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy

from inspector.analysis.turns import Turn
from inspector.timeline.records import Entry, Kind
from inspector.timeline.rows import recovery_mark, row_of
from inspector.timeline.text import count, format_duration, format_span, format_time, format_tokens, one_line
from inspector.timeline.values import Decider, Evidence, TurnEnding, Verdict
from inspector.ui.context import WindowContext
from inspector.ui.panes.entry_values import EntryValues
from inspector.ui.panes.pane import Pane
from inspector.ui.panes.received import ReceivedPane
from inspector.ui.panes.side_parts import SideParts
from inspector.ui.shell.tabs import LazyPane
from inspector.ui.values.text_finder import TextFinder
from inspector.ui.widgets.basic import HORIZONTAL, ElidedLabel, Label, column, row, splitter, tooltip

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
# From these widths, in characters, there is room for a part beside the values.
_ROOM_FOR_TWO = {Kind.CELL: 70, Kind.CALL: 125}


class DetailsPane(Pane):
    """Shows the selected entry's facts and values, and beside them what the model received, or a flow."""

    follows_entry = True

    def __init__(self, context: WindowContext, parts: SideParts, received: LazyPane[ReceivedPane]) -> None:
        self.heading = ElidedLabel(role="strong")
        self.facts = ElidedLabel(role="muted")
        self.note = Label(role="note", wrap=True)
        self.remarks = {severity: Label(role=role, wrap=True) for severity, role in _REMARK_ROLES.items()}
        self.values = EntryValues(context)
        self.first = self.values.first
        self.second = self.values.second
        self.parts = parts
        self.finder = TextFinder(context.theme)
        self._received = received
        self.heading.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.facts.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)  # it gives way to the heading
        top = row(self.heading, self.facts, parts.buttons, role="ruled", margins=(10, 0, 4, 0))
        top.setFixedHeight(max(top.fontMetrics().height() + 15, 30))
        sides = splitter("details", HORIZONTAL, (self.values, 1100), (parts, 900))
        sides.setSizePolicy(self.first.text.editor.sizePolicy())
        super().__init__(context, column(top, *self.remarks.values(), self.note, self.finder, sides))
        self.finder.serve(self)
        self.setFocusProxy(self.first)
        for signal in (context.badges.changed, context.digest.changed, self.values.call_chosen):
            signal.connect(self.invalidate)
        parts.changed.connect(self._make_room)

    async def load(self) -> str | None:
        entry = self.selection.entry
        if not entry:
            return "Select a cell or a call in the timeline to see what it holds."
        turn = self._turn_headed_by(entry)
        facts = _turn_facts(turn) if turn else _facts(entry, self._waited(entry))
        self.heading.setText(f"Turn {turn.number}" if turn else self._heading(entry))
        within = self.context.digest.turn_of(entry)
        if within and not turn:
            facts.append(f"turn {within.number}")
        self.facts.setText("  ·  ".join(filter(None, [self._polled(entry), *facts])))
        imported = self.selection.session is not None and self.selection.session.imported
        self.note.show_text(" ".join(filter(None, [_note(entry, imported), *self._interventions(entry)])))
        self._show_remarks(entry)
        await self.values.show_entry(entry, turn)
        self._suggest_a_part(entry)
        return None

    def _turn_headed_by(self, entry: Entry) -> Turn | None:
        turn = self.context.digest.turn_of(entry)
        heads = [head.id for head in (turn.entry, turn.prompt) if head] if turn else []
        return turn if entry.id in heads else None

    def _heading(self, entry: Entry) -> str:
        if entry.kind == Kind.CELL:
            return f"Cell {self.selection.cell_numbers.get(entry.id, '')}"
        if entry.kind == Kind.CALL:
            return entry.name
        described = row_of(entry)
        heading = f"{described.tag} {described.subject}".strip()
        return heading.capitalize() if entry.kind in (Kind.MESSAGE, Kind.NOTICE, Kind.TURN) else heading

    def _polled(self, entry: Entry) -> str:
        """What became of the command that a cell or a call only polls."""
        digest = self.context.digest.current
        for command in digest.commands if digest and entry.poll else ():
            if entry.id in (*command.calls[1:], *command.cells) and entry.id != command.cell:
                return f"polls “{one_line(command.cmd or 'a command', 40)}” ({command.ending})"
        return ""

    def _suggest_a_part(self, entry: Entry) -> None:
        fits = self.values.is_the_answer or self._has_room_for_two(entry)
        self.parts.suggest(self._received if self.values.answer_differs and fits else None)
        self._make_room()

    def _has_room_for_two(self, entry: Entry | None) -> bool:
        needed = _ROOM_FOR_TWO.get(entry.kind, 0) if entry else 0
        return self.width() >= needed * self.fontMetrics().averageCharWidth()

    def _make_room(self) -> None:
        """The values give way to a part that repeats them, and to a flow, which quotes them, in a narrow pane."""
        part = self.parts.shown
        if part is self._received:
            self.values.setHidden(self.values.is_the_answer)
        else:
            self.values.setHidden(bool(part) and not self._has_room_for_two(self.selection.entry))
        self.setFocusProxy(part if part and self.values.isHidden() else self.first)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.selection.entry:
            self._show_remarks(self.selection.entry)
            if self.settled:
                self._suggest_a_part(self.selection.entry)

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


def _turn_facts(turn: Turn) -> list[str]:
    tokens = turn.tokens
    return [
        "" if turn.ending == TurnEnding.UNKNOWN else turn.ending,
        "" if turn.duration is None else format_span(turn.duration),
        f"{format_tokens(tokens.input_tokens + tokens.output_tokens)} tokens" if tokens else "",
        count(len(turn.cells), "cell"),
        count(turn.failed_commands, "failed command") if turn.failed_commands else "",
        f"{count(turn.files_changed, 'file')} changed" if turn.files_changed else "",
        one_line(turn.entry.model or "") if turn.entry else "",
        "" if turn.started_at is None else format_time(turn.started_at, "%d %b %H:%M"),
    ]


def _facts(entry: Entry, waited: int) -> list[str]:
    facts = [
        "" if entry.kind == Kind.EDIT else entry.status or "",
        "" if entry.duration is None else format_duration(entry.duration),
    ]
    if entry.duration is not None and waited > _NOTICEABLE:
        facts[-1] += f", of which {format_duration(waited)} waiting for approval"
    if entry.kind == Kind.CELL:
        facts[0] = f"script {entry.status}" if entry.status else ""  # its command may have failed all the same
        facts.append(count(sum(entry.calls_by_tool.values()), "call"))
        facts.append(count(entry.waits, "wait") if entry.waits else "")
    elif entry.site:
        facts.append(f"line {entry.site.line}")
    if entry.undated:
        return facts
    # A rebuilt entry's time only gives its place in the order.
    return [*facts, format_time(entry.at, "%H:%M:%S") if entry.evidence == Evidence.RECORDED else entry.evidence]


def _recovery_note(call: Entry) -> str:
    recovered = one_line(", ".join(filter(None, call.recovered)), 120)
    if recovered:
        note = f"Recovered from what the script printed: {recovered}."
    else:
        note = f"The result is recovered{' in part' * bool(call.fragments)} from what the script printed."
    return f"{note} The rest is unknown." if call.unknown_fields else note


def _note(entry: Entry, imported: bool) -> str:
    verdict = entry.verdict
    reason = entry.verdict_reason or ""
    # The summary explains once why some of a rollout's cells cannot be replayed.
    if verdict == Verdict.DIFFERENT or (verdict and reason and not imported):
        return f"{_VERDICTS[verdict]} {reason}"
    if entry.evidence == Evidence.REBUILT:
        return f"Rebuilt by replaying the script; the file does not record it. {entry.doubt or ''}"
    if recovery_mark(entry):
        return _recovery_note(entry)
    if entry.evidence == Evidence.INFERRED:
        notes = {
            "Read from the script; the file has no record of it.": True,
            "It is in a loop, branch or function, so it may have run any number of times.": entry.conditional,
            f"That it failed is inferred from the cell's output: {entry.failure}.": entry.failure is not None,
            "Some of its arguments are unknown.": entry.body_is_partial,
        }
        return " ".join(note for note, applies in notes.items() if applies)
    if entry.candidates is not None:
        return "The file does not say which cell made this call."
    if entry.partial:
        return "The recording holds only part of this."
    return entry.doubt or ""
