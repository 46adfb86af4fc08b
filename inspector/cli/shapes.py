"""The JSON that commands print. It is a public interface: add to it, never rename or remove."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from inspector.timeline.recording import RecordedCell, Recording
from inspector.timeline.records import Entry, Kind, Payload, Session
from inspector.timeline.values import Copy, Decider, Origin

_PARTS = {"body": "arguments", "result": "result"}


def _time(at: int) -> str:
    return datetime.fromtimestamp(at / 1e6, UTC).isoformat(timespec="milliseconds")


def _value(text: str | None) -> Any:
    return None if text is None else json.loads(text)


def _text(texts: Mapping[int, str], payload: Payload | None) -> str | None:
    return texts[payload.id] if payload else None


def _time_of(entry: Entry) -> str | None:
    return None if entry.undated else _time(entry.at)


def _timing(entry: Entry) -> dict[str, Any]:
    return {"started_at": _time_of(entry), "duration_ms": None if entry.duration is None else entry.duration / 1000}


def session_summary(session: Session) -> dict[str, Any]:
    return {
        "id": session.id,
        "title": session.title,
        "origin": session.origin,
        "thread_id": session.thread_id,
        "parent": session.parent,
        "cwd": session.cwd,
        "masked": session.copy == Copy.MASKED,
        "started_at": _time(session.started_at),
        "cell_count": session.cell_count,
    }


def whole_session(session: Session, recording: Recording) -> dict[str, Any]:
    problems = [
        recording.texts[entry.body.id] for entry in recording.top_level if entry.kind == Kind.PROBLEM and entry.body
    ]
    cells = [_cell(cell, session.origin == Origin.REPLAY) for cell in recording.cells]
    calls, texts = recording.of(Kind.CALL), recording.texts
    cell_ids = {cell.entry.key: str(cell.entry.id) for cell in recording.cells}
    return session_summary(session) | {
        "cells": cells,
        "problems": problems,
        "direct_calls": [_call(texts, call) for call in calls if call.direct],
        "unattributed_calls": [
            _call(texts, call) | {"candidates": [cell_ids[key] for key in call.candidates if key in cell_ids]}
            for call in calls
            if call.candidates is not None
        ],
        "messages": [
            {"role": message.name, "text": _text(texts, message.body), "at": _time_of(message)}
            for message in recording.of(Kind.MESSAGE)
        ],
        "tokens": (tokens := recording.tokens) and tokens._asdict(),
        "unknown_records": recording.unknown_records,
    }


def _cell(cell: RecordedCell, replayed: bool) -> dict[str, Any]:
    entry, writes = cell.entry, cell.store_writes
    about: defaultdict[str | None, list[Entry]] = defaultdict(list)
    for child in (*cell.of(Kind.DECISION), *cell.of(Kind.EDIT)):
        about[child.call_key].append(child)
    shape = {
        "id": str(entry.id),
        "call_id": entry.call_id,
        "source": cell.source,
        "dialect": entry.dialect,
        "status": entry.status,
        "error": cell.error,
        "output": [item.to_json() for item in cell.received],
        "notifications": cell.notifications,
        "calls": [_call(cell.texts, call, about[call.key]) for call in cell.calls],
        "store_writes": None if writes is None else {name: _value(value) for name, value in writes.items()},
        "edits": _edits(cell.texts, about[None]),
        "waits": entry.waits,
        "tokens": entry.tokens,
        **_timing(entry),
    }
    if replayed:
        shape |= {"replay": entry.verdict, "replay_reason": entry.verdict_reason or None}
    return shape


def _edits(texts: Mapping[int, str], entries: Sequence[Entry]) -> list[dict[str, str | None]]:
    edits = (entry for entry in entries if entry.kind == Kind.EDIT)
    return [
        {"part": one.status, "original": _text(texts, one.result), "edited": _text(texts, one.body)} for one in edits
    ]


def _call(texts: Mapping[int, str], call: Entry, about: Sequence[Entry] = ()) -> dict[str, Any]:
    decisions = {entry.decided_by: entry for entry in about if entry.kind == Kind.DECISION}
    return {
        "id": str(call.id),
        "tool": call.name,
        "arguments": _value(_text(texts, call.body)),
        "outcome": call.status,
        "result": _value(_text(texts, call.result)),
        "error": _text(texts, call.error),
        "evidence": call.evidence,
        "partial": [_PARTS[field] for field in call.partial],
        "conditional": call.conditional,
        "approval": decisions[Decider.APPROVAL].status if Decider.APPROVAL in decisions else None,
        "decisions": [{"by": by, "decision": one.status, "reason": one.label} for by, one in decisions.items()],
        "edits": _edits(texts, about),
        "position": call.site and call.site._asdict(),
        **_timing(call),
    }
