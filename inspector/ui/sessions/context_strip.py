"""The strip above the timeline: the context's size at each response of the model, with what happened on the way."""

from bisect import bisect_left, bisect_right
from enum import Enum
from itertools import pairwise
from typing import NamedTuple

from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap, QPolygonF
from PySide6.QtWidgets import QToolTip, QWidget

from inspector.analysis.commands import CommandOutcome
from inspector.analysis.digest import Digest
from inspector.analysis.turns import ContextPoint
from inspector.timeline.records import Entry, Kind
from inspector.timeline.text import count, format_time, format_tokens, one_line
from inspector.timeline.values import Notice, Status
from inspector.ui.context import WindowContext
from inspector.ui.timeline.lines import Sign
from inspector.ui.widgets.basic import tooltip

_ICON = 15
_REACH = 8  # pixels from a mark within which the pointer means it
_MARGIN = 12
_FEWEST = 10  # responses; a shorter run is seen at a glance in the timeline
_MAX_TOLD = 6  # marks in one tooltip


class MarkKind(Enum):
    """Each has an icon and a colour. Where marks crowd, the earlier kind is drawn."""

    ERROR = "circle-slash", "error"
    COMPACTION = Sign.COMPACTION.value
    INTERRUPT = Sign.STOPPED.value
    FAILURE = Sign.FAILED.value
    LOOKS_FAILED = Sign.LOOKS_FAILED.value
    TURN = "", "faint"


class StripMark(NamedTuple):
    response: int  # the place of the response at which it is drawn
    kind: MarkKind
    entry: int
    text: str
    turn: int | None = None  # the number of the one that it begins


_NOTICES: dict[str | None, MarkKind] = {
    Notice.ERROR: MarkKind.ERROR,
    Notice.COMPACTION: MarkKind.COMPACTION,
    Notice.INTERRUPT: MarkKind.INTERRUPT,
}
_FAILED = Status.FAILED, Status.REJECTED


