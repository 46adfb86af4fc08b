"""How a tool that Codex knows by namespace and name is spelt on a script's `tools`."""

import re

USER_SHELL = "user_shell"
"""Stands for the tool of a command that the user ran, with `!` at Codex's prompt."""

_NOT_IN_IDENTIFIER = re.compile(r"^[0-9]|[^A-Za-z0-9_$]")


def property_name(namespace: str | None, name: str) -> str:
    if namespace and namespace != "functions":
        name = namespace + ("" if namespace.endswith("_") or name.startswith("_") else "__") + name
    return _NOT_IN_IDENTIFIER.sub("_", name)
