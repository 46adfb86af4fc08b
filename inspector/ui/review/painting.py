"""Paints a flow graph's shapes with Qt."""

import math
from collections.abc import Iterable
from functools import lru_cache

from PySide6.QtCore import QBuffer, QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QImage, QImageWriter, QPainter, QPainterPath, QPen
from PySide6.QtWidgets import QApplication

from inspector.analysis.flows.drawing import HEADING, ArrowHead, Box, Line, Shape, TextShape, picture_of
from inspector.analysis.flows.graph import Graph
from inspector.analysis.flows.layout import Point
from inspector.errors import InspectorError
from inspector.ui.theme import Theme

_LONGEST_SIDE, _MOST_PIXELS = 32_000, 40_000_000
_LEGIBLE = 0.3  # the scale below which words are left out


def path_through(points: tuple[Point, ...]) -> QPainterPath:
    path = QPainterPath(QPointF(*points[0]))
    for start in range(1, len(points), 3):
        path.cubicTo(*points[start], *points[start + 1], *points[start + 2])
    return path


def paint(painter: QPainter, shapes: Iterable[Shape], theme: Theme) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    legible = painter.transform().m11() >= _LEGIBLE
    for shape in shapes:
        match shape:
            case Box():
                painter.setPen(QPen(theme.color(shape.color), shape.weight) if shape.color else Qt.PenStyle.NoPen)
                painter.setBrush(theme.color(shape.fill))
                painter.drawRoundedRect(QRectF(*shape[:4]), shape.radius, shape.radius)
            case Line():
                pen = QPen(theme.color(shape.color), shape.weight, c=Qt.PenCapStyle.FlatCap)
                if shape.dashes:
                    pen.setDashPattern([dash / shape.weight for dash in shape.dashes])
                painter.strokePath(path_through(shape.points), pen)
            case ArrowHead():
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(theme.color(shape.color))
                painter.drawPolygon([QPointF(*corner) for corner in shape.corners])
            case TextShape() if legible:
                metrics = QFontMetricsF(font := _font(shape.size, shape.bold))
                text = metrics.elidedText(shape.text, Qt.TextElideMode.ElideRight, shape.room)
                painter.setFont(font)
                painter.setPen(theme.color(shape.color))
                spare = shape.room - metrics.horizontalAdvance(text)
                painter.drawText(QPointF(shape.x + spare * shape.align, shape.y), text)


@lru_cache
def _font(size: int, bold: bool) -> QFont:
    font = QApplication.font()
    font.setPixelSize(size)
    font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)  # so that widths hold at any zoom
    return font


def png_of(graph: Graph, theme: Theme) -> bytes:
    width, height, shapes = picture_of(graph)
    scale = min(2, _LONGEST_SIDE / max(width, height), math.sqrt(_MOST_PIXELS / width / height))
    if scale < 2 * _LEGIBLE:
        raise InspectorError("This graph is too large for a PNG. Save it as SVG, or focus on one node first.")
    image = QImage(int(width * scale), int(height * scale), QImage.Format.Format_RGB32)
    with QPainter(image) as painter:
        painter.scale(scale, scale)
        painter.translate(0, HEADING)
        paint(painter, shapes, theme)
    QImageWriter(buffer := QBuffer(), b"png").write(image)
    return bytes(buffer.data().data())
