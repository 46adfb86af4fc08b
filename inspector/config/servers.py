"""The settings of an MCP server."""

from dataclasses import dataclass, field
from urllib.parse import urlsplit

from inspector.config.table import Pairs, Table

STARTUP_TIMEOUT_SEC, TOOL_TIMEOUT_SEC = 30.0, 300.0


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


def read_server(table: Table) -> ServerSettings:
    command, url = table.text("command") or None, table.text("url") or None
    if command and url:
        raise table.error(None, "has both a command and a url; remove one")
    if not command and not url:
        raise table.error(None, "needs a command (a stdio server) or a url (an HTTP server)")
    if url and not is_http_url(url):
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


def is_http_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and url.isprintable()
    except ValueError:
        return False
