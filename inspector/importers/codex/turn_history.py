"""The items that the model had read in a cell's turn, as the rollout holds them, encrypted reasoning included."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from inspector.importers.codex.conversation import is_context
from inspector.importers.codex.shapes import nested, optional, records
from inspector.importers.discovery import codex_folders
from inspector.importers.json_lines import parse_record
from inspector.importers.lines import Lines

HistoryItem: TypeAlias = dict[str, Any]

_MARKER = re.compile(rb'"type": ?"(session_meta|task_started|turn_started|turn_context|compacted)"')
_HEAD_BYTES = 200  # a record's type comes before its payload


@dataclass(slots=True)
class TurnHistory:
    """One turn of a thread, up to its end or the next compaction after a cell."""

    thread_id: str
    meta: dict[str, Any]  # the thread's first record
    turn_id: str | None = None
    context: dict[str, Any] = field(default_factory=dict)  # the turn's folder, model and so on
    items: list[HistoryItem] = field(default_factory=list)
    cell_index: int | None = None  # of the `exec` call among the items
    is_compacted: bool = False  # within the turn, so the items replace all earlier turns


def find_history(codex_home: Path, thread_id: str, call_id: str, turn_id: str | None) -> TurnHistory | None:
    """The turn in which an `exec` call was made. `turn_id` decides between calls that share an id.

    A branch's first cell lies before any turn of its own, so it is looked for in the thread that it came from.
    """
    found = [history for path in rollouts_of(codex_home, thread_id) for history in _read(path, thread_id, call_id)]
    if not found:
        return None
    history = next((one for one in found if one.turn_id == turn_id), found[0])
    if history.turn_id:
        return history
    parent = optional(history.meta, "forked_from_id", str)
    return find_history(codex_home, parent, call_id, None) if parent and parent != thread_id else None


def rollouts_of(codex_home: Path, thread_id: str) -> list[Path]:
    paths = (path for folder in codex_folders(codex_home) for path in folder.rglob("rollout-*"))
    return sorted(path for path in paths if thread_id in path.name)


def _read(path: Path, thread_id: str, call_id: str) -> Iterator[TurnHistory]:
    """Only a turn that mentions the call is parsed."""
    needle = json.dumps(call_id, ensure_ascii=False).encode()
    meta: dict[str, Any] = {}
    has_context = False
    for lines in _turns(path):
        markers = [_marker(line) for line in lines]
        if not meta and b"session_meta" in markers:
            meta = nested(_record(lines[markers.index(b"session_meta")]), "payload")
            has_context = bool(meta.get("history_base"))
        if any(needle in line for line in lines):
            history = TurnHistory(thread_id, meta)
            _collect(history, map(_record, lines), call_id, has_context)
            if history.cell_index is not None:
                yield history
        for marker in markers:
            if marker in (b"turn_context", b"compacted"):
                has_context = marker == b"turn_context"


def _turns(path: Path) -> Iterator[list[bytes]]:
    turn: list[bytes] = []
    for line in Lines(path, lambda warning: None, lambda head: False).read():
        if _marker(line) in (b"task_started", b"turn_started"):
            yield turn
            turn = []
        turn.append(line)
    yield turn


def _collect(history: TurnHistory, turn: Iterator[dict[str, Any]], call_id: str, has_context: bool) -> None:
    """Codex writes the opening context again for a fork that has none, so that is left out."""
    for record in turn:
        kind = record.get("type")
        payload = nested(record, "payload")
        is_past_cell = history.cell_index is not None
        if kind == "response_item":
            if payload.get("type") == "custom_tool_call" and payload.get("call_id") == call_id and not is_past_cell:
                history.cell_index = len(history.items)
            history.items.append(payload)
        elif kind == "compacted" and is_past_cell:
            return
        elif kind == "compacted":
            history.items = [item for item in records(payload.get("replacement_history")) if not is_context(item)]
            history.is_compacted = True
            has_context = False
        elif kind == "turn_context" and not is_past_cell:
            history.context = payload
            if not has_context:
                history.items = [item for item in history.items if not is_context(item)]
            has_context = True
        elif payload.get("type") in ("task_started", "turn_started"):
            history.turn_id = optional(payload, "turn_id", str)


def _marker(line: bytes) -> bytes | None:
    found = _MARKER.search(line, 0, _HEAD_BYTES)
    return found[1] if found else None


def _record(line: bytes) -> dict[str, Any]:
    try:
        return parse_record(line)
    except ValueError:  # Codex skips such a line too
        return {}
