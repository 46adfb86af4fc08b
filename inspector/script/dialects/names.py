"""What each tool is called in a dialect."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Protocol, TypeAlias

from inspector.script.dialects.imports import SERVERS
from inspector.timeline.values import Dialect

CODEMODE = "codemode"
BUILT_IN_SERVER = "builtin"

_SPACING = re.compile("[-.\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff]")
# JavaScript's reserved words, today's and those of its third edition, which Cloudflare avoids too.
_RESERVED = frozenset(
    """abstract arguments await boolean break byte case catch char class const continue debugger default delete do
    double else enum eval export extends false final finally float for function goto if implements import in instanceof
    int interface let long native new null package private protected public return short static super switch
    synchronized this throw throws transient true try typeof undefined var void volatile while with yield""".split()  # noqa: SIM905
)


class DialectName(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def server(self) -> str | None: ...

    @property
    def own_name(self) -> str | None: ...


Namespaces: TypeAlias = dict[str, dict[str, list[str]]]
"""For each global or module, its members, each with the tools that claim it. One with several cannot be called."""


def sanitised(name: str) -> str:
    """Cloudflare's rule."""
    name = re.sub(r"[^A-Za-z0-9_$]", "", _SPACING.sub("_", name)) or "_"
    return "_" * name[0].isdigit() + name + "_" * (name in _RESERVED)


def camel_case(name: str) -> str:
    first, *rest = re.findall(r"[A-Za-z0-9$]+", name) or ["_"]
    first = first.lower() if first.isupper() else first[0].lower() + first[1:]
    joined: str = first + "".join(word.capitalize() if word.isupper() else word[0].upper() + word[1:] for word in rest)
    return "_" * joined[0].isdigit() + joined


def origin_of(tool: DialectName) -> tuple[str | None, str]:
    """Its server and its name there. For a mock or an imported call, only its name on `tools` tells."""
    if tool.server and tool.own_name is not None:
        return tool.server, tool.own_name
    server, _, name = tool.name.removeprefix("mcp__").partition("__")
    return (tool.server or server, name) if tool.name.startswith("mcp__") and name else (None, tool.name)


def namespaces(dialect: Dialect, tools: Iterable[DialectName]) -> Namespaces:
    found: defaultdict[str, defaultdict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    if dialect != Dialect.ANTHROPIC:
        found[CODEMODE if dialect == Dialect.CLOUDFLARE else "tools"] = defaultdict(list)
    for tool in tools:
        server, name = origin_of(tool)
        if dialect == Dialect.CLOUDFLARE:
            for owner in dict.fromkeys([CODEMODE, sanitised(server or CODEMODE)]):
                found[owner][sanitised(name)].append(tool.name)
        elif dialect == Dialect.ANTHROPIC:
            found[SERVERS + (server or BUILT_IN_SERVER)][camel_case(name)].append(tool.name)
        else:
            found["tools"][tool.name].append(tool.name)
    return {owner: dict(members) for owner, members in found.items()}
