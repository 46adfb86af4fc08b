"""A session as flat rows. Only the top level's ids and child counts are in memory; rows come a page at a time."""

from bisect import bisect_right
from collections import OrderedDict
from collections.abc import Callable
from itertools import accumulate
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt

from inspector.database.reader import Reader, TopRow
from inspector.timeline.records import Entry, Kind
from inspector.timeline.rows import row_of
from inspector.timeline.text import format_duration, format_size
from inspector.timeline.values import Evidence
from inspector.ui.selection import Selection
from inspector.ui.widgets import tooltip

EVENT, DURATION, WATERFALL, RETURNED, RECEIVED = range(5)
_HEADERS = (
    ("Event", ""),
    ("Time", "How long it took"),
    ("Waterfall", "The cells in view, on one scale, without the pauses between them"),
    ("From tools", "Bytes that tools returned to the script"),
    ("To model", "Bytes that the model received"),
)
_PAGE, _KEPT_PAGES = 128, 64
_OPEN_UP_TO = 40  # cells; a longer session starts folded
_DISPLAY, _TOOLTIP, _ALIGNMENT = (
    Qt.ItemDataRole.DisplayRole,
    Qt.ItemDataRole.ToolTipRole,
    Qt.ItemDataRole.TextAlignmentRole,
)
_NOWHERE = QModelIndex()


def column_text(entry: Entry, column: int) -> str:
    size = None
    if column == EVENT:
        evidence = entry.evidence if entry.evidence != Evidence.RECORDED else ""
        return "  ".join(filter(None, [*row_of(entry)[:4], evidence, entry.details.get("replay_reason")]))
    if column == DURATION:
        return "" if entry.duration is None else format_duration(entry.duration)
    if column == RETURNED:
        size = entry.result.size if entry.result else entry.details.get("returned")
    elif column == RECEIVED:
        size = entry.details.get("received" if entry.kind == Kind.CELL else "size")
    return "" if size is None else format_size(size)


class TimelineModel(QAbstractTableModel):
    def __init__(self, reader: Reader, selection: Selection) -> None:
        super().__init__()
        self._reader, self._selection = reader, selection
        self._session = ""
        self._outline: list[TopRow] = []
        self._places: dict[int, int] = {}  # of each id in the outline
        self._starts = [0]  # the row of each top-level entry, then the total
        self._row_count = 0
        self._pages: OrderedDict[tuple[int | None, int], list[Entry]] = OrderedDict()
        self._open_by_default = True
        self._toggled: set[int] = set()

    def reset(self) -> None:
        self.beginResetModel()
        self._open_by_default = len(self._selection.cell_numbers) <= _OPEN_UP_TO
        self._toggled.clear()
        self._read_outline()
        self._lay_out()
        self._row_count = self._starts[-1]
        self.endResetModel()

    def revise(self) -> None:
        self._read_outline()
        self._rearrange()

    def is_open(self, top: int) -> bool:
        return self._open_by_default != (top in self._toggled)

    def set_open(self, top: int, opened: bool) -> None:
        if opened != self.is_open(top):
            self._toggled ^= {top}
            self._rearrange()

    def set_all_open(self, opened: bool) -> None:
        self._open_by_default = opened
        self._toggled.clear()
        self._rearrange()

    def entry(self, row: int) -> Entry | None:
        if not 0 <= row < self._starts[-1]:
            return None
        place = bisect_right(self._starts, row) - 1
        if row == self._starts[place]:
            return self._top(place)
        page, within = divmod(row - self._starts[place] - 1, _PAGE)
        cell = self._outline[place].id
        rows = self._page((cell, page), lambda: self._reader.children(self._session, cell, page * _PAGE, _PAGE))
        return rows[within] if within < len(rows) else None

    def top_entry(self, row: int) -> Entry | None:
        """The row's own entry, or that of the cell that it is under."""
        return self._top(bisect_right(self._starts, row) - 1) if 0 <= row < self._starts[-1] else None

    def row_of(self, entry: Entry) -> int | None:
        """A child of a folded cell has its cell's row."""
        place = self._places.get(entry.cell or entry.id)
        if place is None:
            return None
        if entry.cell and self.is_open(entry.cell):
            return min(
                self._starts[place] + 1 + self._reader.place_in_cell(self._session, entry), self._starts[place + 1] - 1
            )
        return self._starts[place]

    def rowCount(self, parent: QModelIndex | QPersistentModelIndex = _NOWHERE) -> int:
        return 0 if parent.isValid() else self._row_count

    def columnCount(self, parent: QModelIndex | QPersistentModelIndex = _NOWHERE) -> int:
        return 0 if parent.isValid() else len(_HEADERS)

    def data(self, index: QModelIndex | QPersistentModelIndex, role: int = _DISPLAY) -> Any:
        if role not in (_DISPLAY, _TOOLTIP) or not (entry := self.entry(index.row())):
            return None
        text = column_text(entry, index.column())
        return text if role == _DISPLAY else tooltip(text if index.column() == EVENT else "")

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        if role == _ALIGNMENT:
            side = Qt.AlignmentFlag.AlignLeft if section in (EVENT, WATERFALL) else Qt.AlignmentFlag.AlignRight
            return side | Qt.AlignmentFlag.AlignVCenter
        return _HEADERS[section][role == _TOOLTIP] if role in (_DISPLAY, _TOOLTIP) else None

    def _read_outline(self) -> None:
        self._session = self._selection.session.id if self._selection.session else ""
        self._outline = self._selection.outline
        self._places = {top.id: place for place, top in enumerate(self._outline)}
        self._pages.clear()

    def _lay_out(self) -> None:
        self._starts = [0, *accumulate(1 + top.child_count * self.is_open(top.id) for top in self._outline)]

    def _rearrange(self) -> None:
        """Rows come and go at the end only. The view finds its selection and its place again by id."""
        self._lay_out()
        had, has = self._row_count, self._starts[-1]
        if has > had:
            self.beginInsertRows(_NOWHERE, had, has - 1)
            self._row_count = has
            self.endInsertRows()
        elif has < had:
            self.beginRemoveRows(_NOWHERE, has, had - 1)
            self._row_count = has
            self.endRemoveRows()
        if has:
            self.dataChanged.emit(self.index(0, 0), self.index(has - 1, len(_HEADERS) - 1))

    def _top(self, place: int) -> Entry | None:
        page = place // _PAGE

        def fetch() -> list[Entry]:
            return self._reader.entries_by_id([top.id for top in self._outline[page * _PAGE : (page + 1) * _PAGE]])

        wanted = self._outline[place].id
        return next((entry for entry in self._page((None, page), fetch) if entry.id == wanted), None)

    def _page(self, key: tuple[int | None, int], fetch: Callable[[], list[Entry]]) -> list[Entry]:
        if key not in self._pages:
            self._pages[key] = fetch()
            if len(self._pages) > _KEPT_PAGES:
                self._pages.popitem(last=False)
        self._pages.move_to_end(key)
        return self._pages[key]
