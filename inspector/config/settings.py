"""The settings, read from a config.toml in Codex's form, so that a user's own file works as it is."""

import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from inspector.config.mcp.server_json import configuration_table, is_json
from inspector.config.mcp.servers import ServerSettings as ServerSettings
from inspector.config.mcp.servers import read_server
from inspector.config.network import with_allow_list
from inspector.config.own_keys import unknown_key_warnings
from inspector.config.permissions import read_permissions
from inspector.config.restrictions import unenforceable
from inspector.config.search import SearchSettings, read_provider, read_search
from inspector.config.shell import FULL_ACCESS, READ_ONLY, SandboxSettings, ShellSettings, read_sandbox, read_shell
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
    secret_flow: str | None = None  # like `unseen_flow`
    trusted: tuple[str, ...] = ()  # the exceptions to `untrusted`
    allowed_flows: tuple[str, ...] = ()  # each is a `flow_route`
    allowed_secret_flows: tuple[str, ...] = ()


def flow_route(source: str, target: str) -> str:
    """A source and a target, as the configuration lists them."""
    return f"{source} -> {target}"


@dataclass(frozen=True, slots=True)
class Settings:
    """All that the inspector takes from a configuration."""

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
    may_escalate: bool = True  # where approvals are asked, a command may ask to run outside the sandbox
    view_image: bool = True
    excluded_namespaces: tuple[str, ...] = ()  # scripts get no tool of these
    refusals: tuple[str, ...] = ()  # restrictions that we cannot enforce, so that no live run may start
    warnings: tuple[str, ...] = ()


def load_settings(path: Path) -> Settings:
    return read_settings(load_table(path))


def load_table(path: Path) -> Table:
    """A config.toml, or the JSON in which another program lists its servers."""
    text = read_configuration(path)
    return configuration_table(text, path) if is_json(text, path) else parse_table(text, path)


def read_configuration(path: Path, largest: int = _LARGEST_BYTES) -> str:
    try:
        if path.is_file() and path.stat().st_size > largest:
            raise InspectorError(f"{path}: a configuration of over {largest // 10**6} MB is not read; check the path")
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
    return read_settings(parse_table(text, origin))


def read_settings(root: Table) -> Settings:
    features = root.table("features")
    tools = root.table("tools")
    code_mode = _code_mode(features)
    tables = map(root.table("mcp_servers").table, root.table("mcp_servers").values)
    servers = tuple(read_server(table) for table in tables if table.flag("enabled", default=True))
    sandbox = _sandbox(root)
    excluded = code_mode.texts("excluded_tool_namespaces") or ()
    direct_only = code_mode.texts("direct_only_tool_namespaces") or ()
    return Settings(
        servers=servers,
        ask_approval=_asks_approval(root),
        tool_output_token_limit=root.count("tool_output_token_limit"),
        default_exec_yield_time_ms=code_mode.count("default_exec_yield_time_ms"),
        guard=_guard(root.table("inspector").table("guard")),
        update_plan=tools.switch("update_plan"),
        sandbox=_limited(root, sandbox),
        shell=read_shell(root),
        search=read_search(root, sandboxed=sandbox.mode != FULL_ACCESS),
        unused=tuple(_unused(root, servers)),
        may_escalate=_may_escalate(root),
        view_image=features.switch("view_image", default=True) and tools.switch("view_image", default=True),
        excluded_namespaces=excluded + direct_only,
        refusals=unenforceable(root, sandbox),
        warnings=root.warnings + unknown_key_warnings(root),
    )


def _sandbox(root: Table) -> SandboxSettings:
    by_mode = read_sandbox(root)
    try:
        by_profile = read_permissions(root)
    except InspectorError:  # it is among the refusals
        return SandboxSettings(READ_ONLY, private_tmp=False)
    if by_profile is None:
        return by_mode
    if "sandbox_mode" in root.values:
        return by_profile.narrowed_by(by_mode)
    return by_profile


def _limited(root: Table, sandbox: SandboxSettings) -> SandboxSettings:
    try:
        return with_allow_list(root, sandbox)
    except InspectorError:  # it is among the refusals
        return replace(sandbox, network=False)


def _guard(table: Table) -> GuardSettings:
    default = GuardSettings()
    untrusted = table.texts("untrusted")
    sensitive = table.texts("sensitive")
    return GuardSettings(
        unseen_flow=table.choice("unseen_flow", "allow", "ask", "deny"),
        untrusted=default.untrusted if untrusted is None else untrusted,
        sensitive=default.sensitive if sensitive is None else sensitive,
        secret_flow=table.choice("secret_flow", "allow", "ask", "deny"),
        trusted=table.texts("trusted") or (),
        allowed_flows=_routes(table, "allowed_flows"),
        allowed_secret_flows=_routes(table, "allowed_secret_flows"),
    )


def _routes(table: Table, key: str) -> tuple[str, ...]:
    routes = [route.partition("->") for route in table.texts(key) or ()]
    if not all(source.strip() and target.strip() for source, _, target in routes):
        raise table.error(key, 'must list a source and a target in each item, such as "mcp__git__log -> apply_patch"')
    return tuple(flow_route(source.strip(), target.strip()) for source, _, target in routes)


def _asks_approval(root: Table) -> bool:
    granular = isinstance(root.values.get("approval_policy"), dict)
    return granular or root.choice("approval_policy", *_APPROVAL_POLICIES) != "never"


def _may_escalate(root: Table) -> bool:
    if not isinstance(root.values.get("approval_policy"), dict):
        return True
    policy = root.table("approval_policy")
    rejected = policy.table("reject").flag("sandbox_approval")  # the older form
    return policy.table("granular").flag("sandbox_approval", default=True) and not rejected


def _code_mode(features: Table) -> Table:
    """The options of code mode. The plain flag has none."""
    code_mode = features.values.get("code_mode", True)
    if isinstance(code_mode, bool):
        return Table({}, features.origin)
    if not isinstance(code_mode, dict):
        raise features.error("code_mode", "must be true, false or a table")
    return features.table("code_mode")


def _unused(root: Table, used: tuple[ServerSettings, ...]) -> Iterator[ServerSettings]:
    for key, read in (("mcp_servers", read_server), ("model_providers", read_provider)):
        tables = root.table(key)
        for name in tables.values:
            with suppress(InspectorError):  # a mistake in what is not used stops nothing
                endpoint = read(tables.table(name))
                if endpoint not in used:
                    yield endpoint
