"""Chooses which nodes of a map stand further left. Flows run in circles, so some edges have to run back."""

from collections import Counter
from collections.abc import Iterable
from graphlib import TopologicalSorter

from inspector.analysis.flows.graph import Graph, Role

_MOST_REARRANGED = 14  # nodes; the search grows with the fourth power
_SIZE_COST = 5
_FREE_ROWS = 3
_FREE_COLUMNS = 4  # as many fit beside the list in a small window

_Link = tuple[int, int]


def column_order(graph: Graph) -> dict[int, int]:
    """Each node's place. It starts from the order that the heavier edges follow, and moves one node at a time."""
    order = _by_weight(graph)
    if len(order) <= _MOST_REARRANGED:
        while True:
            best = min([order, *_moves(order)], key=lambda candidate: _cost(graph, candidate))
            if best is order:
                break
            order = best
    return {node: place for place, node in enumerate(order)}


def connected_parts(order: dict[int, int], links: Iterable[_Link]) -> list[list[int]]:
    """The largest first, each with its nodes in order."""
    neighbours: dict[int, set[int]] = {node: set() for node in order}
    for first, second in links:
        neighbours[first].add(second)
        neighbours[second].add(first)
    parts = dict.fromkeys(frozenset(_reached(node, neighbours)) for node in order)
    return [sorted(part, key=order.__getitem__) for part in sorted(parts, key=len, reverse=True)]


def _by_weight(graph: Graph) -> list[int]:
    weights: Counter[_Link] = Counter()
    for edge in graph.edges:
        weights[edge.source, edge.target] += edge.weight
    earlier: dict[int, set[int]] = {node.id: set() for node in graph.nodes}
    for (source, target), _ in weights.most_common():
        if target not in _reached(source, earlier):
            earlier[target].add(source)
    return list(TopologicalSorter(earlier).static_order())


def _moves(order: list[int]) -> Iterable[list[int]]:
    for node in order:
        others = [other for other in order if other != node]
        yield from ([*others[:place], node, *others[place:]] for place in range(len(order)))


def _cost(graph: Graph, order: list[int]) -> float:
    """It counts surplus columns and rows, the edges that pass one, and those that run back, the gravest most."""
    places = {node: place for place, node in enumerate(order)}
    outside = {node.id for node in graph.nodes if node.role == Role.OUTSIDE}
    links = []
    cost = 0.0
    for edge in graph.edges:
        source = places[edge.source]
        target = places[edge.target]
        if source < target:
            links.append((source, target))
        elif source > target:
            links.append((target, source))
            cost += 100 if edge.target in outside else 1 + 2 * edge.alarming
    columns = [0] * len(order)
    for left, right in sorted(links):
        columns[right] = max(columns[right], columns[left] + 1)
    passed = sum(columns[right] - columns[left] - 1 for left, right in links)
    heights = Counter(columns)
    too_wide = max(len(heights) - _FREE_COLUMNS, 0)
    too_tall = max(max(heights.values(), default=0) - _FREE_ROWS, 0)
    return cost + passed + _SIZE_COST * (too_wide + too_tall)


def _reached(start: int, onward: dict[int, set[int]]) -> set[int]:
    reached = {start}
    waiting = [start]
    while waiting:
        new = onward[waiting.pop()] - reached
        reached |= new
        waiting += new
    return reached
