"""The flows of a graph as a list, the gravest first, or the calls behind a part of the map, in time order."""

from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QListView, QStyleOptionViewItem

from inspector.analysis.egress.listing import Transfer
from inspector.analysis.flows.flow import Flow, Visibility
from inspector.analysis.review import Review
from inspector.timeline.labels import short_name
from inspector.timeline.records import Entry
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


class FlowRow(NamedTuple):
    """A flow, or a call that sent something outside."""

    place: int | None  # in the review's flows
    call: int
    look: tuple[str, str]
    title: str
    short_title: str  # for where the title does not fit
    summary: str
    where: str
    traits: list[str]
    route: str


def flow_row(review: Review, place: int) -> FlowRow:
    flow = review.flows.found[place]
    title = one_line(f"{short_name(flow.from_tool)} → {short_name(flow.to_tool)}")
    where = _cells(review, flow.from_call, flow.to_call)
    short = one_line(f"{_without_server(flow.from_tool)} → {_without_server(flow.to_tool)}")
    return FlowRow(
        place, flow.to_call, look_of(flow), title, short, one_line(flow.summary), where, flow.traits, flow.route
    )


def transfer_row(review: Review, call: Entry, transfers: list[Transfer]) -> FlowRow:
    """`transfers` are those of the call."""
    destinations = ", ".join(dict.fromkeys(transfer.destination for transfer in transfers))
    title = one_line(f"{short_name(call.name)} → {destinations}")
    traits = list(dict.fromkeys(trait for transfer in transfers for trait in transfer.traits))
    look = ("globe", "accent") if any(transfer.allowed for transfer in transfers) else ("circle-slash", "faint")
    return FlowRow(
        None, call.id, look, title, one_line(f"→ {destinations}"), call.label, _cells(review, call.id), traits, title
    )


def _without_server(tool: str) -> str:
    return short_name(tool).rpartition(".")[2]


def _cells(review: Review, *calls: int) -> str:
    numbers = dict.fromkeys(str(review.cell_numbers[call]) for call in calls if call in review.cell_numbers)
    return f"cell {' → '.join(numbers)}" if numbers else ""


class _FlowModel(QAbstractListModel):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[FlowRow] = []

    def rowCount(self, parent: QModelIndex | QPersistentModelIndex = _NOWHERE) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def data(self, index: QModelIndex | QPersistentModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        row = self.rows[index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            return f"{', '.join([row.title, *row.traits])}: {row.summary}"
        if role == Qt.ItemDataRole.ToolTipRole:
            return tooltip("\n".join([row.route, ", ".join(row.traits), row.summary]))
        return None


class _FlowPainter(TwoLinePainter):
    def __init__(self, theme: Theme, model: _FlowModel) -> None:
        super().__init__(theme, model)
        self._model = model

    def paint_row(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        row = self._model.rows[index.row()]
        first, second = self.lines(option, 23)
        self.theme.icon(*row.look).paint(painter, first.left() - 23, first.top(), 16, first.height())
        fits = painter.fontMetrics().horizontalAdvance(row.title) <= first.width()
        self.write(painter, first, row.title if fits else row.short_title, "text")
        if row.where:
            self.write_last(painter, second, row.where, 1)
        self.write(painter, second, row.summary, "muted")


class FlowList(QListView):
    picked = Signal(object)  # a `FlowRow`

    def __init__(self, reviews: Reviews, theme: Theme) -> None:
        super().__init__()
        self._model = _FlowModel()
        self._syncing = False
        self.setModel(self._model)
        self.setItemDelegate(_FlowPainter(theme, self._model))
        self.setAccessibleName("Flows")
        self.setUniformItemSizes(True)
        self.setMouseTracking(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.clicked.connect(self._pick)
        reviews.changed.connect(lambda: self.show_rows([]))  # the places are those of the last review

    @property
    def rows(self) -> list[FlowRow]:
        return self._model.rows

    def show_rows(self, rows: list[FlowRow]) -> None:
        self._model.beginResetModel()
        self._model.rows = rows
        self._model.endResetModel()

    def mark(self, place: int | None, call: int | None) -> None:
        """The chosen flow, or else the selected call."""
        wanted = [
            number
            for number, row in enumerate(self.rows)
            if (row.call == call if row.place is None else row.place == place)
        ]
        if self.currentIndex().row() not in wanted:
            self._syncing = True
            self.setCurrentIndex(self._model.index(wanted[0] if wanted else -1))
            self._syncing = False

    def selectionChanged(self, selected: Any, deselected: Any) -> None:
        super().selectionChanged(selected, deselected)
        if not self._syncing and (rows := self.selectedIndexes()):
            self._pick(rows[0])

    def _pick(self, index: QModelIndex) -> None:
        self.picked.emit(self._model.rows[index.row()])
