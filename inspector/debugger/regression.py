"""Runs scripts as they are now on a recording's results, and compares each with the cell in its place.

What is expected is what the recorded script does in a replay. That is known in full even where the recording is
masked, or is an agent's file that lacks the store and the output that was cut.
"""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import TypeGuard

from inspector.debugger.behaviour import Behaviour, behaviour_of, differences
from inspector.debugger.playback import was_cut_short
from inspector.debugger.replay import Replayed, replay_session
from inspector.debugger.replayed_store import ReplayedStore, Stored
from inspector.debugger.rerun import RerunContext
from inspector.runtime.pool import WorkerPool
from inspector.timeline.events import CallStarted, Event, ProblemNoted, ReplayJudged, StoreWritten
from inspector.timeline.recording import RecordedCell, Recording
from inspector.timeline.records import Kind
from inspector.timeline.text import JsonText
from inspector.timeline.values import Verdict

_TIMEOUT_SECONDS = 10.0  # beside a multiple of the time that the recorded cell took
_MAX_EXTRA_SECONDS = 300.0


class RegressionRun:
    """One run of some scripts against a recording. It reaches no tool."""

    def __init__(
        self,
        pool: WorkerPool,
        record_at: Callable[[Event, int], None],
        keep_up: Callable[[], Awaitable[None]],
        timeout_seconds: float | None = None,
    ) -> None:
        self._pool = pool
        self._record_at = record_at
        self._timeout_seconds = timeout_seconds
        self._context = RerunContext(pool, self._record, keep_up, self._stop_at, ReplayedStore({}))
        self._events: list[Event] = []  # of the current cell
        self._unanswered: CallStarted | None = None

    async def run(
        self, recording: Recording, sources: Sequence[str], arguments: Mapping[str, JsonText]
    ) -> list[str | None]:
        """Gives each script's diff, if it has one. `arguments` replace recorded values before the first cell."""
        diffs: list[str | None] = []
        baselines = replay_session(self._pool, recording)
        for entry in recording.top_level:
            if len(diffs) == len(sources):
                break
            if entry.kind != Kind.CELL:
                self._context.carry_over(recording, entry)
                continue
            if not diffs:
                self._seed(arguments, entry.at - 1)
            diffs.append(await self._check(await anext(baselines), sources[len(diffs)]))
        return diffs

    def _seed(self, arguments: Mapping[str, JsonText], at: int) -> None:
        for index, (name, value) in enumerate(arguments.items(), 1):
            self._record_at(StoreWritten(None, -index, name, value), at)
            self._context.store.held[name] = Stored(value)

    async def _check(self, baseline: Replayed, source: str) -> str | None:
        cell = baseline.cell
        context = self._context
        self._events = []
        self._unanswered = None
        context.ended = False
        if source.replace("\r\n", "\n") == cell.source.replace("\r\n", "\n"):  # as a checkout on Windows changes it
            source = cell.source
        with suppress(TimeoutError):
            async with asyncio.timeout(self._seconds_for(cell)):
                await context.run_cell(cell, source, {})
        verdict, reason, parts = self._judge(baseline)
        context.record(ReplayJudged(cell.entry.key, verdict, reason, baseline.judged.basis))
        lines = [line for part, diff in parts.items() for line in (f"@@ {part} @@", *diff)]
        return "\n".join(lines) or None

    def _judge(self, baseline: Replayed) -> tuple[Verdict, str, dict[str, list[str]]]:
        expected = behaviour_of(event for event, _ in baseline.events)
        now = behaviour_of(self._events)
        parts = differences(expected, now)
        doubt = _why_incomplete(baseline)
        guess = next(filter(_is_guess, self._events), None)
        if doubt and baseline.lacking:  # neither run had the true store
            parts = {}
        elif parts and guess:
            doubt = guess.text
            known = behaviour_of(takewhile(lambda event: event is not guess, self._events))
            parts = _differences_at_start(expected, known, min(len(expected.calls), len(known.calls)))
        elif self._unanswered and now.call_keys == expected.call_keys[: len(now.calls)]:
            doubt = doubt or f"The recording lacks the result of {self._unanswered.tool}."
            parts = _differences_at_start(expected, now, len(now.calls))
        elif doubt:
            parts = _differences_at_start(expected, now, len(expected.calls))

        if self._unanswered and "calls" in parts:
            reason = f"It stopped at a call to {self._unanswered.tool} that the recording has no result for."
            return Verdict.DIFFERENT, reason, {"calls": parts["calls"]}
        if parts:
            return Verdict.DIFFERENT, f"It differs in: {', '.join(parts)}.", parts
        if doubt:
            return Verdict.INCOMPLETE, doubt, {}
        if baseline.judged.verdict == Verdict.DIFFERENT and not baseline.cell.ran_here:
            return Verdict.INCOMPLETE, f"The recorded script itself does not repeat the recording. {baseline.doubt}", {}
        return Verdict.SAME, "", {}

    def _seconds_for(self, cell: RecordedCell) -> float:
        recorded_seconds = (cell.entry.duration or 0) / 1e6
        if self._timeout_seconds:
            return self._timeout_seconds
        return _TIMEOUT_SECONDS + min(3 * recorded_seconds, _MAX_EXTRA_SECONDS)

    def _record(self, event: Event, at: int) -> None:
        self._events.append(event)
        self._record_at(event, at)

    async def _stop_at(self, call: CallStarted, known_part: JsonText | None) -> None:
        self._unanswered = call


def _why_incomplete(baseline: Replayed) -> str | None:
    """Why the recording cannot tell all that the script should do."""
    if baseline.judged.verdict == Verdict.INCOMPLETE:
        return baseline.judged.reason or "The recording is incomplete."
    if was_cut_short(baseline.cell) and baseline.played.events:
        return "The recorded cell did not run to its end."
    return None


def _is_guess(event: Event) -> TypeGuard[ProblemNoted]:
    """Whether it marks where the script got a value that the recording does not settle."""
    return isinstance(event, ProblemNoted) and event.key.startswith(f"{event.cell}/unknown/")


def _differences_at_start(expected: Behaviour, now: Behaviour, calls: int) -> dict[str, list[str]]:
    """For runs of which only the first calls and outputs are known."""
    outputs = min(len(expected.output), len(now.output))
    return differences(*(Behaviour(one.calls[:calls], one.output[:outputs]) for one in (expected, now)))
