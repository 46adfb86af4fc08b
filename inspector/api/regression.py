"""Runs scripts against a recording, and records a test again."""

import re
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from inspector.api import types
from inspector.api.inspector import Inspector
from inspector.api.script_run import Run
from inspector.config.scratch import ScratchFolder
from inspector.errors import InspectorError
from inspector.script.dialects.description import require_runnable
from inspector.timeline.events import now
from inspector.timeline.recording import Recording
from inspector.timeline.records import Kind, SessionInfo, new_session_id
from inspector.timeline.text import JsonText, count, well_formed
from inspector.timeline.values import Approval, Origin, Status
from inspector.workbench.control import Control
from inspector.workbench.features.regression import run_against
from inspector.workbench.live.arguments import NamedScript, starting_store
from inspector.workbench.workbench import Workbench

RECORDING_NAME = "recording.inspector"

_PLACEHOLDER = re.compile(r"MASKED_\d")


class Baseline(NamedTuple):
    """The recording that scripts are run against."""

    recording: Recording
    session: str | None  # if it is in the database
    file: Path | None

    @property
    def edits(self) -> list[dict[str, JsonText | None]]:
        """For each cell, what was put in the store from outside just before it, or with None taken out."""
        edits: list[dict[str, JsonText | None]] = [{}]
        for entry in self.recording.top_level:
            if entry.kind == Kind.CELL:
                edits.append({})
            elif entry.kind == Kind.STORE_WRITE:
                edits[-1][entry.name] = self.recording.texts[entry.body.id] if entry.body else None
        return edits[:-1]

    @property
    def supplied_keys(self) -> set[str]:
        return {name for edit in self.edits for name, value in edit.items() if value is not None}


def find_baseline(inspector: Inspector, name: str) -> Baseline:
    """A file is read apart from the database, where the same session may have grown since."""
    path = Path(name)
    if (path / RECORDING_NAME).is_file():
        path /= RECORDING_NAME
    if not (path.exists() or path.suffix or len(path.parts) > 1):
        session = inspector.find(name)
        return Baseline(inspector.recording(session), session.id, None)
    with scratch_inspector() as scratch:
        return Baseline(scratch.recording(scratch.find(import_one(scratch, path))), None, path)


def check_against(
    inspector: Inspector,
    scripts: Sequence[NamedScript],
    against: str,
    arguments: Mapping[str, object],
    title: str,
    timeout: float | None,
    warn: Callable[[str], None],
) -> Callable[[Control], Awaitable[types.Session]]:
    """Checks what it is given, and returns the work that runs the scripts into a new session."""
    baseline = find_baseline(inspector, against)
    _check_cells(baseline, scripts, warn)
    store = starting_store(scripts, arguments, warn, baseline.supplied_keys)

    async def work(workbench: Control) -> types.Session:
        assert isinstance(workbench, Workbench)
        name = well_formed(f"Test of {title}")
        info = SessionInfo(new_session_id(), Origin.REPLAY, now(), name, parent=baseline.session)
        sources = [script.source for script in scripts]
        diffs = await run_against(workbench.owner, info, baseline.recording, sources, store, timeout)
        session = inspector.show(info.id)
        for cell, diff in zip(session["cells"], diffs, strict=True):
            cell["replay_diff"] = diff
        return session

    return work


def record_again(
    inspector: Inspector, run: Run, start: Callable[[], types.Session], against: str, arguments: Mapping[str, object]
) -> types.Session:
    """`start` carries the run out: in the recording's dialect, and with its arguments under the new ones."""
    baseline = find_baseline(inspector, against)
    if not baseline.file or baseline.file.suffix != Path(RECORDING_NAME).suffix:
        raise InspectorError(f"Only a file such as {RECORDING_NAME} can be recorded again. Save a test to get one.")
    edits = baseline.edits or [{}]
    given = starting_store(run.scripts, arguments, run.warn, baseline.supplied_keys)
    for edit in edits[: len(run.scripts)]:
        edit.update({name: given[name] for name in edit.keys() & given.keys()})
        for name, value in edit.items():
            if name not in given and _PLACEHOLDER.search(value or ""):
                raise InspectorError(f"{name} is masked in {baseline.file}. Pass it with --arg {name}=VALUE.")
    edits[0] |= given
    run.edits = edits
    if baseline.recording.cells:
        run.dialect = baseline.recording.cells[0].entry.dialect
    session = start()
    reason = _reason_to_keep(baseline, session)
    if reason:
        raise InspectorError(f"{baseline.file} was left as it is, because {reason}")
    masked = inspector.export(session["id"], baseline.file)["secrets_masked"] or 0
    run.warn(f"Recorded {baseline.file} again, with {count(masked, 'secret')} masked.")
    return session


def _check_cells(baseline: Baseline, scripts: Sequence[NamedScript], warn: Callable[[str], None]) -> None:
    cells = baseline.recording.cells
    numbers = f"The recording has {count(len(cells), 'cell')}, for {count(len(scripts), 'script')}"
    if len(scripts) > len(cells):
        raise InspectorError(f"{numbers}. Give one script for each cell, or record again with --update.")
    if len(scripts) < len(cells):
        warn(f"{numbers}, so the later cells are not checked.")
    for cell in cells[: len(scripts)]:
        require_runnable(cell.entry.dialect)


def _reason_to_keep(baseline: Baseline, session: types.Session) -> str | None:
    """Why a new run should not replace the recording."""
    before = [cell.entry.status for cell in baseline.recording.cells]
    for number, cell in enumerate(session["cells"], 1):
        for call in cell["calls"]:
            for decision in call["decisions"]:
                if decision["decision"] == Approval.DECLINED:
                    return f"{call['tool']} was not called: {decision['reason']}"
        if cell["status"] not in (Status.COMPLETED, *before[number - 1 : number]):
            return f"cell {number} did not complete: {cell['error'] or cell['status']}"
    return None


@contextmanager
def scratch_inspector() -> Iterator[Inspector]:
    folder = ScratchFolder("test")
    try:
        with Inspector(folder.name, warn=lambda message: None) as scratch:
            yield scratch
    finally:
        folder.cleanup()


def import_one(scratch: Inspector, path: Path) -> str:
    imported = scratch.import_(path)
    if imported.get("errors"):
        raise InspectorError(imported["errors"][0])
    if len(imported["sessions"]) != 1:
        raise InspectorError(f"{path} holds {count(len(imported['sessions']), 'session')}. Name the file of one.")
    return imported["sessions"][0]
