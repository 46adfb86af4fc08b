"""The problems that keep happening, each with a line for AGENTS.md."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from inspector.analysis.costs import Cost, add_costs
from inspector.analysis.findings.markup import as_code, plain
from inspector.analysis.findings.topics import PATCH_FAILED
from inspector.analysis.overview.figures import Occurrence
from inspector.analysis.overview.rows import OverviewRow
from inspector.analysis.overview.trend import Trend, Trends
from inspector.timeline.values import Origin

_MOST_EXAMPLES = 5
_USUAL_STAND_INS = {"python": "python3", "pip": "python3 -m pip", "rg": "grep -r", "fd": "find"}


class _Wording(NamedTuple):
    title: str
    unit: str
    suggestion: str


_WORDINGS = {
    "polling": _Wording(
        "Responses that only poll",
        "poll",
        "Wait for a long command inside one script: loop on `write_stdin` with a long `yield_time_ms` until the result"
        " has an `exit_code`, and print only the end. Give `wait` a long `yield_time_ms` too.",
    ),
    "output-truncated": _Wording(
        "Output is cut before the model reads it",
        "cut",
        "Keep output short: read files in ranges, narrow searches, and filter or count in the script before printing.",
    ),
    "exit-code-dropped": _Wording(
        "Scripts drop exit codes",
        "cell",
        "When a script runs a command, print its `exit_code` and `session_id` as well as its `output`.",
    ),
    PATCH_FAILED: _Wording(
        "Patches do not apply",
        "failure",
        "Read the lines again just before patching them, above all after a formatter has run, and keep hunks small.",
    ),
    "repeated-failure": _Wording(
        "Commands keep failing",
        "run",
        "When a command has failed twice, do not run it again until you have found the cause in its first error.",
    ),
    "process-lost": _Wording(
        "Running commands are lost",
        "command",
        "A result with a `session_id` is of a command that is still running: print the id, and poll it to its end.",
    ),
    "hidden-failure": _Wording(
        "Failed calls are hidden from the model",
        "call",
        "In scripts, check `isError` and `exit_code` of each result, and print every error that you catch.",
    ),
    "unawaited-call": _Wording(
        "Scripts end with calls in flight",
        "call",
        "Await every tool call before a script ends. Use `Promise.allSettled` for calls that run together.",
    ),
    "turn-failed": _Wording(
        "Turns end in an error",
        "turn",
        "Work in small steps and note what is left after each, so that a turn that is cut off can be taken up again.",
    ),
}


class ProblemExample(NamedTuple):
    """Where a problem can be seen."""

    session: str
    cell: int | None
    entry: int  # the event to select


@dataclass(frozen=True, slots=True)
class RecurringProblem:
    """Something that went wrong more than once."""

    kind: str
    title: str  # plain text
    sessions: list[str]  # newest first
    count: int
    unit: str  # what is counted, in the singular
    cost: Cost | None
    examples: list[ProblemExample]  # one from each of the newest sessions
    suggestion: str  # Markdown
    trend: Trend


def problems_of(rows: Sequence[OverviewRow]) -> list[RecurringProblem]:
    """The costliest first, and then those of unknown cost, the commonest first."""
    reviewed = sorted(filter(_could_show_problems, rows), key=lambda row: row.started_at)
    found: defaultdict[tuple[str, str | None], list[tuple[int, Occurrence]]] = defaultdict(list)
    for place, row in enumerate(reviewed):
        for occurrence in row.figures.problems if row.figures else ():
            program = occurrence.subject if occurrence.kind == "missing-command" else None
            found[occurrence.kind, program].append((place, occurrence))
    if not found:
        return []
    trends = Trends(reviewed)
    recurring = [group for group in found.values() if len(group) > 1 or group[0][1].count > 1]
    problems = [_problem(group, reviewed, trends) for group in recurring]
    return sorted(problems, key=lambda problem: (-(problem.cost or Cost()).total, -problem.count, problem.title))


def _could_show_problems(row: OverviewRow) -> bool:
    """A chat without tools, or a sitting at the editor, is no sign that an agent's problem has gone."""
    if not row.figures:
        return False
    return bool(row.figures.problems) or (row.cells > 0 and row.origin != Origin.MANUAL)


def _problem(group: list[tuple[int, Occurrence]], rows: Sequence[OverviewRow], trends: Trends) -> RecurringProblem:
    occurrences = [occurrence for _, occurrence in group]
    by_place = dict(group)
    newest_first = list(reversed(by_place))
    costs = [occurrence.cost for occurrence in occurrences if occurrence.cost]
    wording = _wording(occurrences)
    return RecurringProblem(
        kind=occurrences[0].kind,
        title=plain(wording.title),
        sessions=[rows[place].id for place in newest_first],
        count=sum(occurrence.count for occurrence in occurrences),
        unit=wording.unit,
        cost=add_costs(costs) if costs else None,
        examples=[
            ProblemExample(rows[place].id, by_place[place].cell, by_place[place].entry)
            for place in newest_first[:_MOST_EXAMPLES]
        ],
        suggestion=wording.suggestion,
        trend=trends.of(list(by_place)),
    )


def _wording(occurrences: list[Occurrence]) -> _Wording:
    first = occurrences[0]
    if first.kind == "missing-command":
        return _missing_program(first.subject or "")
    wording = _WORDINGS[first.kind]
    if first.kind != "repeated-failure":
        return wording
    runs: Counter[str] = Counter()
    for occurrence in occurrences:
        runs[occurrence.subject or ""] += occurrence.count
    [(commonest, _)] = runs.most_common(1)
    return wording._replace(title=f"{wording.title}, such as {as_code(commonest)}")


def _missing_program(program: str) -> _Wording:
    name = as_code(program)
    suggestion = f"{name} is not on the PATH here. Do not call it by that name"
    if program in _USUAL_STAND_INS:
        suggestion += f"; use {as_code(_USUAL_STAND_INS[program])}"
    return _Wording(f"{name} is missing", "command", f"{suggestion}.")
