"""The bars that speak up without blocking the window: approvals, messages and progress."""

import json

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QProgressBar, QStatusBar

from inspector.timeline.text import count, format_size, one_line
from inspector.timeline.values import Approval
from inspector.ui.desk import Desk
from inspector.ui.values.text_view import PAGE, TextView
from inspector.ui.widgets import ElidedLabel, Label, push_button, row, stack_in, tool_button
from inspector.workbench.control import CancelJob, Decide, PendingApproval

_REASONS = {
    Approval.ONCE: "Allowed once by the user",
    Approval.SESSION: "Allowed for this session by the user",
    Approval.DECLINED: "Declined by the user",
}
_MAX_LINES = 5


class ApprovalBar(QFrame):
    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.setProperty("role", "notice")
        self._desk = desk
        self.pending: PendingApproval | None = None
        self.question, self._where = ElidedLabel(role="strong"), ElidedLabel(role="muted")
        self.arguments = TextView("The call's arguments")
        self.once = push_button("Allow &once", lambda: self.decide(Approval.ONCE), "primary")
        self.always = push_button("&Allow for this session", lambda: self.decide(Approval.SESSION))
        self.decline = push_button("&Decline", lambda: self.decide(Approval.DECLINED))
        top = row(self.question, self._where, None, self.decline, self.always, self.once, margins=(2, 0, 0, 0))
        stack_in(self, top, self.arguments, margin=8, spacing=6)
        self.hide()
        desk.state_changed.connect(self._update)

    def decide(self, approval: Approval) -> None:
        if self.pending:
            self._desk.start(self._desk.control.send(Decide(self.pending.call, approval, _REASONS[approval])))

    def _update(self) -> None:
        waiting = self._desk.state.approvals
        pending = self.pending = waiting[0] if waiting else None
        self.setVisible(bool(pending))
        if not pending:
            return
        session = self._desk.reader.session(pending.session)
        more = f", and {len(waiting) - 1} more waiting" * (len(waiting) > 1)
        self.question.setText(f"Let the script call {one_line(pending.tool)}?")
        self._where.setText(f"in {session.title if session else ''}{more}")
        arguments = pending.arguments
        if 100 < len(arguments) < PAGE:
            arguments = json.dumps(json.loads(arguments), indent=2, ensure_ascii=False)
        self.arguments.show_text(arguments)
        lines = min(arguments.count("\n") + 1 + len(arguments) // 100, _MAX_LINES) + 2 * (len(arguments) > PAGE)
        self.arguments.setFixedHeight(lines * self.arguments.editor.fontMetrics().lineSpacing() + 20)


class MessageBar(QFrame):
    """Shows one kind of message until it is dismissed."""

    def __init__(self, desk: Desk, role: str) -> None:
        super().__init__()
        self.setProperty("role", role)
        self.label = Label(wrap=True)
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        close = tool_button("Dismiss", self.hide)
        desk.theme.keep_icon(close.setIcon, "close")
        line = row(self.label, close, margins=(10, 5, 4, 5))
        stack_in(self, line)
        self.hide()

    def say(self, message: str) -> None:
        lines = message.splitlines()
        more = [f"…and {len(lines) - _MAX_LINES:,} more."] * (len(lines) > _MAX_LINES)
        self.label.setText("\n".join([*(one_line(line, 500) for line in lines[:_MAX_LINES]), *more]))
        self.show()


class StatusBar(QStatusBar):
    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk
        self.setSizeGripEnabled(False)
        self.activity = ElidedLabel(role="muted")
        self.size_label = Label(role="muted")
        self._progress = QProgressBar(textVisible=False, maximum=1000)
        self._progress.setFixedWidth(160)
        self._progress.setAccessibleName("Progress")
        self.cancel = tool_button("Cancel", self._cancel)
        self.cancel.setStyleSheet("padding: 0 6px")
        line = row(self.activity, self._progress, self.cancel, None, self.size_label, margins=(8, 0, 8, 0))
        line.setFixedHeight(self.fontMetrics().height() + 6)
        self.addWidget(line, 1)
        desk.state_changed.connect(self._update)
        desk.database_changed.connect(self._measure)
        self._update()
        self._measure()

    def _measure(self) -> None:
        self.size_label.setText(f"Database {format_size(self._desk.reader.size())}")

    def _update(self) -> None:
        state = self._desk.state
        job, running = next(iter(state.jobs), None), sum(state.running.values())
        self._progress.setVisible(bool(job))
        self.cancel.setVisible(bool(job))
        if job:
            self._progress.setValue(round(job.done * 1000))
            self.activity.setText(f"{job.title}…")
        elif state.approvals:
            self.activity.setText("A call is waiting for your approval")
        else:
            self.activity.setText(f"{count(running, 'script')} running" if running else "")

    def _cancel(self) -> None:
        for job in self._desk.state.jobs[:1]:
            self._desk.start(self._desk.control.send(CancelJob(job.id)))
