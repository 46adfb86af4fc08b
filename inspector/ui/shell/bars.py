"""The bars that notify without blocking the window: approvals, messages and progress."""

import json
import time

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QTextDocument
from PySide6.QtWidgets import QApplication, QFrame, QLabel, QProgressBar, QStatusBar

from inspector.analysis.patches import diff_of
from inspector.timeline.json_text import parse_json
from inspector.timeline.text import count, dump_json, format_size, one_line
from inspector.timeline.values import Approval, Decider
from inspector.ui.context import WindowContext
from inspector.ui.values.text_view import PAGE, TextView
from inspector.ui.widgets.basic import ElidedLabel, Label, column, push_button, restyle, row, stack_in, tool_button
from inspector.workbench.control import CancelJob, Decide, PendingApproval

_REASONS = {
    Approval.ONCE: "Allowed once by the user",
    Approval.SESSION: "Allowed for this session by the user",
    Approval.ALWAYS: "Allowed for good by the user",
    Approval.DECLINED: "Declined by the user",
}
_MAX_LINES = 5
_MAX_ARGUMENT_LINES = 8
_LONGEST_PATH = 80
_WORTH_SHOWING = 10  # seconds of waiting


def readable_arguments(tool: str, arguments: str) -> tuple[str, bool]:
    """All that a call passes, and whether that is a patch."""
    value = parse_json(arguments) if len(arguments) < 16 * PAGE else None
    match tool, value:
        case "apply_patch", str() if diff := diff_of(value):
            return diff, True
        case "exec_command", {"cmd": str(command), **others}:
            # The options come first, where a long command cannot push them out of view.
            options = ", ".join(f"{dump_json(name)[1:-1]}: {dump_json(option)}" for name, option in others.items())
            return "\n".join(filter(None, [options, f"$ {command}"])), False
        case _, dict() if any(_is_passage(leaf) for _, leaf in _leaves(value)):
            return _with_passages(_leaves(value)), False
        case _, str() if _is_passage(value):
            return value, False
    spread = value is not None and 100 < len(arguments) < PAGE
    return json.dumps(value, indent=2, ensure_ascii=False) if spread else arguments, False


def _is_passage(value: object) -> bool:
    return isinstance(value, str) and "\n" in value


def _leaves(arguments: dict[str, object]) -> list[tuple[str, object]]:
    """Each value that holds no other, with its path."""
    leaves: list[tuple[str, object]] = []
    pending: list[tuple[str, object]] = [("", arguments)]
    while pending:
        path, value = pending.pop()
        if len(path) > _LONGEST_PATH:  # or the paths would outgrow the arguments
            steps = []
        elif isinstance(value, dict):
            steps = [(f".{key}" if key.isidentifier() else f"[{dump_json(key)}]", one) for key, one in value.items()]
        elif isinstance(value, list):
            steps = [(f"[{index}]", one) for index, one in enumerate(value)]
        else:
            steps = []
        if not steps:
            leaves.append((path.removeprefix("."), value))
        pending += [(path + step, one) for step, one in reversed(steps)]
    return leaves


def _with_passages(leaves: list[tuple[str, object]]) -> str:
    """The short arguments, and then each text of several lines. Its margin keeps it from posing as an argument."""
    lines = [f"{path}: {dump_json(value)}" for path, value in leaves if not _is_passage(value)]
    for path, value in leaves:
        if _is_passage(value):
            passage = str(value).removesuffix("\n").split("\n")
            lines.append(f"{path} ({count(len(passage), 'line')}):")
            lines += [f"│ {line}" for line in passage]
    return "\n".join(lines)


