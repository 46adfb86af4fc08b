"""The flows of a session that is running, from its events."""

import threading
from collections import deque
from dataclasses import replace
from itertools import count

from inspector.analysis.flows.arguments import FlowTarget, result_of
from inspector.analysis.flows.flow import Flow
from inspector.analysis.flows.passages import Passage
from inspector.analysis.flows.recorded import RecordedFlows, received_text
from inspector.analysis.flows.scripts.cells import MadeCall
from inspector.analysis.flows.sources import sources_of
from inspector.analysis.flows.tracer import CellScope, Result, Tracer
from inspector.analysis.flows.trust import is_untrusted
from inspector.config.settings import GuardSettings
from inspector.timeline import events as e
from inspector.timeline.recording import Recording
from inspector.timeline.text import JsonText
from inspector.timeline.values import COMMITTING, Dialect


class LiveFlows:
    """Nothing has an entry yet, so calls are numbered from -1 down, and other ids in its flows mean nothing."""

    def __init__(self, past: list[tuple[Recording, int]], guard: GuardSettings) -> None:
        self._tracer = Tracer()
        for recording, until in past:
            RecordedFlows(self._tracer, recording, guard, until)
        self._news: deque[e.Event] = deque()
        self._calls: dict[str, FlowTarget] = {}  # in flight
        self._ids = count(-1, -1)
        self._busy = threading.Lock()  # the thread of a cancelled call may still be at work

    def add(self, events: list[e.Event]) -> None:
        self._news.extend(events)

    def alarming(self, call: str, arguments: JsonText, read_only: bool, guard: GuardSettings) -> list[Flow]:
        return [flow for flow in self.flows(call, arguments, read_only, guard) if flow.alarming]

    def source(self, flow: Flow) -> MadeCall | None:
        """The call that a flow starts from, with its arguments and its result."""
        return self._tracer.scripts.calls.get(flow.from_call)

    def flows(self, call: str, arguments: JsonText, read_only: bool, guard: GuardSettings) -> list[Flow]:
        """Every flow into a call that is in flight, but for text that the model copied."""
        with self._busy:
            while self._news:
                self._take(self._news.popleft(), guard)
            if call not in self._calls:
                return []
            target = replace(self._calls[call], arguments=arguments, read_only=read_only)
            return sources_of(self._tracer, target, guard, copies=False)

    def _start(self, cell: str, source: str, dialect: Dialect) -> None:
        self._tracer.start(cell, source).script = self._tracer.scripts.start(0, source, dialect)

    def _called(self, event: e.CallStarted, scope: CellScope) -> None:
        tracer = self._tracer
        made = MadeCall(next(self._ids), event.tool, event.arguments, event.site, tracer.now)
        if scope.script:
            tracer.scripts.called(scope.script, made)
        target = FlowTarget(made.id, event.tool, event.arguments or "", event.site, scope, tracer.now + 1, made=made)
        self._calls[event.call] = target
        tracer.note_files(target)

    def _take(self, event: e.Event, guard: GuardSettings) -> None:
        tracer = self._tracer
        scope = tracer.cells.get(getattr(event, "cell", None) or "")
        match event:
            case e.CellStarted():
                self._start(event.cell, event.source, Dialect(event.dialect))
            case e.ScriptReplaced() if scope and scope.script:
                self._start(event.cell, event.source, scope.script.dialect)
            case e.CallStarted() if scope:
                self._called(event, scope)
            case e.CallEnded() if (call := self._calls.pop(event.call, None)) and call.scope:
                script = call.scope.literals.source
                result = result_of(call.call, call.tool, call.arguments, event.result, event.error, script)
                tracer.returned(call.scope, result, is_untrusted(guard, call.tool))
                if call.made:
                    call.made.ended_at = tracer.now
                    call.made.result = event.result
                    call.made.error = event.error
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
