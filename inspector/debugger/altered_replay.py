"""Tests a flow: replays with its result altered, and watches the call that it reached."""

import re
from collections import Counter
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple, cast

from inspector.analysis.flows.flow import Effect, Flow, FlowBasis, FlowKind, Verification, Visibility
from inspector.debugger.alterations import altered_results, another_letter
from inspector.debugger.playback import play
from inspector.debugger.replay import Replayed, replay_with
from inspector.runtime.pool import WorkerPool
from inspector.script.syntax import uses_store
from inspector.timeline.events import CallEnded, CallStarted, CellEnded
from inspector.timeline.json_text import is_json
from inspector.timeline.recording import RecordedCell, Recording
from inspector.timeline.records import Entry, Payload
from inspector.timeline.values import Outcome, Site, Status

_ALTERED = Payload(-1, 0)
_LETTER = re.compile(r"\\+u[0-9a-fA-F]{4}|\\+.|%[0-9a-fA-F]{2}|[^\W_]")
_KEY_END = re.compile(r'\w*\\*"\s*:')
_AROUND = 8  # characters beside the letter, by which the text's repeats are found
_MOST_READ = 4000
_MOST_TELLING = [Effect.CHANGED, Effect.GONE, Effect.UNKNOWN, Effect.UNCHANGED]


class _ReplayedCall(NamedTuple):
    """A call that a replay made."""

    tool: str
    site: Site | None
    arguments: str | None


class _Run(NamedTuple):
    calls: dict[str, _ReplayedCall]  # of the receiving cell, by key
    stopped: bool  # that cell met a call that the recording cannot answer


async def verify_flow(pool: WorkerPool, recording: Recording, flow: Flow) -> Verification:
    if flow.sight == Visibility.COPIED:
        return _unknown("The model wrote this text into the script, and a replay cannot ask the model again.")
    if flow.files:
        return _unknown("The text went through a file, and a replay writes no files.")
    owners = {call.id: (cell, call) for cell in recording.cells for call in cell.calls}
    if flow.from_call not in owners or flow.to_call not in owners:
        return _unknown("The recording does not say which cell made one of the calls.")
    _, source = owners[flow.from_call]
    cell, target = owners[flow.to_call]
    # Cells meet only in the store.
    cells = [
        other
        for other in recording.cells
        if other is cell or (other.entry.at < cell.entry.at and uses_store(other.source))
    ]
    plain = await _run(pool, _lenient(recording, cells), cell)
    if target.key not in plain.calls:
        return _unknown("Even with nothing altered, a replay does not reach this call.")
    made = plain.calls[target.key]
    payload = source.result or source.error
    verdicts = []
    for text in _results_to_try(recording.texts[payload.id] if payload else "", flow):
        altered = await _run(pool, _lenient(recording, cells, source, text), cell)
        verdicts.append(_compare(made, plain, altered))
        effect = verdicts[-1].effect
        if effect == Effect.CHANGED or (effect == Effect.GONE and flow.kind == FlowKind.CONTROL):
            break  # else what was altered may be something that the script looks for, or leaves out
    if not verdicts:
        return _unknown("The recording has nothing of this result that can be altered.")
    verdict = min(verdicts, key=lambda one: _MOST_TELLING.index(one.effect))
    if verdict.effect == Effect.UNCHANGED and not flow.carries_text:
        return _unknown("None of the values that were tried changed the call, but another value might.")
    return verdict


def _results_to_try(result: str, flow: Flow) -> Iterator[str]:
    yield from _alterations(result, flow.result_span)
    if flow.basis != FlowBasis.TEXT:
        with suppress(RecursionError):
            yield from altered_results(result, flow.result_steps)


def _unknown(why: str) -> Verification:
    return Verification(Effect.UNKNOWN, f"It cannot be known. {why}")


def _compare(made: _ReplayedCall, plain: _Run, altered: _Run) -> Verification:
    before = Counter(plain.calls.values())
    after = Counter(altered.calls.values())
    if after[made] >= before[made]:
        why = "The script took the text from elsewhere, or does not use this part of the result."
        return Verification(Effect.UNCHANGED, f"No change: with the result altered, the call stays the same. {why}")
    if any(other.tool == made.tool and other.site == made.site for other in after - before):
        return Verification(Effect.CHANGED, "Confirmed: with the result altered, the argument changed.")
    if altered.stopped and not plain.stopped:
        return _unknown("With the result altered, the script makes a call that the recording cannot answer.")
    return Verification(Effect.GONE, "The call went away: with the result altered, the script does not make it.")


def _alterations(text: str, span: tuple[int, int]) -> Iterator[str]:
    """The text with one letter changed, at the span's end and then in its middle, and likewise in its repeats."""
    start, end = span
    found = _LETTER.finditer(text, start, min(end, start + _MOST_READ))
    places = [letter.end() - 1 for letter in found if _can_alter(letter)]
    if not places:
        return
    for place in dict.fromkeys([places[-1], places[len(places) // 2]]):
        first = max(place - 3 * _AROUND, start)
        last = min(place + _AROUND, end)
        altered = text.replace(
            text[first:last], text[first:place] + another_letter(text[place]) + text[place + 1 : last]
        )
        if is_json(altered) == is_json(text):
            yield altered


def _can_alter(letter: re.Match[str]) -> bool:
    """Not a short escape such as a line break's, and not part of a JSON key."""
    is_short_escape = letter[0].startswith("\\") and len(letter[0].lstrip("\\")) <= 1
    return not is_short_escape and not _KEY_END.match(letter.string, letter.start())


def _lenient(recording: Recording, cells: list[RecordedCell], source: Entry | None = None, text: str = "") -> Recording:
    """Some cells of a recording, with `text` as the result of `source`.

    Their arguments are marked as partial, so a call is matched by its place and answered though they have changed.
    """
    texts = {**recording.texts, _ALTERED.id: text}

    def loosened(cell: RecordedCell, entry: Entry) -> Entry:
        if entry is source:
            entry = replace(entry, result=_ALTERED) if entry.result else replace(entry, error=_ALTERED)
        if cell.from_rollout or entry.sequence is None:
            return entry
        return entry.with_details(partial=[*entry.partial, "body"])

    loose = [RecordedCell(cell.entry, [loosened(cell, child) for child in cell.children], texts) for cell in cells]
    left_out = {cell.entry.id for cell in recording.cells} - {cell.entry.id for cell in cells}
    return Recording([entry for entry in recording.top_level if entry.id not in left_out], loose, texts)


async def _run(pool: WorkerPool, recording: Recording, cell: RecordedCell) -> _Run:
    stopped = False
    player = partial(play, pool)  # on the results as they are given: recovering them again would undo the alteration
    async with aclosing(cast(AsyncGenerator[Replayed], replay_with(player, recording))) as replay:
        async for replayed in replay:
            events = [event for event, _ in replayed.events]
            stopped = stopped or any(map(_lacks_answer, events))
            if replayed.cell.entry.id == cell.entry.id:
                started = (event for event in events if isinstance(event, CallStarted))
                return _Run(
                    {call.call: _ReplayedCall(call.tool, call.site, call.arguments) for call in started}, stopped
                )
    return _Run({}, stopped)


def _lacks_answer(event: object) -> bool:
    if isinstance(event, CellEnded):
        return event.status == Status.UNFINISHED
    return isinstance(event, CallEnded) and event.outcome == Outcome.UNKNOWN
