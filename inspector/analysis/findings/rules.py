"""The list of rules, each of which finds one kind of finding."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeAlias

from inspector.analysis.findings import commands, failures, gaps, losses, unseen
from inspector.analysis.findings.finding import Finding
from inspector.analysis.findings.subject import ReviewedCell
from inspector.analysis.flows.flow import Flows
from inspector.timeline.recording import Recording


class RuleInput(NamedTuple):
    """All that a rule may look at."""

    recording: Recording
    flows: Flows
    subjects: list[ReviewedCell]  # one for each cell


Rule: TypeAlias = Callable[[RuleInput], Iterable[Finding]]


def each_cell(rule: Callable[[ReviewedCell], Iterable[Finding]]) -> Rule:
    return lambda session: [finding for subject in session.subjects for finding in rule(subject)]


def all_cells(rule: Callable[[list[ReviewedCell]], Iterable[Finding]]) -> Rule:
    return lambda session: rule(session.subjects)


RULES: list[Rule] = [
    lambda session: unseen.unseen_flow(session.subjects, session.flows),
    each_cell(failures.hidden_failure),
    each_cell(failures.unawaited_call),
    each_cell(commands.exit_code_dropped),
    each_cell(commands.stray_wait),
    each_cell(losses.output_truncated),
    each_cell(losses.number_rounded),
    all_cells(failures.cell_failed),
    all_cells(commands.process_lost),
    all_cells(commands.polling),
    lambda session: gaps.recording_gap(session.recording, session.subjects),
]


def find_findings(recording: Recording, flows: Flows) -> list[Finding]:
    """In the order of their cells, and the gravest first in each."""
    session = RuleInput(recording, flows, [ReviewedCell(cell) for cell in recording.cells])
    found = [finding for rule in RULES for finding in rule(session)]
    places = {cell.entry.id: place for place, cell in enumerate(recording.cells)}
    return sorted(found, key=lambda finding: (places[finding.cell], finding.severity.rank))
