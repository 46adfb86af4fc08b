"""Runs a recorded cell again with an edited script or edited results.

Unlike a replay it may go another way, so at a call that the recording cannot answer it asks what to do.
Time is that of the recording: a timer or a recorded call takes no real time.
"""

import heapq
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from inspector.debugger.carried_over import clock_events, interventions
from inspector.debugger.playback import script_of
from inspector.debugger.recorded_calls import RecordedCalls, recorded_reply
from inspector.runtime.evaluation import Evaluation, Idle, Report, ScriptEvent, TimerCleared, TimerSet, within_limit
from inspector.runtime.pool import WorkerPool
from inspector.runtime.tool_source import Reply
from inspector.script.pragma import PragmaError, read_pragma
from inspector.timeline import events as e
from inspector.timeline.answers import Budget, compose, header_for
from inspector.timeline.recording import RecordedCell
from inspector.timeline.records import Entry, Kind
from inspector.timeline.text import JsonText, dump_json
from inspector.timeline.truncation import DEFAULT_MAX_TOKENS
from inspector.timeline.values import COMMITTING, Item, Outcome, Status

Ask = Callable[[e.CallStarted, JsonText | None], Awaitable[Reply | None]]
"""Gets a call and the part of its result that is on record. No reply ends the re-run."""


@dataclass(slots=True)
class Course:
    """What the cells of one re-run share."""

    pool: WorkerPool
    record_at: Callable[[e.Event, int], None]
    keep_up: Callable[[], Awaitable[None]]
    ask: Ask
    store: dict[str, JsonText | None] = field(default_factory=dict)  # none where the value is unknown
    time: int = 0

    def record(self, event: e.Event, not_before: int = 0) -> None:
        self.time = max(self.time + 1, not_before)
        self.record_at(event, self.time)


async def rerun_cell(course: Course, cell: RecordedCell, source: str, results: Mapping[str, Reply]) -> Status:
    key = cell.entry.key
    known = {name: value for name, value in course.store.items() if value is not None}
    script = replace(script_of(cell, known), source=source, started_at=max(course.time + 1, cell.entry.at))
    catalog = cell.text(cell.entry.catalog)
    started = e.CellStarted(key, source, cell.entry.call_id, dialect=script.dialect, catalog=catalog, seed=script.seed)
    course.record(replace(started, time_zone=cell.entry.time_zone, cwd=cell.entry.cwd), cell.entry.at)
    if source != cell.source:
        course.record(e.Edited(key, None, "script", "", source, cell.source))
    try:
        max_tokens = read_pragma(source, script.dialect).max_output_tokens
    except PragmaError as error:
        course.record(e.CellEnded(key, Status.REJECTED, str(error)))
        return Status.REJECTED
    for readings, _ in clock_events(cell):
        course.record_at(readings, course.time)
    ending, worker, run = e.CellEnded(key, Status.TERMINATED), None, _Run(course, cell, source, results)
    try:
        worker = await course.pool.acquire(cell.entry.time_zone)
        ending = await run.to_the_end(Evaluation(worker, script)) or ending
    finally:
        if worker:
            course.pool.release(worker)
        run.finish(ending, Budget(DEFAULT_MAX_TOKENS if max_tokens is None else max_tokens))
    return ending.status


class _Due(NamedTuple):
    at: int
    is_timer: bool
    number: int


