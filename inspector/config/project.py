"""A trusted project's own .codex/config.toml, which can only narrow the user's settings."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from inspector.config.locations import codex_home
from inspector.config.restrictions import unenforceable_beside
from inspector.config.search import SearchSettings
from inspector.config.settings import Settings, load_table, read_settings
from inspector.config.shell import read_shell, union
from inspector.config.table import Table
from inspector.errors import InspectorError

_SERVER_KEYS = (
    "enabled",
    "enabled_tools",
    "disabled_tools",
    "omit_tools_from",
    "default_tools_approval_mode",
    "tools",
    "environment_id",
    "experimental_environment",
)


def settings_in(cwd: Path, user: Table) -> Settings:
    """The user's settings, narrowed by the project files that apply in `cwd`."""
    settings = read_settings(user)
    refusals = unenforceable_beside(user) if _is_codexs(user) else ()
    layered = user
    for path in _project_files(Path(os.path.realpath(cwd)), user):
        project = load_table(path) if os.path.lexists(path) else Table({}, path)
        layered = Table(_merged(layered.values, _without_programs(project, settings)), path)
        settings = _narrowed(settings, read_settings(layered), project)
        # A command that could change the file could lift its restrictions.
        sandbox = replace(settings.sandbox, read_only=union(settings.sandbox.read_only, (str(path.parent),)))
        settings = replace(settings, sandbox=sandbox)
        refusals += unenforceable_beside(layered)
        if "inspector" in project.values:
            refusals += (str(project.error("inspector", "is not read from a project. Move it to your own file")),)
    return replace(settings, refusals=union(settings.refusals, refusals))


def _is_codexs(user: Table) -> bool:
    """Whether the file lies where Codex would read rules and hooks beside it."""
    folder = user.origin.absolute().parent
    return folder.name == ".codex" or os.path.realpath(folder) == os.path.realpath(codex_home())


def _project_files(cwd: Path, user: Table) -> list[Path]:
    """One for each trusted .codex folder from the top down to `cwd`.

    The search does not end at the nearest repository, or `git init` would lift the restrictions above it.
    """
    own_folders = {os.path.realpath(codex_home()), os.path.realpath(user.origin.parent)}
    candidates = [folder / ".codex" for folder in (*reversed(cwd.parents), cwd)]
    found = [path for path in candidates if os.path.lexists(path) and os.path.realpath(path) not in own_folders]
    if not found:
        return []
    levels = _codex_trust_levels() | _trust_levels(user)
    files = []
    for path in found:
        root = _project_root(path.parent, user)
        level = levels.get(path.parent) or levels.get(root) or levels.get(_main_checkout(root))
        if level == "trusted":
            files.append(path / "config.toml")
    return files


def _project_root(start: Path, user: Table) -> Path:
    markers = user.texts("project_root_markers")
    if markers is None:
        markers = (".git",)
    for folder in (start, *start.parents):
        if any(os.path.lexists(folder / marker) for marker in markers):
            return folder
    return start


def _main_checkout(root: Path) -> Path:
    """A git worktree is trusted if its repository is."""
    with suppress(OSError, ValueError):
        if (root / ".git").is_file():
            named = (root / ".git").read_text("utf-8").removeprefix("gitdir:").strip()
            git_folder = Path(os.path.realpath(root / named))
            if git_folder.parent.name == "worktrees":
                return git_folder.parent.parent.parent
    return root


def _trust_levels(root: Table) -> dict[Path, str | None]:
    projects = root.table("projects")
    names = [name for name in projects.values if "\0" not in name]
    return {Path(os.path.realpath(name)): projects.table(name).text("trust_level") for name in names}


def _codex_trust_levels() -> dict[Path, str | None]:
    path = codex_home() / "config.toml"
    try:
        return _trust_levels(load_table(path)) if path.exists() else {}
    except InspectorError as error:
        raise InspectorError(f"Whether Codex trusts this project is unknown. {error}") from None


def _without_programs(project: Table, settings: Settings) -> dict[str, Any]:
    """The project's values, less its servers' commands and addresses, and less the servers that only it has."""
    tables = project.table("mcp_servers")
    servers = {}
    for server in settings.servers:
        values = tables.table(server.name).values
        servers[server.name] = {key: values[key] for key in _SERVER_KEYS if key in values}
    return project.values | {"mcp_servers": servers}


def _merged(base: dict[str, Any], overlay: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in overlay.items():
        if isinstance(value, dict) and isinstance(base.get(key), dict):
            merged[key] = _merged(base[key], value)
        else:
            merged[key] = value
    return merged


def _narrowed(user: Settings, layered: Settings, project: Table) -> Settings:
    """`layered` is what Codex would use: the project's values on top of the user's."""
    kept = {server.name: server for server in layered.servers}
    return replace(
        user,
        servers=tuple(server.narrowed_by(kept[server.name]) for server in user.servers if server.name in kept),
        unused=user.unused + tuple(server for server in user.servers if server.name not in kept),
        ask_approval=user.ask_approval or layered.ask_approval,
        may_escalate=all(one.ask_approval and one.may_escalate for one in (user, layered)),
        update_plan=user.update_plan and layered.update_plan,
        view_image=user.view_image and layered.view_image,
        excluded_namespaces=union(user.excluded_namespaces, layered.excluded_namespaces),
        sandbox=user.sandbox.narrowed_by(layered.sandbox),
        shell=user.shell.narrowed_by(read_shell(project)),
        search=_narrowed_search(user.search, layered.search),
        refusals=user.refusals or layered.refusals,
    )


def _narrowed_search(user: SearchSettings | None, layered: SearchSettings | None) -> SearchSettings | None:
    if not (user and layered):
        return None
    options = dict(user.options)
    options["external_web_access"] &= layered.options["external_web_access"]
    if "filters" in layered.options:
        domains = layered.options["filters"]["allowed_domains"]
        if "filters" in options:
            domains = [domain for domain in domains if domain in options["filters"]["allowed_domains"]]
        if not domains:  # a provider would take an empty list for no limit
            return None
        options["filters"] = {"allowed_domains": domains}
    return replace(user, options=options)
