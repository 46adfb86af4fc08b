"""Prepares a replayed cell for the debugger: its tape, how far that can be believed, and where to pause first."""

from inspector.debugger.answers import comparable, recorded_output
from inspector.debugger.playback import was_cut_short
from inspector.debugger.replay import Replayed
from inspector.debugger.stepping.debugger import DebugTarget
from inspector.debugger.stepping.stops import error_line
from inspector.debugger.verdicts import unrepeatable
from inspector.errors import InspectorError
from inspector.runtime.stepping import StopCondition
from inspector.script.hooks import add_hooks
from inspector.script.statements import Program
from inspector.timeline.events import CallRecovered, CallStarted, Notified, OutputAdded, StoreRead, StoreWritten
from inspector.timeline.records import Entry, Kind
from inspector.timeline.text import one_line
from inspector.timeline.values import Evidence, Verdict

_Moment = CallStarted | OutputAdded | Notified | StoreRead | StoreWritten
_SCRIPT_KINDS = (Kind.CALL, Kind.OUTPUT, Kind.NOTIFICATION, Kind.STORE_READ, Kind.STORE_WRITE)


def _moments(replayed: Replayed) -> list[_Moment]:
    return [event for event, _ in replayed.played.events if isinstance(event, _Moment)]


def subject_of(session: str, replayed: Replayed) -> DebugTarget:
    cell = replayed.cell
    played = replayed.played
    verdict = replayed.judged.verdict
    reason = replayed.judged.reason
    if not played.tape:
        raise InspectorError("This cell was refused, so there is nothing to step through.")
    durations = {call.key: call.duration or 0 for call in cell.calls}
    calls = [event for event in _moments(replayed) if isinstance(event, CallStarted)]
    played.tape.durations = {number: durations.get(call.call, 0) for number, call in enumerate(calls, 1)}
    program = Program(cell.source, cell.entry.dialect)
    subject = DebugTarget(session, cell.entry.key, program, add_hooks(program), played.tape)
    subject.trusted = _first_doubtful(replayed)
    if verdict == Verdict.DIFFERENT:
        subject.distrust = bool(unrepeatable(cell, played))
        subject.notes = [f"The replay diverges from the recording, so stepping ends where it shows that. {reason}"]
        subject.ending = "From here on the replay is not what was recorded"
    elif verdict == Verdict.INCOMPLETE:
        subject.notes = [f"Stepping ends where the recording does. {reason} {unrepeatable(cell, played) or ''}".strip()]
        subject.ending = "The recording goes no further"
    else:
        if replayed.doubt:
            subject.notes = [f"Some values may differ from the original's. {replayed.doubt}"]
        if was_cut_short(cell):
            subject.ending = "The recording goes no further"
        elif cell.error:
            subject.ending = f"The script failed: {error_line(cell.error)}"
        else:
            subject.ending = "The script completed"
    if played.is_recovered:
        subject.notes = [_recovery_note(replayed), *subject.notes]
    if played.unknown_read:
        subject.ending = f"Here the script reads {played.unknown_read}, which is unknown"
    return subject


def _recovery_note(replayed: Replayed) -> str:
    calls = [event for event, _ in replayed.played.events if isinstance(event, CallRecovered)]
    names = dict.fromkeys(name for call in calls for name in call.recovered if name)
    note = "Results were recovered from what the script printed"
    if names:
        note += f": {one_line(', '.join(names), 120)}"
    return f"{note}. What that does not settle reads as unknown." if any(call.unknown for call in calls) else f"{note}."


def _first_doubtful(replayed: Replayed) -> int:
    """How many events come before the first that rests on an unknown value, or that the recording contradicts."""
    cell = replayed.cell
    outputs = {recorded_output(cell, output) for output in cell.of(Kind.OUTPUT)}
    writes = {(write.name, cell.text(write.body)) for write in cell.of(Kind.STORE_WRITE)}

    def is_contradicted(event: _Moment) -> bool:
        if isinstance(event, OutputAdded):
            return bool(event.value) and comparable(event.item) not in outputs
        if isinstance(event, StoreWritten):
            return cell.ran_here and (event.name, event.value) not in writes
        return event in replayed.played.unrecorded

    moments = _moments(replayed)
    for number, event in enumerate(moments):
        if isinstance(event, StoreRead) and event.name in replayed.lacking:
            return number
        if replayed.judged.verdict == Verdict.DIFFERENT and is_contradicted(event):
            return number
    return len(moments)


def goal_for(replayed: Replayed, entry_id: int | None) -> StopCondition:
    """The moment of an entry, or of the last one before it that the script itself made."""
    entries = _entries_up_to(replayed.cell.children, entry_id)
    for entry in reversed(entries):
        goal = _moment_of(replayed, entry)
        if goal:
            return goal
        if entry is entries[-1] and entry.kind in _SCRIPT_KINDS:
            raise InspectorError(f"A replay does not get as far as this. {replayed.judged.reason or ''}".strip())
    return StopCondition(step=1)


def _entries_up_to(children: list[Entry], entry_id: int | None) -> list[Entry]:
    """A decision or an edit stands for its call."""
    chosen = next((child for child in children if child.id == entry_id), None)
    if chosen and chosen.call_key:
        key = chosen.call_key
        chosen = next((child for child in children if child.kind == Kind.CALL and child.key == key), None)
    return children[: children.index(chosen) + 1] if chosen else []


def _moment_of(replayed: Replayed, entry: Entry) -> StopCondition | None:
    if entry.kind == Kind.CALL:
        return _call_moment(replayed, entry)
    if entry.kind in (Kind.STORE_READ, Kind.STORE_WRITE):
        return _store_moment(replayed, entry)
    if entry.kind in (Kind.OUTPUT, Kind.NOTIFICATION):
        return _output_moment(replayed, entry)
    return None


def _call_moment(replayed: Replayed, entry: Entry) -> StopCondition | None:
    calls = [event for event in _moments(replayed) if isinstance(event, CallStarted)]
    if entry.evidence == Evidence.INFERRED and not entry.is_recovered:
        found = [call for call in calls if call.tool == entry.name and call.site == entry.site]
    else:
        found = [call for call in calls if call.call == entry.key]
    return StopCondition(kind="call", number=found[0].sequence or 0) if found else None


def _store_moment(replayed: Replayed, entry: Entry) -> StopCondition | None:
    number = int(entry.key.rpartition("/")[2])
    event_type = StoreRead if entry.kind == Kind.STORE_READ else StoreWritten
    count = sum(isinstance(event, event_type) for event in _moments(replayed))
    return StopCondition(kind=entry.kind, number=number) if 0 < number <= count else None


def _output_moment(replayed: Replayed, entry: Entry) -> StopCondition | None:
    """A file may lack some outputs and notifications, so these are found by their text."""
    cell = replayed.cell
    text = recorded_output(cell, entry)
    moments = _moments(replayed)
    if entry.kind == Kind.OUTPUT:
        kind = "output"
        numbers = [one.index for one in moments if isinstance(one, OutputAdded) and comparable(one.item) == text]
    else:
        kind = "notify"
        numbers = [one.index for one in moments if isinstance(one, Notified) and one.text == text]
    alike = [child.id for child in cell.children if child.kind == entry.kind and child.body == entry.body]
    occurrence = alike.index(entry.id)
    return StopCondition(kind=kind, number=numbers[occurrence]) if occurrence < len(numbers) else None
