"""What a server sent, in the shapes that a script sees: its tools and their results."""

import json
from collections.abc import Callable, Iterable
from typing import Any

import msgspec

from inspector.config.settings import ServerSettings
from inspector.runtime.tool_source import Tool
from inspector.timeline.text import JsonText, dump_json, one_line
from inspector.tools.schemas.cleaning import Schema, UnsupportedSchema
from inspector.tools.schemas.typescript import described, mcp_declaration


def offered_tools(listed: Iterable[object], server: ServerSettings, note: Callable[[str], None]) -> dict[str, Schema]:
    """The entries of tools/list that the settings allow, by name. A malformed one costs only itself."""
    offered: dict[str, Schema] = {}
    for entry in listed:
        if not isinstance(entry, dict) or not isinstance(entry.get("name"), str):
            note("left out a tool that has no name")
        elif entry["name"] in offered:
            note(f"left out a second tool named {one_line(entry['name'])}")
        elif server.allows(entry["name"]):
            offered[entry["name"]] = entry
    return offered


def script_tool(name: str, entry: Schema, server: ServerSettings, instructions: str | None = None) -> Tool:
    """Raises UnsupportedSchema for a tool that Codex would leave out. `instructions` are the server's."""
    match entry:
        case {"_meta": {"ui": {"visibility": list(audiences)}}} if "model" not in audiences:
            raise UnsupportedSchema("its _meta.ui.visibility hides it from models")
    input_schema = _object(entry, "inputSchema") or {"type": "object"}
    output_schema = _object(entry, "outputSchema")
    read_only = (_object(entry, "annotations") or {}).get("readOnlyHint") is True
    own_text = entry["description"] if isinstance(entry.get("description"), str) else ""
    if instructions and instructions.strip():
        own_text = f"{own_text}\n\n{instructions.strip()}".lstrip()
    declaration = mcp_declaration(name, input_schema, output_schema)
    return Tool(
        name=name,
        description=described(own_text, declaration),
        server=server.name,
        own_name=entry["name"],
        read_only=read_only,
        parallel=read_only or server.supports_parallel_tool_calls,
        input_schema=_strict_json(input_schema),
        output_schema=None if output_schema is None else _strict_json(output_schema),
        remote=server.url is not None,
    )


def script_result(result: dict[str, Any]) -> JsonText:
    sent = {key: result[key] for key in ("content", "structuredContent", "isError") if result.get(key) is not None}
    return _strict_json({"content": [], **sent})


def _object(entry: Schema, key: str) -> Schema | None:
    value = entry.get(key)
    return value if isinstance(value, dict) else None


def _strict_json(value: object) -> JsonText:
    """Python servers send NaN and Infinity, which JSON lacks. They become null, as in JSON.stringify."""
    try:
        return msgspec.json.encode(value).decode()  # five times quicker, which a window feels over a large result
    except UnicodeEncodeError:  # a lone surrogate
        return dump_json(json.loads(dump_json(value), parse_constant=lambda _: None))
