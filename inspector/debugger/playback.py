"""Runs one recorded cell again, on its recorded results and in their recorded order.

Replays and re-runs both use `Playback`, and differ in their `Policy`. Nothing here reads the database.
Time is that of the recording, so a timer or a recorded call takes no real time.
"""

import asyncio
import json
import re
import time
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from inspector.debugger.cutoff import Cutoff
from inspector.debugger.policy import OpenCall, Policy
from inspector.debugger.recorded_calls import RecordedCalls, recorded_reply, recovery_of
from inspector.debugger.schedule import Schedule
from inspector.runtime.evaluation import (
    DebugReport,
    Evaluation,
    FieldRead,
    Idle,
    Report,
    Script,
    ScriptEvent,
    Tape,
    TimerCleared,
    TimerSet,
    YieldAsked,
)
from inspector.runtime.pool import WorkerPool
from inspector.runtime.stepping import Paused
from inspector.runtime.tool_source import Reply, Tool, load_catalog
from inspector.timeline.events import (
    CallEnded,
    CallRecovered,
    CallStarted,
    CellEnded,
    ClockRead,
    Event,
    OutputAdded,
    StoreRead,
    StoreWritten,
    TimerFired,
)
from inspector.timeline.recording import RecordedCell
from inspector.timeline.records import Entry, Kind
from inspector.timeline.text import JsonText, one_line
from inspector.timeline.values import COMMITTING, Dialect, Outcome

_BASE_SECONDS = 10.0
_MOST_SECONDS = 300.0
_GRACE_SECONDS = 0.3  # for a cell that was cut short, once it has repeated all that is on record
_NOT_A_TOOL = re.compile(r"TypeError: tools\.(\w+) is not a function")
_NAMES_THE_STORE = re.compile(r"\b(?:load|store)\b")
# Errors that may come from a shared isolate: from its frozen built-ins, or from an earlier script's garbage.
_DUE_TO_SHARING = re.compile(r"read only|not extensible|Cannot (?:redefine|delete)|out of memory|allocation failed")


@dataclass(slots=True)
class Played:
    """What a script did when it ran on its recording."""

    seed: int
    tools: list[Tool]
    events: list[tuple[Event, int]] = field(default_factory=list)  # timed as in the recording
    ending: CellEnded | None = None  # none if the script was stopped
    ended_at: int = 0
    features: set[str] = field(default_factory=set)
    unrecorded: list[CallStarted] = field(default_factory=list)
    unmade: list[Entry] = field(default_factory=list)  # recorded calls that it did not make
    unanswered: list[Entry] = field(default_factory=list)  # calls in flight whose result the recording lacks
    timed_out: bool = False
    set_timers: bool = False
    reshaped: list[str] = field(default_factory=list)  # results that it got with fields missing
    tape: Tape | None = None
    stuck: bool = False  # it was left waiting, with nothing more to deliver
    yields: int = 0  # how often it called `yield_control()`
    unknown_read: str | None = None  # names the first unknown field of a result that it read

    @property
    def is_recovered(self) -> bool:
        """Whether it ran on any result that was worked out from the cell's output."""
        return any(isinstance(event, CallRecovered) for event, _ in self.events)


def was_cut_short(cell: RecordedCell) -> bool:
    """Something other than its script ended it, or nothing did."""
    return cell.entry.status not in COMMITTING or cell.entry.fault


def joined_outputs(cell: RecordedCell) -> int:
    """How many of its first outputs are on record without a closing line break, which pi may have added."""
    if not cell.from_pi:
        return 0
    return max(len(cell.of(Kind.OUTPUT)) - (cell.error is None), 0)


async def play(pool: WorkerPool, cell: RecordedCell, store: Mapping[str, JsonText], exact: bool = False) -> Played:
    """Replays a cell on a store, in a worker. With `exact`, a reshaped result counts as missing."""
    script = script_of(cell, store)
    return await play_with(pool, cell, script, partial(Playback, cell, script, Policy(), exact=exact))


