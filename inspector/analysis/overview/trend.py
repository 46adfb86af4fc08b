"""Whether a problem is getting rarer, so that the user sees if their fix worked."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from datetime import date, timedelta
from enum import StrEnum
from typing import NamedTuple

from inspector.analysis.overview.rows import OverviewRow, day_of
from inspector.timeline.text import count

_MOST_PERIODS = 12
_LEAST_SESSIONS = 6
_LEAST_AFFECTED = 3
_MISSES_TO_BE_GONE = 3  # were it as common as before, so many would be missed about once in twenty times
_NOTABLE_RATIO = 1.5


class Direction(StrEnum):
    GONE = "gone"  # it has stayed away for longer than chance explains
    FALLING = "falling"
    STEADY = "steady"
    RISING = "rising"
    UNKNOWN = "unknown"  # there are too few sessions to tell


class Period(NamedTuple):
    """Some days, and the sessions that began in them."""

    start: date
    sessions: int
    affected: int


class Trend(NamedTuple):
    direction: Direction
    periods: list[Period]  # oldest first, all of one length
    last_seen: int  # the start of the newest session that had the problem
    sessions_since: int

    def describe(self) -> str:
        if self.direction == Direction.GONE:
            return f"not seen in the last {count(self.sessions_since, 'session')}"
        return "too few sessions for a trend" if self.direction == Direction.UNKNOWN else self.direction.value


class Trends:
    """Works out each problem's trend over the same sessions."""

    def __init__(self, rows: Sequence[OverviewRow]) -> None:
        """`rows` are oldest first, and there is at least one."""
        self._rows = rows
        days = [day_of(row.started_at) for row in rows]
        length = (days[-1] - days[0]).days // _MOST_PERIODS + 1
        self._period_of = [(day - days[0]).days // length for day in days]
        self._starts = [days[0] + timedelta(length * period) for period in range(self._period_of[-1] + 1)]
        self._sessions = Counter(self._period_of)
        self._projects = [row.project_name for row in rows]

    def of(self, places: Sequence[int]) -> Trend:
        """`places` are those of the affected rows, in rising order."""
        affected = Counter(self._period_of[place] for place in places)
        periods = [Period(start, self._sessions[period], affected[period]) for period, start in enumerate(self._starts)]
        # Work in another project says nothing about a fix in this one.
        projects = {self._projects[place] for place in places}
        comparable = [place for place, project in enumerate(self._projects) if project in projects]
        among_those = [bisect_left(comparable, place) for place in places]
        since = len(comparable) - 1 - among_those[-1]
        direction = self._direction(among_those, len(comparable), since)
        return Trend(direction, periods, self._rows[places[-1]].started_at, since)

    def _direction(self, places: Sequence[int], total: int, since: int) -> Direction:
        if total < _LEAST_SESSIONS or len(places) < _LEAST_AFFECTED:
            return Direction.UNKNOWN
        rate = (len(places) - 1) / (places[-1] - places[0])
        if rate * since >= _MISSES_TO_BE_GONE:
            return Direction.GONE
        half = total // 2
        older = sum(place < half for place in places)
        newer = sum(place >= total - half for place in places)
        if abs(newer - older) < 2 or max(newer, older) < _NOTABLE_RATIO * min(newer, older):
            return Direction.STEADY
        return Direction.RISING if newer > older else Direction.FALLING
