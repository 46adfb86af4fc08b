"""Decides how one Codex command line can be inspected. Codex's own help says what its version can do."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from inspector.errors import InspectorError

_HOW_TO_GET = "Install it with `npm install -g @openai/codex`, or name it with --codex."
_USAGE = re.compile(r"^Usage: \S+((?: [a-z][\w-]*)*)", re.MULTILINE)
_RUN_AN_AGENT = ("", "exec", "resume", "fork", "agents", "review")
_NOT_OURS = ("--help", "-h", "--version", "-V", "--remote", "--cloud")
_THREAD_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_SETTINGS = ("-c", "--config", "--enable", "--disable")
_SANDBOX, _DIRECTORY = ("-s", "--sandbox"), ("-C", "--cd")
_FOR_THE_CLIENT = ("-m", "--model", "--color", "-o", "--output-last-message")
_WITH_A_VALUE = (*_SETTINGS, *_SANDBOX, *_DIRECTORY, *_FOR_THE_CLIENT)
_NO_SAFEGUARDS = ("--dangerously-bypass-approvals-and-sandbox", "--yolo")


class Way(StrEnum):
    HOSTED = "hosted"
    TRACED = "traced"  # Codex runs its scripts itself, and writes trace bundles
    PLAIN = "plain"  # no agent runs on this machine, so there is nothing to see


@dataclass(slots=True)
class Plan:
    way: Way
    why: str = ""  # it is only traced
    takes_terminal: bool = False
    client: list[str] = field(default_factory=list)
    server: list[str] = field(default_factory=list)
    directory: str | None = None  # the server's


def find_codex(name: str | None) -> str:
    if not (found := shutil.which(name or "codex")):
        what = f"{name} is not a program that can be run." if name else "Codex was not found on PATH."
        raise InspectorError(f"{what} {_HOW_TO_GET}")
    return str(Path(found).absolute())


def plan(codex: str, arguments: list[str]) -> Plan:
    options = arguments[: arguments.index("--")] if "--" in arguments else arguments
    if any(option.partition("=")[0] in _NOT_OURS for option in options):
        return Plan(Way.PLAIN)
    help_text = _help(codex, options)  # of the subcommand that these arguments choose
    usage = _USAGE.search(help_text)
    command = usage[1].split() if usage else ["unknown"]
    if (name := "".join(command[:1])) not in _RUN_AN_AGENT:
        return Plan(Way.PLAIN)
    takes_terminal = name not in ("exec", "review")
    if "--code-mode-host" not in _help(codex, ["app-server"]):
        why = "This Codex is too old to take a code-mode host; `npm install -g @openai/codex` gets a newer one."
    elif "--remote <" not in help_text:
        why = f"In this version, `codex {' '.join(command)}` cannot use an app-server, and so takes no code-mode host."
    elif takes_terminal:
        settings = [word for flag, value in _read(options) if flag in _SETTINGS for word in (flag, value)]
        return Plan(Way.HOSTED, takes_terminal=True, client=arguments, server=settings)
    else:
        return _plan_exec(command, options, arguments[len(options) :])
    return Plan(Way.TRACED, why, takes_terminal)


def with_remote(arguments: list[str], socket: str) -> list[str]:
    end = arguments.index("--") if "--" in arguments else len(arguments)
    return [*arguments[:end], "--remote", f"unix://{socket}", *arguments[end:]]


def _plan_exec(command: list[str], options: list[str], rest: list[str]) -> Plan:
    """`exec --remote` refuses most options. Those that mean the same as a setting of the server become one."""

    def traced(what: str) -> Plan:
        return Plan(Way.TRACED, f"`codex exec` cannot take a code-mode host together with {what}.")

    if os.environ.get("CODEX_API_KEY"):
        return traced("CODEX_API_KEY, which its app-server does not read")
    hosted, last = Plan(Way.HOSTED), []  # an option beats a setting, in whichever order they are given
    for flag, value in _read(options):
        if flag in _SETTINGS:
            hosted.server += [flag, value]
            if command[1:] and value.startswith("model_reasoning_effort="):  # a resumed thread keeps its own
                hosted.client += [flag, value]
        elif flag in _SANDBOX:
            last += ["-c", f"sandbox_mode={value}"]
        elif flag in _NO_SAFEGUARDS:
            last += ["-c", "sandbox_mode=danger-full-access", "-c", "approval_policy=never"]
        elif flag in _DIRECTORY:
            hosted.directory = value
        elif flag in _FOR_THE_CLIENT:
            hosted.client += [flag, value]
        elif flag in ("", "--json"):
            hosted.client.append(flag or value)
        elif flag != "--skip-git-repo-check":  # through a server it makes no such check
            return traced(flag)
    if command[1:] and (command[1] != "resume" or not any(map(_THREAD_ID.fullmatch, options + rest))):
        return traced(f"`{command[1]}`" + " and no thread id" * (command[1] == "resume"))
    hosted.client += rest
    hosted.server += last
    return hosted


def _read(options: list[str]) -> Iterator[tuple[str, str]]:
    """Each option with its value. A word that is no option comes as the value of none."""
    words = iter(options)
    for word in words:
        flag, joined, value = word.partition("=")
        if word in _WITH_A_VALUE:
            yield word, next(words, "")
        elif word.startswith("--") and joined:
            yield flag, value
        elif word[:2] in _WITH_A_VALUE:
            yield word[:2], word[2:].removeprefix("=")
        else:
            yield (word, "") if word.startswith("-") and word != "-" else ("", word)


def _help(codex: str, arguments: list[str]) -> str:
    """Empty if Codex refuses the arguments. It then runs as it is, and says why itself."""
    try:
        done = subprocess.run([codex, *arguments, "--help"], stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
    except OSError as error:
        raise InspectorError(f"{codex} could not be started: {error.strerror}. {_HOW_TO_GET}") from None
    except subprocess.TimeoutExpired:
        raise InspectorError(f"{codex} did not answer --help, so it may not be Codex. {_HOW_TO_GET}") from None
    return re.sub(r"\x1b\[[\d;]*m", "", done.stdout.decode(errors="replace")) if done.returncode == 0 else ""
