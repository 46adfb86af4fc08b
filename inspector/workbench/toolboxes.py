"""The MCP servers of each configuration and working directory. Sessions that agree on both share them."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from inspector.config.settings import Settings, load_settings
from inspector.errors import InspectorError
from inspector.runtime.tool_source import Tool
from inspector.tools.demo import demo_settings
from inspector.tools.mcp_servers import McpServers, ServerStatus
from inspector.workbench.control import DEMO_CONFIG
from inspector.workbench.control.tools import Catalog, ServerState, ToolState


@dataclass(slots=True, eq=False)
class Toolbox:
    config: str
    settings: Settings
    servers: McpServers
    tools: list[Tool] = field(default_factory=list)

    async def start(self) -> None:
        self.tools = await self.servers.list_tools()

    def check_required(self) -> None:
        for server in self.servers.statuses():
            if server.required and server.state == "failed":
                raise InspectorError(f"{self.config}: the required MCP server {server.name} failed: {server.cause}")

    def server_states(self) -> list[ServerState]:
        return [ServerState(one.name, one.state, one.cause, one.stderr) for one in self.servers.statuses()]

    def catalog(self) -> Catalog:
        return Catalog(self.config, self.server_states(), list(map(tool_state, self.tools)))


def tool_state(tool: Tool) -> ToolState:
    return ToolState(
        tool.name,
        tool.server,
        tool.description,
        tool.read_only,
        tool.declaration,
        tool.input_schema,
        tool.output_schema,
        tool.freeform,
    )


class Toolboxes:
    def __init__(self, default_config: Path, changed: Callable[[Toolbox, ServerStatus], None]) -> None:
        self._default, self._changed = default_config, changed
        self._current: dict[tuple[str, str], Toolbox] = {}
        self._replaced: list[Toolbox] = []

    @property
    def all(self) -> list[Toolbox]:
        return list(self._current.values())

    def settings(self, config: str | None) -> Settings:
        if config == DEMO_CONFIG:
            return demo_settings()
        if config is None and not self._default.exists():
            return Settings()
        return load_settings(Path(config or self._default))

    def get(self, config: str | None, cwd: str, restart: bool = False) -> Toolbox:
        """Reads the file again, so that an edit counts from the next cell on. Starts nothing."""
        settings, name = self.settings(config), config or str(self._default)
        old = self._current.get((name, cwd))
        if old and old.settings.servers == settings.servers and not restart:
            old.settings = settings
            return old
        servers = McpServers(settings.servers, Path(cwd), lambda status: self._changed(toolbox, status))
        toolbox = self._current[name, cwd] = Toolbox(name, settings, servers)
        self._replaced += [old] if old else []
        return toolbox

    async def close_replaced(self, in_use: Callable[[Toolbox], bool]) -> None:
        unused = [toolbox for toolbox in self._replaced if not in_use(toolbox)]
        self._replaced = [toolbox for toolbox in self._replaced if toolbox not in unused]
        await asyncio.gather(*(toolbox.servers.close() for toolbox in unused))

    async def close(self) -> None:
        await asyncio.gather(*(toolbox.servers.close() for toolbox in (*self.all, *self._replaced)))
