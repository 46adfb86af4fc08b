"""The configured MCP servers as one tool source. One that fails never holds up the others.

Nothing here imports the SDK until a server starts.
"""

import asyncio
import importlib
import json
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from inspector.config.settings import ServerSettings
from inspector.errors import InspectorError
from inspector.runtime.tool_source import Reply, Request, Tool, mcp_error_result
from inspector.timeline.text import JsonText, one_line
from inspector.tools.credentials import CredentialMasker
from inspector.tools.mcp.names import may_offer, plain_name, script_names
from inspector.tools.mcp.observer import CallObserver
from inspector.tools.mcp.server_log import ServerLog
from inspector.tools.mcp.shapes import offered_tools, script_result, script_tool
from inspector.tools.mcp.transport import SIGN_IN_NEEDED
from inspector.tools.schemas.cleaning import Schema, UnsupportedSchema

if TYPE_CHECKING:
    from inspector.tools.mcp.client import Connection

STOPPED, STARTING, READY, FAILED = "stopped", "starting", "ready", "failed"
_LONGEST_CAUSE = 20_000


@dataclass(frozen=True)
class ServerStatus:
    name: str
    state: str  # stopped, starting, ready or failed
    cause: str | None  # one line, such as "exited with status 3"; only when failed
    stderr: str  # the last few kB, with our own notes marked [inspector]
    required: bool
    left_out: tuple[tuple[str, str], ...] = ()  # tools that Codex would not offer, each with the reason
    has_started: bool = False  # it has been ready, whatever its state is now


class McpServers:
    def __init__(
        self,
        servers: Sequence[ServerSettings],
        cwd: Path,
        on_change: Callable[[ServerStatus], None],
        home: Path | None = None,
    ) -> None:
        """`home` holds the OAuth tokens."""
        self._new_server = partial(_Server, cwd=cwd, on_change=on_change, home=home)
        self._servers = {settings.name: self._new_server(settings) for settings in servers}
        self._listed: list[_Server] = []  # those whose tools are in the catalog
        self._tools: list[Tool] = []
        self._routes: dict[str, tuple[_Server, str]] = {}
        self._closed = False

    async def list_tools(self, needed: Collection[str] | None = None) -> list[Tool]:
        """Starts all servers, or just the required ones and those that may offer a `needed` tool."""
        while unsettled := [server for server in self._needed_for(needed) if not server.settled.is_set()]:
            for server in unsettled:
                server.start()
            await unsettled[0].settled.wait()
        return self.known_tools()

    def known_tools(self) -> list[Tool]:
        """Those of the servers that have started so far."""
        offering = [server for server in self._servers.values() if server.offered]
        if offering != self._listed:
            self._listed, self._tools = offering, self._build_catalog()
        return list(self._tools)

    async def call(self, request: Request, observer: CallObserver | None = None) -> Reply:
        if request.tool.name not in self._routes or self._routes[request.tool.name][0].stopping:
            await self.list_tools()
        if request.tool.name not in self._routes:
            return Reply(mcp_error_result(f"No MCP server offers the tool {request.tool.name}"))
        server, tool = self._routes[request.tool.name]
        return Reply(await server.call(tool, request.arguments, observer or CallObserver()))

    async def request(self, server: str, method: str, params: dict[str, Any]) -> dict[str, Any]:
        """Any failure is an InspectorError."""
        if server not in self._servers:
            raise InspectorError(f"there is no MCP server named {server}")
        try:
            return await self._servers[server].request(method, params)
        except InspectorError as error:
            raise InspectorError(f"MCP server {server}: {error}") from None

    async def restart(self, name: str) -> None:
        if old := self._servers.get(name):
            if owner := old.stop():
                await asyncio.wait([owner])
            if self._servers[name] is old and not self._closed:
                self._servers[name] = self._new_server(old.settings)
                self._servers[name].start()

    async def reconnect(self) -> None:
        """Try again the HTTP servers that have given up, if they are required, have worked or lacked a sign-in."""
        for name, server in list(self._servers.items()):
            if server.settings.url and server.is_worth_retrying():
                await self.restart(name)

    def clashes(self) -> list[tuple[str, str, str]]:
        """The script's name, the server and its own name, for each tool that has a hash in place of a plain name."""
        routes = ((name, server.settings.name, tool) for name, (server, tool) in self._routes.items())
        return [(name, server, tool) for name, server, tool in routes if name != plain_name(server, tool)]

    def statuses(self) -> list[ServerStatus]:
        return [server.status() for server in self._servers.values()]

    async def close(self) -> None:
        """Stop every server, for good."""
        self._closed = True
        owners = [owner for server in self._servers.values() if (owner := server.stop())]
        if owners:
            await asyncio.wait(owners)  # unlike gather, lets them finish even if this is cancelled

    def _needed_for(self, tools: Collection[str] | None) -> list["_Server"]:
        return [
            server
            for name, server in self._servers.items()
            if tools is None or server.settings.required or any(may_offer(name, tool) for tool in tools)
        ]

    def _build_catalog(self) -> list[Tool]:
        names = script_names((name, tool) for name, server in self._servers.items() for tool in server.offered)
        tools, self._routes = [], {}
        for (server_name, tool), name in names.items():
            server = self._servers[server_name]
            try:
                tools.append(server.script_tool(name, tool))
                self._routes[name] = server, tool
            except UnsupportedSchema as error:
                server.leave_out(tool, str(error))
            except RecursionError:
                server.leave_out(tool, "its schema is nested too deeply")
        return sorted(tools, key=lambda tool: tool.name)


