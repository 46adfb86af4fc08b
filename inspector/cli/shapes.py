"""The JSON that commands print. It is a public interface: add to it, never rename or remove."""

import json
from datetime import UTC, datetime
from typing import Any

from inspector.timeline.recording import RecordedCell, Recording
from inspector.timeline.records import Entry, Kind, Session
from inspector.timeline.values import Origin


def _time(at: int) -> str:
    return datetime.fromtimestamp(at / 1e6, UTC).isoformat(timespec="milliseconds")


def _value(text: str | None) -> Any:
    return None if text is None else json.loads(text)


def _timing(entry: Entry) -> dict[str, Any]:
    return {"started_at": _time(entry.at), "duration_ms": None if entry.duration is None else entry.duration / 1000}


def session_summary(session: Session) -> dict[str, Any]:
    return {
        "id": session.id,
        "title": session.title,
        "origin": session.origin,
        "thread_id": session.thread_id,
        "parent": session.parent,
        "cwd": session.cwd,
        "started_at": _time(session.started_at),
        "cell_count": session.cell_count,
    }


def whole_session(session: Session, recording: Recording) -> dict[str, Any]:
    problems = [
        recording.texts[entry.body.id] for entry in recording.top_level if entry.kind == Kind.PROBLEM and entry.body
    ]
    cells = [_cell(cell, session.origin == Origin.REPLAY) for cell in recording.cells]
    return session_summary(session) | {"cells": cells, "problems": problems}


def _cell(cell: RecordedCell, replayed: bool) -> dict[str, Any]:
    entry, writes = cell.entry, cell.store_writes
    decisions = {decision.key: decision.status for decision in cell.of(Kind.DECISION)}
    shape = {
        "id": str(entry.id),
        "call_id": entry.details.get("call_id"),
        "source": cell.source,
        "status": entry.status,
        "error": cell.error,
        "output": [item.to_json() for item in cell.received],
        "notifications": cell.notifications,
        "calls": [_call(cell, call, decisions.get(call.key)) for call in cell.calls],
        "store_writes": None if writes is None else {name: _value(value) for name, value in writes.items()},
        **_timing(entry),
    }
    if replayed:
        shape |= {"replay": entry.details.get("replay"), "replay_reason": entry.details.get("replay_reason") or None}
    return shape


def _call(cell: RecordedCell, call: Entry, approval: str | None) -> dict[str, Any]:
    return {
        "id": str(call.id),
        "tool": call.name,
        "arguments": _value(cell.text(call.body)),
        "outcome": call.status,
        "result": _value(cell.text(call.result)),
        "error": cell.text(call.error),
        "evidence": call.evidence,
        "approval": approval,
        "position": call.site and call.site._asdict(),
        **_timing(call),
    }
