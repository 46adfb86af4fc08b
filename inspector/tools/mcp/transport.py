"""What a transport is given, and what it hands to the MCP client."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from inspector.config.settings import ServerSettings
from inspector.tools.credentials import CredentialMasker
from inspector.tools.mcp.server_log import ServerLog

if TYPE_CHECKING:
    from mcp.client._transport import TransportStreams

LARGEST_MESSAGE_BYTES = 256_000_000
SIGN_IN_NEEDED = "needs an OAuth sign-in"  # how such a failure's cause begins


@dataclass(frozen=True, slots=True)
class ServerContext:
    """One server's settings and surroundings."""

    settings: ServerSettings
    cwd: Path
    home: Path  # the inspector's, where OAuth tokens are
    log: ServerLog
    masker: CredentialMasker  # learns the credentials that are in no configuration
    on_trouble: Callable[[str | None], None]  # hears why it cannot be reached, and None each time that it answers


@dataclass(slots=True)
class Transport:
    streams: "TransportStreams"
    closed: asyncio.Event = field(default_factory=asyncio.Event)
    cause: str | None = None  # why the server is gone for good
