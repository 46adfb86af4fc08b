"""What a replay or a re-run takes over from the recorded cell, because its script would not produce it again."""

from collections.abc import Iterator
from typing import cast

from inspector.timeline.events import CallDecided, ClockRead, Edited, EditedPart, Event
from inspector.timeline.recording import RecordedCell
from inspector.timeline.records import Kind
from inspector.timeline.values import Approval, Decider


def clock_events(cell: RecordedCell) -> list[tuple[Event, int]]:
    readings = enumerate(cell.of(Kind.CLOCK), 1)
    return [(ClockRead(cell.entry.key, index, cell.text(entry.body) or "[]"), entry.at) for index, entry in readings]


def interventions(cell: RecordedCell) -> Iterator[tuple[CallDecided | Edited, int]]:
    """A result that was mocked or edited must not look real the second time."""
    key = cell.entry.key
    for decision in cell.of(Kind.DECISION):
        call = decision.call_key or ""
        by = decision.decided_by
        if by in (Decider.MOCK, Decider.DEBUGGER):
            yield (
                CallDecided(key, call, decision.name, Approval(decision.status or ""), decision.label, by),
                decision.at,
            )
    for edit in cell.of(Kind.EDIT):
        part, value, original = cast(EditedPart, edit.status), cell.text(edit.body) or "", cell.text(edit.result)
        yield Edited(key, edit.call_key, part, edit.name, value, original), edit.at
