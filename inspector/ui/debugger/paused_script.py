"""The pause in the Script pane: its statement marked, and values under the pointer."""

from PySide6.QtCore import QEvent, QObject, QPoint
from PySide6.QtGui import QHelpEvent, QTextCharFormat
from PySide6.QtWidgets import QToolTip

from inspector.script.expressions import path_at
from inspector.script.syntax import text_of
from inspector.ui.debugger.focus import Focus
from inspector.ui.desk import Desk
from inspector.ui.scripts.code_view import Sign
from inspector.ui.scripts.script_pane import ScriptPane
from inspector.ui.widgets import tooltip

_MEMBERS_SHOWN = 12


class PausedScript(QObject):
    def __init__(self, desk: Desk, focus: Focus, pane: ScriptPane) -> None:
        super().__init__(pane)
        self._desk, self._focus, self._pane, self._view = desk, focus, pane, pane.view
        self._looked_at: object = None
        for signal in (focus.changed, focus.frame_changed, pane.loaded):
            signal.connect(self._mark)
        pane.view.viewport().installEventFilter(self)

    @property
    def in_view(self) -> bool:
        state = self._focus.state
        return bool(state and self._pane.cell == (state.session, state.cell))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if (
            isinstance(event, QHelpEvent)
            and event.type() == QEvent.Type.ToolTip
            and self._focus.paused
            and self.in_view
        ):
            self._desk.start(self._explain(event.pos(), event.globalPos()))
            return True
        return False

    def _mark(self) -> None:
        state, frame = self._focus.state, self._focus.frame
        if not (state and frame and self.in_view):
            self._view.set_marks("paused", [])
            self._view.set_signs("paused", [])
            return
        style, span = QTextCharFormat(), self._pane.shown.between(*frame.span)
        style.setBackground(self._desk.theme.color("selection" if self._focus.frame_number else "paused"))
        mark = self._view.mark(span, style)
        self._view.set_marks("paused", [mark])
        icon = "debug-stackframe-focused" if self._focus.frame_number else "debug-stackframe"
        self._view.set_signs("paused", [Sign(mark.cursor, icon, "good")])
        if (looked_at := (state.id, state.moves, span)) != self._looked_at:
            self._looked_at = looked_at
            self._view.setTextCursor(self._view.cursor_over(span[0], span[0]))

    async def _explain(self, point: QPoint, on_screen: QPoint) -> None:
        cursor, shown = self._view.cursorForPosition(point), self._pane.shown
        edge = self._view.cursorRect(cursor)
        node = path_at(
            shown.tree, shown.offset_at(cursor.position() - (point.x() < edge.x() and cursor.position() > 0))
        )
        if not node or abs(point.x() - edge.x()) > self._view.fontMetrics().maxWidth():
            return QToolTip.hideText()
        value, *members = await self._focus.evaluate(text_of(node))
        if value.kind == "error":
            return QToolTip.hideText()
        lines = [f"{text_of(node)} = {value.text[:600]}"]
        lines += [f"· {member.name}: {member.text[:100]}" for member in members[:_MEMBERS_SHOWN]] * (value.size > 5)
        return QToolTip.showText(on_screen, tooltip("\n".join(lines)), self._view)
