"""An owner's control socket. Nothing that a window does, or fails to do, makes the owner wait."""

import asyncio
import contextlib
import logging
from collections.abc import Callable

from inspector.config.sockets import HAS_SOCKETS, socket_folder
from inspector.errors import Cancelled, InspectorError
from inspector.tasks import TaskSet
from inspector.workbench.control.command import Route
from inspector.workbench.remote import wire
from inspector.workbench.workbench import Workbench

_STATE_GAP_SECONDS = 0.02

log = logging.getLogger(__name__)


class ControlServer:
    """The server of the control socket: it carries out the commands of attached windows, and sends them the state."""

    def __init__(
        self, workbench: Workbench, has_window: bool = False, warn: Callable[[str], None] | None = None
    ) -> None:
        """An owner that has a window of its own keeps that window's breakpoints, whoever else comes and goes."""
        self._workbench = workbench
        self._has_window = has_window
        self._warn = warn
        self._closing = contextlib.ExitStack()
        self._stale: dict[asyncio.StreamWriter, asyncio.Event] = {}  # each attached window; set if its state is old
        self._tasks = TaskSet()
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
        await self._tasks.close()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._tasks.start(self._serve(reader, writer))

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(ValueError):
            wire.write(writer, "hello", wire.our_version(), self._has_window, self._workbench.state())
            if await wire.read(reader) != ["attach"]:
                self._report_refusal()
                return
            self._stale[writer] = asyncio.Event()
            sending = self._tasks.start(self._send_state(writer))
            try:
                self._count_windows()
                while message := await wire.read(reader):
                    match message:
                        case ["command", int(number), str(name), fields]:
                            self._tasks.start(self._execute(writer, number, name, fields))
                await asyncio.sleep(0)  # its last commands come before its leaving
            finally:
                sending.cancel()
                del self._stale[writer]
                self._count_windows()

    def _report_refusal(self) -> None:
        """A window that reads another version in the greeting leaves without attaching."""
        if self._warn:
            self._warn(
                f"An inspector window did not attach, probably because its version is not {wire.our_version()}."
                " It cannot pause or approve this run. Start the window again, from this version."
            )

    def _count_windows(self) -> None:
        self._workbench.questions.count_windows(len(self._stale))
        if not self._stale and not self._has_window:
            self._workbench.windows_gone()

    async def _send_state(self, writer: asyncio.StreamWriter) -> None:
        """A window that has stalled is sent only the latest state, when it reads again."""
        stale = self._stale[writer]
        sent = None
        with contextlib.suppress(OSError):
            while await stale.wait():
                stale.clear()
                state = self._workbench.state()
                if state != sent:
                    wire.write(writer, "state", state)
                    sent = state
                    await writer.drain()
                await asyncio.sleep(_STATE_GAP_SECONDS)

    async def _execute(self, writer: asyncio.StreamWriter, number: int, name: str, fields: object) -> None:
        try:
            command = wire.command_from(name, fields)
            if command.route == Route.LOCAL:
                raise InspectorError(f"{type(command).__name__} is for a window's own process.")
            wire.write(writer, "reply", number, "done", await self._workbench.send(command))
        except Cancelled as error:
            wire.write(writer, "reply", number, "cancelled", str(error))
        except InspectorError as error:
            wire.write(writer, "reply", number, "failed", str(error))
        except Exception as error:  # a window's command must not end an agent's run
            log.exception("A window's command failed")
            wire.write(writer, "reply", number, "failed", f"Something went wrong in the inspector itself: {error!r}.")

    def _changed(self) -> None:
        for stale in self._stale.values():
            stale.set()
