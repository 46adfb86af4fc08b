"""A flow graph to pan, zoom and click on. It paints only what is in view, and holds no item for any of it."""

from collections.abc import Iterable, Iterator

from PySide6.QtCore import QEvent, QPoint, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPainterPathStroker,
    QResizeEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QGraphicsScene, QGraphicsView, QToolTip

from inspector.analysis.flows import drawing
from inspector.analysis.flows.graph import Edge, Graph, Node
from inspector.analysis.flows.layout import MARGIN
from inspector.ui.review.painting import paint, path_through
from inspector.ui.theme import Theme
from inspector.ui.widgets.basic import tooltip

ZOOM_STEP = 1.25
_SMALLEST, _READABLE, _LARGEST = 0.02, 0.8, 3.0
_REACH = 7  # pixels from an edge that still count as on it
_FADING = 0.62
_SMALLEST_FITTED_MAP = 0.7
_LARGEST_FITTED_MAP = 1.5
_MOST_IN_TOOLTIP = 20
_STEPS: dict[int, int] = {Qt.Key.Key_Right: 1, Qt.Key.Key_Down: 1, Qt.Key.Key_Left: -1, Qt.Key.Key_Up: -1}


def box_of(node: Node) -> QRectF:
    return QRectF(node.x, node.y, node.width, node.height)


def _label_box(edge: Edge) -> QRectF:
    box = QRectF(0, 0, drawing.label_width(edge.label), drawing.LABEL_HEIGHT)
    box.moveCenter(QPointF(*edge.label_at))
    return box


