"""A session as flat rows. Only the top level's ids and child counts are in memory; rows come a page at a time."""

from collections import OrderedDict
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt

from inspector.analysis.digest import Digest
from inspector.timeline.records import Entry, Kind
from inspector.timeline.rows import Row
from inspector.timeline.text import count, format_duration, format_size, format_span, format_time, format_tokens
from inspector.timeline.values import Status
from inspector.ui.badges import Badge
from inspector.ui.context import WindowContext
from inspector.ui.timeline.grouping import Grouping
from inspector.ui.timeline.layout import Layout
from inspector.ui.timeline.line_source import LineSource
from inspector.ui.timeline.lines import LineStyle, Sign, TimelineLine
from inspector.ui.widgets.basic import tooltip

EVENT, WATERFALL, RETURNED, RECEIVED, DURATION, TOKENS = range(6)
_HEADERS = (
    ("Event", ""),
    ("Waterfall", "The cells in view, on one scale, without the pauses between them"),
    ("From tools", "Bytes that tools returned to the script"),
    ("To model", "Bytes that the model received"),
    ("Time", "How long it took, with any wait for your approval or at a breakpoint"),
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


def column_text(line: TimelineLine, column: int) -> str:
    if column == EVENT:
        return line.text
    if line.style == LineStyle.HEADING:
        return _turn_total(line, column)
    entry = line.entry
    if line.style != LineStyle.ROW:
        return ""
    if column == DURATION:
        return "" if entry.duration is None else format_duration(entry.duration)
    if column == TOKENS:
        return format_tokens(entry.tokens) if entry.tokens is not None else ""
    size = None
    if column == RETURNED:
        size = entry.result.size if entry.result else entry.returned_bytes
        if entry.unanswered_calls and entry.status != Status.RUNNING:
            return f"≥ {format_size(size)}" if size else "?"
    elif column == RECEIVED and entry.kind == Kind.ANSWER:
        size = entry.size
    elif column == RECEIVED:
        size = entry.received_bytes
    return "" if size is None else format_size(size)


def _turn_total(heading: TimelineLine, column: int) -> str:
    turn = heading.turn
    if turn and column == DURATION and turn.duration is not None:
        return format_span(turn.duration)
    if turn and column == TOKENS and turn.tokens:
        return format_tokens(turn.tokens.input_tokens + turn.tokens.output_tokens)
    return ""


def _turn_tip(heading: TimelineLine) -> str:
    """When a turn began, and what its time and tokens were spent on."""
    turn = heading.turn
    said = []
    if turn and turn.time and turn.started_at is not None:
        spent = f"{format_span(turn.time.model)} for the model, {format_span(turn.time.tools)} for tools"
        said.append(f"Began {format_time(turn.started_at)}; {spent}")
    if turn and turn.tokens:
        used = turn.tokens
        fresh = used.input_tokens - used.cached_tokens
        said.append(f"{fresh:,} fresh and {used.cached_tokens:,} cached tokens in, {used.output_tokens:,} out")
    return "\n".join(said)


class TimelineModel(QAbstractTableModel):
    def __init__(self, context: WindowContext) -> None:
        super().__init__()
        self._context = context
        self._reader = context.reader
        self._selection = context.selection
        self._session = ""
        self.layout = Layout(True)
        self._source = LineSource(context, self.layout.grouping)
        self._row_count = 0
        self._pages: OrderedDict[tuple[int, int], list[TimelineLine | None]] = (
            OrderedDict()
        )  # by top and page; 0 is the tops
        self._landmarks: dict[int, list[tuple[int, int] | None]] = {}  # for a cell, the orders of some rows

    def reset(self) -> None:
        """A long session starts with its turns folded, and any session with turns with its cells folded."""
        self.beginResetModel()
        self._session = self._selection.session.id if self._selection.session else ""
        grouping = Grouping(self._selection.outline, self._digest)
        is_long = len(self._selection.cell_numbers) > _OPEN_UP_TO
        self.layout = Layout(cells_open=not is_long and not grouping.turns)
        self.layout.arrange(grouping, self._decisions())
        if is_long and len(grouping.turns) > 1:
            self.layout.set_turns_open(False)
        self._arrange()
        self._row_count = self.layout.row_count
        self.endResetModel()

    def revise(self) -> None:
        """Rows come and go at the end only. The view finds its selection and its place again by id."""
        self._arrange()
        had = self._row_count
        has = self.layout.row_count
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

    def line(self, row: int) -> TimelineLine | None:
        located = self.layout.locate(row)
        if not located:
            return None
        place, child = located
        top = self.layout.tops[place]
        if child < 0 or top in self.layout.grouping.turns or self.layout.shows_answer(top):
            return self._line_of_top(place, child + 1)
        page, within = divmod(child, _PAGE)
        lines = self._page(top, page, lambda: list(map(self._source.child, self._children(top, page * _PAGE))))
        return lines[within] if within < len(lines) else None

    def entry(self, row: int) -> Entry | None:
        line = self.line(row)
        return line.entry if line else None

    def parent_rows(self, row: int) -> list[int]:
        """The rows that a row is listed under, outermost first."""
        line = self.line(row)
        if not line or line.style == LineStyle.HEADING:
            return []
        tops = self.layout.parents(line.top)
        if line.entry.cell or line.style == LineStyle.HINT:
            tops.append(line.top)
        return [parent for parent in map(self.layout.row_of, tops) if parent is not None]

    def badges(self, line: TimelineLine) -> list[Badge]:
        """A command wears those of its polls too, and a heading those of its turn's own entry."""
        if line.part:
            return []
        wearers = [line.entry.id] if line.entry.cell else [line.top, line.entry.id, *self.layout.polls_of(line.top)]
        return self._context.badges.of_all(wearers)

    def id_to_select(self, row: int) -> int | None:
        """A run of polls selects its last cell, which tells how the process ended."""
        entry = self.entry(row)
        if entry and entry.id < 0:
            return self.layout.polls_of(entry.id)[-1]
        return entry.id if entry else None

    def row_of(self, entry: Entry) -> int | None:
        """A decision has its call's row."""
        cell = entry.cell
        if not cell or not self.layout.is_open(cell):
            return self.layout.row_of(cell or entry.id)
        if entry.kind == Kind.DECISION:
            entry = self._reader.entry_by_key(self._session, Kind.CALL, entry.call_key or "") or entry
        if self.layout.matches is None:
            return self.layout.row_of(cell, self._reader.place_in_cell(self._session, entry, self._hidden_in(cell)))
        shown = self.layout.matches.get(cell, [])
        return self.layout.row_of(cell, shown.index(entry.id)) if entry.id in shown else None

    def rowCount(self, parent: QModelIndex | QPersistentModelIndex = _NOWHERE) -> int:
        return 0 if parent.isValid() else self._row_count

    def columnCount(self, parent: QModelIndex | QPersistentModelIndex = _NOWHERE) -> int:
        return 0 if parent.isValid() else len(_HEADERS)

    def data(self, index: QModelIndex | QPersistentModelIndex, role: int = _DISPLAY) -> Any:
        line = self.line(index.row()) if role in (_DISPLAY, _TOOLTIP) else None
        if not line:
            return None
        text = column_text(line, index.column())
        if index.column() != EVENT:
            return text if role == _DISPLAY else tooltip(_turn_tip(line)) or None
        badges = self.badges(line)
        if role == _DISPLAY:
            return "  ".join([text, *(badge.label for badge in badges)])
        if line.style == LineStyle.ANSWER:
            return None
        return tooltip("\n\n".join(filter(None, [text, _turn_tip(line), *(badge.text for badge in badges)])))

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        if role == _ALIGNMENT:
            side = Qt.AlignmentFlag.AlignLeft if section in (EVENT, WATERFALL) else Qt.AlignmentFlag.AlignRight
            return side | Qt.AlignmentFlag.AlignVCenter
        return _HEADERS[section][role == _TOOLTIP] if role in (_DISPLAY, _TOOLTIP) else None

    @property
    def _digest(self) -> Digest | None:
        return self._context.digest.current

    def _decisions(self) -> dict[int, int]:
        return self._reader.counts_by_cell(self._session, Kind.DECISION) if self._session else {}

    def _arrange(self) -> None:
        grouping = self.layout.grouping
        decisions = self.layout.decisions
        if grouping.outline is not self._selection.outline or grouping.digest is not self._digest:
            grouping = Grouping(self._selection.outline, self._digest)
            decisions = self._decisions()
        self.layout.arrange(grouping, decisions)
        self._source = LineSource(self._context, grouping)
        self._pages.clear()
        self._landmarks.clear()

    def _hidden_in(self, cell: int) -> Kind | None:
        """Leaving a kind out makes paging slower, so it is asked for only where there is one."""
        return Kind.DECISION if cell in self.layout.decisions else None

    def _children(self, cell: int, start: int) -> list[Entry]:
        if self.layout.matches is not None:
            return self._reader.entries_by_id(self.layout.matches[cell][start : start + _PAGE])
        # Skipping a million rows takes several frames, so that is done once.
        landmarks = self._landmarks.setdefault(cell, [None])
        wanted, beyond = divmod(start, _LANDMARK_EVERY)
        hidden = self._hidden_in(cell)
        while len(landmarks) <= wanted:
            further = self._reader.children(self._session, cell, _LANDMARK_EVERY, 1, landmarks[-1], hidden)
            if not further:
                return []
            landmarks.append(further[0].order)
        return self._reader.children(self._session, cell, beyond, _PAGE, landmarks[wanted], hidden)

    def _line_of_top(self, place: int, part: int) -> TimelineLine | None:
        page, within = divmod(place, _PAGE)
        first = page * _PAGE
        line = self._page(0, page, lambda: self._source.tops(self.layout.tops[first : first + _PAGE]))[within]
        if line and self.layout.shows_answer(line.top):
            return replace(line, style=LineStyle.ANSWER, sign=Sign.ANSWER, part=part)
        if line and part:
            cells = f" ({count(len(line.turn.cells), 'cell')})" if line.turn and line.turn.cells else ""
            return TimelineLine(
                line.entry, Row("", "", f"Show the whole turn{cells}"), line.top, style=LineStyle.HINT, part=part
            )
        return line

    def _page(self, top: int, page: int, fetch: Callable[[], list[TimelineLine | None]]) -> list[TimelineLine | None]:
        if (top, page) not in self._pages:
            self._pages[top, page] = fetch()
            if len(self._pages) > _KEPT_PAGES:
                self._pages.popitem(last=False)
        self._pages.move_to_end((top, page))
        return self._pages[top, page]
