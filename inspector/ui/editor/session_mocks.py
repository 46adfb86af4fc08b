"""The window's copy of the mocks of the sessions that it has looked at lately."""

import asyncio

from PySide6.QtCore import QObject, Signal

from inspector.timeline.mocks import Mocks
from inspector.timeline.text import count
from inspector.ui.context import WindowContext
from inspector.workbench.control.authoring import ListMocks, SetMocks


class SessionMocks(QObject):
    changed = Signal()

    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._send = context.control.send
        self._known: dict[str, Mocks] = {}
        self._turn = asyncio.Lock()  # a slow read must not overwrite a later edit
        context.selection.session_changed.connect(self._known.clear)

    async def of(self, session: str | None) -> Mocks:
        if not session:
            return Mocks()
        async with self._turn:
            mocks = self._known[session] = self._known.get(session) or await self._send(ListMocks(session))
        return mocks

    async def set(self, session: str, mocks: Mocks) -> None:
        try:
            async with self._turn:
                self._known.pop(session, None)
                await self._send(SetMocks(session, mocks))
        finally:
            self.changed.emit()


def in_words(mocks: Mocks) -> str:
    if mocks.offline:
        return "mocks only"
    return f"{count(len(mocks.tools), 'tool')} mocked" if mocks.mocks else ""
