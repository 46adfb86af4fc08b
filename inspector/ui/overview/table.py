"""A read-only table of records, whose columns say what to draw for each."""

from collections.abc import Callable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QRect, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from inspector.ui.theme import Theme
from inspector.ui.widgets.basic import HORIZONTAL, tooltip

T = TypeVar("T")
Index = QModelIndex | QPersistentModelIndex

_NOWHERE = QModelIndex()
_PADDING = 8
_ICON = 14
_SPARKLINE = 48
_FIXED_SHARE = 0.55  # of the width, for the columns that do not stretch
_MOST_SPREAD = 1.5
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_Role = Qt.ItemDataRole


class Text(NamedTuple):
    """A piece of a table's cell, with the picture before it."""

    text: str
    color: str = "text"
    icon: str = ""
    sparkline: Sequence[float | None] = ()  # from 0 to 1; None is a gap
    spoken: str = ""  # where the text makes no sense without its icon


class Column(NamedTuple, Generic[T]):
    heading: str
    texts: Callable[[T], Sequence[Text]]
    widest: str = ""  # a text that sets its width. Without one it takes the room that is left
    is_number: bool = False
    meaning: str = ""  # the heading's tooltip
    tip: Callable[[T], str] | None = None
    key: Callable[[T], Any] | None = None  # to sort by; None is unknown


class _Model(QAbstractTableModel, Generic[T]):
    def __init__(self, columns: Sequence[Column[T]]) -> None:
        super().__init__()
        self.columns = columns
        self.headings = [column.heading for column in columns]
        self.records: Sequence[T] = []

    def rowCount(self, parent: Index = _NOWHERE) -> int:
        return 0 if parent.isValid() else len(self.records)

    def columnCount(self, parent: Index = _NOWHERE) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        column = self.columns[index.column()]
        record = self.records[index.row()]
        if role == _Role.DisplayRole:
            return ", ".join(piece.spoken or piece.text for piece in column.texts(record))
        return tooltip(column.tip(record)) if role == _Role.ToolTipRole and column.tip else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if orientation != HORIZONTAL:
            return None
        if role == _Role.DisplayRole:
            return self.headings[section]
        if role == _Role.TextAlignmentRole:
            return _RIGHT if self.columns[section].is_number else _LEFT
        return self.columns[section].meaning if role == _Role.ToolTipRole else None


class _Painter(QStyledItemDelegate, Generic[T]):
    def __init__(self, theme: Theme, model: _Model[T], table: QTableView) -> None:
        super().__init__(table)
        self._theme = theme
        self._model = model
        self._table = table

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, self._theme.color("selection" if self._table.hasFocus() else "hover"))
        elif option.state & QStyle.StateFlag.State_MouseOver:
            painter.fillRect(option.rect, self._theme.color("raised"))
        if self._table.horizontalHeader().isVisible():  # a rule leads the eye along a wide row
            painter.fillRect(option.rect.adjusted(0, option.rect.height() - 1, 0, 0), self._theme.color("window"))
        column = self._model.columns[index.column()]
        room = option.rect.adjusted(_PADDING, 0, -_PADDING, 0)
        flags = _RIGHT if column.is_number else _LEFT
        metrics = option.fontMetrics
        for piece in column.texts(self._model.records[index.row()]):
            if piece.sparkline:
                self._paint_sparkline(painter, room, piece.sparkline)
                room.setLeft(room.left() + _SPARKLINE + _PADDING)
            if piece.icon:
                top = room.top() + (room.height() - _ICON) // 2
                self._theme.icon(piece.icon, piece.color).paint(painter, room.left(), top, _ICON, _ICON)
                room.setLeft(room.left() + _ICON + 3)
            text = metrics.elidedText(piece.text, Qt.TextElideMode.ElideRight, room.width())
            painter.setPen(self._theme.color(piece.color))
            painter.drawText(room, flags, text)
            room.setLeft(room.left() + metrics.horizontalAdvance(text) + _PADDING)

    def _paint_sparkline(self, painter: QPainter, room: QRect, values: Sequence[float | None]) -> None:
        step = _SPARKLINE // max(len(values), 3)
        base = room.bottom() - 5
        painter.fillRect(room.left(), base, _SPARKLINE - 1, 1, self._theme.color("border"))
        for place, value in enumerate(values):
            if value is not None:
                height = max(round(value * (room.height() - 12)), 1)
                color = self._theme.color("muted" if value else "faint")
                painter.fillRect(room.left() + place * step, base + 1 - height, step - 1, height, color)


class RecordTable(QTableView, Generic[T]):
    """It keeps the same record current while its records are replaced."""

    entered_record = Signal(object)  # by Enter
    current_changed = Signal()

    def __init__(self, theme: Theme, name: str, columns: Sequence[Column[T]], identity: Callable[[T], str]) -> None:
        super().__init__()
        self._theme = theme
        self._identity = identity
        self._model = _Model(columns)
        self.placeholder = ""  # shown while there are no records
        self.setModel(self._model)
        self.setItemDelegate(_Painter(theme, self._model, self))
        self.setAccessibleName(name)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 11)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setSectionsClickable(False)
        for place, column in enumerate(columns):
            mode = QHeaderView.ResizeMode.Fixed if column.widest else QHeaderView.ResizeMode.Stretch
            header.setSectionResizeMode(place, mode)

    @property
    def records(self) -> Sequence[T]:
        return self._model.records

    @property
    def current(self) -> T | None:
        index = self.currentIndex()
        return self.records[index.row()] if index.isValid() else None

    def replace(self, records: Sequence[T]) -> None:
        current = self.current
        scrolled = self.verticalScrollBar().value()
        self._model.beginResetModel()
        self._model.records = records
        self._model.endResetModel()
        identities = list(map(self._identity, records)) if current else []
        if current and self._identity(current) in identities:
            self.setCurrentIndex(self._model.index(identities.index(self._identity(current)), 0))
        self.verticalScrollBar().setValue(scrolled)

    def set_headings(self, headings: list[str]) -> None:
        self._model.headings = headings
        self._model.headerDataChanged.emit(HORIZONTAL, 0, len(headings) - 1)

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        self.current_changed.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.current:
            self.entered_record.emit(self.current)
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """In a wide window the columns spread out, so that they stay near the first."""
        columns = self._model.columns
        advance = self.fontMetrics().horizontalAdvance
        widths = {place: advance(one.widest) + 2 * _PADDING + 4 for place, one in enumerate(columns) if one.widest}
        spread = min(max(self.width() * _FIXED_SHARE / sum(widths.values()), 1), _MOST_SPREAD)
        for place, width in widths.items():
            self.horizontalHeader().resizeSection(place, round(width * spread))
        super().resizeEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.records:
            with QPainter(self.viewport()) as painter:
                painter.setPen(self._theme.color("muted"))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.viewport().rect(), flags, self.placeholder)
