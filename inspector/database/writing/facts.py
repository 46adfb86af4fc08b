"""Turns each event into a fact: what it says about one entry of the timeline."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, assert_never

from inspector.database.payloads import Reference
from inspector.script.pragma import code_of
from inspector.timeline import events as e
from inspector.timeline.labels import describe_call, error_message, failure_in
from inspector.timeline.notices import notice_label, revert_label
from inspector.timeline.records import REVERT_KEY_PREFIX, Kind
from inspector.timeline.text import one_line
from inspector.timeline.values import Decider, Notice, Outcome, Status, TurnEnding

TEXT_FIELDS = frozenset(
    {
        "source",
        "original",
        "catalog",
        "arguments",
        "result",
        "error",
        "value",
        "text",
        "items",
        "cut",
        "readings",
        "changes",
        "fragments",
    }
)
"""The fields of events that are stored as payloads."""


@dataclass(slots=True)
class Fact:
    """What one event says about one entry."""

    kind: Kind
    key: str
    cell: str | None
    fields: dict[str, Any]  # None says nothing
    partial: tuple[str, ...] = ()  # the fields whose values are incomplete
    listed: bool = True
    is_start: bool = True  # its time is the entry's place in the timeline
    is_end: bool = True
    together: tuple[str, ...] = ()  # fields that all come from the one source that is best on the first of them
    inferred: bool = False
    recovered: bool = False  # its fields lie over the entry's own, and None takes one away


_TURN_SETTINGS = ("model", "effort", "commit", "branch", "context_window", "ordinal")
_CONNECTION = ("port", "allowed", "call", "bytes_sent", "bytes_received", "failure")
_CALL_START = ("name", "poll", "direct", "candidates", "untimed")
_CALL_END = ("status", "result", "error", "failure", "reshaped", "terse")


def inferred_key(cell: str, number: int) -> str:
    return f"{cell}@{number}"


def fact_of(event: e.Event, at: int, texts: Mapping[Any, Reference]) -> Fact:
    ref = texts.get
    fields: dict[str, Any]
    match event:
        case e.CellStarted():
            fields = {
                "body": ref(event.source),
                "label": one_line(code_of(event.source)),
                "call_id": event.call_id,
                "dialect": event.dialect,
                "catalog": ref(event.catalog),
                "seed": event.seed,
                "time_zone": event.time_zone,
                "cwd": event.cwd,
                "file": event.file,
                "older_runtime": event.older_runtime or None,
                "undated": event.undated or None,
            }
            partial: tuple[str, ...] = ("body",) if event.partial else ()
            return Fact(
                Kind.CELL, event.cell, None, fields, partial, is_end=False, together=("dialect", "older_runtime")
            )
        case e.ScriptReplaced():
            fields = {"body": ref(event.source), "label": one_line(code_of(event.source))}
            return Fact(Kind.CELL, event.cell, None, fields, is_start=False, is_end=False)
        case e.CellEnded():
            fields = {
                "status": event.status,
                "ended_at": at,
                "error": ref(event.error),
                "failure": event.error and one_line(error_message(event.error)),
                "site": event.site,
                "fault": event.fault or None,
            }
            return Fact(Kind.CELL, event.cell, None, fields, is_start=False)
        case e.ReplayJudged():
            fields = {"replay": event.verdict, "replay_reason": event.reason, "replay_basis": event.basis}
            return Fact(Kind.CELL, event.cell, None, fields, is_start=False, is_end=False)
        case e.CallStarted():
            fields = _call_fields(event, ref(event.arguments)) | {
                "direct": event.direct or None,
                "candidates": event.candidates,
                "untimed": event.untimed or None,
                "undated": event.undated or None,
            }
            partial = ("body", "label") if event.partial else ()
            if event.partial and event.arguments is None:
                partial += ("name",)
            return Fact(Kind.CALL, event.call, event.cell, fields, partial, is_end=False, together=_CALL_START)
        case e.CallInferred():
            fields = _call_fields(event, ref(event.arguments))
            fields |= {"status": Outcome.UNKNOWN, "conditional": event.conditional or None, "number": event.number}
            fields["failure"] = event.failure
            key = inferred_key(event.cell, event.number)
            partial = ("body",) if event.partial else ()
            return Fact(Kind.CALL, key, event.cell, fields, partial, inferred=True)
        case e.CallsRuledOut():
            return Fact(Kind.CELL, event.cell, None, {"ruled_out": event.numbers}, is_start=False, is_end=False)
        case e.CallEnded():
            fields = {
                "status": event.outcome,
                "ended_at": at,
                "result": ref(event.result),
                "error": ref(event.error),
                "failure": _call_failure(event),
                "reshaped": event.reshaped or None,
                "terse": event.terse or None,
                "changes": ref(event.changes),
            }
            partial = ("result", "error", "status", "failure") if event.partial else ()
            return Fact(Kind.CALL, event.call, None, fields, partial, is_start=False, together=_CALL_END)
        case e.CallRecovered():
            return _recovered_call(event, texts)
        case e.CallDecided():
            fields = {"name": event.tool, "status": event.approval, "label": one_line(event.reason), "call": event.call}
            key = event.call if event.by == Decider.APPROVAL else f"{event.call}/{event.by}"
            return Fact(Kind.DECISION, key, event.cell, fields | {"by": event.by})
        case e.CallMessage():
            fields = {"name": event.topic, "body": ref(event.text), "label": one_line(event.text), "call": event.call}
            return Fact(Kind.CALL_MESSAGE, f"{event.call}/{event.index}", event.cell, fields, listed=False)
        case e.Edited():
            fields = {
                "name": event.tool,
                "status": event.part,
                "body": ref(event.value),
                "result": ref(event.original),
                "label": one_line(event.value),
                "call": event.call,
            }
            return Fact(Kind.EDIT, f"{event.call or event.cell}/{event.part}", event.cell, fields)
        case e.OutputAdded():
            label = _output_label(event)
            fields = {"name": event.medium, "body": ref(event.value), "label": label, "index": event.index}
            return Fact(Kind.OUTPUT, f"{event.cell}/{event.index}", event.cell, fields | {"site": event.site})
        case e.Notified():
            fields = {"body": ref(event.text), "label": one_line(event.text), "site": event.site}
            return Fact(Kind.NOTIFICATION, f"{event.cell}/{event.index}", event.cell, fields)
        case e.StoreRead():
            fields = {"name": event.name, "found": event.found, "site": event.site}
            return Fact(Kind.STORE_READ, f"{event.cell}/{event.index}", event.cell, fields)
        case e.StoreWritten():
            fields = {
                "name": event.name,
                "body": ref(event.value),
                "label": event.value and one_line(event.value),
                "site": event.site,
                "doubt": event.doubt,
                "committed_at": event.committed_at,
                "removed": event.removed or None,
            }
            return Fact(Kind.STORE_WRITE, f"{event.cell or at}/{event.index}", event.cell, fields)
        case e.Answered():
            fields = {
                "name": event.tool,
                "status": event.status,
                "body": ref(event.items),
                "header": event.header,
                "size": event.size,
                "max_tokens": event.max_tokens,
                "conversation_tokens": event.conversation_tokens,
                "taken": event.taken,
                "truncated": event.truncated,
                "cut": ref(event.cut),
                "stray": event.stray or None,
            }
            # The one plain answer of a cell that never yielded would only repeat the cell's own row.
            plain = event.tool == "exec" and event.status not in (Status.RUNNING, Status.ABORTED)
            return Fact(Kind.ANSWER, event.key, event.cell, fields, listed=event.truncated or not plain)
        case e.ConnectionDecided():
            fields = {name: getattr(event, name) for name in _CONNECTION}
            fields |= {"name": event.host, "label": event.reason}
            return Fact(Kind.CONNECTION, event.key, event.cell, fields, listed=False)
        case e.NetworkWatched():
            return Fact(Kind.CALL, event.call, None, {"watched": True}, is_start=False, is_end=False)
        case e.TimerFired():
            return Fact(Kind.TIMER, f"{event.cell}/{event.timer}", event.cell, {"timer": event.timer}, listed=False)
        case e.ClockRead():
            fields = {"body": ref(event.readings)}
            return Fact(Kind.CLOCK, f"{event.cell}/{event.index}", event.cell, fields, listed=False)
        case e.MessageSent():
            fields = {"name": event.role, "body": ref(event.text), "label": one_line(event.text)}
            return Fact(Kind.MESSAGE, event.key, None, fields | {"undated": event.undated or None})
        case e.TurnStarted():
            return Fact(Kind.TURN, event.key, None, {name: getattr(event, name) for name in _TURN_SETTINGS})
        case e.TurnEnded():
            fields = {
                "status": event.ending,
                "ended_at": at,
                "error": ref(event.error),
                "failure": event.error and one_line(event.error),
            }
            # Codex also calls a failed turn complete, so any source that knows more wins.
            partial = ("status",) if event.ending == TurnEnding.COMPLETED else ()
            return Fact(Kind.TURN, event.key, None, fields, partial, is_start=False)
        case e.NoticeGiven():
            label = notice_label(event.notice, event.text, event.status)
            fields = {"name": event.notice, "status": event.status, "body": ref(event.text), "label": label}
            return Fact(Kind.NOTICE, event.key, None, fields)
        case e.TurnsReverted():
            label = revert_label(len(event.turns))
            fields = {"name": Notice.REVERT, "label": label, "turns": event.turns, "from_ordinal": event.from_ordinal}
            return Fact(Kind.NOTICE, REVERT_KEY_PREFIX + event.key, None, fields)
        case e.ProblemNoted():
            label = one_line(event.text.partition("\n")[0])
            return Fact(
                Kind.PROBLEM, event.key, event.cell, {"body": ref(event.text), "label": label, "site": event.site}
            )
        case e.RuntimeStarted():
            return Fact(Kind.RESTART, event.key, None, {})
        case e.TokensUsed():
            fields = {name: getattr(event, name) for name in ("input_tokens", "cached_tokens", "output_tokens", "made")}
            return Fact(Kind.USAGE, event.key, None, fields, listed=False)
        case e.UnknownRecord():
            return Fact(Kind.OTHER, event.key, None, {"name": event.name, "body": ref(event.text)}, listed=False)
    assert_never(event)


def _recovered_call(call: e.CallRecovered, texts: Mapping[Any, Reference]) -> Fact:
    start = _call_fields(e.CallStarted(call.cell, call.call, call.sequence, call.tool, call.arguments, call.site), None)
    start["body"] = texts.get(call.arguments)
    fields = {name: value for name, value in start.items() if value is not None}
    fields |= {
        "status": call.outcome,
        "result": texts.get(call.result),
        "error": texts.get(call.error),
        "recovered": call.recovered,
        "unknown": call.unknown,
        "fragments": texts.get(call.fragments),
        "conditional": None,
        "reshaped": None,
    }
    if call.ended_at:
        fields |= {"ended_at": call.ended_at, "untimed": True}
    failure = _call_failure(e.CallEnded(call.call, call.outcome, call.result, call.error))
    if failure or call.recovered or not call.unknown:  # else an importer may have seen one in the output
        fields["failure"] = failure
    partial = ("result", "error") if call.unknown else ()
    return Fact(Kind.CALL, call.call, call.cell, fields, partial, recovered=True)


def _call_fields(call: e.CallStarted | e.CallInferred, body: Reference | None) -> dict[str, Any]:
    fields: dict[str, Any] = {"name": call.tool, "body": body, "sequence": call.sequence, "site": call.site}
    if call.arguments:
        fields["label"], fields["poll"] = describe_call(call.tool, call.arguments, call.partial)
    return fields


def _call_failure(ended: e.CallEnded) -> str | None:
    if ended.error:
        return one_line(ended.error)
    return ended.result and failure_in(ended.result)


def _output_label(output: e.OutputAdded) -> str:
    if output.medium == "text":
        return one_line(output.value)
    media_type = output.value.partition(";")[0][len("data:") :]
    return one_line(media_type)
