"""A session as flat rows. Only the top level's ids and child counts are in memory; rows come a page at a time."""

from collections import OrderedDict
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt

from inspector.analysis.polling import folded
from inspector.database.reader import Reader
from inspector.timeline.records import Entry, Kind
from inspector.timeline.rows import row_of
from inspector.timeline.text import format_duration, format_size, format_tokens
from inspector.timeline.values import Evidence, Status
from inspector.ui.badges import Badge, Badges
from inspector.ui.selection import Selection
from inspector.ui.timeline.layout import Layout
from inspector.ui.widgets.basic import tooltip

EVENT, DURATION, WATERFALL, RETURNED, RECEIVED, TOKENS = range(6)
_HEADERS = (
    ("Event", ""),
    ("Time", "How long it took, with any wait for your approval or at a breakpoint"),
    ("Waterfall", "The cells in view, on one scale, without the pauses between them"),
    ("From tools", "Bytes that tools returned to the script"),
    ("To model", "Bytes that the model received"),
    ("Tokens", "Input and output tokens of the model responses behind it"),
)
_PAGE, _KEPT_PAGES = 32, 256
_LANDMARK_EVERY = 32_768  # rows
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
        return "  ".join(filter(None, [*row_of(entry)[:4], evidence, entry.verdict_reason]))
    if column == DURATION:
        return "" if entry.duration is None else format_duration(entry.duration)
    if column == TOKENS:
        return format_tokens(entry.tokens) if entry.tokens is not None else ""
    if column == RETURNED:
        size = entry.result.size if entry.result else entry.returned_bytes
        if entry.unanswered_calls and entry.status != Status.RUNNING:
            return f"≥ {format_size(size)}" if size else "?"
    elif column == RECEIVED and entry.kind == Kind.ANSWER:
        size = entry.size
    elif column == RECEIVED:
        size = entry.received_bytes
    return "" if size is None else format_size(size)


class TimelineModel(QAbstractTableModel):
    def __init__(self, reader: Reader, selection: Selection, badges: Badges) -> None:
        super().__init__()
        self._reader, self._selection, self._badges = reader, selection, badges
        self._session = ""
        self.layout = Layout(True)
        self._row_count = 0
        self._pages: OrderedDict[tuple[int, int], list[Entry]] = OrderedDict()  # by top and page; 0 is the top level
        self._landmarks: dict[int, list[tuple[int, int] | None]] = {}  # for a cell, the orders of some rows

    def reset(self) -> None:
        self.beginResetModel()
        self._session = self._selection.session.id if self._selection.session else ""
        self.layout = Layout(len(self._selection.cell_numbers) <= _OPEN_UP_TO)
        self._arrange()
        self._row_count = self.layout.row_count
        self.endResetModel()

    def revise(self) -> None:
        """Rows come and go at the end only. The view finds its selection and its place again by id."""
        self._arrange()
        had, has = self._row_count, self.layout.row_count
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

    def entry(self, row: int) -> Entry | None:
        if not (located := self.layout.locate(row)):
            return None
        place, child = located
        if child < 0:
            return self._top(place)
        cell, (page, within) = self.layout.tops[place], divmod(child, _PAGE)
        rows = self._page(cell, page, lambda: self._children(cell, page * _PAGE))
        return rows[within] if within < len(rows) else None

    def top_entry(self, row: int) -> Entry | None:
        """The row's own entry, or that of the cell that it is under."""
        return self._top(located[0]) if (located := self.layout.locate(row)) else None

    def badges(self, row: int) -> list[Badge]:
        """A run of polls wears those of its cells."""
        entry = self.entry(row)
        return self._badges.of_all(self.layout.polls.get(entry.id, [entry.id])) if entry else []

    def id_to_select(self, row: int) -> int | None:
        """A run of polls selects its last cell, which tells how the process ended."""
        entry = self.entry(row)
        return self.layout.polls.get(entry.id, [entry.id])[-1] if entry else None

    def row_of(self, entry: Entry) -> int | None:
        if not entry.cell or not self.layout.is_open(entry.cell):
            return self.layout.row_of(entry.cell or entry.id)
        if self.layout.matches is None:
            return self.layout.row_of(entry.cell, self._reader.place_in_cell(self._session, entry))
        shown = self.layout.matches.get(entry.cell, [])
        return self.layout.row_of(entry.cell, shown.index(entry.id)) if entry.id in shown else None

    def rowCount(self, parent: QModelIndex | QPersistentModelIndex = _NOWHERE) -> int:
        return 0 if parent.isValid() else self._row_count

    def columnCount(self, parent: QModelIndex | QPersistentModelIndex = _NOWHERE) -> int:
        return 0 if parent.isValid() else len(_HEADERS)

    def data(self, index: QModelIndex | QPersistentModelIndex, role: int = _DISPLAY) -> Any:
        if role not in (_DISPLAY, _TOOLTIP) or not (entry := self.entry(index.row())):
            return None
        text = column_text(entry, index.column())
        if index.column() != EVENT:
            return text if role == _DISPLAY else None
        badges = self.badges(index.row())
        if role == _DISPLAY:
            return "  ".join([text, *(badge.label for badge in badges)])
        return tooltip("\n\n".join([text, *(badge.text for badge in badges)]))

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        if role == _ALIGNMENT:
            side = Qt.AlignmentFlag.AlignLeft if section in (EVENT, WATERFALL) else Qt.AlignmentFlag.AlignRight
            return side | Qt.AlignmentFlag.AlignVCenter
        return _HEADERS[section][role == _TOOLTIP] if role in (_DISPLAY, _TOOLTIP) else None

    def _arrange(self) -> None:
        self.layout.arrange(self._selection.outline)
        self._pages.clear()
        self._landmarks.clear()

    def _children(self, cell: int, start: int) -> list[Entry]:
        if self.layout.matches is not None:
            return self._reader.entries_by_id(self.layout.matches[cell][start : start + _PAGE])
        # Skipping a million rows takes several frames, so that is done once.
        landmarks, (wanted, beyond) = self._landmarks.setdefault(cell, [None]), divmod(start, _LANDMARK_EVERY)
        while len(landmarks) <= wanted:
            if not (further := self._reader.children(self._session, cell, _LANDMARK_EVERY, 1, landmarks[-1])):
                return []
            landmarks.append(further[0].order)
        return self._reader.children(self._session, cell, beyond, _PAGE, landmarks[wanted])

    def _top(self, place: int) -> Entry | None:
        top, page = self.layout.tops[place], place // _PAGE
        if top < 0:
            found = self._page(top, 0, lambda: self._run_of_polls(top))
        else:
            ids = self.layout.tops[page * _PAGE : (page + 1) * _PAGE]
            found = self._page(0, page, lambda: self._reader.entries_by_id(ids))
        return next((entry for entry in found if entry.id == top), None)

    def _run_of_polls(self, run: int) -> list[Entry]:
        rows = self._reader.entries_by_id(self.layout.polls[run])
        return [folded(rows)] if any(row.kind == Kind.CELL for row in rows) else []

    def _page(self, top: int, page: int, fetch: Callable[[], list[Entry]]) -> list[Entry]:
        if (top, page) not in self._pages:
            self._pages[top, page] = fetch()
            if len(self._pages) > _KEPT_PAGES:
                self._pages.popitem(last=False)
        self._pages.move_to_end((top, page))
        return self._pages[top, page]
