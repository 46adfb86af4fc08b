"""A cell's own time, which stands still while the user holds the cell. So a pause decides no race and no timeout."""

import time


def monotonic() -> int:
    return time.monotonic_ns() // 1000


class CellClock:
    """A monotonic clock in microseconds that can be held. Holds nest."""

    def __init__(self) -> None:
        self._holds = 0
        self._held_for = 0
        self._stopped_at = 0

    @property
    def held(self) -> bool:
        return self._holds > 0

    def now(self) -> int:
        real_time = self._stopped_at if self.held else monotonic()
        return real_time - self._held_for

    def hold(self) -> None:
        if not self._holds:
            self._stopped_at = monotonic()
        self._holds += 1

    def release(self) -> None:
        self._holds -= 1
        if not self._holds:
            self._held_for += monotonic() - self._stopped_at
