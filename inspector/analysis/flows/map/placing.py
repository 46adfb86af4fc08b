"""Places a map in columns from left to right. An edge that closes a circle runs back, and one to its own node loops."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise
from statistics import fmean
from typing import TypeAlias

from inspector.analysis.flows.drawing import LABEL_HEIGHT, label_width, map_node_size
from inspector.analysis.flows.graph import Edge, Graph, Node
from inspector.analysis.flows.layout import MARGIN, Point, layers
from inspector.analysis.flows.map.ordering import column_order, connected_parts

_COLUMN_GAP = 72.0
_WIDEST_GAP = 200.0
_ASPECT = 2.9  # about that of the pane
_USUAL_WIDTH = 720.0
_ROW_GAP = 22.0
_LANE = 18.0  # between edges that run side by side
_LOOP_RISE = 21.0
_ROUNDS = 12
_LABEL_SPOTS = (0.5, 0.4, 0.6, 0.3, 0.7, 0.22, 0.15)  # not later, where the arrowhead is
_SAMPLES = 24  # of each curve
_SQUARE = 7.0

_Link: TypeAlias = tuple[int, int]


@dataclass(slots=True, eq=False)
class _Slot:
    """The room in a column for a node, or for the edges of one link that pass through."""

    height: float
    width: float = 0
    above: float = 0  # for a node's loops
    column: int = 0
    rank: float = 0  # its place in the column
    left: float = 0
    middle: float = 0
    neighbours: list["_Slot"] = field(default_factory=list)

    @property
    def top(self) -> float:
        return self.middle - self.height / 2


def lay_out_map(graph: Graph) -> Graph:
    order = column_order(graph)
    bundles: defaultdict[_Link, list[Edge]] = defaultdict(list)  # by their ends, the left one first
    loops: defaultdict[int, list[Edge]] = defaultdict(list)
    for edge in graph.edges:
        if edge.source == edge.target:
            loops[edge.source].append(edge)
        else:
            first, second = sorted((edge.source, edge.target), key=order.__getitem__)
            bundles[first, second].append(edge)
    slots = {node.id: _slot_of(node, bundles, len(loops[node.id])) for node in graph.nodes}
    ways: dict[_Link, list[_Slot]] = {}
    top = MARGIN
    for members in connected_parts(order, bundles):
        part_ways = _ways(members, slots, bundles)
        passing = [slot for way in part_ways.values() for slot in way[1:-1]]
        top = _place([*(slots[node] for node in members), *passing], top) + _ROW_GAP
        ways |= part_ways
    edges = [*_routed(bundles, ways), *(edge for node in loops for edge in _looped(loops[node], slots[node]))]
    nodes = [_placed(node, slots[node.id]) for node in graph.nodes]
    width = max((node.x + node.width for node in nodes), default=0) + MARGIN
    return Graph(nodes, _labelled(edges), width, top, is_map=True)


def _slot_of(node: Node, bundles: dict[_Link, list[Edge]], loops: int) -> _Slot:
    width, height = map_node_size(node)
    ends = max(sum(len(edges) for link, edges in bundles.items() if link[side] == node.id) for side in (0, 1))
    return _Slot(max(height, _LANE * ends + 6), max(width, 80 + 20 * loops), above=(_LOOP_RISE + 3) * loops)


def _ways(members: list[int], slots: dict[int, _Slot], bundles: dict[_Link, list[Edge]]) -> dict[_Link, list[_Slot]]:
    """The slots that each link of one part passes. It gives every slot its column and rank."""
    links = [link for link in bundles if link[0] in members]
    spots, bends = layers(members, links)
    for node, (rank, column) in spots.items():
        slots[node].rank = rank
        slots[node].column = int(column)
    ways = {}
    for link in links:
        height = _LANE * len(bundles[link]) - _ROW_GAP / 2
        passed = [_Slot(height, column=int(column), rank=rank) for rank, column in bends.get(link, ())]
        ways[link] = [slots[link[0]], *passed, slots[link[1]]]
        for first, second in pairwise(ways[link]):
            first.neighbours.append(second)
            second.neighbours.append(first)
    return ways


def _place(slots: list[_Slot], top: float) -> float:
    """Puts each slot as level with its neighbours as its column allows. Returns the bottom."""
    columns: defaultdict[int, list[_Slot]] = defaultdict(list)
    for slot in sorted(slots, key=lambda slot: (slot.column, slot.rank)):
        columns[slot.column].append(slot)
    for _ in range(_ROUNDS):
        for column in columns.values():
            _stack(column, [fmean([other.middle for other in slot.neighbours] or [0]) for slot in column])
    shift = top - min(slot.top - slot.above for slot in slots)
    for slot in slots:
        slot.middle += shift
    bottom = max(slot.top + slot.height for slot in slots)
    _spread(list(columns.values()), max(_ASPECT * (bottom - top), _USUAL_WIDTH))
    return bottom


def _spread(columns: list[list[_Slot]], room: float) -> None:
    """Width that is to spare goes between the columns, which makes the edges less steep."""
    widths = [max(slot.width for slot in column) for column in columns]
    spare = (room - sum(widths)) / max(len(columns) - 1, 1)
    gap = min(max(spare, _COLUMN_GAP), _WIDEST_GAP)
    left = MARGIN
    for column, width in zip(columns, widths, strict=True):
        for slot in column:
            slot.left = left
            slot.width = width
        left += width + gap


def _stack(column: list[_Slot], wishes: list[float]) -> None:
    """Slots that would overlap move as one block, which is centred on their wishes."""
    steps = [(upper.height + lower.height) / 2 + lower.above + _ROW_GAP for upper, lower in pairwise(column)]
    offsets = list(accumulate(steps, initial=0.0))
    blocks: list[list[float]] = []
    for wish, offset in zip(wishes, offsets, strict=True):
        blocks.append([wish - offset])
        while len(blocks) > 1 and fmean(blocks[-2]) > fmean(blocks[-1]):
            last = blocks.pop()
            blocks[-1] += last
    starts = [fmean(block) for block in blocks for _ in block]
    for slot, start, offset in zip(column, starts, offsets, strict=True):
        slot.middle = start + offset


def _placed(node: Node, slot: _Slot) -> Node:
    return replace(node, x=slot.left, y=slot.top, width=slot.width, height=slot.height)


def _routed(bundles: dict[_Link, list[Edge]], ways: dict[_Link, list[_Slot]]) -> Iterator[Edge]:
    leaving = _ports(bundles, ways, end=0, beside=1)
    arriving = _ports(bundles, ways, end=-1, beside=-2)
    for link, edges in bundles.items():
        first, *passed, last = ways[link]
        for number, edge in enumerate(edges):
            lane = _LANE * number
            corners = [(first.left + first.width, leaving[link] + lane)]
            for slot in passed:
                level = slot.middle - _LANE * (len(edges) - 1) / 2 + lane
                corners += [(slot.left, level), (slot.left + slot.width, level)]
            corners.append((last.left, arriving[link] + lane))
            points = _curve(corners)
            yield replace(edge, points=points if edge.source == link[0] else points[::-1])


def _ports(
    bundles: dict[_Link, list[Edge]], ways: dict[_Link, list[_Slot]], end: int, beside: int
) -> dict[_Link, float]:
    """The height at which each link's first edge meets the node at one of its ends."""
    at_node: defaultdict[_Slot, list[_Link]] = defaultdict(list)
    for link in sorted(ways, key=lambda link: ways[link][beside].middle):
        at_node[ways[link][end]].append(link)
    ports = {}
    for slot, links in at_node.items():
        level = slot.middle - _LANE * (sum(len(bundles[link]) for link in links) - 1) / 2
        for link in links:
            ports[link] = level
            level += _LANE * len(bundles[link])
    return ports


