"""Where a new Codex process, with an empty store, took a thread up. No record says so, but two things show it."""

from collections import deque
from typing import NamedTuple

from inspector.importers.codex.conversation import CellState, Conversation
from inspector.importers.codex.nested_calls import EmitAt
from inspector.importers.codex.shapes import remember
from inspector.timeline.events import RuntimeStarted

_REMEMBERED_CELLS = 5000


class _Start(NamedTuple):
    cell: CellState
    at: int
    turn_at: int | None  # if it is the first cell of its turn


class Processes:
    """A restart is named after the first cell that follows it, as in a bundle. Methods return its time, if any."""

    def __init__(self, emit: EmitAt, conversation: Conversation) -> None:
        self.one_turn_each = False  # `codex exec` began the thread, and it exits after one turn
        self.turns = 0
        self._emit = emit
        self._numbers = conversation.by_runtime_id
        self._starts: deque[_Start] = deque(maxlen=_REMEMBERED_CELLS)
        self._turn_at: int | None = None
        self._ran_in_first_turn = False
        self._count = self._highest = 0

    def turn_started(self, at: int) -> None:
        self.turns += 1
        self._turn_at = at

    def cell_started(self, cell: CellState, at: int) -> int | None:
        start = _Start(cell, at, self._turn_at)
        self._turn_at = None
        restarted_at = None
        if self.one_turn_each and self.turns > 1 and self._ran_in_first_turn:
            restarted_at = self._restart([start])
        elif not cell.refused:
            self._number(start)
        self._ran_in_first_turn = self.turns == 1
        return restarted_at

    def cell_numbered(self, cell: CellState, runtime_id: str) -> int | None:
        """A process counts its cells from 1, so the number of one that yields says when the process began."""
        if cell.numbered:
            return None
        cell.numbered = True
        digits = runtime_id.rpartition(":")[2]
        number = int(digits) if digits.isdecimal() and len(digits) < 10 else 0
        back = next((back for back, start in enumerate(reversed(self._starts)) if start.cell is cell), 0)
        first = len(self._starts) - back - number
        restarted_at = None
        went_back = number <= self._highest and not back
        if number and first > 0 and number < self._count - back and (self._starts[first].turn_at or went_back):
            restarted_at = self._restart(list(self._starts)[first:])
        self._highest = max(self._highest, number)
        self._numbers[runtime_id] = cell
        return restarted_at

    def _restart(self, since: list[_Start]) -> int:
        first = since[0]
        at = first.turn_at + 1 if first.turn_at else first.at - 1  # inside its turn, and before its cell
        self._emit(RuntimeStarted(first.cell.key), at)
        self._starts.clear()
        self._numbers.clear()
        self._count = self._highest = 0
        for start in since:
            self._number(start)
        return at

    def _number(self, start: _Start) -> None:
        """The model can wait for a cell whose number it was never told, such as one that was interrupted."""
        self._starts.append(start)
        self._count += 1
        if str(self._count) not in self._numbers:
            remember(self._numbers, str(self._count), start.cell)
