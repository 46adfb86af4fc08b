"""Runs functions in a child process. A thread would stall the window through the GIL, and could not be stopped.

A function and its result travel as pickles. The function must be safe to stop anywhere: the child is killed when its
caller is cancelled, and exits when its parent does. What the child logs goes to the parent's log.
"""

import asyncio
import gc
import logging
import os
import pickle
import queue
import struct
import sys
import threading
import traceback
from asyncio.subprocess import PIPE, Process
from collections.abc import Callable
from contextlib import closing, suppress
from enum import IntEnum, auto
from functools import partial
from logging.handlers import QueueHandler
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from inspector.config.locations import helper_command
from inspector.errors import InspectorError
from inspector.tasks import TaskSet

if TYPE_CHECKING:
    from inspector.database.connection import Database

T = TypeVar("T")
P = TypeVar("P")

Report: TypeAlias = Callable[[P], None]

_IDLE_SECONDS = 20
_BUFFER_BYTES = 1 << 24
_HEADER = struct.Struct("!BQ")  # a message's kind, and the length of its pickle


class _Kind(IntEnum):
    CALL = auto()
    PROGRESS = auto()
    LOG = auto()
    RESULT = auto()
    ERROR = auto()


class BackgroundError(Exception):
    """An unexpected exception in a child process. Its note holds the child's traceback."""


async def run(
    function: Callable[[Report[P]], T],
    *,
    progress: Report[P] | None = None,
    timeout: float | None = None,
    doing: str = "works in the background",
) -> T:
    """Calls `function(report)` in a new process. Each value that it reports is passed to `progress`.

    Raises TimeoutError after `timeout` seconds. `doing` completes "The process that …" in an error message.
    """
    child = await _Child.start()
    try:
        async with asyncio.timeout(timeout):
            return await child.call(function, progress, doing)
    finally:
        await asyncio.shield(child.close())


class BackgroundProcess:
    """Runs functions of the database in a child process, which is kept for reuse because starting one is slow."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._idle: tuple[_Child, asyncio.TimerHandle] | None = None
        self._closing = TaskSet()

    async def run(self, work: Callable[["Database"], T], doing: str) -> T:
        """If this is cancelled, the work has stopped when it ends."""
        return await self.run_reporting(partial(_without_report, work), None, doing)

    async def run_reporting(
        self, work: Callable[["Database", Report[P]], T], progress: Report[P] | None, doing: str
    ) -> T:
        """The same, for work that reports values, which are passed to `progress`."""
        child = self._take_idle() or await _Child.start()
        try:
            result = await child.call(partial(_with_database, self._home, work), progress, doing)
        except BaseException:
            await asyncio.shield(child.close())
            raise
        self._close_idle()
        timer = asyncio.get_running_loop().call_later(_IDLE_SECONDS, self._close_idle)
        self._idle = (child, timer)
        return result

    async def close(self) -> None:
        self._close_idle()
        await self._closing.wait()

    def _take_idle(self) -> "_Child | None":
        if not self._idle:
            return None
        child, timer = self._idle
        self._idle = None
        timer.cancel()
        return child if child.is_alive else None

    def _close_idle(self) -> None:
        child = self._take_idle()
        if child:
            self._closing.start(child.close())


class _Child:
    """The parent's handle on one child process, which takes one call at a time."""

    def __init__(self, process: Process) -> None:
        assert process.stdin
        assert process.stdout
        self._process = process
        self._calls = process.stdin
        self._messages = process.stdout
        self._is_busy = False

    @classmethod
    async def start(cls) -> "_Child":
        process = await asyncio.create_subprocess_exec(
            *helper_command(__name__), stdin=PIPE, stdout=PIPE, start_new_session=True, limit=_BUFFER_BYTES
        )
        return cls(process)

    @property
    def is_alive(self) -> bool:
        return self._process.returncode is None

    async def call(self, function: Callable[[Report[P]], T], progress: Report[P] | None, doing: str) -> T:
        self._calls.write(_encode(_Kind.CALL, function))
        self._is_busy = True
        while True:
            kind, data = await self._receive(doing)
            if kind in (_Kind.RESULT, _Kind.ERROR):
                break
            value = pickle.loads(data)
            if kind == _Kind.LOG:
                logging.getLogger(value.name).handle(value)
            elif progress:
                progress(value)
        self._is_busy = False
        if kind == _Kind.ERROR:
            raise pickle.loads(data)
        result: T = await asyncio.to_thread(pickle.loads, data)
        return result

    async def close(self) -> int:
        """Ends the process, and returns its exit status."""
        self._calls.close()
        if self._is_busy:  # it may hold the GIL, and so never see that its pipe has closed
            with suppress(ProcessLookupError):
                self._process.kill()
        await self._messages.read()
        return await self._process.wait()

    async def _receive(self, doing: str) -> tuple[int, bytes]:
        try:
            kind, length = _HEADER.unpack(await self._messages.readexactly(_HEADER.size))
            return kind, await self._messages.readexactly(length)
        except asyncio.IncompleteReadError:
            self._is_busy = False
            status = await self.close()
            raise InspectorError(f"The process that {doing} died (exit status {status}).") from None


