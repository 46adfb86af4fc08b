"""A flow graph as SVG, written without Qt."""

from collections.abc import Callable, Iterable
from html import escape

from inspector.analysis.flows.drawing import HEADING, ArrowHead, Box, Line, Shape, TextShape, picture_of, text_width
from inspector.analysis.flows.graph import Graph
from inspector.analysis.flows.layout import Point

_NOT_IN_XML = {0xFFFE: "\ufffd", 0xFFFF: "\ufffd"}
_FONTS = "system-ui, Helvetica, Arial, sans-serif"


def svg_of(graph: Graph, color: Callable[[str], str]) -> str:
    """`color` turns a theme's name for a colour into CSS."""
    width, height, shapes = picture_of(graph)
    size = f'width="{width:.0f}" height="{height:.0f}" viewBox="0 {-HEADING:g} {width:.0f} {height:.0f}"'
    start = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="{_FONTS}" role="img" aria-label="Data flow">'
    return "\n".join([start, *(_element(shape, color) for shape in shapes), "</svg>\n"])


def _element(shape: Shape, color: Callable[[str], str]) -> str:
    match shape:
        case Box():
            outline = f";stroke:{color(shape.color)};stroke-width:{shape.weight:g}" if shape.color else ""
            place = f'x="{shape.x:.1f}" y="{shape.y:.1f}" width="{shape.width:.1f}" height="{shape.height:.1f}"'
            return f'<rect {place} rx="{shape.radius:g}" style="fill:{color(shape.fill)}{outline}"/>'
        case Line():
            dashes = f";stroke-dasharray:{' '.join(map(str, shape.dashes))}" * bool(shape.dashes)
            style = f"fill:none;stroke:{color(shape.color)};stroke-width:{shape.weight:g}{dashes}"
            return f'<path d="M{_points(shape.points[:1])} C{_points(shape.points[1:])}" style="{style}"/>'
        case ArrowHead():
            return f'<polygon points="{_points(shape.corners)}" style="fill:{color(shape.color)}"/>'
        case TextShape():
            anchor = ("start", "middle", "end")[round(2 * shape.align)]
            place = f'x="{shape.x + shape.room * shape.align:.1f}" y="{shape.y:.1f}" text-anchor="{anchor}"'
            font = f'font-size="{shape.size}"' + ' font-weight="600"' * shape.bold
            whole, shown = (escape(text.translate(_NOT_IN_XML)) for text in (shape.text, _fitted(shape)))
            tip = f"<title>{whole}</title>" * (shown != whole)
            return f'<text {place} {font} style="fill:{color(shape.color)}">{shown}{tip}</text>'


def _points(points: Iterable[Point]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def _fitted(words: TextShape) -> str:
    left = words.room
    for place, letter in enumerate(words.text):
        left -= text_width(letter, words.size, words.bold)
        if left < 0:
            return words.text[: max(place - 2, 0)] + "…"
    return words.text
