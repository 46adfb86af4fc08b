"""A transcript of Anthropic's Messages API. Each `code_execution` is a cell, and its caller links a call to it."""

from collections.abc import Iterator
from typing import Any

from inspector.importers.batch import Warn
from inspector.importers.codex.shapes import identifier, nested, optional, records, required
from inspector.importers.json_lines import json_text
from inspector.importers.vendors.answers import closing_events
from inspector.importers.vendors.log_file import LogRecord
from inspector.timeline import events as e
from inspector.timeline.records import Kind, entry_key
from inspector.timeline.text import dump_json, well_formed
from inspector.timeline.tool_names import property_name
from inspector.timeline.values import Dialect, Outcome, Status

_CODE_TOOL = "code_execution"
_RUNNING_TOOLS = (_CODE_TOOL, "bash_code_execution", "text_editor_code_execution")
_CALLS = ("tool_use", "server_tool_use", "mcp_tool_use")
_UNNEEDED = ("thinking", "redacted_thinking")
_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")
_GAP = 10  # microseconds between events: blocks have no times
_PARTS_OF_A_BLOCK = 8


def _message(record: dict[str, Any]) -> dict[str, Any]:
    return record if "role" in record else nested(record, "message")


def runs_code(record: dict[str, Any]) -> bool:
    """Other vendors' messages have a role and content too."""
    return any(
        (block.get("type") == "server_tool_use" and block.get("name") in _RUNNING_TOOLS) or _caller(block)
        for block in records(_message(record).get("content"))
    )


def _caller(block: dict[str, Any]) -> str | None:
    caller = nested(block, "caller")
    from_code = str(caller.get("type")).startswith(_CODE_TOOL) and isinstance(caller.get("tool_id"), str)
    return well_formed(caller["tool_id"]) if from_code else None


def read_transcript(messages: list[LogRecord], began: int, warn: Warn) -> list[e.Stamped]:
    transcript = _Transcript()
    events: list[e.Stamped] = []

    def add(found: list[e.Event], position: int, number: int) -> None:
        for part, event in enumerate(found, number * _PARTS_OF_A_BLOCK):
            events.append(e.Stamped(event, began + len(events) * _GAP, position, part))

    for position, (place, record) in enumerate(messages):
        message = _message(record)
        role, content = message.get("role"), message.get("content")
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        if not isinstance(role, str) or not isinstance(blocks, list):
            warn(f"{place}: skipped, because it is no message with a role and content.")
            continue
        first = len(events)
        for number, block in enumerate(blocks):
            try:
                add(list(transcript.read(nested(block), well_formed(role), f"{position}/{number}")), position, number)
            except ValueError as error:
                warn(f"{place}: block {number + 1} is skipped, because {error}.")
        add(_usage(message, position, [stamped.event for stamped in events[first:]]), position, len(blocks))
    return events


def _usage(message: dict[str, Any], position: int, events: list[e.Event]) -> list[e.Event]:
    counts = [nested(message, "usage").get(name) or 0 for name in _TOKENS]
    if not any(counts) or not all(type(count) is int and 0 <= count < 2**40 for count in counts):
        return []
    fresh, written, cached, output = counts
    made = tuple(entry_key(Kind.CELL, event.cell) for event in events if isinstance(event, e.CellStarted))
    key = well_formed(str(message.get("id") or position))
    return [e.TokensUsed(key, fresh + written + cached, cached, output, made)]


class _Transcript:
    def __init__(self) -> None:
        self._calls_made: dict[str, int] = {}  # for each cell
        self._calls: set[str] = set()

    def read(self, block: dict[str, Any], role: str, key: str) -> Iterator[e.Event]:
        kind = identifier(block, "type")
        if kind == "text":
            if text := required(block, "text", str):
                yield e.MessageSent(key, role, text, undated=True)
        elif kind == "server_tool_use" and block.get("name") == _CODE_TOOL:
            cell, source = identifier(block, "id"), required(nested(block, "input"), "code", str)
            self._calls_made.setdefault(cell, 0)
            yield e.CellStarted(cell, source, cell, dialect=Dialect.PYTHON, undated=True)
        elif kind in _CALLS:
            yield from self._call(block)
        elif kind.endswith("tool_result"):
            yield from self._result(identifier(block, "tool_use_id"), block)
        elif kind not in _UNNEEDED:
            yield e.UnknownRecord(key, kind, json_text(block))

    def _call(self, block: dict[str, Any]) -> Iterator[e.Event]:
        key, caller, server = identifier(block, "id"), _caller(block), optional(block, "server_name", str)
        name, arguments = identifier(block, "name"), json_text(block["input"]) if "input" in block else None
        tool = property_name(f"mcp__{server}", name) if server else name
        if key in self._calls:
            return
        self._calls.add(key)
        if caller in self._calls_made:
            self._calls_made[caller] += 1
            yield e.CallStarted(caller, key, self._calls_made[caller], tool, arguments, undated=True)
        else:  # with a caller, the transcript begins after its cell did
            candidates = () if caller else None
            yield e.CallStarted(
                None, key, None, tool, arguments, direct=not caller, candidates=candidates, undated=True
            )

    def _result(self, key: str, block: dict[str, Any]) -> Iterator[e.Event]:
        content = block.get("content", "")
        if key in self._calls_made:
            yield from _cell_end(key, nested(content))
        elif key not in self._calls:
            raise ValueError("the transcript does not hold the call that it answers")
        elif str(nested(content).get("type")).endswith("_error"):
            yield e.CallEnded(key, Outcome.REJECTED, error=optional(content, "error_code", str))
        elif block.get("is_error") is True or block.get("status") == "failed":
            yield e.CallEnded(key, Outcome.REJECTED, error=_text(content) or json_text(content))
        else:
            result = json_text(content) if (text := _text(content)) is None else dump_json(text)
            running = block.get("status") == "running"
            yield e.CallEnded(key, Outcome.PENDING if running else Outcome.RESOLVED, result, partial=running)


def _text(content: object) -> str | None:
    """Nothing unless it is all text."""
    if isinstance(content, list) and all(nested(part).get("type") == "text" for part in content):
        return "\n".join(required(part, "text", str) for part in content)
    return content if isinstance(content, str) else None


def _cell_end(cell: str, outcome: dict[str, Any]) -> Iterator[e.Event]:
    if error_code := optional(outcome, "error_code", str):
        yield from closing_events(e.CellEnded(cell, Status.FAILED, error_code, fault=True), [])
        return
    code, stdout, stderr = (
        required(outcome, "return_code", int),
        optional(outcome, "stdout", str),
        optional(outcome, "stderr", str),
    )
    if "encrypted_stdout" in outcome:
        yield e.ProblemNoted(f"{cell}/encrypted", cell, "What it printed is encrypted, so only the model can read it.")
    if files := [str(file.get("file_id")) for file in records(outcome.get("content"))]:
        yield e.ProblemNoted(f"{cell}/files", cell, f"It made files that the transcript lacks: {', '.join(files)}")
    # A call that nobody answers in time ends the script, and leaves its return code at 0.
    last_line = (stderr or "").rstrip().rpartition("\n")[2]
    if code or last_line.startswith("TimeoutError"):
        ending = e.CellEnded(cell, Status.FAILED, stderr or f"It ended with return code {code}.")
        yield from closing_events(ending, [stdout or ""])
    else:
        yield from closing_events(e.CellEnded(cell, Status.COMPLETED), [stdout or "", stderr or ""])
