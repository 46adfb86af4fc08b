"""Draws the timeline's rows."""

from collections.abc import Mapping

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter
from PySide6.QtWidgets import QApplication

from inspector.timeline.records import Kind
from inspector.timeline.rows import Tone
from inspector.timeline.text import one_line
from inspector.timeline.values import Evidence, Outcome, Verdict
from inspector.ui.badges import LOOKS, Badge
from inspector.ui.context import WindowContext
from inspector.ui.timeline.answers import Answers
from inspector.ui.timeline.axis import Axis, span_of
from inspector.ui.timeline.lines import LineStyle, Sign, TimelineLine
from inspector.ui.timeline.model import DURATION, EVENT, TOKENS, WATERFALL, TimelineModel, column_text

EXPANDER_WIDTH = 24
_STEP = 16  # of indentation
_ICON, _SMALL_ICON, _GAP = 15, 12, 8
_MAX_BADGES = 3
_SHORTEST_NOTE = 36  # digits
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
_ALARM_SURFACES: dict[Sign | None, str] = {Sign.FAILED: "error_surface", Sign.STOPPED: "warning_surface"}
_RIGHT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight | Qt.TextFlag.TextSingleLine


class RowPainter:
    """A whole row at a time. As a delegate it would be called for each column, and take twice as long."""

    def __init__(self, context: WindowContext, model: TimelineModel) -> None:
        self.axis = Axis()
        self.answers = Answers(context)
        self._theme = context.theme
        self._selection = context.selection
        self._model = model
        self._plain = QApplication.font()
        self._bold, self._italic, self._struck = QFont(self._plain), QFont(self._plain), QFont(self._plain)
        self._bold.setWeight(QFont.Weight.DemiBold)
        self._italic.setItalic(True)
        self._struck.setStrikeOut(True)
        metrics = self._metrics = QFontMetrics(self._plain)
        self._digit = metrics.horizontalAdvance("0")
        self._tag_width = metrics.horizontalAdvance("notify") + _GAP
        self._files_width = metrics.horizontalAdvance("00 files changed") + 2 * _GAP
        self._rise = metrics.ascent() - metrics.descent()

    def indent(self, line: TimelineLine) -> int:
        """Where the expander of its top begins."""
        return _STEP * len(self._model.layout.parents(line.top))

    def answer_width(self, answer: TimelineLine, row_width: int) -> int:
        return row_width - self._text_left(answer) - 2 * _GAP

    def paint(
        self, painter: QPainter, place: QRect, line: TimelineLine, columns: Mapping[int, QRect], selected: bool
    ) -> None:
        """`columns` has the place of each that is shown, as in a row at the very top."""
        color = self._theme.color
        top = place.top()
        painter.fillRect(place, color("selection" if selected else self._surface(line)))
        if line.style == LineStyle.HEADING:
            painter.fillRect(place.left(), top, place.width(), 1, color("border"))
        elif not line.entry.cell and not line.part and top:
            left = self.indent(line)
            painter.fillRect(left, top, place.width() - left, 1, color("hover"))
        if line.style == LineStyle.HINT:
            box = place.adjusted(self._text_left(line) + _STEP, 0, 0, 0)
            self._write(painter, box, line.row.text, "accent", self._plain)
            return
        if not line.entry.cell and not line.part:
            self._margin(painter, place, line)
        if line.style == LineStyle.ANSWER:
            box = QRect(self._text_left(line), top, self.answer_width(line, place.width()), place.height())
            self.answers.paint(painter, line.entry, box, line.part)
        elif line.style == LineStyle.HEADING:
            self._heading(painter, QRect(0, top, columns[DURATION].left(), place.height()), line)
            self._figures(painter, top, line, {one: columns[one] for one in (DURATION, TOKENS) if one in columns})
        else:
            self._event(painter, columns[EVENT].translated(0, top), line)
            self._figures(painter, top, line, columns)

    def _surface(self, line: TimelineLine) -> str:
        if line.style == LineStyle.HEADING:
            return _ALARM_SURFACES.get(line.sign, "window")
        if line.entry.kind == Kind.NOTICE:
            return _ALARM_SURFACES.get(line.sign, "surface")
        stands_out = line.entry.kind == Kind.CELL and not self._model.layout.grouping.turns
        return "raised" if stands_out else "surface"

    def _number_width(self, line: TimelineLine) -> int:
        numbered = (
            self._model.layout.grouping.turns if line.style == LineStyle.HEADING else self._selection.cell_numbers
        )
        return self._digit * len(str(len(numbered))) + _GAP

    def _text_left(self, line: TimelineLine) -> int:
        return self.indent(line) + EXPANDER_WIDTH + self._number_width(line) + _ICON + _GAP

    def _margin(self, painter: QPainter, place: QRect, line: TimelineLine) -> None:
        """A top's expander, number and sign."""
        layout = self._model.layout
        left = self.indent(line)
        top = place.center().y() - _ICON // 2 + 1
        if layout.can_fold(line.top):
            chevron = "chevron-down" if layout.is_open(line.top) else "chevron-right"
            self._theme.icon(chevron, "muted").paint(painter, left + 5, top, _ICON, _ICON)
        numbers = layout.grouping.turns if line.style == LineStyle.HEADING else self._selection.cell_numbers
        box = QRect(left + EXPANDER_WIDTH, place.top(), self._number_width(line), place.height())
        if line.sign:
            self._theme.icon(*line.sign.value).paint(painter, box.right() + 1, top, _ICON, _ICON)
        self._write(painter, box, str(numbers.get(line.top, "")), "muted", self._plain)

    def _figures(self, painter: QPainter, top: int, line: TimelineLine, columns: Mapping[int, QRect]) -> None:
        is_heading = line.style == LineStyle.HEADING
        for column, box in columns.items():
            if column == WATERFALL:
                self._bar(painter, box.adjusted(_GAP, top, -_GAP, top), line)
            elif column != EVENT and (text := column_text(line, column)):
                painter.setFont(self._bold if is_heading else self._plain)
                stands_out = is_heading or (line.entry.kind == Kind.CELL and not self._model.layout.grouping.turns)
                painter.setPen(self._theme.color("text" if stands_out else "muted"))
                painter.drawText(box.adjusted(0, top, -_GAP, top), _RIGHT, text)

    def _heading(self, painter: QPainter, box: QRect, line: TimelineLine) -> None:
        box.setLeft(self._text_left(line))
        files = line.files
        painter.setFont(self._plain)
        painter.setPen(self._theme.color("muted"))
        painter.drawText(box.adjusted(0, 0, -_GAP, 0), _RIGHT, files)
        if files or line.failures:
            box.setRight(box.right() - max(self._files_width, self._metrics.horizontalAdvance(files) + 2 * _GAP))
        if line.failures:
            tally, sign = line.failures
            icon, color = sign.value
            self._badge(painter, box, tally, color, icon)
        self._badges(painter, box, self._model.badges(line))
        font = self._struck if line.sign == Sign.REVERTED else self._bold
        note_share = 0.55
        if line.row.tone == Tone.PLAIN:  # the last failure, which an open turn shows anyway
            note_share = 0 if self._model.layout.is_open(line.top) else 0.45
        self._words(painter, box, line, "text", font, note_share)

    def _event(self, painter: QPainter, box: QRect, line: TimelineLine) -> None:
        entry = line.entry
        row = line.row
        box.setLeft(self._text_left(line))
        if entry.kind != Kind.CELL:
            self._write(painter, QRect(box), row.tag, _KIND_COLORS.get(entry.kind, "muted"), self._plain)
            tag_width = self._metrics.horizontalAdvance(row.tag) + _GAP
            box.setLeft(box.left() + (max(tag_width, self._tag_width) if entry.cell else tag_width))
        for mark in reversed(line.marks):
            self._badge(painter, box, mark, "muted")
        session = self._selection.session
        if entry.kind == Kind.CELL and entry.verdict and session and not session.imported:
            self._badge(painter, box, entry.verdict, _VERDICTS[entry.verdict])
        self._badges(painter, box, self._model.badges(line))
        layout = self._model.layout
        font = self._plain
        if entry.kind == Kind.CELL and layout.can_fold(entry.id) and layout.is_open(entry.id):
            font = self._bold
        elif entry.evidence != Evidence.RECORDED or line.sign == Sign.REASONING:
            font = self._italic
        is_aside = row.subject or entry.kind in (Kind.ANSWER, Kind.RESTART) or line.sign == Sign.REASONING
        self._words(painter, box, line, "muted" if is_aside else "text", font, 0.6)

    def _words(
        self, painter: QPainter, box: QRect, line: TimelineLine, color: str, font: QFont, note_share: float
    ) -> None:
        """The note gets the room that it needs, up to its share, and whatever the text leaves."""
        row = line.row
        note_width = min(self._metrics.horizontalAdvance(row.note) + 3 * _GAP, int(box.width() * note_share))
        note_width *= bool(row.note)
        box.setRight(box.right() - note_width)
        self._write(painter, box, row.subject, "text", font)
        self._write(painter, box, row.text, color, font)
        box.adjust(_GAP // 2, 0, note_width - _GAP, 0)
        if note_share or box.width() > _SHORTEST_NOTE * self._digit:
            self._write(painter, box, row.note, _TONES[row.tone], self._plain)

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
        room = box.width() * 2 // 5
        shown = 0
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
        width = QFontMetrics(small).horizontalAdvance(text) + 12 + lead
        height = QFontMetrics(small).height() + 2
        pill = QRectF(box.right() - width - 0.5, box.center().y() - height // 2 + 0.5, width, height)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(self._theme.color("border" if color == "muted" else color))
        painter.drawRoundedRect(pill, height / 2, height / 2)
        painter.setFont(small)
        painter.setPen(self._theme.color(color))
        painter.drawText(pill.adjusted(lead, 0, 0, 0), Qt.AlignmentFlag.AlignCenter, text)
        if icon:
            left = round(pill.left()) + 3
            top = round(pill.center().y() - _SMALL_ICON / 2)
            self._theme.icon(icon, color).paint(painter, left, top, _SMALL_ICON, _SMALL_ICON)
        box.setRight(box.right() - width - _GAP)

    def _bar(self, painter: QPainter, box: QRect, line: TimelineLine) -> None:
        entry = line.entry
        if entry.kind not in (Kind.CELL, Kind.CALL) or entry.evidence != Evidence.RECORDED or entry.undated:
            return
        start, end = (box.left() + self.axis.fraction(at) * (box.width() - 3) for at in span_of(entry))
        failed = line.sign in (Sign.FAILED, Sign.REFUSED)
        usual = "faint" if entry.kind == Kind.CELL else "accent"
        color = self._theme.color("error" if failed else usual)
        if entry.status in (Outcome.PENDING, Outcome.CANCELLED, Outcome.UNKNOWN):
            color.setAlphaF(0.45)
        height = 9 if entry.kind == Kind.CELL else 6
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(color)
        painter.drawRoundedRect(QRectF(start, box.center().y() + 1 - height / 2, max(end - start, 3), height), 1.5, 1.5)
