"""The MCP servers of each configuration and working directory. Sessions that agree on both share them."""

import asyncio
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from inspector.config.locations import codex_home
from inspector.config.project import settings_in
from inspector.config.settings import Settings, load_table, read_settings
from inspector.config.sockets import socket_folders
from inspector.config.table import Table
from inspector.errors import InspectorError
from inspector.runtime.tool_source import Tool
from inspector.tools.builtin.catalog import missing_tools
from inspector.tools.builtin.launcher import CallEnvironment
from inspector.tools.builtin.sandbox import Sandbox
from inspector.tools.credentials import CredentialMasker
from inspector.tools.demo import demo_settings
from inspector.tools.mcp.servers import McpServers, ServerStatus
from inspector.tools.router import offered_tools
from inspector.tools.schemas.losses import letter_loss, name_loss, schema_losses
from inspector.workbench.control import DEMO_CONFIG
from inspector.workbench.control.tools import Catalog, MissingTool, ServerState, ToolState


@dataclass(slots=True, eq=False)
class ServerSet:
    """The settings and MCP servers of one configuration in one working directory."""

    config: str
    cwd: str
    home: Path
    settings: Settings
    servers: McpServers

    @property
    def tools(self) -> list[Tool]:
        """The built-in ones, and those of the servers that have started."""
        return offered_tools(self.settings, self.servers)

    async def start(self, needed: Collection[str] | None = None) -> None:
        """With `needed`, only the servers that those tools may come from, and the required ones."""
        if not self.settings.refusals:
            await self.servers.list_tools(needed)

    def place(self) -> CallEnvironment:
        hidden = [self.home, codex_home(), *socket_folders(self.home)]
        if self.config != DEMO_CONFIG:
            hidden.append(Path(self.config))
        sandbox = Sandbox(self.settings.sandbox, Path(self.cwd), hidden, self.home)
        return CallEnvironment(self.settings, sandbox, CredentialMasker.for_results(self.settings))

    def check_restrictions(self) -> None:
        if self.settings.refusals:
            raise InspectorError(f"No tool can run under this configuration. {'. '.join(self.settings.refusals)}.")

    async def check_sandbox(self) -> None:
        if not self.settings.built_in_tools:
            return
        try:
            await self.place().sandbox.check_enforceable()
        except InspectorError as error:
            raise InspectorError(f"No tool can run under this configuration. {self.config}: {error}.") from None

    def check_required(self) -> None:
        """A required server must have started. One that fails later only fails its own calls, as in Codex."""
        for server in self.servers.statuses():
            if server.required and server.state == "failed" and not server.has_started:
                raise InspectorError(f"{self.config}: the required MCP server {server.name} failed: {server.cause}")

    def server_states(self) -> list[ServerState]:
        """Those that failed come first."""
        statuses = sorted(self.servers.statuses(), key=lambda one: one.state != "failed")
        return [ServerState(one.name, one.state, one.cause, one.stderr) for one in statuses]

    async def catalog(self) -> Catalog:
        sandbox = self.place().sandbox if self.settings.built_in_tools else None
        problem = await sandbox.problem() if sandbox else None
        tools = self.tools
        servers = self.server_states()
        own_names = {name: own_name for name, _, own_name in self.servers.clashes()}
        states = await asyncio.to_thread(lambda: [tool_state(tool, own_names.get(tool.name)) for tool in tools])
        missing = [MissingTool(name, None, advice) for name, advice in missing_tools(self.settings).items()]
        missing += [
            MissingTool(name, server.name, f"Codex leaves this tool out: {reason}.")
            for server in self.servers.statuses()
            for name, reason in server.left_out
        ]
        described = sandbox.describe() if sandbox else ""
        return Catalog(
            config=self.config,
            servers=servers,
            tools=states,
            missing=missing,
            cwd=self.cwd,
            sandbox=described,
            sandbox_problem=problem,
            refusals=self.settings.refusals,
            warnings=self.settings.warnings,
        )


def tool_state(tool: Tool, own_name: str | None = None) -> ToolState:
    """`own_name` is the server's name for a tool that had to be renamed."""
    renamed = name_loss(tool.name, own_name) or letter_loss(tool.own_name)
    return ToolState(
        tool.name,
        tool.server,
        tool.description,
        tool.read_only,
        tool.declaration,
        tool.input_schema,
        tool.output_schema,
        tool.freeform,
        (*renamed, *schema_losses(tool.input_schema, tool.output_schema)) if tool.server else (),
        tool.own_name,
    )


class ServerPool:
    """Reads configurations, and keeps a set of servers for each one and each working directory."""

    def __init__(self, default_config: Path, changed: Callable[[ServerSet, ServerStatus | None], None]) -> None:
        """`changed` hears of a server's new status, or with None of a new set of servers."""
        self._default = default_config.absolute()
        self._changed = changed
        self._warnings: dict[str | None, tuple[str, ...]] = {}  # by configuration, as it was last read
        self._current: dict[tuple[str, str], ServerSet] = {}
        self._replaced: list[ServerSet] = []

    @property
    def all(self) -> list[ServerSet]:
        return list(self._current.values())

    @property
    def warnings(self) -> list[str]:
        """About the configurations that have been read."""
        return list(dict.fromkeys(warning for warnings in self._warnings.values() for warning in warnings))

    def settings(self, config: str | None, cwd: str | None = None) -> Settings:
        """With `cwd`, a trusted project's own files narrow them."""
        if config == DEMO_CONFIG:
            return demo_settings()
        if config is None and not self._default.exists():
            table = Table({}, self._default)
        else:
            table = load_table(Path(config or self._default))
        settings = settings_in(Path(cwd), table) if cwd else read_settings(table)
        self._warnings[config] = settings.warnings
        return settings

    def get(self, config: str | None, cwd: str, restart: bool = False) -> ServerSet:
        """Reads the file again, so that an edit counts from the next cell on. Starts nothing."""
        settings = self.settings(config, cwd)
        name = config or str(self._default)
        old = self._current.get((name, cwd))
        if old and old.settings.servers == settings.servers and not restart:
            old.settings = settings
            return old
        home = self._default.parent
        servers = McpServers(settings.servers, Path(cwd), lambda status: self._changed(server_set, status), home)
        server_set = ServerSet(name, cwd, home, settings, servers)
        self._current[name, cwd] = server_set
        if old:
            self._replaced.append(old)
        self._changed(server_set, None)
        return server_set

    async def close_replaced(self, in_use: Callable[[ServerSet], bool]) -> None:
        unused = [server_set for server_set in self._replaced if not in_use(server_set)]
        self._replaced = [server_set for server_set in self._replaced if server_set not in unused]
        await asyncio.gather(*(server_set.servers.close() for server_set in unused))

    async def close(self) -> None:
        await asyncio.gather(*(server_set.servers.close() for server_set in (*self.all, *self._replaced)))
