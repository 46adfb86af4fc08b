"""A recorded cell as something to step through: its tape, and how far that can be believed."""

from inspector.debugger.debugger import Subject
from inspector.debugger.playback import was_cut_short
from inspector.debugger.replay import Replayed
from inspector.debugger.stops import error_line
from inspector.debugger.verdicts import unrepeatable
from inspector.errors import InspectorError
from inspector.runtime.stepping import Goal
from inspector.script.hooks import add_hooks
from inspector.script.statements import Program
from inspector.timeline.events import CallStarted, Notified, OutputAdded, StoreRead, StoreWritten
from inspector.timeline.records import Entry, Kind
from inspector.timeline.values import Evidence, Verdict

_Moment = CallStarted | OutputAdded | Notified | StoreRead | StoreWritten


def _moments(replayed: Replayed) -> list[_Moment]:
    return [event for event, _ in replayed.played.events if isinstance(event, _Moment)]


def subject_of(session: str, replayed: Replayed) -> Subject:
    cell, played = replayed.cell, replayed.played
    verdict, reason = replayed.judged.verdict, replayed.judged.reason
    if not played.tape:
        raise InspectorError("This cell was refused, so there is nothing to step through.")
    durations = {call.key: call.duration or 0 for call in cell.calls}
    calls = [event for event in _moments(replayed) if isinstance(event, CallStarted)]
    played.tape.durations = {number: durations.get(call.call, 0) for number, call in enumerate(calls, 1)}
    program = Program(cell.source, cell.entry.dialect)
    subject = Subject(session, cell.entry.key, program, add_hooks(program), played.tape)
    subject.trusted = _first_doubtful(replayed)
    if verdict == Verdict.DIFFERENT:
        subject.distrust = bool(unrepeatable(cell, played))
        subject.notes = [f"The replay diverges from the recording, so stepping ends where it shows that. {reason}"]
        subject.ending = "From here on the replay is not what was recorded"
    elif verdict == Verdict.INCOMPLETE:
        subject.notes = [f"Stepping ends where the recording does. {reason} {unrepeatable(cell, played) or ''}".strip()]
        subject.ending = "The recording goes no further"
    else:
        subject.notes = [f"Some values may differ from the original's. {replayed.doubt}"] * bool(replayed.doubt)
        failure = cell.error and f"The script failed: {error_line(cell.error)}"
        subject.ending = "The recording goes no further" if was_cut_short(cell) else failure or "The script completed"
    return subject


def _first_doubtful(replayed: Replayed) -> int:
    """How many events come before the first that rests on an unknown value, or that the recording contradicts."""
    cell, moments = replayed.cell, _moments(replayed)
    different = replayed.judged.verdict == Verdict.DIFFERENT
    outputs = {cell.text(output.body) for output in cell.of(Kind.OUTPUT)}
    writes = {(write.name, cell.text(write.body)) for write in cell.of(Kind.STORE_WRITE)}
    for number, event in enumerate(moments):
        if isinstance(event, StoreRead) and event.name in replayed.lacking:
            return number
        if different and (
            event in replayed.played.unrecorded
            or (isinstance(event, OutputAdded) and event.value and event.value not in outputs)
            or (isinstance(event, StoreWritten) and cell.ran_here and (event.name, event.value) not in writes)
        ):
            return number
    return len(moments)


def goal_for(replayed: Replayed, entry_id: int | None) -> Goal:
    """The moment of an entry, or of the last one before it that the script itself made."""
    children = replayed.cell.children
    place = next((place for place, child in enumerate(children, 1) if child.id == entry_id), 0)
    if place and (call := children[place - 1].call_key):  # a decision or an edit
        place = next(
            (place for place, child in enumerate(children, 1) if child.key == call and child.kind == Kind.CALL), 0
        )
    for number, child in enumerate(reversed(children[:place])):
        if goal := _moment_of(replayed, child):
            return goal
        if not number and child.kind in (Kind.CALL, Kind.OUTPUT, Kind.NOTIFICATION, Kind.STORE_READ, Kind.STORE_WRITE):
            raise InspectorError(f"A replay does not get as far as this. {replayed.judged.reason or ''}".strip())
    return Goal(step=1)


def _moment_of(replayed: Replayed, entry: Entry) -> Goal | None:
    cell, moments = replayed.cell, _moments(replayed)
    if entry.kind == Kind.CALL:
        calls = [event for event in moments if isinstance(event, CallStarted)]
        found = [call for call in calls if call.call == entry.key]
        if entry.evidence == Evidence.INFERRED:
            found = [call for call in calls if (call.tool, call.site) == (entry.name, entry.site)]
        return Goal(kind="call", number=found[0].sequence or 0) if found else None
    if entry.kind in (Kind.STORE_READ, Kind.STORE_WRITE):
        number, kind = int(entry.key.rpartition("/")[2]), StoreRead if entry.kind == Kind.STORE_READ else StoreWritten
        return (
            Goal(kind=entry.kind, number=number)
            if 0 < number <= sum(isinstance(one, kind) for one in moments)
            else None
        )
    if entry.kind in (Kind.OUTPUT, Kind.NOTIFICATION):
        # A file may lack some, so these are found by their text.
        alike = [child.id for child in cell.children if (child.kind, child.body) == (entry.kind, entry.body)]
        text, is_output = cell.text(entry.body), entry.kind == Kind.OUTPUT
        numbers = [
            event.index
            for event in moments
            if (isinstance(event, OutputAdded) and is_output and event.value == text)
            or (isinstance(event, Notified) and not is_output and event.text == text)
        ][alike.index(entry.id) :]
        return Goal(kind="output" if is_output else "notify", number=numbers[0]) if numbers else None
    return None
