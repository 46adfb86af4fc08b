"""The settings, read from a Codex-style config.toml. Unknown keys are ignored, so a user's own file works as it is."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias
from urllib.parse import urlsplit

from inspector.config.table import Table
from inspector.errors import InspectorError

Pairs: TypeAlias = tuple[tuple[str, str], ...]

STARTUP_TIMEOUT_SEC, TOOL_TIMEOUT_SEC = 30.0, 300.0
_APPROVAL_POLICIES = ("untrusted", "on-failure", "on-request", "never")


@dataclass(frozen=True, slots=True)
class ServerSettings:
    """One MCP server, with either a command or a URL. Whatever may hold a credential is kept out of repr."""

    name: str
    command: str | None = None
    args: tuple[str, ...] = field(default=(), repr=False)
    env: Pairs = field(default=(), repr=False)
    cwd: str | None = None
    url: str | None = field(default=None, repr=False)
    env_vars: tuple[str, ...] = ()  # passed on from our own environment
    bearer_token_env_var: str | None = field(default=None, repr=False)
    http_headers: Pairs = field(default=(), repr=False)
    env_http_headers: Pairs = field(default=(), repr=False)  # a header, and the variable that holds its value
    startup_timeout_sec: float = STARTUP_TIMEOUT_SEC
    tool_timeout_sec: float = TOOL_TIMEOUT_SEC
    enabled_tools: tuple[str, ...] | None = None
    disabled_tools: tuple[str, ...] = ()
    supports_parallel_tool_calls: bool = False
    required: bool = False

    def allows(self, tool: str) -> bool:
        return tool not in self.disabled_tools and (self.enabled_tools is None or tool in self.enabled_tools)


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
    guard: GuardSettings = GuardSettings()


def load_settings(path: Path) -> Settings:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InspectorError(f"{path}: cannot read the configuration ({error.strerror}); check the path") from None
    except UnicodeDecodeError:
        raise InspectorError(f"{path}: the configuration is not UTF-8 text; save it as UTF-8") from None
    return parse_settings(text, path)


def parse_settings(text: str, origin: Path) -> Settings:
    try:
        root = Table(tomllib.loads(text), origin)
    except (ValueError, RecursionError) as error:
        raise InspectorError(f"{origin}: not valid TOML: {error}") from None
    servers = root.table("mcp_servers")
    tables = map(servers.table, servers.values)
    return Settings(
        servers=tuple(_server(table) for table in tables if table.flag("enabled", default=True)),
        ask_approval=_asks_approval(root),
        tool_output_token_limit=root.count("tool_output_token_limit"),
        default_exec_yield_time_ms=_exec_yield_time(root.table("features")),
        guard=_guard(root.table("inspector").table("guard")),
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


def _server(table: Table) -> ServerSettings:
    command, url = table.text("command") or None, table.text("url") or None
    if command and url:
        raise table.error(None, "has both a command and a url; remove one")
    if not command and not url:
        raise table.error(None, "needs a command (a stdio server) or a url (an HTTP server)")
    if url and not _is_http_url(url):
        raise table.error("url", "must be an http:// or https:// address")
    startup_ms = table.duration("startup_timeout_ms")
    startup_sec = table.duration("startup_timeout_sec") or (startup_ms and startup_ms / 1000)
    return ServerSettings(
        name=table.path[-1],
        command=command,
        args=table.texts("args") or (),
        env=table.text_pairs("env"),
        cwd=table.text("cwd"),
        url=url,
        env_vars=_variable_names(table),
        bearer_token_env_var=table.text("bearer_token_env_var"),
        http_headers=table.text_pairs("http_headers"),
        env_http_headers=table.text_pairs("env_http_headers"),
        startup_timeout_sec=startup_sec or STARTUP_TIMEOUT_SEC,
        tool_timeout_sec=table.duration("tool_timeout_sec") or TOOL_TIMEOUT_SEC,
        enabled_tools=table.texts("enabled_tools"),
        disabled_tools=table.texts("disabled_tools") or (),
        supports_parallel_tool_calls=table.flag("supports_parallel_tool_calls"),
        required=table.flag("required"),
    )


def _variable_names(table: Table) -> tuple[str, ...]:
    """Codex takes a name, or a table with a name."""
    entries = table.values.get("env_vars", [])
    if isinstance(entries, list):
        entries = [entry.get("name") if isinstance(entry, dict) else entry for entry in entries]
    return Table({"env_vars": entries}, table.origin, table.path).texts("env_vars") or ()


def _is_http_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and url.isprintable()
    except ValueError:
        return False
