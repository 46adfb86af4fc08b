"""The settings of an MCP server."""

from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from inspector.config.shell import union
from inspector.config.table import Pairs, Table

STARTUP_TIMEOUT_SEC = 30.0
TOOL_TIMEOUT_SEC = 300.0
APPROVAL_MODES = ("prompt", "writes", "auto", "approve")  # the strictest first


@dataclass(frozen=True, slots=True)
class OAuthSettings:
    """How to sign in to a server. Most servers need none of this."""

    client_id: str | None = None  # of a client that was registered by hand
    client_secret: str | None = field(default=None, repr=False)
    client_metadata_url: str | None = None
    callback_port: int | None = None
    callback_url: str | None = None
    scopes: tuple[str, ...] | None = None
    resource: str | None = None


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
    default_approval_mode: str = "auto"
    approval_modes: Pairs = ()  # of single tools, by the server's own names
    http_headers_helper: str | None = field(default=None, repr=False)  # a shell command that prints more headers
    http_headers_helper_env_vars: tuple[str, ...] = ()
    oauth: OAuthSettings = field(default_factory=OAuthSettings)

    def allows(self, tool: str) -> bool:
        return tool not in self.disabled_tools and (self.enabled_tools is None or tool in self.enabled_tools)

    def approval_mode(self, tool: str) -> str:
        return dict(self.approval_modes).get(tool, self.default_approval_mode)

    def narrowed_by(self, other: "ServerSettings") -> "ServerSettings":
        """This server, with only the tools that both allow and the stricter of their approval modes."""
        enabled = other.enabled_tools if self.enabled_tools is None else tuple(filter(other.allows, self.enabled_tools))
        named = sorted(dict(self.approval_modes + other.approval_modes))
        modes = tuple((tool, _stricter(self.approval_mode(tool), other.approval_mode(tool))) for tool in named)
        return replace(
            self,
            enabled_tools=enabled,
            disabled_tools=union(self.disabled_tools, other.disabled_tools),
            default_approval_mode=_stricter(self.default_approval_mode, other.default_approval_mode),
            approval_modes=modes,
        )


def _stricter(first: str, second: str) -> str:
    return min(first, second, key=APPROVAL_MODES.index)


def read_server(table: Table) -> ServerSettings:
    command = table.text("command") or None
    url = table.text("url") or None
    if command and url:
        raise table.error(None, "has both a command and a url; remove one")
    if not command and not url:
        raise table.error(None, "needs a command (a stdio server) or a url (an HTTP server)")
    if url and not is_http_url(url):
        raise table.error("url", "must be an http:// or https:// address")
    startup_ms = table.duration("startup_timeout_ms")
    startup_sec = table.duration("startup_timeout_sec") or (startup_ms and startup_ms / 1000)
    tools = table.table("tools")
    named = [name for name in sorted(tools.values) if "approval_mode" in tools.table(name).values]
    omitted = "code_mode" in (table.texts("omit_tools_from") or ())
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
        tool_timeout_sec=_tool_timeout(table),
        enabled_tools=() if omitted else table.texts("enabled_tools"),
        disabled_tools=table.texts("disabled_tools") or (),
        supports_parallel_tool_calls=table.flag("supports_parallel_tool_calls"),
        required=table.flag("required"),
        default_approval_mode=_approval_mode(table, "default_tools_approval_mode"),
        approval_modes=tuple((name, _approval_mode(tools.table(name), "approval_mode")) for name in named),
        http_headers_helper=table.text("http_headers_helper"),
        http_headers_helper_env_vars=table.texts("http_headers_helper_env_vars") or (),
        oauth=_oauth(table) if url else OAuthSettings(),
    )


def _tool_timeout(table: Table) -> float:
    value = table.values.get("tool_timeout_sec")
    if value == 0 and value is not False:
        return 0  # as in Codex, every call then times out
    return table.duration("tool_timeout_sec") or TOOL_TIMEOUT_SEC


def _oauth(server: Table) -> OAuthSettings:
    table = server.table("oauth")
    port = table.count("callback_port")
    if port and port > 65535:
        raise table.error("callback_port", "must be a port, at most 65535")
    return OAuthSettings(
        client_id=table.text("client_id"),
        client_secret=table.text("client_secret"),
        client_metadata_url=table.text("client_metadata_url"),
        callback_port=port,
        callback_url=table.text("callback_url"),
        scopes=server.texts("scopes"),
        resource=server.text("oauth_resource"),
    )


def _approval_mode(table: Table, key: str) -> str:
    """`restrictions` refuses a run under an unknown mode."""
    mode = table.values.get(key, "auto")
    return str(mode) if mode in APPROVAL_MODES else "prompt"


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
