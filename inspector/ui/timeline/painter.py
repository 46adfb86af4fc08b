"""Draws the timeline's rows."""

from collections.abc import Mapping

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter
from PySide6.QtWidgets import QApplication

from inspector.timeline.records import Entry, Kind
from inspector.timeline.rows import Tone, row_of
from inspector.timeline.text import one_line
from inspector.timeline.values import Evidence, Outcome, Status, Verdict
from inspector.ui.badges import LOOKS, Badge
from inspector.ui.context import WindowContext
from inspector.ui.timeline.axis import Axis, span_of
from inspector.ui.timeline.model import EVENT, WATERFALL, TimelineModel, column_text

EXPANDER_WIDTH = 24
_ICON, _SMALL_ICON, _GAP = 15, 12, 8
_MAX_BADGES = 3
_STATUS_ICONS: dict[str | None, tuple[str, str]] = {
    Status.COMPLETED: ("pass", "good"),
    Status.FAILED: ("error", "error"),
    Status.REJECTED: ("circle-slash", "error"),
    Status.RUNNING: ("play-circle", "accent"),
    Status.TERMINATED: ("stop-circle", "warning"),
}
_KIND_COLORS = {
    Kind.CALL: "accent",
    Kind.OUTPUT: "good",
    Kind.NOTIFICATION: "good",
    Kind.STORE_READ: "store",
    Kind.STORE_WRITE: "store",
    Kind.DECISION: "warning",
    Kind.EDIT: "warning",
    Kind.PROBLEM: "error",
}
_TONES = {Tone.PLAIN: "muted", Tone.WARNING: "warning", Tone.ERROR: "error"}
_VERDICTS = {Verdict.SAME: "good", Verdict.DIFFERENT: "error", Verdict.INCOMPLETE: "warning"}
_RIGHT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight | Qt.TextFlag.TextSingleLine


