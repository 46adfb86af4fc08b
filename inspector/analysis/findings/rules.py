"""The list of rules, each of which finds one kind of finding."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

from inspector.analysis.commands import ShellCommand
from inspector.analysis.digest import Digest, digest_of
from inspector.analysis.findings import (
    commands,
    failures,
    gaps,
    late_failures,
    losses,
    shell_failures,
    turn_errors,
    unseen,
)
from inspector.analysis.findings.finding import Finding
from inspector.analysis.findings.resolution import Resolution
from inspector.analysis.findings.subject import ReviewedCell
from inspector.analysis.flows.flow import Flows
from inspector.analysis.turns import Turn
from inspector.timeline.recording import Recording


class RuleInput(NamedTuple):
    """All that a rule may look at."""

    recording: Recording
    flows: Flows
    subjects: list[ReviewedCell]  # one for each cell
    commands: Sequence[ShellCommand] = ()
    turns: Sequence[Turn] = ()


Rule: TypeAlias = Callable[[RuleInput], Iterable[Finding]]


def each_cell(rule: Callable[[ReviewedCell], Iterable[Finding]]) -> Rule:
    return lambda session: [finding for subject in session.subjects for finding in rule(subject)]


def all_cells(rule: Callable[[list[ReviewedCell]], Iterable[Finding]]) -> Rule:
    return lambda session: rule(session.subjects)


RULES: list[Rule] = [
    lambda session: unseen.unseen_flow(session.subjects, session.flows),
    each_cell(failures.hidden_failure),
    lambda session: late_failures.hidden_late_failure(session.commands, session.subjects),
    each_cell(failures.unawaited_call),
    lambda session: commands.exit_codes_dropped(session.subjects, session.commands),
    each_cell(commands.stray_wait),
    each_cell(losses.output_truncated),
    each_cell(losses.number_rounded),
    all_cells(failures.cell_failed),
    all_cells(commands.process_lost),
    all_cells(commands.polling),
    lambda session: gaps.recording_gap(session.recording, session.subjects),
    lambda session: shell_failures.missing_command(session.commands, session.subjects),
    lambda session: shell_failures.repeated_failure(session.commands),
    lambda session: turn_errors.turn_failed(session.recording, session.turns),
]


class Findings(NamedTuple):
    """What all the rules found."""

    found: list[Finding]  # in the order of their cells, and the gravest first in each
    opening: int | None  # the entry that mattered most


def apply_rules(recording: Recording, flows: Flows, digest: Digest) -> Findings:
    subjects = [ReviewedCell(cell) for cell in recording.cells]
    session = RuleInput(recording, flows, subjects, digest.commands, digest.turns)
    resolution = Resolution(subjects, digest.commands)
    found = [resolution.mark(finding) for rule in RULES for finding in rule(session)]
    places = {entry.id: place for place, entry in enumerate(recording.top_level)}
    found.sort(key=lambda finding: (places[finding.cell or finding.entry], finding.severity.rank))
    return Findings(found, resolution.what_mattered(found))


def find_findings(recording: Recording, flows: Flows) -> list[Finding]:
    return apply_rules(recording, flows, digest_of(recording)).found
