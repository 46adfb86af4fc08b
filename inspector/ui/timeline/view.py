"""The timeline's table: folding, keys, and keeping its place while the session grows."""

from collections.abc import Iterator
from contextlib import contextmanager
from operator import countOf

from PySide6.QtCore import QItemSelectionModel, QModelIndex, QPersistentModelIndex, QPoint, QRect, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from inspector.database.filtering import Matches
from inspector.timeline.records import Entry, Kind
from inspector.timeline.values import Origin
from inspector.ui.context import WindowContext
from inspector.ui.timeline.axis import Axis, span_of
from inspector.ui.timeline.lines import LineStyle
from inspector.ui.timeline.model import DURATION, EVENT, RECEIVED, RETURNED, TOKENS, WATERFALL, TimelineModel
from inspector.ui.timeline.painter import EXPANDER_WIDTH, RowPainter

_SELECT_ROW = QItemSelectionModel.SelectionFlag.ClearAndSelect | QItemSelectionModel.SelectionFlag.Rows
_SHORT_TURN = 5  # entries; hiding so few is not worth a row that says so
_TEXT_DIGITS = 64
_AGENT_TEXT_DIGITS = 96  # an agent's commands are long, and each is followed by its outcome


class TimelineView(QTableView):
    def __init__(self, context: WindowContext) -> None:
        super().__init__()
        self._context = context
        self._selection = context.selection
        self._syncing = self._picking = self._filtering = False
        self.rows = TimelineModel(context)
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
        self._fitting = QTimer(self, singleShot=True, interval=0)
        self._fitting.timeout.connect(self._fit_answers)
        self._selection.session_changed.connect(self._open_session)
        self._selection.session_revised.connect(self._revise)
        self._selection.entry_changed.connect(self._follow_selection)
        context.digest.changed.connect(self._take_digest)
        context.state_changed.connect(self.viewport().update)
        context.badges.changed.connect(self.viewport().update)

    def set_all_open(self, opened: bool) -> None:
        """Turns and cells alike."""
        with self._keeping_place():
            self.rows.layout.set_all_open(opened)
        self.scrollTo(self.currentIndex())

    def set_turns_open(self, opened: bool) -> None:
        with self._keeping_place():
            self.rows.layout.set_turns_open(opened)
        self.scrollTo(self.currentIndex())

    def await_matches(self) -> None:
        """The rows are those of an earlier filter, so they are not shown."""
        self._filtering = True
        self.viewport().update()

    def show_matches(self, matches: Matches | None) -> None:
        self._filtering = False
        was_filtered = self.rows.layout.matches is not None
        with self._keeping_place():
            self.rows.layout.set_matches(matches)
        if matches is None and was_filtered:
            self.reveal()
        elif matches is not None and not self.currentIndex().isValid():
            self.scrollToTop()
        self.scrollTo(self.currentIndex())
        self.viewport().update()

    def reveal(self) -> None:
        """Unfold what hides the selected entry, and scroll to it.

        Where a session has only just opened, its turn stays folded around it, so that the other turns stay in view.
        """
        entry = self._selection.entry
        layout = self.rows.layout
        with self._quietly():
            if entry:
                self._unfold_around(entry)
            self.rows.revise()
            row = self._mark_selection()
            self.updateGeometries()
        if not entry or row is None:
            return
        if not self._selection.chosen_by_user and layout.grouping.turns:
            self.scrollToTop()
        if entry.child_count and layout.is_open(entry.id):  # bring its rows into view too, as far as they fit
            self.scrollTo(self.rows.index(min(row + entry.child_count, self.rows.rowCount() - 1), EVENT))
        if entry.cell:
            self.scrollTo(self.rows.index(self.rows.parent_rows(row)[-1], EVENT))
        self.scrollTo(self.rows.index(row, EVENT))

    def scrollTo(
        self,
        index: QModelIndex | QPersistentModelIndex,
        hint: QTableView.ScrollHint = QTableView.ScrollHint.EnsureVisible,
    ) -> None:
        """Out from under the pinned rows, too."""
        super().scrollTo(index, hint)
        bar = self.verticalScrollBar()
        while bar.value() and self._is_covered(index.row()):
            bar.setValue(bar.value() - 1)

    def moveCursor(self, action: QTableView.CursorAction, modifiers: Qt.KeyboardModifier) -> QModelIndex:
        """A block of several rows is one stop."""
        target = super().moveCursor(action, modifiers).row()
        start = self._block_start(target)
        if start == self._block_start(self.currentIndex().row()) and target > start:
            below = range(target, self.rows.rowCount())
            start = next((row for row in below if self._block_start(row) == row), start)
        return self.rows.index(start, EVENT)

    def currentChanged(
        self, current: QModelIndex | QPersistentModelIndex, previous: QModelIndex | QPersistentModelIndex
    ) -> None:
        if not self._syncing:
            super().currentChanged(current, previous)
            if entry_id := self.rows.id_to_select(current.row()):
                self._picking = True
                self._selection.select(entry_id)
                self._picking = False

    def indexAt(self, point: QPoint) -> QModelIndex:
        """A pinned row stands in for the one that it covers."""
        index = super().indexAt(point)
        pinned = self._pinned_rows()
        level = point.y() // self._row_height
        return self.rows.index(pinned[level], index.column()) if 0 <= level < len(pinned) else index

    def mousePressEvent(self, event: QMouseEvent) -> None:
        row = self.indexAt(event.position().toPoint()).row()
        line = self.rows.line(row)
        if line and event.button() == Qt.MouseButton.LeftButton:
            on_expander = not line.part and 0 <= event.position().x() - self._painter.indent(line) < EXPANDER_WIDTH
            if line.style == LineStyle.HINT or (on_expander and not line.entry.cell):
                self._toggle(row)
                return
        super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        row = self.indexAt(event.position().toPoint()).row()
        if event.button() == Qt.MouseButton.LeftButton:
            self._toggle(row)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        row = self.currentIndex().row()
        key = event.key()
        if key == Qt.Key.Key_Left:
            self._fold_or_go_up(row)
        elif key == Qt.Key.Key_Right:
            self._toggle(row, True)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Space) and not event.modifiers():
            self._toggle(row)
        elif key in (Qt.Key.Key_Home, Qt.Key.Key_End):
            self._go_to(0 if key == Qt.Key.Key_Home else self._block_start(self.rows.rowCount() - 1))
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
        if self._filtering or not self.rows.rowCount():
            with QPainter(self.viewport()) as painter:
                painter.setPen(self._context.theme.color("muted"))
                painter.drawText(self.viewport().rect(), Qt.AlignmentFlag.AlignCenter, self._why_empty())
            return
        height = self._row_height
        in_view = self._rows_in_view()
        offset = self.rowViewportPosition(in_view.start)
        pinned = self._pinned_rows()
        places = [(row, offset + (row - in_view.start) * height) for row in in_view]
        places += [(row, level * height) for level, row in enumerate(pinned)]
        lines = [(row, top, line) for row, top in places if (line := self.rows.line(row))]
        timed = (line.entry for _, _, line in lines if line.entry.kind in (Kind.CELL, Kind.CALL))
        self._painter.axis = Axis(set(map(span_of, timed)))
        columns = {
            column: QRect(self.columnViewportPosition(column), 0, self.columnWidth(column), height)
            for column in range(self.rows.columnCount())
            if not self.isColumnHidden(column)
        }
        width = self.viewport().width()
        marked = self._block_start(self.currentIndex().row()) if self.selectionModel().hasSelection() else None
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for row, top, line in lines:
                start = row - line.part if line.style == LineStyle.ANSWER else row
                self._painter.paint(painter, QRect(0, top, width, height), line, columns, start == marked)
            if pinned:
                painter.fillRect(0, len(pinned) * height, width, 1, self._context.theme.color("border"))
        if any(line.style == LineStyle.ANSWER for _, _, line in lines):
            self._fitting.start()

    @property
    def _row_height(self) -> int:
        return self.verticalHeader().defaultSectionSize()

    def _rows_in_view(self) -> range:
        first = max(self.rowAt(0), 0)
        return range(first, first + self.viewport().height() // self._row_height + 1)

    def _pinned_rows(self) -> list[int]:
        """The turn and the cell that have scrolled off stay at the top."""
        in_view = self._rows_in_view()
        pinned = []
        for level, row in enumerate(in_view[: len(in_view) // 3]):
            parents = self.rows.parent_rows(row)
            if level >= len(parents):
                break
            pinned.append(parents[level])
        return pinned

    def _is_covered(self, row: int) -> bool:
        covered = len(self._pinned_rows()) * self._row_height
        return row in self._rows_in_view() and self.rowViewportPosition(row) < covered

    def _block_start(self, row: int) -> int:
        line = self.rows.line(row)
        return row - line.part if line else row

    def _fit_answers(self) -> None:
        """An answer gets the rows that it needs once it is in view, since laying them all out would take long."""
        layout = self.rows.layout
        if not layout.grouping.answers:
            return
        height = self._row_height
        changed = False
        for line in filter(None, map(self.rows.line, self._rows_in_view())):
            if line.style == LineStyle.ANSWER:
                width = self._painter.answer_width(line, self.viewport().width())
                changed |= layout.set_answer_lines(line.top, self._painter.answers.lines(line.entry, width, height))
        if changed:
            self._revise(follow_end=False)

    def _why_empty(self) -> str:
        session = self._selection.session
        if self._filtering:
            return "Filtering…"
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
        lines = self.verticalHeader()
        columns = self.horizontalHeader()
        metrics = self.fontMetrics()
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
        text = digit * (_AGENT_TEXT_DIGITS if self.rows.layout.grouping.turns else _TEXT_DIGITS)
        width = min(room - text, room // 6)
        self.setColumnHidden(WATERFALL, width < self.fontMetrics().horizontalAdvance("Waterfall") + 16)
        self.setColumnWidth(WATERFALL, max(width, 0))

    def _open_session(self) -> None:
        self._filtering = False
        with self._quietly():
            self.rows.reset()
            session = self._selection.session
            self.setColumnHidden(TOKENS, not (session and (session.imported or session.origin == Origin.CODEX_HOST)))
            self._fit_waterfall()
            self.updateGeometries()
        self._tick_while_running()

    def _take_digest(self) -> None:
        """It may fold the entry that the user chose into a command, which is then unfolded."""
        if not self._context.digest.current:  # another session is about to open
            return
        had_own_row = self._selection_has_own_row()
        self._revise()
        if had_own_row and not self._selection_has_own_row() and self._selection.chosen_by_user:
            self.reveal()

    def _selection_has_own_row(self) -> bool:
        marked = self.rows.entry(self.currentIndex().row())
        return bool(marked and self._selection.entry and marked.id == self._selection.entry.id)

    def _revise(self, follow_end: bool = True) -> None:
        bar = self.verticalScrollBar()
        at_end = follow_end and bar.value() == bar.maximum() and self._selection.shows_the_end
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

    def _follow_selection(self) -> None:
        if not self._picking:
            self.reveal()

    def _unfold_around(self, entry: Entry) -> None:
        layout = self.rows.layout
        top = entry.cell or entry.id
        turn = layout.grouping.turn_of.get(top)
        is_opening = not (self._selection.chosen_by_user or self._selection.follows)
        if is_opening:
            layout.peek(None)
        if layout.grouping.is_in_heading(top):
            return
        if turn and is_opening and countOf(layout.grouping.turn_of.values(), turn) > _SHORT_TURN:
            layout.peek(top)
        elif turn:
            layout.set_open(turn, True)
        for parent in filter(None, (entry.cell, layout.head_of(top))):
            layout.set_open(parent, True)
        if self._selection.follows:
            layout.set_open(entry.id, True)

    def _go_to(self, row: int) -> None:
        self.setCurrentIndex(self.rows.index(row, EVENT))

    def _fold_or_go_up(self, row: int) -> None:
        line = self.rows.line(row)
        layout = self.rows.layout
        if line and not line.entry.cell and layout.can_fold(line.top) and layout.is_open(line.top):
            self._toggle(row, False)
        elif parents := self.rows.parent_rows(row):
            self._go_to(parents[-1])
        else:
            self._toggle(row, False)

    def _toggle(self, row: int, opened: bool | None = None) -> None:
        line = self.rows.line(row)
        layout = self.rows.layout
        if not line or line.entry.cell or not layout.can_fold(line.top):
            return
        rows_before = layout.row_count
        with self._keeping_place():
            layout.set_open(line.top, not layout.is_open(line.top) if opened is None else opened)
        row = layout.row_of(line.top) or 0
        unfolded = max(layout.row_count - rows_before, 0)
        self.scrollTo(self.rows.index(row + unfolded, EVENT))  # as far as they fit
        self.scrollTo(self.rows.index(row, EVENT))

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
        first = self.rows.line(self.rowAt(0))
        current = self.rows.entry(self.currentIndex().row())
        with self._quietly():
            yield
            self.rows.revise()
            is_run = current and current.id < 0 and self.rows.layout.polls_of(current.id)
            self._mark_selection(current if is_run else None)
            self.updateGeometries()
            if first and first.part:
                row = self.rows.layout.row_of(first.top, first.part - 1)
            else:
                row = self.rows.row_of(first.entry) if first else None
            if row is not None:
                self.verticalScrollBar().setValue(row)
