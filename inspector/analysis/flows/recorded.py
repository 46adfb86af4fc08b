"""The flows of a recorded session. An imported one must have been rebuilt, or its store is unknown."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from inspector.analysis.flows.arguments import STRONG, FlowTarget, result_of
from inspector.analysis.flows.flow import Flow, Flows, Reception
from inspector.analysis.flows.literals import Literals
from inspector.analysis.flows.passages import weight
from inspector.analysis.flows.scripts.cells import MadeCall, ScriptCell
from inspector.analysis.flows.sources import sources_of
from inspector.analysis.flows.tracer import CellScope, PassedText, Tracer
from inspector.analysis.flows.trust import is_untrusted, read_only_tools
from inspector.config.settings import GuardSettings
from inspector.timeline.recording import RecordedCell, Recording
from inspector.timeline.records import Entry, Kind, Payload
from inspector.timeline.text import JsonText
from inspector.timeline.values import COMMITTING, Evidence, Outcome, Verdict, load_items

_LOAD = re.compile(r"""\bload\b(?:\(["']([^"'\\]+)["']\))?""")


def find_flows(
    recording: Recording,
    guard: GuardSettings,
    receptions: bool = False,
    past: Sequence[tuple[Recording, int]] = (),
    scripts: bool = True,
) -> Flows:
    """Only a graph needs the receptions. `past` has the sessions that it was forked from, each up to a time.

    Without `scripts`, only text is matched.
    """
    tracer = Tracer()
    _recall(tracer, past, guard)
    walk = RecordedFlows(tracer, recording, guard, scripts=scripts)
    found = [flow for target in walk.targets for flow in sources_of(tracer, target, guard)]
    calls = [call for cell in recording.cells for call in cell.calls]
    calls += [call for call in recording.of(Kind.CALL) if not call.direct]
    writes = [child for cell in recording.cells for child in cell.children if child.kind == Kind.STORE_WRITE]
    writes = [write for write in writes + recording.of(Kind.STORE_WRITE) if not write.removed]
    return Flows(
        found,
        list(_receptions(tracer, recording, walk.outputs, found)) if receptions else [],
        len(calls),
        [call.id for call in calls if not _is_known(call)],
        sum(write.body is None for write in writes),
    )


def _recall(tracer: Tracer, past: Sequence[tuple[Recording, int]], guard: GuardSettings) -> None:
    """What the model read before a fork counts as seen. It has no entry here, and no flow starts from it."""
    earlier = Tracer()
    for recording, until in past:
        RecordedFlows(earlier, recording, guard, until, scripts=False)
    nowhere = CellScope(Literals(""), 0, {})
    for held in earlier.received.held:
        tracer.receive(PassedText(0, None, held.origin.passage, nowhere, 0))


def _is_replayed(cell: RecordedCell) -> bool:
    """Then what it loaded and stored is on record."""
    return cell.ran_here or cell.entry.verdict == Verdict.SAME


def _order_made(target: FlowTarget) -> tuple[int, int]:
    if target.scope and target.made:
        return target.scope.started, target.made.order
    return target.at, 0


def _is_known(call: Entry) -> bool:
    ended = call.result or call.error or call.status in (Outcome.CANCELLED, Outcome.PENDING)
    return bool(ended and call.body and call.cell and not call.partial)


def _receptions(
    tracer: Tracer, recording: Recording, outputs: list[tuple[int, PassedText]], found: list[Flow]
) -> Iterator[Reception]:
    calls = {call for flow in found for call in (flow.from_call, flow.to_call)}
    cells = {cell.entry.id for cell in recording.cells if any(child.id in calls for child in cell.children)}
    for output in (output for cell, output in outputs if cell in cells):
        letters = output.passage.letters.part(0, output.passage.sections[0].end)
        strands = (strand for strand in tracer.behind(output, letters) if strand.result.call in calls)
        yield from dict.fromkeys(
            Reception(strand.result.call, strand.stops, output.entry)
            for strand in strands
            if weight(letters.symbols[strand.start : strand.end]) - strand.spelt.count(1) >= STRONG
        )


def received_text(items: JsonText) -> str:
    return "\n".join(item.value for item in load_items(items) if item.kind == "text")


class RecordedFlows:
    """Tells a tracer what happened in a recording before some time, in order."""

    def __init__(
        self, tracer: Tracer, recording: Recording, guard: GuardSettings, until: int | None = None, scripts: bool = True
    ) -> None:
        self._tracer = tracer
        self._recording = recording
        self._guard = guard
        self._scripts = scripts
        self.targets: list[FlowTarget] = []
        self.outputs: list[tuple[int, PassedText]] = []  # with the id of their cell
        for at, happen in sorted(self._happenings(), key=lambda happening: happening[0]):
            if until is None or at < until:
                happen()
        for target in sorted(self.targets, key=_order_made):
            tracer.note_files(target)

    def _text(self, payload: Payload | None) -> str | None:
        return self._recording.texts[payload.id] if payload else None

    def _happenings(self) -> Iterator[tuple[int, Callable[[], object]]]:
        tracer = self._tracer
        for entry in self._recording.top_level:
            if entry.kind == Kind.RESTART:
                yield entry.at, tracer.restart
            elif entry.kind == Kind.STORE_WRITE:
                yield entry.at, partial(tracer.put, entry.id, entry.name, self._text(entry.body))
            elif entry.kind == Kind.MESSAGE:
                yield entry.at, partial(tracer.tell, self._text(entry.body) or "")
            elif entry.kind == Kind.CALL:
                if entry.direct:
                    yield entry.at, partial(tracer.tell, self._text(entry.body) or "")
                    yield entry.at, partial(self._called, None, entry)
                yield entry.ended_at or entry.at, partial(self._returned, entry.candidates or (), entry)
        for cell in self._recording.cells:
            yield from self._in_cell(cell)

    def _in_cell(self, cell: RecordedCell) -> Iterator[tuple[int, Callable[[], object]]]:
        start = cell.entry.at
        committed_at = cell.entry.ended_at
        yield start, partial(self._started, cell)
        last = start
        # At one instant, a result comes before what the script did with it.
        for call in cell.calls:
            if call.ended_at and call.ended_at > call.at:
                yield max(call.ended_at, start), partial(self._returned, [cell.entry.key], call)
        for child in cell.children:
            at = max(child.at, start)
            if child.kind == Kind.CALL:
                yield at, partial(self._called, cell, child)
                if child.ended_at and child.ended_at <= child.at:
                    yield at, partial(self._returned, [cell.entry.key], child)
            elif child.kind in (Kind.STORE_READ, Kind.STORE_WRITE, Kind.ANSWER, Kind.NOTIFICATION):
                yield at, partial(self._did, cell, child)
            if child.kind == Kind.STORE_WRITE:
                committed_at = child.committed_at or committed_at
                last = at
        if cell.entry.status in COMMITTING:
            yield max(committed_at or last, last), lambda: self._tracer.commit(self._scope(cell), _is_replayed(cell))

    def _scope(self, cell: RecordedCell) -> CellScope:
        return self._tracer.cells[cell.entry.key]

    def _started(self, cell: RecordedCell) -> None:
        self._tracer.tell(cell.source)
        scope = self._tracer.start(cell.entry.key, cell.source)
        if self._scripts:
            scope.script = self._script(cell)
        if not _is_replayed(cell) and "load" in cell.source:
            # No replay could tell what it loaded, so its script must.
            keys = _LOAD.findall(cell.source)
            for key in keys if all(keys) else scope.store:
                self._tracer.load(scope, key)

    def _script(self, cell: RecordedCell) -> ScriptCell:
        script = self._tracer.scripts.start(cell.entry.id, cell.source, cell.entry.dialect)
        for order, call in enumerate(cell.calls):
            made = MadeCall(
                call.id,
                call.name,
                self._text(call.body),
                call.site,
                # An import's times are partly made up, so there each call is taken to end before the next.
                made_at=call.at if cell.ran_here else order,
                ended_at=call.ended_at if cell.ran_here else order,
                result=self._text(call.result),
                error=self._text(call.error),
                whole_arguments=not call.body_is_partial,
                whole_result=not (call.result_is_partial or call.reshaped or call.terse),
                inferred=call.evidence == Evidence.INFERRED,
            )
            self._tracer.scripts.called(script, made)
        return script

    def _called(self, cell: RecordedCell | None, call: Entry) -> None:
        arguments = self._text(call.body) or ""
        made = self._tracer.scripts.calls.get(call.id)
        if arguments or made:
            read_only = cell is not None and call.name in read_only_tools(cell.text(cell.entry.catalog))
            scope = self._scope(cell) if cell else None
            at = self._tracer.now + 1
            self.targets.append(FlowTarget(call.id, call.name, arguments, call.site, scope, at, read_only, made))

    def _returned(self, cells: Sequence[str], call: Entry) -> None:
        if not (call.result or call.error):
            return
        scopes = [self._tracer.cells[key] for key in cells if key in self._tracer.cells]
        texts = self._text(call.body) or "", self._text(call.result), self._text(call.error)
        result = result_of(call.id, call.name, *texts, scopes[0].literals.source if scopes else "")
        for scope in scopes:
            self._tracer.returned(scope, result, is_untrusted(self._guard, call.name))
        if call.direct:
            self._tracer.receive(result)

    def _did(self, cell: RecordedCell, entry: Entry) -> None:
        scope = self._scope(cell)
        body = self._text(entry.body)
        if entry.kind == Kind.STORE_READ:
            self._tracer.load(scope, entry.name)
        elif entry.kind == Kind.STORE_WRITE:
            self._tracer.write(scope, entry.id, entry.name, body)
        elif body and (text := received_text(body) if entry.kind == Kind.ANSWER else body):
            output = self._tracer.output(scope, entry.id, text)
            self._tracer.receive(output)
            self.outputs.append((cell.entry.id, output))
