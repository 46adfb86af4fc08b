"""The flow guard: holds a call that would get unseen, untrusted text, or that could carry a secret away."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

from inspector.analysis.egress.destinations import destinations_of
from inspector.analysis.egress.secret_flows import targets_of
from inspector.analysis.flows.flow import Flow
from inspector.analysis.flows.trust import WEB_TOOL, is_sensitive, is_untrusted
from inspector.config.settings import GuardSettings
from inspector.errors import InspectorError
from inspector.gate.approvals import Approvals
from inspector.gate.concerns import SECRET_FLOW, UNSEEN_FLOW, Concern, secret_concern, unseen_concern
from inspector.gate.gate import Onward, Question, SessionContext, Stage
from inspector.gate.secret_watch import History as History
from inspector.gate.secret_watch import SecretWatch, live_source
from inspector.runtime.tool_source import Reply, Request
from inspector.timeline import events as e
from inspector.timeline.json_text import parse_json
from inspector.timeline.recording import Recording
from inspector.timeline.values import Approval, Decider

if TYPE_CHECKING:
    from inspector.analysis.flows.live import LiveFlows

KeepRoutes: TypeAlias = Callable[[str, list[str]], None]
"""Adds routes to a list under [inspector.guard] in the session's configuration."""

_LISTS = {UNSEEN_FLOW: "allowed_flows", SECRET_FLOW: "allowed_secret_flows"}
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


