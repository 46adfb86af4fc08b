"""Decides whether a Codex command line is hosted, traced or left alone, and what each process is given."""

import json
import os
import shutil
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from inspector.config.sockets import HAS_SOCKETS
from inspector.errors import InspectorError
from inspector.serve.codex.command_line import (
    INSTALL_ADVICE,
    YOLO,
    CommandLine,
    parse_command_line,
    parse_options,
    read_help,
    split_arguments,
)
from inspector.serve.codex.hostable import SETTING_OPTIONS, check_arguments, check_workspace
from inspector.serve.codex.workspace import Workspace

_TERMINAL_COMMANDS = ("", "resume", "fork")
_BATCH_COMMANDS = ("exec", "review")
_COMMANDS_WITHOUT_AN_AGENT = (
    *("apply", "archive", "completion", "delete", "doctor", "features", "login", "logout"),
    *("mcp", "migrate-nfs-db", "migrate-rollouts", "plugin", "sandbox", "unarchive", "update"),
)


class Way(StrEnum):
    """How a run is inspected."""

    HOSTED = "hosted"  # Codex's scripts run in our host
    TRACED = "traced"  # Codex runs its scripts itself, and writes trace bundles
    PLAIN = "plain"  # no agent runs in this process, so there is nothing to see


@dataclass(slots=True)
class Plan:
    """How to run one command line. `client`, `server` and `directory` are for a hosted run."""

    way: Way
    why: str = ""  # why it is not hosted; empty for a command that runs no agent
    takes_terminal: bool = False
    client: list[str] = field(default_factory=list)
    server: list[str] = field(default_factory=list)
    directory: str | None = None  # the server's
    trace_options: list[str] = field(default_factory=list)  # added to a traced command line


def find_codex(name: str | None) -> str:
    found = shutil.which(name or "codex")
    if found:
        return str(Path(found).absolute())
    if name:
        raise InspectorError(f"{name} is not a program that can be run. {INSTALL_ADVICE}")
    raise InspectorError(f"Codex was not found on PATH. {INSTALL_ADVICE}")


def plan(codex: str, arguments: list[str], cwd: Path | None = None) -> Plan:
    """Without `cwd`, the folder that Codex starts in, only the version and the arguments are judged."""
    options, _ = split_arguments(arguments)
    names = {option.name for option in parse_options(options)}
    if names & {"--help", "--version"} or options[:1] == ["help"]:
        return Plan(Way.PLAIN)
    line = parse_command_line(codex, arguments)
    if not line:
        return Plan(Way.PLAIN, "Codex does not accept these arguments.")
    subcommand = line.command.partition(" ")[0]
    if subcommand in _COMMANDS_WITHOUT_AN_AGENT:
        return Plan(Way.PLAIN)
    if subcommand not in (*_TERMINAL_COMMANDS, *_BATCH_COMMANDS):
        return Plan(Way.PLAIN, f"`codex {subcommand}` can be neither hosted nor traced.")
    if line.has("--remote", "--cloud"):
        return Plan(Way.PLAIN, "With --remote or --cloud, the agent runs elsewhere.")
    return _plan_agent(codex, line, cwd)


def with_remote(arguments: list[str], socket: str) -> list[str]:
    return with_options(arguments, ["--remote", f"unix://{socket}"])


def with_options(arguments: list[str], more: list[str]) -> list[str]:
    options, rest = split_arguments(arguments)
    return [*options, *more, *rest]


def _plan_agent(codex: str, line: CommandLine, cwd: Path | None) -> Plan:
    why = _check_version(codex, line) or check_arguments(line)
    if why:
        return _plan_traced(line, why)
    workspace = None
    if cwd:
        try:
            workspace = _open_workspace(line, cwd.resolve())
        except (InspectorError, OSError) as error:
            return _plan_traced(line, f"{error}.")
        why = check_workspace(line, workspace)
    if why:
        return _plan_traced(line, why)
    if line.command in _TERMINAL_COMMANDS:
        return _plan_terminal(line, workspace)
    return _plan_exec(line)


def _check_version(codex: str, line: CommandLine) -> str | None:
    if not HAS_SOCKETS:
        return "Codex cannot be given a code-mode host on this system."
    if "--code-mode-host" not in read_help(codex, ["app-server"]):
        return "This Codex is too old to take a code-mode host; `npm install -g @openai/codex` gets a newer one."
    if "--remote <" not in line.help_text:
        return f"In this version, `codex {line.command}` cannot use an app-server, and so takes no code-mode host."
    return None


def _open_workspace(line: CommandLine, cwd: Path) -> Workspace:
    folder = cwd
    for value in line.values("--cd"):
        folder = Path(os.path.normpath(cwd / value))
        if not folder.is_dir():
            raise InspectorError(f"{folder} is not a folder")
        if folder != (cwd / value).resolve():  # Codex keeps the link's path, and an app-server would not
            raise InspectorError(f"{value} leads through a symbolic link")
    return Workspace(folder)


def _plan_traced(line: CommandLine, why: str) -> Plan:
    traced = Plan(Way.TRACED, why, takes_terminal=line.command in _TERMINAL_COMMANDS)
    # The shared background server writes no trace, and one that this run started would write them for ever.
    if "--no-daemon" in line.help_text and not line.has("--no-daemon"):
        traced.trace_options.append("--no-daemon")
    return traced


def _plan_terminal(line: CommandLine, workspace: Workspace | None) -> Plan:
    """The client and the server each read the configuration, so both get the settings."""
    hosted = Plan(Way.HOSTED, takes_terminal=True)
    for argument in line.arguments:
        if argument.name in SETTING_OPTIONS:
            hosted.server += argument.words
        if argument.name != "--cd" or not workspace:
            hosted.client += argument.words
    if line.has("--search"):
        hosted.server += ["-c", "web_search=live"]
    if workspace:
        hosted.directory = str(workspace.folder)
        # Without it, a client offers and resumes the threads of every folder.
        hosted.client += ["--cd", hosted.directory]
        # With it, a client does not see that the folder is trusted through its repository.
        if not workspace.is_listed_as_trusted:
            key = json.dumps(hosted.directory, ensure_ascii=False)
            hosted.server += ["-c", f'projects={{{key}={{trust_level="trusted"}}}}']
    hosted.client += line.rest
    return hosted


def _plan_exec(line: CommandLine) -> Plan:
    """`exec --remote` refuses most options. Those that mean the same as a setting of the server become one."""
    hosted = Plan(Way.HOSTED)
    last_settings = []  # an option beats a setting, in whichever order they are given
    for argument in line.arguments:
        if argument.name in SETTING_OPTIONS:
            hosted.server += argument.words
        elif argument.name == "--sandbox":
            last_settings += ["-c", f"sandbox_mode={argument.value}"]
        elif argument.name == "--cd":
            hosted.directory = argument.value
        elif argument.name not in ("--skip-git-repo-check", YOLO):
            hosted.client += argument.words
    if line.has(YOLO):
        last_settings += ["-c", "sandbox_mode=danger-full-access", "-c", "approval_policy=never"]
    effort = line.overrides.get("model_reasoning_effort")
    if effort and line.command == "exec resume":  # or the thread would keep its own
        hosted.client += ["-c", f"model_reasoning_effort={effort}"]
    hosted.client += line.rest
    hosted.server += last_settings
    return hosted
