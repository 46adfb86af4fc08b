"""What a transport hands to the MCP client."""

import asyncio
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mcp.client._transport import TransportStreams

LARGEST_MESSAGE_BYTES = 256_000_000


@dataclass(slots=True)
class Transport:
    streams: "TransportStreams"
    closed: asyncio.Event = field(default_factory=asyncio.Event)
    cause: str | None = None  # why the server is gone for good
