"""The open session's digest, which every pane shares."""

import asyncio
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, QTimer, Signal

from inspector.analysis.commands import ShellCommand
from inspector.analysis.digest import Digest
from inspector.analysis.turns import Turn
from inspector.errors import InspectorError
from inspector.timeline.records import Entry
from inspector.workbench.control.review import DigestSession

if TYPE_CHECKING:
    from inspector.ui.context import WindowContext

_PAUSE_MS = 400  # between two digests of a session that keeps growing


class SessionDigest(QObject):
    """Holds the digest of the open session, and renews it when the session's revision changes."""

    changed = Signal()

    def __init__(self, context: "WindowContext") -> None:
        super().__init__(context)
        self._context = context
        self.current: Digest | None = None  # None until the first is ready; afterwards it may lag behind
        self._commands: dict[int, ShellCommand] = {}
        self._turns: dict[int, Turn] = {}
        self._task: asyncio.Task[Any] | None = None
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._renew)
        context.selection.session_changed.connect(self._session_opened)
        context.selection.session_revised.connect(self._renew)

    @property
    def is_fresh(self) -> bool:
        session = self._context.selection.session
        return bool(session and self.current and self.current.revision >= session.revision)

    def command_of(self, call: int) -> ShellCommand | None:
        """The command that a call started or polled."""
        return self._commands.get(call)

    def turn_of(self, entry: Entry) -> Turn | None:
        return self._turns.get(entry.cell or entry.id)

    def _session_opened(self) -> None:
        if self._task:
            self._task.cancel()
        self._task = None
        self._pause.stop()
        self._take(None)
        self._renew()

    def _renew(self) -> None:
        session = self._context.selection.session
        is_busy = self._pause.isActive() or (self._task and not self._task.done())
        if session and not self.is_fresh and not is_busy:
            self._task = self._context.start(self._fetch(session.id))

    async def _fetch(self, session_id: str) -> None:
        try:
            digest = await self._context.control.send(DigestSession(session_id))
        except InspectorError:
            if self._context.reader.session(session_id):
                raise
            return  # it was deleted meanwhile
        self._take(digest)
        self._pause.start()

    def _take(self, digest: Digest | None) -> None:
        self.current = digest
        commands = digest.commands if digest else []
        turns = digest.turns if digest else []
        self._commands = {call: command for command in commands for call in command.calls}
        self._turns = {member: turn for turn in turns for member in turn.members}
        self.changed.emit()
