"""The order in which a run on a recording gets its results and timers."""

import heapq
from typing import NamedTuple


class Due(NamedTuple):
    """A call's result or a timer, and when it is due."""

    at: int
    is_timer: bool
    number: int  # of the call, or of the timer


class Schedule:
    """What is still to be delivered to a script, earliest first. At one instant, results come before timers."""

    def __init__(self) -> None:
        self._heap: list[Due] = []
        self._cleared: set[int] = set()

    def __bool__(self) -> bool:
        self._drop_cleared()
        return bool(self._heap)

    def add_call(self, sequence: int, at: int) -> None:
        heapq.heappush(self._heap, Due(at, False, sequence))

    def add_timer(self, timer: int, at: int) -> None:
        heapq.heappush(self._heap, Due(at, True, timer))

    def clear_timer(self, timer: int) -> None:
        self._cleared.add(timer)

    def pop(self) -> Due | None:
        self._drop_cleared()
        return heapq.heappop(self._heap) if self._heap else None

    def _drop_cleared(self) -> None:
        while self._heap and self._heap[0].is_timer and self._heap[0].number in self._cleared:
            heapq.heappop(self._heap)
