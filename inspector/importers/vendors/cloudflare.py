"""What `executions()` of Cloudflare's durable runtime returns. Each execution is a cell."""

import hashlib
from collections.abc import Iterator
from typing import Any

from inspector.importers.batch import Warn
from inspector.importers.codex.shapes import identifier, nested, optional, required
from inspector.importers.json_lines import json_text
from inspector.importers.vendors.answers import closing_events
from inspector.importers.vendors.log_file import LogRecord
from inspector.script.dialects.names import sanitised
from inspector.timeline.events import CallEnded, CallStarted, CellEnded, CellStarted, Event, ProblemNoted, Stamped
from inspector.timeline.text import dump_json, to_bytes
from inspector.timeline.values import Dialect, Outcome, Status

_STEP_CONNECTOR = "__step"
_SCRIPT_ERROR = "Code execution failed: "
_CONSOLE = "\n\nConsole output:\n"
_STATES = ("pending", "executing", "error", "applied", "reverted")  # in the order that a call passes through them
_ENDINGS = {"completed": Status.COMPLETED, "error": Status.FAILED, "rejected": Status.TERMINATED}
_STATUSES = ("running", "paused", *_ENDINGS, "rolled_back")
_MAX_SEQUENCE, _LATEST = 1 << 20, 10**14
_GAP = 10  # microseconds between events whose times the log lacks
# An event's place is the same in every later copy of the log, so importing that adds only what is new.
_PARTS_OF_A_CALL = 16
_CLOSING = (_MAX_SEQUENCE + 1) * _PARTS_OF_A_CALL


def is_execution(record: dict[str, Any]) -> bool:
    return "code" in record and "log" in record and "status" in record


def read_executions(records: list[LogRecord], warn: Warn) -> list[Stamped]:
    """The oldest first."""
    executions = {}
    for place, record in records:
        try:
            events = list(_Execution(record, place, warn).events())
            executions[events[0].position] = events
        except ValueError as error:
            warn(f"{place}: skipped, because {error}.")
    return [
        event
        for events in sorted(executions.values(), key=lambda one: (one[0].at, one[0].position))
        for event in events
    ]


def _microseconds(record: dict[str, Any], key: str) -> int:
    value = record.get(key)
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < _LATEST:
        raise ValueError(f"its {key} is no time in milliseconds")
    return int(value * 1000)


class _Execution:
    def __init__(self, record: dict[str, Any], place: str, warn: Warn) -> None:
        self._place = place
        self._record, self._warn, self._cell = record, warn, identifier(record, "id")
        self._position = int.from_bytes(hashlib.sha256(to_bytes(self._cell)).digest()[:6])
        self._began = self._latest = _microseconds(record, "createdAt")

    def events(self) -> Iterator[Stamped]:
        record, cell = self._record, self._cell
        if (status := required(record, "status", str)) not in _STATUSES:
            raise ValueError(f"its status is none of {', '.join(_STATUSES)}")
        started = CellStarted(cell, required(record, "code", str), dialect=Dialect.CLOUDFLARE)
        yield Stamped(started, self._began, self._position)
        calls = []
        for number, entry in enumerate(required(record, "log", list), 1):
            try:
                calls += self._call(nested(entry))
            except ValueError as cause:
                self._warn(f"{self._place}: entry {number} of its log is skipped, because {cause}.")
        yield from sorted(calls, key=lambda stamped: stamped.part)
        if status in ("running", "paused"):
            return
        at, error = max(_microseconds(record, "updatedAt"), self._latest + _GAP), optional(record, "error", str)
        texts = [line if isinstance(line, str) else json_text(line) for line in optional(record, "logs", list) or []]
        if error and error.startswith(_SCRIPT_ERROR):  # the console of a failed script is kept only in its error
            error, _, console = error.removeprefix(_SCRIPT_ERROR).partition(_CONSOLE)
            texts = texts or [console]
        if "result" in record:
            texts.append(result if isinstance(result := record["result"], str) else json_text(result))
        ending = CellEnded(cell, _ENDINGS.get(status, Status.FAILED if error else Status.COMPLETED), error)
        for part, event in enumerate(closing_events(ending, texts), _CLOSING + 1):
            yield Stamped(event, at, self._position, part)
        if status == "rolled_back":
            note = ProblemNoted(f"{cell}/rolled back", cell, "This execution was rolled back afterwards.")
            yield Stamped(note, at, self._position, _CLOSING)

    def _call(self, entry: dict[str, Any]) -> list[Stamped]:
        sequence, state = required(entry, "seq", int), required(entry, "state", str)
        connector, method = identifier(entry, "connector"), identifier(entry, "method")
        if not 0 <= sequence < _MAX_SEQUENCE:
            raise ValueError("its seq is out of range")
        if state not in _STATES:
            raise ValueError(f"its state is none of {', '.join(_STATES)}")
        if connector == _STEP_CONNECTOR:
            tool, arguments = "step", dump_json({"name": method})
        else:
            tool, arguments = f"mcp__{sanitised(connector)}__{sanitised(method)}", json_text(entry.get("args", {}))
        key, part = f"{self._cell}/{sequence}", 1 + sequence * _PARTS_OF_A_CALL
        at = self._began + _GAP * (2 * sequence + 1)
        started = CallStarted(self._cell, key, sequence + 1, tool, arguments, undated=True)
        later: list[Event] = [self._call_end(key, state, entry)]
        if state == "pending":
            later.append(ProblemNoted(f"{key}/paused", self._cell, f"It paused for approval of {connector}.{method}."))
        elif state == "reverted" and "result" in entry:
            later.append(ProblemNoted(f"{key}/reverted", self._cell, f"{connector}.{method} was reverted afterwards."))
        self._latest = max(self._latest, at + _GAP)
        stage = enumerate(later, part + 1 + 2 * _STATES.index(state))
        return [
            Stamped(started, at, self._position, part),
            *(Stamped(event, at + _GAP, self._position, number) for number, event in stage),
        ]

    def _call_end(self, key: str, state: str, entry: dict[str, Any]) -> CallEnded:
        if "result" in entry:
            return CallEnded(key, Outcome.RESOLVED, json_text(entry["result"]))
        if state in ("pending", "executing"):
            return CallEnded(key, Outcome.PENDING if state == "pending" else Outcome.UNKNOWN, partial=True)
        failed = state == "error" or (state == "reverted" and self._record["status"] == "rejected")
        # The log keeps neither an error's message nor an ephemeral call's result.
        return CallEnded(key, Outcome.REJECTED if failed else Outcome.RESOLVED, partial=True)
