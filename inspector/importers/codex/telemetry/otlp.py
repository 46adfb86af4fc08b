"""Reads what is needed from the bodies that Codex posts, in OTLP's JSON encoding. All else is dropped."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias

import msgspec

from inspector.importers.codex.rollout_head import microseconds
from inspector.importers.codex.shapes import remember
from inspector.timeline.events import ConnectionDecided
from inspector.timeline.tool_names import property_name

_REMEMBERED_SPANS = 200_000
_LONGEST_CHAIN = 12  # from a call's log record up to the span of its `exec`
_LONGEST_CALL_MS = 10**10
_REQUEST_SPAN = "code_mode.broker.invoke_tool"
_CELL_SPAN = "code_mode.handler.execute"
_NONE = msgspec.Raw(b"[]")


class _Attribute(msgspec.Struct):
    key: str
    value: dict[str, Any] | None = None


class _Record(msgspec.Struct, rename="camel"):
    """A log record or a span. Most are not needed, so their attributes are read on demand."""

    name: str = ""
    span_id: str = ""
    parent_span_id: str = ""
    observed_time_unix_nano: str | int = 0
    start_time_unix_nano: str | int = 0
    end_time_unix_nano: str | int = 0
    attributes: msgspec.Raw = _NONE
    events: msgspec.Raw = _NONE

    def fields(self) -> dict[str, str]:
        """Codex sends some numbers and flags as strings and others not, so all become strings."""
        fields = {}
        for attribute in msgspec.json.decode(self.attributes, type=list[_Attribute]):
            for value in (attribute.value or {}).values():
                fields[attribute.key] = str(value).lower() if isinstance(value, bool) else str(value)
        return fields


class _InstrumentationScope(msgspec.Struct, rename="camel"):
    log_records: list[_Record] = []
    spans: list[_Record] = []


class _Resource(msgspec.Struct, rename="camel"):
    scope_logs: list[_InstrumentationScope] = []
    scope_spans: list[_InstrumentationScope] = []


class _Export(msgspec.Struct, rename="camel"):
    resource_logs: list[_Resource] = []
    resource_spans: list[_Resource] = []


class ToolResult(NamedTuple):
    """A call that has ended: one of a script's, or one of the model's own, such as `exec`."""

    thread: str
    call: str
    tool: str
    arguments: str | None  # None if its cell's end cancelled it: then only its spans tell of it
    output: str
    succeeded: bool
    truncated: bool
    started_at: int
    ended_at: int
    number: int | None  # counts the calls of one Codex process, in all its threads
    span: str


class NetworkDecision(NamedTuple):
    """Codex's proxy allowed or refused a connection."""

    thread: str
    at: int
    host: str
    port: int | None
    allowed: bool
    reason: str | None

    def as_event(self, number: int) -> ConnectionDecided:
        """`number` tells it from others of the same millisecond."""
        return ConnectionDecided(f"{self.at}/{number}", self.host, self.port, self.allowed, self.reason)


class ThreadOpened(NamedTuple):
    """A Codex process began or resumed a thread."""

    thread: str


LogRecord: TypeAlias = ToolResult | NetworkDecision | ThreadOpened


class Placement(NamedTuple):
    """Which cell made a call, as spans tell it."""

    cell: str
    sequence: int | None
    started_at: int


def read_logs(body: bytes) -> Iterator[LogRecord]:
    """Raises ValueError for a body that is not OTLP. A record of another shape than we know is skipped."""
    for resource in _export(body).resource_logs:
        for scope in resource.scope_logs:
            for record in scope.log_records:
                with suppress(KeyError, ValueError, msgspec.DecodeError):
                    yield from _read_log(record)


def _export(body: bytes) -> _Export:
    try:
        return msgspec.json.decode(body, type=_Export)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(f"not OTLP in JSON: {error}") from None


def _read_log(record: _Record) -> Iterator[LogRecord]:
    fields = record.fields()
    match fields["event.name"]:
        case "codex.tool_result":
            yield _tool_result(record, fields)
        case "codex.conversation_starts":
            yield ThreadOpened(fields["conversation.id"])
        case "codex.network_proxy.policy_decision":
            yield NetworkDecision(
                fields["conversation.id"],
                _time_of(record, fields),
                fields["server.address"],
                _number(fields.get("server.port", "")),
                fields["network.policy.decision"] == "allow",
                fields.get("network.policy.reason"),
            )


