"""Codex's permission profiles, read as sandbox settings. What the sandbox cannot enforce is an error."""

import glob
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePath

from inspector.config.shell import FULL_ACCESS, READ_ONLY, WORKSPACE_WRITE, SandboxSettings
from inspector.config.table import Table

CANNOT_ENFORCE = "is a restriction that the inspector cannot enforce"

_WORKSPACE = ":workspace_roots"
_PROFILE_KEYS = ("description", "extends", "workspace_roots", "filesystem", "network")

_Location = tuple[str, str]
"""A key of `filesystem`, and a path below it, which is "." for the whole."""

_EXTENSIBLE: dict[str, dict[_Location, str]] = {
    ":read-only": {(":root", "."): "read"},
    ":workspace": {(":root", "."): "read", (_WORKSPACE, "."): "write", (":slash_tmp", "."): "write"},
}


@dataclass(slots=True)
class _Profile:
    """A profile with all that it extends."""

    access: dict[_Location, str] = field(default_factory=dict)  # read, write or deny
    workspace_roots: dict[str, bool] = field(default_factory=dict)
    network: bool = False


def read_permissions(root: Table) -> SandboxSettings | None:
    """The sandbox of the profile that `default_permissions` names, if it names one."""
    name = root.text("default_permissions")
    if name is None:
        if root.table("permissions").values and "sandbox_mode" not in root.values:
            raise root.error("default_permissions", "must name one of the profiles under [permissions]")
        return None
    if name == ":danger-full-access":
        return SandboxSettings(FULL_ACCESS, network=True, private_tmp=False)
    if name == ":read-only":
        return SandboxSettings(READ_ONLY, private_tmp=False)
    if name == ":workspace":
        options = root.table("sandbox_workspace_write")
        return SandboxSettings(
            network=options.flag("network_access"), private_tmp=not options.flag("exclude_slash_tmp")
        )
    built_in, tables = _ancestry(root)
    profile = _Profile(dict(_EXTENSIBLE.get(built_in, {})))
    for table in tables:
        _apply(profile, table)
    if profile.access.get((":root", "."), profile.access.get(("/", "."))) not in ("read", "write"):
        advice = 'it allows reading only the listed paths. Set ":root" = "read" and deny what is private'
        raise tables[-1].error("filesystem", f"{CANNOT_ENFORCE}: {advice}")
    return _as_sandbox(profile)


def profile_tables(root: Table) -> list[Table]:
    """Those of the chosen profile, with its oldest ancestor first. A built-in profile has none."""
    return [] if root.text("default_permissions") == ":danger-full-access" else _ancestry(root)[1]


def _ancestry(root: Table) -> tuple[str, list[Table]]:
    """The built-in profile at the bottom or "", and the chosen profile's tables with the oldest ancestor first."""
    profiles = root.table("permissions")
    tables: list[Table] = []
    table = root
    key = "default_permissions"
    while True:
        name = table.text(key)
        if name is None or name in _EXTENSIBLE:
            return name or "", tables
        if name not in profiles.values:
            raise table.error(key, 'must be ":read-only", ":workspace" or a profile under [permissions]')
        if any(known.path[-1] == name for known in tables):
            raise table.error(key, "leads in a circle")
        table = profiles.table(name)
        key = "extends"
        tables.insert(0, table)


def _apply(profile: _Profile, table: Table) -> None:
    for key in table.values:
        if key not in _PROFILE_KEYS:
            raise table.error(key, CANNOT_ENFORCE)
    roots = table.table("workspace_roots")
    profile.workspace_roots |= {path: roots.flag(path) for path in roots.values}
    profile.network = table.table("network").flag("enabled", profile.network)
    filesystem = table.table("filesystem")
    for base, value in filesystem.values.items():
        if base == "glob_scan_max_depth":  # we scan to any depth, which can only deny more
            continue
        name = _WORKSPACE if base == ":project_roots" else base
        if not _is_base(name):
            raise filesystem.error(
                base, "must be an absolute path, start with ~/, or be a name such as :workspace_roots"
            )
        if not isinstance(value, dict):
            profile.access[name, "."] = _access(filesystem, base)
            continue
        scoped = filesystem.table(base)
        for path in scoped.values:
            if PurePath(path).is_absolute() or ".." in PurePath(path).parts:
                raise scoped.error(path, "must be a relative path without ..")
            profile.access[name, str(PurePath(path))] = _access(scoped, path)


def _is_base(name: str) -> bool:
    special = name in (":root", ":minimal", ":tmpdir", ":slash_tmp", _WORKSPACE, "~")
    return special or name.startswith("~/") or PurePath(name).is_absolute()


def _access(table: Table, key: str) -> str:
    access = table.choice(key, "read", "write", "deny", "none")
    path = "/".join((*table.path[3:], key)).removesuffix("/**")
    if "\0" in path:
        raise table.error(key, "must be a path")
    if access in ("read", "write"):
        if glob.has_magic(path):
            raise table.error(key, 'is a pattern, which only "deny" can take')
        return access
    odd_stars = any("**" in part and part != "**" for part in path.split("/"))
    if odd_stars or "{" in path or path.startswith(":minimal"):
        raise table.error(key, CANNOT_ENFORCE)
    return "deny"


def _as_sandbox(profile: _Profile) -> SandboxSettings:
    paths: dict[str, list[str]] = {"read": [], "write": [], "deny": []}
    private_tmp = profile.access.get((":slash_tmp", ".")) == "write"
    for (base, below), access in profile.access.items():
        if base in (":slash_tmp", ":tmpdir") and access == "write":
            continue  # the session's own /tmp stands in for both
        for folder in _folders(base, profile):
            if access == "deny" and base.startswith(":"):
                folder = glob.escape(folder)
            paths[access].append(str(PurePath(folder, below)).removesuffix("/**") or "/")
    writable = [path for path in paths["write"] if path not in paths["deny"]]
    return SandboxSettings(
        mode=WORKSPACE_WRITE if writable or private_tmp else READ_ONLY,
        network=profile.network,
        writable_roots=tuple(path for path in writable if path != "."),
        private_tmp=private_tmp,
        workspace_writable="." in writable,
        read_only=tuple(path for path in paths["read"] if path != "/"),
        denied=tuple(paths["deny"]),
    )


def _folders(base: str, profile: _Profile) -> Iterator[str]:
    """What a key of `filesystem` stands for."""
    match base:
        case ":root":
            yield "/"
        case ":slash_tmp":
            yield "/tmp"
        case ":tmpdir":
            yield from filter(None, [os.environ.get("TMPDIR")])
        case ":minimal":  # the system's own files, which :root includes
            pass
        case ":workspace_roots":
            yield "."
            yield from (path for path, enabled in profile.workspace_roots.items() if enabled)
        case _:
            yield base
