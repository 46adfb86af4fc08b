"""The flows of a graph as a list, the gravest first. It is also the keyboard's way through the graph."""

from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QListView, QStyleOptionViewItem

from inspector.analysis.flows.flow import Flow, Visibility
from inspector.timeline.labels import short_name
from inspector.timeline.text import one_line
from inspector.ui.review.reviews import Reviews
from inspector.ui.sessions.sidebar_rows import TwoLinePainter
from inspector.ui.theme import Theme
from inspector.ui.widgets.basic import tooltip

_NOWHERE = QModelIndex()


def look_of(flow: Flow) -> tuple[str, str]:
    """An icon and its colour."""
    if flow.alarming:
        return "error", "error"
    if not flow.shown_by_default:
        return "question", "faint"
    return ("eye-closed", "warning") if flow.sight == Visibility.UNSEEN else ("eye", "accent")


def _ends(flow: Flow) -> str:
    return one_line(f"{short_name(flow.from_tool)} → {short_name(flow.to_tool)}")


class _FlowModel(QAbstractListModel):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[tuple[int, Flow]] = []
        self.cell_numbers: dict[int, int] = {}

    def rowCount(self, parent: QModelIndex | QPersistentModelIndex = _NOWHERE) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def data(self, index: QModelIndex | QPersistentModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        flow = self.rows[index.row()][1]
        if role == Qt.ItemDataRole.DisplayRole:
            return f"{_ends(flow)}, {', '.join(flow.traits)}: {one_line(flow.summary)}"
        if role == Qt.ItemDataRole.ToolTipRole:
            return tooltip("\n".join([flow.route, ", ".join(flow.traits), one_line(flow.summary)]))
        return None


class _FlowPainter(TwoLinePainter):
    def __init__(self, theme: Theme, model: _FlowModel) -> None:
        super().__init__(theme, model)
        self._model = model

    def paint_row(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        flow, (first, second) = self._model.rows[index.row()][1], self.lines(option, 23)
        self.theme.icon(*look_of(flow)).paint(painter, first.left() - 23, first.top(), 16, first.height())
        self.write(painter, first, _ends(flow), "text")
        if cell := self._model.cell_numbers.get(flow.to_call):
            self.write_last(painter, second, f"cell {cell}", 1)
        self.write(painter, second, one_line(flow.summary), "muted")


class FlowList(QListView):
    picked = Signal(object)  # a place in the review's flows

    def __init__(self, reviews: Reviews, theme: Theme) -> None:
        super().__init__()
        self._reviews, self._model = reviews, _FlowModel()
        self._syncing = False
        self.setModel(self._model)
        self.setItemDelegate(_FlowPainter(theme, self._model))
        self.setAccessibleName("Flows")
        self.setUniformItemSizes(True)
        self.setMouseTracking(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.clicked.connect(self._pick)
        reviews.changed.connect(lambda: self.show_flows(set()))  # the places are those of the last review

    @property
    def places(self) -> list[int]:
        return [place for place, _ in self._model.rows]

    def show_flows(self, places: set[int]) -> None:
        rows = [(place, self._reviews.flows[place]) for place in sorted(places)]
        rows.sort(key=lambda row: (not row[1].alarming, not row[1].strong, row[1].sight != Visibility.UNSEEN))
        self._model.beginResetModel()
        self._model.rows = rows
        self._model.cell_numbers = self._reviews.current.cell_numbers if self._reviews.current else {}
        self._model.endResetModel()

    def mark(self, place: int | None) -> None:
        self._syncing = True
        self.setCurrentIndex(self._model.index(next((row for row, one in enumerate(self.places) if one == place), -1)))
        self._syncing = False

    def selectionChanged(self, selected: Any, deselected: Any) -> None:
        super().selectionChanged(selected, deselected)
        if not self._syncing and (rows := self.selectedIndexes()):
            self._pick(rows[0])

    def _pick(self, index: QModelIndex) -> None:
        self.picked.emit(self._model.rows[index.row()][0])
