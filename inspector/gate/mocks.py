"""Answers calls from a session's mocks, so that they reach no tool."""

from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Hashable

from inspector.gate.gate import Onward, SessionContext, Stage
from inspector.runtime.tool_source import Reply, Request, Tool
from inspector.timeline.arguments import canonical, gist
from inspector.timeline.events import CallDecided, CellEnded, Event
from inspector.timeline.mocks import BY_ORDER, Mock, Mocks
from inspector.timeline.text import one_line
from inspector.timeline.values import Approval, Decider

_NO_MOCK = "It has no mock, and this session runs on mocks only"

_Group = tuple[str, bool, Hashable]
"""Mocks that fit the same calls in the same way: the tool, whether they answer once, and their arguments' key."""


class MockStage(Stage):
    """The stage that answers a call from the mock that fits it best."""

    def __init__(self, seat: SessionContext, load: Callable[[], Awaitable[Mocks]]) -> None:
        self._session_context = seat
        self._load = load
        self._mocks: Mocks | None = None
        self._tools: set[str] = set()
        self._groups: dict[_Group, list[Mock]] = {}
        self._invented: set[str] = set()  # tools that only a mock has offered
        self._used: defaultdict[str, Counter[_Group]] = defaultdict(Counter)  # by cell
        self._made: defaultdict[str, Counter[str]] = defaultdict(Counter)  # calls of each tool, by cell

    def use(self, mocks: Mocks) -> None:
        """Counts from the next call on."""
        groups = defaultdict(list)
        for mock in mocks.mocks:
            key_of = gist if mock.loose else canonical
            key = mock.arguments and key_of(mock.arguments)
            groups[mock.tool, mock.once, key].append(mock)
        self._mocks = mocks
        self._tools = set(mocks.tools)
        self._groups = dict(groups)

    async def prepare(self) -> None:
        if self._mocks is None:
            stored = await self._load()
            self.use(self._mocks or stored)  # they may have been set meanwhile

    def offer(self, tools: list[Tool]) -> list[Tool]:
        assert self._mocks
        real = {tool.name for tool in tools}
        self._invented = (self._invented | self._tools) - real
        added = [
            Tool(name, "A mock. No server offers this tool.", parallel=True, freeform=self._mocks.takes_text(name))
            for name in self._tools - real
        ]
        return sorted([*tools, *added], key=lambda tool: tool.name) if added else tools

    def observe(self, event: Event) -> None:
        if isinstance(event, CellEnded):
            self._used.pop(event.cell, None)
            self._made.pop(event.cell, None)

    async def call(self, request: Request, onward: Onward) -> Reply:
        assert self._mocks
        name = request.tool.name
        if name not in self._tools:
            if self._mocks.offline:
                return self._refuse(request, _NO_MOCK)
            if name in self._invented:
                return self._refuse(request, "Its mock was removed")
            return await onward(request)
        fitting = self._fitting_groups(request)
        mock = self._take(request.cell, fitting)
        reason = "Answered by a mock. No tool was called"
        place = self._made[request.cell][name]
        self._made[request.cell][name] += 1
        if not fitting and self._mocks.by_order:
            recorded = [one for one in self._mocks.mocks if one.tool == name and one.once]
            mock = recorded[place] if place < len(recorded) else None
            reason = BY_ORDER
        if not mock and fitting:
            return self._refuse(request, "Each mock that fits this call has already answered once in this cell")
        if not mock:
            return self._refuse(request, f"It is mocked, but not for the arguments {one_line(request.arguments, 80)}")
        if mock == Mock(name) and self._mocks.offline and not self._mocks.by_order:  # it only makes the tool exist
            return self._refuse(request, _NO_MOCK)
        if mock.result is None and mock.error is None:
            return self._refuse(request, "No result of this call was recorded. Give its mock one")
        self._decide(request, Approval.ONCE, reason)
        return Reply(mock.result, mock.error)

    def _fitting_groups(self, request: Request) -> list[_Group]:
        """The best first: mocks that answer once before the others, and exact arguments before loose ones or any."""
        keys = canonical(request.arguments), gist(request.arguments), None
        groups = [(request.tool.name, once, key) for once in (True, False) for key in keys]
        return [group for group in groups if group in self._groups]

    def _take(self, cell: str, fitting: list[_Group]) -> Mock | None:
        used = self._used[cell]
        for group in fitting:
            mocks = self._groups[group]
            if not mocks[0].once:
                return mocks[-1]
            if used[group] < len(mocks):
                used[group] += 1
                return mocks[used[group] - 1]
        return None

    def _refuse(self, request: Request, reason: str) -> Reply:
        """It rejects even for an MCP tool: a script could take a result with isError for the tool's own."""
        self._decide(request, Approval.DECLINED, reason)
        return Reply(error=f"{request.tool.name} was not called. {reason}.")

    def _decide(self, request: Request, approval: Approval, reason: str) -> None:
        self._session_context.emit(
            CallDecided(request.cell, request.call, request.tool.name, approval, reason, Decider.MOCK)
        )
