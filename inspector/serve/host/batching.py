"""A gRPC server that sends what one turn of the loop wrote as one piece.

grpclib writes a reply's headers, body and trailers apart, and each write wakes the client.
"""

import asyncio
from typing import Any

from grpclib.protocol import H2Protocol
from grpclib.server import Server

_MOST_HELD = 1 << 16  # more goes out at once, so that a slow reader still slows its sender


class _Batched(asyncio.Transport):
    def __init__(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.Transport)
        self._transport, self._held, self._loop = transport, bytearray(), asyncio.get_running_loop()

    def write(self, data: Any) -> None:
        if not self._held:
            self._loop.call_soon(self._flush)
        self._held += data
        if len(self._held) > _MOST_HELD:
            self._flush()

    def close(self) -> None:
        self._flush()
        self._transport.close()

    def is_closing(self) -> bool:
        return self._transport.is_closing()

    def get_extra_info(self, name: str, default: Any = None) -> Any:
        return self._transport.get_extra_info(name, default)

    def _flush(self) -> None:
        held, self._held = self._held, bytearray()
        if held and not self.is_closing():
            self._transport.write(held)


class _Protocol(H2Protocol):
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(_Batched(transport))


class BatchingServer(Server):
    def _protocol_factory(self) -> H2Protocol:
        usual = super()._protocol_factory()
        return _Protocol(usual.handler, usual.config, usual.h2_config)
