"""One session as a row of the overview, and the filter that chooses rows."""

import time
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache
from pathlib import PureWindowsPath

from inspector.analysis.costs import Cost, add_costs
from inspector.analysis.overview.figures import SLOT, Figures
from inspector.timeline.other_systems import path_key


@dataclass(frozen=True, slots=True)
class OverviewRow:
    """A session, with what its review found. Times are in microseconds."""

    id: str
    title: str
    origin: str
    parent: str | None  # for a sub-agent, a fork or a branch. The figures are its own, and in no other row
    project: str | None  # its working folder
    started_at: int
    active_at: int  # when something last happened in it
    cells: int
    awaits_import: bool
    figures: Figures | None  # None until it is reviewed. Those of a session that has changed since stay meanwhile
    is_reviewed: bool  # the figures are up to date
    days: dict[date, Cost] = field(default_factory=dict)  # its tokens, by the day in the user's time zone

    @property
    def project_name(self) -> str | None:
        """The folder's own name, which its worktrees share."""
        return _folder_name(self.project) if self.project else None


@dataclass(frozen=True, slots=True)
class RowFilter:
    """Chooses whole sessions. A field that is None lets all through."""

    since: int | None = None  # something happened in it at that time or later
    project: str | None = None  # a project's name, or a folder that it worked in or below
    day: date | None = None  # it used tokens on that day

    def admits(self, row: OverviewRow) -> bool:
        if self.since is not None and row.active_at < self.since:
            return False
        if self.day is not None and self.day not in row.days:
            return False
        return self.project is None or bool(row.project and _is_in_project(row.project, self.project))


def days_of(figures: Figures, started_at: int) -> dict[date, Cost]:
    """Tokens that have no time count on the day on which the session began."""
    if not figures.slots:
        return {}
    slots = [started_at // SLOT if slot is None else slot for slot, _ in figures.slots]
    first_day = _day_of_slot(min(slots))
    if first_day == _day_of_slot(max(slots)):  # as in most sessions; finding each slot's day is slow
        return {first_day: add_costs(cost for _, cost in figures.slots)}
    days: dict[date, list[Cost]] = {}
    for slot, (_, cost) in zip(slots, figures.slots, strict=True):
        days.setdefault(_day_of_slot(slot), []).append(cost)
    return {day: add_costs(costs) for day, costs in days.items()}


def day_of(at: int) -> date:
    return _day_of_slot(at // SLOT)


def _day_of_slot(slot: int) -> date:
    return date(*time.localtime(slot * SLOT // 1_000_000)[:3])


@lru_cache(4096)
def _folder_name(folder: str) -> str:
    return PureWindowsPath(folder).name or folder  # which also reads the paths of other systems


@lru_cache(4096)
def _is_in_project(folder: str, project: str) -> bool:
    if project == _folder_name(folder):
        return True
    inner = path_key(folder).rstrip("/") + "/"
    outer = path_key(project).rstrip("/") + "/"
    return inner.startswith(outer)