def _encode(kind: _Kind, value: object) -> bytes:
    data = pickle.dumps(value)
    return _HEADER.pack(kind, len(data)) + data


# The rest runs in the child.

_sending = threading.Lock()


def set_up_child(wait_for_parent: Callable[[], object]) -> None:
    """Makes this process exit as soon as `wait_for_parent` returns, whatever it is doing."""

    def exit_with_parent() -> None:
        wait_for_parent()
        os._exit(0)

    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # or importing numpy starts threads that spin
    threading.Thread(target=exit_with_parent, daemon=True).start()


def main() -> None:
    calls: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    set_up_child(partial(_read_calls, _take_stdin(), calls))
    sys.stdout = sys.stderr  # a stray print must not end up among the messages
    logging.getLogger().addHandler(_LogToParent(queue.SimpleQueue()))
    while True:
        _answer(calls.get())
        gc.collect()


def _take_stdin() -> int:
    """Moves stdin to a descriptor of its own, and leaves the null device in its place.

    On Windows a library that loads, such as numpy, looks at stdin, and would wait for as long as a thread reads it.
    """
    taken = os.dup(0)
    with Path(os.devnull).open("rb") as null:
        os.dup2(null.fileno(), 0)
    return taken


def _read_calls(pipe: int, calls: "queue.SimpleQueue[bytes]") -> None:
    """Returns when the parent has gone, or has closed the pipe."""
    with open(pipe, "rb") as stream:
        while header := stream.read(_HEADER.size):
            _, length = _HEADER.unpack(header)
            calls.put(stream.read(length))


def _answer(call: bytes) -> None:
    try:
        function = pickle.loads(call)
        _send(_Kind.RESULT, function(partial(_send, _Kind.PROGRESS)))
    except InspectorError as error:
        _send(_Kind.ERROR, error)
    except Exception as error:  # not every exception can be pickled, and no traceback can
        failure = BackgroundError(repr(error))
        failure.add_note(traceback.format_exc())
        _send(_Kind.ERROR, failure)


def _send(kind: _Kind, value: object) -> None:
    assert sys.__stdout__
    message = _encode(kind, value)
    try:
        with _sending:
            sys.__stdout__.buffer.write(message)
            sys.__stdout__.buffer.flush()
    except OSError:  # on Windows a broken pipe is an invalid argument
        os._exit(0)


class _LogToParent(QueueHandler):
    def enqueue(self, record: logging.LogRecord) -> None:
        _send(_Kind.LOG, record)


def _without_report(work: Callable[["Database"], T], database: "Database", report: Report[Any]) -> T:
    return work(database)


def _with_database(home: Path, work: Callable[["Database", Report[Any]], T], report: Report[Any]) -> T:
    from inspector.database.connection import Database  # slow to load, and not every child needs it

    gc.disable()  # the work makes few cycles and millions of objects
    with closing(Database(home)) as database:
        return work(database, report)
