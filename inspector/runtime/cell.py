"""A live cell: performs its script's calls, fires its timers, and holds its output until someone asks."""

import asyncio
import heapq
import logging
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

from inspector.runtime.cell_clock import CellClock, monotonic
from inspector.runtime.dialects import as_seen_in
from inspector.runtime.evaluation import (
    DebugReport,
    Evaluation,
    FieldRead,
    Idle,
    Report,
    Script,
    Tape,
    TimerCleared,
    TimerSet,
    YieldAsked,
    within_limit,
)
from inspector.runtime.limits import MAX_PENDING_CALLS
from inspector.runtime.media import Media
from inspector.runtime.pool import Worker
from inspector.runtime.stepping import DebugCommand, InspectResult, Paused, Stepped, Unhooked
from inspector.runtime.timers import Timers
from inspector.runtime.tool_source import Reply, Request
from inspector.timeline.events import (
    CallEnded,
    CallStarted,
    CellEnded,
    Event,
    OutputAdded,
    StoreWritten,
    TimerFired,
    now,
)
from inspector.timeline.text import JsonText
from inspector.timeline.values import Dialect, Item, Outcome, Status

_LONGEST_SLEEP = 86_400.0  # Qt's timers overflow at 24 days
_SLACK = 1000  # microseconds

_FLOOD = 200  # reports at once

log = logging.getLogger(__name__)


class Recorder(Protocol):
    """Takes a session's events."""

    def record(self, event: Event) -> None: ...

    async def keep_up(self) -> None:
        """Return once recording is not far behind. A script that floods it is slowed down by this."""


@dataclass(frozen=True, slots=True)
class Observation:
    """What one `exec` or `wait` saw, before truncation."""

    status: Status
    output: list[Item]
    error: str | None = None
    media: Mapping[int, Media] = field(default_factory=dict)  # by position in `output`, before our checks


class _EarlyReply(NamedTuple):
    """A reply that came while the cell's clock stood still, and waits for its time."""

    due: int
    key: str
    call: CallStarted
    reply: Reply


class RunningCell(Protocol):
    """What a debugger needs of a cell that is running, whether live or in a re-run."""

    key: str
    dialect: Dialect
    recorder: Recorder
    ending: CellEnded | None

    @property
    def tape(self) -> Tape | None: ...

    @property
    def observed_until(self) -> float | None: ...

    def instruct(self, order: DebugCommand) -> None: ...

    def held(self, call: str | None = None) -> AbstractContextManager[None]: ...


class CellHooks:
    """Sees each live cell, and may hold or step it. This one leaves them alone."""

    async def admit(self, cell: RunningCell, script: Script) -> Script:
        """The script to run, once it may."""
        return script

    def take(self, cell: RunningCell, report: DebugReport) -> None:
        pass

    def ended(self, cell: RunningCell) -> None:
        pass


