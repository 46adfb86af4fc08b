"""A set of background asyncio tasks."""

import asyncio
from collections.abc import Awaitable, Iterator
from typing import Any, TypeVar

T = TypeVar("T")


class TaskSet:
    """Holds each task until it is done, because the event loop keeps only weak references to them."""

    def __init__(self) -> None:
        self._tasks: set[asyncio.Future[Any]] = set()

    def __iter__(self) -> Iterator[asyncio.Future[Any]]:
        return iter(self._tasks)

    def add(self, task: asyncio.Future[Any]) -> None:
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def start(self, work: Awaitable[T]) -> asyncio.Future[T]:
        task = asyncio.ensure_future(work)
        self.add(task)
        return task

    def cancel(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def wait(self) -> None:
        """Waits for the tasks that have been started so far, however they end."""
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def close(self) -> None:
        self.cancel()
        await self.wait()
