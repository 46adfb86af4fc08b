"""Rebuilds what no file records, by a replay: store values, call positions, and the output that was cut."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from inspector.debugger.answers import comparable, recorded_output
from inspector.debugger.playback import Played, play
from inspector.debugger.replay import Replayed
from inspector.runtime.pool import WorkerPool
from inspector.timeline.events import (
    Answered,
    CallEnded,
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
from inspector.timeline.recording import RecordedCell
from inspector.timeline.records import Entry, Kind
from inspector.timeline.text import JsonText
from inspector.timeline.values import Evidence, Status, Verdict


class _CachedRun(NamedTuple):
    loaded: dict[str, JsonText | None]
    played: Played


class RunCache:
    """A player that runs a cell only if its record, or a value that it loads, has changed since its last run.

    It lets the rebuild of a growing session run just the new cells. Its runs have no tape and no results.
    """

    def __init__(self, pool: WorkerPool) -> None:
        self._pool = pool
        self._records: dict[int, Hashable] = {}  # by the id of a cell, as are the runs
        self._runs: dict[int, dict[bool, list[_CachedRun]]] = {}

    async def play(self, cell: RecordedCell, store: Mapping[str, JsonText], exact: bool) -> Played:
        record = _record_of(cell)
        if self._records.get(cell.entry.id) != record:
            self._records[cell.entry.id] = record
            self._runs[cell.entry.id] = {False: [], True: []}
        runs = self._runs[cell.entry.id][exact]
        for run in runs:
            if all(store.get(name) == value for name, value in run.loaded.items()):
                return run.played
        played = _slimmed(await play(self._pool, cell, store, exact))
        loaded = {event.name: store.get(event.name) for event, _ in played.events if isinstance(event, StoreRead)}
        runs[:] = [_CachedRun(loaded, played), *runs[:1]]  # a rollout's cell is tried on two stores
        return played


def _record_of(cell: RecordedCell) -> Hashable:
    """What a run of a cell depends on, without anything that a rebuild adds or moves."""

    def facts(entry: Entry) -> Hashable:
        return entry.id, entry.status, entry.ended_at, entry.body, entry.result, entry.error, tuple(entry.partial)

    children = frozenset(facts(child) for child in cell.children if child.evidence != Evidence.REBUILT)
    return facts(cell.entry), cell.entry.at, cell.from_rollout, cell.ran_here, children


def _slimmed(played: Played) -> Played:
    events: list[tuple[Event, int]] = []
    for event, at in played.events:
        if isinstance(event, CallEnded):
            event = CallEnded(event.call, event.outcome)
        events.append((event, at))
    return replace(played, tools=[], events=events, tape=None)


def rebuilt_events(replayed: Replayed) -> Iterator[Stamped]:
    """What a replayed cell adds to its recording."""
    yield Stamped(replayed.judged, replayed.cell.entry.at, 0)
    for event, at in (*_additions(replayed), *_unreached_writes(replayed)):
        yield Stamped(event, at, 0)


def _additions(replayed: Replayed) -> Iterator[tuple[Event, int]]:
    cell = replayed.cell
    same = replayed.judged.verdict == Verdict.SAME
    calls = {call.key for call in cell.calls}
    indexes = _indexes_by_text(cell)
    for event, at in replayed.events:
        match event:
            case CallStarted() if event.call in calls:
                yield replace(event, arguments=None), at
            case OutputAdded() | Notified():
                recorded = indexes[_kind_and_text(event)]
                if recorded:
                    yield replace(event, index=recorded.popleft()), at
                elif same:  # new ones count downwards, so that they take no recorded one's place
                    yield replace(event, index=-event.index), at
            case StoreWritten():
                value = event.value if same else None  # a replay that went another way would invent it
                yield replace(event, value=value, committed_at=replayed.commit.at), at
            case StoreRead() | ProblemNoted() if same:
                yield event, at
            case Answered() if same and event.cut:
                yield replace(event, taken=None, conversation_tokens=None), at
            case CellEnded(status=Status.FAILED) if same:
                yield event, at


def _indexes_by_text(cell: RecordedCell) -> defaultdict[tuple[Kind, str], deque[int]]:
    """A file may lack some outputs and notifications, so the recorded ones are found again by their text."""
    indexes: defaultdict[tuple[Kind, str], deque[int]] = defaultdict(deque)
    for entry in (*cell.of(Kind.OUTPUT), *cell.of(Kind.NOTIFICATION)):
        indexes[entry.kind, recorded_output(cell, entry)].append(int(entry.key.rpartition("/")[2]))
    return indexes


def _kind_and_text(event: OutputAdded | Notified) -> tuple[Kind, str]:
    if isinstance(event, OutputAdded):
        return Kind.OUTPUT, comparable(event.item)
    return Kind.NOTIFICATION, event.text


def _unreached_writes(replayed: Replayed) -> Iterator[tuple[Event, int]]:
    """The keys that an incomplete cell may have stored past the point where its replay stopped."""
    commit = replayed.commit
    if commit.unseen:
        return
    reached = {event.name for event, _ in replayed.events if isinstance(event, StoreWritten)}
    last_row = max(at for _, at in replayed.events)
    key = replayed.cell.entry.key
    for number, name in enumerate(sorted(commit.writes.keys() - reached), 1):
        yield StoreWritten(key, -number, name, None, doubt=commit.writes[name].doubt, committed_at=commit.at), last_row
