"""What a laid-out graph looks like, as plain shapes. The window and the SVG writer paint the same ones.

Colours are the names that the themes use. None carries a meaning alone: there is always a word, a width or a dash.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from inspector.analysis.flows.flow import Visibility
from inspector.analysis.flows.graph import Edge, Graph, Node, Role
from inspector.analysis.flows.layout import MARGIN, NODE_HEIGHT, NODE_WIDTH, Point

HEADING = 22.0  # the height of the lanes' titles, which stand above a graph
_PADDING, _TAG_WIDTH, _TAG_HEIGHT, _CELL_WIDTH = 9, 62, 14, 50


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    fill: str
    color: str | None = None  # of its outline
    weight: float = 1
    radius: float = 0


class Line(NamedTuple):
    points: tuple[Point, ...]  # a start, then three for each cubic Bézier curve
    color: str
    weight: float = 1
    dashes: tuple[float, ...] = ()


class ArrowHead(NamedTuple):
    corners: tuple[Point, ...]
    color: str


class TextShape(NamedTuple):
    x: float  # of the room that they have; what does not fit is cut
    y: float  # of the baseline
    room: float
    text: str
    color: str
    size: int = 12
    bold: bool = False
    align: float = 0  # from 0, left, to 1, right


Shape: TypeAlias = Box | Line | ArrowHead | TextShape

_ALARMING = Line((), "error", 3)
_WEAK = Line((), "faint", 1.3, (1.5, 3))
_BY_SIGHT = {
    Visibility.UNSEEN: Line((), "warning", 1.7),
    Visibility.SEEN: Line((), "accent", 1.2, (6, 3)),
    Visibility.COPIED: Line((), "accent", 1.2, (6, 3)),
}
LEGEND = {
    "never seen, untrusted to sensitive": _ALARMING,
    "never seen": _BY_SIGHT[Visibility.UNSEEN],
    "seen or copied": _BY_SIGHT[Visibility.SEEN],
    "weak": _WEAK,
}


def straight(style: Line, start: Point, end: Point) -> Line:
    return style._replace(points=(start, start, end, end))


def lanes(boundary: float, left: float, top: float, bottom: float) -> Iterator[Shape]:
    yield Box(left, top, boundary - left, bottom - top, "raised")
    yield straight(Line((), "faint", 1, (4, 3)), (boundary, top), (boundary, bottom))


def headings(boundary: float, left: float, right: float, top: float) -> Iterator[Shape]:
    yield Box(left, top, right - left, HEADING, "surface")
    yield from lanes(boundary, left, top, top + HEADING)
    room = boundary - left - 2 * MARGIN
    yield TextShape(left + MARGIN, top + 15, room, "Seen by the model", "muted", 11, bold=True, align=1)
    yield TextShape(
        max(boundary, left) + MARGIN, top + 15, NODE_WIDTH, "Inside scripts, not seen", "muted", 11, bold=True
    )


def edge_shapes(edge: Edge, selected: bool = False) -> Iterator[Shape]:
    style = _ALARMING if edge.alarming else _WEAK if edge.weak else _BY_SIGHT[edge.sight]
    end = edge.points[-1]
    before = next((point for point in reversed(edge.points) if math.dist(point, end) > 1), (end[0], end[1] - 1))
    dx, dy = ((end[axis] - before[axis]) / math.dist(end, before) for axis in (0, 1))
    length = 6 + style.weight
    base, half = (end[0] - dx * length, end[1] - dy * length), length / 2
    if selected:
        yield Line(edge.points, "selection", style.weight + 10)
    yield style._replace(points=(*edge.points[:-1], base))
    corners = end, (base[0] - dy * half, base[1] + dx * half), (base[0] + dy * half, base[1] - dx * half)
    yield ArrowHead(corners, style.color)


def node_shapes(node: Node, selected: bool = False) -> Iterator[Shape]:
    x, y, is_key = node.x, node.y, node.role == Role.STORE
    radius, outline = 14 if is_key else 5, "error" if node.alarming else "store" if is_key else "faint"
    if selected:
        yield Box(x - 4, y - 4, NODE_WIDTH + 8, NODE_HEIGHT + 8, "selection", "accent", 1, radius + 4)
    fill = "error_surface" if node.alarming else "surface"
    yield Box(x, y, NODE_WIDTH, NODE_HEIGHT, fill, outline, 1.5 if node.alarming else 1, radius)
    left, room = x + _PADDING, NODE_WIDTH - 2 * _PADDING
    title = f"store {node.title}" if is_key else node.title
    yield TextShape(left, y + 19, room, title, "store" if is_key else "text", bold=True)
    if node.cell:
        yield TextShape(left, y + 34, room, f"cell {node.cell}", "muted", 10, align=1)
    yield TextShape(left, y + 34, room - _CELL_WIDTH * bool(node.cell), node.detail, "muted", 11)
    if node.untrusted:
        yield from _tag(x + 6, y, "untrusted", "warning")
    if node.sensitive:
        yield from _tag(x + NODE_WIDTH - _TAG_WIDTH - 6, y, "sensitive", "error")


def _tag(x: float, y: float, text: str, color: str) -> Iterator[Shape]:
    yield Box(x, y - _TAG_HEIGHT / 2, _TAG_WIDTH, _TAG_HEIGHT, color, radius=_TAG_HEIGHT / 2)
    yield TextShape(x, y + 3.5, _TAG_WIDTH, text, "surface", 10, align=0.5)


def edges_in_order(graph: Graph) -> list[Edge]:
    """The gravest are painted last, so nothing covers them."""
    return sorted(graph.edges, key=lambda edge: (edge.alarming, not edge.weak, edge.sight == Visibility.UNSEEN))


class Drawing(NamedTuple):
    """A whole graph, with its headings and legend. Its top left corner is at (0, -HEADING)."""

    width: float
    height: float
    shapes: list[Shape]


def picture_of(graph: Graph) -> Drawing:
    shapes = [*lanes(graph.boundary, 0, 0, graph.height), *headings(graph.boundary, 0, graph.width, -HEADING)]
    shapes += [shape for edge in edges_in_order(graph) for shape in edge_shapes(edge)]
    shapes += [shape for node in graph.nodes for shape in node_shapes(node)]
    x, y = MARGIN, graph.height + 14
    for meaning, style in LEGEND.items():
        room = 6.4 * len(meaning)
        shapes += [straight(style, (x, y), (x + 20, y)), TextShape(x + 25, y + 4, room + 10, meaning, "muted", 11)]
        x += room + 34
    width, height = max(graph.width, x), graph.height + HEADING + 28
    return Drawing(width, height, [Box(0, -HEADING, width, height, "surface"), *shapes])