class ContextStrip(QWidget):
    """Responses are evenly spaced, so that hours of waiting for the user take no room."""

    def __init__(self, context: WindowContext) -> None:
        super().__init__()
        self._context = context
        self.points: list[ContextPoint] = []
        self.marks: list[StripMark] = []  # in the timeline's order
        self._times: list[int] = []
        self._places: dict[int, int] = {}  # of the top-level entries
        self._window_size: int | None = None
        self._picture: QPixmap | None = None
        self.setAccessibleName("The context's size over the run")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFixedHeight(_ICON + 2 * self.fontMetrics().height() + 8)
        self.hide()
        context.digest.changed.connect(self._take_digest)
        context.selection.entry_changed.connect(self.update)
        context.theme.changed.connect(self._redraw)

    def x_of(self, response: int) -> float:
        plot = self._plot()
        return plot.left() + plot.width() * response / (len(self.points) - 1)

    def _take_digest(self) -> None:
        digest = self._context.digest.current
        self.points = digest.context if digest and len(digest.context) >= _FEWEST else []
        self._times = [point.at for point in self.points]
        self._places = {row.id: place for place, row in enumerate(self._context.selection.outline)}
        self.marks = self._marks_of(digest) if digest and self.points else []
        turns = digest.turns if digest else []
        self._window_size = max((turn.entry.context_window or 0 for turn in turns if turn.entry), default=0) or None
        self.setVisible(bool(self.points))
        self.setAccessibleDescription("Left and Right go to the previous and the next turn, compaction or failure.")
        self._redraw()

    def _marks_of(self, digest: Digest) -> list[StripMark]:
        selection = self._context.selection
        marks = []
        for turn in digest.turns:
            prompt = f": {one_line(turn.prompt.label, 80)}" if turn.prompt else ""
            place = self._response_after(turn.started_at or 0)
            marks.append(StripMark(place, MarkKind.TURN, turn.members[0], f"Turn {turn.number}{prompt}", turn.number))
        failed = [command for command in digest.commands if command.has_failed]
        for command in failed:
            kind = MarkKind.LOOKS_FAILED if command.outcome == CommandOutcome.LOOKS_FAILED else MarkKind.FAILURE
            text = f"{command.ending.capitalize()}: {one_line(command.cmd or 'a command', 80)}"
            marks.append(
                StripMark(self._response_after(command.started_at or 0), kind, command.cell or command.call, text)
            )
        told = {command.cell for command in failed}
        cells = [row.id for row in selection.outline if row.kind == Kind.CELL and row.status in _FAILED]
        notices = [row.id for row in selection.outline if row.kind == Kind.NOTICE and row.name in _NOTICES]
        for entry in self._context.reader.entries_by_id([*notices, *(cell for cell in cells if cell not in told)]):
            marks.append(self._mark_of(entry))
        return sorted(marks, key=lambda mark: self._places.get(mark.entry, 0))

    def _mark_of(self, entry: Entry) -> StripMark:
        place = self._response_after(entry.at)
        if entry.kind == Kind.NOTICE:
            return StripMark(
                place, _NOTICES[entry.name], entry.id, f"{entry.name.capitalize()}: {one_line(entry.label, 120)}"
            )
        number = self._context.selection.cell_numbers.get(entry.id)
        return StripMark(
            place, MarkKind.FAILURE, entry.id, f"Cell {number} failed: {one_line(entry.failure or '', 80)}"
        )

    def _response_after(self, at: int) -> int:
        return min(bisect_left(self._times, at), len(self._times) - 1)

    def _plot(self) -> QRectF:
        left = _MARGIN + self.fontMetrics().horizontalAdvance("peak 9,999") + 10
        return QRectF(left, _ICON, max(self.width() - left - _MARGIN - _ICON / 2, 1), self.height() - _ICON - 13)

    def _response_at(self, x: float) -> int:
        plot = self._plot()
        share = min(max((x - plot.left()) / plot.width(), 0), 1)
        return round(share * (len(self.points) - 1))

    def _marks_at(self, x: float) -> list[StripMark]:
        """The nearest first, and of those the gravest."""
        near = [mark for mark in self.marks if abs(self.x_of(mark.response) - x) <= _REACH]
        kinds = list(MarkKind)
        near.sort(key=lambda mark: (abs(self.x_of(mark.response) - x) // (_REACH / 2), kinds.index(mark.kind)))
        return sorted(near, key=lambda mark: mark.kind == MarkKind.TURN)

    def describe(self, x: float) -> str:
        point = self.points[self._response_at(x)]
        size = f"{point.tokens:,} tokens in context"
        if self._window_size:
            size += f", {point.tokens / self._window_size:.0%} of the window"
        marks = self._marks_at(x)
        lines = [f"{format_time(point.at, '%d %b %H:%M')}  ·  {size}", *(mark.text for mark in marks[:_MAX_TOLD])]
        if len(marks) > _MAX_TOLD:
            lines.append(f"…and {count(len(marks) - _MAX_TOLD, 'other')}")
        return "\n".join(lines)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip and self.points:
            near = QRect(event.x() - 1, 0, 3, self.height())
            QToolTip.showText(event.globalPos(), tooltip(self.describe(event.x())), self, near)
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        x = event.position().x()
        marks = self._marks_at(x)
        self._context.go_to(marks[0].entry if marks else self.points[self._response_at(x)].entry)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        entry = self._context.selection.entry
        here = self._places.get(entry.cell or entry.id, 0) if entry else -1
        places = [self._places.get(mark.entry, 0) for mark in self.marks]
        wanted = {
            Qt.Key.Key_Left: bisect_left(places, here) - 1,
            Qt.Key.Key_Right: bisect_right(places, here),
            Qt.Key.Key_Home: 0,
            Qt.Key.Key_End: len(places) - 1,
        }.get(Qt.Key(event.key()))
        if wanted is None:
            super().keyPressEvent(event)
        elif 0 <= wanted < len(places):
            self._context.go_to(self.marks[wanted].entry)
            self.setFocus()
            self.setAccessibleDescription(self.marks[wanted].text)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.points:
            return
        ratio = self.devicePixelRatioF()
        if not self._picture or self._picture.size() != self.size() * ratio:
            self._picture = self._draw(ratio)
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._picture)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_selection(painter, self._plot())
            if self.hasFocus():
                painter.setPen(self._context.theme.color("accent"))
                painter.drawRoundedRect(QRectF(self.rect()).adjusted(5.5, 0.5, -5.5, -0.5), 5, 5)

    def _redraw(self) -> None:
        self._picture = None
        self.update()

    def _draw(self, ratio: float) -> QPixmap:
        """All that does not move with the selection."""
        theme = self._context.theme
        plot = self._plot()
        peak = max(point.tokens for point in self.points)
        picture = QPixmap(self.size() * ratio)
        picture.setDevicePixelRatio(ratio)
        picture.fill(theme.color("surface"))
        with QPainter(picture) as painter:
            painter.setFont(self.font())
            painter.setPen(theme.color("muted"))
            caption = QRectF(_MARGIN, 0, plot.left() - _MARGIN, plot.bottom())
            painter.drawText(caption, Qt.AlignmentFlag.AlignBottom, f"Context\npeak {format_tokens(peak)}")
            self._paint_turns(painter, plot)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_sizes(painter, plot, max(peak, 1))
            self._paint_marks(painter)
        return picture

    def _paint_turns(self, painter: QPainter, plot: QRectF) -> None:
        theme = self._context.theme
        painter.setPen(theme.color("border"))
        painter.drawLine(plot.bottomLeft(), plot.bottomRight())
        small = painter.font()
        small.setPointSizeF(small.pointSizeF() * 0.8)
        painter.setFont(small)
        starts = [(self.x_of(mark.response), str(mark.turn)) for mark in self.marks if mark.turn]
        for (x, number), (next_x, _) in pairwise([*starts, (self.width(), "")]):
            painter.setPen(theme.color("faint"))
            painter.drawLine(QPointF(x, plot.top()), QPointF(x, self.height() - 2))
            if next_x - x > painter.fontMetrics().horizontalAdvance(number) + 5:
                painter.setPen(theme.color("muted"))
                painter.drawText(QPointF(x + 3, self.height() - 2), number)

    def _paint_sizes(self, painter: QPainter, plot: QRectF, peak: int) -> None:
        step = plot.width() / (len(self.points) - 1)
        line = [
            QPointF(plot.left() + place * step, plot.bottom() - (plot.height() - 2) * point.tokens / peak)
            for place, point in enumerate(self.points)
        ]
        color = self._context.theme.color("accent")
        outline = QPen(color, 1.4)
        color.setAlphaF(0.14)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(color)
        painter.drawPolygon(QPolygonF([plot.bottomLeft(), *line, plot.bottomRight()]))
        painter.setPen(outline)
        painter.drawPolyline(QPolygonF(line))

    def _paint_marks(self, painter: QPainter) -> None:
        taken: list[int] = []
        for kind in MarkKind:
            icon, color = kind.value
            for mark in self.marks if icon else ():
                if mark.kind != kind:
                    continue
                x = round(self.x_of(mark.response))
                if all(abs(x - other) >= _ICON - 2 for other in taken):
                    taken.append(x)
                    self._context.theme.icon(icon, color).paint(painter, QRect(x - _ICON // 2, 0, _ICON, _ICON))

    def _paint_selection(self, painter: QPainter, plot: QRectF) -> None:
        selection = self._context.selection
        entry = selection.cell or selection.entry
        if entry:
            x = self.x_of(self._response_after(entry.at))
            painter.setPen(QPen(self._context.theme.color("text"), 1.5))
            painter.drawLine(QPointF(x, plot.top()), QPointF(x, plot.bottom()))
