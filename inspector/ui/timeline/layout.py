"""Which entry is on which row, given what is folded and filtered. It holds ids and counts only."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from inspector.analysis.polling import poll_runs
from inspector.database.filtering import Matches
from inspector.database.reader import TopRow
from inspector.timeline.records import Entry, Kind


class Top(NamedTuple):
    """A row at the top level. A run of polls has the negated id of its first cell."""

    id: int
    shown_children: int
    polls: Sequence[int] = ()  # the rows that it stands for; the first and the last are cells


class Layout:
    def __init__(self, open_by_default: bool) -> None:
        self.outline: Sequence[TopRow] = []
        self.matches: Matches | None = None
        self.tops: list[Top] = []
        self._open_by_default = open_by_default
        self._chosen: dict[int, bool] = {}
        self._runs: dict[int, int] = {}  # for each cell in a run of polls, the run's id
        self._places: dict[int, int] = {}
        self._starts = [0]  # the row of each top, then the total

    @property
    def row_count(self) -> int:
        return self._starts[-1]

    def is_open(self, top: int) -> bool:
        is_polling = top < 0 or top in self._runs
        return self._chosen.get(top, self.matches is not None or (self._open_by_default and not is_polling))

    def has_rows(self, cell: Entry) -> bool:
        """Whether unfolding it shows anything."""
        return bool(cell.child_count if self.matches is None else self.matches.get(cell.id))

    def set_open(self, top: int, opened: bool) -> None:
        self._chosen[top] = opened

    def set_all_open(self, opened: bool) -> None:
        self._open_by_default = opened
        self._chosen = {top.id: opened for top in self.tops} if self.matches is not None or not opened else {}

    def set_matches(self, matches: Matches | None) -> None:
        if (matches is None) != (self.matches is None):
            self._chosen.clear()
        self.matches = matches

    def run_of(self, cell: int) -> int | None:
        return self._runs.get(cell)

    def arrange(self) -> None:
        self._runs = {}
        if self.matches is None:
            self.tops = self._whole()
        else:
            kept = (row.id for row in self.outline if row.id in self.matches)
            self.tops = [Top(top, len(self.matches[top]) * self.is_open(top)) for top in kept]
        self._places = {top.id: place for place, top in enumerate(self.tops)}
        self._starts = [0, *accumulate(1 + top.shown_children for top in self.tops)]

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

    def _whole(self) -> list[Top]:
        starts = {}
        remarks = {at for at, row in enumerate(self.outline) if (row.kind, row.name) == (Kind.MESSAGE, "assistant")}
        for run in poll_runs([row.poll for row in self.outline], remarks):
            cells = [self.outline[place].id for place in run]
            starts[cells[0]] = cells
            self._runs |= dict.fromkeys(cells, -cells[0])
        tops = []
        for row in self.outline:
            if row.id in starts:
                tops.append(Top(-row.id, 0, starts[row.id]))
            if row.id not in self._runs or self.is_open(self._runs[row.id]):
                tops.append(Top(row.id, row.child_count * self.is_open(row.id)))
        return tops
