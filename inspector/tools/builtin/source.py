"""The built-in tools (shell, patches, images, search and resources), as a tool source."""

from collections.abc import Callable

from inspector.config.settings import Settings
from inspector.errors import InspectorError
from inspector.runtime.tool_source import Request, Tool
from inspector.tools.builtin.calls import BuiltInCalls, failure
from inspector.tools.builtin.catalog import built_in_tools
from inspector.tools.mcp.servers import McpServers
from inspector.tools.source import CallPlan, LiveSource, ToolContext


class BuiltInSource(LiveSource):
    def __init__(self, session: str, changed: Callable[[], None]) -> None:
        super().__init__(session, changed)
        self.calls = BuiltInCalls(session, changed)

    @staticmethod
    def tools(settings: Settings, servers: McpServers) -> list[Tool]:
        return built_in_tools(settings)

    async def plan(self, request: Request, context: ToolContext) -> CallPlan:
        try:
            plan = await self.calls.plan(request, context.place, context.servers, context.network)
        except InspectorError as error:  # nobody is asked about a call that cannot run
            return CallPlan.answering(failure(request.tool.name, error))
        return CallPlan(plan.run, plan.changes, plan.warning, plan.excerpt)

    async def close(self) -> None:
        await self.calls.close()
