"""What the editor knows of the session that a script will run in."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from inspector.script.schemas import Shape


@dataclass(frozen=True)
class KnownTool:
    name: str
    summary: str = ""
    declaration: str = ""
    input_schema: str | None = None  # JSON text
    freeform: bool = False
    mocked: bool = False

    @cached_property
    def arguments(self) -> Shape:
        return Shape.of(json.loads(self.input_schema or "{}"))

    @property
    def help(self) -> str:
        mocked = "Mocked in this session." * self.mocked
        return "\n\n".join(filter(None, (mocked, self.summary, self.declaration)))


@dataclass(frozen=True)
class Vocabulary:
    tools: Mapping[str, KnownTool] = field(default_factory=dict)
    store: Mapping[str, str] = field(default_factory=dict)  # each key, with the start of its value
    built_ins_known: bool = False
    servers_known: bool = False  # every configured server has listed its tools
    advice: Mapping[str, str] = field(default_factory=dict)  # how to get a well-known tool that is missing

    def lacks(self, tool: str) -> bool:
        """Only when that is certain."""
        return tool not in self.tools and (self.servers_known if tool.startswith("mcp__") else self.built_ins_known)
