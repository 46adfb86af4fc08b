"""Marks the chosen flow's way through the script that is shown."""

from PySide6.QtGui import QTextCharFormat

from inspector.script.positions import Positions
from inspector.ui.context import WindowContext
from inspector.ui.review.reviews import Reviews
from inspector.ui.scripts.script_pane import ScriptPane
from inspector.ui.scripts.shown_script import MAX_SHOWN


class FlowMarks:
    """Underlines the source, each variable and store call on the way, and the target."""

    def __init__(self, context: WindowContext, reviews: Reviews, pane: ScriptPane) -> None:
        self._context = context
        self._reviews = reviews
        self._pane = pane
        for signal in (pane.loaded, reviews.changed, reviews.flow_chosen):
            signal.connect(self._redraw)

    def _redraw(self) -> None:
        if not any(self._pane.cell):
            return  # the pane's own marks must come first, so that these are painted over them
        theme = self._context.theme
        style = QTextCharFormat()
        style.setBackground(theme.color("selection"))
        style.setUnderlineStyle(QTextCharFormat.UnderlineStyle.SingleUnderline)
        style.setUnderlineColor(theme.color("accent"))
        view = self._pane.view
        view.set_marks("flow", [view.mark(span, style) for span in self._spans()])

    def _spans(self) -> list[tuple[int, int]]:
        flow = self._reviews.flow
        cell = self._context.selection.cell
        if not (flow and flow.marks and cell) or self._pane.cell[1] != cell.key:
            return []
        shown = self._pane.shown
        site = Positions(shown.source).site_of_offset  # lines and columns hold, though the pane joins CR and LF
        marks = (mark for mark in dict.fromkeys(flow.marks) if mark.cell == cell.id and mark.end <= MAX_SHOWN)
        return [shown.between(site(mark.start), site(mark.end)) for mark in marks]
