"""The pause in the Script pane: its statement marked, and values under the pointer."""

import asyncio
from typing import Any

from PySide6.QtCore import QEvent, QObject, QPoint
from PySide6.QtGui import QHelpEvent, QTextCharFormat
from PySide6.QtWidgets import QToolTip

from inspector.script.expressions import path_at
from inspector.script.syntax import text_of
from inspector.ui.context import WindowContext
from inspector.ui.debugger.focus import ActiveDebugger
from inspector.ui.scripts.code_view import GutterIcon
from inspector.ui.scripts.script_pane import ScriptPane
from inspector.ui.widgets.basic import tooltip

_MEMBERS_SHOWN = 12
_MEMBERS_IN_PREVIEW = 5
_POINTER_MOVES = (QEvent.Type.MouseMove, QEvent.Type.Leave, QEvent.Type.Wheel)


class PausedScript(QObject):
    """Marks the selected frame's place in the Script pane, and shows values in tooltips."""

    def __init__(self, context: WindowContext, focus: ActiveDebugger, pane: ScriptPane) -> None:
        super().__init__(pane)
        self._context = context
        self._focus = focus
        self._pane = pane
        self._view = pane.view
        self._hover: asyncio.Task[Any] | None = None
        self._looked_at: object = None
        for signal in (focus.changed, focus.frame_changed, pane.loaded):
            signal.connect(self._mark)
        for signal in (focus.changed, focus.frame_changed):
            signal.connect(self._end_hover)
        pane.view.viewport().setMouseTracking(True)
        pane.view.viewport().installEventFilter(self)

    @property
    def in_view(self) -> bool:
        state = self._focus.state
        return bool(state and self._pane.cell == (state.session, state.cell))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in _POINTER_MOVES:
            self._cancel_hover()
        wants_tooltip = event.type() == QEvent.Type.ToolTip and self._focus.paused and self.in_view
        if wants_tooltip and isinstance(event, QHelpEvent):
            self._cancel_hover()
            self._hover = self._context.start(self._explain(event.pos(), event.globalPos()))
            return True
        return False

    def _cancel_hover(self) -> None:
        if self._hover:
            self._hover.cancel()

    def _end_hover(self) -> None:
        if self._hover:
            self._hover.cancel()
            self._hover = None
            QToolTip.hideText()

    def _mark(self) -> None:
        state = self._focus.state
        frame = self._focus.frame
        if not (state and frame and self.in_view):
            self._view.set_marks("paused", [])
            self._view.set_signs("paused", [])
            return
        innermost = self._focus.frame_number == 0
        span = self._pane.shown.between(*frame.span)
        style = QTextCharFormat()
        style.setBackground(self._context.theme.color("paused" if innermost else "selection"))
        mark = self._view.mark(span, style)
        self._view.set_marks("paused", [mark])
        icon = "debug-stackframe" if innermost else "debug-stackframe-focused"
        self._view.set_signs("paused", [GutterIcon(mark.cursor, icon, "good")])
        looked_at = (state.id, state.moves, span)
        if looked_at != self._looked_at:
            self._looked_at = looked_at
            self._view.setTextCursor(self._view.cursor_over(span[0], span[0]))

    def _expression_at(self, point: QPoint) -> str | None:
        cursor = self._view.cursorForPosition(point)
        distance = point.x() - self._view.cursorRect(cursor).x()
        if abs(distance) > self._view.fontMetrics().maxWidth():  # beyond the end of the line
            return None
        position = cursor.position()
        if distance < 0:
            position = max(position - 1, 0)
        shown = self._pane.shown
        node = path_at(shown.tree, shown.offset_at(position))
        return text_of(node) if node else None

    async def _explain(self, point: QPoint, on_screen: QPoint) -> None:
        expression = self._expression_at(point)
        if not expression:
            QToolTip.hideText()
            return
        value, *members = await self._focus.evaluate(expression)
        if value.kind == "error":
            QToolTip.hideText()
            return
        lines = [f"{expression} = {value.text[:600]}"]
        if value.size > _MEMBERS_IN_PREVIEW:
            lines += [f"· {member.name}: {member.text[:100]}" for member in members[:_MEMBERS_SHOWN]]
        QToolTip.showText(on_screen, tooltip("\n".join(lines)), self._view)
