"""What answers the calls of a branch: the origin's recording first, and then real tools."""

from collections import defaultdict, deque
from collections.abc import Hashable, Mapping
from dataclasses import replace

from inspector.debugger.recorded_calls import recorded_reply
from inspector.gate.gate import Onward
from inspector.runtime.tool_source import Reply, Request, Tool, ToolSource
from inspector.timeline.arguments import canonical, gist
from inspector.timeline.events import CallDecided, Emit
from inspector.timeline.recording import RecordedCell
from inspector.timeline.values import Approval, Decider

_INCIDENTAL_FIELDS = {"chunk_id", "wall_time_seconds", "original_token_count"}


def answered_from_recording(request: Request) -> CallDecided:
    reason = "Answered from the origin's recording. No tool was called"
    return CallDecided(request.cell, request.call, request.tool.name, Approval.ONCE, reason, Decider.MOCK)


def switched_off(tool: str) -> Reply:
    return Reply(error=f"{tool} is switched off in this branch, and this call is not on record.")


class RecordedAnswers:
    """The whole results that some cells got. Each answers one call with the same tool and arguments, in order."""

    def __init__(self, cells: list[RecordedCell], edits: Mapping[str, Reply]) -> None:
        self.freeform: dict[str, bool] = {}  # for each tool that has an answer
        self._unused: defaultdict[tuple[str, Hashable], deque[Reply]] = defaultdict(deque)
        for cell in cells:
            for call in cell.calls:
                reply = edits.get(call.key) or recorded_reply(cell, call)
                arguments = cell.text(call.body)
                if not reply or not arguments or set(reply.unknown) - _INCIDENTAL_FIELDS:
                    continue
                key = gist(arguments) if call.body_is_partial else canonical(arguments)
                if key is not None:
                    self._unused[call.name, key].append(replace(reply, unknown=()))
                    self.freeform[call.name] = arguments.startswith('"')

    def take(self, request: Request) -> Reply | None:
        for key in (canonical(request.arguments), gist(request.arguments)):
            replies = self._unused.get((request.tool.name, key))
            if replies:
                return replies.popleft()
        return None


class BranchTools:
    """The tool source of a branch's session.

    `later` is what the origin got from the edited cell on. What it got `earlier` may be out of date by then,
    so that only stands in for tools that are switched off.
    """

    def __init__(self, later: RecordedAnswers, earlier: RecordedAnswers) -> None:
        self.codex: ToolSource | None = None  # from the model's first script on
        self.emit: Emit = lambda event: None
        self.played_back: dict[str, Onward] = {}  # what answers each call of the edited cell
        self.in_codex: list[Request] = []  # the calls that Codex is performing
        self._later = later
        self._earlier = earlier
        self._switched_off: set[str] = set()

    async def list_tools(self) -> list[Tool]:
        offered = await self.codex.list_tools() if self.codex else []
        recorded = self._earlier.freeform | self._later.freeform
        self._switched_off = recorded.keys() - {tool.name for tool in offered}
        description = "Switched off in this branch. Only calls that were made before are answered."
        return offered + [
            Tool(name, description, parallel=True, freeform=recorded[name]) for name in sorted(self._switched_off)
        ]

    async def call(self, request: Request) -> Reply:
        playback = self.played_back.pop(request.call, None)
        if playback:
            return await playback(request)
        is_off = request.tool.name in self._switched_off
        reply = self._later.take(request)
        if not reply and is_off:
            reply = self._earlier.take(request)
        if reply:
            self.emit(answered_from_recording(request))
            return reply
        if is_off or not self.codex:
            return switched_off(request.tool.name)
        self.in_codex.append(request)
        try:
            return await self.codex.call(request)
        finally:
            self.in_codex.remove(request)
