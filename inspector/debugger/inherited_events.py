"""What a replay or a re-run takes over from the recording, because the script would not produce it again."""

from collections.abc import Iterator
from dataclasses import replace
from typing import cast

from inspector.debugger.playback import Played
from inspector.timeline.events import (
    CallDecided,
    CallEnded,
    CallStarted,
    CellEnded,
    CellStarted,
    ClockRead,
    Edited,
    EditedPart,
    Event,
    MessageSent,
    NoticeGiven,
    RuntimeStarted,
    StoreWritten,
    TurnEnded,
    TurnsReverted,
    TurnStarted,
)
from inspector.timeline.recording import RecordedCell, Recording
from inspector.timeline.records import REVERT_KEY_PREFIX, Entry, Kind
from inspector.timeline.values import COMMITTING, Approval, Decider, Notice, Outcome, Status, TurnEnding


def surroundings(recording: Recording, entries: list[Entry]) -> Iterator[tuple[Event, int]]:
    """What lies between the cells: turns, messages, notices, direct calls, restarts, and edits to the store."""
    for index, entry in enumerate(entries):
        body = recording.texts[entry.body.id] if entry.body else None
        if entry.kind == Kind.MESSAGE:
            yield MessageSent(entry.key, entry.name, body or ""), entry.at
        elif entry.kind == Kind.TURN:
            yield from _turn(recording, entry)
        elif entry.kind == Kind.NOTICE:
            yield _notice(entry, body), entry.at
        elif entry.kind == Kind.RESTART:
            yield RuntimeStarted(entry.key), entry.at
        elif entry.kind == Kind.STORE_WRITE:
            yield StoreWritten(None, index, entry.name, body, doubt=entry.doubt, removed=entry.removed), entry.at
        elif entry.kind == Kind.CALL and entry.direct:
            yield from _direct_call(recording, entry, body)


def _turn(recording: Recording, turn: Entry) -> Iterator[tuple[Event, int]]:
    yield TurnStarted(turn.key, turn.model, turn.effort, turn.commit, turn.branch, turn.context_window), turn.at
    ending = TurnEnding(turn.status or TurnEnding.UNKNOWN)
    if ending != TurnEnding.UNKNOWN:
        error = recording.texts[turn.error.id] if turn.error else None
        yield TurnEnded(turn.key, ending, error), turn.ended_at or turn.at


def _notice(notice: Entry, text: str | None) -> Event:
    if notice.name == Notice.REVERT:
        return TurnsReverted(notice.key.removeprefix(REVERT_KEY_PREFIX), tuple(notice.reverted_turns))
    return NoticeGiven(notice.key, Notice(notice.name), text, notice.status)


def _direct_call(recording: Recording, call: Entry, arguments: str | None) -> Iterator[tuple[Event, int]]:
    """The model has read its result, which matters to the flows of later cells."""
    started = CallStarted(None, call.key, None, call.name, arguments, partial=call.body_is_partial, direct=True)
    yield replace(started, untimed=call.untimed, undated=call.undated), call.at
    result = recording.texts[call.result.id] if call.result else None
    error = recording.texts[call.error.id] if call.error else None
    outcome = Outcome(call.status) if call.status and call.ended_at else Outcome.UNKNOWN
    yield CallEnded(call.key, outcome, result, error, partial=call.result_is_partial), call.ended_at or call.at


def entries_from(recording: Recording, first: Entry) -> list[Entry]:
    """The timeline from a cell on. What an earlier cell commits during it comes as a write from outside."""
    entries = [entry for entry in recording.top_level if entry.order >= first.order]
    for cell in recording.cells:
        if cell.entry.order >= first.order or cell.entry.status not in COMMITTING:
            continue
        last_writes = {child.name: child for child in cell.children if child.kind == Kind.STORE_WRITE}
        for write in last_writes.values():
            committed_at = write.committed_at or cell.entry.ended_at or 0
            if committed_at >= first.at:
                entries.append(replace(write, cell=None, at=committed_at))
    return sorted(entries, key=lambda entry: entry.at)


def start_event(cell: RecordedCell, source: str) -> CellStarted:
    entry = cell.entry
    return CellStarted(
        entry.key,
        source,
        entry.call_id,
        dialect=entry.dialect,
        catalog=cell.text(entry.catalog),
        seed=entry.seed or 0,
        time_zone=entry.time_zone,
        cwd=entry.cwd,
        file=entry.file,
    )


def recorded_ending(cell: RecordedCell) -> CellEnded:
    """The ending of a cell that was cut short."""
    entry = cell.entry
    status = Status(entry.status or Status.UNFINISHED)
    if status == Status.RUNNING:
        status = Status.UNFINISHED
    return CellEnded(entry.key, status, cell.error, fault=entry.fault)


def end_time(cell: RecordedCell, played: Played) -> int:
    """When the recorded cell ended, and so when its writes reached the store."""
    entry = cell.entry
    noticed_at = entry.ended_at or max((at for _, at in played.events), default=entry.at)
    yields = [answer for answer in cell.answers if answer.status == Status.RUNNING]
    if cell.ran_here or not yields or not played.ending:
        return noticed_at
    # A file tells only when a `wait` noticed the end, and which earlier ones did not.
    still_running = [answer.at for answer in yields if answer.name == "wait"]
    return min(noticed_at, max([played.ended_at, *still_running]))


def clock_events(cell: RecordedCell) -> list[tuple[Event, int]]:
    return [
        (ClockRead(cell.entry.key, index, cell.text(entry.body) or "[]"), entry.at)
        for index, entry in enumerate(cell.of(Kind.CLOCK), 1)
    ]


def interventions(cell: RecordedCell) -> Iterator[tuple[CallDecided | Edited, int]]:
    """The mocks and edits of a cell's calls. A result that was made up must not look real the second time."""
    key = cell.entry.key
    for decision in cell.of(Kind.DECISION):
        by = decision.decided_by
        if by in (Decider.MOCK, Decider.DEBUGGER):
            approval = Approval(decision.status or "")
            yield CallDecided(key, decision.call_key or "", decision.name, approval, decision.label, by), decision.at
    for edit in cell.of(Kind.EDIT):
        part = cast(EditedPart, edit.status)
        value = cell.text(edit.body) or ""
        yield Edited(key, edit.call_key, part, edit.name, value, cell.text(edit.result)), edit.at
