"""Replays a session's cells on their recorded results.

Cells meet only in the store, so they run one at a time, each on the commits that came before its start.
"""

import re
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from inspector.debugger.carried_over import clock_events, interventions
from inspector.debugger.playback import Played, play, was_cut_short
from inspector.debugger.replayed_store import Commit, ReplayedStore, Stored
from inspector.debugger.verdicts import judge, repeat_answers, unrepeatable
from inspector.runtime.pool import WorkerPool
from inspector.script.dialects.description import RUNNABLE
from inspector.script.syntax import storable_keys
from inspector.timeline.answers import Answer
from inspector.timeline.events import (
    Answered,
    CellEnded,
    CellStarted,
    Event,
    OutputAdded,
    ReplayJudged,
    StoreRead,
    StoreWritten,
)
from inspector.timeline.recording import RecordedCell, Recording
from inspector.timeline.records import Entry, Kind
from inspector.timeline.text import dump_json
from inspector.timeline.values import COMMITTING, Status, Verdict

_RESHAPED = "It used a result of which the rollout keeps only some fields."
_EARLIER_TURN = "It was stored in an earlier turn, and a rollout does not always show that Codex was restarted."
_FIELDS_NOT_KEPT = re.compile("chunk_id|wall_time_seconds|original_token_count|_meta")


@dataclass(frozen=True, slots=True)
class Replayed:
    cell: RecordedCell
    events: list[tuple[Event, int]]
    judged: ReplayJudged
    commit: Commit
    played: Played
    lacking: frozenset[str]  # the keys that it loads and whose values are unknown
    doubt: str | None


async def replay_session(pool: WorkerPool, recording: Recording) -> AsyncIterator[Replayed]:
    cells = {cell.entry.id: cell for cell in recording.cells}
    store = ReplayedStore({})
    for entry in recording.top_level:
        store.advance(entry.at)
        if entry.kind == Kind.RESTART:
            store = ReplayedStore({})
        elif entry.kind == Kind.MESSAGE and entry.name != "assistant":
            store.held = {name: replace(held, earlier_turn=True) for name, held in store.held.items()}
        elif entry.kind == Kind.STORE_WRITE and entry.removed:
            store.held.pop(entry.name, None)
        elif entry.kind == Kind.STORE_WRITE:
            value = recording.texts[entry.body.id] if entry.body else None
            store.held[entry.name] = Stored(value, missing=value is None, doubt=entry.doubt)
        elif entry.kind == Kind.CELL and entry.dialect in RUNNABLE:
            replayed = await _replay_cell(pool, cells[entry.id], store)
            store.expect(replayed.commit)
            yield replayed


async def replay_alone(pool: WorkerPool, cell: RecordedCell, store: Mapping[str, Stored]) -> Replayed:
    return await _replay_cell(pool, cell, ReplayedStore(store))


class _Attempt(NamedTuple):
    played: Played
    ending: CellEnded
    answers: list[tuple[Entry, Answer, Answered]]
    verdict: Verdict
    reason: str


async def _attempt(pool: WorkerPool, cell: RecordedCell, held: Mapping[str, Stored], exact: bool = False) -> _Attempt:
    values = {name: one.value for name, one in held.items() if one.value is not None}
    ran = cell.entry.status != Status.REJECTED
    played = await play(pool, cell, values, exact) if ran else Played(0, [], ended_at=cell.entry.at)
    ending = _ending(cell, played)
    answers = list(repeat_answers(cell, played, ending.error))
    attempt = _Attempt(played, ending, answers, *judge(cell, played, answers))
    if played.reshaped and (attempt.verdict == Verdict.DIFFERENT or _needs_lost_fields(cell, played)):
        return await _attempt(pool, cell, held, exact=True)  # it stops at that result, and so shows nothing made up
    return attempt


def _needs_lost_fields(cell: RecordedCell, played: Played) -> bool:
    passed_on = [event.value for event, _ in played.events if isinstance(event, StoreWritten | OutputAdded)]
    whole = any(result in value for value in filter(None, passed_on) for result in played.reshaped)
    return whole or bool(_FIELDS_NOT_KEPT.search(cell.source))


async def _best_attempt(pool: WorkerPool, cell: RecordedCell, store: ReplayedStore) -> _Attempt:
    """A rollout can hide a restart. A cell that comes out the same only without earlier turns' values shows one."""
    attempt = await _attempt(pool, cell, store.held)
    loaded = _loaded_from_others(attempt.played, store) if cell.from_rollout else {}
    older = [name for name, held in loaded.items() if held.earlier_turn]
    if older and attempt.verdict != Verdict.SAME:
        this_turn = {name: held for name, held in store.held.items() if not held.earlier_turn}
        afresh = await _attempt(pool, cell, this_turn)
        if afresh.verdict == Verdict.SAME and not any(loaded[name].missing or loaded[name].unsure for name in older):
            store.held = this_turn
            return afresh
    for name in older:
        store.held[name] = replace(loaded[name], doubt=loaded[name].doubt or _EARLIER_TURN)
    return attempt


