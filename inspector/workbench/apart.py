"""Reads the database in a process of its own, for long work: a thread would stall the window through the GIL."""

import asyncio
import gc
import os
import pickle
import queue
import sys
import threading
from asyncio.subprocess import PIPE, Process
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, TypeVar

from inspector.config.locations import helper_command
from inspector.database.connection import Database
from inspector.errors import InspectorError

T = TypeVar("T")

_IDLE_SECONDS = 20
_LENGTH = 8  # bytes before each message


class Apart:
    """Starting a process takes as long as most work does, so one is kept for a while."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._idle: tuple[Process, asyncio.TimerHandle] | None = None
        self._ending: set[asyncio.Task[Any]] = set()

    async def run(self, work: Callable[[Database], T], doing: str) -> T:
        """`work` must pickle, and be safe to stop anywhere. If this is cancelled, the work has stopped when it ends."""
        process = self._take_idle() or await asyncio.create_subprocess_exec(
            *helper_command(__name__), stdin=PIPE, stdout=PIPE, start_new_session=True, limit=1 << 24
        )
        assert process.stdin
        assert process.stdout
        try:
            process.stdin.write(_framed(pickle.dumps((self._home, work))))
            reply = await process.stdout.readexactly(int.from_bytes(await process.stdout.readexactly(_LENGTH)))
        except asyncio.IncompleteReadError:
            raise InspectorError(f"The process that {doing} died (exit status {await _end(process)}).") from None
        except BaseException:
            await asyncio.shield(_end(process))
            raise
        self._retire()
        self._idle = process, asyncio.get_running_loop().call_later(_IDLE_SECONDS, self._retire)
        outcome: T | InspectorError = await asyncio.to_thread(pickle.loads, reply)
        if isinstance(outcome, InspectorError):
            raise outcome
        return outcome

    async def close(self) -> None:
        self._retire()
        await asyncio.gather(*self._ending)

    def _take_idle(self) -> Process | None:
        if not self._idle:
            return None
        (process, timer), self._idle = self._idle, None
        timer.cancel()
        return process if process.returncode is None else None

    def _retire(self) -> None:
        if process := self._take_idle():
            self._ending.add(ending := asyncio.create_task(_end(process)))
            ending.add_done_callback(self._ending.discard)


def _framed(message: bytes) -> bytes:
    return len(message).to_bytes(_LENGTH) + message


async def _end(process: Process) -> int:
    assert process.stdin
    assert process.stdout
    process.stdin.close()
    await process.stdout.read()
    return await process.wait()


def _listen(orders: "queue.SimpleQueue[bytes]") -> None:
    with open(0, "rb", closefd=False) as stream:  # Python would wait for `sys.stdin`'s lock as it exits
        while length := stream.read(_LENGTH):
            orders.put(stream.read(int.from_bytes(length)))
    os._exit(0)  # the owner has gone, or no longer wants the work


def _carry_out(home: Path, work: Callable[[Database], object]) -> object:
    try:
        with closing(Database(home)) as database:
            return work(database)
    except InspectorError as error:
        return error


def main() -> None:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # or importing numpy starts threads that spin
    gc.disable()  # the work makes few cycles and millions of objects
    orders: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(orders,), daemon=True).start()
    with suppress(BrokenPipeError):
        while True:
            sys.stdout.buffer.write(_framed(pickle.dumps(_carry_out(*pickle.loads(orders.get())))))
            sys.stdout.buffer.flush()
            gc.collect()
    os._exit(0)