class _Server:
    """One server's state, and the task that owns its connection."""

    def __init__(
        self, settings: ServerSettings, cwd: Path, on_change: Callable[[ServerStatus], None], home: Path | None
    ) -> None:
        self._home = home
        self.settings, self._cwd, self._on_change = settings, cwd, on_change
        self._masker = CredentialMasker.for_logs(settings)
        self.log = ServerLog(self._masker)
        self.offered: dict[str, Schema] = {}
        self.settled = asyncio.Event()  # it has started, or never will
        self._state: str = STOPPED
        self._cause: str | None = None
        self.stopping = self._was_ready = False
        self._left_out: dict[str, str] = {}
        self._owner: asyncio.Task[None] | None = None
        self._connection: Connection | None = None

    def status(self) -> ServerStatus:
        return ServerStatus(
            name=self.settings.name,
            state=self._state,
            cause=self._cause,
            stderr=self.log.tail(),
            required=self.settings.required,
            left_out=tuple(self._left_out.items()),
            has_started=self._was_ready,
        )

    def is_worth_retrying(self) -> bool:
        ended = self._owner is not None and self._owner.done() and self._state == FAILED
        may_have_signed_in = (self._cause or "").startswith(SIGN_IN_NEEDED)
        return ended and (self.settings.required or self._was_ready or may_have_signed_in)

    def script_tool(self, name: str, own_name: str) -> Tool:
        instructions = self._connection.instructions if self._connection else None
        tool = script_tool(name, self.offered[own_name], self.settings, instructions)
        return replace(tool, description=self._without_tokens(tool.description))

    def start(self) -> None:
        if self._owner is None and not self.stopping:
            self._owner = asyncio.create_task(self._own(), name=f"MCP server {self.settings.name}")
            self._change(STARTING)

    def stop(self) -> asyncio.Task[None] | None:
        self.stopping = True
        self.settled.set()
        if self._connection:
            self._connection.stop()
        elif self._owner:
            self._owner.cancel()  # it is only waiting for the import
        self._change(STOPPED)
        return self._owner

    async def call(self, tool: str, arguments: JsonText, observer: CallObserver) -> JsonText:
        def answered_late(result: dict[str, Any]) -> None:
            self.log.note(f"{tool}: answered after its timeout")
            with suppress(RecursionError):
                observer.on_late_answer(script_result(result))

        try:
            params = {"name": tool, "arguments": json.loads(arguments)}
            return script_result(await self.request("tools/call", params, answered_late, observer))
        except InspectorError as error:
            cause = str(error)
        except RecursionError:
            cause = "the arguments or the result are nested too deeply"
        self.log.note(f"{tool}: {one_line(cause)}")
        return mcp_error_result(f"The call to {tool} failed. MCP server {self.settings.name}: {cause}")

    async def request(
        self,
        method: str,
        params: dict[str, Any],
        on_late: Callable[[dict[str, Any]], None] | None = None,
        observer: CallObserver | None = None,
    ) -> dict[str, Any]:
        if not (self._connection and self._was_ready):
            raise InspectorError(self._cause or "has not started")
        try:
            return await self._connection.request(method, params, on_late, observer)
        except InspectorError as error:
            cause = self._masker.mask(self._without_tokens(str(error)))
            raise InspectorError(cause[:_LONGEST_CAUSE]) from None

    def _without_tokens(self, text: str) -> str:
        return self._connection.masker.mask(text) if self._connection else text

    def leave_out(self, tool: str, reason: str) -> None:
        if tool not in self._left_out:
            self._left_out[tool] = reason
            self.log.note(f"left out the tool {tool}: {reason}")

    async def _own(self) -> None:
        try:
            client = await asyncio.to_thread(importlib.import_module, "inspector.tools.mcp.client")
            connection: Connection = client.Connection(
                self.settings, self._cwd, self.log, self._ready, self._trouble, self._home
            )
            self._connection = connection
            self._change(FAILED, await connection.run())
        except ImportError as error:
            self._change(FAILED, f"the MCP SDK could not be loaded: {error}")
        finally:
            self.settled.set()

    def _ready(self, listed: list[object]) -> None:
        if not self.settled.is_set():
            self.offered = offered_tools(listed, self.settings, self.log.note)
            self._was_ready = True
            self.settled.set()
        self._change(READY)

    def _trouble(self, cause: str | None) -> None:
        """An HTTP server can go away and come back."""
        if self._state != STARTING:
            self._change(FAILED if cause else READY, cause)

    def _change(self, state: str, cause: str | None = None) -> None:
        if self.stopping and state != STOPPED:
            return
        cause = cause and one_line(self._masker.mask(self._without_tokens(cause)), 500)
        if (state, cause) == (self._state, self._cause):
            return
        self._state, self._cause = state, cause
        try:
            self._on_change(self.status())
        except Exception as error:
            # A listener's bug must be seen, but not as this server's failure.
            asyncio.get_running_loop().call_exception_handler({"message": "on_change failed", "exception": error})
