"""The actions that run recorded cells again."""

from inspector.script.dialects.description import can_run
from inspector.ui.context import WindowContext
from inspector.ui.debugger.live_rerun_dialog import LiveRerunDialog
from inspector.ui.debugger.rerun_dialog import RerunDialog
from inspector.ui.shell.actions import RUN, SESSION, ActionSpec
from inspector.ui.shell.slots import WindowSlots
from inspector.ui.widgets.basic import answer_of
from inspector.workbench.control import RunScript
from inspector.workbench.control.debugging import Rerun
from inspector.workbench.control.replays import Fork, PlanRerun, Replay


class ReplayActions:
    def __init__(self, context: WindowContext, slots: WindowSlots) -> None:
        self._context, self._slots, self._send = context, slots, context.control.send
        selection = self._selection = context.selection
        slots.actions.add(
            SESSION,
            ActionSpec(
                "replay",
                "&Replay",
                self._replay,
                "Ctrl+R",
                "history",
                tip="Run every cell again on its recorded results. Calls no real tool",
                when=lambda: selection.session and selection.session.cell_count and not selection.session.in_python,
            ),
        )
        slots.actions.add(
            RUN,
            ActionSpec(
                "replay_cell",
                "Re&play cell",
                self._replay_cell,
                "Ctrl+Shift+R",
                "history",
                "Replay",
                "Run this cell again on its recorded results",
                lambda: can_run(selection.cell),
            ),
            ActionSpec(
                "rerun_cell",
                "Re-run with ed&its…",
                self._rerun,
                "Ctrl+Alt+R",
                "debug-rerun",
                "Re-run…",
                "Run this cell again on its recorded results, with another script or other results",
                lambda: can_run(selection.cell),
            ),
            ActionSpec(
                "rerun_live",
                "Re-run cell &live…",
                self._rerun_live,
                "Ctrl+Alt+L",
                "zap",
                "Run live…",
                "Run this cell again with real tools",
                lambda: can_run(selection.cell),
            ),
        )

    async def _replay(self, cell: str | None = None) -> None:
        await self._show_when_done(Replay(self._selection.need_session().id, cell))

    async def _rerun(self) -> None:
        dialog, asked = RerunDialog(self._slots.window, self._context), []
        dialog.accepted.connect(lambda: asked.append(dialog.command()))
        if await answer_of(dialog):
            await self._show_when_done(asked[0])

    async def _show_when_done(self, command: Replay | Rerun) -> None:
        made = await self._send(command)
        if self._selection.session and self._selection.session.id == command.session:  # else the user has moved on
            self._show(made)

    async def _replay_cell(self) -> None:
        await self._replay(self._selection.need_cell().key)

    async def _rerun_live(self) -> None:
        session, cell = self._selection.need_session(), self._selection.need_cell()
        number, source = self._selection.cell_numbers[cell.id], self._context.reader.text(cell.body) or ""
        plan = await self._send(PlanRerun(session.id, cell.key))
        if await answer_of(LiveRerunDialog(self._slots.window, number, plan)):
            fork = await self._send(Fork(session.id, cell.key))
            self._show(fork)
            self._selection.follow_new_cells()
            await self._send(RunScript(fork, source, dialect=cell.dialect))

    def _show(self, session: str) -> None:
        self._context.show(session)
        self._slots.scripts.setCurrentIndex(0)
