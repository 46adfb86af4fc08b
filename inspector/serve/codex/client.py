"""A client of a Codex app-server that it starts itself: lines of JSON-RPC on stdio."""

import asyncio
import contextlib
import itertools
import json
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from pathlib import Path
from subprocess import PIPE
from typing import Any, TypeAlias

from inspector import __version__
from inspector.errors import InspectorError
from inspector.serve.codex.app_server import host_environment, stop_process
from inspector.tasks import TaskSet
from inspector.timeline.text import one_line

Params: TypeAlias = dict[str, Any]

_REPLY_SECONDS = 120
_EXIT_SECONDS = 5
_LONGEST_LINE = 256 << 20
_COMPLAINT_BYTES = 500
_NO_SUCH_METHOD = -32601


async def _unsupported(method: str, params: Params) -> Params | None:
    return None


class AppServerClient:
    """Sends requests, and passes the server's own requests and notifications to two callbacks."""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self.on_notification: Callable[[str, Params], None] = lambda method, params: None
        self.on_request: Callable[[str, Params], Awaitable[Params | None]] = _unsupported  # None refuses it
        self._process = process
        self._numbers = itertools.count(1)
        self._replies: dict[int, asyncio.Future[Params]] = {}
        self._answering: dict[object, asyncio.Future[None]] = {}
        self._complaint = b""
        self._tasks = TaskSet()
        self._reading = self._tasks.start(self._read())
        self._reading_errors = self._tasks.start(self._read_errors())

    async def call(self, method: str, **params: object) -> Any:
        number = next(self._numbers)
        reply = self._replies[number] = asyncio.get_running_loop().create_future()
        self._send({"id": number, "method": method, "params": params})
        try:
            async with asyncio.timeout(_REPLY_SECONDS):
                await self.wait_for(reply)
        except TimeoutError:
            raise InspectorError(f"Codex did not answer {method} within {_REPLY_SECONDS} seconds.") from None
        finally:
            del self._replies[number]
        message = reply.result()
        if "error" in message:
            raise InspectorError(f"Codex refused {method}: {one_line(str(message['error'].get('message')), 500)}")
        return message["result"]

    async def wait_for(self, future: asyncio.Future[Params]) -> Params:
        """Raises InspectorError if the server ends first."""
        awaited: list[asyncio.Future[Any]] = [future, self._reading]
        await asyncio.wait(awaited, return_when=asyncio.FIRST_COMPLETED)
        if future.done():
            return future.result()
        await asyncio.wait([self._reading_errors], timeout=1)
        complaint = one_line(self._complaint.decode(errors="replace"), _COMPLAINT_BYTES)
        raise InspectorError(f"Codex's app-server stopped: {complaint or 'it gave no reason.'}")

    async def close(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()
        try:
            await asyncio.wait([self._reading], timeout=_EXIT_SECONDS)
        finally:
            await stop_process(self._process)
            await self._tasks.close()

    def _send(self, message: Params) -> None:
        assert self._process.stdin
        if not self._process.stdin.is_closing():
            self._process.stdin.write(json.dumps(message).encode() + b"\n")

    async def _read(self) -> None:
        assert self._process.stdout
        async for line in self._process.stdout:
            with contextlib.suppress(ValueError):  # a wrapper may print other text
                self._on_message(json.loads(line))

    def _on_message(self, message: object) -> None:
        match message:
            case {"id": request, "method": str(method), "params": dict(params)}:
                self._answering[request] = self._tasks.start(self._answer(request, method, params))
            case {"method": "serverRequest/resolved", "params": {"requestId": request}} if request in self._answering:
                self._answering.pop(request).cancel()
            case {"method": str(method), "params": dict(params)}:
                self.on_notification(method, params)
            case {"id": int(number), **reply} if number in self._replies:
                self._replies[number].set_result({str(name): value for name, value in reply.items()})

    async def _answer(self, request: object, method: str, params: Params) -> None:
        result = await self.on_request(method, params)
        self._answering.pop(request, None)
        if result is None:
            self._send({"id": request, "error": {"code": _NO_SUCH_METHOD, "message": f"{method} is not supported."}})
        else:
            self._send({"id": request, "result": result})

    async def _read_errors(self) -> None:
        assert self._process.stderr
        while chunk := await self._process.stderr.read(4096):
            self._complaint = (self._complaint + chunk)[-_COMPLAINT_BYTES:]


@contextlib.asynccontextmanager
async def app_server_client(
    codex: str, options: list[str], directory: Path, environment: Mapping[str, str] | None = None
) -> AsyncIterator[AppServerClient]:
    """The server is in a session of its own, so Ctrl-C does not reach it. It ends when its stdin closes."""
    try:
        process = await asyncio.create_subprocess_exec(
            *(codex, "app-server", *options),
            cwd=directory,
            env={**host_environment(), **(environment or {})},
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
            limit=_LONGEST_LINE,
            start_new_session=True,
        )
    except OSError as error:
        raise InspectorError(f"{error.filename or codex}: {error.strerror}.") from None
    client = AppServerClient(process)
    try:
        about_us = {"name": "code-mode-inspector", "version": __version__}
        await client.call("initialize", clientInfo=about_us, capabilities={"experimentalApi": True})
        yield client
    finally:
        await client.close()
