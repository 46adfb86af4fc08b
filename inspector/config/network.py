"""The hosts that sandboxed commands may reach, under Codex's keys and with its patterns."""

import re
from collections.abc import Sequence
from dataclasses import replace

from inspector.config.permissions import CANNOT_ENFORCE, profile_tables
from inspector.config.shell import FULL_ACCESS, AllowList, SandboxSettings
from inspector.config.table import Table

_PATTERN = re.compile(r"(?:\[(?P<bracketed>[0-9a-f:.]+)\]|(?P<name>[a-z0-9_.*?-]+))(?::\d+)?|(?P<bare>[0-9a-f:.]+)")
_UNENFORCEABLE = ("mitm", "allowed_domains", "denied_domains")


def with_allow_list(root: Table, sandbox: SandboxSettings) -> SandboxSettings:
    """The sandbox, with the limit that the configuration puts on its network."""
    if not sandbox.network:
        return sandbox
    allow_list = _read_allow_list(root, [table.table("network") for table in profile_tables(root)])
    if allow_list is None:
        return sandbox
    if sandbox.mode == FULL_ACCESS:
        raise root.table("features").error("network_proxy", f"{CANNOT_ENFORCE} without a sandbox")
    return replace(sandbox, allow_lists=(allow_list,))


def _read_allow_list(root: Table, profile_networks: Sequence[Table]) -> AllowList | None:
    """None if all hosts are allowed. `profile_networks` are the chosen profile's tables, the oldest ancestor first.

    Codex ignores a list until the feature is switched on. We apply it, since its author expects a limit.
    """
    features = root.table("features")
    is_on = features.switch("network_proxy")
    tables = list(profile_networks)
    if isinstance(features.values.get("network_proxy"), dict) and features.switch("network_proxy", default=True):
        tables.append(features.table("network_proxy"))
    is_on = is_on or any(table.table("domains").values for table in tables)
    decisions: dict[str, str | None] = {}
    allow_local = False
    for table in tables:
        _refuse_other_limits(table, is_on)
        allow_local = table.flag("allow_local_binding", allow_local)
        decisions |= _decisions(table.table("domains"))
    if not is_on:
        return None
    allowed = tuple(pattern for pattern, decision in decisions.items() if decision == "allow")
    denied = tuple(pattern for pattern, decision in decisions.items() if decision == "deny")
    return AllowList(allowed, denied, allow_local)


def _refuse_other_limits(network: Table, has_proxy: bool) -> None:
    """Behind the proxy, a command can open no Unix socket at all, which is within any list of them."""
    for key in _UNENFORCEABLE if has_proxy else (*_UNENFORCEABLE, "unix_sockets"):
        if network.values.get(key):
            raise network.error(key, f"{CANNOT_ENFORCE}: it limits the network only by `domains`")
    if network.values.get("mode", "full") != "full":
        raise network.error("mode", f"{CANNOT_ENFORCE}: it limits the network only by `domains`")


def _decisions(domains: Table) -> dict[str, str | None]:
    decisions: dict[str, str | None] = {}
    for key, value in domains.values.items():
        if isinstance(value, dict):
            raise domains.error(key, 'must be a whole host in quotes, as in "example.com" = "allow"')
        pattern = _pattern(domains, key)
        decision = domains.choice(key, "allow", "deny", "none")
        if decisions.get(pattern) != "deny":  # two spellings of one host
            decisions[pattern] = decision
    return decisions


def _pattern(domains: Table, key: str) -> str:
    """As in Codex, a port counts for nothing."""
    found = _PATTERN.fullmatch(key.strip().lower())
    if not found:
        advice = 'such as "example.com" or "*.example.com", in ASCII and without a scheme or path'
        raise domains.error(key, f"must be a host {advice}")
    return (found["bracketed"] or found["name"] or found["bare"]).removesuffix(".")
