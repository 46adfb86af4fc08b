"""Commands that outlasted their call, and whose exit code only Codex's later record of the process has."""

from collections.abc import Iterator, Sequence

from inspector.analysis.commands import ShellCommand
from inspector.analysis.findings.failures import exit_code_hidden, shows_failure
from inspector.analysis.findings.finding import Finding
from inspector.analysis.findings.subject import ReviewedCell


def hidden_late_failure(commands: Sequence[ShellCommand], subjects: list[ReviewedCell]) -> Iterator[Finding]:
    """Neither the cell that started it nor any that polled it showed the failure."""
    cells = {subject.entry.id: subject for subject in subjects}
    for command in commands:
        if not (command.is_from_process_record and command.exit_code and command.cell):
            continue
        its_cells = [cells[cell] for cell in command.cells]
        if not its_cells[-1].ran_to_its_end:
            continue
        if not any(shows_failure(subject, command.exit_code, command.output) for subject in its_cells):
            first = cells[command.cell]
            call = next(call for call in first.calls if call.id == command.call)
            yield exit_code_hidden(first, call, command.exit_code)