class Cell:
    """One live run of a script."""

    def __init__(
        self,
        worker: Worker,
        script: Script,
        perform: Callable[[Request], Awaitable[Reply]],
        recorder: Recorder,
        on_end: Callable[["Cell"], None],
        overseer: CellHooks | None = None,
    ) -> None:
        self.key = script.cell
        self.worker = worker
        self.recorder = recorder
        self.dialect = script.dialect
        self.writes: dict[str, JsonText | None] = {}  # none for a key that it removed
        self.ending: CellEnded | None = None
        self._tools = {tool.name: tool for tool in script.tools}
        self._perform = perform
        self._on_end = on_end
        self._hooks = overseer or CellHooks()
        self._unread: list[Item] = []
        self._unread_media: dict[int, Media] = {}
        self._observer: asyncio.Future[Observation] | None = None
        self._calls: dict[str, asyncio.Task[None]] = {}
        self._clock = CellClock()
        self._timers = Timers()
        self._paused = False
        self._held_calls: set[str] = set()
        self._early: list[_EarlyReply] = []  # a heap
        self._alarm: asyncio.TimerHandle | None = None
        self._yield: asyncio.TimerHandle | None = None
        self._yield_at = 0
        self._yield_time: float | None = None  # these two are by the system's clock
        self._deadline_time: float | None = None
        self._evaluation: Evaluation | None = None
        self._reader = asyncio.create_task(self._read(replace(script, store=dict(script.store))))

    @property
    def observed(self) -> bool:
        return self._observer is not None

    @property
    def observed_until(self) -> float | None:
        """When the observer is answered if the cell goes no further, as a Unix time."""
        if not self._observer:
            return None
        times = (self._yield_time, self._deadline_time)
        return min((one for one in times if one is not None), default=None)

    @property
    def tape(self) -> Tape | None:
        """Kept only for a script that started under the debugger."""
        return self._evaluation.tape if self._evaluation else None

    async def observe(self, seconds: float, deadline_seconds: float | None = None) -> Observation:
        """Wait until the cell ends, yields or runs past the time, and take its unread output.

        Time that the user holds the cell for does not count, except towards the deadline.
        """
        if self.ending:
            return self._take()
        loop = asyncio.get_running_loop()
        observer: asyncio.Future[Observation] = loop.create_future()
        self._observer = observer
        self._yield_at = self._clock.now() + int(min(seconds, _LONGEST_SLEEP) * 1e6)
        self._set_yield()
        deadline = None
        self._deadline_time = None
        if deadline_seconds is not None:
            deadline_seconds = min(deadline_seconds, _LONGEST_SLEEP)
            deadline = loop.call_later(deadline_seconds, self.answer_now)
            self._deadline_time = time.time() + deadline_seconds
        try:
            return await observer
        finally:
            if deadline:
                deadline.cancel()
            if self._observer is observer:
                self._observer = None
            self._set_yield()

    def terminate(self) -> None:
        self._end(CellEnded(self.key, Status.TERMINATED))

    def instruct(self, order: DebugCommand) -> None:
        """Through single steps the clock goes on standing still, until the script waits for something."""
        if self._evaluation and not self.ending:
            self._evaluation.instruct(order)
            if order.goal and not (order.goal.step or order.goal.frame):
                self._set_paused(False)

    @contextmanager
    def held(self, call: str | None = None) -> Iterator[None]:
        """While the user looks at the script before its start, or at one of its calls."""
        if call:
            self._held_calls.add(call)
        self._clock.hold()
        self._clock_changed()
        try:
            yield
        finally:
            self._clock.release()
            self._clock_changed()

    def _take(self) -> Observation:
        status = self.ending.status if self.ending else Status.RUNNING
        error = self.ending.error if self.ending else None
        observation = Observation(status, self._unread, error, self._unread_media)
        self._unread = []
        self._unread_media = {}
        return observation

    def answer_now(self) -> None:
        """Give whoever is waiting what there is so far."""
        if self._observer and not self._observer.done():
            self._observer.set_result(self._take())
        self._observer = None

    async def _read(self, script: Script) -> None:
        try:
            script = await self._hooks.admit(self, script)
            self._evaluation = Evaluation(self.worker, script, taped=bool(script.stepping))
            while not self.ending:
                reports = await self._evaluation.read()
                arrived = self._clock.now()
                for report in reports:
                    self._handle(report, arrived)
                await self.recorder.keep_up()
                if len(reports) > _FLOOD:  # the next are waiting already, and reading them would give a window no turn
                    await asyncio.sleep(0)
        except Exception as error:  # a cell must end, whatever went wrong on our side
            log.exception("A cell's reports could not be read")
            cause = f"The inspector failed to run the cell: {error!r}"
            self._end(CellEnded(self.key, Status.FAILED, cause, fault=True))

    def _handle(self, report: Report, arrived: int) -> None:
        match report:
            case Idle():
                self._set_paused(False)
                self._set_alarm()
            case YieldAsked():
                self.answer_now()
            case TimerSet():
                self._timers.set(report.timer, arrived, report.delay_ms)
            case TimerCleared():
                self._timers.clear(report.timer)
            case FieldRead():
                pass  # a live reply has no unknown fields
            case CellEnded():
                self._end(report)
            case Paused() | InspectResult() | Stepped() | Unhooked():
                self._set_paused(self._paused or isinstance(report, Paused))
                self._hooks.take(self, report)
            case _:
                self.recorder.record(report)
                if isinstance(report, CallStarted):
                    self._start_call(report)
                elif isinstance(report, OutputAdded):
                    self._add_output(report)
                elif isinstance(report, StoreWritten):
                    self.writes[report.name] = report.value

    def _add_output(self, output: OutputAdded) -> None:
        assert self._evaluation
        media = self._evaluation.media.pop(output.index, None)
        if media:
            self._unread_media[len(self._unread)] = media
        self._unread.append(output.item)

    def _start_call(self, call: CallStarted) -> None:
        if len(self._calls) < MAX_PENDING_CALLS:
            self._calls[call.call] = asyncio.create_task(self._call(call))
        else:
            self._complete(call, Reply(error=f"A cell may have at most {MAX_PENDING_CALLS:,} calls in flight."))

    async def _call(self, call: CallStarted) -> None:
        assert call.arguments is not None
        assert self._evaluation
        has_argument = call.call not in self._evaluation.calls_without_argument
        request = Request(self.key, call.call, self._tools[call.tool], call.arguments, has_argument)
        behind = monotonic() - self._clock.now()
        try:
            reply = await self._perform(request)
        except Exception as error:  # the script must get an answer
            log.exception("A tool source raised")
            reply = Reply(error=f"The inspector failed to call {call.tool}: {error!r}")
        if not self._calls.pop(call.call, None):
            return
        reply = as_seen_in(self.dialect, within_limit(reply, self._evaluation.limits))
        # For the script, a call takes as long as it really did, however long the clock stood still meanwhile.
        due = self._clock.now() if call.call in self._held_calls else monotonic() - behind
        is_early = bool(self._early) or due > self._clock.now() + _SLACK
        if self._paused or (is_early and not self._clock.held):
            heapq.heappush(self._early, _EarlyReply(due, call.call, call, reply))
            self._set_alarm()
        else:
            self._complete(call, reply)

    def _complete(self, call: CallStarted, reply: Reply) -> None:
        assert call.sequence is not None
        outcome = Outcome.RESOLVED if reply.error is None else Outcome.REJECTED
        self.recorder.record(CallEnded(call.call, outcome, reply.result, reply.error, terse=reply.terse))
        if self._evaluation and not self.ending:
            self._evaluation.complete(call.sequence, reply, now())

    def _set_paused(self, paused: bool) -> None:
        if paused == self._paused:
            return
        self._paused = paused
        if paused:
            self._clock.hold()
        else:
            self._clock.release()
        self._clock_changed()

    def _clock_changed(self) -> None:
        self._set_alarm()
        self._set_yield()

    def _call_at(self, due: int | None, callback: Callable[[], None]) -> asyncio.TimerHandle | None:
        if due is None or self._clock.held or self.ending:
            return None
        seconds = max(due - self._clock.now(), 0) / 1e6
        return asyncio.get_running_loop().call_later(min(seconds, _LONGEST_SLEEP), callback)

    def _set_yield(self) -> None:
        if self._yield:
            self._yield.cancel()
        self._yield = self._call_at(self._yield_at if self._observer else None, self.answer_now)
        self._yield_time = None
        if self._yield:
            self._yield_time = time.time() + (self._yield_at - self._clock.now()) / 1e6

    def _next_due(self) -> int | None:
        times = [self._timers.next_due(), self._early[0].due if self._early else None]
        return min((due for due in times if due is not None), default=None)

    def _set_alarm(self) -> None:
        if self._alarm:
            self._alarm.cancel()
        self._alarm = self._call_at(self._next_due(), self._deliver_due)

    def _deliver_due(self) -> None:
        assert self._evaluation
        while (due := self._next_due()) is not None and due <= self._clock.now():
            if self._early and self._early[0].due == due:
                early = heapq.heappop(self._early)
                self._complete(early.call, early.reply)
            else:
                timer = self._timers.pop()
                self.recorder.record(TimerFired(self.key, timer))
                self._evaluation.fire(timer, now())
        self._set_alarm()

    def _end(self, ending: CellEnded) -> None:
        if self.ending:
            return
        self.ending = ending
        self._set_alarm()
        self._reader.cancel()
        for early in sorted(self._early):
            self._complete(early.call, early.reply)
        for key, task in self._calls.items():
            task.cancel()
            self.recorder.record(CallEnded(key, Outcome.CANCELLED))
        self._calls.clear()
        self.recorder.record(ending)
        self._on_end(self)
        self._hooks.ended(self)
        self.answer_now()