class Guard(Stage):
    """The stage that checks a call's arguments. Until a call could be at risk, it only buffers events."""

    def __init__(
        self,
        seat: SessionContext,
        history: History,
        has_past: bool,
        by_hand: bool = False,
        keep: KeepRoutes | None = None,
    ) -> None:
        self.approvals: Approvals | None = None  # the next stage, whose question its own prompt covers
        self._session_context = seat
        self._history = history
        self._by_hand = by_hand  # a person writes the session's scripts
        self._keep = keep
        self._allowed: dict[tuple[str, str], object] = {}  # for the session: a rule and a route, with their scope
        self._secrets: SecretWatch | None = None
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

    def _policy(self, rule: str) -> str:
        default = "allow" if self._session_context.hosted else "ask"
        return getattr(self._session_context.settings().guard, rule) or default

    async def prepare(self) -> None:
        if self._since and (self._running or self._order_lock.locked()):
            return  # a running cell's calls are known only from the events
        guard = self._session_context.settings().guard
        limit = _MOST_BUFFERED_WITH_WATCH if self._watch else _MOST_BUFFERED
        if self._since and (guard != self._guard or self._buffered_size > limit):
            self._drop_buffer()
        if self._policy(SECRET_FLOW) == "allow":
            self._secrets = None
        elif self._secrets is None:
            self._secrets = SecretWatch(self._history, self._has_past or bool(self._events or self._watch))
        if self._since is None and (self._secrets or self._policy(UNSEEN_FLOW) != "allow"):
            self._since = e.now()
            self._guard = guard
            self._exposed = self._has_past
        if self._secrets and self._secrets.is_full:
            async with self._order_lock:
                await self._secrets.catch_up()

    def observe(self, event: e.Event) -> None:
        if isinstance(event, e.CellStarted):
            self._running.add(event.cell)
        elif isinstance(event, e.CellEnded):
            self._running.discard(event.cell)
        if self._secrets:
            self._secrets.observe(event)
        if self._since is None:
            self._has_past = True
        elif isinstance(event, _WATCHED):
            self._buffer(event)
            self._note_exposure(event)

    async def call(self, request: Request, onward: Onward) -> Reply:
        async with self._order_lock:
            concerns = await self._concerns(request)
        if not concerns:
            return await onward(request)
        concerns = [concern for concern in concerns if not self._is_allowed(concern)] or concerns
        approval, reason = await self._decide(request, concerns, onward)
        name = request.tool.name
        record = self._hidden(f"{reason}: {concerns[0].path}")
        self._session_context.emit(e.CallDecided(request.cell, request.call, name, approval, record, Decider.GUARD))
        if approval != Approval.DECLINED:
            return await onward(request)
        return Reply(error=self._hidden(f"The flow guard refused {name}: {concerns[0].refusal}. {reason}."))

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

    def _hidden(self, text: str) -> str:
        return self._secrets.tracker.hidden(text) if self._secrets else text

    @property
    def _scope(self) -> object:
        return self.approvals.scope if self.approvals else None

    def _unlisted(self, concern: Concern) -> frozenset[str]:
        """Its routes that the configuration does not allow."""
        return concern.routes.difference(getattr(self._session_context.settings().guard, _LISTS[concern.rule]))

    def _is_allowed(self, concern: Concern) -> bool:
        if self._policy(concern.rule) == "deny":
            return not self._unlisted(concern)
        return all(self._is_allowed_for_session(concern.rule, route) for route in self._unlisted(concern))

    def _is_allowed_for_session(self, rule: str, route: str) -> bool:
        return (rule, route) in self._allowed and self._allowed[rule, route] == self._scope

    async def _decide(self, request: Request, concerns: list[Concern], onward: Onward) -> tuple[Approval, str]:
        if all(map(self._is_allowed, concerns)):
            routes = [(concern.rule, route) for concern in concerns for route in concern.routes]
            was_asked = all(self._is_allowed_for_session(*route) for route in routes)
            # An agent could add such a flow to any call, so a lasting rule does not approve an agent's calls.
            if self.approvals and (was_asked or self._by_hand):
                self.approvals.count_as_approved(request)
            return Approval.SESSION, "Allowed earlier for this session" if was_asked else "Allowed by the configuration"
        for concern in concerns:
            if self._policy(concern.rule) == "deny":
                return Approval.DECLINED, f'Denied by {concern.rule} = "deny"'
        return await self._ask(request, concerns, onward)

    async def _ask(self, request: Request, concerns: list[Concern], onward: Onward) -> tuple[Approval, str]:
        risk = await self.approvals.warning_for(request, onward) if self.approvals else None
        if self._secrets:  # the prompt quotes text, and a call that stays on the machine has not caused a search
            async with self._order_lock:
                await self._secrets.catch_up()
        warnings = [f"{concern.warning}." for concern in concerns] + [risk or ""]
        question = Question(
            replace(request, arguments=self._hidden(request.arguments)),
            Decider.GUARD,
            self._hidden(" ".join(warnings).strip()),
            self._hidden(concerns[0].excerpt or "") or None,
            once_only=risk is not None,
            optional=all(concern.optional for concern in concerns),
            routes=tuple(route for concern in concerns for route in sorted(concern.routes)),
            rules=tuple(concern.rule for concern in concerns),
        )
        approval, reason = await self._session_context.ask(question)
        if approval == Approval.DECLINED:
            return approval, reason
        if approval == Approval.UNASKED:
            return Approval.ONCE, reason
        if self.approvals:
            self.approvals.count_as_approved(request, risk)
        if approval == Approval.ONCE or question.once_only:
            return Approval.ONCE, reason
        self._allowed |= {(concern.rule, route): self._scope for concern in concerns for route in concern.routes}
        if approval == Approval.ALWAYS:
            reason = self._keep_routes(request, concerns) or reason
        return Approval.SESSION, reason

    def _keep_routes(self, request: Request, concerns: list[Concern]) -> str | None:
        """Gives another reason to record if they could not be saved."""
        try:
            if not self._keep:
                raise InspectorError("This session has no configuration file.")
            for concern in concerns:
                self._keep(_LISTS[concern.rule], sorted(concern.routes))
        except InspectorError as error:
            text = f"The flow is allowed for this session only, since the choice could not be saved. {error}"
            self._session_context.emit(e.ProblemNoted(f"{request.call}/unsaved", request.cell, text))
            return "Allowed for this session by the user"
        return None

    async def _concerns(self, request: Request) -> list[Concern]:
        """That about a secret comes first, so that a prompt quotes no excerpt beside one."""
        if self._since is None:
            return []
        guard = self._session_context.settings().guard
        tool = request.tool
        opens_page = tool.name == WEB_TOOL and "open" in request.arguments
        is_at_risk = self._exposed and (opens_page or is_sensitive(guard, tool.name, tool.read_only))
        is_at_risk = is_at_risk and self._policy(UNSEEN_FLOW) != "allow"
        secrets = self._secrets
        destinations = destinations_of(tool.name, parse_json(request.arguments)) if secrets else []
        if secrets and destinations:
            await secrets.catch_up()
        may_carry_secret = secrets and destinations and secrets.tracker.knows_any
        flows = await self._flows(request, guard) if is_at_risk or may_carry_secret else []

        concerns = []
        if secrets and destinations:
            source_of = partial(live_source, self._watch)
            found = secrets.tracker.flows_into(tool.name, request.arguments, destinations, flows, source_of)
            if found:
                targets = [self._hidden(target) for target in targets_of(tool.name, destinations)]
                concerns.append(secret_concern(found, targets, guard))
        alarming = [flow for flow in flows if flow.alarming and is_at_risk]
        if alarming:
            concerns.append(unseen_concern(alarming, guard, self._by_hand))
        return concerns

    async def _flows(self, request: Request, guard: GuardSettings) -> list[Flow]:
        assert self._since is not None
        if self._watch is None:
            past = await self._history(self._since) if self._has_past else []
            self._watch = await asyncio.to_thread(_new_watch, past, guard)
        self._watch.add(self._events)
        self._events = []
        self._buffered_size = 0
        read_only = request.tool.read_only
        return await asyncio.to_thread(self._watch.flows, request.call, request.arguments, read_only, guard)


def _new_watch(past: list[tuple[Recording, int]], guard: GuardSettings) -> "LiveFlows":
    from inspector.analysis.flows.live import LiveFlows  # numpy would slow the start of every run

    return LiveFlows(past, guard)
