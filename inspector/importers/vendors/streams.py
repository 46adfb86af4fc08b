"""Puts the events of a streamed response together, as the API would have returned it whole."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from inspector.importers.batch import Warn
from inspector.importers.codex.shapes import nested, records, required
from inspector.importers.json_lines import parse_json
from inspector.importers.vendors.log_file import LogRecord

_MESSAGE_EVENTS = ("content_block_start", "content_block_delta", "content_block_stop", "message_delta", "message_stop")
_RESPONSE_ENDINGS = ("response.completed", "response.incomplete", "response.failed")
_DELTA_FIELDS = {"text_delta": "text", "input_json_delta": "partial_json"}


def assemble_streams(log: list[LogRecord], warn: Warn) -> list[LogRecord]:
    """A record that is no event of a stream stays as it is."""
    parts: list[LogRecord | _StreamedMessage] = []
    message = None
    for place, record in log:
        kind = str(record.get("type"))
        if kind == "message_start":
            message = _StreamedMessage(place, nested(record, "message"))
            parts.append(message)
        elif kind in _MESSAGE_EVENTS:
            try:
                if not message:
                    raise ValueError("no message_start comes before it")
                message.add(kind, record)
            except ValueError as error:
                warn(f"{place}: skipped, because {error}.")
        elif kind in _RESPONSE_ENDINGS:
            parts.append(LogRecord(place, nested(record, "response")))
        elif kind == "response.output_item.done":  # all that there is of a stream that was cut short
            parts.append(LogRecord(place, {"streamed_item": nested(record, "item")}))
        elif kind == "error" and "error" in record:
            warn(f"{place}: the stream reports an error: {nested(record, 'error').get('message')}")
        elif kind != "ping" and not kind.startswith("response."):
            parts.append(LogRecord(place, record))
    whole = [part if isinstance(part, LogRecord) else part.whole(warn) for part in parts]
    return list(_without_repeated_items(whole))


def _without_repeated_items(log: list[LogRecord]) -> Iterator[LogRecord]:
    """The last event of an OpenAI stream holds all its items again."""
    repeated = {str(item.get("id")) for _, record in log for item in records(record.get("output"))}
    for place, record in log:
        if "streamed_item" not in record:
            yield LogRecord(place, record)
        elif str(nested(record, "streamed_item").get("id")) not in repeated:
            yield LogRecord(place, nested(record, "streamed_item"))


class _StreamedMessage:
    """A message of Anthropic's API, from its `message_start` on."""

    def __init__(self, place: str, start: dict[str, Any]) -> None:
        self._place = place
        self._start = start
        self._usage = dict(nested(start, "usage"))
        self._blocks = dict(enumerate(records(start.get("content"))))
        self._pieces: defaultdict[tuple[int, str], list[str]] = defaultdict(list)

    def add(self, kind: str, event: dict[str, Any]) -> None:
        if kind == "content_block_start":
            self._blocks[required(event, "index", int)] = required(event, "content_block", dict)
        elif kind == "content_block_delta":
            index = required(event, "index", int)
            if index not in self._blocks:
                raise ValueError("no content_block_start comes before it")
            delta = nested(event, "delta")
            field = _DELTA_FIELDS.get(str(delta.get("type")))
            if field:
                self._pieces[index, field].append(required(delta, field, str))
        elif kind == "message_delta":  # its counts are totals
            self._usage |= {name: count for name, count in nested(event, "usage").items() if count is not None}

    def whole(self, warn: Warn) -> LogRecord:
        content = []
        for index, block in self._blocks.items():
            text = "".join(self._pieces[index, "text"])
            arguments = "".join(self._pieces[index, "partial_json"])
            if text:
                block = block | {"text": f"{block.get('text') or ''}{text}"}
            try:
                content.append(block | {"input": parse_json(arguments)} if arguments else block)
            except ValueError as error:
                warn(
                    f"{self._place}: block {index + 1} is skipped, because its input is cut short or damaged: {error}."
                )
        return LogRecord(self._place, self._start | {"content": content, "usage": self._usage})
