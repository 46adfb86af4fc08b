"""The tools of the configured MCP servers, as a tool source."""

from functools import partial

from inspector.config.settings import Settings
from inspector.runtime.tool_source import Reply, Request, Tool, mcp_error_result
from inspector.tools.mcp.call_recorder import CallRecorder
from inspector.tools.mcp.servers import McpServers
from inspector.tools.source import CallPlan, LiveSource, ToolContext


class McpSource(LiveSource):
    """Calls MCP tools, each under its approval mode."""

    @staticmethod
    def tools(settings: Settings, servers: McpServers) -> list[Tool]:
        return servers.known_tools()

    async def plan(self, request: Request, context: ToolContext) -> CallPlan:
        settings = context.place.settings
        tool = request.tool
        run = partial(context.servers.call, request, CallRecorder(request, context))
        mode = approval_mode(settings, tool)
        if not asks_first(settings, tool):
            return CallPlan(run, needs_approval=False)
        if mode == "auto":
            return CallPlan(run, needs_approval=True)
        if not settings.ask_approval:
            message = f'{tool.name} was not called. Its approval_mode is "{mode}", and approval_policy is "never".'
            return CallPlan.answering(Reply(mcp_error_result(message), message))
        return CallPlan(run, needs_approval=True, warning=f'Its approval_mode is "{mode}", so each call asks.')


def approval_mode(settings: Settings, tool: Tool) -> str:
    for server in settings.servers:
        if server.name == tool.server:
            return server.approval_mode(tool.own_name or "")
    return "auto"


def asks_first(settings: Settings, tool: Tool) -> bool:
    """Whether an ordinary call of this tool, of a server or built in, needs the user's approval."""
    match approval_mode(settings, tool):
        case "approve":
            return False
        case "auto":
            return settings.ask_approval and not tool.read_only
        case "writes":
            return not tool.read_only
    return True
