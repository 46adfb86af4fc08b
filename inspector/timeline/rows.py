"""An entry in a few words, the same in the window and at a terminal."""

from enum import Enum, auto
from typing import NamedTuple, Protocol, TypeVar

from inspector.timeline.labels import cell_headline, short_name
from inspector.timeline.records import Entry, Kind
from inspector.timeline.text import count, one_line
from inspector.timeline.tool_names import USER_SHELL
from inspector.timeline.values import Approval, Evidence, Notice, Outcome, Status, TurnEnding


class Tone(Enum):
    PLAIN = auto()
    WARNING = auto()
    ERROR = auto()


class Row(NamedTuple):
    tag: str
    subject: str = ""
    text: str = ""
    note: str = ""
    tone: Tone = Tone.PLAIN  # of the note


_ANSWERS: dict[str | None, str] = {
    Status.RUNNING: "the model is told that the script is still running",
    Status.ABORTED: "interrupted by the user",
    Status.REJECTED: "refused",
}
_TURN_NOTES: dict[str | None, tuple[str, Tone]] = {
    TurnEnding.INTERRUPTED: ("interrupted", Tone.WARNING),
    TurnEnding.FAILED: ("failed", Tone.ERROR),
    TurnEnding.REVERTED: ("reverted", Tone.WARNING),
}


class _OfAKind(Protocol):
    @property
    def kind(self) -> str: ...


T = TypeVar("T", bound=_OfAKind)


def without_opening_restarts(top_level: list[T]) -> list[T]:
    """Before the first cell there is no store to lose, so a new process is not worth a row."""
    first_cell = next((place for place, row in enumerate(top_level) if row.kind == Kind.CELL), len(top_level))
    return [row for place, row in enumerate(top_level) if place > first_cell or row.kind != Kind.RESTART]


def row_of(entry: Entry) -> Row:
    name = one_line(entry.name)
    match entry.kind:
        case Kind.CELL:
            return Row("cell", one_line(entry.file or "", 40), cell_headline(entry), *_cell_note(entry))
        case Kind.CALL if entry.candidates is not None:
            return Row("call", short_name(name), entry.label, *_unattributed_note(entry))
        case Kind.CALL if entry.direct and entry.name == USER_SHELL:
            return Row("user", "", entry.label, *_call_note(entry))
        case Kind.CALL if entry.direct:
            return Row("direct", short_name(name), entry.label, *_call_note(entry))
        case Kind.CALL:
            return Row("call", short_name(name), entry.label, *_call_note(entry))
        case Kind.OUTPUT:
            return Row(name, "", entry.label or "(empty)")
        case Kind.NOTIFICATION:
            return Row("notify", "", entry.label)
        case Kind.STORE_READ:
            return Row("load", name, "" if entry.found else "not in the store")
        case Kind.STORE_WRITE if entry.removed:
            return Row("store", name, "removed" if entry.cell else "removed by the user")
        case Kind.STORE_WRITE if not entry.body:
            return Row("store", name, "", "value unknown", Tone.WARNING)
        case Kind.STORE_WRITE:
            return Row("store", name, entry.label, "may differ" if entry.doubt is not None else "", Tone.WARNING)
        case Kind.ANSWER if entry.stray:
            return Row(name, "", "the cell had already been closed")
        case Kind.ANSWER:
            text = _ANSWERS.get(entry.status, f"the model is told that the script {entry.status}")
            return Row(name, "", text, "output cut" if entry.truncated else "", Tone.WARNING)
        case Kind.DECISION if entry.status == Approval.DECLINED:
            return Row(entry.decided_by, short_name(name), "", entry.label, Tone.WARNING)
        case Kind.DECISION:
            return Row(entry.decided_by, short_name(name), entry.label)
        case Kind.EDIT:
            return Row("edit", short_name(name), entry.label, f"{entry.status} edited by the user", Tone.WARNING)
        case Kind.TURN:
            settings = ", ".join(filter(None, [entry.model, entry.effort and f"{entry.effort} effort"]))
            return Row("turn", "", one_line(settings), *_TURN_NOTES.get(entry.status, ("", Tone.PLAIN)))
        case Kind.NOTICE if entry.name == Notice.GOAL and entry.status:
            return Row(name, "", entry.label, one_line(entry.status))
        case Kind.NOTICE:
            return Row(name, "", entry.label)
        case Kind.PROBLEM:
            return Row("problem", "", entry.label)
        case Kind.RESTART:
            return Row("start", "", "A new Codex process, with an empty store")
        case Kind.USAGE:
            return Row("tokens", "", f"{entry.input_tokens:,} in, {entry.output_tokens:,} out")
        case Kind.OTHER:
            return Row("other", name, "a record of a type that this version does not know")
    return Row("model" if name == "assistant" else name, "", entry.label)


def _cell_note(cell: Entry) -> tuple[str, Tone]:
    if failure := cell.failure:
        return failure, Tone.ERROR
    if cell.status != Status.COMPLETED:
        return cell.status or "", Tone.PLAIN if cell.status == Status.RUNNING else Tone.WARNING
    notes = [f"{count(failed, 'call')} failed"] if (failed := cell.failed_calls) else []
    return ", ".join(notes + ["output cut"] * bool(cell.truncations)), Tone.WARNING


def _unattributed_note(call: Entry) -> tuple[str, Tone]:
    candidates, (note, tone) = len(call.candidates or ()), _call_note(call)
    owner = f"any of {candidates} cells may have made it" if candidates else "no cell is known to have made it"
    return f"{note}; {owner}" if note else owner, Tone.ERROR if tone == Tone.ERROR else Tone.WARNING


def recovery_mark(call: Entry) -> str:
    """Says which parts of a call's result were worked out from its cell's output, if any."""
    if not call.is_recovered:
        return ""
    names = [one_line(name, 40) for name in call.recovered[:6] if name]
    if names:
        return f"(recovered: {', '.join(names)}{', …' * (len(call.recovered) > 6)})"
    if call.fragments:
        return "(recovered in part)"
    return "" if call.unknown_fields else "(recovered)"


def _call_note(call: Entry) -> tuple[str, Tone]:
    if failure := call.failure:
        return failure, Tone.ERROR
    if call.evidence == Evidence.INFERRED:
        notes = {"arguments unknown": not call.body, "may run any number of times": call.conditional}
        return ", ".join(note for note, applies in notes.items() if applies), Tone.PLAIN
    if call.status == Outcome.UNKNOWN or (call.status == Outcome.RESOLVED and not call.result):
        return "result unknown", Tone.WARNING
    return ("" if call.status == Outcome.RESOLVED else call.status or ""), Tone.PLAIN
