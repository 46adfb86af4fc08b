"""Which failures the agent put right later, and so which one matters most."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PureWindowsPath

from inspector.analysis.commands import CommandOutcome, ShellCommand
from inspector.analysis.findings.finding import Finding, Severity
from inspector.analysis.findings.subject import ReviewedCell
from inspector.analysis.patches import file_patches
from inspector.timeline.json_text import parse_json
from inspector.timeline.records import Entry
from inspector.timeline.values import Status

_RETRY_WITHIN = 5  # cells
_INTERRUPTED = 130  # the exit code after Ctrl+C
_TOOL_NAMES = re.compile(r"\btools\.(\w+)\s*\(")
_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|<<.*""", re.DOTALL)  # a here-document takes all the rest
_SEPARATOR = re.compile(r"&&|\|\||[;|\n(){}]")
_WORD = re.compile(r"[A-Za-z][\w:.+-]*")
_WINDOWS_SUFFIX = re.compile(r"\.(?:exe|cmd|bat)$", re.IGNORECASE)
_PREFIXES = frozenset({"&", "env", "sudo", "time", "timeout", "exec", "command", "if", "then", "else", "do", "!"})
_RUNNERS = frozenset({"run", "exec"})  # the word after one of these says what is run
_EVERYDAY = """[ [[ awk cat cd cmp cut diff done echo exit export false fi file find for grep head jq ls nl printf ps
    pwd rg sed set sleep sort stat tail tee test tr true type uniq wc which while
    dir findstr ForEach-Object Format-List Format-Table Get-ChildItem Get-Command Get-Content Get-Item Measure-Object
    Select-Object Select-String Set-Location Sort-Object Start-Sleep Test-Path Where-Object Write-Host Write-Output"""
_GIT_QUERIES = "blame branch cat-file check-ref-format diff grep log ls-files ls-tree merge-base rev-parse show status"
_ONLY_LOOKING = frozenset([*_EVERYDAY.split(), *(f"git {query}" for query in _GIT_QUERIES.split())])
_FIRST_KINDS = ("secret-flow", "unseen-flow", "turn-failed")


def actions_of(line: str) -> set[str]:
    """What a command line does, such as "cargo test". What only looks around is left out: it fails harmlessly."""
    actions = set()
    for part in _SEPARATOR.split(_QUOTED.sub(" ", line[:4000])):
        words = [word for word in part.split() if "=" not in word and word not in _PREFIXES and not word[0].isdigit()]
        if not words:
            continue
        program = _WINDOWS_SUFFIX.sub("", PureWindowsPath(words[0]).name)
        later = [word for word in words[1:] if _WORD.fullmatch(word)]
        named = later[:2] if later and later[0] in _RUNNERS else later[:1]
        action = " ".join([program, *named])
        if _WORD.fullmatch(program) and program not in _ONLY_LOOKING and action not in _ONLY_LOOKING:
            actions.add(action)
    return actions


