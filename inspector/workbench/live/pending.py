"""Requests that wait for the user's answer."""

import asyncio
from collections.abc import Callable
from typing import Generic, TypeVar

Request = TypeVar("Request")
Answer = TypeVar("Answer")


class Pending(Generic[Request, Answer]):
    """The requests that have not been answered yet, oldest first. `changed` is called when one comes or goes."""

    def __init__(self, changed: Callable[[], None]) -> None:
        self._changed = changed
        self._requests: dict[asyncio.Future[Answer], Request] = {}

    @property
    def requests(self) -> list[Request]:
        return [request for future, request in self._requests.items() if not future.done()]

    async def ask(self, request: Request) -> Answer:
        future: asyncio.Future[Answer] = asyncio.get_running_loop().create_future()
        self._requests[future] = request
        self._changed()
        try:
            return await future
        finally:
            del self._requests[future]
            self._changed()

    def answer(self, request: Request, answer: Answer) -> None:
        for future, asked in self._requests.items():
            if asked is request and not future.done():
                future.set_result(answer)
