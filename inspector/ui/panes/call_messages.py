"""The part of Details that lists what a call's server sent besides its result."""

import asyncio

from PySide6.QtWidgets import QWidget

from inspector.timeline.records import Entry, Kind
from inspector.ui.context import WindowContext
from inspector.ui.values.text_view import TextView
from inspector.ui.widgets.basic import Label, row, stack_in

_MOST_LINES = 6


class CallMessages(QWidget):
    """Progress, log messages, questions and a late answer, each with its time since the call began."""

    def __init__(self, context: WindowContext) -> None:
        super().__init__()
        self._context = context
        self._text = ""
        self.view = TextView("Messages from the server")
        stack_in(self, row(Label("From the server", "strong"), None, role="strip", margins=(10, 4, 6, 4)), self.view)
        self.hide()

    async def show_call(self, call: Entry | None) -> None:
        session = self._context.selection.session
        lines = []
        if call and session and self._context.reader.entry_by_key(session.id, Kind.CALL_MESSAGE, f"{call.key}/1"):
            lines = await asyncio.to_thread(self._lines, session.id, call)
        text = "\n".join(lines)
        if text != self._text:  # else the user's place in it would be lost at each new event
            self._text = text
            self.view.show_text(text)
            line_height = self.view.editor.fontMetrics().lineSpacing()
            self.view.setFixedHeight(min(len(lines) + 1, _MOST_LINES) * line_height + 12)
        self.setVisible(bool(lines))

    def _lines(self, session: str, call: Entry) -> list[str]:
        reader = self._context.reader
        messages = [one for one in reader.entries(session, [Kind.CALL_MESSAGE], call.cell) if one.call_key == call.key]
        texts = reader.texts(one.body for one in messages)
        return [
            f"{(one.at - call.at) / 1e6:5.1f} s  {one.name:<8}  {texts[one.body.id]}" for one in messages if one.body
        ]
