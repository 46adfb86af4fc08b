"""The list of rules, each of which finds one kind of finding."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from inspector.analysis.commands import ShellCommand
from inspector.analysis.digest import Digest, digest_of
from inspector.analysis.egress.listing import Egress, egress_of, result_sources
from inspector.analysis.egress.quoting import secret_hider
from inspector.analysis.egress.secret_flows import SecretTracker
from inspector.analysis.findings import (
    commands,
    connections,
    failures,
    gaps,
    late_failures,
    losses,
    secret_flows,
    shell_failures,
    turn_errors,
    unseen,
)
from inspector.analysis.findings.finding import Finding
from inspector.analysis.findings.hand_written import reworded
from inspector.analysis.findings.resolution import Resolution
from inspector.analysis.findings.subject import ReviewedCell
from inspector.analysis.flows.flow import Flows
from inspector.analysis.turns import Turn
from inspector.config.settings import GuardSettings
from inspector.timeline.recording import Recording

_DEFAULT_GUARD = GuardSettings()


class RuleInput(NamedTuple):
    """All that a rule may look at."""

    recording: Recording
    flows: Flows
    subjects: list[ReviewedCell]  # one for each cell
    commands: Sequence[ShellCommand] = ()
    turns: Sequence[Turn] = ()
    egress: Egress = Egress()
    guard: GuardSettings = _DEFAULT_GUARD


Rule: TypeAlias = Callable[[RuleInput], Iterable[Finding]]


def each_cell(rule: Callable[[ReviewedCell], Iterable[Finding]]) -> Rule:
    return lambda session: [finding for subject in session.subjects for finding in rule(subject)]


def all_cells(rule: Callable[[list[ReviewedCell]], Iterable[Finding]]) -> Rule:
    return lambda session: rule(session.subjects)


RULES: list[Rule] = [
    lambda session: secret_flows.secret_flow(session.recording, session.egress, session.guard),
    lambda session: unseen.unseen_flow(
        session.subjects, session.flows, session.egress.secrets, session.guard.allowed_flows
    ),
    each_cell(failures.hidden_failure),
    lambda session: late_failures.hidden_late_failure(session.commands, session.subjects),
    each_cell(failures.unawaited_call),
    lambda session: connections.connection_blocked(session.recording, session.subjects),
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
    egress: Egress


def apply_rules(
    recording: Recording,
    flows: Flows,
    digest: Digest,
    guard: GuardSettings = _DEFAULT_GUARD,
    dismissed: Mapping[str, str] | None = None,
    by_hand: bool = False,
) -> Findings:
    """`dismissed` has the user's notes, by the key of the finding. `by_hand` says that no model wrote the scripts."""
    secrets = SecretTracker()
    egress = egress_of(recording, flows, digest.commands, secrets)
    if any(flow.suspect for flow in flows.found):  # their findings quote them
        hide = secret_hider(recording, secrets)
        flows = replace(flows, found=[hide(flow) if flow.suspect else flow for flow in flows.found])
    subjects = [ReviewedCell(cell) for cell in recording.cells]
    session = RuleInput(recording, flows, subjects, digest.commands, digest.turns, egress, guard)
    resolution = Resolution(subjects, digest.commands)
    found = [resolution.mark(finding) for rule in RULES for finding in rule(session)]
    found = _without_secrets(found, recording, secrets)
    if by_hand:
        found = [reworded(finding) for finding in found]
    if dismissed:
        found = [replace(finding, dismissal=dismissed.get(finding.key)) for finding in found]
    places = {entry.id: place for place, entry in enumerate(recording.top_level)}
    found.sort(key=lambda finding: (places[finding.cell or finding.entry], finding.severity.rank))
    return Findings(found, resolution.what_mattered(found), egress)


def _without_secrets(found: list[Finding], recording: Recording, secrets: SecretTracker) -> list[Finding]:
    """Other rules quote commands and errors."""
    secrets.search(source for _, source in result_sources(recording) if source.file)
    secrets.learn_tokens("\n".join({finding.message: None for finding in found}))
    return [_hidden(finding, secrets) for finding in found] if secrets.knows_any else found


def _hidden(finding: Finding, secrets: SecretTracker) -> Finding:
    subject = finding.subject and secrets.hidden(finding.subject)
    message = secrets.hidden(finding.message)
    return replace(finding, message=message, advice=secrets.hidden(finding.advice), subject=subject)


def find_findings(recording: Recording, flows: Flows) -> list[Finding]:
    return apply_rules(recording, flows, digest_of(recording)).found
