"""The list of tool sources, and the router that finds the source of each call."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from inspector.config.settings import Settings
from inspector.runtime.tool_source import Reply, Request, Tool
from inspector.tools.builtin.source import BuiltInSource
from inspector.tools.mcp.servers import McpServers
from inspector.tools.mcp.source import McpSource
from inspector.tools.source import CallPlan, LiveSource, ToolContext

TOOL_SOURCES: list[type[LiveSource]] = [
    BuiltInSource,
    McpSource,
]

S = TypeVar("S", bound=LiveSource)


def offered_tools(settings: Settings, servers: McpServers) -> list[Tool]:
    """The tools of all sources, sorted by name. Starts nothing."""
    tools = [tool for source in TOOL_SOURCES for tool in source.tools(settings, servers)]
    tools = [tool for tool in tools if not any(_is_in(tool, name) for name in settings.excluded_namespaces)]
    return sorted(tools, key=lambda tool: tool.name)


def _is_in(tool: Tool, namespace: str) -> bool:
    if namespace == "functions":  # Codex's name for the tools that have no namespace
        return "__" not in tool.name
    return tool.name.startswith(namespace.removesuffix("__") + "__")


class ToolRouter:
    """One session's tool sources. It masks the configuration's credentials in every reply."""

    def __init__(self, sources: Sequence[LiveSource]) -> None:
        self._sources = sources

    @classmethod
    def for_session(cls, session: str, changed: Callable[[], None]) -> "ToolRouter":
        return cls([source(session, changed) for source in TOOL_SOURCES])

    def source(self, kind: type[S]) -> S:
        return next(source for source in self._sources if isinstance(source, kind))

    async def plan(self, request: Request, context: ToolContext) -> CallPlan:
        plan = await self._plan_in_source(request, context)
        masker = context.place.masker

        async def run_masked() -> Reply:
            reply = await plan.run()
            result = reply.result and masker.mask_json(reply.result)
            error = reply.error and masker.mask(reply.error)
            return Reply(result, error)

        # The policy "never" does not answer a warning.
        may_ask = context.place.settings.ask_approval or plan.warning is not None
        return replace(plan, run=run_masked, needs_approval=plan.needs_approval and may_ask)

    async def close(self) -> None:
        await asyncio.gather(*(source.close() for source in self._sources))

    async def _plan_in_source(self, request: Request, context: ToolContext) -> CallPlan:
        for source in self._sources:
            tools = source.tools(context.place.settings, context.servers)
            if any(tool.name == request.tool.name for tool in tools):
                return await source.plan(request, context)
        # The tool has gone since the cell began. Its own source knows why, or brings it back.
        if request.tool.server is not None:
            return await self.source(McpSource).plan(request, context)
        return await self.source(BuiltInSource).plan(request, context)
