"""Rebuilds what no file records, by a replay: store values, call positions, and the output that was cut."""

from collections import defaultdict, deque
from collections.abc import AsyncIterator, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from inspector.debugger.answers import comparable, is_recorded_joined, recorded_output
from inspector.debugger.recovery.player import play_recovering
from inspector.debugger.replay import Replayed, cells_in_order, replay_cell
from inspector.debugger.replayed_store import ReplayedStore
from inspector.debugger.store_effect import effect_of, repeat_effect
from inspector.runtime.pool import WorkerPool
from inspector.timeline.events import (
    Answered,
    CallRecovered,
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
from inspector.timeline.recording import RecordedCell, Recording
from inspector.timeline.records import Kind
from inspector.timeline.values import Evidence, Status, Verdict


class RebuiltCell(NamedTuple):
    """What the rebuild of one cell found."""

    cell: int  # the id of its entry
    place: int  # among the session's cells
    events: list[Stamped]
    store_effect: str


async def rebuild_cells(
    pool: WorkerPool, recording: Recording, effects: Mapping[int, str]
) -> AsyncIterator[RebuiltCell]:
    """Runs the cells that are new, or that find other values in the store than they did.

    `effects` are those of earlier rebuilds, by the id of each cell whose recording has not changed since.
    """
    store = ReplayedStore({})
    for place, cell in enumerate(cells_in_order(recording, store)):
        effect = effects.get(cell.entry.id)
        if effect and repeat_effect(effect, store):
            continue
        before = dict(store.held)
        replayed = await replay_cell(partial(play_recovering, pool), cell, store)
        store.expect(replayed.commit)
        yield RebuiltCell(cell.entry.id, place, list(rebuilt_events(replayed)), effect_of(replayed, before, store))


def rebuilt_events(replayed: Replayed) -> Iterator[Stamped]:
    """What a replayed cell adds to its recording."""
    yield Stamped(replayed.judged, replayed.cell.entry.at, 0)
    for event, at in (*_additions(replayed), *_unreached_writes(replayed)):
        yield Stamped(event, at, 0)


def _additions(replayed: Replayed) -> Iterator[tuple[Event, int]]:
    cell = replayed.cell
    same = replayed.judged.verdict == Verdict.SAME
    calls = {call.key for call in cell.calls if call.evidence == Evidence.RECORDED}
    started_at = {event.call: at for event, at in replayed.events if isinstance(event, CallStarted)}
    indexes = _indexes_by_text(cell)
    is_joined = is_recorded_joined(cell, replayed.played)
    writes = {write.name: int(write.key.rpartition("/")[2]) for write in cell.of(Kind.STORE_WRITE)}
    for event, at in replayed.events:
        match event:
            case CallStarted() if event.call in calls:
                yield replace(event, arguments=None), at
            case CallRecovered():
                yield event, started_at[event.call]
            case OutputAdded() | Notified():
                recorded = indexes[_kind_and_text(event)]
                if recorded:
                    yield replace(event, index=recorded.popleft()), at
                elif same and not is_joined:  # new ones count downwards, so that they take no recorded one's place
                    yield replace(event, index=-event.index), at
            case StoreWritten() if cell.from_pi and writes:  # only its place in the script is new
                if event.name in writes:
                    yield StoreWritten(event.cell, writes[event.name], event.name, None, event.site), at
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
    if commit.unseen or replayed.cell.from_pi:
        return
    reached = {event.name for event, _ in replayed.events if isinstance(event, StoreWritten)}
    last_row = max(at for _, at in replayed.events)
    key = replayed.cell.entry.key
    for number, name in enumerate(sorted(commit.writes.keys() - reached), 1):
        yield StoreWritten(key, -number, name, None, doubt=commit.writes[name].doubt, committed_at=commit.at), last_row
