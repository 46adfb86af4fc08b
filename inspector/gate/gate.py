"""What every live call passes on its way to a tool: a row of stages, each of which may hold, edit or answer it."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

from inspector.config.settings import Settings
from inspector.runtime.tool_source import Reply, Request, Tool, ToolSource
from inspector.timeline.events import Emit, Event
from inspector.timeline.values import Approval, Decider

Onward: TypeAlias = Callable[[Request], Awaitable[Reply]]


@dataclass(frozen=True, slots=True)
class Question:
    request: Request
    by: Decider = Decider.APPROVAL
    warning: str | None = None
    excerpt: str | None = None
    once_only: bool = False


@dataclass(frozen=True, slots=True)
class Seat:
    """What a stage has of its session."""

    session: str
    hosted: bool  # an agent performs the calls itself, behind its own sandbox and approvals
    settings: Callable[[], Settings]  # as of the latest cell
    emit: Emit
    ask: Callable[[Question], Awaitable[tuple[Approval, str]]]  # gives a decision, and words that say who made it


class Stage:
    """Serves one session. This one lets everything through."""

    async def prepare(self) -> None:
        """Called before each cell."""

    def offer(self, tools: list[Tool]) -> list[Tool]:
        return tools

    def observe(self, event: Event) -> None:
        """Called with each event that the session records."""

    async def call(self, request: Request, onward: Onward) -> Reply:
        return await onward(request)


class Gate:
    def __init__(self, stages: Sequence[Stage], tools: ToolSource) -> None:
        self._stages, self._tools = stages, tools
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
