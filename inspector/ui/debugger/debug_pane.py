"""The Debug tab: where the script stands, and either its values or the breakpoints."""

from PySide6.QtCore import QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QStackedWidget

from inspector.timeline.debugging import DebuggerState, Phase
from inspector.timeline.text import count
from inspector.ui.context import WindowContext
from inspector.ui.debugger.breakpoint_store import BreakpointStore
from inspector.ui.debugger.breakpoints_view import BreakpointsView
from inspector.ui.debugger.focus import ActiveDebugger
from inspector.ui.debugger.paused_view import PausedView
from inspector.ui.scripts.script_pane import ScriptPane
from inspector.ui.widgets.basic import ElidedLabel, Label, stack_in, strip, tool_button

_STEP_MS = 200  # a quicker step leaves the last values in view, and so does not flicker
_BUSY = "Running…"
_RUNNING = "The script is running, or waits for a tool. F6 pauses it."
_HELD = "Answer in the bar at the top. F10 goes on, and pauses at the next statement."
_GO_BACK = "F7 steps back, and Shift+F7 goes back to a breakpoint."
_RERUN = "Edit and run tries the cell with another script, or with other results."


def _step_text(state: DebuggerState) -> str:
    if state.phase != Phase.PAUSED:
        return ""
    step = f"Step {state.step:,}"
    if state.behind:
        return f"{step}, {count(state.behind, 'step')} back"
    return step if state.live else f"{step}, replayed"


def _advice(state: DebuggerState, held: bool) -> str:
    if state.phase == Phase.ENDED:
        return f"{_GO_BACK}\n{_RERUN}" if state.can_go_back else _RERUN
    return _HELD if held else _RUNNING


class DebugPane(QFrame):
    """Shows the values while a script is paused, and otherwise the breakpoints or what to do next."""

    def __init__(
        self,
        context: WindowContext,
        focus: ActiveDebugger,
        breakpoint_store: BreakpointStore,
        pause_next: QAction,
        script: ScriptPane,
    ) -> None:
        super().__init__()
        self.setProperty("role", "surface")
        self._context = context
        self._focus = focus
        self.headline = ElidedLabel(role="strong")
        self.step = Label(role="muted")
        self.notes = Label(role="note", wrap=True)
        self._idle = Label(role="empty", wrap=True)
        self.paused = PausedView(context, focus, breakpoint_store, script)
        self.breakpoints = BreakpointsView(context, breakpoint_store, pause_next)
        self.show_breakpoints = tool_button("Breakpoints", self._show)
        self.show_breakpoints.setCheckable(True)
        self._pages = QStackedWidget()
        for page in (self.breakpoints, self.paused, self._idle):
            self._pages.addWidget(page)
        stack_in(self, strip(self.headline, None, self.step, self.show_breakpoints), self.notes, self._pages)
        self._running = QTimer(self, singleShot=True, interval=_STEP_MS)
        self._running.timeout.connect(self._show)
        focus.changed.connect(self._changed)
        context.state_changed.connect(self._changed)
        self._show()

    def _changed(self) -> None:
        state = self._focus.state
        running = state and state.phase == Phase.RUNNING
        if not (running and self._pages.currentWidget() is self.paused):
            self._show()
        elif not self._running.isActive():  # or a busy script would keep its old values in view
            self._running.start()

    def _show(self) -> None:
        self._running.stop()
        state = self._focus.state
        self.show_breakpoints.setVisible(bool(state))
        if not state:
            self.headline.setText("Breakpoints")
            self.notes.show_text("")
            self.step.setText("")
            self._pages.setCurrentWidget(self.breakpoints)
            self.setFocusProxy(self.breakpoints.target)
            return
        self.setFocusProxy(self.show_breakpoints)
        held = (state.session, state.cell) in [(one.session, one.cell) for one in self._context.state.held]
        headline = state.headline or _BUSY
        self.headline.setText("A call is held" if held and headline == _BUSY else headline)
        self.notes.show_text("\n".join(state.notes))
        self.step.setText(_step_text(state))
        if self.show_breakpoints.isChecked():
            self._pages.setCurrentWidget(self.breakpoints)
        elif state.phase == Phase.PAUSED:
            self._pages.setCurrentWidget(self.paused)
        else:
            self._idle.setText(_advice(state, held))
            self._pages.setCurrentWidget(self._idle)
