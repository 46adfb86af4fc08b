"""The records that a rollout keeps of some nested calls, in the shapes that a script uses, as far as they go."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from inspector.importers.codex.shapes import identifier, nested, optional, records, required
from inspector.importers.json_lines import json_text
from inspector.timeline.text import JsonText
from inspector.timeline.tool_names import USER_SHELL, property_name
from inspector.timeline.values import Outcome

_CAPPED_OUTPUT = re.compile(r"\.\.\. command output truncated for persistence \.\.\.|…\d+ (?:chars|tokens) truncated…")
_CAPPED_RESULT = re.compile(r"…\d+ chars truncated…")
_SMALLEST_CAP = 32_000  # in a shorter result, a marker is the tool's own
_LAST_MILLISECOND = 10**14
_OUTCOMES: dict[object, Outcome] = {"completed": Outcome.RESOLVED, "declined": Outcome.REJECTED}
_AGENT_TOOLS = {"wait": "wait_agent"}
_AGENT_EVENTS = {
    "collab_agent_spawn_end": "spawn_agent",
    "collab_agent_interaction_end": "send_input",
    "collab_waiting_end": "wait_agent",
    "collab_close_end": "close_agent",
    "collab_resume_end": "resume_agent",
}
# By a command's `source`: the tool that ran it, and the name of its argument.
_TOOLS_BY_SOURCE = {"agent": ("shell_command", "command"), "user_shell": (USER_SHELL, "cmd")}

_Fields = dict[str, Any]


@dataclass(slots=True)
class Record:
    id: str
    tool: str
    ended_at: int
    started_at: int | None
    arguments: Any
    outcome: Outcome
    result: Any = None
    error: str | None = None
    exact_arguments: bool = False
    partial: bool = False  # of the result or error
    reshaped: bool = False

    def timed_by(self, event: _Fields) -> "Record":
        start, end = (optional(event, name, int) or 0 for name in ("started_at_ms", "completed_at_ms"))
        if 0 < start < end < _LAST_MILLISECOND:
            self.started_at = self.ended_at - (end - start) * 1000
            if 0 <= self.ended_at - end * 1000 < 60_000_000:  # the line is written a little later
                self.started_at = start * 1000
                self.ended_at = end * 1000
        return self

    @property
    def result_text(self) -> JsonText | None:
        return None if self.result is None else json_text(self.result)


def _id(fields: _Fields) -> str:
    return identifier(fields, "call_id" if "call_id" in fields else "id")


def _start(fields: _Fields, at: int) -> int | None:
    match fields.get("duration"):
        case {"secs": int(seconds), "nanos": int(nanoseconds)} if 0 <= seconds < 10**8 and 0 <= nanoseconds < 10**9:
            return at - seconds * 1_000_000 - nanoseconds // 1000
    return None


def _command(fields: _Fields, at: int) -> Record:
    words = required(fields, "command", list)
    tool, argument = _TOOLS_BY_SOURCE.get(str(fields.get("source")), ("exec_command", "cmd"))
    arguments = {argument: words[-1]} if words and isinstance(words[-1], str) else None
    record = Record(_id(fields), tool, at, _start(fields, at), arguments, Outcome.REJECTED, partial=True)
    if fields.get("status") != "declined":
        output = optional(fields, "aggregated_output", str)
        code = optional(fields, "exit_code", int)
        record.outcome = Outcome.RESOLVED
        record.reshaped = True
        record.result = {name: value for name, value in (("output", output), ("exit_code", code)) if value is not None}
        # -1 is a process that Codex killed.
        record.partial = output is None or code in (None, -1) or bool(_CAPPED_OUTPUT.search(output))
        if tool == "shell_command":  # its script got these values as prose
            record.partial = True
    return record


def _mcp_call(fields: _Fields, at: int) -> Record:
    invocation = nested(fields, "invocation") or fields
    result = nested(fields, "result")
    tool = property_name(f"mcp__{required(invocation, 'server', str)}", required(invocation, "tool", str))
    arguments = invocation.get("arguments")
    record = Record(_id(fields), tool, at, _start(fields, at), {} if arguments is None else arguments, Outcome.RESOLVED)
    record.exact_arguments = True
    failure = optional(result, "Err", str) or optional(nested(fields, "error"), "message", str)
    result = nested(result, "Ok") or result
    if failure:  # Codex hands a script such a failure as a result
        record.result = {"content": [{"type": "text", "text": failure}], "isError": True}
        record.reshaped = True
    elif result:
        # Only some versions of Codex let a script see `_meta`.
        record.result = {name: value for name, value in result.items() if name != "_meta"}
        record.reshaped = "_meta" in result
        record.partial = _is_capped(result)
    else:
        record.outcome = _OUTCOMES.get(str(fields.get("status")), Outcome.UNKNOWN)
        record.partial = True
    return record


def _is_capped(result: _Fields) -> bool:
    match result:
        case {"content": [{"text": str(text)}]}:
            return len(text.encode(errors="replace")) > _SMALLEST_CAP and bool(_CAPPED_RESULT.search(text))
    return False


def _patch(fields: _Fields, at: int) -> Record:
    changes = nested(fields, "changes")
    record = Record(
        _id(fields), "apply_patch", at, None, {"changes": changes} if changes else None, Outcome.RESOLVED, {}
    )
    if not fields.get("success", fields.get("status") == "completed"):
        record.outcome = Outcome.REJECTED
        record.result = None
        record.partial = True
        record.error = optional(fields, "stderr", str) or None
    return record


def _search(fields: _Fields, at: int) -> Record:
    arguments: _Fields | None = None
    match nested(fields, "action") or fields:
        case {"queries": [_, *_] as queries}:
            arguments = {"search_query": [{"q": query} for query in queries]}
        case {"query": str(query)} if query:
            arguments = {"search_query": [{"q": query}]}
        case {"type": "open_page", "url": str(url)}:
            arguments = {"open": [{"ref_id": url}]}
    results = optional(fields, "results", list) or None  # the script got a text that was made from them
    return Record(_id(fields), "web__run", at, None, arguments, Outcome.RESOLVED, results, partial=True)


def _dynamic_call(fields: _Fields, at: int) -> Record:
    """A tool that the program around Codex provides."""
    tool = property_name(optional(fields, "namespace", str), required(fields, "tool", str))
    arguments = fields.get("arguments")
    record = Record(_id(fields), tool, at, _start(fields, at), {} if arguments is None else arguments, Outcome.UNKNOWN)
    record.exact_arguments = True
    parts = records(fields.get("content_items"))
    texts = [part["text"] for part in parts if isinstance(part.get("text"), str)]
    text = "\n".join(texts)
    if fields.get("success") is False or fields.get("status") == "failed":
        record.outcome = Outcome.REJECTED
        record.error = text or optional(fields, "error", str) or "The tool failed, and gave no reason."
        record.partial = True
    elif fields.get("success") or fields.get("status") == "completed":
        record.outcome = Outcome.RESOLVED
        record.result = text
        record.partial = not parts or len(texts) < len(parts)
    else:
        record.partial = True
    return record


def generated_image(fields: _Fields) -> _Fields:
    """The image of a record, and where it was saved, as far as the record has them."""
    image = optional(fields, "result", str)
    path = optional(fields, "savedPath", str) or optional(fields, "saved_path", str)
    known = {"image_url": image and f"data:image/png;base64,{image}", "saved_path": path}
    return {name: value for name, value in known.items() if value}


def _image_generation(fields: _Fields, at: int) -> Record:
    prompt = optional(fields, "revisedPrompt", str) or optional(fields, "revised_prompt", str)
    arguments = {"prompt": prompt} if prompt else None
    record = Record(_id(fields), "image_gen__imagegen", at, None, arguments, Outcome.RESOLVED, partial=True)
    if fields.get("status") == "failed":
        record.outcome = Outcome.REJECTED
    else:
        record.result = generated_image(fields) or None
    return record


def _sleep(fields: _Fields, at: int) -> Record:
    duration = optional(fields, "durationMs", int) or optional(fields, "duration_ms", int)
    arguments = {"duration_ms": duration} if duration else None
    return Record(_id(fields), "clock__sleep", at, None, arguments, Outcome.RESOLVED, partial=True)


def _image_view(fields: _Fields, at: int) -> Record:
    arguments = {"path": required(fields, "path", str)}
    return Record(_id(fields), "view_image", at, None, arguments, Outcome.RESOLVED, partial=True)


def _agent_call(fields: _Fields, at: int) -> Record:
    name = required(fields, "tool", str)
    prompt = optional(fields, "prompt", str)
    tool = property_name("multi_agent_v1", _AGENT_TOOLS.get(name, name))
    outcome = _OUTCOMES.get(str(fields.get("status")), Outcome.UNKNOWN)
    return Record(_id(fields), tool, at, None, {"message": prompt} if prompt else None, outcome, partial=True)


def _agent_event(fields: _Fields, at: int) -> Record:
    """Its own `status` is that of the sub-agent, not of the call."""
    return _agent_call(fields | {"tool": _AGENT_EVENTS[fields["type"]], "status": "completed"}, at)


LEGACY: dict[str, Callable[[_Fields, int], Record]] = {
    "exec_command_end": _command,
    "mcp_tool_call_end": _mcp_call,
    "patch_apply_end": _patch,
    "web_search_end": _search,
    "view_image_tool_call": _image_view,
    "dynamic_tool_call_response": _dynamic_call,
    "image_generation_end": _image_generation,
    **dict.fromkeys(_AGENT_EVENTS, _agent_event),
}
ITEMS: dict[str, Callable[[_Fields, int], Record]] = {
    "CommandExecution": _command,
    "McpToolCall": _mcp_call,
    "FileChange": _patch,
    "web.search": _search,
    "WebSearch": _search,
    "ImageView": _image_view,
    "CollabAgentToolCall": _agent_call,
    "DynamicToolCall": _dynamic_call,
    "image_gen.generation": _image_generation,
    "ImageGeneration": _image_generation,
    "clock.sleep": _sleep,
    "Sleep": _sleep,
}
UNNEEDED_ITEMS = frozenset(
    {
        "UserMessage",
        "AgentMessage",
        "Reasoning",
        "Plan",
        "FunctionCallOutput",
        "HookPrompt",
        "ContextCompaction",
        "EnteredReviewMode",
        "ExitedReviewMode",
        "SubAgentActivity",
    }
)
