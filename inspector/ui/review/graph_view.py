"""A flow graph to pan, zoom and click on. It paints only what is in view, and holds no item for any of it."""

from collections.abc import Iterable

from PySide6.QtCore import QEvent, QPoint, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QHelpEvent, QMouseEvent, QPainter, QPainterPathStroker, QTransform, QWheelEvent
from PySide6.QtWidgets import QApplication, QGraphicsScene, QGraphicsView, QToolTip

from inspector.analysis.flows import drawing
from inspector.analysis.flows.graph import Edge, Graph, Node
from inspector.analysis.flows.layout import MARGIN, NODE_HEIGHT, NODE_WIDTH
from inspector.ui.review.painting import paint, path_through
from inspector.ui.theme import Theme
from inspector.ui.widgets.basic import tooltip

ZOOM_STEP = 1.25
_SMALLEST, _READABLE, _LARGEST = 0.02, 0.8, 3.0
_REACH = 7  # pixels from an edge that still count as on it


def box_of(node: Node) -> QRectF:
    return QRectF(node.x, node.y, NODE_WIDTH, NODE_HEIGHT)


class GraphView(QGraphicsView):
    picked = Signal(object)  # a node or an edge
    opened = Signal(object)  # a node, by a double click

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme, self.graph = theme, Graph([], [])
        self._edges: list[tuple[Edge, float, float]] = []  # each with its top and bottom
        self._entry: int | None = None
        self._flow: int | None = None
        self._pressed_at = QPoint()
        self.setScene(QGraphicsScene(self))
        self.setAccessibleName("Data flow graph")
        self.setAccessibleDescription("The list beside it has the same flows.")
        self.setFrameShape(QGraphicsView.Shape.NoFrame)
        self.setAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignTop)
        self.setDragMode(QGraphicsView.DragMode.ScrollHandDrag)
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.FullViewportUpdate)  # the headings stay put
        theme.changed.connect(self.viewport().update)

    @property
    def zoom(self) -> float:
        return self.transform().m11()

    def show_graph(self, graph: Graph) -> None:
        self.graph = graph
        heights = ((edge, [y for _, y in edge.points]) for edge in drawing.edges_in_order(graph))
        self._edges = [(edge, min(some), max(some)) for edge, some in heights]
        self._set_zoom(self.zoom)

    def mark(self, entry: int | None, flow: int | None) -> None:
        if (entry, flow) != (self._entry, self._flow):
            self._entry, self._flow = entry, flow
            self.viewport().update()
            self._reveal()

    def _reveal(self) -> None:
        """Scroll to the marked flow, or else to the marked node."""
        ends = {end for edge in self.graph.edges if self._flow in edge.flows for end in (edge.source, edge.target)}
        boxes = [box_of(node) for node in self.graph.nodes if node.id in ends or self._entry in node.entries]
        whole = QRectF()
        for box in boxes:
            whole |= box
        own = [box_of(node) for node in self.graph.nodes if self._entry in node.entries]
        for box in (whole, *own) if boxes else ():  # where the whole does not fit, the node wins
            self.ensureVisible(box.adjusted(-MARGIN, -MARGIN - drawing.HEADING / self.zoom, MARGIN, MARGIN / 2), 0, 0)

    def zoom_by(self, factor: float) -> None:
        self._set_zoom(self.zoom * factor)

    def fit(self) -> None:
        room = self.maximumViewportSize()
        height = room.height() - drawing.HEADING - 2
        self._set_zoom(min((room.width() - 2) / max(self.graph.width, 1), height / max(self.graph.height, 1), 1))

    def fit_width(self) -> None:
        """As far as the words stay readable."""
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
        top, bottom = rect.top() - MARGIN, rect.bottom() + MARGIN
        shapes = list(drawing.lanes(self.graph.boundary, 0, max(top, -1e4), min(bottom, self.graph.height + 1e5)))
        for edge in self._edges_between(top, bottom):
            shapes += drawing.edge_shapes(edge, self._flow in edge.flows)
        for node in self.graph.nodes:
            if top - NODE_HEIGHT <= node.y <= bottom:
                shapes += drawing.node_shapes(node, self._entry in node.entries)
        painter.fillRect(rect, self._theme.color("surface"))
        paint(painter, shapes, self._theme)

    def drawForeground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        boundary = self.viewportTransform().map(QPointF(self.graph.boundary, 0)).x()
        painter.resetTransform()
        paint(painter, drawing.headings(boundary, min(boundary, 0), self.viewport().width(), 0), self._theme)

    def _edges_between(self, top: float, bottom: float) -> Iterable[Edge]:
        return (edge for edge, first, last in self._edges if last >= top and first <= bottom)

    def thing_at(self, place: QPoint) -> Node | Edge | None:
        point, reach = self.mapToScene(place), _REACH / self.zoom
        if node := next((node for node in self.graph.nodes if box_of(node).contains(point)), None):
            return node
        near = list(self._edges_between(point.y() - reach, point.y() + reach))[::-1]
        stroker = QPainterPathStroker()
        for width in (reach / 2, 2 * reach):  # of two that run side by side, the nearer
            stroker.setWidth(width)
            for edge in near:
                if stroker.createStroke(path_through(edge.points)).contains(point):
                    return edge
        return None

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
        if isinstance(node := self.thing_at(event.position().toPoint()), Node):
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
            node = self.thing_at(event.pos())
            text = f"{node.title}\n{node.detail}" if isinstance(node, Node) else ""
            QToolTip.showText(event.globalPos(), tooltip(text), self)
            return True
        return super().viewportEvent(event)
