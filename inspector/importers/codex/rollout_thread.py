"""The records of a rollout, as our events."""

from collections.abc import Callable
from typing import Any

from inspector.importers.codex.conversation import Conversation
from inspector.importers.codex.direct_calls import CALL_TYPES, OUTPUT_TYPES
from inspector.importers.codex.forks import Inheritance
from inspector.importers.codex.nested_calls import EmitAt, NestedCalls
from inspector.importers.codex.nested_records import ITEMS, LEGACY, UNNEEDED_ITEMS, Record
from inspector.importers.codex.processes import Processes
from inspector.importers.codex.rollout_head import UNNEEDED, kind_of, microseconds
from inspector.importers.codex.shapes import nested, optional, time_zone_name
from inspector.timeline.events import ProblemNoted, UnknownRecord
from inspector.timeline.text import one_line
from inspector.timeline.values import Status

_Payload = dict[str, Any]


class RolloutThread:
    def __init__(self, thread_id: str | None, emit: EmitAt) -> None:
        self.conversation = Conversation(emit, older_runtime=False)
        self.started_at: int | None = None
        self.parent_thread: str | None = None
        self.cwd: str | None = None
        self._thread_id, self._emit = thread_id, emit
        self._calls = NestedCalls(emit)
        self._processes = Processes(emit, self.conversation)
        self._inheritance: Inheritance | None = None
        self._described = False
        self._at = 0
        self._total_usage: _Payload | None = None
        self._recorded_usage: _Payload | None = None
        self._handlers: dict[str, Callable[[_Payload], None]] = {
            "session_meta": self._session_described,
            "turn_context": self._turn_described,
            "token_usage_record": self._usage_recorded,
            "event_msg/task_started": self._turn_started,
            "event_msg/turn_started": self._turn_started,
            "event_msg/token_count": self._tokens_counted,
            "event_msg/item_completed": self._item_completed,
            "event_msg/error": self._error,
            "response_item/message": self.conversation.message,
            "response_item/agent_message": self._agent_wrote,
            **{f"event_msg/{name}": self._call_recorded for name in LEGACY},
            **{f"response_item/{name}": self._called for name in CALL_TYPES},
            **{f"response_item/{name}": self._told for name in OUTPUT_TYPES},
        }

    def read(self, record: dict[str, Any], at: int) -> bool:
        """Returns whether the record is of a type that we know."""
        self._at = at
        kind, payload = _full_kind(record), nested(record, "payload")
        if self._inheritance and self._inheritance.covers(kind, payload, at):
            if kind == "event_msg/token_count":
                self._total_usage = nested(payload, "info", "total_token_usage") or self._total_usage
            return True
        self._inheritance = None
        if handler := self._handlers.get(kind):
            handler(payload)
        return handler is not None or kind in UNNEEDED

    def knows(self, record: dict[str, Any]) -> bool:
        return isinstance(record.get("type"), str) and _full_kind(record) in self._handlers

    def keep_unknown(self, record: dict[str, Any], line: str) -> None:
        name = _full_kind(record).rpartition("/")[2]
        self._emit(UnknownRecord(str(self._at), one_line(name, 80), line.rstrip("\r\n")))

    def _session_described(self, meta: _Payload) -> None:
        if self._described or meta.get("id") != self._thread_id:
            return
        self._described = True
        self.started_at = microseconds(meta.get("timestamp"))
        self.cwd = self.conversation.cwd = optional(meta, "cwd", str)
        forked_from = optional(meta, "forked_from_id", str)
        spawned_by = optional(nested(meta, "source", "subagent", "thread_spawn"), "parent_thread_id", str)
        self.parent_thread = optional(meta, "parent_thread_id", str) or spawned_by or forked_from
        self.conversation.older_runtime = "history_mode" not in meta
        self._processes.one_turn_each = meta.get("source") == "exec"
        if forked_from and not meta.get("history_base") and not self._processes.turns:
            self._inheritance = Inheritance(self._thread_id or "", self.started_at or self._at, self._at)

    def _turn_described(self, context: _Payload) -> None:
        self.conversation.cwd = optional(context, "cwd", str) or self.conversation.cwd
        self.conversation.time_zone = time_zone_name(context.get("timezone")) or self.conversation.time_zone
        self.cwd = self.cwd or self.conversation.cwd

    def _turn_started(self, event: _Payload) -> None:
        self.conversation.begin_turn(optional(event, "turn_id", str) or str(self._at))
        self._processes.turn_started(self._at)

    def _agent_wrote(self, item: _Payload) -> None:
        self.conversation.message(item | {"role": "agent"})

    def _error(self, event: _Payload) -> None:
        self._emit(ProblemNoted(f"error/{self._at}", None, optional(event, "message", str) or "Codex met an error."))

    def _called(self, item: _Payload) -> None:
        if cell := self.conversation.called(item):
            if restarted_at := self._processes.cell_started(cell, self._at):
                self._calls.close_all_before(restarted_at)
            self.conversation.announce(cell)
            if not cell.refused:
                self._calls.open(cell.key, cell.source, self._at)

    def _told(self, item: _Payload) -> None:
        if item.get("name") == "exec":
            self.conversation.notified(item)
            return
        if not (told := self.conversation.answered(item)):
            return
        cell, answer = told
        self._calls.hear(cell.key, answer)
        if answer.cell_id and (restarted_at := self._processes.cell_numbered(cell, answer.cell_id)):
            self._calls.close_all_before(restarted_at)
        if answer.status == Status.ABORTED:
            self.conversation.abort(cell)
            if not self.conversation.older_runtime:  # which left the cell running
                self._calls.close(cell.key, answer, self._at)
        elif answer.status == Status.REJECTED and not cell.ended and item["call_id"] == cell.key:
            self.conversation.end(cell, answer.status, answer.error)
        if cell.ended:
            self._calls.close(cell.key, answer, self._at)

    def _usage_recorded(self, record: _Payload) -> None:
        self._recorded_usage = nested(record, "usage")
        self.conversation.responses.finished(self._recorded_usage)

    def _tokens_counted(self, event: _Payload) -> None:
        total, last = nested(event, "info", "total_token_usage"), nested(event, "info", "last_token_usage")
        earlier, self._total_usage = self._total_usage, total or self._total_usage
        # The count is written again whenever the rate limits change, and a fork opens with its parent's.
        if not last or (total and total == earlier):
            return
        recorded, self._recorded_usage = self._recorded_usage, None
        if recorded is None and (earlier or self.conversation.responses.under_way):
            self.conversation.responses.finished(last)

    def _call_recorded(self, event: _Payload) -> None:
        self._attribute(LEGACY[event["type"]](event, self._at))

    def _item_completed(self, event: _Payload) -> None:
        item = nested(event, "item")
        if read := ITEMS.get(_item_kind(item)):
            self._attribute(read(item, self._at).timed_by(event))

    def _attribute(self, record: Record) -> None:
        # The conversation itself tells of the model's own calls, and of the searches that the provider made for it.
        if not self.conversation.direct_calls.knows(record.id) and not record.id.startswith("ws_"):
            self._calls.attribute(record)


def _item_kind(item: _Payload) -> str:
    return str(item.get("kind") if item.get("type") == "Extension" else item.get("type"))


def _full_kind(record: dict[str, Any]) -> str:
    """An item that we do not know is named by its own type."""
    kind = kind_of(record)
    if kind != "event_msg/item_completed":
        return kind
    item = _item_kind(nested(record, "payload", "item"))
    return kind if item in ITEMS or item in UNNEEDED_ITEMS else f"{kind}/{item}"
