"""The actions that replay a session or a cell."""

from inspector.script.dialects.description import can_run
from inspector.ui.context import WindowContext
from inspector.ui.shell.actions import RUN, SESSION, ActionSpec
from inspector.ui.shell.slots import WindowSlots
from inspector.workbench.control.replays import Replay


class ReplayActions:
    def __init__(self, context: WindowContext, slots: WindowSlots) -> None:
        self._context = context
        self._slots = slots
        self._send = context.control.send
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
        )

    async def _replay(self, cell: str | None = None) -> None:
        session = self._selection.need_session().id
        made = await self._send(Replay(session, cell))
        if self._selection.session and self._selection.session.id == session:  # else the user has moved on
            self._context.show(made)
            self._slots.scripts.setCurrentIndex(0)

    async def _replay_cell(self) -> None:
        await self._replay(self._selection.need_cell().key)
