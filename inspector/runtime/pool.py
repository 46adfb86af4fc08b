"""Worker processes, kept warm between cells. Killing one loses one cell and nothing else."""

import asyncio
import contextlib
import json
import os
import re
import signal
import sys
import tempfile
from collections.abc import Coroutine
from pathlib import Path
from typing import IO, Any, Self

from inspector.config.locations import helper_command
from inspector.errors import InspectorError
from inspector.timeline.text import one_line

_READ_SIZE = 64 * 1024
_RELEASE_SECONDS = 0.5
_MAX_IDLE = 3
_FATAL_ERROR = re.compile(r"^Fatal|out of memory", re.IGNORECASE)
_SHUT_DOWN = "The runtime was shut down."
_READY = b'["ready"'
_ABANDONED = b"\0"  # closes a line that its writer could not finish


class WorkerDied(InspectorError):
    """A worker process is gone, or could not start."""


def _stderr_file() -> IO[bytes]:
    try:
        return tempfile.TemporaryFile()
    except OSError:  # a cell must run even when the disk is full
        return Path(os.devnull).open("w+b")


def _line(fields: list[object], body: str) -> bytes:
    return f"{json.dumps(fields)}\t{body}\n".encode(errors="replace")


class Worker:
    """One worker process, and the lines that go to it and come from it."""

    def __init__(self, process: asyncio.subprocess.Process, stderr: IO[bytes], asked_zone: str | None) -> None:
        assert process.stdin
        assert process.stdout
        self._process = process
        self._stderr = stderr
        self._input = process.stdin
        self._output = process.stdout
        self._reading = asyncio.Lock()  # gone() drains the output, maybe while a cell is reading it
        self._unsent: list[bytes] | None = None
        self.asked_zone = asked_zone
        self.time_zone = ""
        self.unfinished_line = bytearray()
        self.bytes_read = 0
        self.is_at_rest = False  # its replay runs no code and has no more to report, so the next script may follow

    @classmethod
    async def spawn(cls, time_zone: str | None) -> Self:
        stderr = _stderr_file()
        try:
            process = await asyncio.create_subprocess_exec(
                *helper_command("inspector.runtime.v8.worker"),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=stderr,
                env=os.environ | ({"TZ": time_zone} if time_zone else {}),
                start_new_session=True,  # Ctrl-C is for the owner, which then stops its cells in good order
            )
        except BaseException as error:
            stderr.close()
            if isinstance(error, OSError):
                raise WorkerDied(f"A worker process could not start: {error}") from None
            raise
        return cls(process, stderr, time_zone)

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def alive(self) -> bool:
        return self._process.returncode is None

    def send(self, fields: list[object], body: str = "") -> None:
        """Each write wakes the worker, so all but the first order of a turn of the loop go together."""
        self.is_at_rest = False
        if self._unsent is None:
            self._unsent = []
            asyncio.get_running_loop().call_soon(self._send_the_rest)
            self._write(_line(fields, body))
        else:
            self._unsent.append(_line(fields, body))

    async def read(self) -> list[bytes]:
        """The lines that the next chunk of output completes, which may be none."""
        async with self._reading:
            chunk = await self._output.read(_READ_SIZE)
            if not chunk:
                raise WorkerDied(await self._cause_of_death())
        self.bytes_read += len(chunk)
        *lines, rest = chunk.split(b"\n")
        if lines:
            lines[0] = b"".join((self.unfinished_line, lines[0]))
            self.unfinished_line.clear()
        self.unfinished_line += rest
        return [line for line in lines if not line.endswith(_ABANDONED)]

    async def ready(self) -> None:
        while True:
            for line in await self.read():
                if line.startswith(_READY):
                    self.time_zone = json.loads(line.partition(b"\t")[0])[1]
                    return

    def kill(self) -> None:
        # Process.kill() polls first, and so may reap the child before asyncio's watcher does.
        with contextlib.suppress(OSError):
            if self.alive:
                os.kill(self.pid, signal.SIGTERM if sys.platform == "win32" else signal.SIGKILL)
        self._input.close()
        self._stderr.close()

    async def gone(self) -> None:
        async with self._reading:
            while await self._output.read(_READ_SIZE):  # wait() returns only once the pipes are drained
                pass
        await self._process.wait()

    def _send_the_rest(self) -> None:
        unsent = self._unsent
        self._unsent = None
        if unsent:
            self._write(b"".join(unsent))

    def _write(self, lines: bytes) -> None:
        if not self._input.is_closing():
            self._input.write(lines)

    async def _cause_of_death(self) -> str:
        status = await self._process.wait()
        if self._stderr.closed:
            return _SHUT_DOWN
        self._stderr.seek(0)
        stderr = self._stderr.read(8192).decode(errors="replace")
        lines = [line.strip("# ") for line in stderr.splitlines()]
        # V8 frames a fatal error with # and follows it with a native stack. Python's error comes last.
        errors = [line for line in lines if _FATAL_ERROR.search(line)] or lines[-1:]
        how = f"exit status {status}"
        if status < 0:
            how = f"signal {-status}, {signal.strsignal(-status)}"
        if not errors:
            return f"The script's worker process died ({how})."
        return f"The script's worker process died ({how}): {one_line(' '.join(errors))}"


