"""The SDK's Streamable HTTP transport, on an HTTP client that can say what went wrong."""

import asyncio
import json
import re
import shlex
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import httpx2
from mcp import types
from mcp.client.oauth import AuthorizationRequiredError, OAuthError
from mcp.client.streamable_http import MCP_SESSION_ID, streamable_http_client

from inspector.errors import InspectorError
from inspector.timeline.json_text import parse_object
from inspector.tools.credentials import configured_headers
from inspector.tools.http import failure_reason, transport_for
from inspector.tools.mcp import oauth
from inspector.tools.mcp.headers_helper import helper_headers
from inspector.tools.mcp.transport import LARGEST_MESSAGE_BYTES, SIGN_IN_NEEDED, ServerContext, Transport

_COURTESY_TIMEOUT = httpx2.Timeout(0.75)
_BUSY = (408, 429, 502, 503, 504)
_RETRY_SECONDS = (0.25, 1.0)
_STARTING = ("initialize", "notifications/initialized", "server/discover", "tools/list")  # safe to send again
_ABOUT_THE_SESSION = re.compile(r"session|not initiali[sz]ed", re.IGNORECASE)


@asynccontextmanager
async def open_http(context: ServerContext) -> AsyncIterator[Transport]:
    url = context.settings.url or ""
    async with (
        _Client(context, await helper_headers(context.settings, context.cwd)) as client,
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


class HttpRefusal(HttpFailure):
    """The server answered with an error status."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class _Client(httpx2.AsyncClient):
    def __init__(self, context: ServerContext, from_helper: dict[str, str]) -> None:
        url = httpx2.URL(context.settings.url or "")
        # Start-up and calls have their own time limits.
        super().__init__(headers=configured_headers(context.settings), timeout=None, transport=transport_for(url))
        self._context = context
        self._address = url.netloc.decode()
        self._from_helper = from_helper
        self._account = oauth.Account(context.settings, context.home)
        self._uses_oauth = not (url.userinfo or "authorization" in self.headers or "authorization" in from_helper)

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        # The SDK waits for the answer to a goodbye or a cancellation, which a hung server never gives.
        if request.method == "DELETE" or _is_one_of(request, "notifications/cancelled"):
            request.extensions["timeout"] = _COURTESY_TIMEOUT.as_dict()
        try:
            response = await self._send_and_retry(request, options)
        except httpx2.ConnectError as error:
            cause = f"could not connect to {self._address}: {failure_reason(error)}"
            self._context.on_trouble(cause)
            raise HttpFailure(cause) from None
        except httpx2.TransportError as error:
            raise HttpFailure(f"lost the connection to {self._address}: {failure_reason(error)}") from None
        except InspectorError as error:
            raise HttpFailure(str(error)) from None
        if request.method != "POST":
            return response
        if response.is_success:
            self._context.on_trouble(None)
        return await self._checked(request, response) if response.is_error else response

    async def _send_and_retry(self, request: httpx2.Request, options: dict[str, Any]) -> httpx2.Response:
        response = await self._send_authorized(request, options)
        for delay in _RETRY_SECONDS:
            if response.status_code in _BUSY and _is_one_of(request, *_STARTING):
                await response.aclose()
                await asyncio.sleep(delay)
                response = await self._send_authorized(request, options)
        if response.status_code == 401 and self._from_helper:  # its token may have expired
            await response.aclose()
            self._from_helper = await helper_headers(self._context.settings, self._context.cwd)
            response = await self._send_authorized(request, options)
        return response

    async def _send_authorized(self, request: httpx2.Request, options: dict[str, Any]) -> httpx2.Response:
        request.headers.update(self._from_helper)
        self._context.masker.add_headers(self._from_helper)
        if not (self._uses_oauth and self._account.may_have_tokens):
            return await super().send(request, **options)
        try:
            options = options | {"auth": await self._account.auth()}
            return await super().send(request, **options)
        except AuthorizationRequiredError as error:
            if error.challenge:
                await self._account.remember(error.challenge)
            more = " with more scopes" if error.reason == "insufficient_scope" else ""
            raise InspectorError(self._sign_in_advice(more)) from None
        except OAuthError as error:
            raise InspectorError(f"its OAuth token could not be used: {oauth.explain(error)}") from None
        finally:
            self._context.masker.add_headers({"authorization": request.headers.get("authorization", "")})

    async def _checked(self, request: httpx2.Request, response: httpx2.Response) -> httpx2.Response:
        """An error response that the SDK will understand. It would drop the text of any other."""
        status = response.status_code
        refusal = f"answered HTTP {status} {response.reason_phrase}"
        if status == 401:  # whatever its body says, the header says more
            await response.aclose()
            challenge = response.headers.get("www-authenticate", "").lower()
            if self._uses_oauth and (challenge.startswith("bearer") or "resource_metadata" in challenge):
                raise HttpRefusal(self._sign_in_advice(), status)
            raise HttpRefusal(f"{refusal}; check its credentials", status)
        await response.aread()
        body = parse_object(response.text)
        text = _error_text(response, body)
        if text and text != response.reason_phrase:
            refusal += f": {text}"
        names_request = type(body.get("id")) is int
        # The protocol says 404 for a session that a restarted server has forgotten, but many say 400.
        forgotten = status == 404 or (status == 400 and (not names_request or _ABOUT_THE_SESSION.search(text)))
        if forgotten and MCP_SESSION_ID in request.headers:
            return _error_response(request, 404, {"code": types.INVALID_REQUEST, "message": refusal})
        if "jsonrpc" in body and isinstance(body.get("error"), dict):
            return _error_response(request, status, body["error"])
        raise HttpRefusal(f"{refusal}; check its credentials" if status == 403 else refusal, status)

    def _sign_in_advice(self, more: str = "") -> str:
        command = f"inspector login {shlex.quote(self._context.settings.name)}"
        return f"{SIGN_IN_NEEDED}{more}: run `{command}`, or choose Sign in under Tools › Set up tools"


def _error_text(response: httpx2.Response, body: dict[str, Any]) -> str:
    error = body.get("error")
    if isinstance(error, dict) and isinstance(error.get("message"), str):
        return str(error["message"])
    return "" if "html" in response.headers.get("content-type", "") else response.text.strip()


def _error_response(request: httpx2.Request, status: int, error: dict[str, Any]) -> httpx2.Response:
    """The SDK replaces the id with the request's."""
    body = json.dumps({"jsonrpc": "2.0", "id": 0, "error": error})
    return httpx2.Response(status, headers={"content-type": "application/json"}, content=body, request=request)


def _is_one_of(request: httpx2.Request, *methods: str) -> bool:
    """Searches first, so that a large call is not parsed."""
    if request.method != "POST" or not any(method.encode() in request.read() for method in methods):
        return False
    return json.loads(request.content).get("method") in methods
