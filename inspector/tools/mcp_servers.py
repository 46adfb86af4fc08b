"""The configured MCP servers as one tool source. One that fails never holds up the others.

Nothing here imports the SDK until a server starts.
"""

import asyncio
import importlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from inspector.config.settings import ServerSettings
from inspector.errors import InspectorError
from inspector.runtime.tool_source import Reply, Request, Tool, mcp_error_result
from inspector.timeline.text import JsonText, one_line
from inspector.tools.credentials import Masker
from inspector.tools.mcp_shapes import offered_tools, script_result, script_tool
from inspector.tools.names import script_names
from inspector.tools.schema_cleaning import Schema, UnsupportedSchema
from inspector.tools.server_log import ServerLog

if TYPE_CHECKING:
    from inspector.tools.mcp_client import Connection

STOPPED, STARTING, READY, FAILED = "stopped", "starting", "ready", "failed"


@dataclass(frozen=True)
class ServerStatus:
    name: str
    state: str  # stopped, starting, ready or failed
    cause: str | None  # one line, such as "exited with status 3"; only when failed
    stderr: str  # the last few kB, with our own notes marked [inspector]
    required: bool


class McpServers:
    def __init__(self, servers: Sequence[ServerSettings], cwd: Path, on_change: Callable[[ServerStatus], None]) -> None:
        self._servers = {settings.name: _Server(settings, cwd, on_change) for settings in servers}
        self._tools: list[Tool] | None = None
        self._routes: dict[str, tuple[_Server, str]] = {}

    async def list_tools(self) -> list[Tool]:
        for server in self._servers.values():
            server.start()
        for server in self._servers.values():
            await server.settled.wait()
        if self._tools is None:
            self._tools = self._build_catalog()
        return list(self._tools)

    async def call(self, request: Request) -> Reply:
        if self._tools is None:
            await self.list_tools()
        if request.tool.name not in self._routes:
            return Reply(mcp_error_result(f"No MCP server offers the tool {request.tool.name}"))
        server, tool = self._routes[request.tool.name]
        return Reply(await server.call(tool, request.arguments))

    def statuses(self) -> list[ServerStatus]:
        return [server.status() for server in self._servers.values()]

    async def close(self) -> None:
        """Stop every server, for good."""
        owners = [owner for server in self._servers.values() if (owner := server.stop())]
        if owners:
            await asyncio.wait(owners)  # unlike gather, lets them finish even if this is cancelled

    def _build_catalog(self) -> list[Tool]:
        names = script_names((name, tool) for name, server in self._servers.items() for tool in server.offered)
        tools = []
        for (server_name, tool), name in names.items():
            server = self._servers[server_name]
            try:
                tools.append(script_tool(name, server.offered[tool], server.settings))
                self._routes[name] = server, tool
            except UnsupportedSchema as error:
                server.log.note(f"left out the tool {tool}: {error}")
            except RecursionError:
                server.log.note(f"left out the tool {tool}: its schema is nested too deeply")
        return sorted(tools, key=lambda tool: tool.name)


class _Server:
    """One server's state, and the task that owns its connection."""

    def __init__(self, settings: ServerSettings, cwd: Path, on_change: Callable[[ServerStatus], None]) -> None:
        self.settings, self._cwd, self._on_change = settings, cwd, on_change
        self._masker = Masker(settings)
        self.log = ServerLog(self._masker)
        self.offered: dict[str, Schema] = {}
        self.settled = asyncio.Event()  # it has started, or never will
        self._state: str = STOPPED
        self._cause: str | None = None
        self._stopping = False
        self._owner: asyncio.Task[None] | None = None
        self._connection: Connection | None = None

    def status(self) -> ServerStatus:
        return ServerStatus(self.settings.name, self._state, self._cause, self.log.tail(), self.settings.required)

    def start(self) -> None:
        if self._owner is None and not self._stopping:
            self._owner = asyncio.create_task(self._own(), name=f"MCP server {self.settings.name}")
            self._change(STARTING)

    def stop(self) -> asyncio.Task[None] | None:
        self._stopping = True
        self.settled.set()
        if self._connection:
            self._connection.stop()
        elif self._owner:
            self._owner.cancel()  # it is only waiting for the import
        self._change(STOPPED)
        return self._owner

    async def call(self, tool: str, arguments: JsonText) -> JsonText:
        assert self._connection, "only a server that has started has tools"
        try:
            return script_result(await self._connection.call(tool, json.loads(arguments)))
        except InspectorError as error:
            cause = self._masker.mask(str(error))
        except RecursionError:
            cause = "the arguments or the result are nested too deeply"
        self.log.note(f"{tool}: {one_line(cause)}")
        return mcp_error_result(f"The call to {tool} failed. MCP server {self.settings.name}: {cause}")

    async def _own(self) -> None:
        try:
            client = await asyncio.to_thread(importlib.import_module, "inspector.tools.mcp_client")
            connection: Connection = client.Connection(self.settings, self._cwd, self.log, self._ready, self._trouble)
            self._connection = connection
            self._change(FAILED, await connection.run())
        except ImportError as error:
            self._change(FAILED, f"the MCP SDK could not be loaded: {error}")
        finally:
            self.settled.set()

    def _ready(self, listed: list[object]) -> None:
        if not self.settled.is_set():
            self.offered = offered_tools(listed, self.settings, self.log.note)
            self.settled.set()
        self._change(READY)

    def _trouble(self, cause: str | None) -> None:
        """An HTTP server can go away and come back."""
        if self._state != STARTING:
            self._change(FAILED if cause else READY, cause)

    def _change(self, state: str, cause: str | None = None) -> None:
        if self._stopping and state != STOPPED:
            return
        cause = cause and one_line(self._masker.mask(cause), 500)
        if (state, cause) == (self._state, self._cause):
            return
        self._state, self._cause = state, cause
        try:
            self._on_change(self.status())
        except Exception as error:
            # A listener's bug must be seen, but not as this server's failure.
            asyncio.get_running_loop().call_exception_handler({"message": "on_change failed", "exception": error})
