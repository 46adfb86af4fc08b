"""Switches recording on and off, shows its state, and edits what is left out and how long it is kept."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QDialog, QListWidget, QWidget
from shiboken6 import isValid

from inspector.config.editing import put
from inspector.config.locations import codex_home
from inspector.config.record import RecordSettings
from inspector.errors import InspectorError
from inspector.serve.codex.planning import find_codex
from inspector.serve.record.setup import WHAT_IT_DOES, SetUpPlan, plan_recording, switch_off, switch_on
from inspector.serve.record.status import REPAIR, RecordStatus, record_status
from inspector.timeline.text import count, visible
from inspector.ui.context import WindowContext
from inspector.ui.tools.configuration import ConfigurationFile
from inspector.ui.values.line_styles import style_diff
from inspector.ui.values.text_view import TextView
from inspector.ui.widgets.basic import Label, column, push_button, row, stack_in
from inspector.ui.widgets.dialogs import answer_enter_with, choose_files, confirm

_WIDTH = 720
_REFRESH_SECONDS = 2
_USUAL_DAYS = (7, 30, 90, 365)
_FLUSH = (0, 0, 0, 0)


class RecordDialog(QDialog):
    """Run `watch()` for as long as it is open."""

    def __init__(self, parent: QWidget, context: WindowContext, home: Path) -> None:
        super().__init__(parent)
        self.setWindowTitle("Record Codex")
        self.setMinimumWidth(_WIDTH)
        self._context = context
        self._home = home
        self._file = ConfigurationFile(home / "config.toml")
        self._status: RecordStatus | None = None
        self._plan: SetUpPlan | None = None
        self._busy = asyncio.Lock()
        self._changed = asyncio.Event()

        self.state = Label("", "strong", wrap=True)
        self.problems = Label(role="notice", wrap=True)
        self.problems.setMargin(8)
        self.error = Label(role="failure", wrap=True)
        self.caption = Label(wrap=True)
        self.preview = TextView("The changes to Codex's files")
        self.preview.setMinimumHeight(280)
        self.keep = QComboBox()
        self.keep.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.keep.setAccessibleName("Keep recordings")
        self.keep.activated.connect(lambda: context.start(self._choose_days()))
        self.excluded = QListWidget()
        self.excluded.setAccessibleName("Projects that are left out")
        self.excluded.setFixedHeight(72)
        self.exclude = push_button("&Leave out a project…", lambda: context.start(self._exclude()))
        self.include = push_button("&Remove", lambda: context.start(self._include()))
        self.excluded.currentRowChanged.connect(lambda place: self.include.setEnabled(place >= 0))
        self.off = push_button("Turn o&ff", lambda: context.start(self._switch_off()))
        self.on = push_button("Turn &on", lambda: context.start(self._switch_on()), "primary")
        close = push_button("Close", self.reject)
        answer_enter_with(self, close)
        keep_label = Label("&Keep recordings")
        keep_label.setBuddy(self.keep)
        self._stretch = column(None)
        stack_in(
            self,
            Label("Record every Codex run", "title"),
            Label(WHAT_IT_DOES, "muted", wrap=True),
            self.state,
            self.problems,
            self.caption,
            self.preview,
            row(keep_label, self.keep, None, self.include, self.exclude, margins=(0, 6, 0, 0)),
            self.excluded,
            self.error,
            self._stretch,
            row(self.off, None, close, self.on, margins=(0, 8, 0, 0)),
            margin=18,
            spacing=8,
        )
        for later in (self.problems, self.error, self.caption, self.preview, self.excluded, self.include):
            later.hide()
        self.on.setEnabled(False)
        self.off.hide()
        close.setFocus()

    async def watch(self) -> None:
        """Only this task updates the widgets after a wait, since it is cancelled before they are deleted."""
        while True:
            async with self._busy:
                has_changed = self._changed.is_set()
                self._changed.clear()
                await self._refresh(replans=has_changed)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), _REFRESH_SECONDS)

    async def _refresh(self, replans: bool) -> None:
        before = self._status
        status = await asyncio.to_thread(record_status, self._home, codex_home())
        self._status = status
        self.state.setText(status.summary())
        problems = "\n".join(status.problems).replace(REPAIR, "The changes below repair that.")
        self.problems.show_text(problems.replace("`", ""))
        self.off.setEnabled(True)
        self.off.setVisible(status.is_on or bool(status.problems))
        if not before or before.settings != status.settings:
            self._show_settings(status.settings)
        if replans or not before or (before.is_on, before.problems) != (status.is_on, status.problems):
            await self._offer(status)
        if replans or before != status:
            self._fit()

    async def _offer(self, status: RecordStatus) -> None:
        """Show all that switching on, or a repair, would write."""
        self._plan = None
        self.on.setEnabled(False)
        self.on.setText("Re&pair" if status.is_on else "Turn &on")
        self.preview.hide()
        is_wanted = not status.is_on or bool(status.problems)
        self.on.setVisible(is_wanted)
        self.caption.show_text("Asking Codex what it needs…" if is_wanted else "")
        self._fit()
        if not is_wanted:
            return
        try:
            self._plan = await asyncio.to_thread(lambda: plan_recording(self._home, codex_home(), find_codex(None)))
        except InspectorError as error:
            self.caption.hide()
            self.error.show_text(str(error))
            return
        self.caption.show_text(" ".join(["These lines of Codex's files will change.", *self._plan.notes]))
        self.preview.show_text(self._plan.preview(), "diff", lambda page, _: style_diff(page, self._context.theme))
        self.preview.show()
        self.on.setEnabled(True)

    def _fit(self) -> None:
        self._stretch.setVisible(self.preview.isHidden())
        self.resize(self.width(), max(self.heightForWidth(self.width()), 0))

    def _show_settings(self, settings: RecordSettings) -> None:
        self.keep.clear()
        self.keep.addItem("until I delete them", None)
        for days in sorted({*_USUAL_DAYS, settings.keep_days or _USUAL_DAYS[0]}):
            self.keep.addItem(f"for {count(days, 'day')}", days)
        self.keep.setCurrentIndex(max(self.keep.findData(settings.keep_days), 0))
        self.excluded.clear()
        self.excluded.addItems([f"Left out: {visible(folder)}" for folder in settings.exclude])
        self.excluded.setCurrentRow(0)
        self.excluded.setVisible(bool(settings.exclude))
        self.include.setVisible(bool(settings.exclude))

    async def _switch_on(self) -> None:
        if self._plan:
            await self._change(partial(asyncio.to_thread, switch_on, self._plan))

    async def _switch_off(self) -> None:
        await self._change(partial(asyncio.to_thread, switch_off, self._home, codex_home()))

    async def _change(self, work: Callable[[], Awaitable[None]]) -> None:
        """It goes on if the dialog is closed meanwhile, and the window then shows its error."""
        self.on.setEnabled(False)
        self.off.setEnabled(False)
        self.error.hide()
        async with self._busy:
            try:
                await work()
            except InspectorError as error:
                if not isValid(self) or self.isHidden():
                    raise
                self.error.show_text(str(error))
            finally:
                self._changed.set()

    async def _choose_days(self) -> None:
        assert self._status
        days = self.keep.currentData()
        before = self._status.settings
        if days and days < (before.keep_days or days + 1):
            question = f"Delete recorded sessions after {count(days, 'idle day')}?"
            consequence = "That includes those recorded so far. Sessions that you hosted, traced or renamed stay."
            if not await confirm(self, question, consequence, "Delete them"):
                self._show_settings(before)
                return
        await self._set("keep_days", days)

    async def _exclude(self) -> None:
        assert self._status
        for folder in await choose_files(self, "The project to leave out", None):
            await self._set("exclude", list(dict.fromkeys([*self._status.settings.exclude, folder])))

    async def _include(self) -> None:
        assert self._status
        folders = list(self._status.settings.exclude)
        del folders[self.excluded.currentRow()]
        await self._set("exclude", folders or None)

    async def _set(self, key: str, value: object) -> None:
        await self._change(
            lambda: self._file.change(lambda values: put(values, "inspector", "record", key, value=value))
        )
