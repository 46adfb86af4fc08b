"""A session's shell commands, each joined with the calls that polled it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from inspector.analysis.failure_signs import looks_failed
from inspector.analysis.shell_calls import (
    ShellResult,
    command_line,
    polling_loop_result,
    shell_result,
)
from inspector.timeline.json_text import parse_object
from inspector.timeline.other_systems import format_exit
from inspector.timeline.recording import RecordedCell, Recording
from inspector.timeline.records import Entry, Kind
from inspector.timeline.tool_names import COMMAND_TOOLS, POLLING_TOOL
from inspector.timeline.values import Evidence, Outcome

_NUMBER = re.compile(r"\b\d{1,10}\b")
_NAMED_PROCESS = re.compile(r'"session_id": ?(\d{1,10})')
_ENDS_OF_TEXT = 200  # characters at each end of an output, where a script prints a process's id
_PROCESS_GONE = re.compile(r"unknown ?(?:process|session) ?id", re.IGNORECASE)


class CommandOutcome(StrEnum):
    SUCCEEDED = "succeeded"  # its exit code is known to be 0
    FAILED = "failed"  # its exit code is known to be another, or it was refused
    LOOKS_FAILED = "looks-failed"  # no exit code is known, and its output reads as a failure
    RUNNING = "running"  # when it was last seen
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class ShellCommand:
    """One process, from the call that started it to the last that polled it. The ids are those of entries."""

    call: int  # that started it
    cell: int | None  # of that call; None if the model made it directly, or no cell is known to have
    cells: list[int]  # that one, and those that polled it
    calls: list[int]  # likewise
    cmd: str | None
    outcome: CommandOutcome
    exit_code: int | None
    output: str  # all its known parts, in order
    duration: int | None  # in microseconds, until it was last seen
    tokens: int | None  # its calls' shares of what their cells cost
    started_at: int | None = None
    output_is_exact: bool = False  # no part is missing or cut, or mixed with a script's own text
    is_from_process_record: bool = False  # its exit code is, and its first call may have returned without it

    @property
    def has_failed(self) -> bool:
        """It failed, or looks so."""
        return self.outcome in (CommandOutcome.FAILED, CommandOutcome.LOOKS_FAILED)

    @property
    def polls(self) -> int:
        return len(self.calls) - 1

    @property
    def ending(self) -> str:
        """Its outcome in a few words."""
        if self.exit_code is not None:
            return format_exit(self.exit_code)
        return _ENDINGS[self.outcome]


_ENDINGS = {
    CommandOutcome.FAILED: "failed",
    CommandOutcome.LOOKS_FAILED: "looks failed",
    CommandOutcome.RUNNING: "still running",
    CommandOutcome.UNKNOWN: "exit code unknown",
}


@dataclass(frozen=True, slots=True)
class _ShellCall:
    """One call that starts or polls a process."""

    call: Entry
    cell: RecordedCell | None
    cell_calls: int  # how many calls its cell made
    cmd: str | None
    polled: str | None  # the id that it asks for, if that is known
    result: ShellResult

    @property
    def is_poll(self) -> bool:
        return self.call.name == POLLING_TOOL

    @property
    def tokens(self) -> int | None:
        if not self.cell:
            return self.call.tokens
        tokens = self.cell.entry.tokens
        return None if tokens is None else tokens // self.cell_calls

    @property
    def ended_at(self) -> int | None:
        if self.call.evidence == Evidence.RECORDED and self.call.duration is not None:
            return self.call.ended_at
        if self.result.seconds is not None:
            return self.call.at + round(self.result.seconds * 1e6)
        if self.cell and (self.cell_calls == 1 or self.is_poll):
            return self.cell.entry.ended_at
        return None


@dataclass(eq=False, slots=True)
class _Process:
    steps: list[_ShellCall] = field(default_factory=list)
    is_over: bool = False  # no later poll can be of it

    def add(self, step: _ShellCall) -> None:
        self.steps.append(step)
        result = step.result
        if step.is_poll and result.failed:
            self.is_over = bool(_PROCESS_GONE.search(result.output or ""))
        elif _is_process_record(step):
            self.is_over = False  # the record was written after the polls
        else:
            self.is_over = result.failed or result.exit_code is not None


def commands_of(recording: Recording) -> list[ShellCommand]:
    """In the order in which they began. A poll of a process that no known command started is left out."""
    processes = _Processes()
    for step in _steps(recording):
        if step.is_poll:
            processes.poll(step)
        else:
            processes.start(step)
    return [_command(process.steps) for process in processes.all]


class _Processes:
    """Finds the process that each poll is of. An id belongs to the latest command that took it."""

    def __init__(self) -> None:
        self.all: list[_Process] = []
        self._by_id: dict[str, _Process] = {}
        self._by_printed_number: dict[str, list[_Process]] = {}
        self._by_cell: dict[int, list[_Process]] = {}  # those that may have outlasted a call of the cell

    def start(self, step: _ShellCall) -> None:
        process = _Process()
        process.add(step)
        self.all.append(process)
        if process.is_over:
            return
        known_id = step.result.process
        if known_id:
            self._by_id[known_id] = process
        if step.cell:
            siblings = self._by_cell.setdefault(step.cell.entry.id, [])
            siblings.append(process)
            if len(siblings) == 1:
                self._by_printed_number.update(dict.fromkeys(_printed_numbers(step.cell), siblings))

    def poll(self, step: _ShellCall) -> None:
        process = self._polled_by(step)
        if not process:
            return
        process.add(step)
        if step.polled:
            self._by_id[step.polled] = process

    def _polled_by(self, step: _ShellCall) -> _Process | None:
        in_same_cell = self._by_cell.get(step.call.cell or 0, [])
        if step.polled is None:  # the script passes on an id that it was given
            return _only_open(in_same_cell)
        known = self._by_id.get(step.polled)
        if known and not known.is_over:
            return known
        return _only_open(self._by_printed_number.pop(step.polled, in_same_cell), unnamed=True)


def _only_open(processes: list[_Process], unnamed: bool = False) -> _Process | None:
    """The one process that may still be running. `unnamed` leaves out those whose id is known."""
    processes[:] = [process for process in processes if not process.is_over]
    found = None
    for process in processes:
        if unnamed and any(step.result.process or step.polled for step in process.steps[:2]):
            continue
        if found:
            return None
        found = process
    return found


def _printed_numbers(cell: RecordedCell) -> Iterator[str]:
    """Those that may be a process's id."""
    if "session_id" not in cell.source:
        return
    for item in cell.received:
        if '"wall_time_seconds"' in item.value[:_ENDS_OF_TEXT]:  # a whole result, whose other numbers are no ids
            yield from _NAMED_PROCESS.findall(item.value)
            continue
        yield from _NUMBER.findall(item.value[:_ENDS_OF_TEXT].partition("\n")[0])
        yield from _NUMBER.findall(item.value[-_ENDS_OF_TEXT:].rstrip().rpartition("\n")[2])


