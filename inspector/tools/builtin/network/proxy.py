"""The HTTP proxy of one sandboxed command. It is the command's only way out, so it sees each of its connections."""

import asyncio
import itertools
import socket
from collections import Counter
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import cached_property
from typing import Protocol

from inspector.config.shell import AllowList
from inspector.runtime.tool_source import Request
from inspector.tasks import TaskSet
from inspector.timeline.connections import NOT_ALLOWED, block_message
from inspector.timeline.events import ConnectionDecided, Event, NetworkWatched
from inspector.tools.builtin.network.policy import judge_addresses, judge_name
from inspector.tools.builtin.network.request import ProxyRequest, parse_request
from inspector.tools.credentials import CredentialMasker

_MOST_CONNECTIONS = 128  # at once; more wait to be accepted
_MOST_NOTES = 20
_CHUNK_BYTES = 1 << 16
_REQUEST_SECONDS = 30
_CONNECT_SECONDS = 10
_DRAIN_SECONDS = 1

_Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class NetworkObserver(Protocol):
    """What a proxy needs of its session."""

    def emit(self, event: Event) -> None:
        """Record an event."""

    async def approve(self, request: Request, host: str) -> str | None:
        """Why a host that is on no list may be reached after all, if it may."""


class Proxy:
    """Accepts connections on the socket that the `listener` program hands out of the sandbox."""

    def __init__(
        self, request: Request, lists: Sequence[AllowList], observer: NetworkObserver, masker: CredentialMasker
    ) -> None:
        self._request = request
        self._lists = lists
        self._observer = observer
        self._masker = masker
        self.closed = asyncio.Event()
        self._connections = TaskSet()
        self._numbers = itertools.count()
        self._answers: dict[str, str | None] = {}  # by host; one holds for the whole command
        self._asking = asyncio.Lock()
        self._notes: dict[str, None] = {}

    @cached_property
    def _channels(self) -> tuple[socket.socket, socket.socket]:
        return socket.socketpair()

    @property
    def channel(self) -> socket.socket:
        """The end of a socket pair that the `listener` program gets. It is made when the command starts."""
        return self._channels[1]

    async def serve_until(self, ended: asyncio.Event) -> None:
        """Call it once the command has been started."""
        self.channel.close()
        self._observer.emit(NetworkWatched(self._request.call))
        accepting = TaskSet()
        accepting.start(self._accept())
        try:
            await ended.wait()
            if list(self._connections):  # what it sent last gets a moment to arrive
                await asyncio.wait(list(self._connections), timeout=_DRAIN_SECONDS)
        finally:
            accepting.cancel()
            self._connections.cancel()
            await asyncio.gather(accepting.wait(), self._connections.wait())
            self._channels[0].close()
            self.closed.set()

    async def wait_for_user(self) -> bool:
        """Waits while the user is being asked about a host. Returns whether they were."""
        was_asking = self._asking.locked()
        async with self._asking:
            return was_asking

    def take_notes(self) -> list[str]:
        """A line for each host that has been blocked since the last time."""
        notes = list(self._notes)
        self._notes.clear()
        return notes

    async def _accept(self) -> None:
        listener = await _receive_socket(self._channels[0])
        if not listener:  # the sandbox did not start
            return
        places = asyncio.Semaphore(_MOST_CONNECTIONS)
        with listener:
            while True:
                await places.acquire()
                try:
                    client, _ = await asyncio.get_running_loop().sock_accept(listener)
                except OSError:  # we have run out of descriptors
                    places.release()
                    await asyncio.sleep(0.1)
                else:
                    self._connections.start(self._serve(client)).add_done_callback(lambda _: places.release())

    async def _serve(self, client: socket.socket) -> None:
        reader, writer = await asyncio.open_connection(sock=client)
        with closing(writer), suppress(OSError, EOFError):
            try:
                request = parse_request(await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), _REQUEST_SECONDS))
            except (ValueError, asyncio.LimitOverrunError) as error:
                await _refuse((reader, writer), "400 Bad Request", f"The sandbox's proxy refuses this: {error}.")
            else:
                await self._answer(request, (reader, writer))

    async def _answer(self, request: ProxyRequest, client: _Streams) -> None:
        call = self._request.call
        holds_credential = self._masker.finds(request.spelling)
        shown = self._masker.mask(request.spelling) if holds_credential else request.host
        key = f"{call}/{next(self._numbers)}"
        event = ConnectionDecided(key, shown, request.port, False, NOT_ALLOWED, self._request.cell, call, 0, 0)
        try:
            event = await self._judge_name(request.host, event)
            if event.allowed:
                event, addresses = await self._resolve(request.host, event)
        finally:  # also if the command ends while the user is asked
            self._record(event)
        if not event.allowed:
            await _refuse(client, "403 Forbidden", block_message(shown, event.reason))
        elif event.failure:
            await _refuse(client, "502 Bad Gateway", f"{shown} is allowed, but {event.failure}.")
        else:
            await self._connect(request, addresses, client, event)

    async def _judge_name(self, host: str, event: ConnectionDecided) -> ConnectionDecided:
        block = judge_name(self._lists, host)
        if block != NOT_ALLOWED:
            return replace(event, allowed=block is None, reason=block or "allow")
        if event.host != host:  # one that had to be masked can be put neither to the user nor on a list
            return event
        if host not in self._answers:
            await self._ask(host)
        reason = self._answers[host]
        return replace(event, allowed=True, reason=reason) if reason else event

    async def _ask(self, host: str) -> None:
        async with self._asking:
            if host not in self._answers:
                self._answers[host] = await self._observer.approve(self._request, host)

    async def _resolve(self, host: str, event: ConnectionDecided) -> tuple[ConnectionDecided, list[str]]:
        try:
            found = await asyncio.get_running_loop().getaddrinfo(host, event.port, type=socket.SOCK_STREAM)
        except OSError:
            return replace(event, failure="its name was not found"), []
        addresses = [str(address[0]) for *_, address in found]
        block = judge_addresses(self._lists, host, addresses)
        if block:
            return replace(event, allowed=False, reason=block), []
        return replace(event, bytes_sent=None, bytes_received=None), addresses

    def _record(self, event: ConnectionDecided) -> None:
        self._observer.emit(event)
        if not event.allowed and len(self._notes) < _MOST_NOTES:
            self._notes[block_message(event.host, event.reason)] = None

    async def _connect(
        self, request: ProxyRequest, addresses: list[str], client: _Streams, event: ConnectionDecided
    ) -> None:
        sizes: Counter[str] = Counter()
        server = None
        try:
            server = await _open_first(addresses, request.port)
            if server:
                await _relay(request, client, server, sizes)
        finally:
            failure = None if server else "it did not answer"
            self._record(replace(event, bytes_sent=sizes["sent"], bytes_received=sizes["received"], failure=failure))
        if failure:
            await _refuse(client, "502 Bad Gateway", f"{event.host} is allowed, but {failure}.")


