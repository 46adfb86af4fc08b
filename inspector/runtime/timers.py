"""A cell's timers in the order they are due. Those due together keep the order in which they were set."""

import heapq


class Timers:
    """A priority queue of timer numbers."""

    def __init__(self) -> None:
        self._heap: list[tuple[int, int]] = []
        self._cleared: set[int] = set()

    def set(self, timer: int, now: int, delay_ms: float) -> None:
        heapq.heappush(self._heap, (now + int(delay_ms) * 1000, timer))

    def clear(self, timer: int) -> None:
        self._cleared.add(timer)

    def next_due(self) -> int | None:
        while self._heap and self._heap[0][1] in self._cleared:
            heapq.heappop(self._heap)
        return self._heap[0][0] if self._heap else None

    def pop(self) -> int:
        """The timer that `next_due` spoke of."""
        return heapq.heappop(self._heap)[1]
