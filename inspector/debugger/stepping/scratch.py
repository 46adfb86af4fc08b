"""A run that repeats a tape in a worker of its own, to get to an earlier moment or to try an expression.

It calls nothing and records nothing.
"""

from collections import deque
from dataclasses import replace
from typing import Self

from inspector.errors import InspectorError
from inspector.runtime.evaluation import Evaluation, Report, Tape
from inspector.runtime.pool import Worker, WorkerPool
from inspector.runtime.stepping import DebugCommand, InspectRequest, InspectResult, Paused, Stepping, Unhooked
from inspector.timeline.events import CellEnded


class ScratchRun:
    """A throwaway run of a script on its tape."""

    def __init__(self, pool: WorkerPool, worker: Worker, tape: Tape, stepping: Stepping) -> None:
        self.unhooked = False
        self._pool = pool
        self._worker = worker
        self._reports: deque[Report] = deque()
        self._open = True
        script = replace(
            tape.script,
            started_at=tape.script.started_at or 0,  # a live run's readings are all on the tape
            readings=tape.readings,
            stepping=replace(stepping, scratch=True),
        )
        self._evaluation = Evaluation(worker, script)
        for number, reply, at in tape.deliveries:
            if reply:
                self._evaluation.complete(number, reply, at)
            else:
                self._evaluation.fire(number, at)
        self._evaluation.end()

    @classmethod
    async def start(cls, pool: WorkerPool, tape: Tape, stepping: Stepping) -> Self:
        scratch = cls(pool, await pool.acquire(tape.time_zone), tape, stepping)
        pool.warm()  # the next step back needs another
        return scratch

    def instruct(self, order: DebugCommand) -> None:
        if self._open:
            self._evaluation.instruct(order)

    async def next_pause(self) -> Paused:
        while True:
            report = await self._next()
            if isinstance(report, Paused):
                return report
            if isinstance(report, Unhooked):
                self.unhooked = True

    async def look(self, look: InspectRequest) -> InspectResult:
        self.instruct(DebugCommand(look=look))
        while True:
            report = await self._next()
            if isinstance(report, InspectResult) and report.number == look.number:
                return report

    def close(self) -> None:
        if self._open:
            self._open = False
            self._pool.release(self._worker)

    async def _next(self) -> Report:
        while not self._reports:
            self._reports += await self._evaluation.read()
        report = self._reports.popleft()
        if isinstance(report, CellEnded):
            raise InspectorError(report.error or "The script has ended.")
        return report
