"""The allow-list: what Codex does alike by itself and as the client of an app-server.

Each check returns the reason why a run cannot be hosted, or None.
tests/agents/test_same_as_codex.py compares the two ways.
"""

import os

from inspector.serve.codex.command_line import YOLO, CommandLine
from inspector.serve.codex.workspace import Workspace, find_thread

SETTING_OPTIONS = ("--config", "--enable", "--disable")

_EVERYWHERE = (*SETTING_OPTIONS, "--model")
_TERMINAL = (*_EVERYWHERE, "--cd", "--search", "--no-alt-screen")
_EXEC = (*_EVERYWHERE, "--sandbox", "--skip-git-repo-check", "--json", "--color", "--output-last-message")
_HOSTED_OPTIONS = {
    "": (*_TERMINAL, "--sandbox", "--ask-for-approval", "--approve-for-me", YOLO),
    "resume": (*_TERMINAL, "--last", "--include-non-interactive"),
    "fork": (*_TERMINAL, "--last"),
    "exec": (*_EXEC, "--cd", YOLO),
    "exec resume": _EXEC,
}

# Keys that a client refuses in `-c`, or that decide trust, which is judged here from the files alone.
_TRUST_KEYS = ("profile", "projects", "project_root_markers")
_PROFILE_KEYS = (*_TRUST_KEYS, "default_permissions", "permissions", "sandbox_workspace_write")
_PERMISSION_KEYS = (*_PROFILE_KEYS, "approval_policy", "approvals_reviewer", "network", "sandbox_mode")
_TRACED_KEYS = {
    "": _PROFILE_KEYS,
    "resume": _PERMISSION_KEYS,
    "fork": _PERMISSION_KEYS,
    "exec": _TRUST_KEYS,
    "exec resume": (*_PERMISSION_KEYS, "model", "model_provider"),
}


def check_arguments(line: CommandLine) -> str | None:
    if line.command not in _HOSTED_OPTIONS:
        return f"`codex {line.command}` cannot be hosted."
    for argument in line.arguments:
        if argument.flag and argument.name not in _HOSTED_OPTIONS[line.command]:
            return f"{argument.flag} is not known to mean the same with a code-mode host."
    for key in line.overrides:
        if key in _TRACED_KEYS[line.command]:
            return f"-c {key} is not known to mean the same with a code-mode host."
    if line.command.startswith("exec") and os.environ.get("CODEX_API_KEY"):
        return "Codex's app-server does not read CODEX_API_KEY."
    return None


def check_workspace(line: CommandLine, workspace: Workspace) -> str | None:
    if line.command.startswith("exec"):
        return _check_exec(line, workspace)
    return _check_terminal(line, workspace)


def _check_terminal(line: CommandLine, workspace: Workspace) -> str | None:
    if not workspace.is_trusted:
        return f"{workspace.folder} is not a trusted project of Codex's, and a hosted Codex would not ask about it."
    if "default_permissions" in workspace.settings:
        return "A hosted terminal interface would drop the restrictions of default_permissions."
    if line.command and line.positionals and not line.has("--last"):
        thread = find_thread(line.positionals[0])
        if not thread or thread.folder != workspace.folder:
            return "That is not the id of a thread of this folder, and a hosted Codex would not ask where to work."
    return None


def _check_exec(line: CommandLine, workspace: Workspace) -> str | None:
    if not workspace.in_repository and not line.has("--skip-git-repo-check", YOLO):
        return f"{workspace.folder} is not in a Git repository, and a hosted `codex exec` would not check that."
    if line.has("--sandbox", YOLO) and "default_permissions" in workspace.settings | line.overrides:
        return "A sandbox option is not known to replace default_permissions with a code-mode host."
    if line.command == "exec resume":
        return _check_exec_resume(line, workspace)
    return None


def _check_exec_resume(line: CommandLine, workspace: Workspace) -> str | None:
    """By itself it takes the model from the configuration. As a client it keeps the thread's."""
    thread = find_thread(line.positionals[0]) if line.positionals else None
    if not thread:
        return "A hosted `codex exec resume` needs the id of a saved thread."
    configured = {"model_provider": "openai"} | workspace.settings
    for key, saved in thread.settings.items():
        given = key in line.overrides or (key == "model" and line.has("--model"))
        if not given and configured.get(key) != saved:
            return f"The thread's {key} is not the configured one, and a hosted `codex exec` would keep it."
    return None
