"""The debugger that the window steers, of those that the owners have, and the frame that is selected in it."""

from PySide6.QtCore import QObject, Signal

from inspector.timeline.debugging import DebuggerState, Frame, Motion, Phase, Value, Variables
from inspector.timeline.values import Site
from inspector.ui.desk import Desk
from inspector.workbench.control.debugging import Detach, Evaluate, Interrupt, ListVariables, Move


class Focus(QObject):
    changed = Signal()
    arrived = Signal(bool)  # at a pause; with whether it is this debugger's first
    frame_changed = Signal()

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._desk, self._send = desk, desk.control.send
        self.state: DebuggerState | None = None
        self.frame_number = 0
        self._moves: dict[str, int] = {}
        desk.state_changed.connect(self._update)
        desk.selection.entry_changed.connect(self._follow_selection)

    @property
    def paused(self) -> bool:
        return bool(self.state and self.state.phase == Phase.PAUSED)

    @property
    def frame(self) -> Frame | None:
        return self.state.frames[self.frame_number] if self.state and self.state.frames else None

    def select_frame(self, number: int) -> None:
        if self.state and number != self.frame_number and 0 <= number < len(self.state.frames):
            self.frame_number = number
            self.frame_changed.emit()

    async def move(self, motion: Motion, cursor: Site | None = None) -> None:
        await self._send(Move(*self._address(), motion, cursor))

    async def interrupt(self) -> None:
        await self._send(Interrupt(*self._address()))

    async def detach(self) -> None:
        await self._send(Detach(*self._address()))

    async def variables(self) -> list[Variables]:
        return await self._send(ListVariables(*self._address(), self.frame_number))

    async def evaluate(self, expression: str | None, path: tuple[int, ...] = (), start: int = 0) -> list[Value]:
        return await self._send(Evaluate(*self._address(), self.frame_number, expression, list(path), start))

    def _address(self) -> tuple[str | None, str]:
        state = self.state
        return (state.session if state.was_live else None, state.id) if state else (None, "")

    def _update(self) -> None:
        """A pause takes the focus, but not from another pause that the user is looking at."""
        states = self._desk.state.debuggers
        current = next((one for one in states if self.state and one.id == self.state.id), None)
        fresh = [one for one in states if one.id not in self._moves]
        paused = [one for one in states if one.phase == Phase.PAUSED]
        if fresh and (not fresh[-1].was_live or not current or current.phase != Phase.PAUSED):
            current = fresh[-1]
        elif not current or (current.phase == Phase.ENDED and paused and paused[0].live):
            current = next(iter(paused or states), None)
        elif current.phase == Phase.RUNNING:
            current = next((one for one in paused if one.moves != self._moves.get(one.id)), current)
        first = bool(current and not self._moves.get(current.id))
        self._moves = {one.id: one.moves for one in states}
        self._take(current, first)

    def _follow_selection(self) -> None:
        session, cell = self._desk.selection.session, self._desk.selection.cell
        for one in self._desk.state.debuggers:
            if session and cell and (one.session, one.cell) == (session.id, cell.key) and one.live:
                self._take(one, False)

    def _take(self, state: DebuggerState | None, first: bool) -> None:
        before, self.state = self.state, state
        if state == before:
            return
        moved = not (state and before and (state.id, state.moves) == (before.id, before.moves))
        if moved or not self.paused:
            self.frame_number = 0
        self.changed.emit()
        if moved and state and state.phase != Phase.RUNNING:
            self.arrived.emit(first)
