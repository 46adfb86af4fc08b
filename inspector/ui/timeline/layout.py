"""Which entry is on which row, given what is folded and filtered. It holds ids and counts only."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from itertools import accumulate

from inspector.database.filtering import Matches
from inspector.ui.timeline.grouping import Grouping


class Layout:
    """A list of tops, each followed by some rows: a cell's children, or the further lines of an answer.

    A top is a top-level entry, a turn's heading, or a run of polls.
    """

    def __init__(self, cells_open: bool) -> None:
        self.grouping = Grouping()
        self.matches: Matches | None = None
        self.tops: list[int] = []
        self.decisions: Mapping[int, int] = {}  # how many of each cell's children have no row
        self._stale = True
        self._cells_open = cells_open
        self._chosen: dict[int, bool] = {}
        self._unfiltered: dict[int, bool] = {}  # what was chosen before the filter
        self._peek: int | None = None  # a top that is shown although its turn is folded
        self._answer_lines: dict[int, int] = {}
        self._counts: dict[int, int] = {}  # the rows that each top has when it is unfolded
        self._places: dict[int, int] = {}
        self._starts = [0]  # the row of each top, then the total

    @property
    def row_count(self) -> int:
        return self._starts[-1]

    def is_open(self, top: int) -> bool:
        if top in self._chosen:
            return self._chosen[top]
        grouping = self.grouping
        if self.matches is not None or top in grouping.turns or top in grouping.answers:
            return True
        return self._cells_open and top not in grouping.polls and top not in grouping.head_of

    def can_fold(self, top: int) -> bool:
        """Whether unfolding it shows anything."""
        if top in self.grouping.turns or self._counts.get(top):
            return True
        return bool(self.polls_of(top))

    def shows_answer(self, top: int) -> bool:
        """Whether it is an answer that is shown in full, as formatted text."""
        return top in self.grouping.answers and self.matches is None and self.is_open(top)

    def set_open(self, top: int, opened: bool) -> None:
        self._stale |= opened != self.is_open(top)
        self._chosen[top] = opened
        if top == self.grouping.turn_of.get(self._peek or 0):
            self.peek(None)

    def set_all_open(self, opened: bool) -> None:
        self._chosen = {}
        if self.matches is None:
            self._cells_open = opened
            self._chosen = {head: opened for head in self.grouping.polls if head > 0}
        elif not opened:
            self._chosen = dict.fromkeys(self.matches, False)
        self.set_turns_open(opened)

    def set_turns_open(self, opened: bool) -> None:
        """Turns that begin later are open."""
        self._chosen.update(dict.fromkeys(self.grouping.turns, opened))
        self.peek(None)

    def peek(self, top: int | None) -> None:
        """Show one top of a folded turn."""
        self._peek = top
        self._stale = True

    def set_matches(self, matches: Matches | None) -> None:
        if self.matches is None and matches is not None:
            self._unfiltered = self._chosen
            self._chosen = {}
        elif self.matches is not None and matches is None:
            self._chosen = self._unfiltered
        self.matches = matches
        self._stale = True

    def set_answer_lines(self, answer: int, lines: int) -> bool:
        """Says whether that is a change."""
        changed = lines != self._answer_lines.get(answer, 1)
        self._answer_lines[answer] = lines
        self._stale |= changed
        return changed

    def head_of(self, top: int) -> int | None:
        """What a poll is listed under. A filter lists polls by themselves."""
        return self.grouping.head_of.get(top) if self.matches is None else None

    def polls_of(self, top: int) -> list[int]:
        return self.grouping.polls.get(top, []) if self.matches is None else []

    def parents(self, top: int) -> list[int]:
        """The tops that it folds into, outermost first."""
        turn = self.grouping.turn_of.get(abs(top))
        return [parent for parent in (turn, self.head_of(top)) if parent and parent != top]

    def arrange(self, grouping: Grouping, decisions: Mapping[int, int]) -> None:
        if grouping is self.grouping and decisions == self.decisions and not self._stale:
            return
        self.grouping = grouping
        self.decisions = decisions
        self._stale = False
        self._counts = self._row_counts()
        self.tops = list(self._tops_in_view())
        self._places = dict(zip(self.tops, range(len(self.tops)), strict=True))
        counts = self._counts
        sizes = [1 + counts[top] if counts.get(top) and self.is_open(top) else 1 for top in self.tops]
        peeked_turn = grouping.turn_of.get(self._peek or 0)
        if peeked_turn in self._places and self.matches is None and not self.is_open(peeked_turn):
            sizes[self._places[peeked_turn]] += 1  # a line that says so
        self._starts = [0, *accumulate(sizes)]

    def locate(self, row: int) -> tuple[int, int] | None:
        """The place of a row's top, and which of its rows it is; -1 for the top itself."""
        if not 0 <= row < self.row_count:
            return None
        place = bisect_right(self._starts, row) - 1
        return place, row - self._starts[place] - 1

    def row_of(self, top: int, child: int = -1) -> int | None:
        """What is folded away has the row that it is folded into. What the filter leaves out has none."""
        if self.grouping.is_in_heading(top):
            top = self.grouping.turn_of[top]
        place = self._places.get(top)
        if place is not None:
            return min(self._starts[place] + 1 + child, self._starts[place + 1] - 1)
        if self.matches is not None and top not in self.matches:
            return None
        shown = [self._places[parent] for parent in self.parents(top) if parent in self._places]
        return self._starts[shown[-1]] if shown else None

    def _row_counts(self) -> dict[int, int]:
        if self.matches is not None:
            return {top: len(children) for top, children in self.matches.items()}
        counts = {row.id: row.child_count for row in self.grouping.outline}
        for cell in self.decisions.keys() & counts.keys():
            counts[cell] = max(counts[cell] - self.decisions[cell], 0)
        return counts | {answer: lines - 1 for answer, lines in self._answer_lines.items()}

    def _tops_in_view(self) -> Iterator[int]:
        grouping = self.grouping
        ids = [row.id for row in grouping.outline]
        if self.matches is not None:
            wanted = self.matches.keys() | {grouping.turn_of.get(top) for top in self.matches}
            ids = [top for top in ids if top in wanted]
        if not grouping.turns and not grouping.polls:
            yield from ids
            return
        prompts = set(grouping.prompts.values())
        peeked = self._peek and (self.head_of(self._peek) or self._peek)
        turn_is_open = True
        for top in ids:
            if top in grouping.turns:
                turn_is_open = self.is_open(top)
                yield top
                continue
            head = self.head_of(top)
            if top in prompts or head not in (None, -top):
                continue
            top = head or top
            if turn_is_open or (top == peeked and self.matches is None):
                yield top
                if self.is_open(top):
                    yield from self.polls_of(top)
