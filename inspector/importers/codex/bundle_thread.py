"""The events of one thread in a trace bundle, as ours."""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any, Protocol

from inspector.importers.codex.conversation import CellState, Conversation, is_delivery
from inspector.importers.codex.direct_calls import OUTPUT_TYPES
from inspector.importers.codex.shapes import (
    content_items,
    identifier,
    nested,
    optional,
    records,
    required,
    whole_number,
    word,
)
from inspector.importers.codex.site_matching import CellSites
from inspector.importers.json_lines import json_text, parse_json
from inspector.timeline.answers import ERROR_PREFIX
from inspector.timeline.events import CallEnded, CallsRuledOut, CallStarted, Emit
from inspector.timeline.text import JsonText, dump_json
from inspector.timeline.tool_names import property_name
from inspector.timeline.values import Item, Outcome, Site, Status, TurnEnding

_ENDINGS = {"completed": Status.COMPLETED, "failed": Status.FAILED, "terminated": Status.TERMINATED}
_TURN_ENDINGS = {
    "completed": TurnEnding.COMPLETED,
    "failed": TurnEnding.FAILED,
    "cancelled": TurnEnding.INTERRUPTED,
    "aborted": TurnEnding.INTERRUPTED,
}


class LoadBody(Protocol):
    def __call__(self, event: dict[str, Any], field: str, known_items: set[str] | None = None) -> dict[str, Any]:
        """The body that a field refers to; empty if there is none, or it cannot be read."""


