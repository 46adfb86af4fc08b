"""The box that filters the timeline. Matching runs in a thread, and gives way to whatever is typed next."""

import asyncio
from collections.abc import Iterable
from typing import Any

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QLineEdit

from inspector.analysis.commands import ShellCommand
from inspector.database.filtering import filter_timeline
from inspector.errors import InspectorError
from inspector.timeline.filters import parse_filter
from inspector.ui.context import WindowContext
from inspector.ui.widgets.basic import bind_key, tooltip

_HELP = """\
tool:exec_command    status:failed    store:key
slower than 2s    larger than 10kB
any text, or "a phrase"
-term leaves out, and so does not before a field or a phrase"""
_TYPING_PAUSE_MS = 50
_OVERDUE_MS = 200


def failed_calls(commands: Iterable[ShellCommand]) -> dict[int, str]:
    """How each command that failed, or looks so, ended: by the call that started it."""
    return {command.call: command.ending for command in commands if command.has_failed}


class FilterBox(QLineEdit):
    matched = Signal(object)  # Matches, or None for no filter
    overdue = Signal()  # the text has changed, and its matches are slow to come
    refused = Signal(object)  # why the text is no filter, or may not be the one that was meant; else empty

    def __init__(self, context: WindowContext) -> None:
        super().__init__(placeholderText="Filter: tool:exec status:failed", clearButtonEnabled=True)
        self._context = context
        self._work: asyncio.Task[Any] | None = None
        self.setAccessibleName("Filter the timeline")
        self.setToolTip(tooltip(_HELP))
        self.setFixedWidth(self.fontMetrics().horizontalAdvance(self.placeholderText()) + 44)
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._pause.timeout.connect(self._apply)
        self._waiting = QTimer(self, singleShot=True, interval=_OVERDUE_MS)
        self._waiting.timeout.connect(self.overdue)
        self.matched.connect(self._waiting.stop)
        self.textChanged.connect(self._typed)
        bind_key(self, Qt.Key.Key_Escape, self.clear)
        context.selection.session_changed.connect(self.clear)
        context.selection.session_revised.connect(self._catch_up)
        context.digest.changed.connect(self._catch_up)

    @property
    def settled(self) -> bool:
        return not self._pause.isActive() and (not self._work or self._work.done())

    def begin(self) -> None:
        self.setFocus()
        self.selectAll()

    def _typed(self, text: str) -> None:
        self._work = None
        if text:
            self._pause.start()
            self._waiting.start()
        else:  # at once, so that an entry which is selected next finds its row
            self._pause.stop()
            self.refused.emit("")
            self.matched.emit(None)

    def _catch_up(self) -> None:
        if self.text() and self.settled:
            self._apply()

    def _apply(self) -> None:
        self._work = self._context.start(self._match(self.text()))

    async def _match(self, text: str) -> None:
        selection = self._context.selection
        me = asyncio.current_task()
        try:
            wanted = parse_filter(text)
        except InspectorError as error:
            self.refused.emit(str(error))
            self.matched.emit(None)
            return
        self.refused.emit("")
        session = selection.session
        if not (session and wanted.terms):
            self.matched.emit(None)
            return

        def abandoned() -> bool:
            return self._work is not me or bool(me and me.done())

        digest = self._context.digest.current
        failures = failed_calls(digest.commands) if digest else {}
        matches = await asyncio.to_thread(
            filter_timeline, self._context.reader, session.id, selection.outline, wanted, abandoned, failures
        )
        if not abandoned() and selection.session and selection.session.id == session.id:
            self.matched.emit(matches)
            if not matches and wanted.dashed_words:
                word = wanted.dashed_words[0]
                self.refused.emit(f'{word} leaves out all that contains “{word[1:]}”. To look for it, write "{word}".')
            if selection.session != session or self._context.digest.current is not digest:
                self._pause.start()