class RowPainter:
    """A whole row at a time. As a delegate it would be called for each column, and take twice as long."""

    def __init__(self, context: WindowContext, model: TimelineModel) -> None:
        self.axis = Axis()
        self._theme, self._selection, self._model = context.theme, context.selection, model
        self._plain = QApplication.font()
        self._bold, self._italic = QFont(self._plain), QFont(self._plain)
        self._bold.setWeight(QFont.Weight.DemiBold)
        self._italic.setItalic(True)
        metrics = self._metrics = QFontMetrics(self._plain)
        self._digit, self._tag_width = metrics.horizontalAdvance("0"), metrics.horizontalAdvance("approval") + _GAP
        self._rise = metrics.ascent() - metrics.descent()

    def paint(
        self, painter: QPainter, line: QRect, row: int, entry: Entry, columns: Mapping[int, QRect], selected: bool
    ) -> None:
        """`columns` has the place of each that is shown, as in a row at the very top."""
        color, top = self._theme.color, line.top()
        if selected or entry.kind == Kind.CELL:
            painter.fillRect(line, color("selection" if selected else "raised"))
        if entry.cell is None and row:
            painter.fillRect(line.left(), top, line.width(), 1, color("hover"))
        for column, box in columns.items():
            if column == EVENT:
                self._event(painter, box.translated(0, top), entry, self._model.badges(row))
            elif column == WATERFALL:
                self._bar(painter, box.adjusted(_GAP, top, -_GAP, top), entry)
            elif text := column_text(entry, column):
                painter.setFont(self._plain)
                painter.setPen(color("text" if entry.kind == Kind.CELL else "muted"))
                painter.drawText(box.adjusted(0, top, -_GAP, top), _RIGHT, text)

    def _event(self, painter: QPainter, box: QRect, entry: Entry, badges: list[Badge]) -> None:
        row, is_cell = row_of(entry), entry.kind == Kind.CELL
        number_width = self._digit * max(len(str(len(self._selection.cell_numbers))), 1) + _GAP
        indent = EXPANDER_WIDTH + number_width + _ICON + _GAP
        if self._model.layout.run_of(entry.cell or entry.id):
            painter.fillRect(box.left(), box.top(), 3, box.height(), self._theme.color("faint"))
        if is_cell:
            self._cell_marks(painter, box, entry, number_width)
        box.setLeft(box.left() + (indent if is_cell or entry.cell else EXPANDER_WIDTH))
        if not is_cell:
            self._write(painter, QRect(box), row.tag, _KIND_COLORS.get(entry.kind, "muted"), self._plain)
            tag_width = self._metrics.horizontalAdvance(row.tag) + _GAP
            box.setLeft(box.left() + max(tag_width, self._tag_width if entry.cell else indent - EXPANDER_WIDTH))
        recorded = entry.evidence == Evidence.RECORDED
        if not recorded:
            self._badge(painter, box, entry.evidence, "muted")
        if is_cell and (verdict := entry.verdict) and self._selection.session and not self._selection.session.imported:
            self._badge(painter, box, verdict, _VERDICTS[verdict])
        self._badges(painter, box, badges)
        note_width = min(self._metrics.horizontalAdvance(row.note) + _GAP, box.width() // 2) if row.note else 0
        box.setRight(box.right() - note_width)
        heads_rows = is_cell and self._model.layout.has_rows(entry) and self._model.layout.is_open(entry.id)
        font = self._bold if heads_rows else self._plain if recorded else self._italic
        self._write(painter, box, row.subject, "text", font)
        self._write(
            painter,
            box,
            row.text,
            "muted" if row.subject or entry.kind in (Kind.ANSWER, Kind.RESTART) else "text",
            font,
        )
        box.setRight(box.right() + note_width)
        self._write(painter, box, row.note, _TONES[row.tone], self._plain)

    def _cell_marks(self, painter: QPainter, box: QRect, cell: Entry, number_width: int) -> None:
        top = box.center().y() - _ICON // 2 + 1
        if self._model.layout.has_rows(cell):
            chevron = "chevron-down" if self._model.layout.is_open(cell.id) else "chevron-right"
            self._theme.icon(chevron, "muted").paint(painter, box.left() + 5, top, _ICON, _ICON)
        place = QRect(box.left() + EXPANDER_WIDTH, box.top(), number_width, box.height())
        self._write(painter, place, str(self._selection.cell_numbers.get(cell.id, "")), "muted", self._plain)
        icon = _STATUS_ICONS.get(cell.status, ("question", "warning"))
        if cell.id < 0 and cell.failure is None:
            icon = "sync", "muted"
        elif cell.status == Status.COMPLETED and cell.failed_calls:
            icon = "warning", "warning"
        self._theme.icon(*icon).paint(painter, box.left() + EXPANDER_WIDTH + number_width, top, _ICON, _ICON)

    def _write(self, painter: QPainter, box: QRect, text: str, color: str, font: QFont) -> None:
        """Draw as much as fits, and take that room off the left of the box."""
        if text and box.width() > _GAP:
            metrics = self._metrics if font is self._plain else QFontMetrics(font)
            text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, box.width())
            painter.setFont(font)
            painter.setPen(self._theme.color(color))
            painter.drawText(box.left(), box.top() + (box.height() + self._rise + 1) // 2, text)
            box.setLeft(box.left() + metrics.horizontalAdvance(text) + _GAP)

    def _badges(self, painter: QPainter, box: QRect, badges: list[Badge]) -> None:
        """They leave the row's own text most of the room: those that do not fit are only counted."""
        labelled = list(dict.fromkeys((badge.severity, one_line(badge.label, 32)) for badge in badges))
        room, shown = box.width() * 2 // 5, 0
        for _, label in labelled[:_MAX_BADGES]:
            room -= self._metrics.horizontalAdvance(label) + _ICON + _GAP
            shown += room > 0
        if rest := labelled[shown:]:
            icon, color = LOOKS[rest[0][0]]
            self._badge(painter, box, f"{'+' * bool(shown)}{len(rest)}", color, icon)
        for severity, label in reversed(labelled[:shown]):
            icon, color = LOOKS[severity]
            self._badge(painter, box, label, color, icon)

    def _badge(self, painter: QPainter, box: QRect, text: str, color: str, icon: str = "") -> None:
        """Draw at the right of the box, and take that room off it."""
        small = QFont(self._plain)
        small.setPointSizeF(small.pointSizeF() * 0.85)
        lead = (_SMALL_ICON + 1) * bool(icon)
        width, height = QFontMetrics(small).horizontalAdvance(text) + 12 + lead, QFontMetrics(small).height() + 2
        pill = QRectF(box.right() - width - 0.5, box.center().y() - height // 2 + 0.5, width, height)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(self._theme.color("border" if color == "muted" else color))
        painter.drawRoundedRect(pill, height / 2, height / 2)
        painter.setFont(small)
        painter.setPen(self._theme.color(color))
        painter.drawText(pill.adjusted(lead, 0, 0, 0), Qt.AlignmentFlag.AlignCenter, text)
        if icon:
            left, top = round(pill.left()) + 3, round(pill.center().y() - _SMALL_ICON / 2)
            self._theme.icon(icon, color).paint(painter, left, top, _SMALL_ICON, _SMALL_ICON)
        box.setRight(box.right() - width - _GAP)

    def _bar(self, painter: QPainter, box: QRect, entry: Entry) -> None:
        if entry.kind not in (Kind.CELL, Kind.CALL) or entry.evidence != Evidence.RECORDED or entry.undated:
            return
        start, end = (box.left() + self.axis.fraction(at) * (box.width() - 3) for at in span_of(entry))
        failed = entry.failure is not None
        color = self._theme.color("error" if failed else "faint" if entry.kind == Kind.CELL else "accent")
        if entry.status in (Outcome.PENDING, Outcome.CANCELLED, Outcome.UNKNOWN):
            color.setAlphaF(0.45)
        height = 9 if entry.kind == Kind.CELL else 6
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(color)
        painter.drawRoundedRect(QRectF(start, box.center().y() + 1 - height / 2, max(end - start, 3), height), 1.5, 1.5)
