"""The waterfall's time axis. It covers the cells in view, and skips the time in which none of them ran."""

from collections.abc import Iterable

from inspector.timeline.records import Entry
from inspector.timeline.values import Outcome, Status, now


def span_of(entry: Entry) -> tuple[int, int]:
    live = entry.status in (Status.RUNNING, Outcome.PENDING)
    return entry.at, max(entry.at, entry.ended_at or (now() if live else entry.at))


class Axis:
    def __init__(self, spans: Iterable[tuple[int, int]] = ()) -> None:
        self._busy: list[tuple[int, int]] = []
        for start, end in sorted(spans):
            if self._busy and start <= self._busy[-1][1]:
                self._busy[-1] = self._busy[-1][0], max(end, self._busy[-1][1])
            else:
                self._busy.append((start, end))
        self._total = sum(end - start for start, end in self._busy)

    def fraction(self, at: int) -> float:
        elapsed = sum(min(at, end) - start for start, end in self._busy if start < at)
        return elapsed / self._total if self._total else 0.0
