"""grpclib's server, with less work for each of many small requests."""

import asyncio
from typing import Any

from grpclib.protocol import H2Protocol
from grpclib.server import Server
from hpack import Decoder

_MOST_HELD = 1 << 16  # more goes out at once, so that a slow reader still slows its sender


class _Batched(asyncio.Transport):
    """Sends what one turn of the loop wrote as one piece. A reply is three writes, and each would wake the client."""

    def __init__(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.Transport)
        self._transport = transport
        self._held = bytearray()
        self._loop = asyncio.get_running_loop()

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
        held = self._held
        self._held = bytearray()
        if held and not self.is_closing():
            self._transport.write(held)


class _RememberingDecoder(Decoder):
    """A header decoder that caches its last block, since every tool result comes with the same headers.

    Only a block that left the table as it was reads the same again.
    """

    _last: tuple[object, Any] = None, None

    def decode(self, data: bytes, raw: bool = False) -> Any:
        def situation() -> object:
            return bytes(data), raw, self.header_table_size, tuple(self.header_table.dynamic_entries)

        before = situation()
        if before == self._last[0]:
            return list(self._last[1])
        headers = list(super().decode(data, raw))
        if situation() == before:
            self._last = before, tuple(headers)
        return headers


class _Protocol(H2Protocol):
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(_Batched(transport))
        http2 = self.connection._connection
        http2.decoder = _RememberingDecoder(http2.decoder.max_header_list_size)


class LeanServer(Server):
    """A gRPC server that batches its writes and caches repeated headers."""

    def _protocol_factory(self) -> H2Protocol:
        usual = super()._protocol_factory()
        return _Protocol(usual.handler, usual.config, usual.h2_config)
