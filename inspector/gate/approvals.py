"""Asks before a call that may change something. Wraps a tool source, so no live call can go round it."""

from collections.abc import Awaitable, Callable
from typing import TypeAlias

from inspector.runtime.tool_source import Reply, Request, Tool, ToolSource, mcp_error_result
from inspector.timeline.events import CallDecided, Emit
from inspector.timeline.values import Approval

Ask: TypeAlias = Callable[[Request], Awaitable[tuple[Approval, str]]]
"""Gets a decision, and the words that say who made it."""


def needs_approval(tool: Tool) -> bool:
    return tool.server is not None and not tool.read_only


class Gate:
    def __init__(self, tools: ToolSource, ask: Ask, emit: Emit, *, asks: bool) -> None:
        self.tools, self.asks = tools, asks
        self._ask, self._emit = ask, emit
        self._allowed: set[str] = set()

    def forget_approvals(self) -> None:
        self._allowed.clear()

    async def list_tools(self) -> list[Tool]:
        return await self.tools.list_tools()

    async def call(self, request: Request) -> Reply:
        name = request.tool.name
        if not (self.asks and needs_approval(request.tool)):
            return await self.tools.call(request)
        if name in self._allowed:
            approval, reason = Approval.SESSION, "Allowed earlier for this session"
        else:
            approval, reason = await self._ask(request)
        self._emit(CallDecided(request.cell, request.call, name, approval, reason))
        if approval == Approval.DECLINED:
            refusal = f"{name} was not called. {reason}."
            return Reply(mcp_error_result(refusal), refusal)
        if approval == Approval.SESSION:
            self._allowed.add(name)
        return await self.tools.call(request)
