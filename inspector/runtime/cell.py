"""A live cell: performs its script's calls, fires its timers, and holds its output until someone asks."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Protocol

from inspector.runtime.evaluation import (
    Evaluation,
    Idle,
    Report,
    Script,
    TimerCleared,
    TimerSet,
    YieldAsked,
    within_limit,
)
from inspector.runtime.limits import MAX_PENDING_CALLS
from inspector.runtime.pool import Worker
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
from inspector.timeline.values import Item, Outcome, Status

_LONGEST_SLEEP = 86_400.0  # Qt's timers overflow at 24 days

log = logging.getLogger(__name__)


class Recorder(Protocol):
    def record(self, event: Event) -> None: ...

    async def keep_up(self) -> None:
        """Return once recording is not far behind. A script that floods it is slowed down by this."""


@dataclass(frozen=True, slots=True)
class Observation:
    """What one `exec` or `wait` saw, before truncation."""

    status: Status
    output: list[Item]
    error: str | None = None


class Overseer:
    """Sees each live cell before it starts."""


def _monotonic() -> int:
    return time.monotonic_ns() // 1000


class Cell:
    def __init__(
        self,
        worker: Worker,
        script: Script,
        perform: Callable[[Request], Awaitable[Reply]],
        recorder: Recorder,
        on_end: Callable[["Cell"], None],
        overseer: Overseer | None = None,
    ) -> None:
        self.key, self.worker = script.cell, worker
        self.writes: dict[str, JsonText] = {}
        self.ending: CellEnded | None = None
        self._tools = {tool.name: tool for tool in script.tools}
        self._perform, self._recorder, self._on_end = perform, recorder, on_end
        self._unread: list[Item] = []
        self._observer: asyncio.Future[Observation] | None = None
        self._calls: dict[str, asyncio.Task[None]] = {}
        self._timers = Timers()
        self._alarm: asyncio.TimerHandle | None = None
        self._evaluation = Evaluation(worker, script)
        self._reader = asyncio.create_task(self._read())

    @property
    def observed(self) -> bool:
        return self._observer is not None

    async def observe(self, seconds: float, deadline_seconds: float | None = None) -> Observation:
        """Wait until the cell ends, yields or runs past the time, and take its unread output.

        Time that the user holds the cell for does not count, except towards the deadline.
        """
        if self.ending:
            return self._take()
        loop = asyncio.get_running_loop()
        observer: asyncio.Future[Observation] = loop.create_future()
        self._observer = observer
        deadline = loop.call_later(min(seconds, _LONGEST_SLEEP), self._answer)
        try:
            return await observer
        finally:
            deadline.cancel()
            if self._observer is observer:
                self._observer = None

    def terminate(self) -> None:
        self._end(CellEnded(self.key, Status.TERMINATED))

    def _take(self) -> Observation:
        output, self._unread = self._unread, []
        return (
            Observation(self.ending.status, output, self.ending.error)
            if self.ending
            else Observation(Status.RUNNING, output)
        )

    def _answer(self) -> None:
        if self._observer and not self._observer.done():
            self._observer.set_result(self._take())
        self._observer = None

    async def _read(self) -> None:
        try:
            while not self.ending:
                reports = await self._evaluation.read()
                arrived = _monotonic()
                for report in reports:
                    self._handle(report, arrived)
                await self._recorder.keep_up()
        except Exception as error:  # a cell must end, whatever went wrong on our side
            log.exception("A cell's reports could not be read")
            self._end(
                CellEnded(self.key, Status.FAILED, f"The inspector failed to run the cell: {error!r}", fault=True)
            )

    def _handle(self, report: Report, arrived: int) -> None:
        match report:
            case Idle():
                self._set_alarm()
            case YieldAsked():
                self._answer()
            case TimerSet():
                self._timers.set(report.timer, arrived, report.delay_ms)
            case TimerCleared():
                self._timers.clear(report.timer)
            case CellEnded():
                self._end(report)
            case _:
                self._recorder.record(report)
                if isinstance(report, CallStarted):
                    self._start_call(report)
                elif isinstance(report, OutputAdded):
                    self._unread.append(report.item)
                elif isinstance(report, StoreWritten) and report.value is not None:
                    self.writes[report.name] = report.value

    def _start_call(self, call: CallStarted) -> None:
        if len(self._calls) < MAX_PENDING_CALLS:
            self._calls[call.call] = asyncio.create_task(self._call(call))
        else:
            self._complete(call, Reply(error=f"A cell may have at most {MAX_PENDING_CALLS:,} calls in flight."))

    async def _call(self, call: CallStarted) -> None:
        assert call.arguments is not None
        try:
            reply = await self._perform(Request(self.key, call.call, self._tools[call.tool], call.arguments))
        except Exception as error:  # the script must get an answer
            log.exception("A tool source raised")
            reply = Reply(error=f"The inspector failed to call {call.tool}: {error!r}")
        if self._calls.pop(call.call, None):
            self._complete(call, within_limit(reply))

    def _complete(self, call: CallStarted, reply: Reply) -> None:
        assert call.sequence is not None
        outcome = Outcome.RESOLVED if reply.error is None else Outcome.REJECTED
        self._recorder.record(CallEnded(call.call, outcome, reply.result, reply.error))
        self._evaluation.complete(call.sequence, reply, now())

    def _set_alarm(self) -> None:
        if self._alarm:
            self._alarm.cancel()
        if (due := self._timers.next_due()) is not None:
            delay = min(max(due - _monotonic(), 0) / 1e6, _LONGEST_SLEEP)
            self._alarm = asyncio.get_running_loop().call_later(delay, self._fire_timers)

    def _fire_timers(self) -> None:
        while (due := self._timers.next_due()) is not None and due <= _monotonic():
            timer = self._timers.pop()
            self._recorder.record(TimerFired(self.key, timer))
            self._evaluation.fire(timer, now())
        self._set_alarm()

    def _end(self, ending: CellEnded) -> None:
        if self.ending:
            return
        self.ending = ending
        if self._alarm:
            self._alarm.cancel()
        self._reader.cancel()
        for call, task in self._calls.items():
            task.cancel()
            self._recorder.record(CallEnded(call, Outcome.CANCELLED))
        self._calls.clear()
        self._recorder.record(ending)
        self._on_end(self)
        self._answer()
