"""Codex's rules for turning a server's name and a tool's name into a property of `tools`."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable

from inspector.timeline.text import to_bytes

_LONGEST = 128


def script_names(tools: Iterable[tuple[str, str]]) -> dict[tuple[str, str], str]:
    """A distinct identifier for each (server, tool), whatever their order."""
    pairs = sorted(set(tools))
    prefixes = _prefixes({server for server, _ in pairs})
    plain = {(server, tool): _join(prefixes[server], _clean(tool)) for server, tool in pairs}
    uses = Counter(plain.values())
    names = {
        (server, tool): name
        for (server, tool), name in plain.items()
        if uses[name] == 1 and len(f"{prefixes[server]}__{tool}") <= _LONGEST
    }
    taken = set(names.values())
    for server, tool in pairs:
        identity = f"{_identity(server)}\0{tool}\0{tool}"
        while (server, tool) not in names:
            name = _with_suffix(prefixes[server], _clean(tool), _suffix(identity))
            if name not in taken:
                names[server, tool] = name
                taken.add(name)
            identity += "\0"  # another tool may be named exactly like the suffixed one
    return names


def plain_name(server: str, tool: str) -> str:
    """The name of a tool that clashes with no other and is not too long."""
    return _join(f"mcp__{_clean(server)}", _clean(tool))


def may_offer(server: str, name: str) -> bool:
    """Whether a property of `tools` can be a tool of this server, which need not have started."""
    return name.startswith(f"mcp__{_clean(server)}"[: _LONGEST // 2])


def _prefixes(servers: set[str]) -> dict[str, str]:
    uses = Counter(map(_clean, servers))
    return {
        server: f"mcp__{_clean(server)}{_suffix(_identity(server)) if uses[_clean(server)] > 1 else ''}"
        for server in servers
    }


def _with_suffix(prefix: str, tool: str, suffix: str) -> str:
    room = _LONGEST - len("__") - len(suffix)
    prefix = prefix[:room]
    return _join(prefix, tool[: room - len(prefix)] + suffix)


def _join(prefix: str, tool: str) -> str:
    return prefix + tool if prefix.endswith("_") or tool.startswith("_") else f"{prefix}__{tool}"


def _clean(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]", "_", name) or "_"


def _identity(server: str) -> str:
    return f"{server}\0{server}\0"


def _suffix(identity: str) -> str:
    return "_" + hashlib.sha1(to_bytes(identity), usedforsecurity=False).hexdigest()[:12]
