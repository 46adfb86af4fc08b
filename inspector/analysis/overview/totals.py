"""The overview of some sessions: their rows, their sums and their problems."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

from inspector.analysis.costs import Cost, TokenUse, add_costs
from inspector.analysis.overview.problems import RecurringProblem, problems_of
from inspector.analysis.overview.rows import OverviewRow, RowFilter
from inspector.analysis.time_split import TimeSplit
from inspector.timeline.recording import Tokens


@dataclass(frozen=True, slots=True)
class Overview:
    """The sums are those of the rows that have figures."""

    rows: list[OverviewRow]  # newest first
    tokens: Tokens | None
    days: dict[date, Cost]  # oldest first; a day without tokens is left out
    uses: dict[TokenUse, int]  # the largest first
    time: TimeSplit | None
    problems: list[RecurringProblem]

    @property
    def unreviewed(self) -> int:
        """How many of its sessions are imported, and wait for a review."""
        return sum(not row.is_reviewed and not row.awaits_import for row in self.rows)

    @property
    def unimported(self) -> int:
        return sum(row.awaits_import for row in self.rows)


def overview_of(rows: Iterable[OverviewRow], chosen: RowFilter | None = None) -> Overview:
    admitted = list(filter(chosen.admits, rows) if chosen else rows)
    figures = [row.figures for row in admitted if row.figures]
    days: defaultdict[date, list[Cost]] = defaultdict(list)
    for row in admitted:
        for day, cost in row.days.items():
            days[day].append(cost)
    uses: Counter[TokenUse] = Counter()
    for one in figures:
        for use, used in one.uses.items():
            uses[use] += used
    tokens = [one.tokens for one in figures if one.tokens]
    times = [one.time for one in figures if one.time]
    return Overview(
        rows=admitted,
        tokens=Tokens(*map(sum, zip(*tokens, strict=True))) if tokens else None,
        days={day: add_costs(days[day]) for day in sorted(days)},
        uses=dict(uses.most_common()),
        time=TimeSplit(*map(sum, zip(*times, strict=True))) if times else None,
        problems=problems_of(admitted),
    )


def project_names(rows: Iterable[OverviewRow]) -> list[str]:
    """Those that a filter can choose from, the one with the most sessions first."""
    names = Counter(row.project_name for row in rows)
    return [name for name, _ in names.most_common() if name]
