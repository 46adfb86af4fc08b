"""The tools of the configured MCP servers, as a tool source."""

from inspector.config.settings import Settings
from inspector.runtime.tool_source import Reply, Request, Tool
from inspector.tools.mcp_servers import McpServers
from inspector.tools.source import LiveSource, ToolContext


class McpSource(LiveSource):
    @staticmethod
    def tools(settings: Settings, servers: McpServers) -> list[Tool]:
        return servers.known_tools()

    async def call(self, request: Request, context: ToolContext) -> Reply:
        return await context.servers.call(request)
