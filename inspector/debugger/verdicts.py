"""Judges whether a replayed cell came out the same, and if not, why."""

import re

from inspector.debugger.answers import alike, comparable, is_recorded_joined, recorded_output
from inspector.debugger.playback import Played, was_cut_short
from inspector.debugger.recorded_calls import is_malformed
from inspector.timeline.answers import Answer
from inspector.timeline.events import Answered, Notified, OutputAdded, StoreWritten
from inspector.timeline.labels import without_stack
from inspector.timeline.recording import RecordedCell
from inspector.timeline.records import Entry, Kind
from inspector.timeline.text import dump_json, one_line
from inspector.timeline.values import Dialect, Status, Verdict

_Answers = list[tuple[Entry, Answer, Answered]]

_ENGINE_ERROR = re.compile(r"(?:Type|Reference|Syntax|Range|URI)Error: ")
_CLOUDFLARE_HINT = " (the only globals available in the sandbox are: "
_UNREPEATABLE = {
    "clock": "read the clock, which the file does not record",
    "random": "called Math.random, whose values the file does not record",
    "catalog": "looked through the tool catalog, which the file does not record",
}


def judge(cell: RecordedCell, played: Played, answers: _Answers) -> tuple[Verdict, str]:
    gap = _gap(cell, played)
    if gap:
        return Verdict.INCOMPLETE, gap
    difference = (
        _call_difference(cell, played)
        or _ending_difference(cell, played)
        or _output_difference(cell, played, answers)
        or _effect_difference(cell, played)
    )
    if difference:
        return Verdict.DIFFERENT, f"{difference} {_cause(cell, played)}".strip()
    if cell.entry.status == Status.REJECTED:
        return Verdict.SAME, "It was refused, so nothing ran."
    if was_cut_short(cell):
        return Verdict.SAME, "As far as its recording goes."
    if not cell.ran_here and any(answer.output != cell.answer(entry).output for entry, answer, _ in answers):
        return Verdict.SAME, "The older Codex that recorded it passed the same output on in a slightly different form."
    return Verdict.SAME, ""


def unrepeatable(cell: RecordedCell, played: Played) -> str | None:
    """What the script relied on that a replay can only guess at."""
    guessed = [what for feature, what in _UNREPEATABLE.items() if feature in played.features]
    if cell.ran_here or not guessed:
        return None
    return f"The script {' and '.join(guessed)}."


def _gap(cell: RecordedCell, played: Played) -> str | None:
    if cell.gaps:
        return "The recording has a gap in this cell: some of its events could not be written."
    if cell.from_pi and any(answer.truncated for answer in cell.answers):
        return "pi cut its output, so there is too little to compare a replay with."
    if played.ending:
        return None
    if played.unknown_read:
        return f"The script reads {played.unknown_read}, which the recording does not settle."
    if played.unanswered:
        call = played.unanswered[0]
        if is_malformed(cell, call):
            return f"The recorded result of {call.name} is not JSON."
        return f"The recording lacks the whole result of {call.name}."
    if played.unrecorded and not cell.ran_here:
        tool = played.unrecorded[0].tool
        if cell.from_rollout and not cell.from_pi:
            return f"The rollout does not record what {tool} returned."
        if all(call.name != tool for call in played.unmade):  # else its arguments have changed
            return f"The recording has no answer to {tool}."
    return None


def _call_difference(cell: RecordedCell, played: Played) -> str | None:
    # Codex leaves no trace of a call made just before the end.
    if played.unrecorded and (cell.ran_here or played.unmade or not played.ending):
        call = played.unrecorded[0]
        return f"It called {call.tool} with {one_line(call.arguments or '', 80)}, which the recording did not."
    if played.unmade:
        return f"It did not make the recorded call to {played.unmade[0].name}."
    return None


def _ending_difference(cell: RecordedCell, played: Played) -> str | None:
    if was_cut_short(cell):
        return None
    if played.timed_out:
        return "It ran on, and was stopped."
    if not played.ending:
        return "It was left waiting for something that never came."
    error = played.ending.error
    if played.ending.status != cell.entry.status:
        return f"It {played.ending.status}, but the recording {cell.entry.status}. {one_line(error or '')}".strip()
    if error is not None and cell.error is not None and not is_same_error(cell, error, cell.error):
        return f"It failed with another error: {one_line(without_stack(error))}"
    return None


def is_same_error(cell: RecordedCell, ours: str, recorded: str) -> bool:
    ours = without_stack(ours)
    recorded = without_stack(recorded)
    if cell.from_pi and (kind := _ENGINE_ERROR.match(recorded)):  # QuickJS has other words than V8
        return ours.startswith(kind[0])
    # Cloudflare records an error's message without its name.
    nameless = cell.entry.dialect == Dialect.CLOUDFLARE and not cell.ran_here
    return recorded == ours or (nameless and recorded.partition(_CLOUDFLARE_HINT)[0] == ours.partition(": ")[2])


def _output_difference(cell: RecordedCell, played: Played, answers: _Answers) -> str | None:
    outputs = [comparable(event.item) for event, _ in played.events if isinstance(event, OutputAdded)]
    recorded = [recorded_output(cell, entry) for entry in cell.of(Kind.OUTPUT)]
    if cell.ran_here:
        same = outputs == recorded
    else:
        remaining = iter(outputs)  # a file lacks what was cut, or never returned
        in_order = all(value in remaining for value in recorded if value)
        same = in_order and all(alike(answer.output, cell.answer(entry).output) for entry, answer, _ in answers)
    return None if same or is_recorded_joined(cell, played) else "Its output differs."


def _effect_difference(cell: RecordedCell, played: Played) -> str | None:
    events = [event for event, _ in played.events]
    notifications = {event.text for event in events if isinstance(event, Notified)}
    if not notifications.issuperset(cell.notifications):
        return "Its notifications differ."
    if played.unknown_read:  # what it stored may rest on a stand-in
        return None
    writes = {event.name: event.value for event in events if isinstance(event, StoreWritten)}
    for name, value in (cell.store_writes or {}).items():
        if writes.get(name) != value:
            return f"It stored something else under {dump_json(name)}."
    return None


def _cause(cell: RecordedCell, played: Played) -> str:
    guessed = unrepeatable(cell, played)
    if guessed:
        return guessed
    if cell.ran_here:
        return ""
    if cell.entry.older_runtime and "exit" in played.features:
        return "The script calls exit(), which could be caught in Codex 0.139.0."
    if "wording" in played.features:
        return "The runtime refused something that the script did, and words that differently from Codex."
    if played.set_timers:
        return "The script set timers, and the file does not record when they fired."
    if was_cut_short(cell):
        return "The file does not record how far the script had come when it was stopped."
    if cell.entry.older_runtime:
        return "An older Codex recorded it, whose runtime differs in places."
    return ""
