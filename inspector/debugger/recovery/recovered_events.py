"""Turns the events of a checking run into those of a replay, in which nothing is made up."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from inspector.debugger.playback import Played
from inspector.debugger.recovery.agreement import Settled
from inspector.debugger.recovery.check_run import CheckRun
from inspector.debugger.recovery.markers import ERROR
from inspector.debugger.recovery.probes import Guess, Setting
from inspector.debugger.recovery.traits import Traits
from inspector.timeline.events import (
    CallEnded,
    CallRecovered,
    CallStarted,
    Event,
    Notified,
    OutputAdded,
    ProblemNoted,
    StoreRead,
    StoreWritten,
)
from inspector.timeline.json_text import parse_object
from inspector.timeline.records import Entry
from inspector.timeline.text import dump_json
from inspector.timeline.values import Evidence, Outcome

_COMPUTED = (CallStarted, StoreWritten, StoreRead, Notified, ProblemNoted)


def recovered_events(
    setting: Setting, check: CheckRun, played: Played, probed: list[Played], is_cut: bool
) -> list[tuple[Event, int]]:
    """`probed` are the probe runs that fit the output."""
    certain = len(played.events) if check.certain_events is None else check.certain_events
    if setting.tries_orders and len(probed) > 1:  # which call ended first is unknown too
        ends = (place for place, (event, _) in enumerate(played.events) if isinstance(event, CallEnded))
        certain = min(certain, next(ends, certain))
    unvarying = _unvarying(setting.traits, probed) if certain < len(played.events) else set()
    calls = _Calls(setting, check, reads_clock="clock" in played.features)
    events: list[tuple[Event, int]] = []
    for place, (event, at) in enumerate(played.events):
        is_certain = place < certain or (isinstance(event, _COMPUTED) and event in unvarying)
        if isinstance(event, CallStarted):
            events += [(one, at) for one in calls.started(event, is_certain)]
        elif isinstance(event, CallEnded):
            events += [(one, at) for one in calls.ended(event, at)]
        elif is_certain or _is_on_record(setting, event, is_cut):
            events.append((event, at))
        elif isinstance(event, StoreWritten) and dump_json(event.name)[1:-1] in setting.cell.source:
            events.append((replace(event, value=None), at))
    return events


def _unvarying(traits: Traits, probed: list[Played]) -> set[Event]:
    """The events that all these runs have. They depend on no unknown value, unless a branch hides that they do."""
    if traits.transforms or traits.tests_values or traits.measures:
        return set()
    each: list[set[Event]] = [{event for event, _ in run.events if isinstance(event, _COMPUTED)} for run in probed]
    return set.intersection(*each)


def _is_on_record(setting: Setting, event: Event, is_cut: bool) -> bool:
    if isinstance(event, Notified):
        return event.text in setting.cell.notifications
    if isinstance(event, StoreRead):  # its key is in the script, and the replay must know that it was needed
        return event.name in setting.cell.source
    return not is_cut if isinstance(event, OutputAdded) else not isinstance(event, _COMPUTED)


class _Calls:
    """The events of a checking run's calls, under the keys of their entries."""

    def __init__(self, setting: Setting, check: CheckRun, reads_clock: bool) -> None:
        self._cell = setting.cell
        self._check = check
        self._reads_clock = reads_clock
        self._recorded = {call.key: call for call in self._cell.calls}
        self._inferred = {call.site: call for call in self._cell.calls if call.evidence == Evidence.INFERRED}
        self._unused = dict(self._inferred)
        self._guesses = {guess.started.call: guess for guess in check.calls.values()}
        self._starts: dict[str, CallStarted] = {}  # by the key in the run

    def started(self, call: CallStarted, is_certain: bool) -> Iterator[Event]:
        guess = self._guesses.get(call.call)
        recorded = guess.recorded if guess else self._recorded.get(call.call)
        if not recorded and call.sequence not in self._check.settled:
            return  # it may not have been made
        start = replace(call, untimed=True) if guess and not guess.on_record else call
        if not is_certain or (self._reads_clock and not recorded):
            start = self._with_arguments_of(recorded or self._inferred.get(call.site), start)
        if not recorded and call.site in self._unused:
            start = replace(start, call=self._unused.pop(call.site).key)
        self._starts[call.call] = start
        yield start

    def ended(self, call: CallEnded, at: int) -> Iterator[Event]:
        start = self._starts.get(call.call)
        guess = self._guesses.get(call.call)
        if not start:
            return
        if not guess:
            yield call
            return
        settled = self._check.settled.get(start.sequence or 0, Settled())
        if guess.recorded and not _adds_to(guess, settled):
            yield self._as_recorded(guess.recorded)
            return
        recovered = self._recovered(start, guess, settled, at)
        yield CallEnded(start.call, recovered.outcome, recovered.result, recovered.error, bool(recovered.unknown))
        yield recovered

    def _with_arguments_of(self, entry: Entry | None, call: CallStarted) -> CallStarted:
        if not entry:
            return replace(call, arguments=None, partial=True)
        return replace(call, arguments=self._cell.text(entry.body), partial=entry.body_is_partial or not entry.body)

    def _as_recorded(self, call: Entry) -> CallEnded:
        outcome = Outcome(call.status or Outcome.UNKNOWN)
        text = self._cell.text
        return CallEnded(call.key, outcome, text(call.result), text(call.error), call.result_is_partial, call.reshaped)

    def _recovered(self, start: CallStarted, guess: Guess, settled: Settled, at: int) -> CallRecovered:
        values = settled.values
        unknown = settled.unknown
        error = values.get(ERROR)
        result: Any = None
        names: tuple[str, ...] = ()
        if "" in values:
            result = dump_json(values[""])
            names = tuple(values[""]) if isinstance(values[""], dict) else ("",)
        elif guess.is_shell and settled.outcome == Outcome.RESOLVED:
            # A record that is not of the call but of its whole process keeps its fields, which answer no script.
            on_record = parse_object(self._cell.text(guess.recorded.result)) if guess.recorded else {}
            known = on_record | values
            stale = on_record.keys() - values.keys() - guess.on_record.keys()
            unknown = tuple(name for name in guess.shell_fields if name in unknown or name in stale)
            names = tuple(name for name in guess.shell_fields if name in values)
            result = dump_json({name: known[name] for name in guess.shell_fields if name in known}) if known else None
        elif settled.outcome == Outcome.RESOLVED and not unknown:
            result = "{}"
        fragments = {"" if name == ERROR else name: text for name, text in settled.fragments.items()}
        return CallRecovered(
            self._cell.entry.key,
            start.call,
            start.sequence,
            start.tool,
            None if start.partial or guess.recorded else start.arguments,
            start.site,
            settled.outcome,
            result,
            error,
            names,
            unknown,
            dump_json(fragments) if fragments else None,
            ended_at=None if guess.recorded else at,
        )


def _adds_to(guess: Guess, settled: Settled) -> bool:
    """Whether recovery knows more of a call than its record does."""
    has_result = guess.recorded is not None and (guess.recorded.result or guess.recorded.error) is not None
    return bool(settled.values or (settled.fragments and (guess.is_shell or not has_result)))
