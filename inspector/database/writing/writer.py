"""The thread that writes to the database for this process, so that whoever records never waits for the disk."""

import asyncio
import logging
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import Connection

from inspector.database.connection import Database
from inspector.database.format import DatabaseError
from inspector.database.writing.backlog import BATCH_EVENTS, Backlog
from inspector.errors import Cancelled, InspectorError
from inspector.timeline.events import Event, Rank, Source, Stamped, now

# Waiting until the queue is idle keeps this thread off the GIL while a cell is busy.
# A transaction costs as much as 50 events.
_IDLE_SECONDS = 0.025
_LONGEST_GATHER_SECONDS = 0.4
_QUEUE_LIMIT = 2000  # about a fifth of a second's work
_BACKPRESSURE_TIMEOUT_SECONDS = 1.0
_RETRY_INTERVAL_SECONDS = 1.0
_RETRY_TIMEOUT_SECONDS = 0.05

T = TypeVar("T")
log = logging.getLogger(__name__)


class _Job(NamedTuple):
    work: Callable[[], Any]
    done: Future[Any]


class _Pending(NamedTuple):
    stream: "Stream"
    stamped: Stamped


class Writer:
    """Writes events in batches, and runs other transactions in order between them.

    A stream that cannot be written keeps a backlog, and is tried again every second and before each job.
    """

    def __init__(
        self,
        database: Database,
        on_failure: Callable[[str], object],
        on_resume: Callable[[], object] = lambda: None,
    ) -> None:
        """`on_failure` is called when a stream stops recording, and `on_resume` when all have caught up again.

        Both are called in the writer's thread.
        """
        self.database = database
        self._on_failure = on_failure
        self._on_resume = on_resume
        self._queue: queue.SimpleQueue[_Job | _Pending | None] = queue.SimpleQueue()
        self._stalled: list[Stream] = []
        self._retry_at = 0.0
        self._progress_at = time.monotonic()
        self._closed = False
        self._hurry = threading.Event()
        self._thread = threading.Thread(target=self._run, name="database writer", daemon=True)
        self._thread.start()

    def stream(self, session_id: str, begin: Callable[[Connection], str] | None = None) -> "Stream":
        """`begin` creates the session and returns its id. It runs before the first event, and is retried like one."""
        source = Source(f"run/{self.database.owners.me}/{now()}", Rank.HOSTED)
        stream = Stream(self, session_id, source, begin)
        if begin:
            self._submit(lambda: self._write(stream))
        return stream

    async def change(self, apply: Callable[[Connection], T]) -> T:
        """Run a transaction after all that is queued."""

        def work() -> T:
            with self.database.writing() as connection:
                return apply(connection)

        return await self.run(work)

    async def run(self, work: Callable[[], T]) -> T:
        if self._closed:
            raise Cancelled("The inspector is closing.")
        return await asyncio.wrap_future(self._submit(work))

    async def flush(self) -> None:
        await self.run(lambda: None)

    async def close(self) -> None:
        if not self._closed:
            await self.run(self._abandon_backlogs)
            self._closed = True
            self._queue.put(None)
            self._thread.join()

    def put(self, stream: "Stream", stamped: Stamped) -> None:
        self._queue.put(_Pending(stream, stamped))

    async def keep_up(self) -> None:
        """Wait while the queue is long. A writer that is stuck on a lock must not stall the scripts too."""
        while self._queue.qsize() > _QUEUE_LIMIT:
            if time.monotonic() - self._progress_at >= _BACKPRESSURE_TIMEOUT_SECONDS:
                return
            self._hurry.set()
            await asyncio.sleep(0.01)

    def _submit(self, work: Callable[[], T]) -> Future[T]:
        done: Future[T] = Future()
        self._queue.put(_Job(work, done))
        self._hurry.set()
        return done

    def _run(self) -> None:
        behind = False
        while first := self._next():
            self._progress_at = time.monotonic()
            if isinstance(first, _Pending) and not behind:
                self._gather()
            self._hurry.clear()
            waiting = min(self._queue.qsize(), BATCH_EVENTS - 1)
            taken = [first, *(self._queue.get() for _ in range(waiting))]
            behind = len(taken) == BATCH_EVENTS
            events: list[_Pending] = []
            for item in taken:
                if isinstance(item, _Pending):
                    events.append(item)
                    continue
                self._append(events)
                events = []
                if item is None:
                    return
                self._retry()
                self._run_job(item)
            self._append(events)

    def _next(self) -> _Job | _Pending | None:
        """Wait for the next item, and meanwhile retry the stalled streams."""
        while self._stalled:
            delay = self._retry_at - time.monotonic()
            if delay <= 0:
                self._retry()
                continue
            try:
                return self._queue.get(timeout=delay)
            except queue.Empty:
                continue
        return self._queue.get()

    def _gather(self) -> None:
        waiting = self._queue.qsize()
        while waiting < _QUEUE_LIMIT and not self._hurry.wait(_IDLE_SECONDS):
            before = waiting
            waiting = self._queue.qsize()
            if waiting == before or time.monotonic() - self._progress_at > _LONGEST_GATHER_SECONDS:
                return

    def _append(self, events: list[_Pending]) -> None:
        for stream, stamped in events:
            if not stream.failure or stream in self._stalled:
                stream.backlog.add(stamped)
        for stream in dict.fromkeys(event.stream for event in events):
            if not stream.failure:
                self._write(stream)

    def _retry(self) -> None:
        for stream in list(self._stalled):
            self._write(stream)
        self._retry_at = time.monotonic() + _RETRY_INTERVAL_SECONDS

    def _write(self, stream: "Stream") -> None:
        try:
            self._write_backlog(stream.backlog)
        except DatabaseError as error:
            self._stall(stream, str(error))
        except InspectorError as error:  # its session has been deleted
            self._stop(stream, str(error))
        except Exception as error:
            log.exception("Events could not be written")
            self._stall(stream, f"Something went wrong in the inspector itself: {error!r}.")
            if not stream.backlog.drop_all():  # or the same events would fail for ever
                self._stop(stream, repr(error))
        else:
            if stream in self._stalled:
                self._resume(stream)

    def _write_backlog(self, backlog: Backlog) -> None:
        try:
            backlog.write(_RETRY_TIMEOUT_SECONDS)
        except DatabaseError:
            if self._stalled:
                raise  # one wait for the lock has been in vain, and the queue would grow during another
            backlog.note_outage()  # in case the process is killed while it waits
            backlog.write(None)

    def _stall(self, stream: "Stream", cause: str) -> None:
        stream.backlog.note_failure(cause)
        if stream not in self._stalled:
            self._stalled.append(stream)
            self._retry_at = time.monotonic() + _RETRY_INTERVAL_SECONDS
            stream.failure = f"Recording stopped until the database can be written. {cause}"
            self._on_failure(stream.failure)

    def _resume(self, stream: "Stream") -> None:
        self._stalled.remove(stream)
        stream.failure = None
        if not self._stalled:
            self._on_resume()

    def _stop(self, stream: "Stream", cause: str) -> None:
        if stream in self._stalled:
            self._stalled.remove(stream)
        stream.backlog.drop_all()
        stream.failure = f"Recording stopped. {cause}"
        self._on_failure(stream.failure)

    def _abandon_backlogs(self) -> None:
        """The mark of a gap may fit where the events did not."""
        for stream in self._stalled:
            stream.backlog.drop_all()
            try:
                stream.backlog.write(_RETRY_TIMEOUT_SECONDS)
            except InspectorError:
                continue  # the outage's file stays, so a later process marks the gap
        self._stalled.clear()

    @staticmethod
    def _run_job(job: _Job) -> None:
        if job.done.set_running_or_notify_cancel():
            try:
                job.done.set_result(job.work())
            except Exception as error:
                job.done.set_exception(error)


class Stream:
    """The events of one run of a session, in order."""

    def __init__(
        self, writer: Writer, session_id: str, source: Source, begin: Callable[[Connection], str] | None = None
    ) -> None:
        self.source = source
        self.failure: str | None = None  # why it is not recording at the moment
        self.backlog = Backlog(writer.database, session_id, source, begin)
        self._writer = writer
        self._position = 0
        self._at = 0

    @property
    def session_id(self) -> str:
        return self.backlog.session_id

    @session_id.setter
    def session_id(self, session_id: str) -> None:
        self.backlog.session_id = session_id

    def record(self, event: Event) -> None:
        # Strictly rising, whatever the clock does: the time is the order that replay follows.
        self.record_at(event, max(now(), self._at + 1))

    def record_at(self, event: Event, at: int) -> None:
        self._position += 1
        self._at = at
        self._writer.put(self, Stamped(event, at, self._position))

    async def keep_up(self) -> None:
        await self._writer.keep_up()
