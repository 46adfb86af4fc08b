"""The work of `inspector overview`: reviews what is still to review, and gives the overview as JSON."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING

from inspector.analysis.costs import Cost
from inspector.analysis.overview.problems import RecurringProblem
from inspector.analysis.overview.rows import OverviewRow, RowFilter
from inspector.analysis.overview.totals import Overview, overview_of
from inspector.analysis.time_split import TimeSplit
from inspector.api import types
from inspector.api.shapes import iso_time, tokens_shape
from inspector.api.when import parse_when
from inspector.database.connection import Database
from inspector.errors import InspectorError
from inspector.timeline.text import count
from inspector.workbench.features.overview import read_rows

if TYPE_CHECKING:
    from inspector.workbench.control import Control


def row_filter(since: str | None, project: str | None) -> RowFilter:
    """A bare name is a project's name. Any other relative folder is taken from the working directory."""
    if project is not None and not project.strip():
        raise InspectorError("The project is empty. Give its folder, or the folder's name.")
    return RowFilter(None if since is None else parse_when(since), project and _folder_or_name(project))


def _folder_or_name(project: str) -> str:
    path = PureWindowsPath(project)  # which also reads the paths of other systems
    is_name = path.name == project and project not in ("..", "~")
    if is_name or path.anchor:
        return project
    try:
        return str(Path(project).expanduser().resolve())
    except (RuntimeError, OSError, ValueError):
        raise InspectorError(f"The folder {project} cannot be found.") from None


def review_and_sum_up(
    database: Database, chosen: RowFilter, progress: Callable[[int, int], None] | None, warn: Callable[[str], None]
) -> Overview:
    rows = read_rows(database)
    due = [row.id for row in rows if chosen.admits(row) and not row.is_reviewed and not row.awaits_import]
    if due:
        from inspector.api.running import with_workbench  # slow to load

        with_workbench(lambda: database, partial(_review_all, database, due, progress or _ignore_progress, warn))
        rows = read_rows(database)
    overview = overview_of(rows, chosen)
    if overview.unimported:
        warn(f"Not counted: {count(overview.unimported, 'session')} that `inspector import` has still to read.")
    return overview


async def _review_all(
    database: Database,
    sessions: Sequence[str],
    progress: Callable[[int, int], None],
    warn: Callable[[str], None],
    control: "Control",
) -> None:
    """One session that cannot be reviewed does not hold up the others."""
    from inspector.workbench.control.review import KeepReview
    from inspector.workbench.imports.refreshing import refresh_session

    for done, session in enumerate(sessions):
        progress(done, len(sessions))
        try:
            refresh_session(database, session)
            await control.send(KeepReview(session))
        except InspectorError as error:
            warn(f"Session {session} was not reviewed. {error}")
    progress(len(sessions), len(sessions))


def _ignore_progress(done: int, total: int) -> None:
    pass


def overview_shape(overview: Overview) -> types.Overview:
    return {
        "sessions": [_row(row) for row in overview.rows],
        "problems": [_problem(problem) for problem in overview.problems],
        "tokens": tokens_shape(overview.tokens),
        "tokens_by_day": {day.isoformat(): _cost(cost) for day, cost in overview.days.items()},
        "tokens_by_use": {use.value: tokens for use, tokens in overview.uses.items()},
        "time": _time(overview.time),
    }


def _row(row: OverviewRow) -> types.Row:
    figures = row.figures
    return {
        "id": row.id,
        "title": row.title,
        "project": row.project,
        "parent": row.parent,
        "started_at": iso_time(row.started_at),
        "reviewed": row.is_reviewed,
        "turns": figures.turns if figures else None,
        "cells": row.cells,
        "duration_ms": figures.duration / 1000 if figures and figures.duration is not None else None,
        "time": _time(figures.time) if figures else None,
        "tokens": tokens_shape(figures.tokens) if figures else None,
        "polling_tokens": figures.polling_tokens if figures else None,
        "failed_commands": figures.failed_commands if figures else None,
        "errors": figures.errors if figures else None,
        "warnings": figures.warnings if figures else None,
    }


def _problem(problem: RecurringProblem) -> types.Problem:
    trend = problem.trend
    return {
        "kind": problem.kind,
        "title": problem.title,
        "sessions": problem.sessions,
        "count": problem.count,
        "tokens": problem.cost.total if problem.cost else None,
        "cost": _cost(problem.cost) if problem.cost else None,
        "examples": [
            {"session": example.session, "cell": str(example.cell) if example.cell else None}
            for example in problem.examples
        ],
        "suggestion": problem.suggestion,
        "trend": {
            "direction": trend.direction.value,
            "last_seen": iso_time(trend.last_seen),
            "sessions_since": trend.sessions_since,
            "periods": [
                {"start": period.start.isoformat(), "sessions": period.sessions, "affected": period.affected}
                for period in trend.periods
            ],
        },
    }


def _cost(cost: Cost) -> types.Cost:
    return {"cached": cost.cached, "fresh": cost.fresh, "output": cost.output}


def _time(time: TimeSplit | None) -> types.TimeSpent | None:
    if not time:
        return None
    return {"model_ms": time.model / 1000, "tools_ms": time.tools / 1000, "user_ms": time.waiting / 1000}
