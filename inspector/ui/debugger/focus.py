"""The debugger that the window steers, of those that the owners have, and the frame that is selected in it."""

from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from inspector.errors import Cancelled
from inspector.timeline.debugging import DebuggerState, Frame, Motion, Phase, Value, Variables
from inspector.timeline.values import Site
from inspector.ui.context import WindowContext
from inspector.workbench.control.command import Command
from inspector.workbench.control.debugging import Detach, Evaluate, Interrupt, ListVariables, Move

R = TypeVar("R")


class ActiveDebugger(QObject):
    """Steers one debugger, and asks for the values of its selected frame.

    A request whose pause or frame is left before the answer comes raises `Cancelled`.
    """

    changed = Signal()
    arrived = Signal(bool)  # at a pause; with whether it is this debugger's first
    frame_changed = Signal()

    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._context = context
        self._send = context.control.send
        self.state: DebuggerState | None = None
        self.frame_number = 0
        self.view_number = 0  # rises whenever the pause or the frame changes
        self._moves: dict[str, int] = {}  # of each debugger, when it was last seen
        context.state_changed.connect(self._update)
        context.selection.entry_changed.connect(self._follow_selection)

    @property
    def paused(self) -> bool:
        return bool(self.state and self.state.phase == Phase.PAUSED)

    @property
    def frame(self) -> Frame | None:
        return self.state.frames[self.frame_number] if self.state and self.state.frames else None

    def select_frame(self, number: int) -> None:
        if self.state and number != self.frame_number and 0 <= number < len(self.state.frames):
            self.frame_number = number
            self.view_number += 1
            self.frame_changed.emit()

    async def move(self, motion: Motion, cursor: Site | None = None) -> None:
        await self._send(Move(*self._address(), motion, cursor))

    async def interrupt(self) -> None:
        await self._send(Interrupt(*self._address()))

    async def detach(self) -> None:
        await self._send(Detach(*self._address()))

    async def variables(self) -> list[Variables]:
        return await self._request(ListVariables(*self._address(), self.frame_number, self._pause()))

    async def evaluate(self, expression: str | None, path: tuple[int, ...] = (), start: int = 0) -> list[Value]:
        command = Evaluate(*self._address(), self.frame_number, expression, list(path), start, self._pause())
        return await self._request(command)

    async def _request(self, command: Command[R]) -> R:
        number = self.view_number
        answer = await self._send(command)
        if number != self.view_number:
            raise Cancelled("Another frame is shown.")
        return answer

    def _pause(self) -> int | None:
        return self.state.moves if self.state else None

    def _address(self) -> tuple[str | None, str]:
        if not self.state:
            return None, ""
        return self.state.session if self.state.was_live else None, self.state.id

    def _update(self) -> None:
        chosen = self._choose(self._context.state.debuggers)
        first = bool(chosen and not self._moves.get(chosen.id))
        self._moves = {one.id: one.moves for one in self._context.state.debuggers}
        self._take(chosen, first)

    def _choose(self, states: list[DebuggerState]) -> DebuggerState | None:
        """A pause takes the focus, but not from another pause that the user is looking at."""
        current = next((one for one in states if self.state and one.id == self.state.id), None)
        new = [one for one in states if one.id not in self._moves]
        paused = [one for one in states if one.phase == Phase.PAUSED]
        if new and (not new[-1].was_live or current not in paused):
            return new[-1]
        if not current:
            return next(iter(paused or states), None)
        if current.phase == Phase.ENDED and paused and paused[0].live:
            return paused[0]
        if current.phase == Phase.RUNNING:
            just_paused = (one for one in paused if one.moves != self._moves.get(one.id))
            return next(just_paused, current)
        return current

    def _follow_selection(self) -> None:
        session = self._context.selection.session
        cell = self._context.selection.cell
        if not (session and cell):
            return
        for one in self._context.state.debuggers:
            if one.live and (one.session, one.cell) == (session.id, cell.key):
                self._take(one, first=False)

    def _take(self, state: DebuggerState | None, first: bool) -> None:
        before = self.state
        self.state = state
        if state == before:
            return
        moved = not (state and before and (state.id, state.moves) == (before.id, before.moves))
        if moved or not self.paused:
            self.frame_number = 0
            self.view_number += 1
        self.changed.emit()
        if moved and state and state.phase != Phase.RUNNING:
            self.arrived.emit(first)
