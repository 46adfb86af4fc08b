"""The actions on mocks, and the marks that keep a mocked result from passing for a real one."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from inspector.errors import InspectorError
from inspector.timeline.mocks import BY_ORDER, Mock, Mocks, recorded_mocks
from inspector.timeline.recording import payloads_of
from inspector.timeline.records import Kind, Session
from inspector.timeline.text import count
from inspector.timeline.values import Approval, Decider, Origin
from inspector.ui.badges import Badge
from inspector.ui.context import WindowContext
from inspector.ui.editor.target import RunTarget
from inspector.ui.shell.actions import TOOLS, VIEW, ActionSpec
from inspector.ui.shell.slots import WindowSlots
from inspector.ui.widgets.basic import answer_of
from inspector.ui.widgets.dialogs import choose_files, choose_save_path, confirm, save_file
from inspector.workbench.control.tools import ListTools

if TYPE_CHECKING:
    from inspector.ui.editor.mocks_pane import MocksPane

_ON_A_CALL = Badge("warning", "mocked", "A mock gave this result. No tool was called.")
_BY_ORDER = Badge("warning", "matched by order", f"{BY_ORDER}.")
_ON_A_CELL = Badge("warning", "mocked", "Some of this cell's calls were answered by mocks, not by tools.")


class MockActions:
    def __init__(
        self, context: WindowContext, slots: WindowSlots, target: RunTarget, own_session: Callable[[], Awaitable[str]]
    ) -> None:
        self._context = context
        self._slots = slots
        self._own_session = own_session
        self._all = target.session_mocks
        self._selection = context.selection
        self._mocks = Mocks()
        self._stale = False
        self._loading: asyncio.Task[Any] | None = None
        self.tab = slots.tabs.add("Mocks", self._make_pane, lambda: self._mocks.mocks or self._mocks.offline)
        self.tab.pane_made.connect(self._show)
        self._add_actions()
        for signal in (self._selection.session_changed, self._selection.session_revised, self._all.changed):
            signal.connect(self._refresh)
        context.theme.changed.connect(self._refresh)
        self._show()

    @property
    def pane(self) -> "MocksPane":
        return self.tab.pane

    def _make_pane(self) -> "MocksPane":
        from inspector.ui.editor.mocks_pane import MocksPane

        actions = self._slots.actions
        pane = MocksPane(self._context.theme)
        pane.offer(
            *actions.some("offline", "add_mock", "edit_mock", "remove_mock"),
            files=actions.some("open_mocks", "save_mocks"),
        )
        pane.rows.itemActivated.connect(actions["edit_mock"].trigger)
        pane.setFocusProxy(pane.rows)
        return pane

    def _add_actions(self) -> None:
        selection = self._selection
        actions = self._slots.actions

        def has_one() -> bool:
            return not self._loading and bool(self._mocks.mocks)

        actions.add(
            TOOLS,
            ActionSpec("add_mock", "Add a moc&k…", self._add, "", "add", "Add", "Add a mock"),
            ActionSpec(
                "mock_call",
                "Mock t&his call…",
                self._mock_call,
                when=lambda: selection.entry and selection.entry.kind == Kind.CALL,
            ),
            ActionSpec("edit_mock", "Edit mock…", self._edit, "", "edit", "Edit", "Edit this mock", has_one),
            ActionSpec("remove_mock", "Remo&ve mock", self._remove, "", "trash", "Remove", "Remove this mock", has_one),
            ActionSpec("open_mocks", "Open a mocks file…", self._open_file, "", "folder-opened"),
            ActionSpec("save_mocks", "Save mocks to a file…", self._save_file, "", "save", when=has_one),
            ActionSpec(
                "offline",
                "Run on mocks onl&y",
                self._switch,
                icon="debug-disconnect",
                short="Mocks only",
                tip="Reject every call that has no mock, so that no real tool is called",
                when=lambda: selection.session and selection.session.takes_scripts,
                checkable=True,
            ),
        )
        actions.add(VIEW, ActionSpec("show_mocks", "Moc&ks", self.tab.bring_up))
        actions.fill(self._slots.timeline_menu, ["mock_call"])

    async def _add(self, like: Mock | None = None) -> None:
        if mock := await self._ask(like or Mock(""), "Add a mock"):
            session = await self._own_session()
            mocks = await self._all.of(session)
            await self._all.set(session, replace(mocks, mocks=(*mocks.mocks, mock)))
            self.tab.select()

    async def _mock_call(self) -> None:
        if call := self._selection.entry:
            (mock,) = recorded_mocks([call], self._context.reader.texts(payloads_of([call])))
            await self._add(replace(mock, once=False))

    async def _edit(self) -> None:
        session = self._selection.need_session().id
        mocks = self._mocks
        row = self.pane.current
        if row is not None and (mock := await self._ask(mocks.mocks[row], "Edit the mock")):
            await self._all.set(session, replace(mocks, mocks=(*mocks.mocks[:row], mock, *mocks.mocks[row + 1 :])))

    async def _remove(self) -> None:
        mocks = self._mocks
        row = self.pane.current
        if row is not None:
            left = replace(mocks, mocks=mocks.mocks[:row] + mocks.mocks[row + 1 :])
            await self._all.set(self._selection.need_session().id, left)

    async def _open_file(self) -> None:
        """The file's mocks take the place of the session's, and answer alone, as they do for `run --mocks`."""
        from inspector.script.mocks_file import read_mocks_file

        window = self._slots.window
        paths = await choose_files(window, "Open a mocks file", "Mocks (*.json);;All files (*)")
        if not paths:
            return
        opened = [mock for path in paths for mock in await asyncio.to_thread(read_mocks_file, Path(path))]
        consequence = f"This session has {count(len(self._mocks.mocks), 'mock')}, which will be removed."
        if self._mocks.mocks and not await confirm(window, "Replace the mocks?", consequence, "Replace"):
            return
        await self._all.set(await self._own_session(), Mocks(tuple(opened), offline=True))
        self.tab.select()

    async def _save_file(self) -> None:
        from inspector.script.mocks_file import mocks_file_of

        mocks = self._mocks.mocks
        path = await choose_save_path(self._slots.window, "mocks.json", {"json": "Mocks"})
        if not path:
            return
        answering = [mock for mock in mocks if mock.result is not None or mock.error is not None]
        save_file(path, await asyncio.to_thread(mocks_file_of, answering))
        if len(answering) < len(mocks):
            self._context.warned.emit(f"{path} lacks {count(len(mocks) - len(answering), 'mock')} with no answer.")

    async def _switch(self) -> None:
        session = self._selection.need_session().id
        offline = self._slots.actions["offline"].isChecked()
        await self._all.set(session, replace(await self._all.of(session), offline=offline))

    async def _ask(self, mock: Mock, title: str) -> Mock | None:
        from inspector.ui.editor.mock_dialog import MockDialog

        session = self._selection.session
        try:
            tools = (await self._context.control.send(ListTools(session.id if session else None))).tools
        except InspectorError:  # mocks need no configuration
            tools = []
        names = sorted({*(tool.name for tool in tools), *self._mocks.tools})
        dialog = MockDialog(self._slots.window, self._context.theme, names, mock, title)
        return dialog.mock if await answer_of(dialog) else None

    def _refresh(self) -> None:
        self._stale = True
        self._loading = self._loading or self._context.start(self._catch_up())

    async def _catch_up(self) -> None:
        try:
            while self._stale:
                self._stale, session = False, self._selection.session
                self._mocks = await self._all.of(session.id if session and session.takes_scripts else None)
                # A replay and a shared file repeat a session's mocked calls, with their decisions.
                may_have = session and session.origin in (Origin.MANUAL, Origin.REPLAY)
                badges = await asyncio.to_thread(self._badges, session) if session and may_have else {}
                self._context.badges.publish("mocks", badges)
        finally:
            self._loading = None
        self._show()

    def _badges(self, session: Session) -> dict[int, list[Badge]]:
        reader = self._context.reader
        badges: dict[int, list[Badge]] = {}
        decisions = [one for one in reader.entries(session.id, [Kind.DECISION]) if one.decided_by == Decider.MOCK]
        mocked = {one.call_key for one in decisions if one.status != Approval.DECLINED}
        by_order = {one.call_key for one in decisions if BY_ORDER in one.label}
        for call in reader.entries(session.id, [Kind.CALL]) if mocked else ():
            if call.key in by_order and call.cell:
                badges[call.id] = [_BY_ORDER]
                badges[call.cell] = [_BY_ORDER]
            elif call.key in mocked and call.cell:
                badges[call.id] = [_ON_A_CALL]
                badges.setdefault(call.cell, [_ON_A_CELL])
        return badges

    def _show(self) -> None:
        session = self._selection.session
        if self.tab.made:
            self.tab.made.show_mocks(self._mocks, bool(session and not session.takes_scripts))
        self.tab.set_count(len(self._mocks.mocks))
        self._slots.actions["offline"].setChecked(self._mocks.offline)
        self._slots.actions.enable()
