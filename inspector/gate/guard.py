"""Holds a call when untrusted text that the model never saw is about to reach a sensitive argument."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TYPE_CHECKING, TypeAlias

from inspector.analysis.flows.flow import Flow
from inspector.analysis.flows.trust import WEB_TOOL, is_sensitive, is_untrusted
from inspector.config.settings import GuardSettings
from inspector.gate.gate import Onward, Question, Seat, Stage
from inspector.runtime.tool_source import Reply, Request
from inspector.timeline import events as e
from inspector.timeline.recording import Recording
from inspector.timeline.text import one_line
from inspector.timeline.values import Approval, Decider

if TYPE_CHECKING:
    from inspector.analysis.flows.live import Watch

History: TypeAlias = Callable[[int], Awaitable[list[tuple[Recording, int]]]]
"""What led up to a time: recordings, the oldest first, each with the time until which it counts."""

_WATCHED = (
    e.CellStarted,
    e.CallStarted,
    e.CallEnded,
    e.StoreRead,
    e.StoreWritten,
    e.Answered,
    e.Notified,
    e.CellEnded,
    e.RuntimeStarted,
)
# Characters of events; past that, the database is asked if they are ever needed. A watch is costly to build again.
_MOST_HELD, _MOST_WATCHED = 1_000_000, 32_000_000
_EVENT_SIZE = 300
_TEXTS = ("source", "arguments", "result", "error", "value", "items", "cut", "text")
_MOST_SHOWN = 600


class Guard(Stage):
    """Until a call could be at risk, it only keeps the events."""

    def __init__(self, seat: Seat, history: History, has_past: bool) -> None:
        self._seat, self._history, self._has_past = seat, history, has_past
        self._since: int | None = None  # from when it has the events
        self._events: list[e.Event] = []
        self._held = 0
        self._running: set[str] = set()
        self._exposed = False  # there may be untrusted text in the session
        self._tools: dict[str, str] = {}  # of the calls in flight
        self._guard = GuardSettings()
        self._watch: Watch | None = None
        self._turn = asyncio.Lock()  # calls must reach their tools in the order in which they were made

    @property
    def _policy(self) -> str:
        return self._seat.settings().guard.unseen_flow or ("allow" if self._seat.hosted else "ask")

    async def prepare(self) -> None:
        if self._since and (self._running or self._turn.locked()):
            return  # a running cell's calls are known only from the events
        guard = self._seat.settings().guard
        if self._since and (guard != self._guard or self._held > (_MOST_WATCHED if self._watch else _MOST_HELD)):
            self._since, self._events, self._held, self._watch, self._has_past = None, [], 0, None, True
        if self._policy != "allow" and self._since is None:
            self._since, self._guard, self._exposed = e.now(), guard, self._has_past

    def observe(self, event: e.Event) -> None:
        if isinstance(event, e.CellStarted):
            self._running.add(event.cell)
        elif isinstance(event, e.CellEnded):
            self._running.discard(event.cell)
        if self._since is None:
            self._has_past = True
        elif isinstance(event, _WATCHED):
            event = replace(event, catalog=None) if isinstance(event, e.CellStarted) else event
            self._events.append(event)
            self._held += _EVENT_SIZE + sum(len(getattr(event, name, None) or "") for name in _TEXTS)
            if isinstance(event, e.CallStarted) and not self._exposed:
                self._tools[event.call] = event.tool
            elif isinstance(event, e.CallEnded):
                self._exposed = self._exposed or is_untrusted(
                    self._seat.settings().guard, self._tools.pop(event.call, "")
                )

    async def call(self, request: Request, onward: Onward) -> Reply:
        async with self._turn:
            flows = await self._alarming(request)
        if not flows:
            return await onward(request)
        flow = max(flows, key=lambda one: len(one.text))
        more = f", and {len(flows) - 1:,} more" if len(flows) > 1 else ""
        warning = f"Untrusted text that the model never saw is about to reach a sensitive argument: {flow.route}{more}"
        if self._policy == "deny":
            approval, reason = Approval.DECLINED, 'Denied by unseen_flow = "deny"'
        else:
            excerpt = flow.text[:_MOST_SHOWN] + "…" * (len(flow.text) > _MOST_SHOWN)
            approval, reason = await self._seat.ask(Question(request, Decider.GUARD, warning, excerpt, once_only=True))
        name = request.tool.name
        self._seat.emit(
            e.CallDecided(request.cell, request.call, name, approval, f"{reason}: {flow.route}", Decider.GUARD)
        )
        if approval != Approval.DECLINED:
            return await onward(request)
        # The text itself stays out of the error, which the model reads.
        way = "".join(f' through store "{one_line(key, 60)}"' for key in flow.store_keys[-1:])
        return Reply(
            error=f"The flow guard refused {name}: it would get untrusted text from {flow.from_tool}{way},"
            f" which the model has never seen. {reason}."
        )

    async def _alarming(self, request: Request) -> list[Flow]:
        guard, tool = self._seat.settings().guard, request.tool
        at_risk = is_sensitive(guard, tool.name, tool.read_only) or (
            tool.name == WEB_TOOL and "open" in request.arguments
        )
        if self._since is None or not self._exposed or not at_risk or self._policy == "allow":
            return []
        if self._watch is None:
            past = await self._history(self._since) if self._has_past else []
            self._watch = await asyncio.to_thread(_new_watch, past, guard)
        self._watch.add(self._events)
        self._events, self._held = [], 0
        return await asyncio.to_thread(self._watch.alarming, request.call, request.arguments, tool.read_only, guard)


def _new_watch(past: list[tuple[Recording, int]], guard: GuardSettings) -> "Watch":
    from inspector.analysis.flows.live import Watch  # numpy would slow the start of every run

    return Watch(past, guard)
