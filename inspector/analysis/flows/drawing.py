"""What a laid-out graph looks like, as plain shapes. The window and the SVG writer paint the same ones.

Colours are the names that the themes use. None carries a meaning alone: there is always a word, a width or a dash.
"""

import math
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from inspector.analysis.flows.flow import Visibility
from inspector.analysis.flows.graph import NODE_HEIGHT, NODE_WIDTH, Edge, Graph, Node, Role
from inspector.analysis.flows.layout import MARGIN, Point

HEADING = 22.0  # the height of the lanes' titles, which stand above a graph
LINE_HEIGHT = 14.0  # of a member, in a map's node
LABEL_HEIGHT = 16.0  # of an edge's label
_PADDING = 9
_TAG_WIDTH = 62
_TAG_HEIGHT = 14
_CELL_WIDTH = 50
_MOST_MEMBERS = 3
_THICKEST = 4.5
_OUTLINES = {Role.STORE: "store", Role.MODEL: "accent", Role.OUTSIDE: "text"}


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
_MAP_LEGEND = {
    "unseen, untrusted to sensitive, or a secret": _ALARMING,
    "never seen by the model": _BY_SIGHT[Visibility.UNSEEN],
    "seen by the model": _BY_SIGHT[Visibility.SEEN],
    "weak, or ⊘ stopped": _WEAK,
}


def text_width(text: str, size: int, bold: bool = False) -> float:
    """The reader's font is not known, so widths are those of a wide one."""
    return sum(map(_letter_width, text)) * size * (1.1 if bold else 1)


def _letter_width(letter: str) -> float:
    if letter in "mwMW@%" or unicodedata.east_asian_width(letter) in "WF":
        return 1
    if letter in " fijlrtI.,:;'!|/()[]-":
        return 0.36
    return 0.72 if letter.isupper() else 0.62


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


def legend(graph: Graph, left: float, y: float) -> Iterator[Shape]:
    """A map's has only what occurs in it."""
    meanings = LEGEND
    if graph.is_map:
        used = {_kind_of_line(edge) for edge in graph.edges}
        meanings = {meaning: style._replace(weight=2) for meaning, style in _MAP_LEGEND.items() if style in used}
    x = left
    for meaning, style in meanings.items():
        yield straight(style, (x, y), (x + 24, y))
        if graph.is_map and style.color == _ALARMING.color:
            yield from _label("!", (x + 12, y), style.color, filled=True)
        room = text_width(meaning, 11) + 2
        yield TextShape(x + 29, y + 4, room, meaning, "muted", 11)
        x += room + 38


def _kind_of_line(edge: Edge) -> Line:
    if edge.alarming:
        return _ALARMING
    return _WEAK if edge.weak else _BY_SIGHT[edge.sight]


def _style_of(edge: Edge) -> Line:
    """On a map, the width tells the number of flows."""
    style = _kind_of_line(edge)
    if not edge.label:
        return style
    weight = min(1.4 + 0.6 * math.log2(edge.weight), _THICKEST)
    return style._replace(weight=weight, dashes=tuple(dash * (0.8 + weight / 8) for dash in style.dashes))


def label_width(label: str) -> float:
    return max(text_width(label, 10, bold=True) + 9, LABEL_HEIGHT)


def label_shapes(edge: Edge, selected: bool = False) -> Iterator[Shape]:
    if edge.label:
        yield from _label(edge.label, edge.label_at, _kind_of_line(edge).color, edge.alarming or selected)


def _label(text: str, middle: Point, color: str, filled: bool) -> Iterator[Shape]:
    width = label_width(text)
    x = middle[0] - width / 2
    y = middle[1] - LABEL_HEIGHT / 2
    yield Box(x, y, width, LABEL_HEIGHT, color if filled else "surface", color, 1, LABEL_HEIGHT / 2)
    yield TextShape(x, y + 11.7, width, text, "surface" if filled else "text", 10, bold=True, align=0.5)


def edge_shapes(edge: Edge, selected: bool = False) -> Iterator[Shape]:
    style = _style_of(edge)
    end = edge.points[-1]
    before = next((point for point in reversed(edge.points) if math.dist(point, end) > 1), (end[0], end[1] - 1))
    dx, dy = ((end[axis] - before[axis]) / math.dist(end, before) for axis in (0, 1))
    length = 6 + style.weight
    base = (end[0] - dx * length, end[1] - dy * length)
    half = length / 2
    if selected:
        yield Line(edge.points, "selection", style.weight + 10)
    yield style._replace(points=(*edge.points[:-1], base))
    corners = end, (base[0] - dy * half, base[1] + dx * half), (base[0] + dy * half, base[1] - dx * half)
    yield ArrowHead(corners, style.color)


