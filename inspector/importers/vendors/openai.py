"""Responses or items of OpenAI's Responses API. Each `program` is a cell, and its caller links a call to it."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from inspector.importers.batch import Warn
from inspector.importers.codex.shapes import content_items, identifier, nested, records, required, whole_number, word
from inspector.importers.json_lines import json_text, parse_json
from inspector.importers.vendors.answers import closing_events
from inspector.importers.vendors.log_file import LogRecord
from inspector.timeline import events as e
from inspector.timeline.records import Kind, entry_key
from inspector.timeline.text import JsonText, dump_json, well_formed
from inspector.timeline.tool_names import property_name
from inspector.timeline.values import Outcome, Status

_CALLS = ("function_call", "custom_tool_call", "mcp_call")
_RESULTS = ("function_call_output", "custom_tool_call_output")
_UNNEEDED = ("reasoning", "item_reference")
_GAP = 10  # microseconds between events: items have no times
_LATEST = 10**11  # seconds
_PARTS_OF_AN_ITEM = 8


def _items(record: dict[str, Any]) -> list[dict[str, Any]]:
    """Of a request, of a response, or the one that the record is."""
    if "type" in record or "role" in record:
        return [record]
    prompt = record.get("input")
    asked = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else records(prompt)
    return asked + records(record.get("output"))


def _program_of(item: dict[str, Any]) -> str | None:
    """The program that an item is, ends or was made by."""
    caller = nested(item, "caller")
    if item.get("type") in ("program", "program_output"):
        return word(item.get("call_id"))
    return word(caller.get("caller_id")) if caller.get("type") == "program" else None


def has_program(record: dict[str, Any]) -> bool:
    return any(map(_program_of, _items(record)))


def first_program(log: list[LogRecord]) -> str | None:
    """Each response to a program names it, so responses that were saved one a file come together."""
    return next((program for _, record in log for program in map(_program_of, _items(record)) if program), None)


def read_responses(log: list[LogRecord], began: int, warn: Warn) -> list[e.Stamped]:
    """`began` is the time to use if no response has one."""
    conversation = _Conversation(log)
    events: list[e.Stamped] = []
    at = next(filter(None, (_created_at(record) for _, record in log)), began)

    def add(found: list[e.Event], position: int, number: int) -> None:
        nonlocal at
        for part, event in enumerate(found, number * _PARTS_OF_AN_ITEM):
            at += _GAP
            events.append(e.Stamped(event, at, position, part))

    for position, (place, record) in enumerate(log):
        at = max(at, _created_at(record))
        items = _items(record)
        is_request = "input" in record and "type" not in record
        if not items and "output" not in record and not is_request:
            warn(f"{place}: skipped, because it is no request, response or item.")
        first = len(events)
        for number, item in enumerate(items):
            if is_request and conversation.is_resent(items, number):
                continue
            try:
                add(list(conversation.read(item, f"{position}/{number}")), position, number)
            except ValueError as error:
                what = "" if item is record else f"item {number + 1} is "
                warn(f"{place}: {what}skipped, because {error}.")
        add(_usage(record, position, [stamped.event for stamped in events[first:]]), position, len(items))
    return events


def _created_at(record: dict[str, Any]) -> int:
    seconds = record.get("created_at")
    return int(seconds * 10**6) if isinstance(seconds, int | float) and 0 < seconds < _LATEST else 0


def _usage(response: dict[str, Any], position: int, events: list[e.Event]) -> list[e.Event]:
    usage = nested(response, "usage")
    input_tokens = whole_number(usage.get("input_tokens")) or 0
    output_tokens = whole_number(usage.get("output_tokens")) or 0
    cached = whole_number(nested(usage, "input_tokens_details").get("cached_tokens")) or 0
    if not input_tokens and not output_tokens:  # the program went on, and the model did not run
        return []
    made = tuple(entry_key(Kind.CELL, event.cell) for event in events if isinstance(event, e.CellStarted))
    return [e.TokensUsed(well_formed(str(response.get("id") or position)), input_tokens, cached, output_tokens, made)]


class _Conversation:
    """Turns items into events. A request repeats earlier items, which count once."""

    def __init__(self, log: list[LogRecord]) -> None:
        tools = [tool for _, record in log for tool in records(record.get("tools"))]
        self._without_schema = {str(tool.get("name")) for tool in tools if not tool.get("output_schema")}
        self._calls_made: dict[str, int] = {}  # for each cell
        self._tools: dict[str, str] = {}  # of each call
        self._seen: set[tuple[str, str]] = set()
        self._said: set[tuple[object, str]] = set()

    def is_resent(self, items: list[dict[str, Any]], number: int) -> bool:
        """A message in a request has no id. Unless it is the last item, the same words are the same message."""
        item = items[number]
        return number < len(items) - 1 and (word(item.get("role")), _text(item.get("content"))) in self._said

    def read(self, item: dict[str, Any], place: str) -> Iterator[e.Event]:
        kind = identifier(item, "type") if "type" in item else "message"
        key = well_formed(word(item.get("call_id")) or word(item.get("id")) or place)
        if (kind, key) in self._seen or kind in _UNNEEDED:
            return
        self._seen.add((kind, key))
        if kind == "message":
            role = identifier(item, "role")
            text = _text(item.get("content"))
            self._said.add((role, text))
            if text and role in ("user", "assistant"):
                yield e.MessageSent(key, role, text, undated=True)
        elif kind == "program":
            yield e.CellStarted(identifier(item, "call_id"), required(item, "code", str), key, undated=True)
            self._calls_made[key] = 0
        elif kind == "program_output":
            yield from _cell_end(identifier(item, "call_id"), item)
        elif kind in _CALLS:
            yield from self._call(kind, key, item)
        elif kind in _RESULTS:
            yield self._result(identifier(item, "call_id"), item.get("output"))
        else:
            yield e.UnknownRecord(f"{kind}/{key}", kind, json_text(item))

    def _call(self, kind: str, key: str, item: dict[str, Any]) -> Iterator[e.Event]:
        name = identifier(item, "name")
        server = word(item.get("server_label"))
        tool = property_name(f"mcp__{server}" if server else word(item.get("namespace")), name)
        if kind == "custom_tool_call":
            arguments = dump_json(required(item, "input", str))
        else:
            arguments = _as_json(required(item, "arguments", str) or "{}")
        program = _program_of(item)
        cell = program and well_formed(program)
        sequence = None  # unless the file has the program, it may lack earlier calls too
        if cell in self._calls_made:
            self._calls_made[cell] += 1
            sequence = self._calls_made[cell]
        self._tools[key] = name
        yield e.CallStarted(cell, key, sequence, tool, arguments, direct=not cell, undated=True)
        if item.get("error"):
            yield e.CallEnded(key, Outcome.REJECTED, error=word(item["error"]) or json_text(item["error"]))
        elif item.get("output") is not None:
            yield self._result(key, item["output"])

    def _result(self, key: str, output: object) -> e.CallEnded:
        """An output is sent as a text. A tool's `output_schema` says that the program gets the JSON in it."""
        if output is None:
            raise ValueError("it has no output")
        if not isinstance(output, str):
            return e.CallEnded(key, Outcome.RESOLVED, json_text(output))
        is_text = self._tools.get(key) in self._without_schema
        return e.CallEnded(key, Outcome.RESOLVED, dump_json(output) if is_text else _as_json(output))


def _as_json(text: str) -> JsonText:
    with suppress(ValueError):
        return json_text(parse_json(text))
    return dump_json(text)


def _text(content: object) -> str:
    return "\n".join(item.value for item in content_items(content) if item.kind == "text")


def _cell_end(cell: str, item: dict[str, Any]) -> Iterator[e.Event]:
    result = required(item, "result", str)
    if item.get("status") in ("completed", None):
        return closing_events(e.CellEnded(cell, Status.COMPLETED), [result])
    return closing_events(e.CellEnded(cell, Status.FAILED, result or "The program did not complete.", fault=True), [])
