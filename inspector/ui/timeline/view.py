"""The timeline's table: folding, keys, and keeping its place while the session grows."""

from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QItemSelectionModel, QModelIndex, QPersistentModelIndex, QRect, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from inspector.database.filtering import Matches
from inspector.timeline.records import Entry, Kind
from inspector.timeline.values import Origin
from inspector.ui.context import WindowContext
from inspector.ui.timeline.axis import Axis, span_of
from inspector.ui.timeline.model import DURATION, EVENT, RECEIVED, RETURNED, TOKENS, WATERFALL, TimelineModel
from inspector.ui.timeline.painter import EXPANDER_WIDTH, RowPainter

_SELECT_ROW = QItemSelectionModel.SelectionFlag.ClearAndSelect | QItemSelectionModel.SelectionFlag.Rows
_TEXT_DIGITS = 64


class TimelineView(QTableView):
    def __init__(self, context: WindowContext) -> None:
        super().__init__()
        self._context, self._selection = context, context.selection
        self._syncing = self._picking = False
        self.rows = TimelineModel(context.reader, context.selection, context.badges)
        self._painter = RowPainter(context, self.rows)
        self.setModel(self.rows)
        self.setAccessibleName("Timeline")
        self.setShowGrid(False)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerItem)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._arrange_headers()
        self._ticker = QTimer(self, interval=100)  # running bars grow
        self._ticker.timeout.connect(self.viewport().update)
        self.doubleClicked.connect(lambda index: self._toggle(index.row()))
        self._selection.session_changed.connect(self._open_session)
        self._selection.session_revised.connect(self._revise)
        self._selection.entry_changed.connect(self._reveal)
        context.state_changed.connect(self.viewport().update)
        context.badges.changed.connect(self.viewport().update)

    def set_all_open(self, opened: bool) -> None:
        with self._keeping_place():
            self.rows.layout.set_all_open(opened)
        self.scrollTo(self.currentIndex())

    def show_matches(self, matches: Matches | None) -> None:
        with self._keeping_place():
            self.rows.layout.set_matches(matches)
        self.scrollTo(self.currentIndex())
        self.viewport().update()

    def currentChanged(
        self, current: QModelIndex | QPersistentModelIndex, previous: QModelIndex | QPersistentModelIndex
    ) -> None:
        if not self._syncing:
            super().currentChanged(current, previous)
            if entry_id := self.rows.id_to_select(current.row()):
                self._picking = True
                self._selection.select(entry_id)
                self._picking = False

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.position().x() < EXPANDER_WIDTH and event.button() == Qt.MouseButton.LeftButton:
            self._toggle(self.rowAt(int(event.position().y())))
        super().mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        row = self.currentIndex().row()
        entry, key = self.rows.entry(row), event.key()
        if entry and key == Qt.Key.Key_Left and entry.cell:
            self._selection.select(entry.cell)
        elif key in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            self._toggle(row, key == Qt.Key.Key_Right)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Space) and not event.modifiers():
            self._toggle(row)
        elif key in (Qt.Key.Key_Home, Qt.Key.Key_End):
            self.setCurrentIndex(self.rows.index(0 if key == Qt.Key.Key_Home else self.rows.rowCount() - 1, EVENT))
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """A selection in view stays in view, also when the table first gets its size."""
        place = self.visualRect(self.currentIndex())
        was_in_view = not event.oldSize().isValid() or 0 <= place.top() < event.oldSize().height()
        super().resizeEvent(event)
        self._fit_waterfall()
        if was_in_view:
            self.scrollTo(self.currentIndex())

    def keyboardSearch(self, search: str) -> None:
        """Qt's own would read every row from the database."""

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        self.viewport().update()  # the waterfall's scale follows the rows in view

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.rows.rowCount():
            with QPainter(self.viewport()) as painter:
                painter.setPen(self._context.theme.color("muted"))
                painter.drawText(self.viewport().rect(), Qt.AlignmentFlag.AlignCenter, self._why_empty())
            return
        first, height = max(self.rowAt(0), 0), self.verticalHeader().defaultSectionSize()
        in_view = range(first, first + self.viewport().height() // height + 1)
        entries = {row: entry for row in in_view if (entry := self.rows.entry(row))}
        timed = filter(None, [self.rows.top_entry(first), *entries.values()])
        self._painter.axis = Axis({span_of(entry) for entry in timed if entry.kind in (Kind.CELL, Kind.CALL)})
        columns = {
            column: QRect(self.columnViewportPosition(column), 0, self.columnWidth(column), height)
            for column in range(self.rows.columnCount())
            if not self.isColumnHidden(column)
        }
        line = QRect(0, self.rowViewportPosition(first), self.viewport().width(), height)
        marked = self.currentIndex().row() if self.selectionModel().hasSelection() else None
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for row, entry in entries.items():
                place = line.translated(0, (row - first) * height)
                self._painter.paint(painter, place, row, entry, columns, row == marked)

    def _why_empty(self) -> str:
        session = self._selection.session
        if self.rows.layout.matches is not None:
            return "Nothing in this session matches the filter."
        if session and session.id in self._context.state.running:
            return "Starting the tools…"
        if session and session.awaits_import:
            return "Importing…" if self._context.state.jobs else "Not imported yet. Session › Import now reads it."
        if session and not session.takes_scripts:
            return "Nothing has happened in this session."
        return "Each script that you run appears here, with its calls, its store and its output."

    def _arrange_headers(self) -> None:
        lines, columns, metrics = self.verticalHeader(), self.horizontalHeader(), self.fontMetrics()
        lines.hide()
        lines.setMinimumSectionSize(1)
        lines.setDefaultSectionSize(metrics.height() + 9)
        lines.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        # Sharing the table's selection makes the header ask about every row.
        columns.setSelectionModel(QItemSelectionModel(self.rows, self))
        columns.setSectionsClickable(False)
        columns.setSectionResizeMode(EVENT, QHeaderView.ResizeMode.Stretch)
        for column, widest in (
            (DURATION, "9 min 59 s"),
            (RETURNED, "From tools"),
            (RECEIVED, "To model"),
            (TOKENS, "Tokens"),
        ):
            columns.resizeSection(column, metrics.horizontalAdvance(widest) + 20)

    def _fit_waterfall(self) -> None:
        """The text comes first. The waterfall gets some of the room that is left, or none if that is too little."""
        digit = self.fontMetrics().horizontalAdvance("0")
        room = self.width() - sum(map(self.columnWidth, (DURATION, RETURNED, RECEIVED, TOKENS)))
        width = min(room - _TEXT_DIGITS * digit, room // 6)
        self.setColumnHidden(WATERFALL, width < self.fontMetrics().horizontalAdvance("Waterfall") + 16)
        self.setColumnWidth(WATERFALL, max(width, 0))

    def _open_session(self) -> None:
        with self._quietly():
            self.rows.reset()
            session = self._selection.session
            self.setColumnHidden(TOKENS, not (session and (session.imported or session.origin == Origin.CODEX_HOST)))
            self._fit_waterfall()
            self.updateGeometries()
        self._tick_while_running()

    def _revise(self) -> None:
        bar = self.verticalScrollBar()
        at_end = bar.value() == bar.maximum() and self._selection.shows_the_end
        was_in_view = self._selection_is_in_view()
        with self._keeping_place():
            pass
        if at_end:
            self.scrollToBottom()
        elif was_in_view and not self._selection_is_in_view():  # rows have come above it
            self.scrollTo(self.currentIndex())
        self._tick_while_running()

    def _selection_is_in_view(self) -> bool:
        return self.viewport().rect().contains(self.visualRect(self.currentIndex()))

    def _tick_while_running(self) -> None:
        if self._selection.session and self._selection.session.running:
            self._ticker.start()
        else:
            self._ticker.stop()

    def _reveal(self) -> None:
        entry = self._selection.entry
        if self._picking:
            return
        layout = self.rows.layout
        with self._quietly():
            for top in (entry.cell, layout.run_of(entry.cell or entry.id)) if entry else ():
                if top:
                    layout.set_open(top, True)
            if entry and self._selection.follows:
                layout.set_open(entry.id, True)
            self.rows.revise()
            row = self._mark_selection()
            self.updateGeometries()
        if entry and row is not None:
            if entry.child_count and layout.is_open(entry.id):  # bring its rows into view too, as far as they fit
                self.scrollTo(self.rows.index(min(row + entry.child_count, self.rows.rowCount() - 1), EVENT))
            self.scrollTo(self.rows.index(row, EVENT))

    def _toggle(self, row: int, opened: bool | None = None) -> None:
        if (entry := self.rows.entry(row)) and entry.kind == Kind.CELL:
            with self._keeping_place():
                self.rows.layout.set_open(
                    entry.id, not self.rows.layout.is_open(entry.id) if opened is None else opened
                )

    def _mark_selection(self, run_of_polls: Entry | None = None) -> int | None:
        entry = run_of_polls or self._selection.entry
        row = self.rows.row_of(entry) if entry else None
        self.selectionModel().setCurrentIndex(self.rows.index(-1 if row is None else row, EVENT), _SELECT_ROW)
        return row

    @contextmanager
    def _quietly(self) -> Iterator[None]:
        """What the table does to its current row meanwhile is not the user's choice."""
        self._syncing = True
        try:
            yield
        finally:
            self._syncing = False

    @contextmanager
    def _keeping_place(self) -> Iterator[None]:
        """Show a change to the layout or the session, with the same row on top and the same one marked."""
        first, current = self.rows.entry(self.rowAt(0)), self.rows.entry(self.currentIndex().row())
        with self._quietly():
            yield
            self.rows.revise()
            self._mark_selection(current if current and current.id < 0 else None)
            self.updateGeometries()
            if first and (row := self.rows.row_of(first)) is not None:
                self.verticalScrollBar().setValue(row)
