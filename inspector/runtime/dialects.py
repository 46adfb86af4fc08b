"""What a dialect changes outside the isolate: the names that it is given, and the shape of a result."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from inspector.runtime.tool_source import Reply, Tool
from inspector.script.dialects.imports import MODULE_PATH, NO_FILES, NO_PACKAGES
from inspector.script.dialects.names import BUILT_IN_SERVER, namespaces, origin_of
from inspector.timeline.json_text import parse_object
from inspector.timeline.text import JsonText, dump_json
from inspector.timeline.typed_json import checked_json
from inspector.timeline.values import Dialect


def dialect_set_up(dialect: Dialect, tools: Sequence[Tool]) -> dict[str, object]:
    """For v8/cloudflare.js and v8/anthropic.js."""
    if dialect in (Dialect.CODEX, Dialect.PI):
        return {}
    origins = {tool.name: origin_of(tool) for tool in tools}
    exact = [(f"{server or BUILT_IN_SERVER}__{name}", tool) for tool, (server, name) in origins.items()]
    snake_case = [(re.sub(r"\W", "_", name), tool) for name, tool in exact]
    spellings = Counter(name for name, _ in snake_case)
    return {
        "namespaces": namespaces(dialect, tools),
        "byServerName": [*(one for one in snake_case if spellings[one[0]] == 1), *exact],
        "imports": {"path": MODULE_PATH, "noPackages": NO_PACKAGES, "noFiles": NO_FILES},
    }


def as_seen_in(dialect: Dialect, reply: Reply) -> Reply:
    """Outside Codex and pi, a script gets what an MCP result holds, and a failed one throws."""
    if dialect in (Dialect.CODEX, Dialect.PI) or reply.result is None or '"content"' not in reply.result:
        return reply
    result = parse_object(reply.result)
    if not _are_blocks(result.get("content")):
        return reply
    blocks = result["content"]
    texts = [str(block.get("text", "")) for block in blocks if block["type"] == "text"]
    if "toolResult" in result:
        return Reply(dump_json(result["toolResult"]))
    if result.get("isError"):
        return Reply(error="\n".join(texts) or "Tool call failed")
    if result.get("structuredContent") is not None:
        return Reply(dump_json(result["structuredContent"]))
    if texts and len(texts) == len(blocks):
        return Reply(_as_json("\n".join(texts)))
    return reply


def _are_blocks(content: Any) -> bool:
    return isinstance(content, list) and all(isinstance(block, dict) and "type" in block for block in content)


def _as_json(text: str) -> JsonText:
    """JSON that no reader of the recording could take, such as a number of 5,000 digits, stays a text."""
    try:
        return checked_json(text)
    except ValueError:
        return dump_json(text)
