"""Just enough of gRPC over HTTP/2 to time a server, in one thread.

A client's own work counts in both hosts' times, and so draws their ratio towards 1. With grpcio in its place, Codex's
host seemed to need 500 ms for the parallel calls, not 100. This one reads no response headers and makes few objects.
"""

import itertools
import socket
import struct
from collections import defaultdict, deque
from functools import cache

import hpack

DATA, HEADERS, RESET, SETTINGS, PING, GO_AWAY, WINDOW_UPDATE = 0, 1, 3, 4, 6, 7, 8
END_STREAM = ACK = 1
END_HEADERS = 4
MOST_STREAMS, FIRST_WINDOW, FRAME_SIZE = 3, 4, 5  # settings
_FRAME = struct.Struct(">IBI")  # length and type together, flags, stream
_ROOM = 2**31 - 1


@cache
def _headers(path):
    fields = {":method": "POST", ":scheme": "http", ":path": path, ":authority": "localhost"}
    fields |= {"content-type": "application/grpc", "te": "trailers"}
    return hpack.Encoder().encode([(name, value, True) for name, value in fields.items()], huffman=False)


class Connection:
    def __init__(self, connected):
        self._socket, self._in, self._out = connected, bytearray(), bytearray(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
        connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._settings = {MOST_STREAMS: 100, FIRST_WINDOW: 65535, FRAME_SIZE: 16384}
        self._ids, self._unsent, self._bodies = itertools.count(1, 2), deque(), defaultdict(bytearray)
        self._windows = {0: 65535}  # of the connection, and of each stream that is open
        self._put(SETTINGS, 0, 0, struct.pack(">HI", FIRST_WINDOW, _ROOM))
        self._put(WINDOW_UPDATE, 0, 0, struct.pack(">I", _ROOM - 65535))
        self._exchange()

    def request(self, path, message):
        """Returns its stream. It is sent when something is next waited for."""
        stream = next(self._ids)
        self._unsent.append([stream, path, memoryview(struct.pack(">BI", 0, len(message)) + message)])
        return stream

    def receive(self, stream):
        body = self._bodies[stream]
        while len(body) < 5 or len(body) < (end := 5 + int.from_bytes(body[1:5])):
            assert self._unsent or stream in self._windows, "The host ended a stream without its answer."
            self._exchange()
        message = bytes(body[5:end])
        del body[:end]
        return message

    def finish(self, stream):
        while self._unsent or stream in self._windows:
            self._exchange()
        del self._bodies[stream]

    def _put(self, kind, flags, stream, payload=b""):
        self._out += _FRAME.pack(len(payload) << 8 | kind, flags, stream) + payload

    def _send(self):
        while self._unsent:
            stream, path, rest = request = self._unsent[0]
            if stream not in self._windows:
                if len(self._windows) > self._settings[MOST_STREAMS]:
                    break
                self._windows[stream] = self._settings[FIRST_WINDOW]
                self._put(HEADERS, END_HEADERS, stream, _headers(path))
            if not (size := min(len(rest), self._settings[FRAME_SIZE], self._windows[0], self._windows[stream])):
                break
            self._windows[0] -= size
            self._windows[stream] -= size
            self._put(DATA, END_STREAM * (size == len(rest)), stream, rest[:size])
            request[2] = rest[size:]
            if size == len(rest):
                self._unsent.popleft()
        if self._out:
            self._socket.sendall(self._out)
            self._out.clear()

    def _exchange(self):
        self._send()
        received = self._socket.recv(1 << 16)
        assert received, "The host has gone."
        self._in += received
        while len(self._in) >= 9 and len(self._in) >= (end := 9 + int.from_bytes(self._in[:3])):
            _, flags, stream = _FRAME.unpack_from(self._in)
            kind, payload = self._in[3], self._in[9:end]
            del self._in[:end]
            self._take(kind, flags, stream, payload)

    def _take(self, kind, flags, stream, payload):
        assert kind != GO_AWAY, payload
        if kind == DATA:
            self._bodies[stream] += payload
        if kind == RESET or (kind in (DATA, HEADERS) and flags & END_STREAM):
            self._windows.pop(stream, None)
        elif kind == WINDOW_UPDATE and stream in self._windows:
            self._windows[stream] += int.from_bytes(payload)
        elif kind == SETTINGS and not flags & ACK:
            self._settings.update(struct.iter_unpack(">HI", payload))
            self._put(SETTINGS, ACK, 0)
        elif kind == PING and not flags & ACK:
            self._put(PING, ACK, 0, payload)
