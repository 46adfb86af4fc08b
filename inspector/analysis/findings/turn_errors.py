"""Turns that ended in an error, such as a usage limit."""

from collections.abc import Iterator, Sequence

from inspector.analysis.findings.finding import Finding, Severity
from inspector.analysis.findings.subject import sentence
from inspector.analysis.turns import Turn
from inspector.timeline.recording import Recording
from inspector.timeline.records import Kind
from inspector.timeline.values import Notice, TurnEnding

_ADVICE = "The agent stopped before it had finished. Remove the cause, check what it left half done, and ask again."


def turn_failed(recording: Recording, turns: Sequence[Turn]) -> Iterator[Finding]:
    errors = {notice.id for notice in recording.of(Kind.NOTICE) if notice.name == Notice.ERROR}
    for turn in turns:
        if turn.ending != TurnEnding.FAILED:
            continue
        own_errors = [member for member in turn.members if member in errors]
        yield Finding(
            kind="turn-failed",
            severity=Severity.ERROR,
            cell=turn.cells[-1] if turn.cells else None,
            call=None,
            entry=own_errors[-1] if own_errors else turn.members[0],
            message=f"The turn ended in an error: {sentence(turn.error or 'its cause is not on record', 300)}",
            advice=_ADVICE,
            place=f"Turn {turn.number}",
        )
