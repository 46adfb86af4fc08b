"""Codex's rule for overlapping calls: parallel ones share, any other runs alone, first come first served."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class CallScheduler:
    """Decides when each call of a session may start."""

    def __init__(self) -> None:
        self._waiting: deque[tuple[bool, asyncio.Future[None]]] = deque()
        self._running = 0
        self._shared = True

    @asynccontextmanager
    async def take(self, parallel: bool) -> AsyncIterator[None]:
        admitted = asyncio.get_running_loop().create_future()
        self._waiting.append((parallel, admitted))
        self._admit()
        try:
            await admitted
            yield
        finally:
            if not admitted.cancelled():
                self._running -= 1
            self._admit()

    def _admit(self) -> None:
        while self._waiting:
            parallel, admitted = self._waiting[0]
            if not admitted.cancelled():
                if self._running and not (parallel and self._shared):
                    return
                self._running += 1
                self._shared = parallel
                admitted.set_result(None)
            self._waiting.popleft()
