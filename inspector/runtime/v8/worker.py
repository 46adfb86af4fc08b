"""The worker process: runs one cell at a time. A live cell gets a fresh isolate, and replays may share a frozen one.

Both directions carry lines of a JSON array, a tab and a body. In: `start`, `resolve`, `terse`, `reject`, `timer`,
`debug`, `end` and `release`. Out: the bridge's reports, `invalid`, `fault`, and `ready` whenever a new isolate waits.
A replay that has ended or waits needs no `release`: the next `start` ends it.
"""

import asyncio
import gc
import json
import os
import sys
import threading
from collections.abc import Callable
from typing import Any, TypeAlias

from py_mini_racer import JSEvalException

from inspector.runtime.limits import HOSTED_LIMITS, MIB
from inspector.runtime.v8.compiler import CompileError
from inspector.runtime.v8.isolate import Isolate, start_v8
from inspector.script.built_ins import may_touch_built_ins
from inspector.timeline.values import Dialect

if sys.platform == "linux":
    import resource

Order: TypeAlias = tuple[list[Any], str]

_READ_SIZE = 1 << 16


def _send(text: str) -> None:
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()


def _report(*fields: object, body: object = None) -> None:
    # The first line end closes whatever a stopped script left half written.
    _send(f"\0\n{json.dumps(fields)}\t{json.dumps(body)}\n")


def _read_orders(accept: Callable[[Order], object]) -> None:
    for line in os.fdopen(0, "rb", _READ_SIZE):
        if not line.endswith(b"\n"):  # our owner died while writing it
            break
        tab = line.index(b"\t")
        fields = json.loads(line[:tab].decode())
        accept((fields, str(memoryview(line)[tab + 1 : -1], "utf-8")))  # one copy of a large body
    os._exit(0)  # our owner is gone, and a busy isolate would hang a normal exit


class _Isolates:
    """The isolates of this process, and which of them a script gets."""

    def __init__(self) -> None:
        self.fresh = Isolate(_send)  # for the next live cell, which must not wait for one
        self._shared: Isolate | None = None
        self._current: Isolate | None = None

    def take(self, code: str, dialect: Dialect, may_share: bool) -> Isolate:
        if self._current is not self._shared:
            self._close_current()
        if not may_share:
            self._close_shared()  # its garbage would count against the limit of the process
            self._current = self.fresh
        elif self._can_share(code, dialect):
            if not self._shared:
                self._shared = Isolate(_send)
                self._shared.freeze()
            self._current = self._shared
        else:
            self._current = Isolate(_send)
        return self._current

    def release(self) -> None:
        """Closes the isolate in use, whatever it is doing."""
        was_fresh = self._current is self.fresh
        self._close_current()
        _limit_process(HOSTED_LIMITS.process_bytes)  # the next cell's limit is not known until its order is read
        if was_fresh:
            self.fresh = Isolate(_send)

    def _can_share(self, code: str, dialect: Dialect) -> bool:
        if dialect != Dialect.CODEX:  # the others install globals of their own
            return False
        return bool(self._shared and self._shared.has_compiled(code)) or not may_touch_built_ins(code)

    def _close_current(self) -> None:
        if self._current is self._shared:
            self._close_shared()
        elif self._current:
            self._current.close()
        self._current = None

    def _close_shared(self) -> None:
        if self._shared:
            self._shared.close()
        self._shared = None


async def _run_cells(isolates: _Isolates, orders: asyncio.Queue[Order]) -> None:
    isolate = isolates.fresh
    while not isolate.out_of_memory:
        (kind, *fields), body = await orders.get()
        try:
            if kind == "start":
                code, hooks, dialect, (heap_bytes, process_bytes), may_share = fields
                isolate = isolates.take(code, Dialect(dialect), may_share)
                isolate.limit_heap(heap_bytes)
                _limit_process(process_bytes)
                await isolate.start(code, hooks, Dialect(dialect), body)
            elif kind == "end":
                await isolate.end()
            else:
                await isolate.deliver(kind, fields[0], fields[1], body)
            if orders.empty() and not isolate.out_of_memory:
                await isolate.settle()
        except CompileError as error:
            _report("invalid", error.site, body=error.message)
            return
        except JSEvalException as error:
            if not isolate.out_of_memory:
                _report("fault", body=f"V8 stopped the script: {error}")
                return
    isolate.forward()
    limit = isolate.heap_bytes // MIB
    _report("fault", body=f"The script ran out of memory: its heap passed the limit of {limit} MiB.")


def _limit_process(size: int) -> None:
    """RLIMIT_AS would abort V8, which reserves a terabyte of addresses."""
    if sys.platform == "linux":
        allowed = resource.getrlimit(resource.RLIMIT_DATA)[1]
        if allowed != resource.RLIM_INFINITY:
            size = min(size, allowed)
        resource.setrlimit(resource.RLIMIT_DATA, (size, allowed))


async def _serve() -> None:
    loop = asyncio.get_running_loop()
    orders: asyncio.Queue[Order] = asyncio.Queue()
    released = asyncio.Event()

    def accept(order: Order) -> None:
        if order[0] == ["release"]:
            released.set()
        elif order[0] == ["debug"]:
            isolates.fresh.instruct(order[1])
        else:
            orders.put_nowait(order)

    reader = threading.Thread(
        target=_read_orders, args=(lambda order: loop.call_soon_threadsafe(accept, order),), daemon=True
    )
    reader.start()
    isolates = _Isolates()
    time_zone = isolates.fresh.time_zone()
    gc.freeze()
    while True:
        _report("ready", time_zone)
        cell = asyncio.create_task(_run_cells(isolates, orders))
        cell.add_done_callback(lambda done: None if done.cancelled() else _die_of(done.exception()))
        await released.wait()
        released.clear()
        cell.cancel()
        await asyncio.wait([cell])
        orders = asyncio.Queue()
        isolates.release()


def _die_of(error: BaseException | None) -> None:
    """The owner shows the last line of our stderr as the cause."""
    if error:
        print(repr(error), file=sys.stderr, flush=True)
        os._exit(1)


def main() -> None:
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    sys.excepthook = lambda _kind, error, _trace: _die_of(error)
    threading.excepthook = lambda failure: _die_of(failure.exc_value)
    start_v8()
    asyncio.run(_serve())