def _tool_result(record: _Record, fields: dict[str, str]) -> ToolResult:
    ended_at = _time_of(record, fields)
    duration_ms = min(_number(fields.get("duration_ms", "")) or 0, _LONGEST_CALL_MS)
    return ToolResult(
        thread=fields["conversation.id"],
        call=fields["call_id"],
        tool=property_name(fields.get("tool_namespace"), fields["tool_name"]),
        arguments=fields["arguments"],
        output=fields["output"],
        succeeded=fields["success"] == "true",
        truncated=fields.get("output_truncated") != "false",  # a Codex that does not say cuts long output
        started_at=ended_at - duration_ms * 1000,
        ended_at=ended_at,
        number=_number(fields.get("tool_result_seq", "")),
        span=record.span_id,
    )


def _time_of(record: _Record, fields: dict[str, str]) -> int:
    at = _from_nanoseconds(record.observed_time_unix_nano) or microseconds(fields["event.timestamp"])
    if not at:
        raise ValueError("it has no time")
    return at


def _from_nanoseconds(time: str | int) -> int:
    return (_number(str(time)) or 0) // 1000


def _number(text: str) -> int | None:
    return int(text) if text.isascii() and text.isdecimal() and len(text) < 20 else None


class SpanIndex:
    """The recent spans, as far as they lead from a call's log record to its cell."""

    def __init__(self) -> None:
        self._parents: dict[str, str] = {}
        self._requests: dict[str, Placement] = {}  # by span, each with the runtime's id of its cell
        self._cells: dict[str, tuple[str, str]] = {}  # by the span of an `exec`: the runtime's id, and the call id
        self._cancelled: dict[str, None] = {}  # call ids, until the span of the script's request follows

    def add(self, body: bytes) -> list[ToolResult]:
        """Returns the cancelled calls that it tells of. Raises ValueError for a body that is not OTLP."""
        cancelled: list[ToolResult] = []
        for resource in _export(body).resource_spans:
            for scope in resource.scope_spans:
                for span in scope.spans:
                    with suppress(KeyError, msgspec.DecodeError):
                        self._add(span)
                        cancelled += self._cancelled_call(span)
        if len(self._parents) > _REMEMBERED_SPANS:
            for old in list(self._parents)[: _REMEMBERED_SPANS // 2]:
                del self._parents[old]
                self._requests.pop(old, None)
                self._cells.pop(old, None)
        return cancelled

    def placement(self, span: str) -> Placement | None:
        """None until every span between the call and its `exec` has arrived."""
        request = None
        for _ in range(_LONGEST_CHAIN):
            request = request or self._requests.get(span)
            if request and span in self._cells:
                runtime_id, call_id = self._cells[span]
                return request._replace(cell=call_id) if runtime_id == request.cell else None
            span = self._parents.get(span, "")
            if not span:
                break
        return None

    def _add(self, span: _Record) -> None:
        self._parents[span.span_id] = span.parent_span_id
        if span.name == _REQUEST_SPAN:
            fields = span.fields()
            sequence = _number(fields["runtime_tool_call_id"].removeprefix("tool-"))
            started_at = _from_nanoseconds(span.start_time_unix_nano)
            self._requests[span.span_id] = Placement(fields["cell.id"], sequence, started_at)
        elif span.name == _CELL_SPAN:
            fields = span.fields()
            self._cells[span.span_id] = (fields["cell.id"], fields["call_id"])
        elif b'"aborted"' in bytes(span.attributes):
            fields = span.fields()
            if fields["aborted"] == "true" and fields["tool_source"] == "code_mode":
                remember(self._cancelled, fields["call_id"], None)

    def _cancelled_call(self, span: _Record) -> Iterator[ToolResult]:
        if span.name != _REQUEST_SPAN or not self._cancelled:
            return
        for event in msgspec.json.decode(span.events, type=list[_Record]):
            fields = event.fields()
            if fields.get("call_id") in self._cancelled:
                del self._cancelled[fields["call_id"]]
                yield ToolResult(
                    thread=fields["conversation.id"],
                    call=fields["call_id"],
                    tool=property_name(fields.get("tool_namespace"), fields["tool_name"]),
                    arguments=None,
                    output="",
                    succeeded=False,
                    truncated=False,
                    started_at=_from_nanoseconds(span.start_time_unix_nano),
                    ended_at=_from_nanoseconds(span.end_time_unix_nano),
                    number=None,
                    span=span.span_id,
                )
