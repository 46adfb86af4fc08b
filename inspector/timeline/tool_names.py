"""The names of Codex's shell tools, and how any tool is spelt on a script's `tools`."""

import re

STARTING_TOOLS = frozenset({"exec_command", "shell_command", "shell", "local_shell"})
"""The tools that start a command, in any version of Codex."""

POLLING_TOOL = "write_stdin"

COMMAND_TOOLS = STARTING_TOOLS | {POLLING_TOOL}

EXEC_TOOLS = ("exec_command", POLLING_TOOL)
"""Those whose result is an object, with `output` and either `exit_code` or `session_id`."""

USER_SHELL = "user_shell"
"""Stands for the tool of a command that the user ran, with `!` at Codex's prompt."""

_NOT_IN_IDENTIFIER = re.compile(r"^[0-9]|[^A-Za-z0-9_$]")


def property_name(namespace: str | None, name: str) -> str:
    if namespace and namespace != "functions":
        name = namespace + ("" if namespace.endswith("_") or name.startswith("_") else "__") + name
    return _NOT_IN_IDENTIFIER.sub("_", name)
