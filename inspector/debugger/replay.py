"""Replays a session's cells on their recorded results.

Cells meet only in the store, so they run one at a time, each on the commits that came before its start.
"""

import re
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, TypeAlias

from inspector.debugger.answers import repeat_answers
from inspector.debugger.inherited_events import clock_events, end_time, interventions, recorded_ending, start_event
from inspector.debugger.playback import Played, was_cut_short
from inspector.debugger.recovery.player import play_recovering
from inspector.debugger.replayed_store import Commit, ReplayedStore, Stored, known_values
from inspector.debugger.rounded_times import MAY_EXPLAIN, ROUNDED, got_rounded_time, may_store_rounded_time
from inspector.debugger.verdicts import judge, unrepeatable
from inspector.runtime.pool import WorkerPool
from inspector.script.dialects.description import RUNNABLE
from inspector.script.syntax import storable_keys
from inspector.timeline.answers import Answer
from inspector.timeline.events import Answered, CellEnded, Event, OutputAdded, ReplayJudged, StoreRead, StoreWritten
from inspector.timeline.recording import RecordedCell, Recording
from inspector.timeline.records import Entry, Kind
from inspector.timeline.text import JsonText, dump_json
from inspector.timeline.values import COMMITTING, Basis, Status, Verdict

_RESHAPED = "It used a result of which the rollout keeps only some fields."
_EARLIER_TURN = "It was stored in an earlier turn, and a rollout does not always show that Codex was restarted."
_FIELDS_NOT_KEPT = re.compile("chunk_id|wall_time_seconds|original_token_count|_meta")

Player: TypeAlias = Callable[[RecordedCell, Mapping[str, JsonText], bool], Awaitable[Played]]
"""Runs a cell on a store, as `play` does."""


@dataclass(frozen=True, slots=True)
class Replayed:
    """One replayed cell: its events, its verdict, and what it leaves in the store."""

    cell: RecordedCell
    events: list[tuple[Event, int]]
    judged: ReplayJudged
    commit: Commit
    played: Played
    lacking: frozenset[str]  # the keys that it loads and whose values are unknown
    doubt: str | None


class _Attempt(NamedTuple):
    played: Played
    ending: CellEnded
    answers: list[tuple[Entry, Answer, Answered]]
    verdict: Verdict
    reason: str


def replay_session(pool: WorkerPool, recording: Recording) -> AsyncIterator[Replayed]:
    return replay_with(partial(play_recovering, pool), recording)


async def replay_with(player: Player, recording: Recording) -> AsyncIterator[Replayed]:
    """The same as `replay_session`, with another way to run a cell."""
    store = ReplayedStore({})
    for cell in cells_in_order(recording, store):
        replayed = await replay_cell(player, cell, store)
        store.expect(replayed.commit)
        yield replayed


def cells_in_order(recording: Recording, store: ReplayedStore) -> Iterator[RecordedCell]:
    """The cells that can run. Before each, the store is brought up to its start."""
    cells = {cell.entry.id: cell for cell in recording.cells}
    for entry in recording.top_level:
        store.advance(entry.at)
        if entry.kind != Kind.CELL:
            store.apply(entry, recording.texts)
        elif entry.dialect in RUNNABLE:
            yield cells[entry.id]


async def replay_alone(pool: WorkerPool, cell: RecordedCell, store: Mapping[str, Stored]) -> Replayed:
    return await replay_cell(partial(play_recovering, pool), cell, ReplayedStore(store))


async def replay_cell(player: Player, cell: RecordedCell, store: ReplayedStore) -> Replayed:
    attempt = await _best_attempt(player, cell, store)
    played = attempt.played
    loaded = _loaded_from_others(played, store)
    missing = [name for name, held in loaded.items() if held.missing]
    unsure = any(held.unsure or (held.earlier_turn and cell.from_rollout) for held in loaded.values())
    inherited = _inherited_doubt(loaded)

    if missing:
        if played.is_recovered:  # it ran on a store that is not the true one
            attempt = await _attempt(player, cell, store.held, exact=True)
            played = attempt.played
        reason = f"It loads {dump_json(missing[0])}, which an incomplete cell may have stored."
        attempt = attempt._replace(verdict=Verdict.INCOMPLETE, reason=reason)
    elif attempt.verdict == Verdict.DIFFERENT and inherited:
        verdict = Verdict.INCOMPLETE if unsure else Verdict.DIFFERENT
        attempt = attempt._replace(verdict=verdict, reason=f"{attempt.reason} {inherited}")
    if attempt.verdict == Verdict.DIFFERENT and got_rounded_time(cell, played):
        attempt = attempt._replace(verdict=Verdict.INCOMPLETE, reason=f"{attempt.reason} {MAY_EXPLAIN}")

    rounded = ROUNDED if may_store_rounded_time(cell, played) else None
    doubt = _doubt(cell, attempt, inherited or rounded)
    commit = _commit(cell, attempt, doubt, store)
    if cell.from_pi:
        commit = Commit(commit.at, {one.name: Stored(cell.text(one.body)) for one in cell.of(Kind.STORE_WRITE)})
    elif played.reshaped or rounded or (cell.from_rollout and unsure):
        writes = {name: replace(held, unsure=True) for name, held in commit.writes.items()}
        commit = replace(commit, writes=writes)
    events = _events(cell, attempt, doubt, commit.at)
    basis = Basis.RECOVERED if played.is_recovered else Basis.RECORDED
    judged = ReplayJudged(cell.entry.key, attempt.verdict, attempt.reason, basis)
    return Replayed(cell, events, judged, commit, played, frozenset(missing), doubt)


