"""The Debug tab: where the script stands, and either its values or the breakpoints."""

from PySide6.QtCore import QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QStackedWidget

from inspector.timeline.debugging import Phase
from inspector.timeline.text import count
from inspector.ui.debugger.book import Book
from inspector.ui.debugger.breakpoints_view import BreakpointsView
from inspector.ui.debugger.focus import Focus
from inspector.ui.debugger.paused_view import PausedView
from inspector.ui.desk import Desk
from inspector.ui.widgets import ElidedLabel, Label, stack_in, strip, tool_button

_STEP_MS = 200  # a quicker step leaves the last values in view, and so does not flicker
_BUSY = "Running…"
_RUNNING = "The script is running, or waits for a tool. F6 pauses it."
_HELD = "Answer in the bar at the top. Press F6 first to pause at the next statement."
_RERUN = "Re-run… tries the cell with another script, or with results that you type."


class DebugPane(QFrame):
    def __init__(self, desk: Desk, focus: Focus, book: Book, pause_next: QAction) -> None:
        super().__init__()
        self.setProperty("role", "surface")
        self._desk, self._focus = desk, focus
        self.headline, self.step = ElidedLabel(role="strong"), Label(role="muted")
        self.notes, self._idle = Label(role="note", wrap=True), Label(role="empty", wrap=True)
        self.paused, self.breakpoints = PausedView(desk, focus, book), BreakpointsView(desk, book, pause_next)
        self.show_breakpoints = tool_button("Breakpoints", self._show)
        self.show_breakpoints.setCheckable(True)
        self._pages = QStackedWidget()
        for page in (self.breakpoints, self.paused, self._idle):
            self._pages.addWidget(page)
        stack_in(self, strip(self.headline, None, self.step, self.show_breakpoints), self.notes, self._pages)
        self._running = QTimer(self, singleShot=True, interval=_STEP_MS)
        self._running.timeout.connect(self._show)
        focus.changed.connect(self._changed)
        desk.state_changed.connect(self._changed)
        self._show()

    def _changed(self) -> None:
        if (
            self._focus.state
            and self._focus.state.phase == Phase.RUNNING
            and self._pages.currentWidget() is self.paused
        ):
            self._running.start()
        else:
            self._show()

    def _show(self) -> None:
        self._running.stop()
        state = self._focus.state
        self.show_breakpoints.setVisible(bool(state))
        held = state and any((one.session, one.cell) == (state.session, state.cell) for one in self._desk.state.held)
        headline = state.headline or _BUSY if state else "Breakpoints"
        self.headline.setText("A call is held" if held and headline == _BUSY else headline)
        self.notes.show_text("\n".join(state.notes) if state else "")
        if not state or state.phase != Phase.PAUSED:
            self.step.setText("")
        else:
            where = f", {count(state.behind, 'step')} back" if state.behind else "" if state.live else ", replayed"
            self.step.setText(f"Step {state.step:,}{where}")
        if not state or self.show_breakpoints.isChecked():
            self._pages.setCurrentWidget(self.breakpoints)
        elif state.phase == Phase.PAUSED:
            self._pages.setCurrentWidget(self.paused)
        else:
            ended = "F7 steps back, and Shift+F7 goes back to a breakpoint.\n" * state.can_go_back + _RERUN
            self._idle.setText(ended if state.phase == Phase.ENDED else _HELD if held else _RUNNING)
            self._pages.setCurrentWidget(self._idle)
