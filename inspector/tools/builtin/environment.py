"""The shell that runs a command, and the variables that it gets."""

import os
import shutil
import sys
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from inspector.config.settings import Settings
from inspector.tools.credentials import CredentialMasker, secret_variables

_CORE = ("HOME", "LOGNAME", "PATH", "SHELL", "USER", "USERNAME", "TMPDIR", "TEMP", "TMP", "SYSTEMROOT", "PATHEXT")
# As in Codex: no colour, no pager, one locale.
_PLAIN_OUTPUT = {
    "NO_COLOR": "1",
    "TERM": "dumb",
    "COLORTERM": "",
    "CODEX_CI": "1",
    **dict.fromkeys(("LANG", "LC_CTYPE", "LC_ALL"), "C.UTF-8"),
    **dict.fromkeys(("PAGER", "GIT_PAGER", "GH_PAGER"), "cat"),
}


def shell_environment(settings: Settings, masker: CredentialMasker) -> dict[str, str]:
    policy = settings.shell
    secret = secret_variables(settings).difference(_CORE)
    inherited = {"all": ("*",), "core": _CORE, "none": ()}[policy.inherit]
    variables = {
        name: value
        for name, value in os.environ.items()
        if _matches(name, inherited) and not _matches(name, policy.exclude)
        if name not in secret and (name in _CORE or not masker.finds(value))
    } | dict(policy.variables)
    for patterns in policy.include_lists:
        variables = {name: value for name, value in variables.items() if _matches(name, patterns)}
    return variables | _PLAIN_OUTPUT


def shell_command(script: str, asked_for: str | None, login: bool) -> list[str]:
    """Like Codex, this takes only the kind of shell from a script, and never runs a path that it names."""
    usual = "powershell" if sys.platform == "win32" else Path(os.environ.get("SHELL", "")).name
    kinds = [Path(asked_for).stem] if asked_for else [usual, "bash"]
    for kind in kinds:
        if kind in ("bash", "zsh", "sh", "pwsh", "powershell") and (program := _find(kind)):
            if kind in ("pwsh", "powershell"):
                return [program, *([] if login else ["-NoProfile"]), "-Command", script]
            return [program, "-lc" if login else "-c", script]
    return ["cmd.exe", "/c", script] if sys.platform == "win32" else ["/bin/sh", "-lc" if login else "-c", script]


def as_started(command: list[str]) -> list[str] | str:
    """What Popen takes. cmd.exe does not know the backslashes with which Popen would escape a script's quotes."""
    match command:
        case ["cmd.exe", "/c", script]:
            return f'cmd.exe /d /s /c "{script}"'
    return command


def _find(kind: str) -> str | None:
    own = os.environ.get("SHELL", "")
    return shutil.which(own if Path(own).name == kind else kind, path="/bin") or shutil.which(kind)


def _matches(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name.upper(), pattern.upper()) for pattern in patterns)
