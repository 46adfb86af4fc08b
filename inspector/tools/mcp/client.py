"""One connection to one server, through the SDK. Importing this takes most of a second.

The SDK's session does the handshake and answers the server's own requests. Tools are listed and called one level below
it, because the session would add defaults to a result, reorder its keys and refuse a whole list for one bad tool.
"""

import asyncio
import itertools
import json
import logging
import math
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import anyio
from mcp import ClientSession, types
from mcp.shared.dispatcher import CallOptions
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from mcp.shared.jsonrpc_dispatcher import JSONRPCDispatcher
from mcp.shared.transport_context import TransportContext
from pydantic import ValidationError

from inspector.config.locations import inspector_home
from inspector.config.settings import ServerSettings
from inspector.errors import InspectorError
from inspector.tasks import TaskSet
from inspector.timeline.text import dump_json
from inspector.tools.credentials import CredentialMasker
from inspector.tools.mcp.http import HttpFailure, check_sendable, open_http
from inspector.tools.mcp.observer import CallObserver
from inspector.tools.mcp.revisions import CLIENT, Revision, negotiate
from inspector.tools.mcp.running_calls import RunningCall, RunningCalls
from inspector.tools.mcp.server_log import ServerLog
from inspector.tools.mcp.stdio import stdio_link
from inspector.tools.mcp.transport import ServerContext, Transport

_FIRST_REQUEST_ID = 1_000_000  # the SDK numbers the requests of the handshake from 1
_LATEST_ANSWER_SECONDS = 3600
_MOST_ROUNDS = 20
_POLL_SECONDS = 0.25

# The SDK logs tracebacks, and URLs with their credentials, for failures that we report ourselves.
for _name in ("mcp", "client"):
    logging.getLogger(_name).addHandler(logging.NullHandler())
    logging.getLogger(_name).propagate = False


