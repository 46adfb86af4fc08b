"""Which entry is on which row, given what is folded and filtered. It holds ids and counts only."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from inspector.analysis.polling import poll_runs
from inspector.database.filtering import Matches
from inspector.database.reader import TopRow
from inspector.timeline.records import Entry, Kind


class Layout:
    def __init__(self, open_by_default: bool) -> None:
        self.matches: Matches | None = None
        self.tops: list[int] = []  # a run of polls has the negated id of its first cell
        self.polls: dict[int, list[int]] = {}  # the rows that each run stands for; the first and the last are cells
        self._outline: Sequence[TopRow] = []
        self._stale = True
        self._open_by_default = open_by_default
        self._chosen: dict[int, bool] = {}
        self._runs: dict[int, int] = {}  # for each cell in a run of polls, the run's id
        self._places: dict[int, int] = {}
        self._starts = [0]  # the row of each top, then the total

    @property
    def row_count(self) -> int:
        return self._starts[-1]

    def is_open(self, top: int) -> bool:
        if top in self._chosen:
            return self._chosen[top]
        return self.matches is not None or (self._open_by_default and top > 0 and top not in self._runs)

    def has_rows(self, cell: Entry) -> bool:
        """Whether unfolding it shows anything."""
        return bool(cell.child_count if self.matches is None else self.matches.get(cell.id))

    def set_open(self, top: int, opened: bool) -> None:
        self._stale |= opened != self.is_open(top)
        self._chosen[top] = opened

    def set_all_open(self, opened: bool) -> None:
        self._open_by_default, self._stale = opened, True
        self._chosen = dict.fromkeys(self.tops, opened) if self.matches is not None or not opened else {}

    def set_matches(self, matches: Matches | None) -> None:
        if (matches is None) != (self.matches is None):
            self._chosen.clear()
        self.matches, self._stale = matches, True

    def run_of(self, cell: int) -> int | None:
        return self._runs.get(cell)

    def arrange(self, outline: Sequence[TopRow]) -> None:
        if outline is self._outline and not self._stale:
            return
        self._outline, self._stale = outline, False
        self._find_runs()
        counts = self._child_counts()
        self.tops = list(counts)
        self._places = dict(zip(counts, range(len(counts)), strict=True))
        self._starts = [0, *accumulate([1 + (count and count * self.is_open(top)) for top, count in counts.items()])]

    def locate(self, row: int) -> tuple[int, int] | None:
        """The place of a row's top, and which child it is; -1 for the top itself."""
        if not 0 <= row < self.row_count:
            return None
        place = bisect_right(self._starts, row) - 1
        return place, row - self._starts[place] - 1

    def row_of(self, top: int, child: int = -1) -> int | None:
        """What is folded away has the row that it is folded into."""
        place = self._places.get(top, self._places.get(self._runs.get(top, 0)))
        return None if place is None else min(self._starts[place] + 1 + child, self._starts[place + 1] - 1)

    def _find_runs(self) -> None:
        outline, self.polls = self._outline, {}
        processes = [row.poll for row in outline]
        if self.matches is None and any(processes):
            remarks = {at for at, row in enumerate(outline) if (row.kind, row.name) == (Kind.MESSAGE, "assistant")}
            for run in poll_runs(processes, remarks):
                self.polls[-outline[run[0]].id] = [outline[place].id for place in run]
        self._runs = {row: run for run, rows in self.polls.items() for row in rows}

    def _child_counts(self) -> dict[int, int]:
        """Of each top in view, folded or not."""
        if self.matches is not None:
            return {row.id: len(self.matches[row.id]) for row in self._outline if row.id in self.matches}
        counts = {}
        for row in self._outline:
            if -row.id in self.polls:
                counts[-row.id] = 0
            if row.id not in self._runs or self.is_open(self._runs[row.id]):
                counts[row.id] = row.child_count
        return counts
