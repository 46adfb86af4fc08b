"""What every live call passes on its way to a tool: a row of stages, each of which may hold, edit or answer it."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

from inspector.config.settings import Settings
from inspector.runtime.tool_source import Reply, Request, Tool, ToolSource
from inspector.timeline.events import Emit, Event
from inspector.timeline.values import Approval, Decider
from inspector.tools.mcp.observer import Elicit

Onward: TypeAlias = Callable[[Request], Awaitable[Reply]]


@dataclass(frozen=True, slots=True)
class Question:
    """A call that is put to the user for approval."""

    request: Request
    by: Decider = Decider.APPROVAL
    warning: str | None = None
    excerpt: str | None = None
    once_only: bool = False
    optional: bool = False  # the call goes on where nobody can be asked
    routes: tuple[str, ...] = ()  # the guard's sources and targets, which a lasting yes allows
    rules: tuple[str, ...] = ()  # the guard's rules that ask, by their keys in the configuration


@dataclass(frozen=True, slots=True)
class SessionContext:
    """The context of a stage: its session's settings, recording and user."""

    session: str
    hosted: bool  # an agent performs the calls itself, behind its own sandbox and approvals
    settings: Callable[[], Settings]  # as of the latest cell
    emit: Emit
    ask: Callable[[Question], Awaitable[tuple[Approval, str]]]  # gives a decision, and words that say who made it
    elicit: Elicit | None = None  # puts an MCP server's question to the user


class Stage:
    """One step on a call's way to its tool, in one session. This base class lets every call through."""

    async def prepare(self) -> None:
        """Called before each cell."""

    def offer(self, tools: list[Tool]) -> list[Tool]:
        """The tools that scripts see, given those that the later stages offer."""
        return tools

    def observe(self, event: Event) -> None:
        """Called with each event that the session records."""

    async def call(self, request: Request, onward: Onward) -> Reply:
        """Answer the call, or pass it to `onward`, which is the rest of the gate."""
        return await onward(request)


class Gate:
    """A tool source that passes each call through its stages. `order.build_gate` says which, and in what order."""

    def __init__(self, stages: Sequence[Stage], tools: ToolSource) -> None:
        self._stages = stages
        self._tools = tools
        self._first: Onward = tools.call
        for stage in reversed(stages):
            self._first = partial(stage.call, onward=self._first)

    async def list_tools(self) -> list[Tool]:
        tools = await self._tools.list_tools()
        for stage in reversed(self._stages):
            await stage.prepare()
            tools = stage.offer(tools)
        return tools

    def observe(self, event: Event) -> None:
        for stage in self._stages:
            stage.observe(event)

    async def call(self, request: Request) -> Reply:
        return await self._first(request)
