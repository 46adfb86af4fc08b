"""Finds the restrictions in a Codex configuration that the inspector cannot enforce.

Each refuses a run on the inspector's own tools. A hosted Codex enforces them itself, so reading never fails on one.
"""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from inspector.config.permissions import CANNOT_ENFORCE, read_permissions
from inspector.config.servers import APPROVAL_MODES
from inspector.config.shell import SandboxSettings
from inspector.config.table import Table
from inspector.errors import InspectorError

_BLOCKING_HOOKS = ("PreToolUse", "PermissionRequest", "PostToolUse")
_HOOK_IN_JSON = re.compile(rf'"({"|".join(_BLOCKING_HOOKS)})"\s*:\s*\[\s*\{{')
_RESTRICTING_RULE = re.compile(r"""^[^#\n]*\b(decision)\s*=\s*["'](?:forbidden|prompt|deny)["']""", re.MULTILINE)


def unenforceable(root: Table, sandbox: SandboxSettings) -> tuple[str, ...]:
    """A message for each, which names the file and the key."""
    checks: list[Callable[[Table], object]] = [
        read_permissions,
        _check_profile,
        _check_hooks,
        _check_filters,
        _check_servers,
    ]
    if sandbox.network:
        checks.append(_check_proxy)
    messages = []
    for check in checks:
        try:
            check(root)
        except InspectorError as error:
            messages.append(str(error))
    return tuple(messages)


def unenforceable_beside(root: Table) -> tuple[str, ...]:
    """The same for the command rules and hooks that Codex reads from the configuration's folder."""
    folder = root.origin.parent
    searches = [(path, _RESTRICTING_RULE) for path in sorted(folder.glob("rules/*.rules"))]
    if _hooks_are_on(root):
        searches.append((folder / "hooks.json", _HOOK_IN_JSON))
    return tuple(message for path, pattern in searches for message in _search(path, pattern))


def _search(path: Path, pattern: re.Pattern[str]) -> Iterator[str]:
    try:
        text = path.read_text("utf-8", errors="replace") if path.is_file() else ""
    except OSError as error:
        yield f"{path}: may hold a restriction, and cannot be read ({error.strerror})"
        return
    found = pattern.search(text)
    if found:
        yield f"{path}: {found[1]} {CANNOT_ENFORCE}"


def _check_profile(root: Table) -> None:
    if "profile" in root.values:
        raise root.error("profile", "selects settings that the inspector does not read. Move them to the top level")


def _hooks_are_on(root: Table) -> bool:
    return root.table("features").values.get("hooks") is not False


def _check_hooks(root: Table) -> None:
    hooks = root.table("hooks")
    for event in _BLOCKING_HOOKS:
        if hooks.values.get(event) and _hooks_are_on(root):
            raise hooks.error(event, CANNOT_ENFORCE)


def _check_filters(root: Table) -> None:
    filters = root.table("shell_environment_policy").table("filters")
    for pattern in filters.values:
        filters.choice(pattern, "include", "exclude")


def _check_proxy(root: Table) -> None:
    features = root.table("features")
    if features.switch("network_proxy"):
        raise features.error("network_proxy", f"{CANNOT_ENFORCE}: its network is either on or off")


def _check_servers(root: Table) -> None:
    servers = root.table("mcp_servers")
    for server in map(servers.table, servers.values):
        if not server.flag("enabled", default=True):
            continue
        for key in ("environment_id", "experimental_environment"):
            if server.values.get(key, "local") != "local":
                raise server.error(key, f"{CANNOT_ENFORCE}: it would start the server on this machine")
        server.choice("default_tools_approval_mode", *APPROVAL_MODES)
        tools = server.table("tools")
        for name in tools.values:
            tools.table(name).choice("approval_mode", *APPROVAL_MODES)
