"""Which results are untrusted, and which arguments are sensitive."""

import json
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import TYPE_CHECKING

from inspector.timeline.text import JsonText

if TYPE_CHECKING:
    from inspector.config.settings import GuardSettings

WEB_TOOL = "web__run"


def is_untrusted(guard: "GuardSettings", tool: str) -> bool:
    if any(fnmatchcase(tool, pattern) for pattern in guard.trusted):
        return False
    return any(fnmatchcase(tool, pattern) for pattern in guard.untrusted)


def is_sensitive(guard: "GuardSettings", tool: str, read_only: bool) -> bool:
    """A tool's exact name counts for more than its server's claim that it is read-only."""
    if tool in guard.sensitive:
        return True
    exempt = read_only and tool.startswith("mcp__")
    return not exempt and any(fnmatchcase(tool, pattern) for pattern in guard.sensitive)


@lru_cache(maxsize=16)
def read_only_tools(catalog: JsonText | None) -> frozenset[str]:
    return frozenset(tool["name"] for tool in json.loads(catalog or "[]") if tool.get("read_only"))
