"""Did a cell come out the same? And if not, why, as far as that can be known."""

import json
import re
from collections.abc import Iterator

from inspector.debugger.playback import Played, was_cut_short
from inspector.script.pragma import MAX_SAFE_INTEGER
from inspector.timeline.answers import Answer, Budget, compose
from inspector.timeline.events import Answered, Notified, OutputAdded, StoreWritten
from inspector.timeline.labels import without_stack
from inspector.timeline.recording import RecordedCell
from inspector.timeline.records import Entry, Kind
from inspector.timeline.text import one_line
from inspector.timeline.values import Dialect, Item, Status, Verdict

_NEWER_NOTICE = re.compile(r"Warning: truncated output \(original token count: \d+\)\n")
_SEARCH_LIMIT = 2000
_UNREPEATABLE = {
    "clock": "read the clock, which the file does not record",
    "random": "called Math.random, whose values the file does not record",
    "catalog": "looked through the tool catalog, which the file does not record",
}


def unrepeatable(cell: RecordedCell, played: Played) -> str | None:
    """What the script relied on that a replay can only guess at."""
    guessed = [what for feature, what in _UNREPEATABLE.items() if feature in played.features]
    return f"The script {' and '.join(guessed)}." if guessed and not cell.ran_here else None


def repeat_answers(cell: RecordedCell, played: Played, error: str | None) -> Iterator[tuple[Entry, Answer, Answered]]:
    """Share the replay's output out among the recorded `exec` and waits, with their budgets."""
    unread = [event.item for event, _ in played.events if isinstance(event, OutputAdded)]
    for entry in cell.answers:
        recorded = cell.answer(entry)
        budget = _budget_of(entry)
        if recorded.header is None:
            taken, answer = 0, recorded
        else:
            taken = _share(entry, recorded, unread, budget) if recorded.status == Status.RUNNING else len(unread)
            final_error = None if recorded.status == Status.RUNNING else error
            answer = compose(recorded.status, recorded.header, unread[:taken], final_error, budget)
        unread = unread[taken:]
        yield entry, answer, answer.event(cell.entry.key, entry.key, entry.name, budget, taken)


def _budget_of(answer: Entry) -> Budget:
    # Other vendors' logs hold the whole output.
    max_tokens = MAX_SAFE_INTEGER if answer.max_tokens is None else answer.max_tokens
    if answer.conversation_tokens is not None:
        return Budget(max_tokens, answer.conversation_tokens)
    default = Budget().conversation_tokens
    # An answer over the default that was not cut shows that the limit had been raised.
    return Budget(max_tokens, default if answer.truncated else max(default, answer.size))


def _share(entry: Entry, recorded: Answer, unread: list[Item], budget: Budget) -> int:
    """How many outputs went into an answer that was not the last."""
    if entry.taken is not None:
        return int(entry.taken)
    if entry.truncated:
        for taken in range(1, min(len(unread), _SEARCH_LIMIT)):
            if _alike(
                compose(recorded.status, recorded.header or "", unread[:taken], None, budget).items, recorded.items
            ):
                return taken
        return len(unread)
    wanted = sum(bool(item.value) for item in recorded.items)
    places = [0, *(place for place, item in enumerate(unread, 1) if item.value)]
    return places[min(wanted, len(places) - 1)]


def _alike(ours: list[Item], theirs: list[Item]) -> bool:
    """Equal, but for what Codex 0.139.0 did to the same output: it kept empty items, and had a shorter notice."""

    def essence(items: list[Item]) -> list[tuple[str, str]]:
        return [(item.kind, _NEWER_NOTICE.sub("", item.value, 1)) for item in items if item.value]

    return essence(ours) == essence(theirs)


def judge(cell: RecordedCell, played: Played, answers: list[tuple[Entry, Answer, Answered]]) -> tuple[Verdict, str]:
    if gap := _gap(cell, played):
        return Verdict.INCOMPLETE, gap
    if (
        difference := _call_difference(cell, played)
        or _ending_difference(cell, played)
        or _effect_difference(cell, played, answers)
    ):
        return Verdict.DIFFERENT, f"{difference} {_cause(cell, played)}".strip()
    if cell.entry.status == Status.REJECTED:
        return Verdict.SAME, "It was refused, so nothing ran."
    if was_cut_short(cell):
        return Verdict.SAME, "As far as its recording goes."
    if any(answer.output != cell.answer(entry).output for entry, answer, _ in answers):
        return Verdict.SAME, "The older Codex that recorded it passed the same output on in a slightly different form."
    return Verdict.SAME, ""