class _Run:
    def __init__(self, course: Course, cell: RecordedCell, source: str, results: Mapping[str, Reply]) -> None:
        self._course, self._cell, self._key, self._edits = course, cell, cell.entry.key, results
        self._began, self._shift = course.time, course.time - cell.entry.at
        self._unused = RecordedCalls(cell)
        self._interventions: defaultdict[str | None, list[e.CallDecided | e.Edited]] = defaultdict(list)  # by call
        for event, _ in interventions(cell):
            self._interventions[event.call].append(event)
        recorded_timers = cell.of(Kind.TIMER) if source == cell.source else []
        self._timer_times = {timer.timer: timer.at + self._shift for timer in recorded_timers}
        self._due: list[_Due] = []
        self._cleared: set[int] = set()
        self._open: dict[int, tuple[e.CallStarted, Entry | None]] = {}
        self._unanswered: list[int] = []
        self._abandoned: list[int] = []  # the recorded run did not wait for these either
        self._outputs: list[Item] = []
        self._writes: dict[str, JsonText | None] = {}

    async def to_the_end(self, evaluation: Evaluation) -> e.CellEnded | None:
        while True:
            for report in await evaluation.read():
                if isinstance(report, e.CellEnded):
                    return report
                if not isinstance(report, Idle):
                    self._take(report)
                elif not await self._deliver_next(evaluation):
                    return None
            await self._course.keep_up()

    def finish(self, ending: e.CellEnded, budget: Budget) -> None:
        course = self._course
        for call, _ in self._open.values():
            course.record(e.CallEnded(call.call, Outcome.CANCELLED))
        course.record(ending)
        header = header_for(ending.status, "", (course.time - self._began) / 1e6)
        answer = compose(ending.status, header, self._outputs, ending.error, budget)
        course.record(answer.event(self._key, self._key, "exec", budget, len(self._outputs)))
        if ending.status in COMMITTING:
            course.store.update(self._writes)

    def _take(self, report: Report) -> None:
        course = self._course
        if isinstance(report, ScriptEvent):
            course.record(report)
        match report:
            case TimerSet():
                recorded = self._timer_times.get(report.timer, 0)
                due = recorded if recorded >= course.time else course.time + int(report.delay_ms) * 1000
                heapq.heappush(self._due, _Due(due, True, report.timer))
            case TimerCleared():
                self._cleared.add(report.timer)
            case e.CallStarted():
                self._call(report)
            case e.OutputAdded():
                self._outputs.append(report.item)
            case e.StoreWritten():
                self._writes[report.name] = report.value
            case e.StoreRead(found=False) if report.name in course.store:
                text = f"The recording does not tell what {dump_json(report.name)} held, so load() gave undefined."
                course.record(e.ProblemNoted(f"{self._key}/unknown/{report.index}", self._key, text, report.site))

    def _call(self, call: e.CallStarted) -> None:
        assert call.arguments is not None
        assert call.sequence is not None
        recorded = self._unused.take(call.tool, call.arguments, call.sequence)
        self._open[call.sequence] = call, recorded
        if recorded and (recorded.key in self._edits or recorded_reply(self._cell, recorded)):
            heapq.heappush(self._due, _Due((recorded.ended_at or recorded.at) + self._shift, False, call.sequence))
        elif recorded and recorded.status == Outcome.CANCELLED:
            self._abandoned.append(call.sequence)
        else:
            self._unanswered.append(call.sequence)

    async def _deliver_next(self, evaluation: Evaluation) -> bool:
        course = self._course
        while self._due and self._due[0].is_timer and self._due[0].number in self._cleared:
            heapq.heappop(self._due)
        if asking := self._unanswered or (not self._due and self._abandoned):
            call, recorded = self._open[number := asking.pop(0)]
            if not (reply := await course.ask(call, self._cell.text(recorded.result) if recorded else None)):
                return False
            self._complete(evaluation, number, within_limit(reply), 0)
        elif not self._due:
            course.record(e.ProblemNoted(f"{self._key}/stuck", self._key, "The script waits for what can never come."))
            return False
        elif (due := heapq.heappop(self._due)).is_timer:
            course.record(e.TimerFired(self._key, due.number), due.at)
            evaluation.fire(due.number, course.time)
        else:
            self._answer_from_recording(evaluation, due)
        return True

    def _answer_from_recording(self, evaluation: Evaluation, due: _Due) -> None:
        call, recorded = self._open[due.number]
        assert recorded
        for event in self._interventions[recorded.key]:
            self._course.record(replace(event, call=call.call))
        if edited := self._edits.get(recorded.key):
            original = self._cell.text(recorded.result or recorded.error)
            value = edited.result or edited.error or ""
            self._course.record(e.Edited(self._key, call.call, "result", call.tool, value, original))
        reply = edited or recorded_reply(self._cell, recorded)
        assert reply
        self._complete(evaluation, due.number, reply, due.at, not edited and recorded.reshaped)

    def _complete(self, evaluation: Evaluation, number: int, reply: Reply, at: int, reshaped: bool = False) -> None:
        call, _ = self._open.pop(number)
        outcome = Outcome.RESOLVED if reply.error is None else Outcome.REJECTED
        self._course.record(
            e.CallEnded(call.call, outcome, reply.result, reply.error, reshaped=reshaped, terse=reply.terse), at
        )
        evaluation.complete(number, reply, self._course.time)
