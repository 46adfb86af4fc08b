"""What no file records and a scratch replay can supply: store values, positions, and the output that was cut."""

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import replace

from inspector.debugger.replay import Replayed
from inspector.timeline.events import (
    Answered,
    CallStarted,
    CellEnded,
    Event,
    Notified,
    OutputAdded,
    ProblemNoted,
    Stamped,
    StoreRead,
    StoreWritten,
)
from inspector.timeline.records import Kind
from inspector.timeline.values import Status, Verdict


def rebuilt_events(replayed: Replayed) -> Iterator[Stamped]:
    for event, at in _additions(replayed):
        yield Stamped(event, at, 0)


def _additions(replayed: Replayed) -> Iterator[tuple[Event, int]]:
    cell, commit = replayed.cell, replayed.commit
    key, same = cell.entry.key, replayed.judged.verdict == Verdict.SAME
    calls = {call.key for call in cell.calls}
    # Recorded outputs and notifications are found again by their text; the rest are new, and count downwards.
    indexes: defaultdict[tuple[Kind, str | None], deque[int]] = defaultdict(deque)
    for entry in (*cell.of(Kind.OUTPUT), *cell.of(Kind.NOTIFICATION)):
        indexes[entry.kind, cell.text(entry.body)].append(int(entry.key.rpartition("/")[2]))

    yield replayed.judged, cell.entry.at
    last_row = cell.entry.at
    for event, at in replayed.events:
        match event:
            case CallStarted() if event.call in calls:
                yield replace(event, arguments=None), at
            case OutputAdded(value=text) | Notified(text=text):
                recorded = indexes[Kind.OUTPUT if isinstance(event, OutputAdded) else Kind.NOTIFICATION, text]
                if recorded or same:
                    yield replace(event, index=recorded.popleft() if recorded else -event.index), at
            case StoreWritten():
                # A value from a replay that went another way would be invented.
                yield replace(event, value=event.value if same else None, committed_at=commit.at), at
            case StoreRead() | ProblemNoted() if same:
                yield event, at
            case Answered() if same and event.cut:
                yield replace(event, taken=None, conversation_tokens=None), at
            case CellEnded(status=Status.FAILED) if same:
                yield event, at
        last_row = max(last_row, at)

    reached = {event.name for event, _ in replayed.events if isinstance(event, StoreWritten)}
    for number, name in enumerate([] if commit.unseen else sorted(commit.writes.keys() - reached), 1):
        yield StoreWritten(key, -number, name, None, doubt=commit.writes[name].doubt, committed_at=commit.at), last_row