def _gap(cell: RecordedCell, played: Played) -> str | None:
    if played.unanswered and not played.ending:
        return f"The recording lacks the whole result of {played.unanswered[0].name}."
    changed = {call.name for call in played.unmade}
    if played.unrecorded and not played.ending and not cell.ran_here:
        tool = played.unrecorded[0].tool
        if cell.from_rollout:
            return f"The rollout does not record what {tool} returned."
        if tool not in changed:
            return f"The recording has no answer to {tool}."
    return None


def _call_difference(cell: RecordedCell, played: Played) -> str | None:
    # Codex leaves no trace of a call made just before the end.
    if played.unrecorded and (cell.ran_here or played.unmade or not played.ending):
        call = played.unrecorded[0]
        return f"It called {call.tool} with {one_line(call.arguments or '', 80)}, which the recording did not."
    return f"It did not make the recorded call to {played.unmade[0].name}." if played.unmade else None


def _ending_difference(cell: RecordedCell, played: Played) -> str | None:
    if was_cut_short(cell):
        return None
    if not played.ending:
        return (
            "It ran on, and was stopped." if played.timed_out else "It was left waiting for something that never came."
        )
    error = played.ending.error
    if played.ending.status != cell.entry.status:
        return f"It {played.ending.status}, but the recording {cell.entry.status}." + (
            f" {one_line(error)}" if error else ""
        )
    if error is not None and cell.error is not None and not _is_same_error(cell, error, cell.error):
        return f"It failed with another error: {one_line(without_stack(error))}"
    return None


def _is_same_error(cell: RecordedCell, ours: str, recorded: str) -> bool:
    """Cloudflare records an error's message without its name."""
    nameless = cell.entry.dialect == Dialect.CLOUDFLARE and not cell.ran_here
    ours, recorded = without_stack(ours), without_stack(recorded)
    return recorded == ours or (nameless and recorded == ours.partition(": ")[2])


def _effect_difference(cell: RecordedCell, played: Played, answers: list[tuple[Entry, Answer, Answered]]) -> str | None:
    events = [event for event, _ in played.events]
    outputs = [event.value for event in events if isinstance(event, OutputAdded)]
    recorded_outputs = [cell.text(entry.body) for entry in cell.of(Kind.OUTPUT)]
    if cell.ran_here:
        same_output = outputs == recorded_outputs
    else:
        remaining = iter(outputs)  # a file lacks what was cut, or never returned
        same_output = all(not value or value in remaining for value in recorded_outputs) and all(
            _alike(answer.output, cell.answer(entry).output) for entry, answer, _ in answers
        )
    if not same_output:
        return "Its output differs."
    notifications = {event.text for event in events if isinstance(event, Notified)}
    if not notifications.issuperset(cell.notifications):
        return "Its notifications differ."
    writes = {event.name: event.value for event in events if isinstance(event, StoreWritten)}
    for name, value in (cell.store_writes or {}).items():
        if writes.get(name) != value:
            return f"It stored something else under {json.dumps(name, ensure_ascii=False)}."
    return None


def _cause(cell: RecordedCell, played: Played) -> str:
    if guessed := unrepeatable(cell, played):
        return guessed
    if cell.entry.older_runtime and "exit" in played.features:
        return "The script calls exit(), which could be caught in Codex 0.139.0."
    if "wording" in played.features and not cell.ran_here:
        return "The runtime refused something that the script did, and words that differently from Codex."
    if played.set_timers and not cell.ran_here:
        return "The script set timers, and the file does not record when they fired."
    if was_cut_short(cell) and not cell.ran_here:
        return "The file does not record how far the script had come when it was stopped."
    if cell.entry.older_runtime:
        return "An older Codex recorded it, whose runtime differs in places."
    return ""
