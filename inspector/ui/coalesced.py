"""Background work that a flood of changes cannot queue up."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any


class Coalesced:
    """Runs one at a time, and once more if it was asked for meanwhile."""

    def __init__(
        self, start: Callable[[Coroutine[Any, Any, None]], asyncio.Task[Any]], work: Callable[[], Awaitable[None]]
    ) -> None:
        self._start = start
        self._work = work
        self._wanted = False
        self._task: asyncio.Task[Any] | None = None

    @property
    def busy(self) -> bool:
        return bool(self._task and not self._task.done())

    def ask(self) -> None:
        self._wanted = True
        if not self.busy:
            self._task = self._start(self._catch_up())

    async def _catch_up(self) -> None:
        while self._wanted:
            self._wanted = False
            await self._work()
