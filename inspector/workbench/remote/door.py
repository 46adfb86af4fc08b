"""An owner's control socket. Nothing that a window does, or fails to do, makes the owner wait."""

import asyncio
import contextlib
import logging

from inspector.config.sockets import HAS_SOCKETS, socket_folder
from inspector.errors import Cancelled, InspectorError
from inspector.workbench.control.command import Route
from inspector.workbench.remote import wire
from inspector.workbench.workbench import Workbench

_STATE_GAP_SECONDS = 0.02

log = logging.getLogger(__name__)


class Door:
    def __init__(self, workbench: Workbench, has_window: bool = False) -> None:
        """An owner that has a window of its own keeps that window's breakpoints, whoever else comes and goes."""
        self._workbench, self._has_window = workbench, has_window
        self._closing = contextlib.ExitStack()
        self._stale: dict[asyncio.StreamWriter, asyncio.Event] = {}  # each attached window; set if its state is old
        self._tasks: set[asyncio.Task[None]] = set()
        workbench.subscribe(self._changed)

    async def open(self) -> None:
        if not HAS_SOCKETS:
            return
        database = self._workbench.owner.database
        path = socket_folder(database.path.parent) / f"{database.owners.me[:12]}{wire.SUFFIX}"
        # Under its own name only once it listens, because a window clears away a socket that refuses it.
        unready = path.with_suffix("")
        self._closing.callback(unready.unlink, missing_ok=True)
        self._closing.callback(path.unlink, missing_ok=True)
        try:
            server = await asyncio.start_unix_server(self._accept, unready, limit=wire.LINE_LIMIT)
            self._closing.callback(server.close)
            unready.chmod(0o600)
            unready.rename(path)
        except OSError as error:
            raise InspectorError(f"{path}: {error.strerror or error}") from None

    async def close(self) -> None:
        self._closing.close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._keep(asyncio.create_task(self._serve(reader, writer)))

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(ValueError):
            wire.write(writer, "hello", wire.our_version(), self._has_window, self._workbench.state())
            if await wire.read(reader) != ["attach"]:
                return
            self._stale[writer] = asyncio.Event()
            telling = self._keep(asyncio.create_task(self._tell_state(writer)))
            try:
                self._count_windows()
                while message := await wire.read(reader):
                    match message:
                        case ["command", int(number), str(name), fields]:
                            self._keep(asyncio.create_task(self._carry_out(writer, number, name, fields)))
                await asyncio.sleep(0)  # its last commands come before its leaving
            finally:
                telling.cancel()
                del self._stale[writer]
                self._count_windows()

    def _count_windows(self) -> None:
        self._workbench.questions.count_windows(len(self._stale))
        if not self._stale and not self._has_window:
            self._workbench.windows_gone()

    async def _tell_state(self, writer: asyncio.StreamWriter) -> None:
        """A window that has stalled is sent only the latest state, when it reads again."""
        stale, told = self._stale[writer], None
        with contextlib.suppress(OSError):
            while await stale.wait():
                stale.clear()
                if (state := self._workbench.state()) != told:
                    wire.write(writer, "state", told := state)
                    await writer.drain()
                await asyncio.sleep(_STATE_GAP_SECONDS)

    async def _carry_out(self, writer: asyncio.StreamWriter, number: int, name: str, fields: object) -> None:
        try:
            command = wire.command_from(name, fields)
            if command.route == Route.LOCAL:
                raise InspectorError(f"{type(command).__name__} is for a window's own process.")
            wire.write(writer, "reply", number, "done", await self._workbench.send(command))
        except InspectorError as error:
            wire.write(writer, "reply", number, "cancelled" if isinstance(error, Cancelled) else "failed", str(error))
        except Exception as error:  # a window's command must not end an agent's run
            log.exception("A window's command failed")
            wire.write(writer, "reply", number, "failed", f"Something went wrong in the inspector itself: {error!r}.")

    def _changed(self) -> None:
        for stale in self._stale.values():
            stale.set()

    def _keep(self, task: asyncio.Task[None]) -> asyncio.Task[None]:
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task
