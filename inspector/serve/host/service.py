"""The gRPC methods, and the server that offers them on loopback."""

import asyncio
import gc
import ipaddress
import os
import socket
import uuid
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any, TypeAlias
from urllib.parse import urlsplit

from grpclib import GRPCError, Status
from grpclib.config import Configuration
from grpclib.const import Cardinality, Handler
from grpclib.server import Stream

from inspector.errors import InspectorError
from inspector.serve.host.lean_server import LeanServer
from inspector.serve.host.messages import CLASSES, Message, make, optional
from inspector.serve.host.session import HostSession
from inspector.tasks import TaskSet
from inspector.workbench.hosting import Hosting

_SERVICE = "/codex.code_mode.v1.CodeModeHost/"
_WINDOW = 64 << 20
_COLLECT_AFTER = 50_000  # objects; at the usual 700, a burst of calls is searched for garbage again and again

_Stream: TypeAlias = Stream[Message, Message]


class Service:
    def __init__(self, hosting: Hosting) -> None:
        self._hosting = hosting
        self._sessions: dict[str, HostSession] = {}
        self._closing = TaskSet()

    def __mapping__(self) -> dict[str, Handler]:
        one, many = Cardinality.UNARY_UNARY, Cardinality.UNARY_STREAM
        methods: dict[str, tuple[Callable[[_Stream], Any], Cardinality, str, str]] = {
            "OpenSession": (self._open, many, "Open", "SessionEvent"),
            "SubscribeToToolCalls": (self._subscribe, many, "Subscribe", "ToolCall"),
            "Execute": (self._execute, many, "Execute", "ExecuteEvent"),
            "Wait": (self._wait, one, "Wait", "Waited"),
            "Terminate": (self._terminate, one, "Terminate", "Waited"),
            "CompleteToolCall": (self._acting(lambda to, told: to.delegate.complete(told)), one, "Complete", "Empty"),
            "YieldObservation": (
                self._acting(lambda to, told: to.hurry(told.execution_id or told.wait_id)),
                one,
                "Yield",
                "Empty",
            ),
            "CancelWait": (self._acting(lambda to, told: to.cancel_wait(told.wait_id)), one, "CancelWait", "Empty"),
            "CloseSession": (self._acting(lambda to, told: self._close(to)), one, "InSession", "Empty"),
            "AcknowledgeNotification": (self._acting(lambda to, told: None), one, "InSession", "Empty"),
        }
        return {
            _SERVICE + name: Handler(handle, cardinality, CLASSES[request], CLASSES[reply])
            for name, (handle, cardinality, request, reply) in methods.items()
        }

    async def close(self) -> None:
        for session in list(self._sessions.values()):
            self._close(session)
        await self._closing.wait()

    async def _open(self, stream: _Stream) -> None:
        """The session lives as long as this stream."""
        session = HostSession(self._hosting, optional(await stream.recv_message(), "max_pending_delegate_calls"))
        self._sessions[session.id] = session
        self._hosting.warm_worker()
        try:
            await _relay(session.events, stream)
        finally:
            self._close(session)

    async def _subscribe(self, stream: _Stream) -> None:
        session, request = await self._receive(stream)
        with session.delegate.subscribe(request.tool_names) as calls:
            await stream.send_initial_metadata()  # Codex waits for it before it runs anything
            await _relay(calls, stream)

    async def _execute(self, stream: _Stream) -> None:
        session, request = await self._receive(stream)
        await session.execute(request, stream.send_message)

    async def _wait(self, stream: _Stream) -> None:
        session, request = await self._receive(stream)
        await stream.send_message(await session.wait(request))

    async def _terminate(self, stream: _Stream) -> None:
        session, request = await self._receive(stream)
        await stream.send_message(await session.terminate(request))

    def _acting(self, act: Callable[[HostSession, Message], None]) -> Callable[[_Stream], Any]:
        async def handle(stream: _Stream) -> None:
            act(*await self._receive(stream))
            await asyncio.sleep(0)  # a script goes on with its result while the receipt is written
            await stream.send_message(make("Empty"))

        return handle

    async def _receive(self, stream: _Stream) -> tuple[HostSession, Message]:
        request: Message = await stream.recv_message()
        if session := self._sessions.get(request.session_id):
            return session, request
        try:
            uuid.UUID(request.session_id)
        except ValueError:
            raise GRPCError(Status.INVALID_ARGUMENT, "The session id is no UUID.") from None
        raise GRPCError(Status.NOT_FOUND, "There is no such session.")

    def _close(self, session: HostSession) -> None:
        if self._sessions.pop(session.id, None):
            self._closing.start(session.close())


async def _relay(messages: asyncio.Queue[Message], stream: _Stream) -> None:
    while (message := await messages.get()) is not None:
        await stream.send_message(message)


def listen(address: str) -> socket.socket:
    """Codex sends no credentials, so only this machine may reach the port."""
    try:
        url = urlsplit(address)
        host = ipaddress.ip_address("127.0.0.1" if url.hostname == "localhost" else url.hostname or "")
        port = url.port if url.scheme in ("grpc", "http") else None
    except ValueError:
        port = None
    if port is None:
        raise InspectorError(f"{address} is no address to listen on. Write it as grpc://127.0.0.1:PORT.")
    if not host.is_loopback:
        raise InspectorError(f"{address} is not on loopback, and anyone who reaches a host can run scripts in it.")
    family = socket.AF_INET if host.version == 4 else socket.AF_INET6
    try:
        listener = socket.create_server((str(host), port), family=family)
    except OSError as error:
        raise InspectorError(f"Cannot listen on {address}: {os.strerror(error.errno or 0)}.") from None
    # asyncio turns Nagle's algorithm off only where the protocol is named. With it on, every call takes 40 ms.
    return socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP, listener.detach())


def url_of(listener: socket.socket) -> str:
    """For Codex's `--code-mode-host`."""
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@asynccontextmanager
async def serving(hosting: Hosting, listener: socket.socket) -> AsyncIterator[None]:
    service = Service(hosting)
    config = Configuration(http2_connection_window_size=_WINDOW, http2_stream_window_size=_WINDOW)
    server = LeanServer([service], config=config)
    await server.start(sock=listener)
    gc.set_threshold(_COLLECT_AFTER)
    try:
        yield
    finally:
        server.close()
        await service.close()
        await hosting.close()
