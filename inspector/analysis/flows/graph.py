"""A session's flows as a graph of calls, store keys and what the model received. What has no flow is left out."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import pairwise

from inspector.analysis.flows.flow import Flow, Flows, Reception, StoreStop, Visibility
from inspector.timeline.labels import short_name
from inspector.timeline.recording import Recording
from inspector.timeline.records import Entry, Kind
from inspector.timeline.text import count, one_line
from inspector.timeline.values import Evidence, load_items

NODE_WIDTH = 200.0
NODE_HEIGHT = 42.0
_MOST_ALIKE = 3  # more calls that differ in nothing that the graph shows become one node


class Role(StrEnum):
    CALL = "call"
    STORE = "store"
    MODEL = "model"  # something that the model received
    OUTSIDE = "outside"  # on a map: all that is not this machine


@dataclass(frozen=True, slots=True)
class Node:
    id: int
    entries: tuple[int, ...]  # the first is `id`
    role: Role
    title: str
    detail: str
    cell: int | None  # counted from 1
    at: int
    untrusted: bool = False
    sensitive: bool = False
    alarming: bool = False
    x: float = 0  # of its top left corner
    y: float = 0
    width: float = NODE_WIDTH
    height: float = NODE_HEIGHT
    members: tuple[str, ...] = ()  # on a map: its tools, keys or destinations


@dataclass(frozen=True, slots=True)
class Edge:
    source: int
    target: int
    flows: tuple[int, ...]  # places in `Flows.found`, the gravest first; none if it only leads to the model
    sight: Visibility
    weak: bool
    alarming: bool
    points: tuple[tuple[float, float], ...] = ()  # a start, then three for each cubic Bézier curve
    calls: tuple[int, ...] = ()  # on a map: those that sent something outside, in place of flows
    label: str = ""  # on a map: how many flows or calls it stands for
    label_at: tuple[float, float] = (0, 0)

    @property
    def weight(self) -> int:
        return len(self.calls or self.flows)


@dataclass(frozen=True, slots=True)
class Graph:
    nodes: list[Node]
    edges: list[Edge]
    width: float = 0
    height: float = 0
    boundary: float = 0  # what the model received lies left of this, and the rest right
    is_map: bool = False  # its nodes are tools and places, not single calls

    def edges_of(self, part: Node | Edge | None) -> list[Edge]:
        """An edge itself, those that meet a node, or all."""
        if isinstance(part, Edge):
            return [part]
        return [edge for edge in self.edges if not part or part.id in (edge.source, edge.target)]

    def describe(self, edge: Edge) -> str:
        """An edge of a map, in two lines."""
        titles = {node.id: node.title for node in self.nodes}
        size = count(edge.weight, "call" if edge.calls else "flow")
        if edge.weak:
            kind = "stopped" if edge.calls else "weak"
        elif edge.calls and edge.alarming:
            kind = "with a secret"
        elif edge.sight == Visibility.UNSEEN:
            kind = "unseen, untrusted to sensitive" if edge.alarming else "never seen by the model"
        else:
            kind = "with nothing known to be unseen" if edge.calls else "seen by the model"
        return f"{titles[edge.source]} → {titles[edge.target]}\n{size}, {kind}"

    def lineage(self, node: int, upward: bool = True, downward: bool = True) -> set[int]:
        """A node with its ancestors and descendants."""
        found = {node}
        for wanted, forward in ((upward, False), (downward, True)):
            onward = defaultdict(list)
            for edge in self.edges if wanted else ():
                onward[edge.source if forward else edge.target].append(edge.target if forward else edge.source)
            reached = {node}
            waiting = [node]
            while waiting:
                new = set(onward[waiting.pop()]) - reached
                reached |= new
                waiting += new
            found |= reached
        return found

    def only(self, nodes: set[int]) -> "Graph":
        """It needs laying out again."""
        edges = [edge for edge in self.edges if edge.source in nodes and edge.target in nodes]
        return Graph([node for node in self.nodes if node.id in nodes], edges)


def gravity(flow: Flow) -> tuple[bool, bool, bool, int]:
    return flow.alarming, flow.strong, flow.sight == Visibility.UNSEEN, len(flow.text)


def chosen_flows(flows: Flows, weak: bool, copied: bool) -> dict[int, Flow]:
    """Those that the two switches show, by their places."""
    return {
        number: flow
        for number, flow in enumerate(flows.found)
        if (copied if flow.sight == Visibility.COPIED else flow.strong or weak)
    }


def build_graph(recording: Recording, flows: Flows, weak: bool = False, copied: bool = True) -> Graph:
    """Without positions: `layout.lay_out` adds them."""
    chosen = chosen_flows(flows, weak, copied)
    links: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
    for number, flow in chosen.items():
        by_model = (
            [flow.seen_in] if flow.sight == Visibility.COPIED and flow.seen_in not in (None, flow.from_call) else []
        )
        for link in pairwise([*_way(flow.from_call, flow.stops), *filter(None, by_model), flow.to_call]):
            links[link].append(number)
    nodes = _nodes(recording, {end for link in links for end in link}, chosen.values())
    for reception in flows.receptions:
        if to_model := _link_to_model(reception, nodes):
            links.setdefault(to_model, [])
    same = _alike(nodes, links)
    members = defaultdict(list)
    merged: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
    for node in nodes:
        members[same[node]].append(node)
    for (source, target), numbers in links.items():
        merged[same[source], same[target]] += numbers
    return Graph(
        [_standing_for(nodes[first], entries) for first, entries in members.items()],
        [_edge(link, numbers, flows.found) for link, numbers in merged.items() if link[0] != link[1]],
    )


def _way(call: int, stops: Iterable[StoreStop]) -> list[int]:
    return [call, *(stop.write for stop in stops)]


def _link_to_model(reception: Reception, nodes: Mapping[int, Node]) -> tuple[int, int] | None:
    last = [node for node in _way(reception.call, reception.stops) if node in nodes][-1:]
    return (last[0], reception.received) if last and reception.received in nodes else None


def _edge(link: tuple[int, int], numbers: list[int], found: list[Flow]) -> Edge:
    numbers = sorted(numbers, key=lambda number: gravity(found[number]), reverse=True)
    if not numbers:
        return Edge(*link, (), Visibility.SEEN, weak=False, alarming=False)
    chief = found[numbers[0]]
    return Edge(*link, tuple(numbers), chief.sight, not chief.shown_by_default, chief.alarming)


def _nodes(recording: Recording, wanted: set[int], flows: Iterable[Flow]) -> dict[int, Node]:
    """With all that the model received from their cells, which shows how little that may be."""
    nodes = {entry.id: _node(recording, entry, None) for entry in recording.top_level if entry.id in wanted}
    for number, cell in enumerate(recording.cells, 1):
        if some := [child for child in cell.children if child.id in wanted]:
            answers = [answer for answer in cell.answers if answer.size]
            nodes |= {entry.id: _node(recording, entry, number) for entry in (*some, *answers[-1:])}
    for flow in flows:
        if flow.untrusted:
            nodes[flow.from_call] = replace(nodes[flow.from_call], untrusted=True)
        if flow.sensitive:
            nodes[flow.to_call] = replace(nodes[flow.to_call], sensitive=True)
        for node in (*_way(flow.from_call, flow.stops), flow.to_call) if flow.alarming else ():
            nodes[node] = replace(nodes[node], alarming=True)
    return dict(sorted(nodes.items(), key=lambda item: item[1].at))


def _node(recording: Recording, entry: Entry, cell: int | None) -> Node:
    role = Role.MODEL
    title = "notified"
    detail = entry.label
    if entry.kind == Kind.CALL:
        role = Role.MODEL if entry.direct else Role.CALL
        title = short_name(entry.name)
        detail = "(inferred) " * (entry.evidence == Evidence.INFERRED) + detail
    elif entry.kind == Kind.STORE_WRITE:
        role = Role.STORE
        title = entry.name
    elif entry.kind == Kind.CELL:  # only its script tells of the write
        role = Role.STORE
        title = "store"
    elif entry.kind == Kind.ANSWER:
        items = load_items(recording.texts[entry.body.id]) if entry.body else []
        title = "output"
        detail = " ".join(item.value[:200] if item.kind == "text" else f"[{item.kind}]" for item in items[:9])
    return Node(entry.id, (entry.id,), role, one_line(title, 60), one_line(detail, 120), cell, entry.at)


def _alike(nodes: Mapping[int, Node], links: Iterable[tuple[int, int]]) -> dict[int, int]:
    """For each node, the one that stands for it. The calls of a loop are one, with those that they each feed."""
    sources = defaultdict(list)
    for source, target in links:
        sources[target].append(source)
    kinds: dict[object, list[int]] = {}
    first = {node: node for node in nodes}
    for node in nodes.values():
        if node.role != Role.MODEL:
            fed_by = frozenset(first[source] for source in sources[node.id])
            copied = any(nodes[source].role == Role.MODEL for source in fed_by)
            kind = node.role, node.title, None if copied else node.cell, node.alarming, fed_by
            kinds.setdefault(kind, []).append(node.id)
            first[node.id] = kinds[kind][0]
    same = {node: node for node in nodes}
    return same | {node: alike[0] for alike in kinds.values() if len(alike) > _MOST_ALIKE for node in alike}


def _standing_for(node: Node, entries: list[int]) -> Node:
    return node if len(entries) == 1 else replace(node, entries=tuple(entries), title=f"{node.title} ×{len(entries):,}")
