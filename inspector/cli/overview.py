"""The `inspector overview` command."""

import sys
from collections.abc import Iterator, Mapping

import click

from inspector.analysis.costs import add_costs
from inspector.analysis.overview.problems import RecurringProblem
from inspector.analysis.overview.rows import OverviewRow
from inspector.analysis.overview.totals import Overview
from inspector.cli.common import json_option, open_inspector, print_json, warn
from inspector.timeline.text import count, format_span, format_time, format_tokens, one_line, visible

_MOST_ROWS = 20
_REPORT_EVERY = 50  # sessions, where there is no terminal to rewrite a line on
_TABLE = "{:12}  {:16}  {:14}  {:>5}  {:>12}  {:>7}  {:>7}  {:>6}  {:>6}  {:>8}  {}"
_HEADINGS = ("Session", "Started", "Project", "Turns", "Time", "Tokens", "Polling", "Failed", "Errors", "Warnings")


@click.command("overview")
@click.option("--since", metavar="WHEN", help="Only sessions active since a date, or in the last days, such as 7d.")
@click.option("--project", metavar="FOLDER", help="Only sessions in or below a folder, or in any folder of that name.")
@click.option("--all", "every_row", is_flag=True, help=f"List more than the {_MOST_ROWS} newest, as the JSON does.")
@json_option
def command(since: str | None, project: str | None, every_row: bool, as_json: bool) -> None:
    """Add up all sessions, and list what keeps happening.

    First reviews the sessions that are not reviewed yet.
    """
    with open_inspector() as inspector:
        if as_json:
            print_json(inspector.overview(since, project, _show_progress))
            return
        overview = inspector.summed_up(since, project, _show_progress)
    if overview.rows:
        click.echo(visible("\n".join(_lines(overview, every_row))))
    elif since or project:
        warn("No session fits.")
    else:
        warn("No sessions yet. `inspector import` and `inspector run` make them.")


def _show_progress(done: int, total: int) -> None:
    line = f"Reviewing session {done + 1:,} of {total:,}" if done < total else ""
    if sys.stderr.isatty():
        click.echo(f"\r{line:50}\r", nl=False, err=True)
    elif line and done % _REPORT_EVERY == 0:
        warn(line)


def _lines(overview: Overview, every_row: bool) -> Iterator[str]:
    listed = overview.rows if every_row else overview.rows[:_MOST_ROWS]
    yield _TABLE.format(*_HEADINGS, "Title")
    yield from map(_row_line, listed)
    if len(listed) < len(overview.rows):
        yield f"and {len(overview.rows) - len(listed):,} more, which --all lists"
    yield ""
    yield count(len(overview.rows), "session")
    if overview.tokens:
        yield f"Tokens: {add_costs(overview.days.values()).describe()}"
        yield f"  spent on {_shares({use.label.lower(): tokens for use, tokens in overview.uses.items()})}"
    if overview.time and overview.time.total:
        time = overview.time
        yield f"Time: {format_span(time.total)}"
        yield f"  spent on {_shares({'the model': time.model, 'tools': time.tools, 'waiting for you': time.waiting})}"
    if overview.problems:
        yield "\nKeeps happening"
    for problem in overview.problems:
        yield from _problem_lines(problem)


def _shares(parts: Mapping[str, int]) -> str:
    total = sum(parts.values()) or 1
    return ", ".join(f"{name} {part / total:.0%}" for name, part in parts.items())


def _row_line(row: OverviewRow) -> str:
    known = (row.id, format_time(row.started_at), one_line(row.project_name or "", 13))
    figures = row.figures
    if not figures:
        state = "not imported yet" if row.awaits_import else "not reviewed yet"
        return _TABLE.format(*known, *["?"] * 7, f"{one_line(row.title, 60)} ({state})")
    time = "?" if figures.duration is None else format_span(figures.duration)
    tokens = "?" if figures.total_tokens is None else format_tokens(figures.total_tokens)
    polling = "?" if figures.polling_share is None else f"{figures.polling_share:.0%}"
    counts = (figures.failed_commands, figures.errors, figures.warnings)
    return _TABLE.format(*known, figures.turns, time, tokens, polling, *counts, one_line(row.title, 60))


def _problem_lines(problem: RecurringProblem) -> Iterator[str]:
    parts = [problem.title, f"{count(problem.count, problem.unit)} in {count(len(problem.sessions), 'session')}"]
    if problem.cost:
        parts.append(f"costing {problem.cost.describe()}")
    yield "\n  " + "  ·  ".join(parts)
    yield f"    Trend: {problem.trend.describe()}. Last seen in {', '.join(one.session for one in problem.examples)}"
    yield f"    For AGENTS.md: {problem.suggestion}"
