"""What a script kept from the model about its commands, and the polling of them."""

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from inspector.analysis.commands import ShellCommand
from inspector.analysis.costs import LEAST_POLLS, only_polls
from inspector.analysis.findings.finding import Finding, Severity
from inspector.analysis.findings.subject import ReviewedCell, named
from inspector.timeline.json_text import parse_object
from inspector.timeline.records import Entry, Kind
from inspector.timeline.text import count
from inspector.timeline.tool_names import EXEC_TOOLS
from inspector.timeline.values import Outcome, Status

_WHOLE_RESULT = re.compile("exit_code|chunk_id|wall_time_seconds")
_WALL_TIME = re.compile(r"Wall time (\d+\.?\d*) seconds")
_DEFAULT_YIELD_MS = 10_000
_LONGEST_YIELD_MS = 30_000
_SHORTEST_TELLING_YIELD_MS = 5000  # many commands take a shorter time by chance
_SLACK_MS = 1500
_AT_ONCE_SECONDS = 0.1


def exit_codes_dropped(subjects: list[ReviewedCell], commands: Sequence[ShellCommand]) -> Iterator[Finding]:
    told_later = {call for command in commands if command.exit_code is not None for call in command.calls}
    for subject in subjects:
        yield from exit_code_dropped(subject, told_later)


def exit_code_dropped(subject: ReviewedCell, told_later: Container[int] = ()) -> Iterator[Finding]:
    """`told_later` has the calls whose command's exit code another call or record gives."""
    unknown = [call for call in subject.calls if call.id not in told_later and _exit_code_is_unknown(subject, call)]
    if not unknown or subject.entry.status != Status.COMPLETED:
        return
    if "exit_code" in subject.source or _WHOLE_RESULT.search(subject.shown):
        return
    what = named(unknown[0])
    if len(unknown) > 1:
        what += f" or {count(len(unknown) - 1, 'other call')}"
    message = f"The script does not print the exit code of {what}, and no record says what it was."
    advice = "Print the whole result, or `exit_code` beside `output`."
    yield subject.finding("exit-code-dropped", Severity.NOTE, unknown[0], message, advice, inferred=True)


def _exit_code_is_unknown(subject: ReviewedCell, call: Entry) -> bool:
    if call.name not in EXEC_TOOLS or call.error or call.status == Outcome.CANCELLED:
        return False
    if call.result and not _is_only_recovered_output(subject, call):
        return False
    return "$?" not in (subject.cell.text(call.body) or "")


def _is_only_recovered_output(subject: ReviewedCell, call: Entry) -> bool:
    """To have worked out a command's output tells nothing of how it ended."""
    known = parse_object(subject.cell.text(call.result))
    return bool(call.recovered) and call.result_is_partial and not known.keys() & {"exit_code", "session_id"}


def process_lost(subjects: list[ReviewedCell]) -> Iterator[Finding]:
    # A later poll proves that the id was not lost, though only the store may have carried it.
    polled = {
        str(subject.arguments(call).get("session_id")): call.at
        for subject in subjects
        for call in subject.calls
        if call.name == "write_stdin"
    }
    for subject in subjects:
        if subject.ran_to_its_end:
            yield from _lost_by_cell(subject, polled)


def _lost_by_cell(subject: ReviewedCell, polled: dict[str, int]) -> Iterator[Finding]:
    advice = "Print `session_id` whenever the result has one, so that the model can poll the process or stop it."
    commands = [call for call in subject.calls if call.name == "exec_command"]
    for call in commands:
        process = subject.result(call).get("session_id")
        if not isinstance(process, int) or polled.get(str(process), 0) > call.at:
            continue
        if not re.search(rf"\b{process}\b", subject.shown):
            message = f"{named(call)} was still running as process {process}, and the model did not get that id."
            yield subject.finding("process-lost", Severity.WARNING, call, message, advice)
    if outlasted := _outlasted_its_wait(subject, commands):
        message = (
            f"{named(outlasted)} seems to have been running still, as the cell took all of its"
            f" {_wait_ms(subject, outlasted) / 1000:g} s wait. The script does not print `session_id`."
        )
        yield subject.finding("process-lost", Severity.WARNING, outlasted, message, advice, inferred=True)


