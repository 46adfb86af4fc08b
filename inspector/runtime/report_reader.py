"""Reads the lines that a worker reports about one cell, and holds the cell to its limits.

Counting a line costs a hundredth of recording it. So when a script reports faster than we can record, the reader
counts ahead. A flood then meets its limit before it has filled the database.
"""

import asyncio
from collections import deque

from inspector.runtime.limits import MIB, Limits
from inspector.runtime.pool import Worker, WorkerDied

_BATCH_LINES = 1000
_BATCH_BYTES = MIB

# A script floods while it reports this much in one read, and then in each interval.
_FLOOD_BYTES = 32 * 1024
_FLOOD_INTERVAL_SECONDS = 0.25
_READ_AHEAD_SECONDS = 10.0

_CALL = b'["call"'
_CLOCK = b'["clock"'
_EVENTS = (
    _CALL,
    b'["output"',
    b'["notify"',
    b'["store"',
    b'["load"',
    b'["refused"',
    b'["timer"',
    b'["clear"',
    b'["yield"',
)
_LAST = (b'["ended"', b'["invalid"', b'["fault"')
_WAITING = (b'["idle"', b'["paused"', b'["seen"', *_LAST)


class CellFault(Exception):
    """The cell cannot go on: it passed a limit, its worker died, or a report cannot be believed."""


class ReportReader:
    """The report lines of one cell, in batches."""

    def __init__(self, worker: Worker, limits: Limits, reads_ahead: bool) -> None:
        self._worker = worker
        self._limits = limits
        self._reads_ahead = reads_ahead
        self._backlog: deque[bytes] = deque()
        self._fault: str | None = None
        self._script_waits = False
        self._calls = 0
        self._events = 0
        self._bytes = 0

    async def read(self) -> list[bytes]:
        """The next lines, which may be none. Raises `CellFault` after the last. Cancelling loses no line."""
        if self._backlog:
            await asyncio.sleep(0)  # a long backlog must not stall the event loop
        elif self._fault:
            raise CellFault(self._fault)
        elif await self._read_chunk() >= _FLOOD_BYTES and self._reads_ahead:
            await self._read_ahead()
        return self._take_batch()

    async def _read_ahead(self) -> None:
        """Read until the script waits, slows down or passes a limit."""
        loop = asyncio.get_running_loop()
        deadline = loop.time() + _READ_AHEAD_SECONDS
        while not self._script_waits and not self._fault and loop.time() < deadline:
            size = 0
            try:
                async with asyncio.timeout(_FLOOD_INTERVAL_SECONDS):
                    while size < _FLOOD_BYTES and not self._script_waits and not self._fault:
                        size += await self._read_chunk()
            except TimeoutError:
                return

    async def _read_chunk(self) -> int:
        """Add the lines of one read to the backlog. Returns the size of that read."""
        before = self._worker.bytes_read
        try:
            lines = await self._worker.read()
        except WorkerDied as death:
            self._fault = str(death)
            return 0
        for line in lines:
            self._count(line)
            if self._fault:
                return 0
            self._backlog.append(line)
        unfinished = len(self._worker.unfinished_line)
        self._script_waits = bool(lines) and not unfinished and lines[-1].startswith(_WAITING)
        self._check_size(self._bytes + unfinished)
        return self._worker.bytes_read - before

    def _count(self, line: bytes) -> None:
        limits = self._limits
        if line.startswith(_EVENTS):
            self._events += 1
            self._calls += line.startswith(_CALL)
        elif not line.startswith(_CLOCK):
            return
        self._bytes += len(line)
        if self._calls > limits.cell_calls:
            self._refuse(f"{limits.cell_calls:,} tool calls")
        elif self._events > limits.cell_events:
            self._refuse(f"{limits.cell_events:,} calls, outputs, timers and store writes")
        else:
            self._check_size(self._bytes)

    def _check_size(self, size: int) -> None:
        if size > self._limits.cell_bytes:
            self._refuse(f"{self._limits.cell_bytes // MIB} MiB of output, arguments and stored values")

    def _refuse(self, limit: str) -> None:
        """Nothing in the backlog has had an effect yet, so to drop it is to have stopped the script sooner."""
        self._fault = f"The script passed the limit of {limit} in one cell."
        if not self._reads_ahead:
            return
        kept = self._take_batch()  # shows what the flood was made of
        if sum(map(len, kept)) > 2 * _BATCH_BYTES:
            self._backlog.appendleft(kept.pop())
        if self._backlog:
            self._fault += f" Its last {len(self._backlog):,} actions were neither carried out nor recorded."
        self._backlog = deque(kept)

    def _take_batch(self) -> list[bytes]:
        batch: list[bytes] = []
        size = 0
        while self._backlog and len(batch) < _BATCH_LINES and size < _BATCH_BYTES:
            batch.append(self._backlog.popleft())
            size += len(batch[-1])
        return batch
