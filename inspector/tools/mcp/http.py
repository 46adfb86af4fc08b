"""The SDK's Streamable HTTP transport, on an HTTP client that can say what went wrong."""

import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

import httpx2
from mcp import types
from mcp.client.streamable_http import MCP_SESSION_ID, streamable_http_client

from inspector.config.settings import ServerSettings
from inspector.errors import InspectorError
from inspector.tools.credentials import configured_headers
from inspector.tools.http import failure_reason, transport_for
from inspector.tools.mcp.transport import LARGEST_MESSAGE_BYTES, Transport

_COURTESY_TIMEOUT = httpx2.Timeout(0.75)


@asynccontextmanager
async def http_link(server: ServerSettings, on_trouble: Callable[[str | None], None]) -> AsyncIterator[Transport]:
    """`on_trouble` hears why the server cannot be reached, and None each time that it answers."""
    url = server.url or ""
    async with (
        _Client(httpx2.URL(url), configured_headers(server), on_trouble) as client,
        streamable_http_client(
            url, http_client=client, max_sse_event_size=LARGEST_MESSAGE_BYTES, keep_open_on_network_error=True
        ) as streams,
    ):
        yield Transport(streams)


def check_sendable(params: dict[str, Any]) -> None:
    """A message that the SDK cannot encode would take its whole transport down."""
    try:
        types.JSONRPCRequest(jsonrpc="2.0", id=0, method="", params=params).model_dump_json()
    except ValueError:
        raise InspectorError("arguments with a lone surrogate or such deep nesting cannot be sent over HTTP") from None


class HttpFailure(httpx2.RequestError):
    """Reaches the caller as the cause of the SDK's error, which itself names neither status nor reason."""


class _Client(httpx2.AsyncClient):
    def __init__(self, url: httpx2.URL, headers: dict[str, str], on_trouble: Callable[[str | None], None]) -> None:
        # Start-up and calls have their own time limits.
        super().__init__(headers=headers, timeout=None, transport=transport_for(url))
        self._address = url.netloc.decode()
        self._on_trouble = on_trouble

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        if _is_courtesy(request):
            request.extensions["timeout"] = _COURTESY_TIMEOUT.as_dict()
        try:
            response = await super().send(request, **options)
        except httpx2.ConnectError as error:
            cause = f"could not connect to {self._address}: {failure_reason(error)}"
            self._on_trouble(cause)
            raise HttpFailure(cause) from None
        except httpx2.TransportError as error:
            raise HttpFailure(f"lost the connection to {self._address}: {failure_reason(error)}") from None
        if request.method != "POST":
            return response
        if response.status_code == 401:  # whatever its body says, the header says more
            raise HttpFailure(_refusal(request, response))
        session_expired = response.status_code == 404 and MCP_SESSION_ID in request.headers
        if response.is_success:
            self._on_trouble(None)
        elif response.is_error and not session_expired and b'"jsonrpc"' not in await response.aread():
            raise HttpFailure(_refusal(request, response))
        return response


def _refusal(request: httpx2.Request, response: httpx2.Response) -> str:
    status = f"answered HTTP {response.status_code} {response.reason_phrase}"
    if response.status_code not in (401, 403):
        return status
    challenge = response.headers.get("www-authenticate", "").lower()
    if "authorization" not in request.headers and (challenge.startswith("bearer") or "resource_metadata" in challenge):
        return (
            f"{status}: it asks for an OAuth sign-in, which the inspector cannot do. "
            "If it also takes a token, name the variable that holds one in bearer_token_env_var"
        )
    return f"{status}; check its credentials"


def _is_courtesy(request: httpx2.Request) -> bool:
    """The SDK waits for the answer to a goodbye or a cancellation, which a hung server never gives."""
    if request.method == "POST" and b"notifications/cancelled" in request.read():
        return bool(json.loads(request.content).get("method") == "notifications/cancelled")
    return request.method == "DELETE"
