"""The base class of the tool sources that a live session can call."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial

from inspector.config.settings import Settings
from inspector.runtime.tool_source import Reply, Request, Tool
from inspector.timeline.events import Emit
from inspector.tools.builtin.launcher import CallEnvironment
from inspector.tools.builtin.network.proxy import NetworkObserver
from inspector.tools.mcp.observer import Elicit
from inspector.tools.mcp.servers import McpServers


@dataclass(frozen=True, slots=True)
class ToolContext:
    """The settings, sandbox and MCP servers under which a call is made."""

    place: CallEnvironment
    servers: McpServers
    note_problem: Callable[[str], None] | None = None  # puts a text in the session's timeline
    emit: Emit | None = field(default=None, kw_only=True)
    elicit: Elicit | None = field(default=None, kw_only=True)
    network: NetworkObserver | None = None  # without it, an allow-list allows nothing


@dataclass(frozen=True, slots=True)
class CallPlan:
    """A call that is ready to run, and what the approvals stage needs to know about it."""

    run: Callable[[], Awaitable[Reply]]
    needs_approval: bool
    warning: str | None = None  # an unusual risk, which only the user may accept, call by call
    excerpt: str | None = None  # shown beside the warning

    @classmethod
    def answering(cls, reply: Reply) -> "CallPlan":
        """The plan of a call that reaches no tool."""

        async def answer() -> Reply:
            return reply

        return cls(answer, needs_approval=False)


class LiveSource:
    """A family of real tools. Each live session has its own instance.

    A subclass defines `tools` and `call`, and is listed in `router.TOOL_SOURCES`. The gate then
    asks for approval before each of its tools that is not read-only.
    """

    def __init__(self, session: str, changed: Callable[[], None]) -> None:
        self.session = session
        self.changed = changed  # notifies the window that the source's state has changed

    @staticmethod
    def tools(settings: Settings, servers: McpServers) -> list[Tool]:
        """The tools that it offers under these settings. Starts nothing."""
        raise NotImplementedError

    async def call(self, request: Request, context: ToolContext) -> Reply:
        raise NotImplementedError

    async def plan(self, request: Request, context: ToolContext) -> CallPlan:
        """Override this in place of `call` if the risk depends on the arguments. It must change nothing."""
        run = partial(self.call, request, context)
        return CallPlan(run, needs_approval=not request.tool.read_only)

    async def close(self) -> None:
        """The session has ended."""
