"""Marks the open session's calls whose arguments break their tool's schema."""

import asyncio
from typing import Any

from PySide6.QtCore import QObject, QTimer

from inspector.ui.badges import Badge
from inspector.ui.context import WindowContext
from inspector.workbench.control.tools import CheckArguments

_SOURCE = "schemas"


class ArgumentMarks(QObject):
    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._context = context
        self._checking: asyncio.Task[Any] | None = None
        self._timer = QTimer(self, singleShot=True, interval=700)  # a session that is still growing can wait
        self._timer.timeout.connect(self._begin)
        context.selection.session_changed.connect(self._session_opened)
        context.selection.session_revised.connect(self._timer.start)

    def _session_opened(self) -> None:
        if self._checking:
            self._checking.cancel()
        self._context.badges.publish(_SOURCE, {})
        self._timer.start()

    def _begin(self) -> None:
        if self._checking and not self._checking.done():
            self._timer.start()
        elif (session := self._context.selection.session) and session.cell_count:
            self._checking = self._context.start(self._check(session.id))

    async def _check(self, session: str) -> None:
        faults = await self._context.control.send(CheckArguments(session))
        badges = {
            call: [Badge("warning", "schema", f"The arguments break the tool's schema: {fault}.") for fault in found]
            for call, found in faults.items()
        }
        self._context.badges.publish(_SOURCE, badges)