async def play_with(pool: WorkerPool, cell: RecordedCell, script: Script, begin: Callable[[], "Playback"]) -> Played:
    """Runs a playback in a shared isolate, and without the store if the script does not name it.

    If either may have changed the run, it begins again in a fresh isolate.
    """

    async def attempt(given: Script, may_share: bool) -> Played:
        worker = await pool.acquire(cell.entry.time_zone)
        try:
            return await begin().run(Evaluation(worker, given, taped=True, may_share=may_share))
        finally:
            pool.release(worker)

    omits_store = bool(script.store) and not _NAMES_THE_STORE.search(script.source)
    played = await attempt(replace(script, store={}) if omits_store else script, may_share=True)
    missed_store = omits_store and any(isinstance(event, StoreRead | StoreWritten) for event, _ in played.events)
    if missed_store or (played.ending and _DUE_TO_SHARING.search(played.ending.error or "")):
        return await attempt(script, may_share=False)
    if played.tape:
        played.tape.script = script  # the debugger shows the store
    return played


def script_of(cell: RecordedCell, store: Mapping[str, JsonText]) -> Script:
    catalog = load_catalog(cell.text(cell.entry.catalog))
    readings = []
    for entry in cell.of(Kind.CLOCK):
        readings += json.loads(cell.text(entry.body) or "[]")
    return Script(
        cell.entry.key,
        cell.source,
        _tools_from_calls(cell) if catalog is None else catalog,
        store,
        seed=cell.entry.seed or 0,
        any_tool=catalog is None,
        absent_tools=_NOT_A_TOOL.findall(cell.error or ""),
        started_at=cell.entry.at,
        dialect=cell.entry.dialect,
        readings=readings,
    )


def _tools_from_calls(cell: RecordedCell) -> list[Tool]:
    """Without a catalog, the recorded arguments tell which tools take a string."""
    takes_text = {call.name for call in cell.calls if (cell.text(call.body) or "").startswith('"')}
    if cell.entry.dialect == Dialect.CODEX:
        return [Tool(name, "", freeform=True) for name in sorted({"apply_patch", *takes_text})]
    names = dict.fromkeys(call.name for call in cell.calls)
    return [Tool(name, "", freeform=name in takes_text) for name in names]


