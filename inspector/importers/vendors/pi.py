"""A session file of the pi coding agent. Each use of its `codemode` tool is a cell."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from inspector.errors import InspectorError
from inspector.importers.batch import Batch, Warn
from inspector.importers.codex.shapes import identifier, nested, optional, records, required, whole_number, word
from inspector.importers.json_lines import json_text, parse_record, read_records
from inspector.importers.lines import Lines
from inspector.importers.vendors.pi_answers import cell_end, content_of, nested_calls
from inspector.timeline import events as e
from inspector.timeline.records import Kind, SessionInfo, entry_key
from inspector.timeline.text import JsonText, dump_json, to_bytes, well_formed
from inspector.timeline.tool_names import USER_SHELL
from inspector.timeline.values import Dialect, Notice, Origin, Outcome, TurnEnding

_SOURCE = e.Source(Origin.PI, e.Rank.ROLLOUT)  # as in a rollout, results are missing and can be recovered
_HEAD_BYTES = 1 << 16
_BATCH_EVENTS = 5000
_UNNEEDED = ("model_change", "thinking_level_change", "label", "usage", "branch_summary")
_ENDINGS = {
    "stop": TurnEnding.COMPLETED,
    "length": TurnEnding.COMPLETED,
    "aborted": TurnEnding.INTERRUPTED,
    "error": TurnEnding.FAILED,
}


def is_pi_session(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            header = parse_record(file.read(_HEAD_BYTES).lstrip().partition(b"\n")[0])
    except (OSError, ValueError):
        return False
    return header.get("type") == "session" and {"id", "timestamp", "cwd"} <= header.keys()


class PiReader:
    """Reads a session file, and then what is appended to it."""

    def __init__(self, path: Path, warn: Warn) -> None:
        self._lines = Lines(path, warn)
        self._entries = _Entries()
        self._session: SessionInfo | None = None
        self._at = 0
        self._started_at: dict[str, int] = {}  # of each cell

    def batches(self) -> Iterator[Batch]:
        events: list[e.Stamped] = []
        for entry in read_records(self._lines):
            self._session = self._session or self._read_header(entry)
            try:
                events += self._read(entry)
            except ValueError as error:
                self._lines.warn(f"skipped, because {error}.")
            if len(events) >= _BATCH_EVENTS:
                yield self._batch(self._session, events)
                events = []
        if self._session:
            yield self._batch(self._session, events)

    def _read_header(self, header: dict[str, Any]) -> SessionInfo:
        try:
            name = hashlib.sha256(to_bytes(f"{Origin.PI}/{identifier(header, 'id')}")).hexdigest()[:12]
            return SessionInfo(name, Origin.PI, _time_of(header), cwd=identifier(header, "cwd"))
        except ValueError as error:
            raise InspectorError(f"{self._lines.path}: the header of this pi session is damaged: {error}.") from None

    def _read(self, entry: dict[str, Any]) -> list[e.Stamped]:
        self._at = max(self._at, _time_of(entry))
        events = list(self._entries.read(entry, str(self._lines.number)))
        stamped = []
        start = self._at
        for part, event in enumerate(events):
            # A cell's calls come with its result and have no times. They are put before its store entry.
            if isinstance(event, e.CallStarted) and event.cell:
                start = self._started_at.get(event.cell, self._at) + 1
            elif not isinstance(event, e.CallEnded):
                start = self._at
            if isinstance(event, e.CellStarted):
                self._started_at[event.cell] = start + part
            stamped.append(e.Stamped(event, start + part, self._lines.number, part))
        self._at += len(events)
        return stamped

    def _batch(self, session: SessionInfo, events: list[e.Stamped]) -> Batch:
        described = replace(session, title=self._entries.first_prompt)
        return Batch(described, _SOURCE, events, self._lines.bytes_read, self._entries.name)


def _time_of(entry: dict[str, Any]) -> int:
    try:
        return max(round(datetime.fromisoformat(required(entry, "timestamp", str)).timestamp() * 1000), 0) * 1000
    except (ValueError, OverflowError, OSError):
        raise ValueError("its timestamp is no time") from None


class _Entries:
    """Turns entries into events. They form a tree, and each branch has a store of its own."""

    def __init__(self) -> None:
        self.first_prompt: str | None = None
        self.name: str | None = None
        self._turn: str | None = None
        self._open_cells: dict[str, str] = {}  # with their scripts
        self._open_calls: set[str] = set()
        self._store: dict[str, JsonText] = {}  # replaced, never changed
        self._store_after: dict[str | None, dict[str, JsonText]] = {None: {}}  # by the id of each entry
        self._latest: str | None = None

    def read(self, entry: dict[str, Any], key: str) -> Iterator[e.Event]:
        kind = identifier(entry, "type")
        if kind == "session":
            return
        parent = optional(entry, "parentId", str)
        if "parentId" in entry and parent != self._latest and parent in self._store_after:
            yield from self._go_back(key, self._store_after[parent])
        if kind == "message":
            yield from self._message(required(entry, "message", dict), key)
        elif kind == "custom" and entry.get("customType") == "codemode-store":
            yield from self._stored(required(entry, "data", dict))
        elif kind == "compaction":
            yield e.NoticeGiven(key, Notice.COMPACTION, optional(entry, "summary", str))
        elif kind == "session_info":
            self.name = well_formed(optional(entry, "name", str) or "")
        elif kind not in _UNNEEDED:
            yield e.UnknownRecord(key, kind, json_text(entry))
        yield from _usage(entry, key, ())
        self._latest = optional(entry, "id", str)
        if self._latest:
            self._store_after[self._latest] = self._store

    def _go_back(self, key: str, store: dict[str, JsonText]) -> Iterator[e.Event]:
        yield e.NoticeGiven(f"{key}/branch", Notice.REVERT, "The conversation goes on from an earlier entry.")
        for index, name in enumerate(sorted(store.keys() | self._store.keys())):
            if store.get(name) != self._store.get(name):
                yield e.StoreWritten(None, index, name, store.get(name), removed=name not in store)
        self._store = store

    def _stored(self, change: dict[str, Any]) -> Iterator[e.Event]:
        """The entry names no cell. Of several that run at once, only one may spell out its keys."""
        writes: dict[str, JsonText | None] = {well_formed(str(name)): None for name in required(change, "delete", list)}
        writes |= {well_formed(name): json_text(value) for name, value in required(change, "set", dict).items()}
        cells = list(self._open_cells)
        if len(cells) > 1:
            cells = [cell for cell in cells if all(name in self._open_cells[cell] for name in writes)]
        cell = cells[0] if len(cells) == 1 else None
        for index, (name, value) in enumerate(writes.items(), 1):
            yield e.StoreWritten(cell, index, name, value, removed=value is None)
        self._store = {name: value for name, value in (self._store | writes).items() if value is not None}

    def _message(self, message: dict[str, Any], key: str) -> Iterator[e.Event]:
        role = identifier(message, "role")
        if role == "user":
            self._turn = key
            self.first_prompt = self.first_prompt or well_formed(_text(message)[:1000])
            yield e.TurnStarted(key)
            yield e.MessageSent(key, role, _text(message))
        elif role == "assistant":
            yield from self._response(message, key)
        elif role == "toolResult":
            yield from self._result(identifier(message, "toolCallId"), message)
        elif role == "bashExecution":
            arguments = dump_json({"cmd": required(message, "command", str)})
            result = json_text({"exit_code": message.get("exitCode"), "output": message.get("output")})
            yield e.CallStarted(None, key, None, USER_SHELL, arguments, direct=True, untimed=True)
            yield e.CallEnded(key, Outcome.RESOLVED, result)
        elif role != "system":
            yield e.UnknownRecord(key, role, json_text(message))

    def _response(self, message: dict[str, Any], key: str) -> Iterator[e.Event]:
        self._open_cells.clear()
        if self._turn:
            effort = word(message.get("thinkingLevel"))
            yield e.TurnStarted(self._turn, word(message.get("model")), None if effort == "off" else effort)
        if text := _text(message):
            yield e.MessageSent(key, "assistant", text)
        made = []
        for block in records(message.get("content")):
            if block.get("type") != "toolCall":
                continue
            call = identifier(block, "id")
            code = word(nested(block, "arguments").get("code"))
            if block.get("name") == "codemode" and code is not None:
                self._open_cells[call] = code
                made.append(entry_key(Kind.CELL, call))
                yield e.CellStarted(call, code, call, dialect=Dialect.PI)
            else:
                self._open_calls.add(call)
                made.append(entry_key(Kind.CALL, call))
                arguments = json_text(block.get("arguments", {}))
                yield e.CallStarted(None, call, None, identifier(block, "name"), arguments, direct=True)
        yield from _usage(message, key, tuple(made))
        ending = _ENDINGS.get(str(message.get("stopReason")))
        if ending and self._turn:
            yield e.TurnEnded(self._turn, ending, word(message.get("errorMessage")))

    def _result(self, call: str, message: dict[str, Any]) -> Iterator[e.Event]:
        if call in self._open_cells:
            source = self._open_cells.pop(call)
            yield from nested_calls(call, message)
            yield from cell_end(call, source, message)
            return
        if call not in self._open_calls:
            raise ValueError("the file does not hold the call that it answers")
        self._open_calls.remove(call)
        if message.get("isError"):
            yield e.CallEnded(call, Outcome.REJECTED, error=_text(message))
        elif any(item.kind != "text" for item in content_of(message)):
            yield e.CallEnded(call, Outcome.RESOLVED, json_text({"content": message["content"]}))
        else:
            yield e.CallEnded(call, Outcome.RESOLVED, dump_json(_text(message)))


def _text(message: dict[str, Any]) -> str:
    return "\n".join(item.value for item in content_of(message) if item.kind == "text")


def _usage(holder: dict[str, Any], key: str, made: tuple[str, ...]) -> Iterator[e.Event]:
    usage = nested(holder, "usage")
    counts = [whole_number(usage.get(name)) or 0 for name in ("input", "cacheWrite", "cacheRead", "output")]
    fresh, written, cached, output = counts
    if any(counts):
        yield e.TokensUsed(key, fresh + written + cached, cached, output, made)
