"""Places a flow graph: time runs downward, and what the model received has a lane of its own on the left."""

from collections import Counter, defaultdict
from dataclasses import replace
from itertools import pairwise
from typing import TypeAlias

from inspector.analysis.flows.graph import NODE_HEIGHT, NODE_WIDTH, Edge, Graph, Node, Role

MARGIN = 16.0
_COLUMN, _ROW = NODE_WIDTH + 22, NODE_HEIGHT + 26
_BOUNDARY = NODE_WIDTH + 2 * MARGIN
_LEFT = _BOUNDARY + 2 * MARGIN
_MOST_EDGES = 600  # of one connected part; crossings in a larger one take too long to untangle

Point: TypeAlias = tuple[float, float]
_Link: TypeAlias = tuple[int, int]


def lay_out(graph: Graph) -> Graph:
    nodes = {node.id: node for node in graph.nodes}
    places: dict[int, Point] = {}
    bends: dict[_Link, list[Point]] = {}
    lane = sorted((node for node in graph.nodes if node.role == Role.MODEL), key=lambda node: node.at)
    in_lane = Counter(node.cell for node in lane)
    top = bottom = MARGIN
    beside: set[int | None] | None = None  # the cells of a single chain, which leaves room for another of theirs
    for members, links in _parts(graph, nodes):
        # Columns and rows, for the nodes and for the bends of edges that pass a row.
        spots, turns = layers(members, links)
        cells = {nodes[node].cell for node in members}
        is_chain = not turns and not any(x for x, _ in spots.values())
        if is_chain and cells == beside:
            left = _LEFT + _COLUMN
            beside = None
        else:
            left = _LEFT
            top = bottom
            beside = cells if is_chain else None
        places |= {node: (left + x * _COLUMN, top + y * _ROW) for node, (x, y) in spots.items()}
        bends |= {link: [(left + x * _COLUMN, top + y * _ROW) for x, y in way] for link, way in turns.items()}
        rows = max(max(y for _, y in spots.values()) + 1, sum(in_lane[cell] for cell in cells) * 0.8)
        bottom = max(bottom, top + rows * _ROW + MARGIN / 2)
    places |= _lane(lane, graph, places)
    edges = [replace(edge, points=_route(edge, nodes, places, bends)) for edge in graph.edges]
    corners = [*places.values(), *(bend for way in bends.values() for bend in way)]
    return Graph(
        [replace(node, x=places[node.id][0], y=places[node.id][1]) for node in graph.nodes],
        edges,
        max((x for x, _ in corners), default=0) + NODE_WIDTH + MARGIN,
        max((y for _, y in corners), default=0) + NODE_HEIGHT + MARGIN,
        _BOUNDARY,
    )


def _parts(graph: Graph, nodes: dict[int, Node]) -> list[tuple[list[int], list[_Link]]]:
    """The connected parts outside the lane, in the order of time."""
    links = [(edge.source, edge.target) for edge in graph.edges]
    links = [link for link in links if Role.MODEL not in (nodes[link[0]].role, nodes[link[1]].role)]
    links = [link for link in links if (nodes[link[0]].at, link[0]) < (nodes[link[1]].at, link[1])]  # so no circle
    part = {node.id: [node.id] for node in graph.nodes if node.role != Role.MODEL}
    for source, target in links:
        small, large = sorted((part[source], part[target]), key=len)
        if small is not large:
            large += small
            part |= dict.fromkeys(small, large)
    links_of = defaultdict(list)
    for link in links:
        links_of[part[link[0]][0]].append(link)
    parts = [
        sorted(members, key=lambda node: (nodes[node].at, node)) for node, members in part.items() if members[0] == node
    ]
    return [(members, links_of[part[members[0]][0]]) for members in sorted(parts, key=lambda some: nodes[some[0]].at)]


def layers(members: list[int], links: list[_Link]) -> tuple[dict[int, Point], dict[_Link, list[Point]]]:
    """The place and layer of each node of one connected part, and of each bend. Links lead to later members."""
    rows = dict.fromkeys(members, 0)
    order = {node: place for place, node in enumerate(members)}
    for source, target in sorted(links, key=lambda link: order[link[1]]):
        rows[target] = max(rows[target], rows[source] + 1)
    if not links or sum(rows[target] - rows[source] for source, target in links) > _MOST_EDGES:
        taken: defaultdict[int, list[int]] = defaultdict(list)
        for node in members:
            taken[rows[node]].append(node)
        return {node: (x, y) for y, row in taken.items() for x, node in enumerate(row)}, {}
    return _untangled(members, [(order[source], order[target]) for source, target in links])


