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
_LINES_TO_JUDGE = 20
_TYPES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted", "token_usage_record")
_UNNEEDED = {
    "": "compacted world_state inter_agent_communication_metadata",
    "response_item": "reasoning additional_tools ghost_snapshot compaction compaction_summary context_compaction",
    # These repeat a response item, or tell of settings and progress.
    "event_msg": """agent_message agent_reasoning agent_reasoning_raw_content user_message context_compacted
        task_complete turn_complete turn_aborted thread_settings_applied thread_name_updated sub_agent_activity
        entered_review_mode exited_review_mode item_started""",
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
    return head is not None and head.groups() in _UNNEEDED_HEADS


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
    with closing(Lines(path, lambda warning: None, is_unneeded).read()) as lines:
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