def _outlasted_its_wait(subject: ReviewedCell, commands: list[Entry]) -> Entry | None:
    """The command with no result on record whose wait is just as long as the cell ran, if its id was not printed."""
    if not commands or subject.entry.status != Status.COMPLETED:
        return None
    if "session_id" in subject.source or _WHOLE_RESULT.search(subject.shown):
        return None
    if "sandbox_permissions" in subject.source:  # the user's answer takes any time
        return None
    ran = _running_ms(subject)
    if ran is None:
        return None
    waits = [(call, _wait_ms(subject, call)) for call in commands]
    suspects = [call for call, wait in waits if _SHORTEST_TELLING_YIELD_MS <= wait <= ran <= wait + _SLACK_MS]
    if len(suspects) != 1:
        return None
    call = suspects[0]
    is_on_record = (call.result or call.error) and not call.result_is_partial
    return None if is_on_record else call


def _running_ms(subject: ReviewedCell) -> float | None:
    """How long the cell ran, if that is known.

    A `wait` that is answered at once shows that the cell had ended earlier, while the model was thinking.
    """
    answers = subject.cell.answers
    wall_time = _WALL_TIME.search(answers[-1].header or "") if len(answers) > 1 else None
    if subject.entry.duration is None or (wall_time and float(wall_time[1]) <= _AT_ONCE_SECONDS):
        return None
    return subject.entry.duration / 1000


def _wait_ms(subject: ReviewedCell, call: Entry) -> float:
    wait = subject.number_argument(call, "yield_time_ms")
    return _DEFAULT_YIELD_MS if wait is None else min(wait, _LONGEST_YIELD_MS)


class _ExecOrWait(NamedTuple):
    """One `exec` or `wait` of the model."""

    subject: ReviewedCell
    entry: Entry
    only_polls: bool


def polling(subjects: list[ReviewedCell]) -> Iterator[Finding]:
    turns = []
    for subject in subjects:
        turns.append(_ExecOrWait(subject, subject.entry, only_polls(subject.cell)))
        turns += [_ExecOrWait(subject, answer, True) for answer in subject.cell.answers if answer.name == "wait"]
    turns.sort(key=lambda turn: turn.entry.at)
    for is_polling, group in groupby(turns, key=lambda turn: turn.only_polls):
        run = list(group)
        if is_polling and len(run) >= LEAST_POLLS:
            yield _polling_run(run)


def _polling_run(run: list[_ExecOrWait]) -> Finding:
    cells = [turn.entry for turn in run if turn.entry.kind == Kind.CELL]
    numbers = {"cell": len(cells), "wait": len(run) - len(cells)}
    what = " and ".join(count(number, noun) for noun, number in numbers.items() if number)
    message = f"{what} in a row only polled, each for a turn of the model."
    tokens = sum(cell.tokens or 0 for cell in cells)
    if tokens:
        message += f" Those cells cost {tokens:,.0f} tokens."
    advice = "Raise `yield_time_ms`, or poll in a loop inside one script and print only the end."
    finding = run[0].subject.finding("polling", Severity.WARNING, run[0].entry, message, advice)
    return replace(finding, times=len(run))


def stray_wait(subject: ReviewedCell) -> Iterator[Finding]:
    if strays := [answer for answer in subject.cell.of(Kind.ANSWER) if answer.stray]:
        message = f"The model made {count(len(strays), 'wait')} for this cell after its last answer."
        advice = "Wait only while the header says that the script is running."
        yield subject.finding("stray-wait", Severity.NOTE, strays[0], message, advice)
