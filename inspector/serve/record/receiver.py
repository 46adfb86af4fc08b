"""The receiver: an OTLP endpoint on loopback. It only queues what Codex posts, and a thread does the rest."""

import asyncio
import hmac
import logging
import os
import socket
import sys
import threading
from collections import deque
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from inspector.config.log import log_unexpected, start_log
from inspector.serve.record.hook import listen, start_receiver
from inspector.serve.record.state import TOKEN_HEADER, Installation, StateFolder

LARGEST_BODY = 128 << 20
_LARGEST_BACKLOG = 2 * LARGEST_BODY
_TICK_SECONDS = 0.25

log = logging.getLogger(__name__)


class Inbox:
    """The bodies that wait to be read. Spans can be done without, so they get less room and come last."""

    def __init__(self) -> None:
        self.logs: deque[bytes] = deque()
        self.spans: deque[bytes] = deque()
        self.arrived = threading.Event()

    def put(self, signal: str, body: bytes) -> bool:
        """Returns whether there was room."""
        bodies = self.logs if signal == "logs" else self.spans
        room = _LARGEST_BACKLOG if signal == "logs" else LARGEST_BODY
        if sum(map(len, bodies.copy())) + len(body) > room:
            return False
        bodies.append(body)
        self.arrived.set()
        return True


def application(token: str, inbox: Inbox) -> Starlette:
    async def receive(request: Request) -> Response:
        if not hmac.compare_digest(request.headers.get(TOKEN_HEADER, "").encode(), token.encode()):
            return _refusal(401, f"{TOKEN_HEADER} is missing or wrong.")
        if not request.headers.get("content-type", "").startswith("application/json"):
            return _refusal(415, "Only OTLP in JSON is read.")
        try:
            body = await _body_of(request)
        except ClientDisconnect:
            return _refusal(400, "The body is incomplete.")
        if body is None:
            return _refusal(413, f"A body may have at most {LARGEST_BODY >> 20} MiB.")
        if not inbox.put(request.url.path.rpartition("/")[2], body):
            return _refusal(503, "Too much is waiting to be recorded.")
        return JSONResponse({})

    return Starlette(routes=[Route(path, receive, methods=["POST"]) for path in ("/v1/logs", "/v1/traces")])


def server_for(token: str, inbox: Inbox) -> uvicorn.Server:
    config = uvicorn.Config(
        application(token, inbox),
        http="h11",
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        timeout_keep_alive=300,  # longer than Codex keeps an idle connection, so that none closes under a request
        timeout_graceful_shutdown=2,
    )
    return uvicorn.Server(config)


async def _body_of(request: Request) -> bytes | None:
    """None as soon as it is known to be too large."""
    if int(request.headers.get("content-length", 0)) > LARGEST_BODY:
        return None
    chunks = []
    size = 0
    async for chunk in request.stream():
        size += len(chunk)
        if size > LARGEST_BODY:
            return None
        chunks.append(chunk)
    return b"".join(chunks)


def _refusal(status: int, reason: str) -> Response:
    return PlainTextResponse(reason, status, headers={"connection": "close"})


def _record(
    state: StateFolder, installation: Installation, inbox: Inbox, server: uvicorn.Server, closed: threading.Event
) -> None:
    """Runs in a thread until the server has closed. It is also what asks the server to close."""
    try:
        from inspector.serve.record.recorder import (
            TelemetryRecorder,  # slow to import, and Codex may be waiting for an answer
        )

        recorder = TelemetryRecorder(state, installation)
        while True:
            is_last = closed.is_set()
            inbox.arrived.clear()
            for _ in range(len(inbox.logs)):
                recorder.add_logs(inbox.logs.popleft())
            for _ in range(len(inbox.spans)):
                recorder.add_spans(inbox.spans.popleft())
            if is_last:
                recorder.close()
                return
            recorder.tick()
            if not recorder.is_needed() and not inbox.arrived.is_set():
                server.should_exit = True
            inbox.arrived.wait(_TICK_SECONDS)
    finally:
        server.should_exit = True


async def _serve(state: StateFolder, installation: Installation, listener: socket.socket) -> None:
    inbox = Inbox()
    closed = threading.Event()
    server = server_for(installation.token, inbox)
    # On a signal uvicorn closes, and then raises it again. Within this block that waits until all is written.
    with server.capture_signals():
        recording = asyncio.create_task(asyncio.to_thread(_record, state, installation, inbox, server, closed))
        try:
            await server.serve([listener])
        finally:
            listener.close()
            closed.set()
            inbox.arrived.set()
            await recording
            state.remove_receiver(os.getpid())


def main() -> None:
    state = StateFolder(Path(sys.argv[1]))
    installation = state.installation()
    if not installation:
        return
    start_log(state.home)
    try:
        listener = socket.socket(fileno=int(sys.argv[2])) if sys.argv[2:] else listen(installation.port)
        asyncio.run(_serve(state, installation, listener))
    except Exception as error:
        state.note("problem", f"The receiver stopped. {log_unexpected(error)}")
        return
    # A hook that ran while this one was leaving found the port taken.
    installation = state.installation()
    if installation and any(announcement.codex.is_alive() for announcement in state.announcements()):
        start_receiver(state, installation.port)