class ApprovalBar(QFrame):
    """Asks whether a call may be made, one call at a time."""

    def __init__(self, context: WindowContext) -> None:
        super().__init__()
        self._context = context
        self.pending: PendingApproval | None = None
        self._title = ""
        self._seen: dict[PendingApproval, float] = {}  # when each waiting call was first heard of
        self._left_at = 0.0  # when the last question went
        self.question = ElidedLabel(role="strong")
        self.where = ElidedLabel(role="muted")
        self.warning = Label(role="alarm", wrap=True)
        self.excerpt = Label(role="excerpt", wrap=True)
        self._shield = QLabel()
        context.theme.keep_icon(lambda icon: self._shield.setPixmap(icon.pixmap(24, 24)), "shield", "error")
        self.arguments = TextView("The call's arguments")
        self.once = push_button("Allow &once", lambda: self.decide(Approval.ONCE), "primary")
        self.always = push_button("&Allow for this session", lambda: self.decide(Approval.SESSION))
        self.for_good = push_button("Allow for &good", lambda: self.decide(Approval.ALWAYS))
        self.lasting = Label(role="muted", wrap=True)
        self.decline = push_button("De&cline", lambda: self.decide(Approval.DECLINED))
        self._buttons = row(self.decline, self.for_good, self.always, self.once, margins=(0, 0, 0, 0))
        top = row(self._shield, column(self.question, self.where), None, self._buttons, margins=(2, 0, 0, 0))
        stack_in(self, top, self.warning, self.excerpt, self.arguments, self.lasting, margin=8, spacing=6)
        self.hide()
        self._hold = QTimer(self, singleShot=True, interval=QApplication.doubleClickInterval() + 100)
        self._hold.timeout.connect(lambda: self._buttons.setEnabled(True))
        self._clock = QTimer(self, interval=1000)
        self._clock.timeout.connect(self._say_who_waits)
        context.state_changed.connect(self._update)
        context.theme.changed.connect(self._show_arguments)

    def decide(self, approval: Approval) -> None:
        pending = self.pending
        if pending:
            decision = Decide(pending.call, approval, _REASONS[approval], pending.session)
            self._context.start(self._context.control.send(decision))

    def _update(self) -> None:
        waiting = [one for one in self._context.state.approvals if not one.elicitation]
        now = time.monotonic()
        self._seen = {one: self._seen.get(one, now) for one in waiting}
        before = self.pending
        self.pending = next(iter(waiting), None)
        if self.pending != before:
            if before:
                self._left_at = now
            if self.pending:
                self._ask(self.pending)
                # The second half of a double click must not answer a question that has not been read.
                if now - self._left_at < self._hold.interval() / 1000:
                    self._buttons.setEnabled(False)
                    self._hold.start()
        self._say_who_waits()
        self.setVisible(bool(self.pending))

    def _ask(self, pending: PendingApproval) -> None:
        session = self._context.reader.session(pending.session)
        alarming = bool(pending.warning)
        self._title = one_line(session.title, 60) if session else "a session"
        restyle(self, "failure" if alarming else "notice")
        restyle(self.once, "" if alarming else "primary")
        restyle(self.decline, "primary" if alarming else "")
        self._shield.setVisible(alarming)
        self.question.setText(f"Let the script call {one_line(pending.tool)}?")
        self.warning.show_text(one_line(pending.warning or "", 600))
        self.excerpt.show_text(f"“{one_line(pending.excerpt, 400)}”" if pending.excerpt else "")
        self.always.setVisible(not pending.once_only)
        routes = "" if pending.once_only else one_line(", ".join(pending.routes).replace(" -> ", " → "), 600)
        self.for_good.setVisible(bool(routes))
        self.lasting.show_text(routes and f"For this session or for good, you allow only this flow: {routes}")
        if pending.by == Decider.NETWORK:
            self.question.setText(f"Let this command connect to {routes}?")
            self.lasting.show_text("Once holds until this command ends. For good adds the host to your configuration.")
        self._show_arguments()
        self._clock.start()

    def _show_arguments(self) -> None:
        if not self.pending:
            return
        text, is_patch = readable_arguments(self.pending.tool, self.pending.arguments)
        self.arguments.show_text(text, style=self._style_patch if is_patch else None)
        lines = sum(1 + len(line) // 100 for line in text[:PAGE].split("\n"))
        lines = min(lines, _MAX_ARGUMENT_LINES) + 2 * (len(text) > PAGE)
        self.arguments.setFixedHeight(lines * self.arguments.editor.fontMetrics().lineSpacing() + 20)

    def _style_patch(self, page: QTextDocument, _number: int) -> None:
        from inspector.ui.values.line_styles import style_diff

        style_diff(page, self._context.theme)

    def _say_who_waits(self) -> None:
        if not self.pending:
            self._clock.stop()
            return
        waited = int(time.monotonic() - self._seen[self.pending])
        if waited >= 60:
            waiting = f"has been waiting for {waited // 60} min"
        elif waited >= _WORTH_SHOWING:
            waiting = f"has been waiting for {waited} s"
        else:
            waiting = "is waiting"
        # Whether an agent waits too is for the bar above to say: it may have moved on.
        text = f"The script {waiting} in {self._title}"
        others = len(self._seen) - 1
        self.where.setText(f"{others:,} more after this  ·  {text}" if others else text)


class MessageBar(QFrame):
    """Shows one kind of message until it is dismissed."""

    def __init__(self, context: WindowContext, role: str) -> None:
        super().__init__()
        self.setProperty("role", role)
        self._message = ""
        self.label = Label(wrap=True)
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        close = tool_button("Dismiss", self.hide)
        context.theme.keep_icon(close.setIcon, "close")
        line = row(self.label, close, margins=(10, 5, 4, 5))
        stack_in(self, line)
        self.hide()

    def say(self, message: str) -> None:
        self._message = message
        lines = message.splitlines()
        shown = [one_line(line, 500) for line in lines[:_MAX_LINES]]
        if len(lines) > _MAX_LINES:
            shown.append(f"…and {len(lines) - _MAX_LINES:,} more.")
        self.label.setText("\n".join(shown))
        self.show()

    def withdraw(self, message: str) -> None:
        if message == self._message:
            self.hide()

    def give_way(self, message: str) -> None:
        """Another bar has a new message. One cause, with which both end, is shown once."""
        if self._message and (message.endswith(self._message) or self._message.endswith(message)):
            self.hide()


class StatusBar(QStatusBar):
    """Shows what is running, a job's progress, and the size of the database."""

    def __init__(self, context: WindowContext) -> None:
        super().__init__()
        self._context = context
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
        context.state_changed.connect(self._update)
        context.database_changed.connect(self._measure)
        self._update()
        self._measure()

    def _measure(self) -> None:
        self.size_label.setText(f"Database {format_size(self._context.reader.size())}")

    def _update(self) -> None:
        state = self._context.state
        job = next(iter(state.jobs), None)
        running = sum(state.running.values())
        self._progress.setVisible(bool(job))
        self.cancel.setVisible(bool(job))
        if job:
            self._progress.setValue(round(job.done * 1000))
            self.activity.setText(f"{job.title}…")
        elif state.approvals:
            wanted = "answer" if state.approvals[0].elicitation else "approval"
            self.activity.setText(f"A call is waiting for your {wanted}")
        else:
            self.activity.setText(f"{count(running, 'script')} running" if running else "")

    def _cancel(self) -> None:
        for job in self._context.state.jobs[:1]:
            self._context.start(self._context.control.send(CancelJob(job.id)))
