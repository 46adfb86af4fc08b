"""Runs one recorded cell again. Its calls are answered from the recording, in the recorded order, or not at all."""

import asyncio
import heapq
import json
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from inspector.debugger.recorded_calls import RecordedCalls, recorded_reply
from inspector.runtime.evaluation import (
    Evaluation,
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
from inspector.runtime.stepping import Paused, Seen, Stepped, Unhooked
from inspector.runtime.tool_source import Reply, Tool, load_catalog
from inspector.timeline.events import (
    CallEnded,
    CallStarted,
    CellEnded,
    ClockRead,
    Event,
    Notified,
    OutputAdded,
    StoreRead,
    StoreWritten,
    TimerFired,
)
from inspector.timeline.recording import RecordedCell
from inspector.timeline.records import Entry, Kind
from inspector.timeline.text import JsonText
from inspector.timeline.values import COMMITTING, Dialect, Outcome, Status

_BASE_SECONDS, _MOST_SECONDS = 10.0, 300.0
_GRACE_SECONDS = 0.3  # for a cell that was cut short, once it has repeated all that is on record
_NOT_A_TOOL = re.compile(r"TypeError: tools\.(\w+) is not a function")
_KINDS = {
    OutputAdded: Kind.OUTPUT,
    Notified: Kind.NOTIFICATION,
    StoreRead: Kind.STORE_READ,
    StoreWritten: Kind.STORE_WRITE,
}


@dataclass(slots=True)
class Played:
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


def was_cut_short(cell: RecordedCell) -> bool:
    """Something other than its script ended it, or nothing did."""
    return cell.entry.status not in COMMITTING or cell.entry.fault


async def play(pool: WorkerPool, cell: RecordedCell, store: Mapping[str, JsonText], exact: bool = False) -> Played:
    """With `exact`, a result that its record has reshaped counts as missing."""
    script = script_of(cell, store)
    worker = await pool.acquire(cell.entry.time_zone)
    try:
        return await _Playback(cell, script, Evaluation(worker, script, taped=True), exact).run()
    finally:
        pool.release(worker)


def script_of(cell: RecordedCell, store: Mapping[str, JsonText]) -> Script:
    if (catalog := load_catalog(cell.text(cell.entry.catalog))) is not None:
        tools = catalog
    elif cell.entry.dialect != Dialect.CODEX:
        takes_text = {call.name: (cell.text(call.body) or "")[:1] == '"' for call in cell.calls}
        tools = [Tool(name, "", freeform=freeform) for name, freeform in takes_text.items()]
    else:
        freeform = {"apply_patch", *(call.name for call in cell.calls if (cell.text(call.body) or "")[:1] == '"')}
        tools = [Tool(name, "", freeform=True) for name in sorted(freeform)]
    return Script(
        cell.entry.key,
        cell.source,
        tools,
        store,
        seed=cell.entry.seed or 0,
        any_tool=catalog is None,
        absent_tools=_NOT_A_TOOL.findall(cell.error or ""),
        started_at=cell.entry.at,
        dialect=cell.entry.dialect,
        readings=[reading for entry in cell.of(Kind.CLOCK) for reading in json.loads(cell.text(entry.body) or "[]")],
    )


class _Playback:
    def __init__(self, cell: RecordedCell, script: Script, evaluation: Evaluation, exact: bool) -> None:
        self._cell, self._evaluation, self._exact = cell, evaluation, exact
        self._played = Played(script.seed, list(script.tools), features=evaluation.features_used, tape=evaluation.tape)
        self._cut_short = was_cut_short(cell)
        self._now = self._last_row = cell.entry.at
        known_times = [child.ended_at or child.at for kind in Kind for child in cell.of(kind)]
        self._horizon = cell.entry.ended_at or max(known_times, default=cell.entry.at)
        self._timer_times = {timer.timer: timer.at for timer in cell.of(Kind.TIMER)}
        self._to_repeat = {kind: len(cell.of(kind)) for kind in (Kind.CALL, *_KINDS.values())}
        if not cell.ran_here:
            self._to_repeat[Kind.OUTPUT] = sum(bool(cell.text(output.body)) for output in cell.of(Kind.OUTPUT))
        # A file has no timers, so in a replay they run a little ahead. The last answer shows where to stop.
        last_answer_is_whole = cell.entry.status == Status.TERMINATED and not cell.entry.truncations
        self._fully_known = set(_KINDS.values()) if cell.ran_here else {Kind.OUTPUT} if last_answer_is_whole else set()
        self._unused = RecordedCalls(cell)
        self._to_repeat[Kind.CALL] = len(self._unused.remaining())
        self._in_flight: dict[int, Entry] = {}
        self._due: list[tuple[int, bool, int]] = []  # time, whether it is a timer, and its number
        self._cleared: set[int] = set()

    async def run(self) -> Played:
        allowed = _BASE_SECONDS + min(3 * (self._horizon - self._now) / 1e6, _MOST_SECONDS)
        deadline, going = time.monotonic() + allowed, True
        while going:
            if self._cut_short and not self._due and max(self._to_repeat.values()) <= 0:
                deadline = min(deadline, time.monotonic() + _GRACE_SECONDS)
            try:
                async with asyncio.timeout(deadline - time.monotonic()):
                    going = all(map(self._take, await self._evaluation.read()))
            except TimeoutError:
                self._played.timed_out, going = True, False
        return self._finish()

    def _take(self, report: Report) -> bool:
        """Returns whether to go on."""
        match report:
            case Idle():
                return not self._played.unrecorded and self._deliver_next()
            case CellEnded():
                self._played.ending = report
                return False
            case TimerSet():
                self._played.set_timers = True
                natural = None if self._cell.ran_here else self._now + max(int(report.delay_ms), 1) * 1000
                if due := self._timer_times.get(report.timer, natural):
                    heapq.heappush(self._due, (due, True, report.timer))
            case TimerCleared():
                self._cleared.add(report.timer)
            case CallStarted():
                return self._call(report)
            case YieldAsked() | ClockRead() | Paused() | Seen() | Stepped() | Unhooked():
                pass
            case _:
                if (kind := _KINDS.get(type(report))) and self._is_past_the_recording(kind, report):
                    return False
                self._add_row(report, self._now)
        return True

    def _is_past_the_recording(self, kind: Kind, event: ScriptEvent) -> bool:
        if isinstance(event, OutputAdded) and not event.value and not self._cell.ran_here:
            return False  # a file may have dropped it
        self._to_repeat[kind] -= 1
        return self._cut_short and kind in self._fully_known and self._to_repeat[kind] < 0

    def _call(self, call: CallStarted) -> bool:
        assert call.arguments is not None
        assert call.sequence is not None
        if self._cut_short and not self._to_repeat[Kind.CALL] and not self._cell.from_rollout:
            return False
        if not (recorded := self._unused.take(call.tool, call.arguments, call.sequence)):
            unrecorded = replace(call, call=f"{call.call}/unrecorded")  # its own key may be that of a recorded call
            self._played.unrecorded.append(unrecorded)
            self._add_row(unrecorded, self._now)
            return True
        self._in_flight[call.sequence] = recorded
        self._to_repeat[Kind.CALL] -= 1
        self._add_row(replace(call, call=recorded.key), recorded.at)
        if recorded.ended_at and recorded.status != Outcome.CANCELLED and recorded.ended_at <= self._horizon:
            heapq.heappush(self._due, (recorded.ended_at, False, call.sequence))
        return True

    def _deliver_next(self) -> bool:
        while self._due:
            at, is_timer, number = heapq.heappop(self._due)
            if is_timer and (number in self._cleared or (self._cut_short and at > self._horizon)):
                continue
            self._now = max(self._now, at)
            if is_timer:
                self._played.events.append((TimerFired(self._cell.entry.key, number), self._now))
                self._evaluation.fire(number, self._now)
                return True
            if not (reply := self._recorded_reply(self._in_flight[number])):
                return False
            if self._in_flight[number].reshaped:
                self._played.reshaped.append(reply.result or "")
            self._end_call(self._in_flight.pop(number), reply)
            self._evaluation.complete(number, reply, self._now)
            return True
        return False

    def _recorded_reply(self, call: Entry) -> Reply | None:
        return None if self._exact and call.reshaped else recorded_reply(self._cell, call)

    def _end_call(self, call: Entry, reply: Reply) -> None:
        ended = CallEnded(call.key, Outcome(call.status or Outcome.UNKNOWN), reply.result, reply.error)
        ended = replace(ended, reshaped=call.reshaped, terse=reply.terse)
        self._played.events.append((ended, call.ended_at or self._now))

    def _leave_open(self, call: str) -> None:
        """Without any end, a call would look pending for as long as this process lives."""
        outcome = Outcome.CANCELLED if self._played.ending else Outcome.UNKNOWN
        self._played.events.append((CallEnded(call, outcome), max(self._now, self._last_row)))

    def _add_row(self, event: ScriptEvent, at: int) -> None:
        self._last_row = max(self._last_row + 1, at)
        self._played.events.append((event, self._last_row))

    def _finish(self) -> Played:
        played = self._played
        played.ended_at = self._now
        played.unmade = self._unused.remaining()
        for call in self._in_flight.values():
            if reply := self._recorded_reply(call):  # it arrived, but the script had not needed it
                self._end_call(call, reply)
            elif call.status == Outcome.CANCELLED and (played.ending or self._cut_short):
                self._end_call(call, Reply())
            else:
                played.unanswered.append(call)
                self._leave_open(call.key)
        for unrecorded in played.unrecorded:
            self._leave_open(unrecorded.call)
        return played
