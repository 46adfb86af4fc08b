"""The bar in which an MCP server's question is answered."""

from PySide6.QtCore import Qt, QTimer, QUrl
from PySide6.QtGui import QDesktopServices, QKeyEvent
from PySide6.QtWidgets import QApplication, QFrame

from inspector.errors import InspectorError
from inspector.timeline.text import one_line
from inspector.timeline.values import Approval
from inspector.ui.context import WindowContext
from inspector.ui.tools.elicitation_form import ElicitationForm
from inspector.ui.widgets.basic import ElidedLabel, Label, column, push_button, row, stack_in
from inspector.workbench.control import Decide, PendingApproval

_LONGEST_MESSAGE = 1500


class ElicitationBar(QFrame):
    """Shows one question at a time: a form, or a page that opens only at the user's word."""

    def __init__(self, context: WindowContext) -> None:
        super().__init__()
        self.setProperty("role", "notice")
        self._context = context
        self.pending: PendingApproval | None = None
        self.question = ElidedLabel(role="strong")
        self.where = ElidedLabel(role="muted")
        self.message = Label(wrap=True)
        self.address = Label(role="excerpt", wrap=True)
        self.form = ElicitationForm()
        self.error = Label(role="alarm", wrap=True)
        self.send = push_button("Se&nd", self._accept, "primary")
        self.decline = push_button("Dec&line", lambda: self._decide(Approval.DECLINED))
        self._buttons = row(self.decline, self.send, margins=(0, 0, 0, 0))
        top = row(column(self.question, self.where), None, self._buttons, margins=(2, 0, 0, 0))
        stack_in(self, top, self.message, self.address, self.form, self.error, margin=8, spacing=6)
        self.hide()
        self._hold = QTimer(self, singleShot=True, interval=QApplication.doubleClickInterval())
        self._hold.timeout.connect(lambda: self._buttons.setEnabled(True))
        context.state_changed.connect(self._update)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter in a field sends the form."""
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.form.isAncestorOf(self.focusWidget()):
            self.send.click()
        else:
            super().keyPressEvent(event)

    def _update(self) -> None:
        before = self.pending
        self.pending = next((one for one in self._context.state.approvals if one.elicitation), None)
        self.setVisible(bool(self.pending))
        if not (self.pending and self.pending.elicitation) or self.pending == before:
            return
        asked = self.pending.elicitation
        session = self._context.reader.session(self.pending.session)
        wish = f"you to open a page at {asked.host or 'an address that is not on the web'}" if asked.url else "you"
        self.question.setText(f"The MCP server {one_line(asked.server)} asks {wish}")
        title = f" in “{one_line(session.title, 60)}”" if session else ""
        self.where.setText(f"During a call of {one_line(self.pending.tool)}{title}")
        self.message.setText(one_line(asked.message, _LONGEST_MESSAGE))
        self.address.show_text(one_line(asked.url or "", _LONGEST_MESSAGE))
        self.form.show_schema(asked.schema)
        self.send.setText("Open in the &browser" if asked.url else "Se&nd")
        self.send.setEnabled(not asked.url or bool(asked.host))
        self.error.hide()

    def _accept(self) -> None:
        try:
            content = self.form.content()
        except InspectorError as error:
            self.error.show_text(str(error))
            return
        asked = self.pending and self.pending.elicitation
        if asked and asked.url and asked.host:
            QDesktopServices.openUrl(QUrl(asked.url))
        self._decide(Approval.ONCE, content)

    def _decide(self, approval: Approval, content: str | None = None) -> None:
        if self.pending:
            # The second half of a double click must not answer the next question.
            self._buttons.setEnabled(False)
            self._hold.start()
            decision = Decide(self.pending.call, approval, "Answered by the user", self.pending.session, content)
            self._context.start(self._context.control.send(decision))
