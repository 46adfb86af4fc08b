"""Every kind of finding."""

from inspector.analysis.findings import commands, failures, gaps, losses
from inspector.analysis.findings.finding import Finding
from inspector.analysis.findings.subject import Subject
from inspector.analysis.findings.unseen import unseen_flow
from inspector.analysis.flows.flow import Flows
from inspector.timeline.recording import Recording

_OF_A_CELL = (
    failures.hidden_failure,
    failures.unawaited_call,
    commands.exit_code_dropped,
    commands.stray_wait,
    losses.output_truncated,
    losses.number_rounded,
)
_OF_ALL_CELLS = (failures.cell_failed, commands.process_lost, commands.polling)


def find_findings(recording: Recording, flows: Flows) -> list[Finding]:
    """In the order of their cells."""
    subjects = [Subject(cell) for cell in recording.cells]
    found = list(unseen_flow(subjects, flows))
    found += [finding for subject in subjects for rule in _OF_A_CELL for finding in rule(subject)]
    found += [finding for rule in _OF_ALL_CELLS for finding in rule(subjects)]
    found += gaps.recording_gap(recording, subjects)
    places = {subject.entry.id: place for place, subject in enumerate(subjects)}
    return sorted(found, key=lambda finding: (places[finding.cell], finding.severity.rank))
