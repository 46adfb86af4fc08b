"""Turns a recorded cell into a file that `inspector mcp --scripts` offers as a tool."""

import json
import shlex
from pathlib import Path

from inspector.analysis.store_history import STORE_KINDS, StoreHistory
from inspector.api import types
from inspector.api.branching import find_cell
from inspector.api.inspector import Inspector
from inspector.api.saved_tests import config_option
from inspector.errors import InspectorError
from inspector.script.parameters.signature import loaded_keys, read_signature, with_signature
from inspector.script.parameters.tool_files import tool_name
from inspector.script.syntax import storable_keys
from inspector.timeline.text import to_bytes, well_formed
from inspector.timeline.values import Dialect


def save_tool(
    inspector: Inspector, session: str, path: Path, cell_name: str | None, description: str | None, replace: bool
) -> types.SavedTool:
    """Each key that the cell loaded becomes a parameter, of the type that its value had."""
    name = tool_name(path)
    found = inspector.find(session)
    recording = inspector.recording(found)
    if not recording.cells:
        raise InspectorError("The session has no cell to save. Run a script first.")
    cell = recording.cells[-1] if cell_name is None else find_cell(recording, cell_name)
    if cell.entry.dialect != Dialect.CODEX:
        raise InspectorError(f"A tool is written in the codex dialect, and this cell is in {cell.entry.dialect}.")
    store = StoreHistory(inspector.reader.entries(found.id, STORE_KINDS)).before(cell.entry)
    own_keys = storable_keys(cell.source) or set()
    examples = {}
    for key in loaded_keys(cell.source):
        if key in store:
            examples[key] = json.loads(cell.text(store[key].body) or "null")
        elif key not in own_keys:
            examples[key] = None
    source = with_signature(cell.source, description or f"Runs the script {name}.", examples)
    signature = read_signature(source, path.name)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb" if replace else "xb") as file:
            file.write(to_bytes(well_formed(source)))
    except OSError as error:
        fix = " Name another file." if isinstance(error, FileExistsError) else ""
        raise InspectorError(f"{path} could not be written: {error.strerror}.{fix}") from None
    return {
        "path": str(path),
        "name": name,
        "description": signature.description,
        "input_schema": signature.schema,
        "command": f"inspector mcp --scripts {shlex.quote(str(path.parent))}{config_option(found, path)}",
    }


def save_tool_in(home: Path, session: str, path: Path, cell: int, description: str, report: object) -> types.SavedTool:
    """For a background process. The user has agreed to replace the file."""
    with Inspector(home) as inspector:
        return inspector.save_tool(session, path, cell, description, replace=True)
