"""A session's findings as a reader wants them: one line for each habit or kind of failure, which opens to its cells."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from inspector.analysis.commands import ShellCommand
from inspector.analysis.costs import Cost, Costs, add_costs
from inspector.analysis.findings.finding import Finding, Severity
from inspector.analysis.findings.markup import as_code
from inspector.timeline.text import count, format_tokens

PATCH_FAILED = "patch-failed"
"""The cause of a `cell-failed` whose patch did not apply."""

_HABITS = frozenset(
    {"exit-code-dropped", "polling", "output-truncated", "process-lost", "stray-wait", "missing-command", PATCH_FAILED}
)
_TITLES = {PATCH_FAILED: "Patch did not apply", "repeated-failure": "Command kept failing"}
_WITH_COST = _HABITS | {"cell-failed", "repeated-failure"}


class Topic(NamedTuple):
    """Findings that are one line for the session."""

    kind: str  # that of its findings, or their cause if they have one
    severity: Severity
    title: str
    tally: str  # how often it happened, in words
    cost: Cost | None  # of the responses that it happened in
    findings: list[Finding]

    @property
    def resolved(self) -> bool:
        return self.findings[0].resolved

    @property
    def is_dismissed(self) -> bool:
        return self.findings[0].is_dismissed

    @property
    def is_habit(self) -> bool:
        """Then its line says enough, and its cells are shown only on request."""
        return self.kind in _HABITS or self.resolved or self.severity == Severity.NOTE

    @property
    def advice(self) -> str:
        """The one that most of its findings give."""
        return Counter(finding.advice for finding in self.findings).most_common(1)[0][0]

    @property
    def line(self) -> str:
        parts = [self.title, self.tally]
        if self.cost:
            parts.append(f"costing {self.cost.describe()}")
        return "  ·  ".join(parts)


def topics_of(findings: Iterable[Finding], costs: Costs, commands: Sequence[ShellCommand] = ()) -> list[Topic]:
    """What was left unresolved comes first, the gravest first. Among equals, single events precede costly habits."""
    groups: defaultdict[tuple[object, ...], list[Finding]] = defaultdict(list)
    for finding in findings:
        program = finding.subject if finding.kind == "missing-command" else None
        kind = finding.cause or finding.kind
        groups[kind, finding.severity, finding.resolved, finding.is_dismissed, program].append(finding)
    failed_cells = {cell for command in commands if command.has_failed for cell in command.cells[-1:]}
    return sorted((_topic(group, costs, failed_cells) for group in groups.values()), key=_order)


def _order(topic: Topic) -> tuple[bool, bool, bool, int, bool, int, int]:
    tokens = topic.cost.total if topic.cost and topic.is_habit else 0
    is_note = topic.severity == Severity.NOTE
    return (
        topic.is_dismissed,
        is_note,
        topic.resolved,
        topic.severity.rank,
        topic.is_habit,
        -tokens,
        len(topic.findings),
    )


def _topic(findings: list[Finding], costs: Costs, failed_cells: set[int]) -> Topic:
    first = findings[0]
    kind = first.cause or first.kind
    title = _TITLES.get(kind, first.title)
    tally = count(len(findings), first.severity)
    cost = cost_of(findings, costs) if kind in _WITH_COST else None
    if kind in _HABITS or first.resolved:
        tally = count(len({finding.cell for finding in findings}), "cell")

    if kind == "missing-command":
        title = f"{as_code(first.subject or '')} is missing"
        tally = count(len(findings), "command")
    elif kind == "repeated-failure":
        tally = count(sum(finding.times for finding in findings), "run")
    elif kind == "polling" and costs.polls and not first.is_dismissed:
        # The scattered polls count too, which raise no finding.
        tally = f"{len(costs.polls):,} of {count(len(costs.responses), 'response')}"
        cost = add_costs(response.cost for response in costs.polls)
    elif kind == "polling":
        tally = count(sum(finding.times for finding in findings), "poll")
    elif kind == "output-truncated" and (lost := sum(finding.lost_tokens for finding in findings)):
        tally += f", {format_tokens(lost)} tokens cut"
    elif kind == "exit-code-dropped" and (failed := sum(finding.cell in failed_cells for finding in findings)):
        tally += f", {failed:,} looking failed"

    if first.resolved:
        tally += ", put right later"
    if first.is_dismissed:
        tally += ", dismissed"
    return Topic(kind, first.severity, title, tally, cost, findings)


def cost_of(findings: Iterable[Finding], costs: Costs) -> Cost | None:
    """Of the cells that the findings are about, each counted once."""
    return costs.of(row for finding in findings for row in finding.rows or [finding.cell or finding.entry])
