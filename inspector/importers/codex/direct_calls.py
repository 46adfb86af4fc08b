"""The calls that the model made itself, outside any cell."""

import re
from typing import Any

from inspector.importers.codex.nested_records import generated_image
from inspector.importers.codex.shapes import content_items, identifier, optional, remember
from inspector.importers.json_lines import json_text, parse_json
from inspector.timeline.events import CallEnded, CallStarted, Emit
from inspector.timeline.text import JsonText, dump_json, well_formed
from inspector.timeline.tool_names import property_name
from inspector.timeline.values import Outcome

_PROVIDER_CALLS = ("web_search_call", "image_generation_call")  # the provider performs them, and no output follows
CALL_TYPES = ("function_call", "custom_tool_call", "local_shell_call", "tool_search_call", *_PROVIDER_CALLS)
OUTPUT_TYPES = ("function_call_output", "custom_tool_call_output", "tool_search_output")
_SHELL_HEADER = re.compile(
    r"(?:Chunk ID: (?P<chunk_id>\w+)\n)?Wall time: (?P<wall_time_seconds>\d{1,9}(?:\.\d+)?) seconds\n"
    r"(?:Process exited with code (?P<exit_code>-?\d{1,10})\n)?"
    r"(?:Process running with session ID (?P<session_id>\d{1,10})\n)?"
    r"(?:Original token count: (?P<original_token_count>\d{1,15})\n)?Output:\n?"
)
_REFUSAL = re.compile(r"(apply_patch verification|exec_command|write_stdin) failed|failed to parse function arguments")
_NUMBERS = {"wall_time_seconds": float, "exit_code": int, "session_id": int, "original_token_count": int}


class DirectCalls:
    def __init__(self, emit: Emit) -> None:
        self._emit = emit
        self._answers: dict[str, int | None] = {}

    def knows(self, call_id: str) -> bool:
        return call_id in self._answers

    def started(self, item: dict[str, Any]) -> str:
        """Returns the call's key."""
        arguments = _arguments(item)
        if item["type"] in _PROVIDER_CALLS:
            key = well_formed(optional(item, "id", str) or f"search/{(arguments or '')[:200]}")
        else:
            key = identifier(item, "call_id")
        name = optional(item, "name", str) or item["type"].removesuffix("_call")
        tool = property_name(optional(item, "namespace", str), name)
        remember(self._answers, key, None)
        self._emit(CallStarted(None, key, None, tool, arguments, direct=True))
        if item["type"] == "web_search_call" and item.get("status") == "completed":
            self._emit(CallEnded(key, Outcome.RESOLVED, partial=True))
        elif item["type"] == "image_generation_call" and (image := generated_image(item)):
            self._emit(CallEnded(key, Outcome.RESOLVED, json_text(image)))
        return key

    def ended(self, call_id: str, item: dict[str, Any]) -> None:
        items = content_items(item.get("output"))
        if self._answers[call_id] == hash(tuple(items)):
            return
        self._answers[call_id] = hash(tuple(items))
        text = items[0].value if len(items) == 1 and items[0].kind == "text" else None
        if text is None:
            result = item["tools"] if "tools" in item else [one.to_json() for one in items]
            self._emit(CallEnded(call_id, Outcome.RESOLVED, json_text(result)))
        elif text.startswith("aborted by user"):
            self._emit(CallEnded(call_id, Outcome.CANCELLED))
        elif _REFUSAL.match(text):
            self._emit(CallEnded(call_id, Outcome.REJECTED, error=text))
        else:
            self._emit(CallEnded(call_id, Outcome.RESOLVED, dump_json(shell_result(text) or text)))


def _arguments(item: dict[str, Any]) -> JsonText | None:
    given = next((item[name] for name in ("input", "arguments", "action", "revised_prompt") if name in item), None)
    if isinstance(given, str) and "arguments" in item:
        try:
            return json_text(parse_json(given))
        except ValueError:
            pass  # the model wrote something that is not JSON
    return None if given is None else json_text(given)


def shell_result(text: str) -> dict[str, Any] | None:
    """The prose that the model gets from a command, in the shape that a script gets."""
    header = _SHELL_HEADER.match(text)
    if not header or not (header["exit_code"] or header["session_id"]):
        return None
    fields = {name: _NUMBERS.get(name, str)(value) for name, value in header.groupdict().items() if value}
    return fields | {"output": text[header.end() :]}