async def _replay_cell(pool: WorkerPool, cell: RecordedCell, store: ReplayedStore) -> Replayed:
    entry = cell.entry
    played, ending, answers, verdict, reason = await _best_attempt(pool, cell, store)
    loaded = _loaded_from_others(played, store)
    missing = frozenset(name for name, held in loaded.items() if held.missing)
    if (lacking := next((name for name in loaded if name in missing), None)) is not None:
        verdict, reason = (
            Verdict.INCOMPLETE,
            f"It loads {dump_json(lacking)}, which an incomplete cell may have stored.",
        )
    inherited = next((f"It loads {dump_json(name)}. {held.doubt}" for name, held in loaded.items() if held.doubt), None)
    unsure = any(held.unsure or (held.earlier_turn and cell.from_rollout) for held in loaded.values())
    if verdict == Verdict.DIFFERENT and inherited:
        reason = f"{reason} {inherited}"
        verdict = Verdict.INCOMPLETE if unsure else verdict
    doubt = reason if verdict != Verdict.SAME else unrepeatable(cell, played) or inherited
    doubt = doubt or (_RESHAPED if played.reshaped else None)

    commit = _commit(cell, played, ending, verdict, doubt, store)
    if played.reshaped or (cell.from_rollout and unsure):
        commit = replace(commit, writes={name: replace(held, unsure=True) for name, held in commit.writes.items()})
    events: list[tuple[Event, int]] = [(_started(cell, played), entry.at), *clock_events(cell), *interventions(cell)]
    for event, at in played.events:
        events.append((replace(event, doubt=doubt) if isinstance(event, StoreWritten) else event, at))
    for recorded, _, answered in answers:
        if ending.status != Status.UNFINISHED or answered.status in (Status.RUNNING, Status.ABORTED):
            events.append((_fitting(answered, ending), recorded.at))
    events.append((ending, commit.at))
    return Replayed(cell, events, ReplayJudged(entry.key, verdict, reason), commit, played, missing, doubt)


def _ending(cell: RecordedCell, played: Played) -> CellEnded:
    entry = cell.entry
    if was_cut_short(cell):
        status = Status.UNFINISHED if entry.status in (None, Status.RUNNING) else Status(entry.status or "")
        return CellEnded(entry.key, status, cell.error, fault=entry.fault)
    return played.ending or CellEnded(entry.key, Status.UNFINISHED)


def _fitting(answered: Answered, ending: CellEnded) -> Answered:
    """A last answer whose header no longer tells the truth gets one that does."""
    if answered.header is None or answered.status in (Status.RUNNING, ending.status):
        return answered
    return replace(answered, status=ending.status, header=answered.header.replace(answered.status, ending.status, 1))


def _loaded_from_others(played: Played, store: ReplayedStore) -> dict[str, Stored]:
    loaded, own = {}, set()
    for event, _ in played.events:
        if isinstance(event, StoreWritten):
            own.add(event.name)
        elif isinstance(event, StoreRead) and event.name not in own:
            loaded[event.name] = store.held.get(event.name, store.absent)
    return loaded


def _commit(
    cell: RecordedCell, played: Played, ending: CellEnded, verdict: Verdict, doubt: str | None, store: ReplayedStore
) -> Commit:
    entry = cell.entry
    at = entry.ended_at or max((at for _, at in played.events), default=entry.at)
    yields = [answer for answer in cell.answers if answer.status == Status.RUNNING] if not cell.ran_here else []
    if yields and played.ending:
        # A file tells only when a `wait` noticed the end, and which earlier ones did not.
        at = min(at, max([played.ended_at, *(answer.at for answer in yields if answer.name == "wait")]))
    # Codex commits a cell that ends with nobody waiting, and writes nothing about it.
    unseen = entry.status == Status.UNFINISHED and bool(yields) and yields[-1] == cell.answers[-1]
    if entry.status not in COMMITTING and not unseen:
        return Commit(at, {})
    missing = verdict == Verdict.INCOMPLETE or ending.status not in COMMITTING
    keys = storable_keys(cell.source) if missing else set()
    writes = {
        name: replace(store.held.get(name, store.absent), missing=True, doubt=doubt)
        for name in (store.held if keys is None else keys)
    }
    for event, _ in played.events if ending.status in COMMITTING else ():
        if isinstance(event, StoreWritten):
            writes[event.name] = Stored(event.value, missing, doubt)
    return Commit(at, writes, any_key=keys is None, unseen=unseen)


def _started(cell: RecordedCell, played: Played) -> CellStarted:
    return CellStarted(
        cell.entry.key,
        cell.source,
        cell.entry.call_id,
        dialect=cell.entry.dialect,
        catalog=cell.text(cell.entry.catalog),
        seed=played.seed,
        time_zone=cell.entry.time_zone,
        cwd=cell.entry.cwd,
    )
