"""The one protocol between the runtime and whatever performs its calls."""

import json
from dataclasses import dataclass
from typing import Protocol

import msgspec

from inspector.timeline.text import JsonText, dump_json


@dataclass(frozen=True, slots=True)
class Tool:
    """One tool that a script can call."""

    name: str  # the property on `tools`
    description: str  # as in ALL_TOOLS, declaration included
    server: str | None = None  # the MCP server that offers it
    read_only: bool = False
    parallel: bool = False  # may overlap with other such calls; any other call runs alone
    freeform: bool = False  # takes a string, not an object
    input_schema: JsonText | None = None
    output_schema: JsonText | None = None
    own_name: str | None = None  # what its server calls it
    signature: str | None = None  # its declaration, where Codex lists that apart from the description
    hosted: bool = False  # Codex performs it, and checks its argument itself
    remote: bool | None = None  # its server is reached by a URL; None if that is not known

    @property
    def declaration(self) -> str | None:
        """The TypeScript in the fence that ends the description."""
        _, fence, rest = self.description.rpartition("```ts\n")
        if fence and rest.endswith("\n```"):
            return rest.removesuffix("\n```")
        return self.signature


@dataclass(frozen=True, slots=True)
class Request:
    """One call, on its way to a tool."""

    cell: str
    call: str
    tool: Tool
    arguments: JsonText
    has_argument: bool = True  # if the script passed none, `arguments` is {}


@dataclass(frozen=True, slots=True)
class Reply:
    """The answer to a call.

    With a result, the script's promise resolves to it; without, it rejects with the error.
    Both together describe a call that never ran but that the script sees as a result, as MCP refusals are.
    """

    result: JsonText | None = None
    error: str | None = None
    terse: bool = False  # `text(result)` leaves out `content` that only repeats `structuredContent`
    # The fields whose true values are not known, or "" for all of the reply. Reading one gives a `FieldRead`.
    unknown: tuple[str, ...] = ()


class ToolSource(Protocol):
    """Whatever offers tools and performs calls to them."""

    async def list_tools(self) -> list[Tool]:
        """The tools on offer now, in the order in which a script sees them."""

    async def call(self, request: Request) -> Reply:
        """Perform a call. A tool's failure is a reply, not an exception. Cancelling abandons the call."""


def mcp_error_result(message: str) -> JsonText:
    """How every kind of MCP failure looks to a script."""
    return dump_json({"content": [{"type": "text", "text": message}], "isError": True})


def dump_catalog(tools: list[Tool]) -> JsonText:
    return dump_json([{name: getattr(tool, name) for name in Tool.__slots__} for tool in tools])


def load_catalog(catalog: JsonText | None) -> list[Tool] | None:
    """Nothing if there is none, or an export's cannot be read. The fields of a later version are passed over."""
    try:
        return msgspec.convert(json.loads(catalog or ""), list[Tool])
    except (ValueError, RecursionError, msgspec.ValidationError):
        return None
