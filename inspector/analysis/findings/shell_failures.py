"""Commands that failed in a way that the user can prevent: a missing program, or the same failure again and again."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from inspector.analysis.commands import CommandOutcome, ShellCommand
from inspector.analysis.findings.finding import Finding, Severity
from inspector.analysis.findings.markup import as_code
from inspector.analysis.findings.subject import ReviewedCell
from inspector.timeline.text import one_line

LEAST_REPEATS = 3

_PROGRAM = r"(\w[\w.+-]{0,59})"
_SHELL = r"(?:\S{0,60}/)?-?(?:(?:ba|z|da|k|a)?sh|\(eval\)|[\w.-]{1,60}\.sh)"
_NOT_FOUND = re.compile(
    "|".join(
        [
            rf"(?<!\S){_SHELL}:(?:\d+:)? command not found: {_PROGRAM}\s*$",
            rf"(?<!\S){_SHELL}: (?:(?:line )?\d+: )?(?:exec: )?{_PROGRAM}: (?:command )?not found\s*$",
            rf"^(?:/usr/bin/)?(?:env|xargs): [‘']?{_PROGRAM}[’']?: No such file or directory",
            rf"^fish: Unknown command: {_PROGRAM}",
            rf"(?:^|The term )'{_PROGRAM}' is\s+not\s+recognized\s",
            r"^(Python) was not found; run without arguments",  # Windows's stand-in, which offers to install it
        ]
    ),
    re.MULTILINE,
)
_HINTS = ("not found", "No such file", "Unknown command", "recognized")
_NOT_FOUND_CODES = (127, 9009)  # of a Unix shell, and of cmd.exe
_READ_AT_EACH_END = 20_000  # characters


def missing_command(commands: Sequence[ShellCommand], subjects: list[ReviewedCell]) -> Iterator[Finding]:
    """One for each command and program."""
    cells = {subject.entry.id: subject for subject in subjects}
    said: set[tuple[int, str]] = set()
    for command in commands:
        for program in _missing_programs(command, cells.get(command.cell or 0)):
            place = (command.cell or command.call, program)
            if command.output or place not in said:
                said.add(place)
                yield _missing(command, program)


def _missing(command: ShellCommand, program: str) -> Finding:
    message = f"{as_code(program)} is not installed, or is not on the PATH."
    if command.cmd:
        message += f" {as_code(one_line(command.cmd, 60))} needed it."
    advice = f"Install {as_code(program)}, or say in AGENTS.md what to use in its place."
    inferred = command.exit_code not in _NOT_FOUND_CODES
    return _finding("missing-command", command, message, advice, program, inferred=inferred)


def _missing_programs(command: ShellCommand, subject: ReviewedCell | None) -> list[str]:
    """A log that a command only prints may hold the same words, so it must name the program, or have failed."""
    line = command.cmd or ""
    if "not found" in line:  # it searches for the words
        return []
    output = command.output
    if not output and subject and len(subject.calls) > 1:  # the outputs of its calls could not be told apart
        output = subject.shown
    if not any(hint in output for hint in _HINTS):
        return []
    if len(output) > 2 * _READ_AT_EACH_END:
        output = f"{output[:_READ_AT_EACH_END]}\n{output[-_READ_AT_EACH_END:]}"
    programs = dict.fromkeys(match[match.lastindex or 0] for match in _NOT_FOUND.finditer(output))
    if command.has_failed and command.output:
        return list(programs)
    return [program for program in programs if re.search(rf"(?<![\w./-]){re.escape(program)}(?![\w./-])", line)]


def repeated_failure(commands: Sequence[ShellCommand]) -> Iterator[Finding]:
    """One for each stretch in which every run of one command line failed, on its last run."""
    for runs in failing_stretches(commands):
        last = runs[-1]
        line = one_line(last.cmd or "", 80)
        is_certain = all(run.outcome == CommandOutcome.FAILED for run in runs)
        verb = "failed" if is_certain else "seems to have failed"
        message = f"{as_code(line)} {verb} {len(runs):,} times in a row."
        advice = "Read its first failure. If the command or the environment is at fault, say in AGENTS.md what works."
        yield _finding("repeated-failure", last, message, advice, line, inferred=not is_certain, earlier=runs[:-1])


def failing_stretches(commands: Sequence[ShellCommand]) -> list[list[ShellCommand]]:
    stretches: list[list[ShellCommand]] = []
    failing: defaultdict[str, list[ShellCommand]] = defaultdict(list)
    for command in commands:
        line = " ".join((command.cmd or "").split())
        if line and command.has_failed:
            failing[line].append(command)
            if len(failing[line]) == LEAST_REPEATS:
                stretches.append(failing[line])  # which goes on growing
        elif command.outcome != CommandOutcome.RUNNING:
            failing.pop(line, None)
    return stretches


def _finding(
    kind: str,
    command: ShellCommand,
    message: str,
    advice: str,
    subject: str,
    inferred: bool,
    earlier: Sequence[ShellCommand] = (),
) -> Finding:
    runs = [*earlier, command]
    return Finding(
        kind=kind,
        severity=Severity.WARNING,
        cell=command.cell,
        call=command.call,
        entry=command.call,
        message=message,
        advice=advice,
        inferred=inferred,
        subject=subject,
        times=len(runs),
        rows=tuple(row for run in runs for row in run.cells or [run.call]),
        place=None if command.cell else "Outside a cell",
    )
