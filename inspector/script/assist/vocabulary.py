"""What the editor knows of the session that a script will run in."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property

from inspector.script.assist.schemas import Shape
from inspector.script.dialects.names import namespaces
from inspector.timeline.values import Dialect

_KEPT_OF_A_NAME = 20  # a long name is shortened, and ends in a hash
_BLOCK = {
    "properties": {
        "type": {"enum": ["text", "image", "audio", "resource", "resource_link"]},
        "text": {"type": "string", "description": "Of a text block."},
        "data": {"type": "string", "description": "Of an image or audio block, in base64."},
        "mimeType": {"type": "string"},
        "uri": {"type": "string", "description": "Of a link to a resource."},
        "resource": {"type": "object"},
    }
}


@dataclass(frozen=True)
class KnownTool:
    name: str
    summary: str = ""
    declaration: str = ""
    input_schema: str | None = None  # JSON text
    freeform: bool = False
    mocked: bool = False
    output_schema: str | None = None
    server: str | None = None
    own_name: str | None = None
    unwrapped: bool = False  # the script gets what an MCP result holds

    @cached_property
    def arguments(self) -> Shape:
        return Shape.of(json.loads(self.input_schema or "{}"))

    @cached_property
    def result(self) -> Shape:
        """An MCP tool's schema describes only one field of its result."""
        declared = json.loads(self.output_schema or "{}")
        if self.unwrapped or not self.name.startswith("mcp__"):
            return Shape.of(declared)
        fields = {
            "content": {"items": _BLOCK, "description": "What the tool said, as a list of blocks."},
            "structuredContent": declared or {"description": "The result as a value, if the tool gives one."},
            "isError": {"type": "boolean", "description": "True if the tool failed. Its promise does not reject."},
        }
        return Shape(declared, ({"properties": fields},), {})

    @property
    def help(self) -> str:
        mocked = "Mocked in this session." * self.mocked
        return "\n\n".join(filter(None, (mocked, self.summary, self.declaration)))

    @property
    def brief(self) -> str:
        """What it takes and what it does, for where a declaration has no room."""
        required = self.arguments.required
        keys = sorted(self.arguments.keys, key=lambda key: key not in required)
        takes = f"{{ {', '.join(key + '?' * (key not in required) for key in keys)} }}" if keys else ""
        return "\n".join(filter(None, ("Takes one string." if self.freeform else takes, self.summary)))


@dataclass(frozen=True)
class Vocabulary:
    tools: Mapping[str, KnownTool] = field(default_factory=dict)
    store: Mapping[str, str] = field(default_factory=dict)  # each key, with the start of its value
    built_ins_known: bool = False
    servers_known: bool = False  # every configured server has listed its tools
    advice: Mapping[str, str] = field(default_factory=dict)  # how to get a well-known tool that is missing
    dialect: Dialect = Dialect.CODEX
    silent_servers: tuple[str, ...] | None = None  # those that have not listed their tools, if that is known

    @cached_property
    def namespaces(self) -> dict[str, dict[str, KnownTool]]:
        """The tools that can be called, by the global or module that has them and their name there."""
        if self.dialect == Dialect.CODEX:
            return {"tools": dict(self.tools)}
        return {
            owner: {
                member: replace(self.tools[names[0]], unwrapped=True)
                for member, names in members.items()
                if len(names) == 1
            }
            for owner, members in namespaces(self.dialect, self.tools.values()).items()
        }

    def lacks(self, tool: str) -> bool:
        """Only when that is certain."""
        if tool in self.tools:
            return False
        if not tool.startswith("mcp__"):
            return self.built_ins_known
        if self.silent_servers is None:
            return self.servers_known
        name = _letters(tool.removeprefix("mcp__"))
        return not any(name.startswith(_letters(server)[:_KEPT_OF_A_NAME]) for server in self.silent_servers)


def _letters(name: str) -> str:
    """What a server's name keeps in the names of its tools."""
    return re.sub("[^a-z0-9]", "", name.lower().removeprefix("mcp__"))


def nearest(name: str, known: Iterable[str]) -> str:
    names = sorted(known)
    close = get_close_matches(name, names, 1, 0.75) or [one for one in names if one.endswith("__" + name)]
    return f" Did you mean {close[0]}?" if close else ""
