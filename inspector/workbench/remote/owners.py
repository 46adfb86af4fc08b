"""What a window steers: its own workbench and every other live owner of the database, as one."""

import asyncio
import contextlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from inspector.config.sockets import HAS_SOCKETS, socket_folder
from inspector.errors import InspectorError
from inspector.workbench.control import Decide, State
from inspector.workbench.control.command import Command, R, Route
from inspector.workbench.remote import wire
from inspector.workbench.remote.door import Door
from inspector.workbench.remote.link import Link, Stranger
from inspector.workbench.remote.merging import merge
from inspector.workbench.workbench import Workbench

_LOOK_SECONDS = 0.1  # less than an owner needs to start its first script
_PATIENCE_SECONDS = 1.0


class AllOwners:
    def __init__(self, own: Workbench) -> None:
        self._own, self._door = own, Door(own, has_window=True)
        self._links: dict[Path, tuple[Link, asyncio.Task[None]]] = {}
        self._standing: dict[type, Command[Any]] = {}
        self._listeners: list[Callable[[], None]] = []
        self._warning: str | None = None
        self._looking = asyncio.create_task(self._look())
        own.subscribe(self._changed)

    async def send(self, command: Command[R]) -> R:
        if command.route == Route.SESSION and (link := self._owner_for(command)):
            return await link.send(command)
        reply = await self._own.send(command)
        if command.route == Route.EVERY_OWNER:
            self._standing.pop(type(command), None)  # so that they stay in the order given
            self._standing[type(command)] = command
            if replies := [link.post(command) for link in self._attached if not link.has_window]:
                await asyncio.wait(replies, timeout=_PATIENCE_SECONDS)
        return reply

    def state(self) -> State:
        state = merge(self._own.state(), [link.state for link in self._attached if link.state])
        return replace(state, warning=self._warning) if self._warning and not state.warning else state

    def subscribe(self, listener: Callable[[], None]) -> None:
        self._listeners.append(listener)

    async def close(self) -> None:
        """Leaves the other owners, and the window's own still open."""
        self._listeners.clear()
        tasks = [self._looking, *(task for _, task in self._links.values())]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._door.close()

    @property
    def _attached(self) -> list[Link]:
        return [link for link, _ in self._links.values() if link.state]

    def _owner_for(self, command: Command[Any]) -> Link | None:
        def concerns(state: State) -> bool:
            if isinstance(command, Decide):
                return any(map(command.answers, state.approvals))
            return any(live.session == vars(command)["session"] for live in state.live)

        if concerns(self._own.state()):
            return None
        return next((link for link in self._attached if link.state and concerns(link.state)), None)

    async def _look(self) -> None:
        database, listening = self._own.owner.database, False
        try:
            folder = HAS_SOCKETS and socket_folder(database.path.parent)
            while folder:
                if not listening and self._own.live.states:  # a window that only looks is no owner
                    listening = True
                    await self._door.open()
                with contextlib.suppress(OSError):
                    self._attach_to({path for path in folder.iterdir() if not database.owners.me.startswith(path.stem)})
                await asyncio.sleep(_LOOK_SECONDS)
        except InspectorError as error:
            self._warn(f"Agents' live sessions cannot be paused or approved in this window. {error}")

    def _attach_to(self, paths: set[Path]) -> None:
        for path in paths - self._links.keys():
            if path.suffix == wire.SUFFIX:
                link = Link(path)
                self._links[path] = link, asyncio.create_task(self._follow(link))
        for path in self._links.keys() - paths:
            if self._links[path][1].done():
                del self._links[path]

    async def _follow(self, link: Link) -> None:
        try:
            await link.run(self._brief, self._changed)
        except Stranger as error:
            self._warn(str(error))

    def _brief(self, link: Link) -> None:
        for command in () if link.has_window else self._standing.values():
            link.post(command)

    def _warn(self, warning: str) -> None:
        self._warning = warning
        self._changed()

    def _changed(self) -> None:
        for listener in self._listeners:
            listener()
