"""A server's process, as a transport for the SDK.

The SDK's own stdio transport hides the exit status, takes seconds to stop a hung server, and refuses any message that
holds a lone surrogate.
"""

import asyncio
import math
import os
import shutil
import signal
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Self, cast

import anyio
from mcp import types
from mcp.client.stdio import get_default_environment
from mcp.shared.message import SessionMessage

from inspector.config.settings import ServerSettings
from inspector.errors import InspectorError
from inspector.timeline.json_text import parse_object
from inspector.timeline.text import dump_json, format_size
from inspector.tools.credentials import configured_environment
from inspector.tools.mcp.server_log import ServerLog
from inspector.tools.mcp.transport import LARGEST_MESSAGE_BYTES, Transport
from inspector.tools.watchdog import Watchdog, watch_group

_ALSO_INHERITED = ("LANG", "LC_ALL", "TMPDIR", "TZ")  # Codex passes these, beyond the SDK's few
_GRACE_SECONDS = 0.5


@asynccontextmanager
async def stdio_link(server: ServerSettings, cwd: Path, log: ServerLog) -> AsyncIterator[Transport]:
    process = _ServerProcess(log)
    with process.messages, process.incoming:
        with anyio.CancelScope(shield=True):
            await process.start(server, cwd)
        try:
            process.watch()
            yield process.link
        finally:
            with anyio.CancelScope(shield=True):
                await process.stop()


class _ServerProcess(asyncio.SubprocessProtocol):
    """Also the stream that the SDK writes to."""

    _transport: asyncio.SubprocessTransport
    _stdin: asyncio.WriteTransport

    def __init__(self, log: ServerLog) -> None:
        self._log = log
        self._line = bytearray()
        self._exited = asyncio.Event()
        self._watchdog: Watchdog | None = None
        self.messages, self.incoming = anyio.create_memory_object_stream[SessionMessage | Exception](math.inf)
        self.link = Transport((self.incoming, self))

    async def start(self, server: ServerSettings, cwd: Path) -> None:
        inherited = {name: os.environ[name] for name in _ALSO_INHERITED if name in os.environ}
        environment = get_default_environment() | inherited | configured_environment(server)
        command = server.command or ""
        if sys.platform == "win32":
            command = shutil.which(command, path=environment.get("PATH")) or command  # npx is npx.cmd
        try:
            cwd /= Path(server.cwd or "").expanduser()
            if not cwd.is_dir():
                raise InspectorError(f"its working directory {cwd} does not exist")
            await asyncio.get_running_loop().subprocess_exec(
                lambda: self, command, *server.args, cwd=cwd, env=environment, start_new_session=True
            )
        except (OSError, ValueError) as error:
            raise InspectorError(f"could not run {command}: {getattr(error, 'strerror', None) or error}") from None

    def watch(self) -> None:
        """A server that is stuck would not notice the end of its input if we were killed."""
        self._watchdog = watch_group(self._transport.get_pid(), _GRACE_SECONDS)

    async def stop(self) -> None:
        """The protocol's order: end of input, then SIGTERM, then SIGKILL, which also takes what the server started."""
        self._end("was stopped")
        self._stdin.close()
        try:
            await self._wait_for_exit()
            self._signal(kill=False)
            await self._wait_for_exit()
        finally:
            self._signal(kill=True)
            if self._watchdog:
                with self._watchdog:
                    self._watchdog.kill()
            await self._wait_for_exit()
            self._transport.close()

    async def send(self, item: SessionMessage, /) -> None:
        if not self._stdin.is_closing():
            self._stdin.write(dump_json(item.message.model_dump(by_alias=True, exclude_unset=True)).encode() + b"\n")

    async def aclose(self) -> None:
        # The SDK does this once it has read the last message, so a dying server's answers are not lost.
        self.link.closed.set()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.SubprocessTransport, transport)
        self._stdin = cast(asyncio.WriteTransport, self._transport.get_pipe_transport(0))

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        assert isinstance(data, bytes)
        if fd == 2:
            self._log.write(data)
        elif self.link.cause is None:
            *lines, rest = data.split(b"\n")
            for line in lines:
                self._line += line
                self._deliver_line()
            self._line += rest
            if len(self._line) > LARGEST_MESSAGE_BYTES:
                self._line.clear()
                self._end(f"sent a message of over {format_size(LARGEST_MESSAGE_BYTES)}")

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd != 2:
            self._end_soon()

    def process_exited(self) -> None:
        self._exited.set()
        self._end_soon()

    def connection_lost(self, exc: Exception | None) -> None:
        self._end()

    def _end_soon(self) -> None:
        """The exit status and the last of stderr usually follow at once, but a child may hold the pipes open."""
        if self.link.cause is None:
            asyncio.get_running_loop().call_later(_GRACE_SECONDS, self._end)

    def _end(self, cause: str | None = None) -> None:
        if self.link.cause is None:
            self._deliver_line()
            self.link.cause = cause or _exit_cause(self._transport.get_returncode())
            self.messages.close()

    def _deliver_line(self) -> None:
        line = self._line.decode("utf-8", "replace").strip()
        self._line.clear()
        # Text printed without a line break ends up in front of the next message.
        for start in sorted({line.find("{"), line.find('{"jsonrpc"')} - {-1}):
            if message := _parse(line[start:]):
                with suppress(anyio.BrokenResourceError):
                    self.messages.send_nowait(SessionMessage(message))
                line = line[:start]
                break
        if line:
            self._log.note(f"ignored on stdout: {line}")

    async def _wait_for_exit(self) -> None:
        with anyio.move_on_after(_GRACE_SECONDS):
            await self._exited.wait()

    def _signal(self, kill: bool) -> None:
        with suppress(ProcessLookupError, PermissionError):
            if sys.platform == "win32":
                self._transport.kill()
            else:
                os.killpg(self._transport.get_pid(), signal.SIGKILL if kill else signal.SIGTERM)


def _parse(text: str) -> types.JSONRPCMessage | None:
    value = parse_object(text)
    try:
        return types.jsonrpc_message_adapter.validate_python(value, by_name=False)
    except ValueError:
        if type(value.get("id")) is not int or not value.keys() & {"result", "error"}:
            return None
    # Failing the call now spares it the wait for its timeout.
    error = types.ErrorData(code=types.PARSE_ERROR, message="the answer is not valid JSON-RPC")
    return types.JSONRPCError(jsonrpc="2.0", id=value["id"], error=error)


def _exit_cause(status: int | None) -> str:
    if status is None:
        return "closed its stdin or stdout"
    if status >= 0:
        return f"exited with status {status}"
    return f"was ended by signal {-status} ({signal.strsignal(-status)})"
