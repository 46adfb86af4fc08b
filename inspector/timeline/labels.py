"""The few words by which a timeline row says what was done."""

import json
import re

from inspector.timeline.records import Entry
from inspector.timeline.text import JsonText, dump_json, one_line

_PARSE_LIMIT = 1_000_000
_PATCHED_FILE = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)$", re.MULTILINE)


def short_name(tool: str) -> str:
    """`mcp__tracker__get_issue` as `tracker.get_issue`."""
    server, separator, name = tool.removeprefix("mcp__").partition("__")
    return f"{server}.{name}" if tool.startswith("mcp__") and separator and name else tool


def _parsed(text: JsonText) -> object:
    """A value that Python cannot read, such as a number of 5,000 digits, costs only its label."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def call_label(tool: str, arguments: JsonText) -> str:
    if len(arguments) > _PARSE_LIMIT:
        return one_line(arguments)
    match tool, _parsed(arguments):
        case "exec_command", {"cmd": str(command)}:
            return one_line(f"$ {command}")
        case "apply_patch", str(patch):
            return one_line(", ".join(_PATCHED_FILE.findall(patch)) or patch)
        case "web__run", {"search_query": list(queries)}:
            return one_line(", ".join(dump_json(query.get("q")) for query in queries if isinstance(query, dict)))
        case _, dict(fields):
            return one_line(", ".join(f"{key}: {dump_json(value)}" for key, value in fields.items()))
    return one_line(arguments)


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
            return f"exit {code}"
    return None


def cell_headline(cell: Entry) -> str:
    """Its one call in full, else the tools that it called, else how its script begins."""
    tools: dict[str, int] = cell.details.get("tools", {})
    if sum(tools.values()) == 1:
        lead: str = cell.details.get("lead", "")
        return lead if lead.startswith("$ ") else f"{short_name(next(iter(tools)))}  {lead}".rstrip()
    names = [short_name(tool) + (f" ×{count}" if count > 1 else "") for tool, count in tools.items() if count]
    return one_line(", ".join(names)) or cell.label
