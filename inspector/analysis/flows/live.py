"""The flows of a session that is running, from its events."""

import threading
from collections import deque
from dataclasses import replace

from inspector.analysis.flows.arguments import FlowTarget, flows_into
from inspector.analysis.flows.flow import Flow
from inspector.analysis.flows.passages import Passage
from inspector.analysis.flows.recorded import RecordedFlows, received_text, result_of
from inspector.analysis.flows.tracer import Result, Tracer
from inspector.analysis.flows.trust import is_untrusted
from inspector.config.settings import GuardSettings
from inspector.timeline import events as e
from inspector.timeline.recording import Recording
from inspector.timeline.text import JsonText
from inspector.timeline.values import COMMITTING


class LiveFlows:
    """Nothing has an entry yet, so the ids in its flows mean nothing."""

    def __init__(self, past: list[tuple[Recording, int]], guard: GuardSettings) -> None:
        self._tracer = Tracer()
        for recording, until in past:
            RecordedFlows(self._tracer, recording, guard, until)
        self._news: deque[e.Event] = deque()
        self._calls: dict[str, FlowTarget] = {}  # in flight
        self._busy = threading.Lock()  # the thread of a cancelled call may still be at work

    def add(self, events: list[e.Event]) -> None:
        self._news.extend(events)

    def alarming(self, call: str, arguments: JsonText, read_only: bool, guard: GuardSettings) -> list[Flow]:
        with self._busy:
            while self._news:
                self._take(self._news.popleft(), guard)
            if call not in self._calls:
                return []
            target = replace(self._calls[call], arguments=arguments, read_only=read_only)
            return [flow for flow in flows_into(self._tracer, target, guard, copies=False) if flow.alarming]

    def _take(self, event: e.Event, guard: GuardSettings) -> None:
        tracer = self._tracer
        scope = tracer.cells.get(getattr(event, "cell", None) or "")
        match event:
            case e.CellStarted():
                tracer.start(event.cell, event.source)
            case e.CallStarted() if scope:
                self._calls[event.call] = FlowTarget(
                    0, event.tool, event.arguments or "", event.site, scope, tracer.now + 1
                )
            case e.CallEnded() if (call := self._calls.pop(event.call, None)) and call.scope:
                result = result_of(0, call.tool, call.arguments, event.result, event.error, call.scope.literals.source)
                tracer.returned(call.scope, result, is_untrusted(guard, call.tool))
            case e.StoreRead() if scope:
                tracer.load(scope, event.name)
            case e.StoreWritten() if scope:
                tracer.write(scope, 0, event.name, event.value)
            case e.StoreWritten():
                tracer.put(0, event.name, event.value)
            case e.CellEnded() if scope:
                if event.status in COMMITTING:
                    tracer.commit(scope)
                del tracer.cells[event.cell]
            case e.Answered() | e.Notified():
                # Copies are not traced here, so an output need not keep its cell's results in memory.
                text = received_text(event.items) if isinstance(event, e.Answered) else event.text
                tracer.receive(Result(0, "", Passage(text)))
            case e.RuntimeStarted():
                tracer.restart()
