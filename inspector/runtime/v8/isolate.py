"""A V8 isolate with the bridge installed. It is good for one cell, or for many replays once it is frozen."""

import asyncio
import codecs
import json
import os
import secrets
import sys
import threading
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import cast

from py_mini_racer import JSMappedObject, _mini_racer, init_mini_racer

from inspector.runtime.v8.compiler import Compiled, compile_cell, compile_hooked, named
from inspector.runtime.v8.engine import Engine
from inspector.script.positions import MODULE_NAME
from inspector.timeline.values import Dialect

_RING_UNITS = 1 << 19
_PIECE_UNITS = 1 << 15  # larger buffers come fresh from the system each time, which is slow
_ORDER_BYTES = 1 << 16
_WRITTEN, _READ, _, _ORDERS_WRITTEN, _ORDERS_READ = range(5)
_BRIDGE_NAME = "inspector-bridge"
_LITERAL_LIMIT = 64 * 1024
_QUICK_POLL = 0.001
_SLOW_POLL = 0.02
_V8_IGNORES_TZ = sys.platform == "win32"


def start_v8() -> None:
    # The default flag, --single-threaded, makes hot loops up to 12 times slower.
    # With --no-lazy the bridge is compiled while the isolate waits for its cell, and not bit by bit during it.
    init_mini_racer(flags=("--no-lazy",))
    # The bundled setTimeout leaves a global behind that cannot be deleted.
    _mini_racer.INSTALL_SET_TIMEOUT = ""  # type: ignore[attr-defined]


@cache
def _part(name: str) -> str:
    return f"(\n{files(__package__).joinpath(f'{name}.js').read_text('utf-8')}\n)"


@cache
def _bridge() -> str:
    return (
        f"{_part('bridge')}({{channel: {_part('channel')}({_RING_UNITS}, {_ORDER_BYTES}),"
        f"stacks: {_part('stacks')}({json.dumps(MODULE_NAME)}, {json.dumps(_BRIDGE_NAME)}),"
        f"repeatable: {_part('repeatable')}, output: {_part('output')}, settled: {_part('settled')},"
        f"newer: {_part('newer')}, stepping: {_part('stepper')}, previews: {_part('previews')}}})"
    )