def _curve(corners: list[Point]) -> tuple[Point, ...]:
    points = [corners[0]]
    for (x1, y1), (x2, y2) in pairwise(corners):
        points += [((x1 + x2) / 2, y1), ((x1 + x2) / 2, y2), (x2, y2)]
    return tuple(points)


def _looped(edges: list[Edge], slot: _Slot) -> Iterator[Edge]:
    """Above the node, each around the last, with room inside for its tag."""
    middle = slot.left + slot.width / 2
    for number, edge in enumerate(edges):
        reach = 39 + 10 * number
        crown = slot.top - _LOOP_RISE * (number + 1) * 4 / 3  # a Bézier curve rises to three quarters of this
        right = middle + reach
        left = middle - reach
        yield replace(edge, points=((right, slot.top), (right, crown), (left, crown), (left, slot.top)))


def _labelled(edges: list[Edge]) -> list[Edge]:
    """A label goes where it covers no other label, and as few other edges as possible."""
    passing: defaultdict[tuple[int, int], set[int]] = defaultdict(set)
    for number, edge in enumerate(edges):
        for step in range(_SAMPLES * (len(edge.points) // 3) + 1):
            passing[_square(_along(edge, step / _SAMPLES))].add(number)

    def crowd(spot: Point) -> int:
        column, row = _square(spot)
        return len({number for x in (-1, 0, 1) for y in (-1, 0, 1) for number in passing[column + x, row + y]})

    labelled: list[Edge] = []
    for edge in edges:
        spots = [_along(edge, curve + spot) for spot in _LABEL_SPOTS for curve in range(len(edge.points) // 3)]
        best = min(spots, key=lambda spot: (_covers(edge, spot, labelled), crowd(spot)))
        labelled.append(replace(edge, label_at=best))
    return labelled


def _square(point: Point) -> tuple[int, int]:
    return math.floor(point[0] / _SQUARE), math.floor(point[1] / _SQUARE)


def _covers(edge: Edge, spot: Point, others: list[Edge]) -> bool:
    return any(
        abs(spot[1] - other.label_at[1]) < LABEL_HEIGHT + 0.5
        and abs(spot[0] - other.label_at[0]) < (label_width(edge.label) + label_width(other.label)) / 2
        for other in others
    )


def _along(edge: Edge, position: float) -> Point:
    """The whole part of `position` chooses one of the edge's curves, and the rest a point on it."""
    curve = min(int(position), len(edge.points) // 3 - 1)
    t = position - curve
    shares = ((1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3)
    pairs = list(zip(shares, edge.points[3 * curve : 3 * curve + 4], strict=True))
    return sum(share * x for share, (x, _) in pairs), sum(share * y for share, (_, y) in pairs)
