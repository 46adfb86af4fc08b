"""What a window controls: its own workbench and every other live owner of the database, as one."""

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
from inspector.workbench.remote.client import ControlClient, VersionMismatch
from inspector.workbench.remote.merging import merge
from inspector.workbench.remote.server import ControlServer
from inspector.workbench.workbench import Workbench

_POLL_SECONDS = 0.1  # less than an owner needs to start its first script
_REPLY_TIMEOUT_SECONDS = 1.0


class ControlRouter:
    """Routes each command to the owner that it concerns, and merges the owners' states."""

    def __init__(self, own: Workbench) -> None:
        self._own = own
        self._server = ControlServer(own, has_window=True)
        self._links: dict[Path, tuple[ControlClient, asyncio.Task[None]]] = {}
        self._standing: dict[type, Command[Any]] = {}  # the latest of each class that goes to every owner
        self._listeners: list[Callable[[], None]] = []
        self._warning: str | None = None
        self._polling = asyncio.create_task(self._poll())
        own.subscribe(self._changed)

    async def send(self, command: Command[R]) -> R:
        if command.route == Route.SESSION:
            link = self._owner_for(command)
            if link:
                return await link.send(command)
        reply = await self._own.send(command)
        if command.route == Route.EVERY_OWNER:
            self._standing.pop(type(command), None)  # so that they stay in the order given
            self._standing[type(command)] = command
            replies = [link.post(command) for link in self._attached if not link.has_window]
            if replies:
                await asyncio.wait(replies, timeout=_REPLY_TIMEOUT_SECONDS)
        return reply

    def state(self) -> State:
        state = merge(self._own.state(), [link.state for link in self._attached if link.state])
        return replace(state, warning=state.warning or self._warning)

    def subscribe(self, listener: Callable[[], None]) -> None:
        self._listeners.append(listener)

    async def close(self) -> None:
        """Detaches from the other owners. The window's own workbench stays open."""
        self._listeners.clear()
        tasks = [self._polling, *(task for _, task in self._links.values())]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._server.close()

    @property
    def _attached(self) -> list[ControlClient]:
        return [link for link, _ in self._links.values() if link.state]

    def _owner_for(self, command: Command[Any]) -> ControlClient | None:
        def concerns(state: State) -> bool:
            if isinstance(command, Decide):
                return any(map(command.answers, state.approvals))
            return any(live.session == vars(command)["session"] for live in state.live)

        if concerns(self._own.state()):
            return None
        return next((link for link in self._attached if link.state and concerns(link.state)), None)

    async def _poll(self) -> None:
        if not HAS_SOCKETS:
            return
        database = self._own.owner.database
        listening = False
        try:
            folder = socket_folder(database.path.parent)
            while True:
                if not listening and self._own.live.states:  # a window that only looks is no owner
                    listening = True
                    await self._server.open()
                with contextlib.suppress(OSError):
                    self._attach_to({path for path in folder.iterdir() if not database.owners.me.startswith(path.stem)})
                await asyncio.sleep(_POLL_SECONDS)
        except InspectorError as error:
            self._warn(f"Agents' live sessions cannot be paused or approved in this window. {error}")

    def _attach_to(self, paths: set[Path]) -> None:
        for path in paths - self._links.keys():
            if path.suffix == wire.SUFFIX:
                link = ControlClient(path)
                self._links[path] = link, asyncio.create_task(self._follow(link))
        for path in self._links.keys() - paths:
            if self._links[path][1].done():
                del self._links[path]

    async def _follow(self, link: ControlClient) -> None:
        try:
            await link.run(self._send_standing_commands, self._changed)
        except VersionMismatch as error:
            self._warn(str(error))

    def _send_standing_commands(self, link: ControlClient) -> None:
        if not link.has_window:
            for command in self._standing.values():
                link.post(command)

    def _warn(self, warning: str) -> None:
        self._warning = warning
        self._changed()

    def _changed(self) -> None:
        for listener in self._listeners:
            listener()
