"""The bar that says whether an agent is still waiting for a script that the user holds up."""

import math
import time
from typing import NamedTuple

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QFrame

from inspector.timeline.debugging import Phase
from inspector.timeline.text import one_line
from inspector.timeline.values import Origin
from inspector.ui.context import WindowContext
from inspector.ui.widgets.basic import ElidedLabel, Label, row, stack_in, tool_button
from inspector.workbench.control import State

_AGENTS: dict[str, str] = {Origin.CODEX_HOST: "Codex", Origin.MCP: "The agent"}
_TICK_MS = 250


class _Blocked(NamedTuple):
    """An agent's cell that cannot go on without the user."""

    session: str
    agent: str
    until: float | None  # when the agent stops waiting; none if it has


def _blocked_cells(state: State) -> list[_Blocked]:
    """Those that are still waited for come first, the most urgent at the top."""
    cells = [(one.session, one.cell) for one in state.debuggers if one.live and one.phase == Phase.PAUSED]
    cells += [(one.session, one.cell) for one in state.held]
    cells += [(one.session, one.cell) for one in state.approvals]
    agents = {live.session: _AGENTS.get(live.origin) for live in state.live}
    deadlines = {(wait.session, wait.cell): wait.until for wait in state.waits}
    blocked = []
    for session, cell in dict.fromkeys(cells):
        agent = agents.get(session)
        if agent and session in state.running:  # no agent has yet seen the cell that a branch begins with
            blocked.append(_Blocked(session, agent, deadlines.get((session, cell))))
    return sorted(blocked, key=lambda one: one.until or math.inf)


def _time_left(seconds: int) -> str:
    if seconds < 120:
        return f"{seconds} s"
    if seconds < 7200:
        return f"{seconds // 60} min"
    return f"{seconds // 3600} h"


class WaitingBar(QFrame):
    """Counts down while the agent waits, and then says that it has moved on."""

    def __init__(self, context: WindowContext) -> None:
        super().__init__()
        self.setProperty("role", "notice")
        self._context = context
        self._session = ""
        self.headline = Label(role="strong")
        self.detail = ElidedLabel(role="muted")
        self.show_session = tool_button("Show its session", lambda: context.show(self._session))
        stack_in(self, row(self.headline, self.detail, None, self.show_session, margins=(10, 5, 4, 5)))
        self.hide()
        self._countdown = QTimer(self, singleShot=True, interval=_TICK_MS)
        self._countdown.timeout.connect(self._update)
        context.state_changed.connect(self._update)
        context.selection.session_changed.connect(self._update)
        context.closing.connect(self._countdown.stop)

    def _update(self) -> None:
        blocked = _blocked_cells(self._context.state)
        if not blocked:
            self.hide()
            return
        if self.isHidden():
            QApplication.alert(self.window())  # the user is likely to be looking at the agent's terminal
        first = blocked[0]
        self._session = first.session
        headline, explanation = self._describe(first)
        details = [explanation]
        shown = self._context.selection.session
        elsewhere = not shown or shown.id != first.session
        session = self._context.reader.session(first.session) if elsewhere else None
        if session:
            details.append(f"In “{one_line(session.title, 60)}”.")
        if len(blocked) > 1:
            details.append(f"{len(blocked) - 1} more held up.")
        self.headline.setText(headline)
        self.detail.setText(" ".join(details))
        self.show_session.setVisible(elsewhere)
        self.show()
        if first.until:
            self._countdown.start()

    @staticmethod
    def _describe(blocked: _Blocked) -> tuple[str, str]:
        seconds = math.ceil(blocked.until - time.time()) if blocked.until else 0
        if seconds > 0:
            return (
                f"{blocked.agent} is waiting for you.",
                f"It moves on in {_time_left(seconds)}, and is told that its script is still running.",
            )
        return (
            f"{blocked.agent} has moved on: it was told that its script is still running.",
            "The script stays as it is until you go on, or the model stops it.",
        )
