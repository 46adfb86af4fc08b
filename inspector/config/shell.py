"""The settings of shell commands and patches: their sandbox and their environment."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from inspector.config.table import Pairs, Table

READ_ONLY = "read-only"
WORKSPACE_WRITE = "workspace-write"
FULL_ACCESS = "danger-full-access"
SANDBOX_MODES = (READ_ONLY, WORKSPACE_WRITE, FULL_ACCESS)  # the narrowest first

_INHERIT_MODES = ("none", "core", "all")  # the narrowest first
_DEFAULT_EXCLUDES = ("*KEY*", "*SECRET*", "*TOKEN*")


@dataclass(frozen=True, slots=True)
class AllowList:
    """Patterns of hosts, in lower case. A denial wins."""

    allowed: tuple[str, ...] = ()
    denied: tuple[str, ...] = ()
    allow_local: bool = False  # an allowed name may resolve to a local or reserved address

    def allows(self, host: str) -> bool:
        return _any_matches(self.allowed, host)

    def denies(self, host: str) -> bool:
        return _any_matches(self.denied, host)


def _any_matches(patterns: Iterable[str], host: str) -> bool:
    """`*.name` stands for the subdomains at any depth, and `**.name` also for the name itself."""
    return any(fnmatchcase(host, pattern) or fnmatchcase(host, pattern.removeprefix("**.")) for pattern in patterns)


@dataclass(frozen=True, slots=True)
class SandboxSettings:
    """What commands may read, write and reach. A relative path starts at the working directory."""

    mode: str = WORKSPACE_WRITE
    network: bool = False
    writable_roots: tuple[str, ...] = ()
    private_tmp: bool = True
    workspace_writable: bool = True  # a permission profile may allow only `writable_roots`
    read_only: tuple[str, ...] = ()
    denied: tuple[str, ...] = ()  # glob patterns of what can be neither read nor written
    layers: tuple["SandboxSettings", ...] = ()  # if any, a path is writable only where all of them agree
    allow_lists: tuple[AllowList, ...] = ()  # if any, the network is only the hosts that all of them allow

    def narrowed_by(self, other: "SandboxSettings") -> "SandboxSettings":
        """Allows only what both allow."""
        if other == self or other.mode == FULL_ACCESS:
            return self
        if self.mode == FULL_ACCESS:
            return other
        network = self.network and other.network
        return SandboxSettings(
            mode=min(self.mode, other.mode, key=SANDBOX_MODES.index),
            network=network,
            private_tmp=self.private_tmp and other.private_tmp,
            read_only=union(self.read_only, other.read_only),
            denied=union(self.denied, other.denied),
            layers=(self, other),
            allow_lists=tuple(dict.fromkeys(self.allow_lists + other.allow_lists)) if network else (),
        )


@dataclass(frozen=True, slots=True)
class ShellSettings:
    """Whether commands are offered, and the variables that they get."""

    enabled: bool = True
    allow_login: bool = True
    inherit: str = "all"
    exclude: tuple[str, ...] = ()  # patterns of variables' names
    include_only: tuple[str, ...] = ()
    variables: Pairs = field(default=(), repr=False)
    allow_tty: bool = True
    more_include_lists: tuple[tuple[str, ...], ...] = ()  # a name must match each of these as well

    @property
    def include_lists(self) -> tuple[tuple[str, ...], ...]:
        return tuple(filter(None, (self.include_only, *self.more_include_lists)))

    def narrowed_by(self, other: "ShellSettings") -> "ShellSettings":
        """Allows only what both allow. The other's `variables` are not taken, since one can start a program."""
        return ShellSettings(
            enabled=self.enabled and other.enabled,
            allow_login=self.allow_login and other.allow_login,
            inherit=min(self.inherit, other.inherit, key=_INHERIT_MODES.index),
            exclude=union(self.exclude, other.exclude),
            include_only=self.include_only,
            variables=self.variables,
            allow_tty=self.allow_tty and other.allow_tty,
            more_include_lists=(*self.more_include_lists, *other.include_lists),
        )


def union(first: tuple[str, ...], second: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(first + second))


def read_sandbox(root: Table) -> SandboxSettings:
    """The sandbox that `sandbox_mode` describes."""
    mode = root.choice("sandbox_mode", *SANDBOX_MODES) or WORKSPACE_WRITE
    if mode != WORKSPACE_WRITE:
        return SandboxSettings(mode, network=mode == FULL_ACCESS, private_tmp=False)
    table = root.table("sandbox_workspace_write")
    roots = table.texts("writable_roots") or ()
    if any("\0" in path or not path for path in roots):
        raise table.error("writable_roots", "must be a list of folders")
    return SandboxSettings(mode, table.flag("network_access"), roots, not table.flag("exclude_slash_tmp"))


def read_shell(root: Table) -> ShellSettings:
    features = root.table("features")
    policy = root.table("shell_environment_policy")
    filters = policy.table("filters").values  # `restrictions` refuses any other action than these two
    included = tuple(pattern for pattern, action in filters.items() if action == "include")
    excluded = tuple(pattern for pattern, action in filters.items() if action == "exclude")
    excluded += policy.texts("exclude") or ()
    if not policy.flag("ignore_default_excludes", default=True):
        excluded = _DEFAULT_EXCLUDES + excluded
    return ShellSettings(
        enabled=features.switch("shell_tool", default=True),
        allow_login=root.flag("allow_login_shell", default=True),
        inherit=policy.choice("inherit", "all", "core", "none") or "all",
        exclude=excluded,
        include_only=policy.texts("include_only") or (),
        variables=policy.text_pairs("set"),
        allow_tty=features.switch("unified_exec_tty", default=True),
        more_include_lists=(included,) if included else (),
    )