class Playback:
    """Drives one evaluation of a recorded cell: matches its calls, and delivers results and timers."""

    def __init__(
        self, cell: RecordedCell, script: Script, policy: Policy, *, exact: bool = False, edited: bool = False
    ) -> None:
        self.played = Played(script.seed, list(script.tools), ended_at=cell.entry.at)
        self.diverged = False  # it was edited, or got an answer that is not the recorded one
        self._cell = cell
        self._policy = policy
        self._exact = exact
        self._now = cell.entry.at
        self._last_row = cell.entry.at
        self._horizon = _last_recorded_time(cell)
        self._clock_shift = (script.started_at or cell.entry.at) - cell.entry.at
        timers = cell.of(Kind.TIMER) if script.source == cell.source else []
        self._timer_times = {timer.timer: timer.at for timer in timers}
        self._unused = RecordedCalls(cell)
        self._joined_outputs = joined_outputs(cell)
        self._recorded_keys = {call.key for call in cell.calls}
        self._schedule = Schedule()
        self._open: dict[int, OpenCall] = {}
        self._tools: dict[int, str] = {}  # of every call so far
        self._guessed: list[int] = []  # open calls whose time the policy chooses
        self._abandoned: deque[int] = deque()  # open calls that the recorded run did not wait for
        self._cutoff = Cutoff(cell) if was_cut_short(cell) else None
        self._deadline: float | None = None
        self._paused = False
        if edited:
            self._diverge()

    async def run(self, evaluation: Evaluation) -> Played:
        """`played` is complete afterwards, even if this is cancelled."""
        self.played.features = evaluation.features_used
        self.played.tape = evaluation.tape
        if not self._policy.interactive:
            recorded_seconds = (self._horizon - self._now) / 1e6
            self._deadline = time.monotonic() + _BASE_SECONDS + min(3 * recorded_seconds, _MOST_SECONDS)
        try:
            while await self._take_batch(evaluation):
                await self._policy.keep_up()
        finally:
            self._finish()
        return self.played

    def _diverge(self) -> None:
        self.diverged = True
        self._cutoff = None
        self._deadline = None

    async def _take_batch(self, evaluation: Evaluation) -> bool:
        """Returns whether to go on, as do the methods that it calls."""
        try:
            async with asyncio.timeout(self._seconds_left()):
                reports = await evaluation.read()
        except TimeoutError:
            self.played.timed_out = True
            return False
        for report in reports:
            self._paused = isinstance(report, Paused) or (self._paused and isinstance(report, DebugReport))
            if isinstance(report, Idle):
                going = await self._deliver_next(evaluation)
            else:
                going = self._take(report)
            if not going:
                return False
        return True

    def _seconds_left(self) -> float | None:
        now = time.monotonic()
        if self._paused:
            self._deadline = None
        elif self._cutoff and self._cutoff.reached and not self._schedule:
            grace = now + _GRACE_SECONDS
            self._deadline = min(self._deadline or grace, grace)
        return None if self._deadline is None else self._deadline - now

    def _take(self, report: Report) -> bool:
        if isinstance(report, CellEnded):
            self.played.ending = report
            return False
        if isinstance(report, TimerSet):
            self._set_timer(report)
        elif isinstance(report, TimerCleared):
            self._schedule.clear_timer(report.timer)
        elif isinstance(report, FieldRead):
            return self._take_read(report)
        elif isinstance(report, YieldAsked):
            self.played.yields += 1
        elif isinstance(report, DebugReport):
            self._policy.take(report)
        elif isinstance(report, ScriptEvent) and not isinstance(report, ClockRead):
            return self._take_event(report)
        return True

    def _take_read(self, read: FieldRead) -> bool:
        what = f"the result of {self._tools.get(read.sequence)}"
        if read.field:
            what = f"{one_line(read.field, 40)} in {what}"
        self.played.unknown_read = self.played.unknown_read or what
        return self._policy.allows(read, what)

    def _take_event(self, event: ScriptEvent) -> bool:
        if isinstance(event, OutputAdded) and event.index <= self._joined_outputs and not self.diverged:
            event = replace(event, value=event.value.removesuffix("\n"))
        if self._cutoff and self._cutoff.excludes(event):
            return False
        if isinstance(event, CallStarted):
            is_repeated = self._start_call(event)
        else:
            self._add_row(event, self._now)
            is_repeated = True
        if self._cutoff and is_repeated:
            self._cutoff.count(event)
        return True

    def _set_timer(self, timer: TimerSet) -> None:
        self.played.set_timers = True
        natural = self._now + max(int(timer.delay_ms), 1) * 1000
        recorded = self._timer_times.get(timer.timer)
        if recorded is not None and not (self.diverged and recorded < self._now):
            self._schedule.add_timer(timer.timer, recorded)
        elif self.diverged or not self._cell.ran_here:
            self._schedule.add_timer(timer.timer, natural)
        elif self._policy.interactive:
            # It never fired in the recorded run, so it comes after everything that did.
            self._schedule.add_timer(timer.timer, natural + self._horizon - self._cell.entry.at)

    def _start_call(self, call: CallStarted) -> bool:
        """Returns whether it is on record."""
        sequence = call.sequence
        assert sequence is not None
        recorded = self._unused.take(call.tool, call.arguments or "{}", sequence)
        self._tools[sequence] = call.tool
        if not recorded:
            call = replace(call, call=self._unused_key(call.call))
            self._open[sequence] = OpenCall(call, None, None)
            self._add_row(call, self._now)
            if self._policy.guesses(self._open[sequence]):
                self._guessed.append(sequence)
            else:
                self.played.unrecorded.append(call)
                self._schedule.add_call(sequence, 0)  # before anything else
            return False
        started = replace(call, call=recorded.key, untimed=recorded.is_recovered)
        reply = None if self._exact and recorded.reshaped else recorded_reply(self._cell, recorded)
        self._open[sequence] = OpenCall(started, recorded, reply)
        self._add_row(started, recorded.at)
        was_cancelled = recorded.status == Outcome.CANCELLED
        if not reply and self._policy.guesses(self._open[sequence]):
            self._guessed.append(sequence)
        elif recorded.is_recovered:  # a record of its process may end after the cell
            self._schedule.add_call(sequence, min(recorded.ended_at or recorded.at, self._horizon))
        elif recorded.ended_at and recorded.ended_at <= self._horizon and not was_cancelled:
            self._schedule.add_call(sequence, recorded.ended_at)
        elif self._policy.interactive and not (self._cutoff and was_cancelled):
            self._abandoned.append(sequence)
        return True

    def _unused_key(self, key: str) -> str:
        while key in self._recorded_keys:
            key += "/unrecorded"
        return key

    async def _deliver_next(self, evaluation: Evaluation) -> bool:
        guess = self._policy.next_guess(self._guessed, bool(self._schedule)) if self._guessed else None
        if guess is not None:
            self._guessed.remove(guess)
            self._now = max(self._now, self._last_row) + 1
            return await self._answer(evaluation, guess)
        while due := self._schedule.pop():
            if due.is_timer and self._cutoff and due.at > self._horizon:
                continue
            self._now = max(self._now, due.at)
            if not due.is_timer:
                return await self._answer(evaluation, due.number)
            self._now = self._record(TimerFired(self._cell.entry.key, due.number), self._now)
            evaluation.fire(due.number, self._now + self._clock_shift)
            return True
        if self._abandoned:
            return await self._answer(evaluation, self._abandoned.popleft())
        self.played.stuck = True
        return False

    async def _answer(self, evaluation: Evaluation, sequence: int) -> bool:
        call = self._open[sequence]
        reply = await self._policy.answer(call)
        if not reply:
            return False
        del self._open[sequence]
        if call.recorded and reply == call.reply:
            if call.recorded.reshaped:
                self.played.reshaped.append(reply.result or "")
            ended_at = self._end_as_recorded(call.recorded, reply)
        else:
            if not self._policy.guesses(call):
                self._diverge()
            outcome = Outcome.RESOLVED if reply.error is None else Outcome.REJECTED
            ended = CallEnded(call.started.call, outcome, reply.result, reply.error, terse=reply.terse)
            ended_at = self._record(ended, self._now)
        self._now = max(self._now, ended_at)
        evaluation.complete(sequence, reply, self._now + self._clock_shift)
        return True

    def _end_as_recorded(self, call: Entry, reply: Reply) -> int:
        outcome = Outcome(call.status or Outcome.UNKNOWN)
        if call.is_recovered:
            recovered = recovery_of(self._cell, call)
            ended = CallEnded(call.key, outcome, recovered.result, recovered.error, partial=bool(recovered.unknown))
            at = self._record(ended, self._now)
            self._record(recovered, at)
            return at
        ended = CallEnded(call.key, outcome, reply.result, reply.error, reshaped=call.reshaped, terse=reply.terse)
        return self._record(ended, call.ended_at or self._now)

    def _add_row(self, event: ScriptEvent, at: int) -> None:
        self._last_row = self._record(event, max(self._last_row + 1, at))

    def _record(self, event: Event, at: int) -> int:
        at = self._policy.record(event, at)
        self.played.events.append((event, at))
        return at

    def _finish(self) -> None:
        """Ends every open call, which would otherwise look pending for as long as this process lives."""
        played = self.played
        played.ended_at = self._now
        played.unmade = self._unused.remaining()
        outcome = Outcome.CANCELLED if played.ending or self._policy.interactive else Outcome.UNKNOWN
        for started, recorded, reply in self._open.values():
            if recorded and reply and not self.diverged:  # it arrived, but the script had not needed it
                self._end_as_recorded(recorded, reply)
            elif recorded and recorded.status == Outcome.CANCELLED and (played.ending or self._cutoff):
                self._end_as_recorded(recorded, Reply())
            else:
                if recorded:
                    played.unanswered.append(recorded)
                self._record(CallEnded(started.call, outcome), max(self._now, self._last_row))


def _last_recorded_time(cell: RecordedCell) -> int:
    if cell.entry.ended_at:
        return cell.entry.ended_at
    times = (child.ended_at or child.at for kind in Kind for child in cell.of(kind))
    return max(times, default=cell.entry.at)