def _steps(recording: Recording) -> list[_ShellCall]:
    texts = recording.texts
    outside = [_step(call, texts, None, 1) for call in recording.of(Kind.CALL) if _is_shell(call)]
    # A record that several cells may have made stands for what was inferred from their scripts.
    recorded = {(key, step.cmd) for step in outside for key in step.call.candidates or ()}
    steps = list(outside)
    for cell in recording.cells:
        calls = cell.calls
        own = [_step(call, texts, cell, len(calls)) for call in calls if _is_shell(call)]
        if _is_polling_loop(cell, own):
            own[-1] = replace(own[-1], result=polling_loop_result(cell))
        for step in own:
            call = step.call
            if call.evidence == Evidence.RECORDED or step.is_poll or (cell.entry.key, step.cmd) not in recorded:
                steps.append(step)
    return sorted(steps, key=lambda step: step.call.order)


def _is_polling_loop(cell: RecordedCell, steps: list[_ShellCall]) -> bool:
    """Whether it only starts one command and polls that. No output tells how often, so recovery gives no results."""
    if len(steps) < 2 or len(steps) != steps[0].cell_calls or "load(" in cell.source:
        return False
    first, *polls = steps
    starts_one = not first.is_poll and not first.call.conditional
    polls_it = all(step.is_poll and step.polled is None for step in polls)
    return starts_one and polls_it and all(step.result == ShellResult() for step in steps)


