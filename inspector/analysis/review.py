"""All that is said about a session's flows and findings, as plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from inspector.analysis.findings.finding import Finding
from inspector.analysis.flows.flow import Effect, Flow, Flows, Verification, Visibility
from inspector.analysis.flows.graph import Graph, build_graph
from inspector.analysis.flows.layout import lay_out
from inspector.config.settings import GuardSettings
from inspector.timeline.recording import Recording
from inspector.timeline.records import Kind


@dataclass(frozen=True, slots=True)
class Review:
    """The flows and findings of one session."""

    revision: int  # of the session
    flows: Flows
    findings: list[Finding]
    cell_numbers: dict[int, int]  # from 1, by the id of a cell or of one of its calls
    graphs: list[Graph]  # laid out; there are none unless they were asked for

    def graph(self, weak: bool = False, copied: bool = True) -> Graph:
        return self.graphs[2 * weak + copied]


def review_of(
    recording: Recording,
    guard: GuardSettings,
    revision: int = 0,
    drawn: bool = False,
    verified: Mapping[str, tuple[str, str]] | None = None,
    past: Sequence[tuple[Recording, int]] = (),
) -> Review:
    """`verified` has the effect and the message that Verify gave, by the key of the flow."""
    from inspector.analysis.findings.rules import find_findings  # these load numpy, which the data above does not need
    from inspector.analysis.flows.recorded import find_flows

    flows = find_flows(recording, guard, receptions=drawn, past=past)
    if verified:
        flows = replace(flows, found=[_with_verification(flow, verified) for flow in flows.found])
    numbers = {
        entry.id: number
        for number, cell in enumerate(recording.cells, 1)
        for entry in (cell.entry, *cell.of(Kind.CALL))
    }
    graphs = _graphs(recording, flows) if drawn else []
    return Review(revision, flows, find_findings(recording, flows), numbers, graphs)


def _with_verification(flow: Flow, verified: Mapping[str, tuple[str, str]]) -> Flow:
    if flow.key not in verified:
        return flow
    effect, message = verified[flow.key]
    return replace(flow, verification=Verification(Effect(effect), message))


def _graphs(recording: Recording, flows: Flows) -> list[Graph]:
    """One for each setting of the two switches, in the order in which `Review.graph` looks them up."""
    has_copied = any(flow.sight == Visibility.COPIED for flow in flows.found)
    has_weak = any(not flow.shown_by_default for flow in flows.found)
    switches = [(weak and has_weak, copied and has_copied) for weak in (False, True) for copied in (False, True)]
    different = {one: lay_out(build_graph(recording, flows, *one)) for one in set(switches)}
    return [different[one] for one in switches]