class BundleThread:
    def __init__(self, emit: Emit, body: LoadBody, older_runtime: bool) -> None:
        self.conversation = Conversation(emit, older_runtime)
        self.parent_thread: str | None = None
        self._emit = emit
        self._body = body
        self._sites: dict[str, CellSites] = {}
        self._nested_calls: set[str] = set()
        self._open_calls: defaultdict[str, dict[str, None]] = defaultdict(dict)
        self._known_parts: set[str] = set()
        self._seen: set[object] = set()
        self._handlers: dict[str, Callable[[dict[str, Any]], None]] = {
            "thread_started": self._thread_started,
            "codex_turn_started": self._turn_started,
            "codex_turn_ended": self._turn_ended,
            "compaction_installed": self._compacted,
            "inference_started": self._request_sent,
            "inference_completed": self._response_received,
            "history_item_accepted": self._history_grew,
            "code_cell_started": self._cell_started,
            "code_cell_initial_response": self._cell_responded,
            "code_cell_ended": self._cell_ended,
            "tool_call_started": self._call_started,
            "tool_call_ended": self._call_ended,
        }

    def read(self, event: dict[str, Any]) -> None:
        if handler := self._handlers.get(required(event, "type", str)):
            handler(event)

    def _thread_started(self, event: dict[str, Any]) -> None:
        metadata = self._body(event, "metadata_payload")
        self.conversation.cwd = optional(metadata, "cwd", str)
        spawn = nested(metadata, "session_source", "subagent", "thread_spawn")
        self.parent_thread = optional(spawn, "parent_thread_id", str)
        self.conversation.spawned(spawn)

    def observe(self, event_type: str, event: dict[str, Any]) -> None:
        """Reads one of the events that Codex sent to its client."""
        turns = self.conversation.turns
        match event_type:
            case "session_configured":
                self.parent_thread = self.parent_thread or optional(event, "forked_from_id", str)
            case "turn_started":
                turns.describe(context_window=whole_number(event.get("model_context_window")))
            case "turn_complete":
                turns.completed(event)
            case "turn_aborted":
                turns.aborted(event)
            case "error":
                turns.erred(event)
            case "thread_rolled_back":
                turns.rolled_back(required(event, "num_turns", int))

    def _turn_started(self, event: dict[str, Any]) -> None:
        self.conversation.begin_turn(required(event, "codex_turn_id", str))

    def _turn_ended(self, event: dict[str, Any]) -> None:
        ending = _TURN_ENDINGS.get(required(event, "status", str))
        if ending:
            self.conversation.turns.end(ending)

    def _compacted(self, event: dict[str, Any]) -> None:
        self.conversation.turns.compacted()

    def _request_sent(self, event: dict[str, Any]) -> None:
        request = self._body(event, "request_payload", self._known_parts)
        effort = word(nested(request, "reasoning").get("effort"))
        self.conversation.turns.describe(model=word(event.get("model")), effort=effort)
        history = request.get("input")
        items = history if isinstance(history, list) else []
        # A resumed or forked thread starts with old history. What is new follows the model's last word.
        spoke_at = max((place for place, item in enumerate(items) if _from_model(item)), default=-1)
        repeats: Counter[object] = Counter()
        for place, item in enumerate(items):
            if not isinstance(item, dict):
                continue
            if item.get("type") in OUTPUT_TYPES and is_delivery(item):
                if self._is_new(item, "output", repeats) and place > spoke_at:
                    self.conversation.delivered(item)
            elif item.get("type") != "message":
                self._tool_output(item, repeats)
            elif item.get("role") == "user" and self._is_new(item, "content", repeats):
                self.conversation.message(item, said_now=place > spoke_at)

    def _response_received(self, event: dict[str, Any]) -> None:
        response = self._body(event, "response_payload")
        for item in records(response.get("output_items")):
            if item.get("type") == "message":
                self.conversation.message(item)
            elif item.get("type") == "reasoning":
                self.conversation.turns.reasoned(item)
            else:
                self.conversation.called(item)
        self.conversation.responses.finished(nested(response, "token_usage"))

    def _history_grew(self, event: dict[str, Any]) -> None:
        self._tool_output(self._body(event, "tool_output_payload"), Counter())

    def _tool_output(self, item: dict[str, Any], repeats: Counter[object]) -> None:
        if item.get("type") not in OUTPUT_TYPES or is_delivery(item):
            return
        if item.get("name") != "exec":
            self.conversation.answered(item)
        elif self._is_new(item, "output", repeats):
            self.conversation.notified(item)

    def _is_new(self, item: dict[str, Any], content: str, repeats: Counter[object]) -> bool:
        """An item with no id is known by its content, and by how often that came before it in the request."""
        likeness = optional(item, "id", str) or hash(
            (optional(item, "call_id", str), *content_items(item.get(content)))
        )
        repeats[likeness] += 1
        identity = (likeness, repeats[likeness])
        new = identity not in self._seen
        self._seen.add(identity)
        return new

    def _cell_started(self, event: dict[str, Any]) -> None:
        call_id = identifier(event, "model_visible_call_id")
        runtime_id = required(event, "runtime_cell_id", str)
        cell = self.conversation.start(call_id, required(event, "source_js", str), runtime_id)
        self._sites[cell.key] = CellSites(cell.source)

    def _cell_responded(self, event: dict[str, Any]) -> None:
        cell = self.conversation.by_runtime_id.get(required(event, "runtime_cell_id", str))
        if cell and (response := self._response(event)):
            output = content_items(response.get("content_items"))
            if output[-1:] == [Item("text", f"{ERROR_PREFIX}{response.get('error_text')}")]:
                output.pop()
            self.conversation.produced(cell.key, output)

    def _cell_ended(self, event: dict[str, Any]) -> None:
        cell = self.conversation.by_runtime_id.get(required(event, "runtime_cell_id", str))
        status = _ENDINGS.get(required(event, "status", str))
        if cell and status:
            error = optional(self._response(event), "error_text", str)
            for call in self._open_calls.pop(cell.key, {}):
                self._emit(CallEnded(call, Outcome.CANCELLED))
            # A bundle lists every call, so the other sites made none.
            if (sites := self._sites.pop(cell.key, None)) and sites.unclaimed:
                self._emit(CallsRuledOut(cell.key, sites.unclaimed))
            self.conversation.end(cell, status, error)

    def _response(self, event: dict[str, Any]) -> dict[str, Any]:
        variants = nested(self._body(event, "response_payload"), "response")
        return nested(variants, *list(variants)[:1])

    def _call_started(self, event: dict[str, Any]) -> None:
        requester = nested(event, "requester")
        if requester.get("type") != "code_cell":
            return
        call = identifier(event, "tool_call_id")
        cell = self.conversation.by_runtime_id.get(required(requester, "runtime_cell_id", str))
        invocation = self._body(event, "invocation_payload")
        namespace = optional(invocation, "tool_namespace", str)
        name = optional(invocation, "tool_name", str)
        if name is None:  # the summary names it too
            namespace, _, name = (optional(nested(event, "summary"), "label", str) or "unknown").rpartition(".")
        number = (optional(event, "code_mode_runtime_tool_id", str) or "").removeprefix("tool-")
        sequence = int(number) if number.isdecimal() else None
        arguments = _arguments(nested(invocation, "payload"))
        self._nested_calls.add(call)
        if cell and not cell.ended:
            self._open_calls[cell.key][call] = None
        tool = property_name(namespace, name)
        site = self._claim_site(cell, tool, arguments) if cell else None
        owner, candidates = (cell.key, None) if cell else (None, ())
        self._emit(CallStarted(owner, call, sequence, tool, arguments, site, not invocation, candidates=candidates))

    def _claim_site(self, cell: CellState, tool: str, arguments: JsonText | None) -> Site | None:
        """The call takes the place of the one that a rollout of the thread infers from the same site."""
        sites = self._sites.get(cell.key)
        claim = sites.claim(tool, arguments and parse_json(arguments), exact=True) if sites else None
        if claim and claim.first:
            self._emit(CallsRuledOut(cell.key, (claim.number,)))
        return claim.site.site if claim and claim.sure and not cell.partial else None

    def _call_ended(self, event: dict[str, Any]) -> None:
        call = identifier(event, "tool_call_id")
        body = self._body(event, "result_payload")
        if call not in self._nested_calls:
            self._tool_output(nested(body, "response_item"), Counter())
            return
        for calls in self._open_calls.values():
            calls.pop(call, None)
        # The body decides: an MCP error has the status `failed`, yet the script's promise resolved.
        if event.get("status") == "aborted":
            self._emit(CallEnded(call, Outcome.CANCELLED))
        elif "value" in body:
            self._emit(CallEnded(call, Outcome.RESOLVED, json_text(body["value"])))
        elif "error" in body:
            self._emit(CallEnded(call, Outcome.REJECTED, error=required(body, "error", str)))
        else:
            outcome = Outcome.RESOLVED if event.get("status") == "completed" else Outcome.UNKNOWN
            self._emit(CallEnded(call, outcome, partial=True))


def _from_model(item: object) -> bool:
    return isinstance(item, dict) and (item.get("role") == "assistant" or str(item.get("type")).endswith("_call"))


def _arguments(payload: dict[str, Any]) -> JsonText | None:
    match payload:
        case {"input": str(text)}:
            return dump_json(text)
        case {"arguments": str(text)}:
            return json_text(parse_json(text))
    return None
