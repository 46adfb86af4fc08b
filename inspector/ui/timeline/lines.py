"""What each row of the timeline says: its words, and the sign for how it ended."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from inspector.analysis.commands import CommandOutcome, ShellCommand
from inspector.analysis.outcomes import has_known_results, worst_command
from inspector.analysis.turns import Turn
from inspector.timeline.records import Entry, Kind
from inspector.timeline.rows import Row, Tone, recovery_mark, row_of
from inspector.timeline.text import count, format_span, one_line
from inspector.timeline.tool_names import COMMAND_TOOLS
from inspector.timeline.values import Evidence, Notice, Outcome, Status, TurnEnding


class Sign(Enum):
    """An icon and its colour. Each has a shape of its own, and a row says the same in words."""

    SUCCEEDED = "pass", "good"
    FAILED = "error", "error"
    LOOKS_FAILED = "warning", "warning"
    REFUSED = "circle-slash", "error"
    UNKNOWN = "question", "muted"
    RUNNING = "play-circle", "accent"
    LEFT_RUNNING = "ellipsis", "muted"
    STOPPED = "stop-circle", "warning"
    POLL = "sync", "muted"
    PROMPT = "account", "muted"
    MESSAGE = "comment", "muted"
    ANSWER = "comment", "accent"
    REASONING = "lightbulb", "muted"
    COMPACTION = "fold", "store"
    REVERTED = "discard", "warning"
    GOAL = "target", "accent"
    RESTART = "debug-restart", "muted"


class LineStyle(Enum):
    ROW = auto()
    HEADING = auto()
    ANSWER = auto()  # one line of a block of formatted text
    HINT = auto()  # under the heading of a folded turn that still shows one row


@dataclass(frozen=True, slots=True)
class TimelineLine:
    """One row, ready to draw."""

    entry: Entry  # for a command with polls, it has their totals
    row: Row
    top: int  # in the layout; for a child, its cell
    sign: Sign | None = None
    style: LineStyle = LineStyle.ROW
    marks: tuple[str, ...] = ()  # how it is known, if not from the record
    turn: Turn | None = None  # of a heading, once the digest has it
    failures: tuple[str, Sign] | None = None  # of a heading: how many of its commands failed
    part: int = 0  # how many rows of its block lie above it

    @property
    def text(self) -> str:
        """All that its first column says, for a screen reader or a tooltip."""
        if self.part and self.style == LineStyle.ANSWER:
            return ""
        failures = self.failures[0] if self.failures else ""
        return "  ".join(filter(None, [*self.row[:4], failures, self.files, *self.marks, self.entry.verdict_reason]))

    @property
    def files(self) -> str:
        """Of a heading."""
        return f"{count(self.turn.files_changed, 'file')} changed" if self.turn and self.turn.files_changed else ""


_COMMANDS = {
    CommandOutcome.FAILED: (Sign.FAILED, Tone.ERROR),
    CommandOutcome.LOOKS_FAILED: (Sign.LOOKS_FAILED, Tone.WARNING),
    CommandOutcome.RUNNING: (Sign.LEFT_RUNNING, Tone.PLAIN),
    CommandOutcome.UNKNOWN: (Sign.UNKNOWN, Tone.PLAIN),
    CommandOutcome.SUCCEEDED: (Sign.SUCCEEDED, Tone.PLAIN),
}
_CELL_SIGNS: dict[str | None, Sign] = {
    Status.FAILED: Sign.FAILED,
    Status.REJECTED: Sign.REFUSED,
    Status.RUNNING: Sign.RUNNING,
    Status.TERMINATED: Sign.STOPPED,
    Status.ABORTED: Sign.STOPPED,
}
_TURN_SIGNS: dict[str | None, Sign] = {
    TurnEnding.FAILED: Sign.FAILED,
    TurnEnding.INTERRUPTED: Sign.STOPPED,
    TurnEnding.REVERTED: Sign.REVERTED,
}
_NOTICE_SIGNS: dict[str, Sign] = {
    Notice.INTERRUPT: Sign.STOPPED,
    Notice.ERROR: Sign.FAILED,
    Notice.COMPACTION: Sign.COMPACTION,
    Notice.REVERT: Sign.REVERTED,
    Notice.GOAL: Sign.GOAL,
    Notice.REASONING: Sign.REASONING,
}
_KIND_SIGNS = {Kind.PROBLEM: Sign.FAILED, Kind.RESTART: Sign.RESTART, Kind.MESSAGE: Sign.MESSAGE}
_SEPARATOR = " · "


def heading_line(first: Entry, prompt: Entry | None, turn: Turn | None, failed: Sequence[ShellCommand]) -> TimelineLine:
    """Its note tells how the turn ended if that was not as usual, and else which command failed last."""
    ending = first.status if first.kind == Kind.TURN else None
    note = ""
    tone = Tone.PLAIN
    if ending in _TURN_SIGNS:
        said = row_of(first)
        note = f"{said.note}: {first.failure}" if first.failure else said.note
        tone = said.tone
    elif failed:
        note = f"last failure ({failed[-1].ending}): $ {one_line(failed[-1].cmd or '?')}"
    row = Row("turn", "", prompt.label if prompt else "(no prompt on record)", note, tone)
    sign = _TURN_SIGNS.get(ending, Sign.PROMPT)
    return TimelineLine(prompt or first, row, first.id, sign, LineStyle.HEADING, turn=turn, failures=_tally(failed))


def _tally(failed: Sequence[ShellCommand]) -> tuple[str, Sign] | None:
    """Commands that only look failed are counted apart."""
    known = sum(command.outcome == CommandOutcome.FAILED for command in failed)
    seeming = len(failed) - known
    looks = "looks failed" if seeming == 1 else "look failed"
    if known and seeming:
        return f"{known:,} failed, {seeming:,} {looks}", Sign.FAILED
    if seeming:
        return f"{count(seeming, 'command')} {looks}", Sign.LOOKS_FAILED
    return (f"{count(known, 'command')} failed", Sign.FAILED) if known else None


def cell_line(cell: Entry, commands: Sequence[ShellCommand], patched: bool, recovered: Collection[int]) -> TimelineLine:
    """`patched` says that a patch of it is known to have applied. `recovered` has calls with a recovered exit code."""
    row = row_of(cell)
    sign = _cell_sign(cell, commands, patched)
    if commands and cell.status == Status.COMPLETED:
        said, tone = _commands_note(commands, recovered, cell.duration)
        failed = sum(command.has_failed for command in commands)
        others = cell.failed_calls - failed
        notes = [
            said,
            count(cell.waits, "wait") if cell.waits else "",
            f"{count(others, 'call')} failed" if others > 0 else "",
            "output cut" if cell.truncations else "",
        ]
        row = row._replace(note=_SEPARATOR.join(filter(None, notes)), tone=tone)
    elif commands and row.note.startswith(f"Exit code: {commands[-1].exit_code} "):  # shell_command's rejection
        row = row._replace(note=commands[-1].ending)
    elif sign == Sign.UNKNOWN and not row.note:
        row = row._replace(note="result unknown", tone=Tone.PLAIN)
    return TimelineLine(cell, row, cell.id, sign, marks=_marks(cell))


def poll_line(cell: Entry, ended: ShellCommand | None) -> TimelineLine:
    """A cell that only polls, or a run of them. `ended` is the command whose last poll it is."""
    row = row_of(cell)
    if cell.status != Status.COMPLETED:
        return TimelineLine(cell, row, cell.id, _CELL_SIGNS.get(cell.status, Sign.UNKNOWN))
    if ended and ended.exit_code is not None:
        sign, tone = _COMMANDS[ended.outcome]
        return TimelineLine(cell, row._replace(note=ended.ending, tone=tone), cell.id, sign)
    return TimelineLine(cell, row, cell.id, Sign.LOOKS_FAILED if cell.failed_calls else Sign.POLL)


def call_line(call: Entry, command: ShellCommand | None) -> TimelineLine:
    """A call that started a command tells how the command ended."""
    row = row_of(call)
    sign = _call_sign(call)
    if command and command.call == call.id and call.status not in (Outcome.PENDING, Outcome.REJECTED):
        sign, tone = _COMMANDS[command.outcome]
        notes = [_commands_note([command], ())[0]]
        if call.candidates is not None:
            notes.append(row.note.rpartition("; ")[2])
        if command.outcome != CommandOutcome.FAILED or command.exit_code is not None:  # else it says why it failed
            row = row._replace(note=_SEPARATOR.join(notes), tone=tone)
    return TimelineLine(call, row, call.cell or call.id, sign, marks=_marks(call))


def plain_line(entry: Entry) -> TimelineLine:
    sign = _NOTICE_SIGNS.get(entry.name) if entry.kind == Kind.NOTICE else _KIND_SIGNS.get(entry.kind)
    return TimelineLine(entry, row_of(entry), entry.cell or entry.id, sign, marks=_marks(entry))


def _marks(entry: Entry) -> tuple[str, ...]:
    evidence = "" if entry.evidence == Evidence.RECORDED else str(entry.evidence)
    return tuple(filter(None, [evidence, "recovered" if recovery_mark(entry) else ""]))


def _commands_note(
    commands: Sequence[ShellCommand], recovered: Collection[int], row_time: int | None = None
) -> tuple[str, Tone]:
    """Such as `exit 101 · 14 polls · 3 min`. Of several commands it tells the gravest outcome.

    `row_time` stands in where the commands have no duration of their own.
    """
    gravest = worst_command(commands)
    ending = gravest.ending
    if gravest.exit_code is not None and any(call in recovered for call in gravest.calls):
        ending += " (recovered)"
    alike = sum(command.ending == gravest.ending for command in commands)
    if alike < len(commands):
        ending = f"{alike} of {len(commands)}: {ending}"
    parts = [ending]
    polls = sum(command.polls for command in commands)
    if polls:
        parts.append(count(polls, "poll"))
        longest = max(command.duration or 0 for command in commands) or row_time
        parts += [format_span(longest)] if longest else []
    return _SEPARATOR.join(parts), _COMMANDS[gravest.outcome][1]


def _cell_sign(cell: Entry, commands: Sequence[ShellCommand], patched: bool) -> Sign:
    """A tick needs the script to have completed, and every call to be known to have succeeded."""
    if cell.status != Status.COMPLETED:
        return _CELL_SIGNS.get(cell.status, Sign.UNKNOWN)
    sign = _COMMANDS[worst_command(commands).outcome][0] if commands else Sign.SUCCEEDED
    if cell.failed_calls and sign != Sign.FAILED:
        return Sign.LOOKS_FAILED
    if sign != Sign.SUCCEEDED:
        return sign
    return Sign.SUCCEEDED if has_known_results(cell, commands, patched) else Sign.UNKNOWN


def _call_sign(call: Entry) -> Sign:
    if call.failure is not None or call.status == Outcome.REJECTED:
        return Sign.FAILED
    if call.status == Outcome.PENDING:
        return Sign.RUNNING
    if call.poll:
        return Sign.POLL
    is_known = call.status == Outcome.RESOLVED and call.result and call.name not in COMMAND_TOOLS
    return Sign.SUCCEEDED if is_known else Sign.UNKNOWN
