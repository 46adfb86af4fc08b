"""The few words by which a timeline row says what was done."""

import re
from typing import NamedTuple

import msgspec

from inspector.timeline.json_text import parse_json
from inspector.timeline.other_systems import format_exit, with_slashes
from inspector.timeline.records import Entry
from inspector.timeline.text import JsonText, dump_json, one_line
from inspector.timeline.tool_names import COMMAND_TOOLS

_PARSE_LIMIT = 1_000_000
_LEAD_OF_SEVERAL = 60  # characters, which leaves the count in view
_V8_FRAME = "\n    at "
_PATCHED_FILE = re.compile(r"\*\*\* (?<![^\n]....)(?:Add|Update|Delete) File: (.+)")  # quicker than with ^


def short_name(tool: str) -> str:
    """`mcp__tracker__get_issue` as `tracker.get_issue`."""
    server, separator, name = tool.removeprefix("mcp__").partition("__")
    return f"{server}.{name}" if tool.startswith("mcp__") and separator and name else tool


def _parsed(text: JsonText) -> object:
    """A value that Python cannot read, such as a number of 5,000 digits, costs only its label."""
    try:
        return msgspec.json.decode(text)  # it is quicker, but refuses a lone surrogate
    except (msgspec.DecodeError, ValueError, RecursionError):
        return parse_json(text)


def patched_names(patch: str | dict[str, object]) -> frozenset[str]:
    """Of a patch's text or a record's changes. Without folders, since only a record's paths are always absolute."""
    paths = _PATCHED_FILE.findall(patch) if isinstance(patch, str) else patch
    return frozenset(path.strip().replace("\\", "/").rpartition("/")[2] for path in paths)


def _file_list(paths: list[str]) -> str:
    """Long paths keep their ends, which tell them apart."""
    ends = (with_slashes(path.strip()).split("/") for path in paths[:20])
    return ", ".join("/".join(["…", *parts[-3:]] if len(parts) > 4 else parts) for parts in ends)


class CallDescription(NamedTuple):
    label: str
    poll: str | None = None  # the process that the call only asks for more output


def describe_call(tool: str, arguments: JsonText, partial: bool = False) -> CallDescription:
    if len(arguments) > _PARSE_LIMIT:
        return CallDescription(one_line(arguments))
    value = _parsed(arguments)
    if tool == "write_stdin" and isinstance(value, dict):
        process = one_line(str(value.get("session_id", "?")), 40)
        typed = value.get("chars", None if partial else "")
        if typed == "":
            return CallDescription(f"poll process {process}", process)
        if isinstance(typed, str):
            return CallDescription(one_line(f"type {dump_json(typed)} into process {process}"))
    return CallDescription(one_line(_subject(tool, value) or arguments))


def _subject(tool: str, arguments: object) -> str | None:
    match tool, arguments:
        case "exec_command" | "user_shell", {"cmd": str(command)}:
            return f"$ {command}"
        case "shell_command" | "bash" | "bash_code_execution", {"command": str(command)}:
            return f"$ {command}"
        case "apply_patch", str(patch):
            return _file_list(_PATCHED_FILE.findall(patch)) or patch
        case "apply_patch", {"changes": dict(changes)}:
            return _file_list(list(changes))
        case "web__run", {"search_query": list(queries)}:
            return ", ".join(dump_json(query.get("q")) for query in queries if isinstance(query, dict))
        case "web__run", {"open": list(pages)}:
            return "open " + ", ".join(str(page.get("ref_id")) for page in pages if isinstance(page, dict))
        case "update_plan", {"plan": list(plan)}:
            steps = [step for step in plan if isinstance(step, dict)]
            done = sum(step.get("status") == "completed" for step in steps)
            current = (str(step.get("step")) for step in steps if step.get("status") == "in_progress")
            return next(current, f"{done} of {len(steps)} steps done")
        case _, dict(fields):
            return ", ".join(f"{key}: {dump_json(value)}" for key, value in fields.items()) or " "
    return None


def failure_in(result: JsonText) -> str | None:
    """How a call that resolved says that it failed."""
    if '"isError"' not in result and '"exit_code"' not in result:
        return None
    match _parsed(result):
        case {"isError": True, "content": [{"text": str(text)}, *_]}:
            return one_line(text) or "isError"
        case {"isError": True}:
            return "isError"
        case {"exit_code": int(code)} if code:
            return format_exit(code)
    return None


def without_stack(error: str) -> str:
    """Of an error from V8."""
    return error.partition(_V8_FRAME)[0]


def error_message(error: str) -> str:
    """Without its stack, which Python puts first and V8 last. A script's error may quote a command's traceback."""
    _, line_break, last_line = error.rstrip().rpartition("\n")
    if "Traceback (most recent call last):\n" in error and not (line_break + last_line).startswith(_V8_FRAME):
        return last_line
    return without_stack(error)


def cell_headline(cell: Entry) -> str:
    """Its leading call and how many more it made, else how its script begins."""
    tools = cell.calls_by_tool
    if not tools:
        return cell.label
    lead = cell.lead
    tool = cell.lead_tool or next(iter(tools))
    speaks_for_itself = lead.startswith(("$ ", "poll process ")) and tool in COMMAND_TOOLS
    headline = lead if speaks_for_itself else f"{one_line(short_name(tool))}  {lead}".rstrip()
    more = sum(tools.values()) - 1
    if more and len(headline) > _LEAD_OF_SEVERAL:
        headline = headline[:_LEAD_OF_SEVERAL] + "…"
    return f"{headline}  +{more:,} more" if more else headline
