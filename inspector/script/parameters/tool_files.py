"""Which files can be offered as tools, and under what name."""

import re
from pathlib import Path

from inspector.errors import InspectorError

TOOL_SUFFIXES = (".js", ".mjs")

_RESERVED = ("exec", "wait")
_MAX_NAME = 64  # what the models' interfaces take


def tool_name(path: Path) -> str:
    """Its file's name, with an underscore for each character that clients refuse."""
    if path.suffix.lower() not in TOOL_SUFFIXES:
        raise InspectorError(f"{path} cannot be a tool. End its name with .js.")
    name = re.sub(r"[^A-Za-z0-9_-]", "_", path.stem)
    if name in _RESERVED:
        raise InspectorError(f"{path}: {name} is the name of code mode's own tool. Rename the file.")
    if len(name) > _MAX_NAME or not name.strip("_"):
        raise InspectorError(f"{path}: a tool's name has 1 to {_MAX_NAME} ASCII letters or digits. Rename the file.")
    return name
