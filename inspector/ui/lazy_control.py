"""Lets the window open before the runtime has been loaded. Looking at what was recorded does not need it."""

import asyncio
from collections.abc import Callable

from inspector.workbench.control import Control, State
from inspector.workbench.control.command import Command, R


class LazyControl:
    """Commands wait, in order, until the owner has arrived."""

    def __init__(self) -> None:
        self._owner: Control | None = None
        self._arrived = asyncio.Event()
        self._listeners: list[Callable[[], None]] = []

    def hand_to(self, owner: Control) -> None:
        self._owner = owner
        for listener in self._listeners:
            owner.subscribe(listener)
            listener()
        self._arrived.set()

    async def send(self, command: Command[R]) -> R:
        await self._arrived.wait()
        assert self._owner
        return await self._owner.send(command)

    def state(self) -> State:
        return self._owner.state() if self._owner else State({}, [], [], [], [], None, None)

    def subscribe(self, listener: Callable[[], None]) -> None:
        (self._owner.subscribe if self._owner else self._listeners.append)(listener)