class GraphView(QGraphicsView):
    picked = Signal(object)  # a node or an edge
    opened = Signal(object)  # a node, by a double click
    stepped = Signal(int)  # on a map, to the next edge or the one before
    entered = Signal()

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme, self.graph = theme, Graph([], [])
        self._edges: list[tuple[Edge, float, float]] = []  # each with its top and bottom
        self._entry: int | None = None
        self._flow: int | None = None
        self._opened: Node | Edge | None = None  # on a map
        self._keeps_fitted = False  # until the user zooms
        self._pressed_at = QPoint()
        self.setScene(QGraphicsScene(self))
        self.setAccessibleName("Data flow graph")
        self.setFrameShape(QGraphicsView.Shape.NoFrame)
        self.setDragMode(QGraphicsView.DragMode.ScrollHandDrag)
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.FullViewportUpdate)  # the headings stay put
        theme.changed.connect(self.viewport().update)

    @property
    def zoom(self) -> float:
        return self.transform().m11()

    def show_graph(self, graph: Graph) -> None:
        self.graph = graph
        corner = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignTop
        self.setAlignment(Qt.AlignmentFlag.AlignCenter if graph.is_map else corner)
        keys = "The arrow keys go from edge to edge, and Enter to its calls. " * graph.is_map
        self.setAccessibleDescription(f"{keys}The list beside it has the same flows.")
        heights = ((edge, [y for _, y in edge.points]) for edge in drawing.edges_in_order(graph))
        self._edges = [(edge, min(some), max(some)) for edge, some in heights]
        self._set_zoom(self.zoom)
        if graph.is_map and self._keeps_fitted:
            self._fit_map()

    def mark_opened(self, thing: Node | Edge | None) -> None:
        """What the list shows the calls of."""
        self._opened = thing
        if isinstance(thing, Edge):
            self.ensureVisible(_label_box(thing))
        self.viewport().update()

    def mark(self, entry: int | None, flow: int | None) -> None:
        if (entry, flow) != (self._entry, self._flow):
            self._entry, self._flow = entry, flow
            self.viewport().update()
            self._reveal()

    def _reveal(self) -> None:
        """Scroll to the marked flow, or else to the marked node."""
        if self.graph.is_map:
            return
        ends = {end for edge in self.graph.edges if self._flow in edge.flows for end in (edge.source, edge.target)}
        boxes = [box_of(node) for node in self.graph.nodes if node.id in ends or self._entry in node.entries]
        whole = QRectF()
        for box in boxes:
            whole |= box
        own = [box_of(node) for node in self.graph.nodes if self._entry in node.entries]
        for box in (whole, *own) if boxes else ():  # where the whole does not fit, the node wins
            self.ensureVisible(box.adjusted(-MARGIN, -MARGIN - drawing.HEADING / self.zoom, MARGIN, MARGIN / 2), 0, 0)

    def zoom_by(self, factor: float) -> None:
        self._keeps_fitted = False
        self._set_zoom(self.zoom * factor)

    def fit(self) -> None:
        self._keeps_fitted = False
        self._set_zoom(min(self._fitting_zoom(), _LARGEST_FITTED_MAP if self.graph.is_map else 1))

    def _fitting_zoom(self) -> float:
        room = self.maximumViewportSize()
        height = room.height() - drawing.HEADING - 2
        return min((room.width() - 2) / max(self.graph.width, 1), height / max(self.graph.height, 1))

    def _fit_map(self) -> None:
        self._set_zoom(max(min(self._fitting_zoom(), _LARGEST_FITTED_MAP), _SMALLEST_FITTED_MAP))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self.graph.is_map and self._keeps_fitted:
            self._fit_map()

    def fit_width(self) -> None:
        """As far as the words stay readable."""
        self._keeps_fitted = self.graph.is_map
        if self.graph.is_map:
            self._fit_map()
            return
        room = self.maximumViewportSize().width() - self.verticalScrollBar().sizeHint().width() - 2
        self._set_zoom(max(min(room / max(self.graph.width, 1), 1), _READABLE))
        for bar in (self.horizontalScrollBar(), self.verticalScrollBar()):
            bar.setValue(bar.minimum())
        self._entry = self._flow = None

    def _set_zoom(self, zoom: float) -> None:
        zoom = min(max(zoom, _SMALLEST), _LARGEST)
        above = drawing.HEADING / zoom
        self.setSceneRect(0, -above, self.graph.width, self.graph.height + above)
        self.setTransform(QTransform.fromScale(zoom, zoom))
        self.viewport().update()

    def drawBackground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        painter.fillRect(rect, self._theme.color("surface"))
        if self.graph.is_map:
            self._paint_map(painter)
        else:
            paint(painter, self._call_shapes(rect), self._theme)

    def _paint_map(self, painter: QPainter) -> None:
        """While a part is open, the edges that carry none of its flows fade."""
        edges = [edge for edge, _, _ in self._edges]
        opened = self.graph.edges_of(self._opened)
        flows = {place for edge in opened for place in edge.flows}
        faded = [edge for edge in edges if edge not in opened and flows.isdisjoint(edge.flows)]
        paint(painter, self._edge_shapes(faded), self._theme)
        painter.setOpacity(_FADING)
        painter.fillRect(self.sceneRect(), self._theme.color("surface"))
        painter.setOpacity(1)
        paint(painter, self._edge_shapes([edge for edge in edges if edge not in faded]), self._theme)
        for node in self.graph.nodes:
            paint(painter, drawing.map_node_shapes(node, node == self._opened), self._theme)

    def _edge_shapes(self, edges: list[Edge]) -> Iterator[drawing.Shape]:
        for shapes_of in (drawing.edge_shapes, drawing.label_shapes):
            for edge in edges:
                yield from shapes_of(edge, edge == self._opened)

    def _call_shapes(self, rect: QRectF | QRect) -> list[drawing.Shape]:
        top, bottom = rect.top() - MARGIN, rect.bottom() + MARGIN
        shapes = list(drawing.lanes(self.graph.boundary, 0, max(top, -1e4), min(bottom, self.graph.height + 1e5)))
        for edge in self._edges_between(top, bottom):
            shapes += drawing.edge_shapes(edge, self._flow in edge.flows)
        for node in self.graph.nodes:
            if top - node.height <= node.y <= bottom:
                shapes += drawing.node_shapes(node, self._entry in node.entries)
        return shapes

    def drawForeground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        boundary = self.viewportTransform().map(QPointF(self.graph.boundary, 0)).x()
        painter.resetTransform()
        width = self.viewport().width()
        if not self.graph.is_map:
            paint(painter, drawing.headings(boundary, min(boundary, 0), width, 0), self._theme)
            return
        shapes = [drawing.Box(0, 0, width, drawing.HEADING, "surface"), *drawing.legend(self.graph, 10, 13)]
        paint(painter, shapes, self._theme)
        if self.hasFocus():
            painter.setPen(self._theme.color("accent"))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(QRectF(self.viewport().rect()).adjusted(0.5, 0.5, -0.5, -0.5))

    def _edges_between(self, top: float, bottom: float) -> Iterable[Edge]:
        return (edge for edge, first, last in self._edges if last >= top and first <= bottom)

    def thing_at(self, place: QPoint) -> Node | Edge | None:
        point, reach = self.mapToScene(place), _REACH / self.zoom
        if node := next((node for node in self.graph.nodes if box_of(node).contains(point)), None):
            return node
        for edge, _, _ in reversed(self._edges):
            if edge.label and _label_box(edge).contains(point):
                return edge
        near = list(self._edges_between(point.y() - reach, point.y() + reach))[::-1]
        stroker = QPainterPathStroker()
        for width in (reach / 2, 2 * reach):  # of two that run side by side, the nearer
            stroker.setWidth(width)
            for edge in near:
                if stroker.createStroke(path_through(edge.points)).contains(point):
                    return edge
        return None

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.graph.is_map and event.key() in _STEPS:
            self.stepped.emit(_STEPS[event.key()])
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.entered.emit()
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = event.position().toPoint()
        if event.button() == Qt.MouseButton.RightButton:
            self._pick()
        super().mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        moved = (event.position().toPoint() - self._pressed_at).manhattanLength()
        if event.button() == Qt.MouseButton.LeftButton and moved < QApplication.startDragDistance():
            self._pick()

    def _pick(self) -> None:
        if thing := self.thing_at(self._pressed_at):
            self.picked.emit(thing)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = QPoint(-99, -99)  # the graph may change under the release that follows
        node = self.thing_at(event.position().toPoint())
        if isinstance(node, Node) and not self.graph.is_map:
            self.opened.emit(node)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.setTransformationAnchor(QGraphicsView.ViewportAnchor.AnchorUnderMouse)
            self.zoom_by(ZOOM_STEP ** (event.angleDelta().y() / 120))
            self.setTransformationAnchor(QGraphicsView.ViewportAnchor.AnchorViewCenter)
        else:
            super().wheelEvent(event)

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            QToolTip.showText(event.globalPos(), tooltip(self._tip(self.thing_at(event.pos()))), self)
            return True
        return super().viewportEvent(event)

    def _tip(self, thing: Node | Edge | None) -> str:
        if isinstance(thing, Node):
            return "\n".join([thing.title, *(thing.members[:_MOST_IN_TOOLTIP] or [thing.detail])])
        return self.graph.describe(thing) if thing and self.graph.is_map else ""