def _is_shell(call: Entry) -> bool:
    return call.name in COMMAND_TOOLS


def _step(call: Entry, texts: Mapping[int, str], cell: RecordedCell | None, cell_calls: int) -> _ShellCall:
    arguments = parse_object(texts[call.body.id] if call.body else None)
    is_alone = cell_calls == 1 and not call.conditional
    result = shell_result(call, texts, cell if is_alone else None)
    record = call.as_recorded()
    if record and record is not call and record.result_is_partial and record.result:
        # The record is of the whole process, and tells more than what the call returned.
        call = record
        result = replace(shell_result(record, texts, None), process=result.process)
    polled = arguments.get("session_id", result.process) if call.name == POLLING_TOOL else None
    return _ShellCall(call, cell, cell_calls, command_line(arguments), None if polled is None else str(polled), result)


def _is_process_record(step: _ShellCall) -> bool:
    """Its result is Codex's record of the whole process, which may have outlasted the call."""
    call = step.call
    return not step.is_poll and call.evidence == Evidence.RECORDED and call.result_is_partial and bool(call.result)


def _command(steps: list[_ShellCall]) -> ShellCommand:
    first = steps[0]
    answered = [step for step in steps if not (step.is_poll and step.result.failed)]
    codes = [step.result.exit_code for step in answered if step.result.exit_code is not None]
    exit_code = codes[-1] if codes else None
    has_record = _is_process_record(first) and first.result.exit_code is not None
    parts = [first] if has_record else answered
    output = "".join(step.result.output or "" for step in parts)
    costs = [step.tokens for step in steps if step.tokens is not None]
    return ShellCommand(
        call=first.call.id,
        cell=first.call.cell,
        cells=list(dict.fromkeys(step.call.cell for step in steps if step.call.cell)),
        calls=[step.call.id for step in steps],
        cmd=first.cmd,
        outcome=_outcome(steps, exit_code, output),
        exit_code=exit_code,
        output=output,
        duration=_duration(first, parts[-1]),
        tokens=sum(costs) if costs else None,
        started_at=None if first.call.undated else first.call.at,
        output_is_exact=all(step.result.exact for step in parts),
        is_from_process_record=has_record,
    )


def _outcome(steps: list[_ShellCall], exit_code: int | None, output: str) -> CommandOutcome:
    if exit_code is not None:
        return CommandOutcome.FAILED if exit_code else CommandOutcome.SUCCEEDED
    if steps[0].result.failed:
        return CommandOutcome.FAILED
    if _was_running(steps):
        return CommandOutcome.RUNNING
    if looks_failed(steps[0].cmd, output):
        return CommandOutcome.LOOKS_FAILED
    return CommandOutcome.UNKNOWN


def _was_running(steps: list[_ShellCall]) -> bool:
    for step in reversed(steps):
        result = step.result
        refused = step.is_poll and result.failed and not _PROCESS_GONE.search(result.output or "")
        if not refused and step.call.status != Outcome.CANCELLED:  # these say nothing of the process
            return result.process is not None or step.call.status == Outcome.PENDING
    return False


def _duration(first: _ShellCall, last: _ShellCall) -> int | None:
    ended_at = last.ended_at
    has_only_its_end = first.call.untimed and first.call.evidence == Evidence.RECORDED
    if ended_at is None or first.call.undated or has_only_its_end:
        return None
    return max(ended_at - first.call.at, 0)
