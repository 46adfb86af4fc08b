"""A window's connection to one other owner."""

import asyncio
import contextlib
import itertools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from inspector.errors import Cancelled, InspectorError
from inspector.workbench.control import State
from inspector.workbench.control.command import Command, R
from inspector.workbench.remote import wire


class VersionMismatch(InspectorError):
    """The owner is of a version that this window cannot control."""


class ControlClient:
    """The client of one owner's control socket."""

    def __init__(self, path: Path) -> None:
        self.state: State | None = None  # while it is attached
        self.has_window = False
        self._path = path
        self._writer: asyncio.StreamWriter | None = None
        self._numbers = itertools.count()
        self._replies: dict[int, asyncio.Future[tuple[str, Any]]] = {}

    async def run(self, attached: Callable[["ControlClient"], None], changed: Callable[[], None]) -> None:
        """Returns when the owner has gone."""
        try:
            reader, writer = await asyncio.open_unix_connection(self._path, limit=wire.LINE_LIMIT)
        except ConnectionRefusedError:  # it was killed
            with contextlib.suppress(OSError):
                self._path.unlink()
            return
        except OSError:
            return
        self._writer = writer
        version = "unknown"
        try:
            while (message := await wire.read(reader)) is not None:
                match message:
                    case ["hello", str(version), bool(has_window), state] if version == wire.our_version():
                        self.state = wire.decode(state, State)
                        self.has_window = has_window
                        wire.write(writer, "attach")
                        attached(self)
                    case ["state", state] if self.state:
                        self.state = wire.decode(state, State)
                    case ["reply", int(number), str(kind), content]:
                        reply = self._replies.pop(number, None)
                        if reply and not reply.done():
                            reply.set_result((kind, content))
                    case _:
                        raise ValueError(message)
                changed()
        except ValueError:
            raise VersionMismatch(
                f"Another inspector process (version {version[:40]}) differs from this window's ({wire.our_version()})."
                " Its sessions are shown, but cannot be paused or approved here until both are started again."
            ) from None
        finally:
            writer.close()
            self.state = None
            for reply in self._replies.values():
                if not reply.done():
                    reply.set_result(("cancelled", "The process that ran this session has ended."))
            changed()

    def post(self, command: Command[Any]) -> asyncio.Future[tuple[str, Any]]:
        """Sends a command without waiting. The future gets the kind and content of its reply."""
        assert self._writer
        number = next(self._numbers)
        wire.write(self._writer, "command", number, wire.name_of(command), command)
        reply = self._replies[number] = asyncio.get_running_loop().create_future()
        return reply

    async def send(self, command: Command[R]) -> R:
        kind, content = await self.post(command)
        if kind == "cancelled":
            raise Cancelled(str(content))
        if kind != "done":
            raise InspectorError(str(content))
        try:
            return wire.decode(content, wire.reply_type(command))
        except ValueError:
            raise InspectorError("The inspector that runs this session is of another version.") from None
