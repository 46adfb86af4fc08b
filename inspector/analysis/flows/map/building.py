"""Adds a session's flows up into a map, with a node for each tool or server, the store, the model and the outside."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from inspector.analysis.egress.listing import Transfer
from inspector.analysis.flows.flow import Flow, FlowKind, Flows, Visibility
from inspector.analysis.flows.graph import Edge, Graph, Node, Role, chosen_flows, gravity
from inspector.timeline.labels import short_name
from inspector.timeline.text import count, one_line

_LONGEST_TITLE = 64  # that of a tool's name
_LONGEST_MEMBER = 40


class _Place(NamedTuple):
    role: Role
    title: str
    is_server: bool = False


_STORE = _Place(Role.STORE, "Store")
_MODEL = _Place(Role.MODEL, "Model")
_OUTSIDE = _Place(Role.OUTSIDE, "Outside")


class _Look(NamedTuple):
    """Flows between two places share an edge only if they are drawn alike."""

    sight: Visibility
    weak: bool = False
    alarming: bool = False


@dataclass(slots=True)
class _Contents:
    """What a node stands for."""

    entries: dict[int, None] = field(default_factory=dict)
    members: Counter[str] = field(default_factory=Counter)
    untrusted: bool = False
    sensitive: bool = False


def build_map(flows: Flows, transfers: Sequence[Transfer] = (), weak: bool = False, copied: bool = True) -> Graph:
    """Without positions: `placing.lay_out_map` adds them."""
    builder = _MapBuilder(flows.found)
    for number, flow in chosen_flows(flows, weak, copied).items():
        builder.add_flow(number, flow)
    builder.add_transfers(transfers)
    return builder.graph()


class _MapBuilder:
    def __init__(self, found: list[Flow]) -> None:
        self._found = found
        self._contents: defaultdict[_Place, _Contents] = defaultdict(_Contents)
        self._edges: defaultdict[tuple[_Place, _Place, _Look], dict[int, None]] = defaultdict(dict)

    def add_flow(self, number: int, flow: Flow) -> None:
        source = self._add_call(flow.from_tool, flow.from_call)
        target = self._add_call(flow.to_tool, flow.to_call)
        self._contents[source].untrusted |= flow.untrusted
        self._contents[target].sensitive |= flow.sensitive
        way = [source]
        if flow.stops:
            way.append(_STORE)
            self._contents[_STORE].entries |= dict.fromkeys(stop.write for stop in flow.stops)
            self._contents[_STORE].members.update(flow.store_keys)
        if flow.sight == Visibility.COPIED:
            way.append(_MODEL)
        links = list(pairwise([*way, target]))
        if flow.sight == Visibility.SEEN:
            links.append((source, _MODEL))
        is_unseen = flow.sight == Visibility.UNSEEN
        look = _Look(Visibility.UNSEEN if is_unseen else Visibility.SEEN, not flow.shown_by_default, flow.alarming)
        if not is_unseen:
            self._contents[_MODEL].entries |= dict.fromkeys(filter(None, [flow.seen_in]))
        for link in links:
            self._edges[*link, look][number] = None

    def add_transfers(self, transfers: Sequence[Transfer]) -> None:
        """What a call sends counts as unseen if any value in its arguments is."""
        values = [flow for flow in self._found if flow.strong and flow.kind == FlowKind.VALUE]
        unseen = {flow.to_call for flow in values if flow.sight == Visibility.UNSEEN}
        reached = {transfer.destination for transfer in transfers if transfer.allowed}
        for transfer in transfers:
            if transfer.allowed is None:
                continue
            sender = self._add_call(transfer.tool, transfer.call)
            mark = "" if transfer.destination in reached else "⊘ "
            self._contents[_OUTSIDE].members[mark + transfer.destination] += 1
            look = _Look(Visibility.UNSEEN if transfer.call in unseen else Visibility.SEEN)
            if transfer.has_secret:
                look = _Look(Visibility.UNSEEN, alarming=True)
            if not transfer.allowed:
                look = _Look(Visibility.SEEN, weak=True)
            self._edges[sender, _OUTSIDE, look][transfer.call] = None

    def graph(self) -> Graph:
        ids = {place: -number for number, place in enumerate(self._contents, 1)}  # no entry has such an id
        nodes = [_node(ids[place], place, contents) for place, contents in self._contents.items()]
        edges = [
            self._edge(ids[source], ids[target], look, list(behind), leaves=target == _OUTSIDE)
            for (source, target, look), behind in self._edges.items()
        ]
        return Graph(nodes, edges, is_map=True)

    def _add_call(self, tool: str, call: int) -> _Place:
        name = short_name(tool)
        server, _, own_name = name.partition(".")
        place = _Place(Role.CALL, tool) if name == tool else _Place(Role.CALL, server, is_server=True)
        self._contents[place].entries[call] = None
        if place.is_server:
            self._contents[place].members[own_name] += 1
        return place

    def _edge(self, source: int, target: int, look: _Look, behind: list[int], leaves: bool) -> Edge:
        label = "! " * look.alarming + f"{len(behind):,}"
        if leaves:
            return Edge(source, target, (), *look, calls=tuple(behind), label="⊘ " * look.weak + label)
        behind.sort(key=lambda number: gravity(self._found[number]), reverse=True)
        return Edge(source, target, tuple(behind), *look, label=label)


def _node(number: int, place: _Place, contents: _Contents) -> Node:
    return Node(
        number,
        tuple(contents.entries),
        place.role,
        one_line(place.title, _LONGEST_TITLE),
        "what it received" if place == _MODEL else count(len(contents.entries), "call"),
        cell=None,
        at=0,
        untrusted=contents.untrusted,
        sensitive=contents.sensitive,
        members=tuple(_shortened(name) for name, _ in contents.members.most_common()),
    )


def _shortened(name: str) -> str:
    """A long one loses its middle, since it is the end of a host's name that says whose it is."""
    line = one_line(name, 300)
    if len(line) <= _LONGEST_MEMBER:
        return line
    return f"{line[: _LONGEST_MEMBER // 4]}…{line[-_LONGEST_MEMBER * 3 // 4 :]}"
