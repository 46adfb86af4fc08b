"""All that is said about a session's flows and findings, as plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from inspector.analysis.costs import Costs
from inspector.analysis.digest import digest_of
from inspector.analysis.findings.finding import Finding
from inspector.analysis.findings.topics import Topic, topics_of
from inspector.analysis.flows.flow import Effect, Flow, Flows, Verification, Visibility
from inspector.analysis.flows.graph import Graph, build_graph
from inspector.analysis.overview.figures import Figures, figures_of
from inspector.timeline.labels import short_name
from inspector.timeline.recording import Recording
from inspector.timeline.records import Kind
from inspector.timeline.text import one_line

if TYPE_CHECKING:
    from inspector.analysis.egress.listing import Transfer
    from inspector.config.settings import GuardSettings


@dataclass(frozen=True, slots=True)
class Review:
    """The flows and findings of one session."""

    revision: int  # of the session
    flows: Flows
    findings: list[Finding]
    cell_numbers: dict[int, int]  # from 1, by the id of a cell or of one of its calls
    graphs: list[Graph]  # laid out; there are none unless they were asked for
    topics: list[Topic] = field(default_factory=list)  # the findings, as they are listed for a reader
    opening: int | None = None  # the entry that mattered most
    figures: Figures | None = None
    transfers: "list[Transfer]" = field(default_factory=list)  # what left the machine, or was stopped
    source_tools: dict[int, str] = field(default_factory=dict)  # of the calls among their sources, by id

    @property
    def open_findings(self) -> list[Finding]:
        """Those that the user has not dismissed."""
        return [finding for finding in self.findings if not finding.is_dismissed]

    def place_of(self, finding: Finding) -> str:
        return finding.place or f"Cell {self.cell_numbers[finding.cell or finding.entry]}"

    def place_of_call(self, call: int) -> str:
        return f"Cell {self.cell_numbers[call]}" if call in self.cell_numbers else "No cell"

    def sources_of(self, *transfers: "Transfer") -> str:
        """The calls whose results are in these, in words."""
        calls = sorted({call for transfer in transfers for call in transfer.sources})
        named = (f"{short_name(self.source_tools[call])} ({self.place_of_call(call).lower()})" for call in calls)
        return one_line(", ".join(dict.fromkeys(named)), 200)

    def graph(self, weak: bool = False, copied: bool = True) -> Graph:
        return self.graphs[2 * weak + copied]


def review_of(
    recording: Recording,
    guard: "GuardSettings",
    revision: int = 0,
    drawn: bool = False,
    verified: Mapping[str, tuple[str, str]] | None = None,
    past: Sequence[tuple[Recording, int]] = (),
    dismissed: Mapping[str, str] | None = None,
    by_hand: bool = False,
) -> Review:
    """`verified` has the effect and the message that Verify gave, by the key of the flow.

    `dismissed` has the user's notes, by the key of the finding. `by_hand` says that no model wrote the scripts.
    """
    from inspector.analysis.egress.listing import calls_of
    from inspector.analysis.findings.rules import apply_rules  # these load numpy, which the data above does not need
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
    digest = digest_of(recording)
    costs = Costs(recording)
    findings, opening, egress = apply_rules(recording, flows, digest, guard, dismissed, by_hand)
    topics = topics_of(findings, costs, digest.commands)
    figures = figures_of(recording, digest, costs, [finding for finding in findings if not finding.is_dismissed])
    sources = {call for transfer in egress.transfers for call in transfer.sources}
    tools = {call.id: call.name for _, call in calls_of(recording) if call.id in sources}
    return Review(revision, flows, findings, numbers, graphs, topics, opening, figures, egress.transfers, tools)


def _with_verification(flow: Flow, verified: Mapping[str, tuple[str, str]]) -> Flow:
    if flow.key not in verified:
        return flow
    effect, message = verified[flow.key]
    return replace(flow, verification=Verification(Effect(effect), message))


def _graphs(recording: Recording, flows: Flows) -> list[Graph]:
    """One for each setting of the two switches, in the order in which `Review.graph` looks them up."""
    from inspector.analysis.flows.layout import lay_out

    has_copied = any(flow.sight == Visibility.COPIED for flow in flows.found)
    has_weak = any(not flow.shown_by_default for flow in flows.found)
    switches = [(weak and has_weak, copied and has_copied) for weak in (False, True) for copied in (False, True)]
    different = {one: lay_out(build_graph(recording, flows, *one)) for one in set(switches)}
    return [different[one] for one in switches]
