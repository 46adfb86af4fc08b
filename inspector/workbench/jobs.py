"""Long work that shows progress and can be cancelled."""

import asyncio
import itertools
from collections.abc import Callable, Coroutine
from dataclasses import replace
from typing import Any, Protocol, TypeVar

from inspector.errors import Cancelled
from inspector.workbench.control import Job

T = TypeVar("T")


class Progress(Protocol):
    """A callback by which a job reports how far it has come."""

    def __call__(self, done: float, detail: str = "", /) -> None:
        """`done` is from 0 to 1. The detail, such as "3 of 20", is shown after the job's title."""


class Jobs:
    """The jobs that are running. Each is a task, which shows in the owner's state."""

    def __init__(self, changed: Callable[[], None]) -> None:
        self._changed = changed
        self._ids = itertools.count(1)
        self._jobs: dict[int, Job] = {}
        self._tasks: dict[int, asyncio.Task[Any]] = {}

    @property
    def current(self) -> list[Job]:
        return list(self._jobs.values())

    async def run(self, title: str, session: str | None, work: Callable[[Progress], Coroutine[Any, Any, T]]) -> T:
        job = Job(next(self._ids), title, session, 0.0)

        def progress(done: float, detail: str = "") -> None:
            self._jobs[job.id] = replace(job, done=done, title=f"{title} {detail}".rstrip())
            self._changed()

        task = asyncio.create_task(work(progress))
        self._tasks[job.id] = task
        progress(0.0)
        try:
            return await task
        except asyncio.CancelledError:
            caller = asyncio.current_task()
            if caller and caller.cancelling():
                raise
            raise Cancelled(f"{title} was cancelled.") from None
        finally:
            del self._jobs[job.id], self._tasks[job.id]
            self._changed()

    async def cancel(self, which: Callable[[Job], bool]) -> None:
        tasks = [self._tasks[job.id] for job in self.current if which(job)]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
