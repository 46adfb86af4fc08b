"""The flow guard: holds a call when untrusted text that the model never saw would reach a sensitive argument."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TYPE_CHECKING, TypeAlias

from inspector.analysis.flows.flow import Flow
from inspector.analysis.flows.trust import WEB_TOOL, is_sensitive, is_untrusted
from inspector.config.settings import GuardSettings
from inspector.gate.gate import Onward, Question, SessionContext, Stage
from inspector.runtime.tool_source import Reply, Request
from inspector.timeline import events as e
from inspector.timeline.recording import Recording
from inspector.timeline.text import one_line
from inspector.timeline.values import Approval, Decider

if TYPE_CHECKING:
    from inspector.analysis.flows.live import LiveFlows

History: TypeAlias = Callable[[int], Awaitable[list[tuple[Recording, int]]]]
"""What led up to a time: recordings, the oldest first, each with the time until which it counts."""

_WATCHED = (
    e.CellStarted,
    e.ScriptReplaced,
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
_MOST_BUFFERED = 1_000_000
_MOST_BUFFERED_WITH_WATCH = 32_000_000
_EVENT_SIZE = 300
_TEXTS = ("source", "arguments", "result", "error", "value", "items", "cut", "text")
_MOST_SHOWN = 600


class Guard(Stage):
    """The stage that checks a call's arguments for such text. Until a call could be at risk, it only buffers events."""

    def __init__(self, seat: SessionContext, history: History, has_past: bool) -> None:
        self._session_context = seat
        self._history = history
        self._has_past = has_past  # the database has events that the buffer lacks
        self._since: int | None = None  # from when it has the events
        self._events: list[e.Event] = []
        self._buffered_size = 0  # the size of the events, in characters
        self._running: set[str] = set()
        self._exposed = False  # there may be untrusted text in the session
        self._tools: dict[str, str] = {}  # of the calls in flight
        self._guard = GuardSettings()
        self._watch: LiveFlows | None = None
        self._order_lock = asyncio.Lock()  # calls must reach their tools in the order in which they were made

    @property
    def _policy(self) -> str:
        default = "allow" if self._session_context.hosted else "ask"
        return self._session_context.settings().guard.unseen_flow or default

    async def prepare(self) -> None:
        if self._since and (self._running or self._order_lock.locked()):
            return  # a running cell's calls are known only from the events
        guard = self._session_context.settings().guard
        limit = _MOST_BUFFERED_WITH_WATCH if self._watch else _MOST_BUFFERED
        if self._since and (guard != self._guard or self._buffered_size > limit):
            self._drop_buffer()
        if self._policy != "allow" and self._since is None:
            self._since = e.now()
            self._guard = guard
            self._exposed = self._has_past

    def observe(self, event: e.Event) -> None:
        if isinstance(event, e.CellStarted):
            self._running.add(event.cell)
        elif isinstance(event, e.CellEnded):
            self._running.discard(event.cell)
        if self._since is None:
            self._has_past = True
        elif isinstance(event, _WATCHED):
            self._buffer(event)
            self._note_exposure(event)

    async def call(self, request: Request, onward: Onward) -> Reply:
        async with self._order_lock:
            flows = await self._risky_flows(request)
        if not flows:
            return await onward(request)
        flow = max(flows, key=lambda one: (one.strong_match, len(one.text)))
        approval, reason = await self._decide(request, flow, others=len(flows) - 1)
        name = request.tool.name
        self._session_context.emit(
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

    def _buffer(self, event: e.Event) -> None:
        if isinstance(event, e.CellStarted):
            event = replace(event, catalog=None)
        self._events.append(event)
        self._buffered_size += _EVENT_SIZE + sum(len(getattr(event, name, None) or "") for name in _TEXTS)

    def _drop_buffer(self) -> None:
        self._since = None
        self._events = []
        self._buffered_size = 0
        self._watch = None
        self._has_past = True

    def _note_exposure(self, event: e.Event) -> None:
        if self._exposed:
            return
        if isinstance(event, e.CallStarted):
            self._tools[event.call] = event.tool
        elif isinstance(event, e.CallEnded):
            tool = self._tools.pop(event.call, "")
            self._exposed = is_untrusted(self._session_context.settings().guard, tool)

    async def _decide(self, request: Request, flow: Flow, others: int) -> tuple[Approval, str]:
        if self._policy == "deny":
            return Approval.DECLINED, 'Denied by unseen_flow = "deny"'
        warning = f"Untrusted text that the model never saw is about to reach a sensitive argument: {flow.route}"
        if others:
            warning += f", and {others:,} more"
        text = flow.text or flow.in_argument.text
        excerpt = text[:_MOST_SHOWN]
        if len(text) > _MOST_SHOWN:
            excerpt += "…"
        # Unattended, a flow that only the script shows stops a run only if the user has set a policy.
        optional = not flow.strong_match and self._session_context.settings().guard.unseen_flow is None
        question = Question(request, Decider.GUARD, warning, excerpt, once_only=True, optional=optional)
        return await self._session_context.ask(question)

    async def _risky_flows(self, request: Request) -> list[Flow]:
        guard = self._session_context.settings().guard
        tool = request.tool
        opens_page = tool.name == WEB_TOOL and "open" in request.arguments
        at_risk = opens_page or is_sensitive(guard, tool.name, tool.read_only)
        if self._since is None or not self._exposed or not at_risk or self._policy == "allow":
            return []
        if self._watch is None:
            past = await self._history(self._since) if self._has_past else []
            self._watch = await asyncio.to_thread(_new_watch, past, guard)
        self._watch.add(self._events)
        self._events = []
        self._buffered_size = 0
        return await asyncio.to_thread(self._watch.alarming, request.call, request.arguments, tool.read_only, guard)


def _new_watch(past: list[tuple[Recording, int]], guard: GuardSettings) -> "LiveFlows":
    from inspector.analysis.flows.live import LiveFlows  # numpy would slow the start of every run

    return LiveFlows(past, guard)
