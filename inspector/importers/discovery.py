"""Finds the sessions in the files and folders that a user names."""

import os
from pathlib import Path

from inspector.errors import InspectorError
from inspector.importers.codex.bundle import TRACE_FILE

_HOW_TO_RECORD = "Codex writes one for each run while CODEX_ROLLOUT_TRACE_ROOT names a folder."


def find_bundles(path: Path) -> list[Path]:
    """The bundles under a folder, or the one that a file belongs to."""
    if not path.exists():
        raise InspectorError(f"{path} does not exist.")
    if path.is_dir():
        # Looking at each folder from its parent takes in a linked bundle, without following links any further.
        folders = (Path(parent, name) for parent, names, _ in os.walk(path) for name in names)
        found = sorted(folder for folder in (path, *folders) if os.path.isfile(folder / TRACE_FILE))  # noqa: PTH113
        if not found:
            raise InspectorError(f"{path} holds no trace bundle. {_HOW_TO_RECORD}")
        return found
    if path.name in (TRACE_FILE, "manifest.json") and (path.parent / TRACE_FILE).is_file():
        return [path.parent]
    if path.name.startswith("rollout-"):
        raise InspectorError(f"{path} is a Codex rollout; this version reads only trace bundles. {_HOW_TO_RECORD}")
    raise InspectorError(f"{path} is not a session: expected a trace bundle's folder, or its {TRACE_FILE}.")
