"""How cells and turns went, by one rule for the window, the terminal and the report."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from inspector.analysis.changes import PATCH_TOOL
from inspector.analysis.commands import CommandOutcome, ShellCommand
from inspector.analysis.time_split import TimeSplit
from inspector.analysis.turns import Turn
from inspector.timeline.records import Entry
from inspector.timeline.text import count, format_span, format_tokens
from inspector.timeline.tool_names import COMMAND_TOOLS
from inspector.timeline.values import Status, TurnEnding


class Grade(StrEnum):
    GOOD = "good"  # known to have succeeded
    UNKNOWN = "unknown"
    WARNING = "warning"
    ERROR = "error"


class Heading(NamedTuple):
    """An outcome in a few words, and how good it is."""

    text: str
    grade: Grade


# The worst is first.
_COMMAND_GRADES = {
    CommandOutcome.FAILED: Grade.ERROR,
    CommandOutcome.LOOKS_FAILED: Grade.WARNING,
    CommandOutcome.RUNNING: Grade.UNKNOWN,
    CommandOutcome.UNKNOWN: Grade.UNKNOWN,
    CommandOutcome.SUCCEEDED: Grade.GOOD,
}
_CELL_GRADES: dict[str | None, Grade] = {
    Status.FAILED: Grade.ERROR,
    Status.REJECTED: Grade.ERROR,
    Status.RUNNING: Grade.UNKNOWN,
}
_TURN_HEADINGS = {
    TurnEnding.COMPLETED: Heading("completed", Grade.UNKNOWN),  # which says nothing of the work
    TurnEnding.INTERRUPTED: Heading("interrupted", Grade.WARNING),
    TurnEnding.FAILED: Heading("failed", Grade.ERROR),
    TurnEnding.REVERTED: Heading("reverted", Grade.WARNING),
    TurnEnding.UNKNOWN: Heading("no end on record", Grade.UNKNOWN),
}


def commands_by_cell(commands: Iterable[ShellCommand]) -> dict[int, list[ShellCommand]]:
    """The commands that each cell started or polled."""
    by_cell = defaultdict(list)
    for command in commands:
        for cell in command.cells:
            by_cell[cell].append(command)
    return dict(by_cell)


def command_heading(command: ShellCommand) -> Heading:
    return Heading(command.ending, _COMMAND_GRADES[command.outcome])


def worst_command(commands: Sequence[ShellCommand]) -> ShellCommand:
    return min(commands, key=lambda command: list(_COMMAND_GRADES).index(command.outcome))


def has_known_results(cell: Entry, commands: Sequence[ShellCommand], patched: bool) -> bool:
    """Whether each of a cell's calls has a result, or is told by `commands` or by a patch that is known to apply."""
    tools = cell.calls_by_tool
    settled = sum(number for tool, number in tools.items() if tool in COMMAND_TOOLS)
    if cell.gaps or (settled and not commands):
        return False
    if patched:
        settled += tools.get(PATCH_TOOL, 0)
    return not cell.unanswered_calls or settled == sum(tools.values())


def cell_heading(cell: Entry, commands: Sequence[ShellCommand], patched: bool = False) -> Heading:
    """A script that completed is only as good as the worst of its commands and calls."""
    if cell.status != Status.COMPLETED:
        return Heading(cell.status or "unknown", _CELL_GRADES.get(cell.status, Grade.WARNING))
    worst = worst_command(commands) if commands else None
    if worst and worst.has_failed:
        return command_heading(worst)
    if cell.failed_calls:
        return Heading(f"{count(cell.failed_calls, 'call')} failed", Grade.WARNING)
    heading = command_heading(worst) if worst and not cell.gaps else Heading("completed", Grade.GOOD)
    return heading if has_known_results(cell, commands, patched) else heading._replace(grade=Grade.UNKNOWN)


def turn_heading(turn: Turn) -> Heading:
    return _TURN_HEADINGS[turn.ending]


def turn_totals(turn: Turn) -> list[str]:
    """What it cost and did. What is zero or unknown is left out."""
    totals = []
    if turn.tokens:
        totals.append(f"{format_tokens(turn.tokens.input_tokens + turn.tokens.output_tokens)} tokens")
    numbers = [
        (len(turn.cells), "cell", ""),
        (turn.failed_commands - turn.looks_failed, "failed command", ""),
        (turn.looks_failed, "command", " looking failed"),
        (turn.compactions, "compaction", ""),
        (turn.files_changed, "file", " changed"),
    ]
    return totals + [count(number, noun) + state for number, noun, state in numbers if number]


def time_in_words(time: TimeSplit) -> str:
    parts = {"model": time.model, "tools": time.tools, "waiting for the user": time.waiting}
    split = ", ".join(f"{name} {format_span(part)}" for name, part in parts.items() if part)
    return f"{format_span(time.total)}: {split}" if split else format_span(time.total)
