"""The gRPC methods, and the server that offers them on loopback."""

import asyncio
import gc
import ipaddress
import os
import socket
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any, Protocol, TypeVar
from urllib.parse import urlsplit

from grpclib import GRPCError, Status
from grpclib.config import Configuration
from grpclib.const import Cardinality, Handler
from grpclib.server import Stream

from inspector.errors import InspectorError
from inspector.serve.host import host_pb2 as pb
from inspector.serve.host.codex_host import CodexHost
from inspector.serve.host.grpc_session import GrpcSession
from inspector.serve.host.lean_server import LeanServer
from inspector.serve.host.messages import SERVICE, classes_of, optional
from inspector.tasks import TaskSet

_WINDOW = 64 << 20
_COLLECT_AFTER = 50_000  # objects; at the usual 700, a burst of calls is searched for garbage again and again


class _InSession(Protocol):
    session_id: str


_Request = TypeVar("_Request", bound=_InSession)
_Message = TypeVar("_Message")


class Service:
    """The methods of host.proto. Each finds its session, and hands the request to it."""

    def __init__(self, hosting: CodexHost) -> None:
        self._host = hosting
        self._sessions: dict[str, GrpcSession] = {}
        self._closing = TaskSet()

    def __mapping__(self) -> dict[str, Handler]:
        handlers: dict[str, Callable[[Any], Awaitable[None]]] = {
            "OpenSession": self._open_session,
            "CloseSession": self._close_session,
            "AcknowledgeNotification": self._acknowledge_notification,
            "SubscribeToToolCalls": self._subscribe,
            "CompleteToolCall": self._complete_tool_call,
            "Execute": self._execute,
            "Wait": self._wait,
            "Terminate": self._terminate,
            "YieldObservation": self._yield_observation,
            "CancelWait": self._cancel_wait,
        }
        mapping = {}
        for method in SERVICE.methods:
            cardinality = Cardinality.UNARY_STREAM if method.server_streaming else Cardinality.UNARY_UNARY
            handler = Handler(handlers[method.name], cardinality, *classes_of(method.name))
            mapping[f"/{SERVICE.full_name}/{method.name}"] = handler
        return mapping

    async def close(self) -> None:
        for session in list(self._sessions.values()):
            self._close(session)
        await self._closing.wait()

    async def _open_session(self, stream: Stream[pb.OpenSessionRequest, pb.SessionEvent]) -> None:
        """The session lives as long as this stream."""
        request = await _request_of(stream)
        session = GrpcSession(self._host, optional(request, "max_pending_delegate_calls"))
        self._sessions[session.id] = session
        self._host.warm_worker()
        try:
            await _relay(session.events, stream)
        finally:
            self._close(session)

    async def _close_session(self, stream: Stream[pb.SessionRequest, pb.Empty]) -> None:
        session, _ = await self._receive(stream)
        self._close(session)
        await _acknowledge(stream)

    async def _acknowledge_notification(self, stream: Stream[pb.SessionRequest, pb.Empty]) -> None:
        await self._receive(stream)
        await _acknowledge(stream)

    async def _subscribe(self, stream: Stream[pb.SubscribeRequest, pb.ToolCall]) -> None:
        session, request = await self._receive(stream)
        with session.delegate.subscribe(request.tool_names) as calls:
            await stream.send_initial_metadata()  # Codex waits for it before it runs anything
            await _relay(calls, stream)

    async def _complete_tool_call(self, stream: Stream[pb.CompleteToolCallRequest, pb.Empty]) -> None:
        session, request = await self._receive(stream)
        session.delegate.complete(request)
        await _acknowledge(stream)

    async def _execute(self, stream: Stream[pb.ExecuteRequest, pb.ExecuteEvent]) -> None:
        session, request = await self._receive(stream)
        await session.execute(request, stream.send_message)

    async def _wait(self, stream: Stream[pb.WaitRequest, pb.WaitResponse]) -> None:
        session, request = await self._receive(stream)
        await stream.send_message(await session.wait(request))

    async def _terminate(self, stream: Stream[pb.TerminateRequest, pb.WaitResponse]) -> None:
        session, request = await self._receive(stream)
        await stream.send_message(await session.terminate(request))

    async def _yield_observation(self, stream: Stream[pb.YieldRequest, pb.Empty]) -> None:
        session, request = await self._receive(stream)
        session.hurry(request.execution_id or request.wait_id)
        await _acknowledge(stream)

    async def _cancel_wait(self, stream: Stream[pb.CancelWaitRequest, pb.Empty]) -> None:
        session, request = await self._receive(stream)
        session.cancel_wait(request.wait_id)
        await _acknowledge(stream)

    async def _receive(self, stream: Stream[_Request, Any]) -> tuple[GrpcSession, _Request]:
        request = await _request_of(stream)
        session = self._sessions.get(request.session_id)
        if session:
            return session, request
        try:
            uuid.UUID(request.session_id)
        except ValueError:
            raise GRPCError(Status.INVALID_ARGUMENT, "The session id is no UUID.") from None
        raise GRPCError(Status.NOT_FOUND, "There is no such session.")

    def _close(self, session: GrpcSession) -> None:
        if self._sessions.pop(session.id, None):
            self._closing.start(session.close())


async def _request_of(stream: Stream[_Message, Any]) -> _Message:
    request = await stream.recv_message()
    if request is None:
        raise GRPCError(Status.INVALID_ARGUMENT, "The request has no message.")
    return request


async def _acknowledge(stream: Stream[Any, pb.Empty]) -> None:
    await asyncio.sleep(0)  # a script goes on with its result while the receipt is written
    await stream.send_message(pb.Empty())


async def _relay(messages: asyncio.Queue[_Message | None], stream: Stream[Any, _Message]) -> None:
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
async def serving(hosting: CodexHost, listener: socket.socket) -> AsyncIterator[None]:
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