def node_shapes(node: Node, selected: bool = False) -> Iterator[Shape]:
    x = node.x
    y = node.y
    is_key = node.role == Role.STORE
    radius = 14 if is_key else 5
    outline = "error" if node.alarming else "store" if is_key else "faint"
    if selected:
        yield Box(x - 4, y - 4, NODE_WIDTH + 8, NODE_HEIGHT + 8, "selection", "accent", 1, radius + 4)
    fill = "error_surface" if node.alarming else "surface"
    yield Box(x, y, NODE_WIDTH, NODE_HEIGHT, fill, outline, 1.5 if node.alarming else 1, radius)
    left = x + _PADDING
    room = NODE_WIDTH - 2 * _PADDING
    title = f"store {node.title}" if is_key else node.title
    yield TextShape(left, y + 19, room, title, "store" if is_key else "text", bold=True)
    if node.cell:
        yield TextShape(left, y + 34, room, f"cell {node.cell}", "muted", 10, align=1)
    yield TextShape(left, y + 34, room - _CELL_WIDTH * bool(node.cell), node.detail, "muted", 11)
    if node.untrusted:
        yield from _tag(x + 6, y, "untrusted", "warning")
    if node.sensitive:
        yield from _tag(x + NODE_WIDTH - _TAG_WIDTH - 6, y, "sensitive", "error")


def _member_lines(node: Node) -> list[str]:
    if len(node.members) <= _MOST_MEMBERS + 1:
        return list(node.members) or [node.detail]
    return [*node.members[:_MOST_MEMBERS], f"and {len(node.members) - _MOST_MEMBERS:,} more"]


def map_node_size(node: Node) -> Point:
    """The least in which none of its words is cut."""
    lines = _member_lines(node)
    widths = [text_width(node.title, 12, bold=True), *(text_width(line, 11) for line in lines), _TAG_WIDTH]
    return math.ceil(max(widths)) + 2 * _PADDING + 2, 30 + LINE_HEIGHT * len(lines) + 4 * (
        node.sensitive + node.untrusted
    )


def map_node_shapes(node: Node, selected: bool = False) -> Iterator[Shape]:
    """Tools have square corners, and the store, the model and the outside round ones."""
    is_tool = node.role == Role.CALL
    radius = 4 if is_tool else 14
    if selected:
        yield Box(node.x - 4, node.y - 4, node.width + 8, node.height + 8, "selection", "accent", 1, radius + 4)
    outline = _OUTLINES.get(node.role, "faint")
    yield Box(node.x, node.y, node.width, node.height, "raised", outline, 1 if is_tool else 1.5, radius)
    top = node.y + (node.height - map_node_size(node)[1]) / 2 + 4 * node.untrusted
    left = node.x + _PADDING
    room = node.width - 2 * _PADDING
    yield TextShape(left, top + 20, room, node.title, "text", bold=True, align=0.5)
    for number, line in enumerate(_member_lines(node), 1):
        yield TextShape(left, top + 20 + number * LINE_HEIGHT, room, line, "muted", 11, align=0.5)
    middle = node.x + (node.width - _TAG_WIDTH) / 2
    if node.untrusted:
        yield from _tag(middle, node.y, "untrusted", "warning")
    if node.sensitive:
        yield from _tag(middle, node.y + node.height, "sensitive", "error")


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
    shapes: list[Shape] = []
    if not graph.is_map:
        shapes += [*lanes(graph.boundary, 0, 0, graph.height), *headings(graph.boundary, 0, graph.width, -HEADING)]
    edges = edges_in_order(graph)
    shapes_of_node = map_node_shapes if graph.is_map else node_shapes
    shapes += [shape for edge in edges for shape in edge_shapes(edge)]
    shapes += [shape for node in graph.nodes for shape in shapes_of_node(node)]
    shapes += [shape for edge in edges for shape in label_shapes(edge)]
    shapes += legend(graph, MARGIN, graph.height + 14)
    width = max(graph.width, *(shape.x + shape.room + MARGIN for shape in shapes if isinstance(shape, TextShape)), 0)
    height = graph.height + HEADING + 28
    return Drawing(width, height, [Box(0, -HEADING, width, height, "surface"), *shapes])
