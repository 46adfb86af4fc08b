"""What a rollout's lines are, judged by their first bytes, and which thread a file tells of."""

import hashlib
import re
from contextlib import closing
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from inspector.importers.codex.shapes import nested
from inspector.importers.json_lines import parse_json
from inspector.importers.lines import Lines
from inspector.timeline.text import well_formed

_HEAD = re.compile(
    rb'\{"timestamp": ?"[^"]*", ?(?:"ordinal": ?\d+, ?)?"type": ?"(\w+)", ?"payload": ?\{(?:"type": ?"(\w+)")?'
)
_ID_IN_NAME = re.compile(r"rollout-.*?([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})")
_SECOND_ID_IN_NAME = re.compile(r"-[0-9a-f]{12}_[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\.jsonl")
_REASONING = (b"response_item", b"reasoning")
_NO_SUMMARY = re.compile(rb', ?(?:"id": ?"[^"]*", ?)?"summary": ?\[\]')
_COMPACTED = (b"compacted", None)
_SUMMARY = re.compile(rb'"message": ?"[^"\\]*+(?:\\.[^"\\]*+)*+"')
_LONGEST_SUMMARY = 1 << 19
_LINES_TO_JUDGE = 20
_TYPES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted", "token_usage_record")
_UNNEEDED = {
    "": "world_state inter_agent_communication_metadata",
    "response_item": "additional_tools ghost_snapshot compaction compaction_summary context_compaction",
    # These repeat another record, or tell of settings and progress.
    "event_msg": """agent_message agent_reasoning agent_reasoning_raw_content user_message context_compacted
        thread_settings_applied sub_agent_activity entered_review_mode exited_review_mode item_started
        dynamic_tool_call_request image_generation_begin collab_agent_spawn_begin collab_agent_interaction_begin
        collab_waiting_begin collab_close_begin collab_resume_begin""",
}
UNNEEDED = frozenset(f"{outer}/{name}".lstrip("/") for outer, names in _UNNEEDED.items() for name in names.split())
_UNNEEDED_HEADS = frozenset(
    (outer.encode(), inner.encode() or None) for outer, _, inner in (kind.partition("/") for kind in UNNEEDED)
)


class Identity(NamedTuple):
    thread_id: str | None
    fingerprint: str  # of the first record, which copies of a file share, however they are named or packed


def is_unneeded(line: bytes) -> bool:
    head = _HEAD.match(line)
    if head is None:
        return False
    kind = head.groups()
    if kind == _REASONING:
        return _NO_SUMMARY.match(line, head.end()) is not None
    return kind in _UNNEEDED_HEADS


def is_rest_unneeded(head: bytes) -> bool:
    """Whether the first megabyte of a longer line holds all that is needed."""
    found = _HEAD.match(head)
    return found is not None and (found.groups() == _COMPACTED or is_unneeded(head))


def abridged(line: bytes) -> bytes:
    """A compaction's line repeats much of the history, which need not be parsed."""
    head = _HEAD.match(line)
    if head is None or head.groups() != _COMPACTED or not line.endswith(b"\n") or not looks_whole(line):
        return line
    needed = _SUMMARY.match(line, head.end(), _LONGEST_SUMMARY) or head
    return line[: needed.end()] + b"}}"


def is_continuation(path: Path) -> bool:
    """Reverting a thread gives it a further file, with a second id in its name."""
    return _SECOND_ID_IN_NAME.search(path.name) is not None


def looks_whole(line: bytes) -> bool:
    """Without parsing: it was neither cut short nor run together with the next."""
    return line[-8:].rstrip().endswith(b"}}") and line.find(b'{"timestamp":', 1) < 0


def kind_of(record: dict[str, Any]) -> str:
    outer = record.get("type")
    if not isinstance(outer, str):
        raise ValueError("it has no type")
    return f"{outer}/{nested(record, 'payload').get('type')}" if outer in ("response_item", "event_msg") else outer


def microseconds(timestamp: object) -> int | None:
    try:
        time = datetime.fromisoformat(timestamp if isinstance(timestamp, str) else "")
        at = round((time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp() * 1000) * 1000
    except (ValueError, OverflowError):
        return None
    return at if 0 <= at < 10**17 else None


def identify(path: Path) -> Identity | None:
    """Nothing if the file is no rollout, or holds no whole record yet."""
    with closing(Lines(path, lambda warning: None, is_rest_unneeded).read()) as lines:
        for line in islice(lines, _LINES_TO_JUDGE):
            record = _record(line)
            if record.get("type") in _TYPES and isinstance(record.get("payload"), dict):
                break
        else:
            return None
        named = _ID_IN_NAME.match(path.name)
        thread_id = _thread_in(record) or (named[1] if named else None)
        if not thread_id:  # the line that names it can come late
            late = (_thread_in(_record(line)) for line in lines if b'"session_meta"' in line)
            thread_id = next(filter(None, late), None)
    return Identity(thread_id, hashlib.sha256(line.strip()).hexdigest()[:12])


def _record(line: bytes) -> dict[str, Any]:
    try:
        return nested(parse_json(line))
    except ValueError:
        return {}


def _thread_in(record: dict[str, Any]) -> str | None:
    thread_id = nested(record, "payload").get("id") if record.get("type") == "session_meta" else None
    return well_formed(thread_id) if isinstance(thread_id, str) else None
