"""Finds the restrictions in a Codex configuration that the inspector cannot enforce.

Each refuses a run on the inspector's own tools. A hosted Codex enforces them itself, so reading never fails on one.
"""

import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from inspector.config.mcp.servers import APPROVAL_MODES
from inspector.config.network import with_allow_list
from inspector.config.permissions import CANNOT_ENFORCE, read_permissions
from inspector.config.shell import FULL_ACCESS, WORKSPACE_WRITE, SandboxSettings
from inspector.config.table import Table
from inspector.errors import InspectorError

_BLOCKING_HOOKS = ("PreToolUse", "PermissionRequest", "PostToolUse")
_HOOK_IN_JSON = re.compile(rf'"({"|".join(_BLOCKING_HOOKS)})"\s*:\s*\[\s*\{{')
_RESTRICTING_DECISIONS = ("forbidden", "prompt", "deny")
_STRING = r"""(?:"(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+')"""
# A comment and a list of a command's words are matched too, so that no string is looked for inside them.
_RULE_TOKEN = re.compile(rf"#.*|\[(?:[\s,]|{_STRING})*+\]|(?P<string>{_STRING})")

_HARMLESS_PREFIXES = ("model", "personality", "service_tier", "plan_mode", "oss_provider", "tui", "analytics")
_DEFAULTS = {"sandbox_mode": WORKSPACE_WRITE, "approval_policy": "on-request", "web_search": "cached"}
_LOOSEST = {"sandbox_mode": FULL_ACCESS, "approval_policy": "never", "web_search": "live"}


def unenforceable(root: Table, sandbox: SandboxSettings) -> tuple[str, ...]:
    """A message for each, which names the file and the key."""
    checks: list[Callable[[Table], object]] = [
        read_permissions,
        partial(with_allow_list, sandbox=sandbox),
        _check_profile,
        _check_hooks,
        _check_filters,
        _check_servers,
    ]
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
    messages = []
    for path in sorted(folder.glob("rules/*.rules")):
        messages += _search(path, _restricting_rule)
    if _hooks_are_on(root):
        messages += _search(folder / "hooks.json", _blocking_hook)
    return tuple(messages)


def _search(path: Path, find_key: Callable[[str], str | None]) -> list[str]:
    try:
        text = path.read_text("utf-8", errors="replace") if path.is_file() else ""
    except OSError as error:
        return [f"{path}: may hold a restriction, and cannot be read ({error.strerror})"]
    key = find_key(text)
    return [f"{path}: {key} {CANNOT_ENFORCE}"] if key else []


def _restricting_rule(text: str) -> str | None:
    """Rules are Starlark, so a decision may also be given by position or through a variable."""
    for token in _RULE_TOKEN.finditer(text):
        string = token["string"]
        if string and string[1:-1] in _RESTRICTING_DECISIONS:
            line = text.count("\n", 0, token.start()) + 1
            return f"decision {string} in line {line}"
    return None


def _blocking_hook(text: str) -> str | None:
    found = _HOOK_IN_JSON.search(text)
    return found[1] if found else None


def _check_profile(root: Table) -> None:
    """The chosen profile is not applied, so it may hold only what restricts nothing."""
    name = root.text("profile")
    if name is None:
        return
    advice = "which the inspector does not read. Move it to the top level"
    if os.path.lexists(root.origin.parent / f"{name}.config.toml"):
        raise root.error("profile", f"selects the content of {name}.config.toml, {advice}")
    in_force = _DEFAULTS | root.values
    for key, value in root.table("profiles").table(name).values.items():
        if not key.startswith(_HARMLESS_PREFIXES) and value not in (in_force.get(key), _LOOSEST.get(key)):
            raise root.error("profile", f"selects profiles.{name}.{key}, {advice}")


def _hooks_are_on(root: Table) -> bool:
    features = root.table("features").values
    older_switch = features.get("codex_hooks")
    return features.get("hooks", older_switch) is not False


def _check_hooks(root: Table) -> None:
    hooks = root.table("hooks")
    for event in _BLOCKING_HOOKS:
        if hooks.values.get(event) and _hooks_are_on(root):
            raise hooks.error(event, CANNOT_ENFORCE)


def _check_filters(root: Table) -> None:
    filters = root.table("shell_environment_policy").table("filters")
    for pattern in filters.values:
        filters.choice(pattern, "include", "exclude")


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