class WorkerPool:
    """Starts workers, lends each to one cell at a time, and keeps a few idle."""

    def __init__(self) -> None:
        self._workers: set[Worker] = set()
        self._idle: list[Worker] = []
        self._preparing: dict[asyncio.Task[None], str | None] = {}
        self._closed = False

    def warm(self) -> None:
        """Have a worker waiting for the next cell."""
        if not self._closed and not self._idle and not self._preparing:
            self._prepare(self._add_spare(), None)

    async def acquire(self, time_zone: str | None = None) -> Worker:
        while not self._closed:
            for worker in reversed(self._idle):
                if worker.alive and time_zone in (worker.asked_zone, worker.time_zone):
                    self._idle.remove(worker)
                    return worker
            coming = [task for task, zone in self._preparing.items() if zone == time_zone]
            if not coming:
                return await self._spawn(time_zone)
            await asyncio.wait(coming, return_when=asyncio.FIRST_COMPLETED)
        raise WorkerDied(_SHUT_DOWN)

    def release(self, worker: Worker, after_seconds: float = 0) -> None:
        """Stop whatever the worker is running. One that does not come back promptly is killed."""
        if self._closed:
            return
        if worker.is_at_rest and len(self._idle) < _MAX_IDLE:
            self._idle.append(worker)
        else:
            self._prepare(self._recycle(worker, after_seconds), worker.asked_zone)

    async def close(self) -> None:
        self._closed = True
        for worker in self._workers:  # before any await, so that a cancelled close leaves none running
            worker.kill()
        for task in self._preparing:
            task.cancel()
        await asyncio.gather(*self._preparing, return_exceptions=True)
        await asyncio.gather(*(self._discard(worker) for worker in list(self._workers)))

    def _prepare(self, work: Coroutine[Any, Any, None], time_zone: str | None) -> None:
        task = asyncio.create_task(work)
        self._preparing[task] = time_zone
        task.add_done_callback(self._preparing.pop)

    async def _spawn(self, time_zone: str | None) -> Worker:
        worker = await Worker.spawn(time_zone)
        self._workers.add(worker)
        try:
            if not self._closed:
                await worker.ready()
            if self._closed:
                raise WorkerDied(_SHUT_DOWN)
        except BaseException:
            await self._discard(worker)
            raise
        return worker

    async def _add_spare(self) -> None:
        with contextlib.suppress(WorkerDied):  # the next cell meets the same cause, and reports it
            self._idle.append(await self._spawn(None))

    async def _recycle(self, worker: Worker, after_seconds: float) -> None:
        await asyncio.sleep(after_seconds)
        worker.send(["release"])
        try:
            async with asyncio.timeout(_RELEASE_SECONDS):
                await worker.ready()
        except (TimeoutError, WorkerDied):
            await self._discard(worker)
            return
        self._idle.append(worker)
        if len(self._idle) > _MAX_IDLE:
            await self._discard(self._idle.pop(0))

    async def _discard(self, worker: Worker) -> None:
        worker.kill()
        await worker.gone()
        self._workers.discard(worker)