class Connection:
    """A server's process or address, from its start to its end."""

    _link: Transport
    _dispatcher: JSONRPCDispatcher[TransportContext]
    _revision: Revision

    def __init__(
        self,
        server: ServerSettings,
        cwd: Path,
        log: ServerLog,
        on_ready: Callable[[list[object]], None],
        on_trouble: Callable[[str | None], None],
        home: Path | None = None,
    ) -> None:
        self.masker = CredentialMasker(())  # of the tokens that OAuth or a helper provides
        self.instructions: str | None = None
        self._server = server
        self._context = ServerContext(server, cwd, home or inspector_home(), log, self.masker, on_trouble)
        self._on_ready = on_ready
        self._lifetime = anyio.CancelScope()
        self._settled = asyncio.Event()  # no handshake is under way
        self._cause: str | None = None
        self._request_ids = itertools.count(_FIRST_REQUEST_ID)
        self._requests = TaskSet()
        self._running = RunningCalls(server.name, log, self.masker)

    async def run(self) -> str:
        """Serve until stopped or broken, and return the cause. anyio needs all of it to happen in one task."""
        try:
            with self._lifetime:
                while self._cause is None:
                    await self._serve()
        except Exception as error:
            self._cause = self._explain(error)
        finally:
            self._cause = self._cause or "was stopped"
            self._settled.set()
        return self._cause

    def stop(self) -> None:
        self._cause = self._cause or "was stopped"
        self._lifetime.cancel()

    async def request(
        self,
        method: str,
        params: dict[str, Any],
        on_late: Callable[[dict[str, Any]], None] | None = None,
        observer: CallObserver | None = None,
    ) -> dict[str, Any]:
        """The result as it was sent. Any failure is an InspectorError. `on_late` gets one that follows the timeout."""
        seconds = self._server.tool_timeout_sec
        if self._server.url:
            check_sendable(params)
        call = RunningCall(observer or CallObserver(), seconds, asyncio.timeout(seconds))
        answer = self._requests.start(self._answer_to(call, method, params))
        try:
            with self._running.track(call):
                async with call.limit:
                    return await asyncio.shield(answer)
        except asyncio.CancelledError:
            answer.cancel()
            raise
        except TimeoutError:
            if on_late and self._settled.is_set():  # during a handshake, it has yet to be sent
                self._requests.start(self._await_late(call.request_id, answer, on_late))
            else:
                answer.cancel()
        raise InspectorError(f"timed out after {seconds:g} s without an answer (tool_timeout_sec)")

    async def _await_late(
        self, request_id: int, answer: Awaitable[dict[str, Any]], on_late: Callable[[dict[str, Any]], None]
    ) -> None:
        """The server is asked to stop, but may carry out the request all the same."""
        method = "notifications/cancelled"
        cancelled = {"requestId": request_id, "reason": "timed out"}
        with suppress(MCPError):
            await self._dispatcher.notify(method, cancelled, {"headers": self._revision.headers(method, cancelled)})
        with suppress(InspectorError, TimeoutError):
            on_late(await asyncio.wait_for(answer, _LATEST_ANSWER_SECONDS))

    async def _answer_to(self, call: RunningCall, method: str, params: dict[str, Any]) -> dict[str, Any]:
        added: dict[str, Any] = {}
        for _ in range(_MOST_ROUNDS):
            try:
                try:
                    result = await self._send(call, method, params | added)
                except SessionNotFoundError:
                    result = await self._send(call, method, params | added)  # the server did not run the first one
            except (MCPError, ValueError) as error:
                raise InspectorError(self._cause or self._explain(error)) from None
            if result.get("resultType") != "input_required":
                return self._without_tokens(result)
            added = await self._running.answer_input(call, result)
            if "inputResponses" not in added:  # it only wants to be asked again
                await asyncio.sleep(_POLL_SECONDS)
        raise InspectorError(f"still asked for input after {_MOST_ROUNDS} rounds")

    def _without_tokens(self, result: dict[str, Any]) -> dict[str, Any]:
        """A server may repeat the header that it was sent."""
        if not self.masker.longest:
            return result
        masked: dict[str, Any] = json.loads(self.masker.mask_json(dump_json(result)))
        return masked

    async def _send(self, call: RunningCall, method: str, params: dict[str, Any]) -> dict[str, Any]:
        await self._settled.wait()
        link = self._link
        call.request_id = next(self._request_ids)
        options: CallOptions = {"request_id": call.request_id, "on_progress": partial(self._running.on_progress, call)}
        try:
            return await self._send_now(method, params, options)
        except SessionNotFoundError:
            if not link.closed.is_set():
                self._settled.clear()
                link.closed.set()
            raise

    async def _send_now(self, method: str, params: dict[str, Any], options: CallOptions) -> dict[str, Any]:
        if self._server.url:
            options = {**options, "headers": self._revision.headers(method, params)}
        return await self._dispatcher.send_raw_request(method, self._revision.params(params), options)

    async def _serve(self) -> None:
        """One session. It ends without a cause when an HTTP server has forgotten it, and another follows."""
        seconds = self._server.startup_timeout_sec
        with anyio.move_on_after(seconds) as starting:
            async with self._open_link() as self._link:
                self._dispatcher = JSONRPCDispatcher(*self._link.streams)
                async with self._open_session() as session:
                    try:
                        await negotiate(session)
                        self.instructions = session.instructions
                        self._revision = Revision(session)
                        listed = await self._list_tools()
                        self._revision.learn_tools(listed)
                    except (MCPError, ValueError, RuntimeError) as error:
                        self._cause = self._explain(error)
                        return
                    finally:
                        starting.deadline = math.inf
                    self._settled.set()
                    self._on_ready(listed)
                    await self._link.closed.wait()
                    self._cause = self._cause or self._link.cause
        if starting.cancelled_caught:
            self._cause = f"timed out after {seconds:g} s while starting (startup_timeout_sec)"

    def _open_link(self) -> AbstractAsyncContextManager[Transport]:
        if self._server.url:
            return open_http(self._context)
        return stdio_link(self._server, self._context.cwd, self._context.log)

    def _open_session(self) -> ClientSession:
        return ClientSession(
            dispatcher=self._dispatcher,
            client_info=CLIENT,
            logging_callback=self._running.on_log,
            elicitation_callback=self._running.on_elicitation,
        )

    async def _list_tools(self) -> list[object]:
        listed: list[object] = []
        cursors: list[object] = []
        while True:
            params = {"cursor": cursors[-1]} if cursors else {}
            try:
                page = await self._send_now("tools/list", params, {})
            except MCPError as error:
                if error.code == types.METHOD_NOT_FOUND:
                    return listed  # it has only resources or prompts
                raise
            if not isinstance(page.get("tools"), list):
                raise InspectorError("answered tools/list without a list of tools")
            listed += page["tools"]
            cursor = page.get("nextCursor")
            if cursor is None or cursor in cursors:
                return listed
            cursors.append(cursor)

    def _explain(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, ConnectionClosedError):
            if isinstance(error.__cause__, HttpFailure):
                return str(error.__cause__)
            return self._link.cause or "closed the connection before it answered"
        if isinstance(error, SessionNotFoundError):
            return error.message
        if isinstance(error, MCPError):
            if error.code == types.PARSE_ERROR and error.message.startswith("Failed to parse"):
                # The SDK's text quotes the answer, and cuts it where a secret could no longer be recognised.
                return "sent an answer that could not be read: it is not valid JSON-RPC, or holds a lone surrogate"
            return f"answered with error {error.code}: {error.message}"
        if isinstance(error, ValidationError):
            fields = ", ".join(".".join(map(str, problem["loc"])) for problem in error.errors())
            return f"sent a handshake with missing or wrong fields: {fields}"
        return str(error) or type(error).__name__
