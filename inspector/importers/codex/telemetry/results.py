"""What a script passed to a tool and got back, worked out from the texts that telemetry has of them."""

import re
from contextlib import suppress
from typing import Any

from inspector.importers.codex.direct_calls import shell_result
from inspector.importers.codex.telemetry.otlp import ToolResult
from inspector.importers.json_lines import json_text, parse_json
from inspector.timeline.events import CallEnded
from inspector.timeline.text import dump_json
from inspector.timeline.tool_names import EXEC_TOOLS
from inspector.timeline.truncation import fit_command_output
from inspector.timeline.values import Outcome

_GIVE_NOTHING = ("apply_patch", "update_plan")
_GIVE_TEXT = ("list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource")
_MCP_HEADER = re.compile(r"Wall time: [\d.]+ seconds\nOutput:\n?")
_ABORTED = re.compile(r"(?:Wall time: [\d.]+ seconds\n)?aborted by user")
_CHUNK = re.compile(r"Chunk ID: (\w+)\n")
# A result as `text()` or JSON.stringify writes it, perhaps indented or inside another string.
_PRINTED_TIME = re.compile(
    r'chunk_id\\*": ?\\*"(\w+)\\*",(?:\s|\\+n)*\\*"wall_time_seconds\\*": ?(\d{1,9}(?:\.\d+)?(?:e-\d\d?)?)[,}]'
)
_ROUNDING = 0.0001


def arguments_of(call: ToolResult) -> Any:
    """A tool that takes free text, as `apply_patch` does, has that text."""
    if call.arguments is not None and call.tool != "apply_patch":
        with suppress(ValueError):
            arguments = parse_json(call.arguments)
            json_text(arguments)  # refuses what is nested too deeply
            return arguments
    return call.arguments


def chunk_id(call: ToolResult) -> str | None:
    """What tells one command's result from another's."""
    found = _CHUNK.match(call.output)
    return found[1] if found else None


def printed_times(answer: str) -> dict[str, float]:
    """The exact wall times of the command results that a script printed, by chunk id. Telemetry rounds them."""
    return {chunk: float(seconds) for chunk, seconds in _PRINTED_TIME.findall(answer)}


def ending(call: ToolResult, printed_time: float | None = None) -> CallEnded:
    """Its result is partial unless the script is known to have got just that, but for the rounding of a wall time."""
    if call.arguments is None or _ABORTED.match(call.output):
        return CallEnded(call.call, Outcome.CANCELLED)
    command = shell_result(call.output) if call.tool in EXEC_TOOLS else None
    if command:
        return _command_ending(call, command, printed_time)
    header = _MCP_HEADER.match(call.output)
    if header and call.tool.startswith("mcp__"):
        return _mcp_ending(call, call.output[header.end() :])
    if not call.succeeded:
        is_reworded = call.tool.startswith("mcp__") or call.output.startswith("Exit code:")
        return CallEnded(call.call, Outcome.REJECTED, error=call.output, partial=call.truncated or is_reworded)
    if call.tool in _GIVE_NOTHING:
        return CallEnded(call.call, Outcome.RESOLVED, "{}")
    if call.tool in _GIVE_TEXT:
        return CallEnded(call.call, Outcome.RESOLVED, dump_json(call.output), partial=call.truncated)
    if call.tool == "view_image":  # the image is left out
        return CallEnded(call.call, Outcome.RESOLVED, partial=True)
    value = _object_in(call.output)
    is_exact = value is not None and call.tool.startswith("multi_agent_v1__")
    result = json_text(call.output if value is None else value)
    return CallEnded(call.call, Outcome.RESOLVED, result, partial=not is_exact)


def _command_ending(call: ToolResult, result: dict[str, Any], printed_time: float | None) -> CallEnded:
    arguments = arguments_of(call)
    budget = arguments.get("max_output_tokens") if isinstance(arguments, dict) else None
    if type(budget) is int and budget >= 0 and not call.truncated:  # telemetry has the text from before this cut
        result["output"] = fit_command_output(result["output"], result.get("original_token_count", 0), budget)
    if printed_time is not None and abs(printed_time - result["wall_time_seconds"]) <= _ROUNDING:
        result["wall_time_seconds"] = printed_time
    return CallEnded(call.call, Outcome.RESOLVED, json_text(result), partial=call.truncated)


def _mcp_ending(call: ToolResult, text: str) -> CallEnded:
    """The text is the structured content, or else the texts joined. Only a rollout tells which."""
    result: dict[str, Any] = {"content": [{"type": "text", "text": text}]}
    if not call.succeeded:
        result["isError"] = True
    return CallEnded(call.call, Outcome.RESOLVED, json_text(result), partial=True)


def _object_in(text: str) -> dict[str, Any] | None:
    with suppress(ValueError):
        value = parse_json(text)
        json_text(value)
        return value if isinstance(value, dict) else None
    return None
