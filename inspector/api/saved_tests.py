"""Writes a session's scripts and a masked recording to a folder, as a test."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from inspector.api import types
from inspector.api.branching import find_cell
from inspector.api.inspector import Inspector
from inspector.api.regression import RECORDING_NAME, import_one, scratch_inspector
from inspector.errors import InspectorError
from inspector.script.dialects.description import require_runnable
from inspector.timeline.recording import RecordedCell
from inspector.timeline.records import Session
from inspector.timeline.text import to_bytes, well_formed
from inspector.timeline.values import Verdict
from inspector.workbench.control import DEMO_CONFIG
from inspector.workbench.control.replays import Replay


def save_test(inspector: Inspector, session: str, folder: Path, cell_name: str | None) -> types.SavedTest:
    """All is taken from a masked copy, since a secret may be recognisable only in another cell."""
    fault = folder_fault(folder)
    if fault:
        raise InspectorError(fault)
    found = inspector.find(session)
    if not found.cell_count:
        raise InspectorError("The session has no cell to test. Run a script first.")
    key = None if cell_name is None else find_cell(inspector.reader.recording(found.id), cell_name).entry.key
    with scratch_inspector() as scratch:
        file = scratch.home / RECORDING_NAME
        secrets = inspector.export(found.id, file)["secrets_masked"] or 0
        copy = import_one(scratch, file)
        if key:
            copy = _cell_alone(scratch, copy, key)
            scratch.export(copy, file)
        cells = scratch.reader.recording(copy).cells
        for cell in cells:
            require_runnable(cell.entry.dialect)
        scripts = [folder / name for name in _file_names(cells)]
        try:
            folder.mkdir(parents=True, exist_ok=True)
            for script, cell in zip(scripts, cells, strict=True):
                script.write_bytes(to_bytes(well_formed(cell.source)))
            shutil.copyfile(file, folder / RECORDING_NAME)
        except OSError as error:
            raise InspectorError(f"{folder} could not be written: {error.strerror}.") from None
    named = shlex.quote(str(scripts[0])) if len(scripts) == 1 else f"{shlex.quote(str(folder))}/*.js"
    command = f"inspector run {named} --against {shlex.quote(str(folder / RECORDING_NAME))}"
    return {
        "scripts": list(map(str, scripts)),
        "recording": str(folder / RECORDING_NAME),
        "command": command,
        "update_command": f"{command} --update{config_option(found, folder)}",
        "secrets_masked": secrets,
    }


def save_test_in(home: Path, session: str, folder: Path, cell: int | None, report: object) -> types.SavedTest:
    """For a background process."""
    with Inspector(home) as inspector:
        return inspector.save_test(session, folder, cell)


def config_option(session: Session, beside: Path) -> str:
    """What gives a command the session's own tools. Its path is relative if the one `beside` it is."""
    if not session.config or session.config == DEMO_CONFIG:
        return ""
    path = Path(session.config)
    if not beside.is_absolute() and path.is_relative_to(Path.cwd()):
        path = path.relative_to(Path.cwd())
    return f" --config {shlex.quote(str(path))}"


def folder_fault(folder: Path) -> str | None:
    """Another script there would be taken for a part of the test."""
    if os.path.lexists(folder / RECORDING_NAME) or any(folder.glob("*.js")):
        return f"{folder} already holds scripts or a test. Name a new folder."
    return None


def _cell_alone(scratch: Inspector, session: str, key: str) -> str:
    """A session of one cell, with the store that it found."""
    scratch.recording(scratch.find(session))
    alone = scratch.send(Replay(session, key))
    entry = scratch.reader.recording(alone).cells[0].entry
    if entry.verdict == Verdict.INCOMPLETE:
        raise InspectorError(f"This cell cannot be a test, as it does not replay to its end. {entry.verdict_reason}")
    return alone


def _file_names(cells: Sequence[RecordedCell]) -> Iterator[str]:
    """They sort in the cells' order. A name from a recording is data, so only its plain characters are kept."""
    width = len(str(len(cells)))
    for number, cell in enumerate(cells, 1):
        stem = re.sub(r"[^A-Za-z0-9_]+", "-", Path(cell.entry.file or "").stem)[:60].strip("-") or "script"
        yield f"{stem}.js" if len(cells) == 1 else f"{number:0{width}}-{stem}.js"