class _MemoryBarrier:
    """Keeps the reads and writes before a call ahead of those after it, which an Arm processor would not.

    Python has no such instruction, but a release that is followed by an acquire has the same effect.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._lock.acquire()

    def __call__(self) -> None:
        self._lock.release()
        self._lock.acquire()


class Isolate:
    """Drives the bridge in one isolate, and forwards the reports from its shared memory."""

    def __init__(self, send: Callable[[str], None]) -> None:
        self._send = send
        self._engine = Engine()
        self._barrier = _MemoryBarrier()
        self.heap_bytes = 0
        if _V8_IGNORES_TZ and (zone := os.environ.get("TZ")) and zone != self.time_zone():
            self._engine.eval(named(f'"use strict"; void {_part("time_zone")}({json.dumps(zone)})', _BRIDGE_NAME))
        # A global const with a random name can be neither listed nor guessed.
        self._entry = "$" + secrets.token_hex(16)
        install = f'"use strict"; const {self._entry} = {_bridge()}; {self._entry}.memory'
        memory = self._engine.eval(named(install, _BRIDGE_NAME))
        assert isinstance(memory, memoryview)
        self._counters = memory[:32].cast("I")
        self._units = memory[32:-_ORDER_BYTES]
        self._orders = memory[-_ORDER_BYTES:]
        self._unsent = b""
        self._slot = cast(JSMappedObject, self._engine.eval(f"{self._entry}.slot"))
        self._decoder = codecs.getincrementaldecoder("utf-16-le")("replace")
        self._poll: asyncio.TimerHandle | None = None
        self._latest: tuple[str, Compiled] | None = None

    def freeze(self) -> None:
        """From now on no script can change a built-in, so Codex's scripts may follow one another here."""
        self._engine.eval(named(f'"use strict"; {_part("freeze")}()', _BRIDGE_NAME))

    def has_compiled(self, code: str) -> bool:
        """Whether that was the latest script here. Recovering results runs one several times in a row."""
        return self._latest is not None and self._latest[0] == code

    def time_zone(self) -> str:
        return str(self._engine.eval("Intl.DateTimeFormat().resolvedOptions().timeZone"))

    def limit_heap(self, size: int) -> None:
        self.heap_bytes = size
        self._engine.set_hard_memory_limit(size)

    @property
    def out_of_memory(self) -> bool:
        return self._engine.was_hard_memory_limit_reached()

    async def start(self, code: str, hooks: list[str] | None, dialect: Dialect, set_up: str) -> None:
        """`hooks` are the body with the debugger's hooks in it, and their name."""
        if not self._latest or not self.has_compiled(code):
            self._latest = (code, await compile_cell(self._engine, code, dialect))
        module, function, insertions = self._latest[1]
        hooked = await compile_hooked(self._engine, module, *hooks) if hooks else None
        if hooks and not hooked:
            self._send('["unhooked"]\tnull\n')
        if dialect != Dialect.CODEX:
            await self._evaluate(named(f"void ({self._entry}.slot.dialect = {_part(dialect)})", _BRIDGE_NAME))
        # As a string: from an object literal, V8 would infer a name for the script's function.
        how = json.dumps([bool(hooked), json.dumps(insertions), module.calls_result])
        await self._evaluate(named(f"{self._entry}.start({hooked or function},{how[1:-1]}{self._body(set_up)})"))

    async def end(self) -> None:
        await self.settle()
        await self._evaluate(f"{self._entry}.end()")

    def instruct(self, order: str) -> None:
        """Hand an order to the debugger's side, which may be in the middle of an evaluation."""
        self._unsent += f"{order}\n".encode()
        self._pass_orders()
        if self._poll:
            self._poll.cancel()
            self._watch(_QUICK_POLL)

    async def deliver(self, kind: str, number: int, time: float, body: str) -> None:
        arguments = f'"{kind}",{number},{time}{self._body(body)}'
        await self._evaluate(named(f"{self._entry}.deliver({arguments})", _BRIDGE_NAME))

    async def settle(self) -> None:
        await self._evaluate(f"{self._entry}.settle()")
        self.forward()

    def forward(self) -> bool:
        """Pass on what the script has reported so far, and say whether there was anything."""
        read = self._counters[_READ]
        unread = (self._counters[_WRITTEN] - read) % 2**32
        if not unread:
            return False
        self._barrier()
        while unread:
            start = read % _RING_UNITS
            count = min(unread, _RING_UNITS - start, _PIECE_UNITS)
            data = bytes(self._units[2 * start : 2 * (start + count)])
            read = (read + count) % 2**32
            unread -= count
            self._barrier()
            self._counters[_READ] = read
            self._send(self._decoder.decode(data))
        return True

    def close(self) -> None:
        del self._counters, self._units, self._orders, self._slot  # they point into memory that close() frees
        self._engine.close()

    def _body(self, body: str) -> str:
        """A last argument for the bridge. A large one goes through the slot, which costs a trip to V8's thread."""
        if len(body) <= _LITERAL_LIMIT:
            return "," + json.dumps(body)
        self._slot["body"] = body
        return ""

    async def _evaluate(self, script: str) -> None:
        try:
            while await self._engine.eval_cancelable(script, self._begin_watch) is True and not self.out_of_memory:
                self._begin_watch()
                await asyncio.sleep(0)  # the bridge spent that turn on a refused call, and there may be no end of them
        finally:
            if self._poll:
                self._poll.cancel()
                self._poll = None

    def _pass_orders(self) -> None:
        written = self._counters[_ORDERS_WRITTEN]
        fitting = self._unsent[: _ORDER_BYTES - (written - self._counters[_ORDERS_READ]) % 2**32]
        start = written % _ORDER_BYTES
        head = fitting[: _ORDER_BYTES - start]
        rest = fitting[_ORDER_BYTES - start :]
        self._barrier()
        self._orders[start : start + len(head)] = head
        self._orders[: len(rest)] = rest
        self._barrier()
        self._counters[_ORDERS_WRITTEN] = (written + len(fitting)) % 2**32
        self._unsent = self._unsent[len(fitting) :]

    def _begin_watch(self) -> None:
        if not self._poll:
            self._watch(0)

    def _watch(self, delay: float) -> None:
        def look() -> None:
            if self._unsent:
                self._pass_orders()
            self._watch(_QUICK_POLL if self.forward() else min(max(delay * 1.2, _QUICK_POLL), _SLOW_POLL))

        self._poll = asyncio.get_running_loop().call_later(delay, look)
