"""Turns records into the JSON of the commands."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, cast

from inspector.api import types
from inspector.timeline.json_text import parse_json
from inspector.timeline.recording import RecordedCell, Recording, Tokens
from inspector.timeline.records import Entry, Kind, Payload, Session
from inspector.timeline.values import Basis, Copy, Decider, Origin, Site

if TYPE_CHECKING:
    from inspector.analysis.changes import FileChange, FileEdit
    from inspector.analysis.commands import ShellCommand
    from inspector.analysis.egress.listing import Transfer
    from inspector.analysis.findings.finding import Finding
    from inspector.analysis.flows.flow import Flow, Verification
    from inspector.analysis.turns import Turn
    from inspector.workbench.control.debugging import Traced
    from inspector.workbench.control.tools import ToolState

_PARTS = {"body": "arguments", "result": "result"}


def session_summary(session: Session) -> types.SessionSummary:
    return {
        "id": session.id,
        "title": session.title,
        "origin": session.origin,
        "thread_id": session.thread_id,
        "parent": session.parent,
        "cwd": session.cwd,
        "masked": session.copy == Copy.MASKED,
        "started_at": iso_time(session.started_at),
        "cell_count": session.cell_count,
    }


def whole_session(session: Session, recording: Recording) -> types.Session:
    from inspector.analysis.digest import digest_of

    texts = recording.texts
    replayed = session.origin == Origin.REPLAY
    return {
        **session_summary(session),
        "cells": [_cell(cell, replayed) for cell in recording.cells],
        "turns": [_turn(texts, turn) for turn in digest_of(recording).turns],
        "problems": [texts[problem.body.id] for problem in recording.problems if problem.body],
        "direct_calls": [_call(texts, call) for call in recording.of(Kind.CALL) if call.direct],
        "unattributed_calls": _unattributed_calls(recording),
        "messages": [
            {"role": message.name, "text": _text(texts, message.body), "at": _time_of(message)}
            for message in recording.of(Kind.MESSAGE)
        ],
        "tokens": tokens_shape(recording.tokens),
        "unknown_records": recording.unknown_records,
    }


def _position(site: Site) -> types.Position:
    return {"line": site.line, "column": site.column}


def add_steps(session: types.Session, traces: Sequence["Traced"]) -> None:
    for cell, trace in zip(session["cells"], traces, strict=False):
        cell["steps"] = [_position(site) for site in trace.steps]
        cell["steps_note"] = trace.note


def finding(found: "Finding") -> types.Finding:
    return {
        "kind": found.kind,
        "severity": found.severity,
        "cell": str(found.cell) if found.cell else None,
        "call": str(found.call) if found.call else None,
        "message": found.message,
        "advice": found.advice,
        "evidence": "inferred" if found.inferred else "recorded",
        "resolved": found.resolved,
        "id": found.key,
        "dismissed": found.is_dismissed,
        "note": found.dismissal or None,
    }


def transfer(found: "Transfer", cell_numbers: Mapping[int, int]) -> types.Transfer:
    return {
        "destination": found.destination,
        "host": found.destination if found.is_host else None,
        "channel": found.channel.value,
        "tool": found.tool,
        "program": found.program or None,
        "cell": str(found.cell) if found.cell else None,
        "cell_number": cell_numbers.get(found.call),
        "call": str(found.call),
        "allowed": found.allowed,
        "bytes": found.size,
        "sources": [str(call) for call in found.sources],
        "secret": found.has_secret,
        "evidence": "inferred" if found.inferred else "recorded",
    }


def flow(found: "Flow", check: "Verification | None", cell_numbers: Mapping[int, int]) -> types.Flow:
    from inspector.analysis.flows.flow import Visibility

    return {
        "from_call": str(found.from_call),
        "to_call": str(found.to_call),
        "from_cell_number": cell_numbers.get(found.from_call),
        "to_cell_number": cell_numbers.get(found.to_call),
        "store_keys": found.store_keys,
        "files": list(found.files),
        "text": found.text or None,
        "basis": found.basis.value,
        "kind": found.kind.value,
        "summary": found.summary,
        "explanation": found.explanation,
        "seen_by_model": found.sight != Visibility.UNSEEN,
        "strength": "strong" if found.strong else "weak",
        "copied_by_model": found.sight == Visibility.COPIED,
        "from_tool": found.from_tool,
        "to_tool": found.to_tool,
        "result_path": found.result_path,
        "argument_path": found.argument_path,
        "route": found.route,
        "traits": found.traits,
        "encoding": found.encoding,
        "pieces": found.pieces,
        "untrusted": found.untrusted,
        "sensitive": found.sensitive,
        "verification": check.effect if check else None,
        "verification_message": check.message if check else None,
    }


def tool(offered: "ToolState") -> types.Tool:
    return {
        "name": offered.name,
        "server": offered.server,
        "description": offered.description,
        "own_description": offered.own_text,
        "read_only": offered.read_only,
        "declaration": offered.declaration,
        "input_schema": _value(offered.input_schema or None),
        "output_schema": _value(offered.output_schema or None),
        "freeform": offered.freeform,
        "losses": list(offered.losses),
        "own_name": offered.own_name,
    }


def command(session: str, found: "ShellCommand", cell_numbers: Mapping[int, int]) -> types.Command:
    return {
        "session": session,
        "cell": str(found.cell) if found.cell else None,
        "cells": [str(cell) for cell in found.cells],
        "cmd": found.cmd,
        "outcome": found.outcome.value,
        "exit_code": found.exit_code,
        "output": found.output,
        "duration_ms": _milliseconds(found.duration),
        "started_at": None if found.started_at is None else iso_time(found.started_at),
        "cell_number": cell_numbers[found.cell] if found.cell else None,
        "polls": found.polls,
        "output_is_exact": found.output_is_exact,
    }


def change(found: "FileChange", cell_numbers: Mapping[int, int], with_diffs: bool) -> types.Change:
    shape: types.Change = {
        "path": found.path,
        "added": found.added,
        "removed": found.removed,
        "cells": [str(cell) for cell in found.cells],
        "cell_numbers": [cell_numbers[cell] for cell in found.cells],
        "status": found.status,
        "moved_to": found.moved_to,
    }
    if with_diffs:
        shape["diffs"] = [_diff(edit, cell_numbers) for edit in found.edits]
    return shape


def _diff(edit: "FileEdit", cell_numbers: Mapping[int, int]) -> types.Diff:
    return {
        "cell": str(edit.cell) if edit.cell else None,
        "cell_number": cell_numbers[edit.cell] if edit.cell else None,
        "diff": edit.diff,
        "added": edit.added,
        "removed": edit.removed,
        "evidence": edit.evidence.value,
    }


def _turn(texts: Mapping[int, str], turn: "Turn") -> types.Turn:
    entry = turn.entry
    error = _text(texts, entry.error) if entry else None
    return {
        "prompt": _text(texts, turn.prompt.body) if turn.prompt else None,
        "answer": _text(texts, turn.answer.body) if turn.answer else None,
        "ending": turn.ending.value,
        "error": error or turn.error,
        "cells": [str(cell) for cell in turn.cells],
        "compactions": turn.compactions,
        "tokens": tokens_shape(turn.tokens),
        "started_at": None if turn.started_at is None else iso_time(turn.started_at),
        "duration_ms": _milliseconds(turn.duration),
        "failed_commands": turn.failed_commands,
        "files_changed": turn.files_changed,
        "model": entry.model if entry else None,
        "effort": entry.effort if entry else None,
        "commit": entry.commit if entry else None,
    }


def tokens_shape(tokens: Tokens | None) -> types.Tokens | None:
    if not tokens:
        return None
    return {
        "responses": tokens.responses,
        "input_tokens": tokens.input_tokens,
        "cached_tokens": tokens.cached_tokens,
        "output_tokens": tokens.output_tokens,
    }


def _cell(cell: RecordedCell, replayed: bool) -> types.Cell:
    entry = cell.entry
    writes = cell.store_writes
    # The decisions and edits of each call, and under None those of the script.
    about: defaultdict[str | None, list[Entry]] = defaultdict(list)
    for child in (*cell.of(Kind.DECISION), *cell.of(Kind.EDIT), *cell.of(Kind.CALL_MESSAGE)):
        about[child.call_key].append(child)
    shape: types.Cell = {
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
        "started_at": _time_of(entry),
        "duration_ms": _duration_ms(entry),
    }
    if replayed:
        shape["replay"] = entry.verdict
        shape["replay_basis"] = entry.replay_basis or (entry.verdict and Basis.RECORDED)
        shape["replay_reason"] = entry.verdict_reason or None
    return shape


def _unattributed_calls(recording: Recording) -> list[types.Call]:
    cell_ids = {cell.entry.key: str(cell.entry.id) for cell in recording.cells}
    shapes = []
    for call in recording.of(Kind.CALL):
        if call.candidates is not None:
            shape = _call(recording.texts, call)
            shape["candidates"] = [cell_ids[key] for key in call.candidates if key in cell_ids]
            shapes.append(shape)
    return shapes


def _call(texts: Mapping[int, str], call: Entry, about: Sequence[Entry] = ()) -> types.Call:
    decisions = {entry.decided_by: entry for entry in about if entry.kind == Kind.DECISION}
    approval = decisions.get(Decider.APPROVAL)
    return {
        "id": str(call.id),
        "tool": call.name,
        "arguments": _value(_text(texts, call.body)),
        "outcome": call.status,
        "result": _value(_text(texts, call.result)),
        "error": _text(texts, call.error),
        "evidence": call.evidence,
        "partial": [_PARTS[field] for field in call.partial],
        "recovered": list(call.recovered),
        "fragments": _value(_text(texts, call.fragments)) or {},
        "conditional": call.conditional,
        "approval": approval.status if approval else None,
        "decisions": [{"by": by, "decision": one.status, "reason": one.label} for by, one in decisions.items()],
        "connections": _connections(call),
        "messages": [
            {"kind": one.name, "text": _text(texts, one.body) or "", "at": _time_of(one)}
            for one in about
            if one.kind == Kind.CALL_MESSAGE
        ],
        "edits": _edits(texts, about),
        "position": _position(call.site) if call.site else None,
        "started_at": _time_of(call),
        "duration_ms": _duration_ms(call),
    }


def _connections(call: Entry) -> list[types.Connection] | None:
    connections = call.connections
    return None if connections is None else [cast(types.Connection, one._asdict()) for one in connections]


def _edits(texts: Mapping[int, str], entries: Sequence[Entry]) -> list[types.Edit]:
    return [
        {"part": entry.status, "original": _text(texts, entry.result), "edited": _text(texts, entry.body)}
        for entry in entries
        if entry.kind == Kind.EDIT
    ]


def _duration_ms(entry: Entry) -> float | None:
    return _milliseconds(entry.duration)


def _milliseconds(microseconds: int | None) -> float | None:
    return None if microseconds is None else microseconds / 1000


def _time_of(entry: Entry) -> str | None:
    return None if entry.undated else iso_time(entry.at)


def iso_time(at: int) -> str:
    return datetime.fromtimestamp(at / 1e6, UTC).isoformat(timespec="milliseconds")


def _value(text: str | None) -> Any:
    """A damaged value is given as its text."""
    return parse_json(text, default=text, parse_constant=str)


def _text(texts: Mapping[int, str], payload: Payload | None) -> str | None:
    return texts[payload.id] if payload else None
