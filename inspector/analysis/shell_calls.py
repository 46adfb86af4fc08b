"""What one shell call tells of its process: from its result, recorded or recovered, or from what was printed."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from inspector.timeline.json_text import parse_json, parse_object
from inspector.timeline.recording import RecordedCell
from inspector.timeline.records import Entry
from inspector.timeline.truncation import MARKER
from inspector.timeline.values import Outcome

_KILLED = -1  # what Codex records for a process that it ended itself
_SHELLS = re.compile(r"(?:.*[/\\])?(?:(?:ba|z|da)?sh|pwsh|powershell|cmd)(?:\.exe)?", re.IGNORECASE)
_PROSE_RESULT = re.compile(
    r"Exit code: (-?\d{1,10})\nWall time: (\d{1,9}(?:\.\d+)?) seconds\n"
    r"(?:Total output lines: \d+\n)?Output:\n?"
)
_WHOLE_RESULT = re.compile(r'\{\s*"chunk_id":')
_READS_OUTPUT = re.compile(r"\.output\b|[{,]\s*output\s*[,}]")
_EXIT_LABEL = re.compile(r"exit (-?\d{1,10})(?: \([A-Za-z0][\w ]*\))?")


@dataclass(frozen=True, slots=True)
class ShellResult:
    """What is known of one call's result. A field that is None is unknown."""

    output: str | None = None
    exit_code: int | None = None
    process: str | None = None  # it was still running, under this id
    seconds: float | None = None
    failed: bool = False  # it was refused, or it ran several times and one run failed
    exact: bool = False  # `output` is all that the call returned, and nothing else


def command_line(arguments: Mapping[str, Any]) -> str | None:
    """The command as the model wrote it, without the shell that was named to run it."""
    match arguments.get("cmd", arguments.get("command")):
        case str(line):
            return line
        case [str(shell), *_, "-c" | "-lc" | "-Command" | "/c", str(line)] if _SHELLS.fullmatch(shell):
            return line
        case [_, *_] as words:
            return " ".join(map(str, words))
    return None


def shell_result(call: Entry, texts: Mapping[int, str], cell: RecordedCell | None) -> ShellResult:
    """`cell` is given only if it made no other call, so that what it printed can stand in for an unknown result."""
    if call.error:
        error = texts[call.error.id]
        return _from_prose(error) or ShellResult(error, failed=True)
    result = _from_value(parse_json(texts[call.result.id])) if call.result else ShellResult()
    if result.output is None:
        result = replace(result, output=_output_fragment(call, texts))
    if cell and not call.result and result.output is None:
        result = _from_printed(cell)
    if result.exit_code == _KILLED and call.result_is_partial:
        return replace(result, exit_code=None)
    if result.exit_code is None and result.process is None:
        return _with_failure(result, call)
    return result


def _with_failure(result: ShellResult, call: Entry) -> ShellResult:
    """An importer labels a call with the failure that its script printed or threw."""
    if not call.failure:
        return replace(result, failed=call.status == Outcome.REJECTED)
    label = _EXIT_LABEL.fullmatch(call.failure)
    if label:
        return replace(result, exit_code=int(label[1]))
    return replace(result, output=result.output or call.failure, failed=True)


def _output_fragment(call: Entry, texts: Mapping[int, str]) -> str | None:
    payload = call.fragments
    fragments = parse_object(texts.get(payload.id) if payload else None)
    fragment = fragments.get("output", fragments.get(""))
    return fragment if isinstance(fragment, str) else None


def _from_value(value: Any) -> ShellResult:
    match value:
        case str(text):
            older = parse_object(text) if text.startswith('{"output"') else {}
            if "metadata" in older:
                return _from_value(older)
            return _from_prose(text) or ShellResult(text, exact=not MARKER.search(text))
        case {"output": output, "metadata": {"exit_code": code} as metadata}:
            seconds = metadata.get("duration_seconds")
            return _from_value({"output": output, "exit_code": code, "wall_time_seconds": seconds})
        case dict(fields):
            output = fields.get("output")
            code = fields.get("exit_code")
            process = fields.get("session_id")
            seconds = fields.get("wall_time_seconds")
            return ShellResult(
                output=output if isinstance(output, str) else None,
                exit_code=code if type(code) is int else None,
                process=str(process) if type(process) in (int, str) else None,
                seconds=seconds if isinstance(seconds, int | float) and 0 <= seconds < 1e9 else None,
                exact=isinstance(output, str) and not MARKER.search(output),
            )
    return ShellResult()


def _from_prose(text: str) -> ShellResult | None:
    """`shell_command` answers in prose, and rejects with the same prose if the command fails."""
    header = _PROSE_RESULT.match(text)
    if not header:
        return None
    output = text[header.end() :]
    return ShellResult(output, int(header[1]), seconds=float(header[2]), exact=not MARKER.search(output))


def polling_loop_result(cell: RecordedCell) -> ShellResult:
    """For a cell that starts one command and polls it: all that it printed of it, and how it last stood."""
    texts = [item.value for item in cell.received if _WHOLE_RESULT.match(item.value)]
    results = [_from_value(parse_object(text)) for text in texts]
    if not results or _READS_OUTPUT.search(cell.source):
        return _from_printed(cell)
    output = "".join(result.output or "" for result in results)
    return ShellResult(output, results[-1].exit_code, results[-1].process)


def _from_printed(cell: RecordedCell) -> ShellResult:
    """For a cell that is still running, or whose result has a shape that recovery does not know."""
    texts = [item.value for item in cell.received if item.kind == "text" and item.value]
    if _READS_OUTPUT.search(cell.source):  # then whatever resembles a result is the command's own text
        lines = (text if text.endswith("\n") else f"{text}\n" for text in texts)
        return ShellResult("".join(lines) if cell.answers else None)
    for text in texts:
        result = _from_value(parse_object(text)) if _WHOLE_RESULT.match(text) else _from_prose(text)
        if result:
            return result
    return _from_prose(cell.error or "") or ShellResult()
