"""A session as turns: each prompt, with all that the agent did about it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from inspector.analysis.changes import FileChange
from inspector.analysis.commands import CommandOutcome, ShellCommand
from inspector.analysis.time_split import TimeSplit, split_time
from inspector.timeline.recording import Tokens
from inspector.timeline.records import Entry, Kind
from inspector.timeline.values import Notice, TurnEnding

__all__ = ["ContextPoint", "TimeSplit", "Turn", "context_of", "time_of", "turns_of"]

_AT_WORK = (Kind.CELL, Kind.CALL, Kind.ANSWER, Kind.MESSAGE, Kind.USAGE)


class ContextPoint(NamedTuple):
    """The context's size at one response of the model."""

    at: int
    tokens: int
    entry: int  # the id of the first row that the response made, or else of the nearest row before it


@dataclass(frozen=True, slots=True)
class Turn:
    """One turn that the agent began. Times are in microseconds, and None if the source has none."""

    entry: Entry | None  # None if the source records no turns, so that it is inferred from its prompt
    number: int  # from 1
    prompt: Entry | None
    answer: Entry | None
    ending: TurnEnding
    error: str | None  # in one line; `entry.error` has all of it
    cells: list[int]
    compactions: int
    tokens: Tokens | None
    started_at: int | None
    duration: int | None
    failed_commands: int  # those that look failed included
    files_changed: int
    time: TimeSplit | None  # adds up to `duration`
    members: list[int] = field(default_factory=list)  # the ids of all its top-level entries
    looks_failed: int = 0  # those of `failed_commands` that only look so


def turns_of(
    entries: Iterable[Entry], commands: Sequence[ShellCommand] = (), changes: Sequence[FileChange] = ()
) -> list[Turn]:
    """`entries` are in order. Those under cells may be left out, which makes `time` coarser.

    A command counts in the turn that started it.
    """
    under: defaultdict[int | None, list[Entry]] = defaultdict(list)
    for entry in entries:
        under[entry.cell].append(entry)
    groups = _groups(under[None])
    turns = []
    for number, rows in enumerate(groups, 1):
        children = [child for row in rows for child in under.get(row.id, ())]
        next_start = groups[number][0].at if number < len(groups) else None
        turns.append(_turn(number, rows, children, next_start))
    return _with_counts(turns, commands, changes)


def time_of(turns: Sequence[Turn]) -> TimeSplit | None:
    """From the start of the first turn to the end of the last. Between turns, the agent waits for the user."""
    timed = [(turn.started_at, turn.time) for turn in turns if turn.time and turn.started_at is not None]
    if not timed:
        return None
    first_start = timed[0][0]
    last_start, last_time = timed[-1]
    model = sum(time.model for _, time in timed)
    tools = sum(time.tools for _, time in timed)
    return TimeSplit(model, tools, last_start + last_time.total - first_start - model - tools)


def context_of(top_level: Iterable[Entry]) -> list[ContextPoint]:
    points = []
    latest = None
    made = None  # the first row since the last response
    for entry in top_level:
        if entry.kind == Kind.USAGE:
            points.append(ContextPoint(entry.at, entry.input_tokens, made or latest or entry.id))
            made = None
        elif entry.kind not in (Kind.OTHER, Kind.RESTART):
            latest = entry.id
            if made is None and _is_by_model(entry):
                made = entry.id
    return points


def _groups(top_level: list[Entry]) -> list[list[Entry]]:
    """Each turn's rows. Until the first recorded turn, each prompt begins one."""
    inferred: list[list[Entry]] = []
    recorded: list[list[Entry]] = []
    for entry in top_level:
        if entry.kind == Kind.TURN:
            recorded.append([entry])
        elif recorded:
            recorded[-1].append(entry)
        elif _is_message(entry, "user"):
            inferred.append([entry])
        elif inferred:
            inferred[-1].append(entry)
    if recorded:
        inferred = [rows for rows in inferred if any(map(_is_by_model, rows))]
    return inferred + recorded


def _turn(number: int, rows: list[Entry], children: list[Entry], next_start: int | None) -> Turn:
    first = rows[0]
    entry = first if first.kind == Kind.TURN else None
    ending = TurnEnding(entry.status) if entry and entry.status else TurnEnding.UNKNOWN
    time = None
    if not first.undated:
        entries = rows + children
        time = split_time(first.at, _end(entries, next_start), entries)
    return Turn(
        entry=entry,
        number=number,
        prompt=_prompt(rows),
        answer=_answer(rows, ending),
        ending=ending,
        error=entry.failure if entry else None,
        cells=[row.id for row in rows if row.kind == Kind.CELL],
        compactions=sum(row.kind == Kind.NOTICE and row.name == Notice.COMPACTION for row in rows),
        tokens=_tokens(rows),
        started_at=None if first.undated else first.at,
        duration=time.total if time else None,
        failed_commands=0,
        files_changed=0,
        time=time,
        members=[row.id for row in rows],
    )


def _end(entries: list[Entry], next_start: int | None) -> int:
    """As recorded, or else the last sign of work. A process that outlives the turn does not prolong it."""
    first = entries[0]
    end = first.ended_at if first.kind == Kind.TURN else None
    if end is None:
        at_work = [entry for entry in entries if entry.kind in _AT_WORK]
        ends = [entry.ended_at for entry in at_work if entry.ended_at and _is_by_model(entry)]
        end = max([first.at, *ends, *(entry.at for entry in at_work)])
    if next_start is not None:
        end = min(end, next_start)
    return max(end, first.at)


def _prompt(rows: list[Entry]) -> Entry | None:
    """A sub-agent's turn begins with another agent's message."""
    for role in ("user", "agent"):
        for row in rows:
            if _is_message(row, role):
                return row
            if role == "agent" and _is_by_model(row):
                break
    return None


def _answer(rows: list[Entry], ending: TurnEnding) -> Entry | None:
    """The model's last message. If the turn did not complete, one that more work follows is only a remark."""
    for row in reversed(rows):
        if _is_message(row, "assistant"):
            return row
        if ending != TurnEnding.COMPLETED and _is_by_model(row):
            break
    return None


def _tokens(rows: list[Entry]) -> Tokens | None:
    responses = [row for row in rows if row.kind == Kind.USAGE]
    if not responses:
        return None
    return Tokens(
        len(responses),
        sum(response.input_tokens for response in responses),
        sum(response.cached_tokens for response in responses),
        sum(response.output_tokens for response in responses),
    )


def _with_counts(turns: list[Turn], commands: Sequence[ShellCommand], changes: Sequence[FileChange]) -> list[Turn]:
    numbers = {member: turn.number for turn in turns for member in turn.members}
    failed = Counter(numbers.get(command.cell or command.call) for command in commands if command.has_failed)
    guessed = [command for command in commands if command.outcome == CommandOutcome.LOOKS_FAILED]
    looks_failed = Counter(numbers.get(command.cell or command.call) for command in guessed)
    files: Counter[int | None] = Counter()
    for change in changes:
        files.update({numbers.get(edit.cell or edit.call) for edit in change.edits})
    return [
        replace(
            turn,
            failed_commands=failed[turn.number],
            files_changed=files[turn.number],
            looks_failed=looks_failed[turn.number],
        )
        for turn in turns
    ]


def _is_message(entry: Entry, role: str) -> bool:
    return entry.kind == Kind.MESSAGE and entry.name == role


def _is_by_model(entry: Entry) -> bool:
    return entry.kind == Kind.CELL or entry.direct or _is_message(entry, "assistant")
