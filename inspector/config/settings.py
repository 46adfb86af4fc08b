"""The settings, read from a Codex-style config.toml. Unknown keys are ignored, so a user's own file works as it is."""

import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from inspector.config.search import SearchSettings, read_provider, read_search
from inspector.config.servers import ServerSettings as ServerSettings
from inspector.config.servers import read_server
from inspector.config.shell import FULL_ACCESS, SandboxSettings, ShellSettings, read_sandbox, read_shell
from inspector.config.syntax_advice import with_advice
from inspector.config.table import Table
from inspector.errors import InspectorError

_LARGEST_BYTES = 4_000_000
_APPROVAL_POLICIES = ("untrusted", "on-failure", "on-request", "never")


@dataclass(frozen=True, slots=True)
class GuardSettings:
    """The flow guard. Tools are named as on `tools`, with `*` for any text."""

    unseen_flow: str | None = None  # allow, ask or deny; the default depends on who performs the calls
    untrusted: tuple[str, ...] = ("web__run", "mcp__*")
    sensitive: tuple[str, ...] = ("exec_command", "write_stdin", "apply_patch", "mcp__*")


@dataclass(frozen=True, slots=True)
class Settings:
    servers: tuple[ServerSettings, ...] = ()  # the enabled ones, in the file's order
    ask_approval: bool = True
    tool_output_token_limit: int | None = None
    default_exec_yield_time_ms: int | None = None
    guard: GuardSettings = field(default_factory=GuardSettings)
    built_in_tools: bool = True
    update_plan: bool = False
    sandbox: SandboxSettings = field(default_factory=SandboxSettings)
    shell: ShellSettings = field(default_factory=ShellSettings)
    search: SearchSettings | None = None
    unused: tuple[ServerSettings, ...] = ()  # disabled servers and all providers, whose credentials are secret too


def load_settings(path: Path) -> Settings:
    return parse_settings(read_configuration(path), path)


def read_configuration(path: Path) -> str:
    try:
        if path.is_file() and path.stat().st_size > _LARGEST_BYTES:
            raise InspectorError(f"{path}: a configuration of over 4 MB is not read; check the path")
        return path.read_bytes().decode("utf-8-sig")
    except OSError as error:
        raise InspectorError(f"{path}: cannot read the configuration ({error.strerror}); check the path") from None
    except UnicodeDecodeError:
        raise InspectorError(f"{path}: the configuration is not UTF-8 text; save it as UTF-8") from None


def parse_table(text: str, origin: Path) -> Table:
    try:
        return Table(tomllib.loads(text), origin)
    except (ValueError, RecursionError) as error:
        raise InspectorError(f"{origin}: not valid TOML: {with_advice(text, str(error))}") from None


def parse_settings(text: str, origin: Path) -> Settings:
    root = parse_table(text, origin)
    tables = map(root.table("mcp_servers").table, root.table("mcp_servers").values)
    servers = tuple(read_server(table) for table in tables if table.flag("enabled", default=True))
    sandbox = read_sandbox(root)
    return Settings(
        servers=servers,
        ask_approval=_asks_approval(root),
        tool_output_token_limit=root.count("tool_output_token_limit"),
        default_exec_yield_time_ms=_exec_yield_time(root.table("features")),
        guard=_guard(root.table("inspector").table("guard")),
        update_plan=root.table("tools").switch("update_plan"),
        sandbox=sandbox,
        shell=read_shell(root),
        search=read_search(root, sandboxed=sandbox.mode != FULL_ACCESS),
        unused=tuple(_unused(root, servers)),
    )


def _guard(table: Table) -> GuardSettings:
    default, untrusted, sensitive = GuardSettings(), table.texts("untrusted"), table.texts("sensitive")
    return GuardSettings(
        table.choice("unseen_flow", "allow", "ask", "deny"),
        default.untrusted if untrusted is None else untrusted,
        default.sensitive if sensitive is None else sensitive,
    )


def _asks_approval(root: Table) -> bool:
    granular = isinstance(root.values.get("approval_policy"), dict)
    return granular or root.choice("approval_policy", *_APPROVAL_POLICIES) != "never"


def _exec_yield_time(features: Table) -> int | None:
    code_mode = features.values.get("code_mode", True)
    if isinstance(code_mode, bool):
        return None
    if not isinstance(code_mode, dict):
        raise features.error("code_mode", "must be true, false or a table")
    return features.table("code_mode").count("default_exec_yield_time_ms")


def _unused(root: Table, used: tuple[ServerSettings, ...]) -> Iterator[ServerSettings]:
    for key, read in (("mcp_servers", read_server), ("model_providers", read_provider)):
        tables = root.table(key)
        for name in tables.values:
            with suppress(InspectorError):  # a mistake in what is not used stops nothing
                if (endpoint := read(tables.table(name))) not in used:
                    yield endpoint
