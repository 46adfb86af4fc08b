"""The records of a rollout, as our events."""

from collections.abc import Callable
from typing import Any

from inspector.importers.codex.conversation import Conversation, is_delivery
from inspector.importers.codex.direct_calls import CALL_TYPES, OUTPUT_TYPES
from inspector.importers.codex.forks import Inheritance
from inspector.importers.codex.nested_calls import EmitAt, NestedCalls
from inspector.importers.codex.nested_records import ITEMS, LEGACY, UNNEEDED_ITEMS, Record
from inspector.importers.codex.processes import Processes
from inspector.importers.codex.rollout_head import UNNEEDED, kind_of, microseconds
from inspector.importers.codex.shapes import nested, optional, required, time_zone_name, whole_number, word
from inspector.importers.codex.usage_records import UsageRecords
from inspector.importers.json_lines import json_text
from inspector.timeline.events import CallEnded, CallStarted, ProblemNoted, TurnsReverted, UnknownRecord
from inspector.timeline.text import one_line
from inspector.timeline.tool_names import USER_SHELL
from inspector.timeline.values import Status

_Payload = dict[str, Any]


class RolloutThread:
    """Reads the records of one rollout, in order."""

    def __init__(self, thread_id: str | None, emit: EmitAt, is_continuation: bool = False) -> None:
        """`is_continuation` says that the file's name is that of a thread's further file."""
        self.conversation = Conversation(emit, older_runtime=False)
        self.started_at: int | None = None
        self.parent_thread: str | None = None
        self.cwd: str | None = None
        self.name: str | None = None  # as the user gave it in Codex
        self._thread_id = thread_id
        self._emit = emit
        self._is_continuation = is_continuation
        self._turns = self.conversation.turns
        self._calls = NestedCalls(emit)
        self._processes = Processes(emit, self.conversation)
        self._usage = UsageRecords(self.conversation.responses)
        self._inheritance: Inheritance | None = None
        self._described = False
        self._may_be_branch = False
        self._at = 0
        self._ordinal: int | None = None
        self._handlers: dict[str, Callable[[_Payload], None]] = {
            "session_meta": self._session_described,
            "turn_context": self._turn_described,
            "compacted": self._compacted,
            "token_usage_record": self._usage.recorded,
            "event_msg/task_started": self._turn_started,
            "event_msg/turn_started": self._turn_started,
            "event_msg/task_complete": self._turns.completed,
            "event_msg/turn_complete": self._turns.completed,
            "event_msg/turn_aborted": self._turns.aborted,
            "event_msg/error": self._turns.erred,
            "event_msg/thread_rolled_back": self._rolled_back,
            "event_msg/thread_goal_updated": self._goal_updated,
            "event_msg/thread_name_updated": self._renamed,
            "event_msg/guardian_assessment": self._action_reviewed,
            "event_msg/token_count": self._usage.counted,
            "event_msg/item_completed": self._item_completed,
            "response_item/message": self.conversation.message,
            "response_item/agent_message": self._agent_wrote,
            "response_item/reasoning": self._turns.reasoned,
            "response_item/configuration_update": self._reconfigured,
            **{f"event_msg/{name}": self._call_recorded for name in LEGACY},
            **{f"response_item/{name}": self._called for name in CALL_TYPES},
            **{f"response_item/{name}": self._tool_output for name in OUTPUT_TYPES},
        }

    def read(self, record: dict[str, Any], at: int) -> bool:
        """Returns whether the record is of a type that we know."""
        self._at = at
        self._ordinal = record.get("ordinal")
        kind = _full_kind(record)
        payload = nested(record, "payload")
        if self._inheritance:
            if self._inheritance.covers(kind, payload, at, whole_number(self._ordinal)):
                if kind == "event_msg/token_count":
                    self._usage.note_total(payload)
                return True
            self._inheritance = None
        if self._may_be_branch and not self._processes.turns and kind.startswith("response_item/"):
            return True  # a client has injected it, from the turn of the parent's that the branch goes on with
        handler = self._handlers.get(kind)
        if handler:
            handler(payload)
            return True
        return kind in UNNEEDED

    def knows(self, record: dict[str, Any]) -> bool:
        return isinstance(record.get("type"), str) and _full_kind(record) in self._handlers

    def keep_unknown(self, record: dict[str, Any], line: str) -> None:
        name = _full_kind(record).rpartition("/")[2]
        self._emit(UnknownRecord(str(self._at), one_line(name, 80), line.rstrip("\r\n")))

    def _session_described(self, meta: _Payload) -> None:
        if meta.get("id") != self._thread_id:
            self._copy_began(meta)
            return
        if not self._described:
            self._described = True
            self._thread_described(meta)
        self._turns.set_checkout(nested(meta, "git"))

    def _thread_described(self, meta: _Payload) -> None:
        self.started_at = microseconds(meta.get("timestamp"))
        self.cwd = self.conversation.cwd = optional(meta, "cwd", str)
        forked_from = optional(meta, "forked_from_id", str)
        spawn = nested(meta, "source", "subagent", "thread_spawn")
        spawned_by = optional(spawn, "parent_thread_id", str)
        self.parent_thread = optional(meta, "parent_thread_id", str) or spawned_by or forked_from
        self.conversation.spawned(spawn)
        self.conversation.older_runtime = "history_mode" not in meta
        self._may_be_branch = bool(forked_from) and not spawn and "history_mode" in meta and not self._is_continuation
        self._processes.one_turn_each = meta.get("source") == "exec"
        base = nested(meta, "history_base")
        own_from = whole_number(meta.get("subagent_history_start_ordinal"))
        if own_from or (forked_from and not base):
            self._inherit(own_from)
        if self._is_continuation or (base and base.get("thread_id") == self._thread_id):
            kept = whole_number(base.get("end_ordinal_exclusive")) or 0
            self._emit(TurnsReverted(str(self._at), from_ordinal=kept))

    def _copy_began(self, parent: _Payload) -> None:
        """Another thread's first line, before any turn of this one, begins a copy of that thread."""
        if self._described:
            self._inherit()
        if self._inheritance:
            self.parent_thread = self.parent_thread or optional(parent, "id", str)
            self._inheritance.covers("session_meta", parent, self._at)

    def _inherit(self, own_from: int | None = None) -> None:
        if not self._processes.turns:
            self._inheritance = Inheritance(self._thread_id or "", self.started_at or self._at, self._at, own_from)

    def _turn_described(self, context: _Payload) -> None:
        self.conversation.cwd = optional(context, "cwd", str) or self.conversation.cwd
        self.conversation.time_zone = time_zone_name(context.get("timezone")) or self.conversation.time_zone
        self.cwd = self.cwd or self.conversation.cwd
        settings = nested(context, "collaboration_mode", "settings")
        effort = word(context.get("effort")) or word(settings.get("reasoning_effort"))
        self._turns.describe(model=word(context.get("model")), effort=effort)

    def _reconfigured(self, item: _Payload) -> None:
        self._turns.describe(effort=word(nested(item, "reasoning").get("effort")))

    def _turn_started(self, event: _Payload) -> None:
        key = optional(event, "turn_id", str) or str(self._at)
        context_window = whole_number(event.get("model_context_window"))
        self.conversation.begin_turn(key, context_window, whole_number(self._ordinal))
        self._processes.turn_started(self._at)

    def _compacted(self, record: _Payload) -> None:
        self._turns.compacted(optional(record, "message", str))

    def _rolled_back(self, event: _Payload) -> None:
        self._turns.rolled_back(required(event, "num_turns", int))

    def _goal_updated(self, event: _Payload) -> None:
        self.conversation.goal_updated(nested(event, "goal"))

    def _renamed(self, event: _Payload) -> None:
        self.name = optional(event, "thread_name", str) or self.name

    def _action_reviewed(self, event: _Payload) -> None:
        if event.get("status") == "denied":
            reason = optional(event, "rationale", str) or "It gave no reason."
            text = f"Codex's automatic review denied an action. {reason}"
            self._emit(ProblemNoted(f"review/{self._at}", None, text))

    def _agent_wrote(self, item: _Payload) -> None:
        self.conversation.message(item | {"role": "agent"})

    def _called(self, item: _Payload) -> None:
        if cell := self.conversation.called(item):
            if restarted_at := self._processes.cell_started(cell, self._at):
                self._calls.close_all_before(restarted_at)
            self.conversation.announce(cell)
            if not cell.refused:
                self._calls.open(cell.key, cell.source, self._at)

    def _tool_output(self, item: _Payload) -> None:
        if item.get("name") == "exec":
            self.conversation.notified(item)
            return
        if is_delivery(item):
            self.conversation.delivered(item)
            return
        answered = self.conversation.answered(item)
        if not answered:
            return
        cell, answer = answered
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

    def _call_recorded(self, event: _Payload) -> None:
        self._attribute(LEGACY[event["type"]](event, self._at))

    def _item_completed(self, event: _Payload) -> None:
        item = nested(event, "item")
        if read := ITEMS.get(_item_kind(item)):
            self._attribute(read(item, self._at).timed_by(event))

    def _attribute(self, record: Record) -> None:
        if record.tool == USER_SHELL:
            self._user_ran(record)
            return
        # The conversation itself tells of the model's own calls, and of those that the provider made for it.
        if not self.conversation.direct_calls.knows(record.id) and not record.id.startswith(("ws_", "ig_")):
            self._calls.attribute(record)

    def _user_ran(self, record: Record) -> None:
        """A command that the user typed after `!` belongs to no cell."""
        arguments = None if record.arguments is None else json_text(record.arguments)
        untimed = record.started_at is None
        started = CallStarted(None, record.id, None, record.tool, arguments, direct=True, untimed=untimed)
        self._emit(started, record.started_at or record.ended_at)
        self._emit(CallEnded(record.id, record.outcome, record.result_text, partial=record.partial), record.ended_at)


def _item_kind(item: _Payload) -> str:
    return str(item.get("kind") if item.get("type") == "Extension" else item.get("type"))


def _full_kind(record: dict[str, Any]) -> str:
    """An item that we do not know is named by its own type."""
    kind = kind_of(record)
    if kind != "event_msg/item_completed":
        return kind
    item = _item_kind(nested(record, "payload", "item"))
    return kind if item in ITEMS or item in UNNEEDED_ITEMS else f"{kind}/{item}"