async def _best_attempt(player: Player, cell: RecordedCell, store: ReplayedStore) -> _Attempt:
    """A rollout can hide a restart. A cell that comes out the same only without earlier turns' values shows one."""
    attempt = await _attempt(player, cell, store.held)
    if not cell.from_rollout or cell.from_pi:
        return attempt
    loaded = _loaded_from_others(attempt.played, store)
    older = {name: held for name, held in loaded.items() if held.earlier_turn}
    are_certain = not any(held.missing or held.unsure for held in older.values())
    if older and are_certain and attempt.verdict != Verdict.SAME:
        this_turn = {name: held for name, held in store.held.items() if not held.earlier_turn}
        afresh = await _attempt(player, cell, this_turn)
        if afresh.verdict == Verdict.SAME:
            store.held = this_turn
            return afresh
    for name, held in older.items():
        store.held[name] = replace(held, doubt=held.doubt or _EARLIER_TURN)
    return attempt


async def _attempt(player: Player, cell: RecordedCell, held: Mapping[str, Stored], exact: bool = False) -> _Attempt:
    if cell.entry.status == Status.REJECTED:
        played = Played(0, [], ended_at=cell.entry.at)
    else:
        played = await player(cell, known_values(held), exact)
    if was_cut_short(cell):
        ending = recorded_ending(cell)
    else:
        ending = played.ending or CellEnded(cell.entry.key, Status.UNFINISHED)
    answers = list(repeat_answers(cell, played, ending.error))
    verdict, reason = judge(cell, played, answers)
    if played.reshaped and (verdict == Verdict.DIFFERENT or _needs_lost_fields(cell, played)):
        return await _attempt(player, cell, held, exact=True)  # it stops at that result, so shows nothing made up
    return _Attempt(played, ending, answers, verdict, reason)


def _needs_lost_fields(cell: RecordedCell, played: Played) -> bool:
    passed_on = [event.value or "" for event, _ in played.events if isinstance(event, StoreWritten | OutputAdded)]
    passes_on_whole = any(result in value for value in passed_on if value for result in played.reshaped)
    return passes_on_whole or bool(_FIELDS_NOT_KEPT.search(cell.source))


def _loaded_from_others(played: Played, store: ReplayedStore) -> dict[str, Stored]:
    loaded = {}
    own = set()
    for event, _ in played.events:
        if isinstance(event, StoreWritten):
            own.add(event.name)
        elif isinstance(event, StoreRead) and event.name not in own:
            loaded[event.name] = store.held.get(event.name, store.absent)
    return loaded


def _inherited_doubt(loaded: Mapping[str, Stored]) -> str | None:
    for name, held in loaded.items():
        if held.doubt:
            return f"It loads {dump_json(name)}. {held.doubt}"
    return None


def _doubt(cell: RecordedCell, attempt: _Attempt, inherited: str | None) -> str | None:
    """Why the values of this replay may not be the original's."""
    if attempt.verdict != Verdict.SAME:
        return attempt.reason
    reshaped = _RESHAPED if attempt.played.reshaped else None
    return unrepeatable(cell, attempt.played) or inherited or reshaped


def _commit(cell: RecordedCell, attempt: _Attempt, doubt: str | None, store: ReplayedStore) -> Commit:
    at = end_time(cell, attempt.played)
    unseen = _may_have_ended_unseen(cell)
    if cell.entry.status not in COMMITTING and not unseen:
        return Commit(at, {})
    has_ended = attempt.ending.status in COMMITTING
    missing = attempt.verdict == Verdict.INCOMPLETE or not has_ended
    keys = storable_keys(cell.source) if missing or attempt.played.unknown_read else set()
    writes = {}
    for name in store.held if keys is None else keys:
        writes[name] = replace(store.held.get(name, store.absent), missing=True, doubt=doubt)
    if has_ended:
        for event, _ in attempt.played.events:
            if isinstance(event, StoreWritten):
                is_unknown = event.value is None and not event.removed
                writes[event.name] = Stored(event.value, missing or is_unknown, doubt)
    return Commit(at, writes, any_key=keys is None, unseen=unseen)


def _may_have_ended_unseen(cell: RecordedCell) -> bool:
    """Codex commits a cell that ends with nobody waiting, and writes nothing about it."""
    if cell.ran_here or cell.entry.status != Status.UNFINISHED or not cell.answers:
        return False
    return cell.answers[-1].status == Status.RUNNING


def _events(cell: RecordedCell, attempt: _Attempt, doubt: str | None, ended_at: int) -> list[tuple[Event, int]]:
    ending = attempt.ending
    events: list[tuple[Event, int]] = [(start_event(cell, cell.source), cell.entry.at)]
    events += clock_events(cell)
    events += interventions(cell)
    for event, at in attempt.played.events:
        if isinstance(event, StoreWritten):
            event = replace(event, doubt=doubt)
        events.append((event, at))
    for recorded, _, answered in attempt.answers:
        if ending.status != Status.UNFINISHED or answered.status in (Status.RUNNING, Status.ABORTED):
            events.append((_with_status_of(ending, answered), recorded.at))
    events.append((ending, ended_at))
    return events


def _with_status_of(ending: CellEnded, answered: Answered) -> Answered:
    """A last answer's header must tell how the replay ended, not how the recording did."""
    if answered.header is None or answered.status in (Status.RUNNING, ending.status):
        return answered
    header = answered.header.replace(answered.status, ending.status, 1)
    return replace(answered, status=ending.status, header=header)
