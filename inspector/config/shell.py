"""The settings of shell commands and patches: their sandbox and their environment."""

from dataclasses import dataclass, field

from inspector.config.table import Pairs, Table

READ_ONLY, WORKSPACE_WRITE, FULL_ACCESS = SANDBOX_MODES = ("read-only", "workspace-write", "danger-full-access")


@dataclass(frozen=True, slots=True)
class SandboxSettings:
    mode: str = WORKSPACE_WRITE
    network: bool = False
    writable_roots: tuple[str, ...] = ()
    private_tmp: bool = True


@dataclass(frozen=True, slots=True)
class ShellSettings:
    enabled: bool = True
    allow_login: bool = True
    inherit: str = "all"
    exclude: tuple[str, ...] = ()  # patterns of variables' names
    include_only: tuple[str, ...] = ()
    variables: Pairs = field(default=(), repr=False)


def read_sandbox(root: Table) -> SandboxSettings:
    mode = root.choice("sandbox_mode", *SANDBOX_MODES) or WORKSPACE_WRITE
    if mode != WORKSPACE_WRITE:
        return SandboxSettings(mode, network=mode == FULL_ACCESS, private_tmp=False)
    table = root.table("sandbox_workspace_write")
    roots = table.texts("writable_roots") or ()
    if any("\0" in path or not path for path in roots):
        raise table.error("writable_roots", "must be a list of folders")
    return SandboxSettings(mode, table.flag("network_access"), roots, not table.flag("exclude_slash_tmp"))


def read_shell(root: Table) -> ShellSettings:
    policy = root.table("shell_environment_policy")
    by_default = () if policy.flag("ignore_default_excludes", default=True) else ("*KEY*", "*SECRET*", "*TOKEN*")
    return ShellSettings(
        enabled=root.table("features").switch("shell_tool", default=True),
        allow_login=root.flag("allow_login_shell", default=True),
        inherit=policy.choice("inherit", "all", "core", "none") or "all",
        exclude=(*by_default, *(policy.texts("exclude") or ())),
        include_only=policy.texts("include_only") or (),
        variables=policy.text_pairs("set"),
    )
