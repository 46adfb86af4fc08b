"""The tools of the configured MCP servers, as a tool source."""

from functools import partial

from inspector.config.settings import Settings
from inspector.runtime.tool_source import Reply, Request, Tool, mcp_error_result
from inspector.timeline.text import JsonText
from inspector.tools.mcp.observer import CallObserver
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
        run = partial(context.servers.call, request, _LateAnswers(tool, context))
        mode = approval_mode(settings, tool)
        if not asks_first(settings, tool):
            return CallPlan(run, needs_approval=False)
        if mode == "auto":
            return CallPlan(run, needs_approval=True)
        if not settings.ask_approval:
            message = f'{tool.name} was not called. Its approval_mode is "{mode}", and approval_policy is "never".'
            return CallPlan.answering(Reply(mcp_error_result(message), message))
        return CallPlan(run, needs_approval=True, warning=f'Its approval_mode is "{mode}", so each call asks.')


class _LateAnswers(CallObserver):
    def __init__(self, tool: Tool, context: ToolContext) -> None:
        self._tool = tool
        self._context = context

    def on_late_answer(self, result: JsonText) -> None:
        if self._context.note_problem:
            self._context.note_problem(
                f"{self._tool.name} answered after its call had timed out, so it may have taken effect."
                f"\n\nThe script did not get this result:\n{self._context.place.masker.mask_json(result)}"
            )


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
