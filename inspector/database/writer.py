"""The one thread that writes for this process. Whoever records never waits for the disk."""

import asyncio
import itertools
import logging
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import Connection

from inspector.database.changes import append_events
from inspector.database.connection import Database
from inspector.errors import Cancelled, InspectorError
from inspector.timeline.events import Event, Rank, Source, Stamped, now

# Waiting for a lull keeps this thread off the GIL while a cell is busy, and a transaction costs as much as 50 events.
_LULL_SECONDS, _LONGEST_GATHER_SECONDS = 0.025, 0.4
_BATCH = 1000
_BACKLOG = 2000  # about a fifth of a second's work
_PATIENCE_SECONDS = 1.0

T = TypeVar("T")
log = logging.getLogger(__name__)


class _Job(NamedTuple):
    work: Callable[[], Any]
    done: Future[Any]


class _Pending(NamedTuple):
    stream: "Stream"
    stamped: Stamped


class Writer:
    def __init__(self, database: Database, on_failure: Callable[[str], object]) -> None:
        """`on_failure` is called, in the writer's thread, when a stream stops recording."""
        self._database, self._on_failure = database, on_failure
        self._queue: queue.SimpleQueue[_Job | _Pending | None] = queue.SimpleQueue()
        self._progress_at = time.monotonic()
        self._closed = False
        self._hurry = threading.Event()
        self._thread = threading.Thread(target=self._run, name="database writer", daemon=True)
        self._thread.start()

    def stream(self, session_id: str) -> "Stream":
        return Stream(self, session_id, Source(f"run/{self._database.owners.me}/{now()}", Rank.HOSTED))

    async def change(self, apply: Callable[[Connection], T]) -> T:
        """Run a transaction after all that is queued."""

        def work() -> T:
            with self._database.writing() as connection:
                return apply(connection)

        return await self.run(work)

    async def run(self, work: Callable[[], T]) -> T:
        if self._closed:
            raise Cancelled("The inspector is closing.")
        done: Future[T] = Future()
        self._queue.put(_Job(work, done))
        self._hurry.set()
        return await asyncio.wrap_future(done)

    async def flush(self) -> None:
        await self.run(lambda: None)

    async def close(self) -> None:
        if not self._closed:
            await self.flush()
            self._closed = True
            self._queue.put(None)
            self._thread.join()

    def put(self, stream: "Stream", stamped: Stamped) -> None:
        self._queue.put(_Pending(stream, stamped))

    async def keep_up(self) -> None:
        # A writer that is stuck on a lock must not stall the scripts too.
        while self._queue.qsize() > _BACKLOG and time.monotonic() - self._progress_at < _PATIENCE_SECONDS:
            self._hurry.set()
            await asyncio.sleep(0.01)

    def _run(self) -> None:
        behind = False
        while first := self._queue.get():
            self._progress_at = time.monotonic()
            if isinstance(first, _Pending) and not behind:
                self._gather()
            self._hurry.clear()
            taken = [first, *(self._queue.get() for _ in range(min(self._queue.qsize(), _BATCH)))]
            behind = len(taken) > _BATCH
            for is_event, run in itertools.groupby(taken, lambda item: isinstance(item, _Pending)):
                if is_event:
                    self._append([item for item in run if isinstance(item, _Pending)])
                    continue
                for job in run:
                    if job is None:
                        return
                    assert isinstance(job, _Job)
                    self._do(job)

    def _gather(self) -> None:
        waiting = self._queue.qsize()
        while waiting < _BACKLOG and not self._hurry.wait(_LULL_SECONDS):
            lull = waiting == (waiting := self._queue.qsize())
            if lull or time.monotonic() - self._progress_at > _LONGEST_GATHER_SECONDS:
                return

    def _append(self, pending: list[_Pending]) -> None:
        for stream in dict.fromkeys(item.stream for item in pending):
            if stream.failure:
                continue  # a gap would make the rest of the recording a lie
            batch = [item.stamped for item in pending if item.stream is stream]
            try:
                with self._database.writing() as connection:
                    append_events(connection, stream.session_id, stream.source, batch, self._database.owners.me)
            except Exception as error:
                if not isinstance(error, InspectorError):
                    log.exception("Events could not be written")
                stream.failure = f"Recording stopped. {error}"
                self._on_failure(stream.failure)

    @staticmethod
    def _do(job: _Job) -> None:
        if job.done.set_running_or_notify_cancel():
            try:
                job.done.set_result(job.work())
            except Exception as error:
                job.done.set_exception(error)


class Stream:
    """The events of one run of a session, in order."""

    def __init__(self, writer: Writer, session_id: str, source: Source) -> None:
        self.session_id, self.source = session_id, source
        self.failure: str | None = None
        self._writer = writer
        self._position = self._at = 0

    def record(self, event: Event) -> None:
        # Strictly rising, whatever the clock does: the time is the order that replay follows.
        self.record_at(event, max(now(), self._at + 1))

    def record_at(self, event: Event, at: int) -> None:
        self._position += 1
        self._at = at
        self._writer.put(self, Stamped(event, at, self._position))

    async def keep_up(self) -> None:
        await self._writer.keep_up()
