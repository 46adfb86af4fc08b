"""The Record button, which says whether every Codex run is being recorded, and opens the dialog."""

import asyncio

from PySide6.QtCore import QTimer

from inspector.config.locations import codex_home
from inspector.ui.context import WindowContext
from inspector.ui.shell.actions import FILE, ActionSpec
from inspector.ui.shell.slots import WindowSlots
from inspector.ui.widgets.basic import answer_of

_CHECK_EVERY_MS = 10_000
_TIP = "Record every Codex run, with all its calls and results"


class RecordFeature:
    """Adds the action, and keeps its button's text and icon up to date."""

    def __init__(self, context: WindowContext, slots: WindowSlots) -> None:
        self._context = context
        self._slots = slots
        spec = ActionSpec("record", "&Record Codex…", self._open, icon="record", short="Record Codex", tip=_TIP)
        (self._action,) = slots.actions.add(FILE, spec)
        self._face = ("record", "text")
        context.theme.changed.connect(self._draw_icon)
        context.record_asked.connect(self._action.trigger)
        self._timer = QTimer(slots.window, interval=_CHECK_EVERY_MS)
        self._timer.timeout.connect(lambda: context.start(self._update()))
        self._timer.start()
        context.start(self._update())

    async def _open(self) -> None:
        from inspector.ui.record.dialog import RecordDialog

        dialog = RecordDialog(self._slots.window, self._context, self._slots.home)
        watching = self._context.start(dialog.watch())
        try:
            await answer_of(dialog)
        finally:
            watching.cancel()
        await self._update()

    async def _update(self) -> None:
        if not self._context.is_recording and not (self._slots.home / "record").exists():
            return  # it has never been switched on, so a start need not import its modules
        from inspector.serve.record.status import record_status

        status = await asyncio.to_thread(record_status, self._slots.home, codex_home())
        self._context.is_recording = status.is_on
        if status.problems:
            text = "Recording needs attention"
            self._face = ("warning", "warning")
        elif status.is_on:
            text = "Recording Codex"
            self._face = ("record", "error")
        else:
            text = "Record Codex"
            self._face = ("record", "text")
        self._action.setIconText(f" {text}")
        self._action.setToolTip(status.summary() if status.is_on else _TIP)
        self._draw_icon()

    def _draw_icon(self) -> None:
        self._action.setIcon(self._context.theme.icon(*self._face))