class Resolution:
    """Tells whether the agent later did what a failed cell or command had tried. This is always an inference."""

    def __init__(self, subjects: list[ReviewedCell], commands: Sequence[ShellCommand]) -> None:
        self._subjects = subjects
        self._commands = commands
        self._cell_places = {subject.entry.id: place for place, subject in enumerate(subjects)}
        self._command_places = {command.call: place for place, command in enumerate(commands)}
        # The last command that went well, and the cells that did, for each thing that was tried.
        self._last_run: dict[str, int] = {}
        self._cells_by_goal: defaultdict[str, list[int]] = defaultdict(list)
        if any(command.has_failed for command in commands):
            for place, command in enumerate(commands):
                if command.outcome in (CommandOutcome.SUCCEEDED, CommandOutcome.UNKNOWN):
                    self._last_run.update(dict.fromkeys(_goals_of_command(command), place))
        if any(subject.entry.status != Status.COMPLETED for subject in subjects):
            for place, subject in enumerate(subjects):
                for goal in _goals_reached(subject):
                    self._cells_by_goal[goal].append(place)

    def mark(self, finding: Finding) -> Finding:
        if finding.kind == "cell-failed" and self._cell_is_put_right(finding):
            return replace(finding, resolved=True)
        if finding.kind == "repeated-failure" and finding.call and self._command_is_put_right(finding.call):
            return replace(finding, resolved=True)
        return finding

    def what_mattered(self, findings: Sequence[Finding]) -> int | None:
        """The entry that a session should open on. None if nothing went wrong for good."""
        left = [finding for finding in findings if not (finding.resolved or finding.is_dismissed)]
        errors = [finding for finding in left if finding.severity == Severity.ERROR]
        candidates = [finding for kind in _FIRST_KINDS for finding in errors if finding.kind == kind]
        candidates += errors
        candidates += [finding for finding in left if finding.kind == "repeated-failure"]
        if candidates:
            first = candidates[0]
            return first.cell if first.kind == "cell-failed" else first.entry
        for command in reversed(self._commands):
            if _is_real_failure(command) and not self._was_dealt_with(command, findings):
                return command.cell or command.call
        return None

    def _was_dealt_with(self, command: ShellCommand, findings: Sequence[Finding]) -> bool:
        """An agent that misses a program takes another, so all that can be asked is that it went on."""
        if self._command_is_put_right(command.call):
            return True
        missed = any(finding.kind == "missing-command" and finding.call == command.call for finding in findings)
        return missed and max(self._last_run.values(), default=-1) > self._command_places[command.call]

    def _command_is_put_right(self, call: int) -> bool:
        place = self._command_places[call]
        return all(self._last_run.get(goal, -1) > place for goal in _goals_of_command(self._commands[place]))

    def _cell_is_put_right(self, finding: Finding) -> bool:
        if finding.call in self._command_places:
            return self._command_is_put_right(finding.call or 0)
        place = self._cell_places[finding.cell or 0]
        subject = self._subjects[place]
        cause = next((call for call in subject.calls if call.id == finding.call), None)
        if cause and cause.name != "write_stdin":  # a process that has ended cannot be polled again
            return any(self._next_cell(goal, place) is not None for goal in _goals_of_call(subject, cause))
        tools = set() if cause else set(_TOOL_NAMES.findall(subject.source))
        retries = [self._next_cell(goal, place) for goal in tools or {""}]
        return all(retry is not None and retry - place <= _RETRY_WITHIN for retry in retries)

    def _next_cell(self, goal: str, after: int) -> int | None:
        places = self._cells_by_goal.get(goal, [])
        index = bisect_right(places, after)
        return places[index] if index < len(places) else None


def _is_real_failure(command: ShellCommand) -> bool:
    """It did more than look around, and was neither stopped on purpose nor expected to fail."""
    was_stopped = command.exit_code == _INTERRUPTED or command.output.rstrip().endswith("^C")
    was_expected = command.outcome == CommandOutcome.LOOKS_FAILED and "|| true" in (command.cmd or "")
    return command.has_failed and not was_stopped and not was_expected and bool(actions_of(command.cmd or ""))


def _goals_of_command(command: ShellCommand) -> set[str]:
    line = command.cmd or ""
    return actions_of(line) or {" ".join(line.split())}


def _goals_of_call(subject: ReviewedCell, call: Entry) -> list[str]:
    """For a patch, its files. For any other call, its tool."""
    if call.name != "apply_patch":
        return [call.name]
    patches = file_patches(parse_json(subject.cell.text(call.body)))
    return [f"patch {PureWindowsPath(patch.path).name}" for patch in patches] or [call.name]


def _goals_reached(subject: ReviewedCell) -> Iterator[str]:
    if subject.entry.status != Status.COMPLETED:
        return
    yield ""  # any script at all
    for call in subject.calls:
        if not call.error:
            yield call.name
            yield from _goals_of_call(subject, call)
