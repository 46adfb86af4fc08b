"""Where events are missing from the recording itself."""

from collections.abc import Iterator

from inspector.analysis.findings.finding import Finding, Severity
from inspector.analysis.findings.subject import ReviewedCell
from inspector.timeline.recording import Recording

_ADVICE = (
    "Other findings may be missing or wrong here. Keep the database's disk from filling up, and its lock free. "
    "For a run that `inspector record` received, see `inspector record status`."
)


def recording_gap(recording: Recording, subjects: list[ReviewedCell]) -> Iterator[Finding]:
    """One for each gap, on the last cell that began before it, and one for each cell that lost events."""
    if not subjects:
        return
    for gap in recording.gaps:
        earlier = [subject for subject in subjects if subject.entry.at <= gap.at]
        nearest = earlier[-1] if earlier else subjects[0]
        yield nearest.finding("recording-gap", Severity.WARNING, gap, gap.label, _ADVICE)
    for subject in subjects:
        for gap in subject.cell.gaps[:1]:
            yield subject.finding("recording-gap", Severity.WARNING, gap, gap.label, _ADVICE)