def _untangled(members: list[int], links: list[_Link]) -> tuple[dict[int, Point], dict[_Link, list[Point]]]:
    from fast_sugiyama import from_edges

    [(positions, _, _, all_links)] = from_edges(links, vertex_spacing=100, dummy_vertices=True)
    rows = {y: row for row, y in enumerate(sorted({y for _, (_, y) in positions}, reverse=True))}
    spots = {int(node): (x / 100, float(rows[y])) for node, (x, y) in positions}
    left = min(x for x, _ in spots.values())
    spots = {node: (x - left, y) for node, (x, y) in spots.items()}
    onward = {int(source): int(target) for source, target in all_links or () if int(source) >= len(members)}
    turns = {}
    for source, target in ((int(source), int(target)) for source, target in all_links or ()):
        way = []
        while source < len(members) <= target:
            way.append(spots[target])
            target = onward[target]
        if way:
            turns[members[source], members[target]] = way
    return {node: spots[place] for place, node in enumerate(members)}, turns


def _lane(lane: list[Node], graph: Graph, places: dict[int, Point]) -> dict[int, Point]:
    """Each is level with the last node of its cell, or as near below as there is room."""
    lowest: dict[int | None, float] = {}
    for node in graph.nodes:
        if node.id in places and node.cell:
            lowest[node.cell] = max(lowest.get(node.cell, 0), places[node.id][1])
    neighbour = {edge.source: places[edge.target][1] for edge in reversed(graph.edges) if edge.target in places}
    wishes = [(lowest.get(node.cell, neighbour.get(node.id, MARGIN)), node.at, node.id) for node in lane]
    placed = {}
    free = MARGIN
    for wish, _, entry in sorted(wishes):
        placed[entry] = MARGIN, max(wish, free)
        free = placed[entry][1] + NODE_HEIGHT + 10
    return placed


def _route(
    edge: Edge, nodes: dict[int, Node], places: dict[int, Point], bends: dict[_Link, list[Point]]
) -> tuple[Point, ...]:
    (x1, y1), (x2, y2) = places[edge.source], places[edge.target]
    from_lane = nodes[edge.source].role == Role.MODEL
    to_lane = nodes[edge.target].role == Role.MODEL
    if from_lane and to_lane:
        start = (x1 + NODE_WIDTH, y1 + NODE_HEIGHT / 2)
        end = (x2 + NODE_WIDTH, y2 + NODE_HEIGHT / 2)
        return start, (_BOUNDARY, start[1]), (_BOUNDARY, end[1]), end
    if to_lane:
        return _across((x1, y1), (x2 + NODE_WIDTH, y2 + NODE_HEIGHT * 0.35), 0.35)[::-1]
    if from_lane:
        return _across((x2, y2), (x1 + NODE_WIDTH, y1 + NODE_HEIGHT * 0.7), 0.7)
    middle = NODE_WIDTH / 2
    way = [(x1 + middle, y1 + NODE_HEIGHT)]
    for x, y in bends.get((edge.source, edge.target), ()):
        way += [(x + middle, y), (x + middle, y + NODE_HEIGHT)]
    points = [way[0]]
    for (xa, ya), (xb, yb) in pairwise([*way, (x2 + middle, y2)]):
        points += [(xa, (ya + yb) / 2), (xb, (ya + yb) / 2), (xb, yb)]
    return tuple(points)


def _across(corner: Point, lane: Point, height: float) -> tuple[Point, ...]:
    """From the lane to the node at a corner. Where others may stand between, it keeps to the gap under their row."""
    x, y = corner
    level = y + NODE_HEIGHT * height if x == _LEFT else y + NODE_HEIGHT + (_ROW - NODE_HEIGHT) * height
    points = [lane, (_BOUNDARY + MARGIN / 2, lane[1]), (_BOUNDARY, level), (_LEFT, level)]
    if x != _LEFT:
        foot = x + 40 * height + 8
        points += [(foot, level), (foot, level), (foot, y + NODE_HEIGHT)]
    return tuple(points)