async def _receive_socket(channel: socket.socket) -> socket.socket | None:
    loop = asyncio.get_running_loop()
    readable = asyncio.Event()
    loop.add_reader(channel.fileno(), readable.set)
    try:
        await readable.wait()
    finally:
        loop.remove_reader(channel.fileno())
    _, descriptors, _, _ = socket.recv_fds(channel, 1, 1)
    if not descriptors:
        return None
    received = socket.socket(fileno=descriptors[0])
    received.set_inheritable(False)
    received.setblocking(False)
    return received


async def _open_first(addresses: list[str], port: int) -> _Streams | None:
    """It connects to the very addresses that were judged, since a second look-up could give others."""
    for address in addresses:
        with suppress(OSError):
            return await asyncio.wait_for(asyncio.open_connection(address, port), _CONNECT_SECONDS)
    return None


async def _relay(request: ProxyRequest, client: _Streams, server: _Streams, sizes: Counter[str]) -> None:
    async def copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, direction: str) -> None:
        with suppress(OSError):
            while data := await reader.read(_CHUNK_BYTES):
                writer.write(data)
                sizes[direction] += len(data)
                await writer.drain()
        with suppress(OSError):
            writer.write_eof()

    with closing(server[1]):
        if request.head is None:
            client[1].write(b"HTTP/1.1 200 Connection established\r\n\r\n")
        else:
            server[1].write(request.head)
            sizes["sent"] += len(request.head)
        await asyncio.gather(copy(client[0], server[1], "sent"), copy(server[0], client[1], "received"))


async def _refuse(client: _Streams, status: str, message: str) -> None:
    reader, writer = client
    body = f"{message}\n".encode()
    head = f"HTTP/1.1 {status}\r\nContent-Type: text/plain\r\nContent-Length: {len(body)}\r\nConnection: close\r\n\r\n"
    writer.write(head.encode() + body)
    writer.write_eof()
    async with asyncio.timeout(_DRAIN_SECONDS):  # closing on an unread upload would reset the connection
        while await reader.read(_CHUNK_BYTES):
            pass
