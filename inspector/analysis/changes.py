"""The files that a session's patches changed. Edits made by shell commands are not covered."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from inspector.analysis.patches import FileAction, file_patches
from inspector.timeline.json_text import parse_json
from inspector.timeline.other_systems import path_key
from inspector.timeline.recording import RecordedCell, Recording
from inspector.timeline.records import Entry, Kind
from inspector.timeline.values import Evidence, Outcome, Status

NOT_COVERED = "Edits made by shell commands are not covered."

PATCH_TOOL = "apply_patch"
_CATCHES = re.compile(r"\bcatch\s*[({]|\ballSettled\b")
_APPLIED_PROSE = re.compile(r"Success\. Updated the following files")


@dataclass(frozen=True, slots=True)
class FileEdit:
    """What one patch did to one file. The ids are those of entries."""

    cell: int | None  # None if the model made the call directly, or no cell is known to have made it
    call: int
    diff: str
    added: int
    removed: int
    evidence: Evidence  # for its having applied
    action: FileAction = FileAction.UPDATE
    moved_to: str | None = None
    removed_is_known: bool = True


@dataclass(frozen=True, slots=True)
class FileChange:
    """One file, with its edits in order and their lines summed."""

    path: str
    added: int
    removed: int
    edits: list[FileEdit]

    @property
    def cells(self) -> list[int]:
        return list(dict.fromkeys(edit.cell for edit in self.edits if edit.cell))

    @property
    def moved_to(self) -> str | None:
        return self.edits[-1].moved_to

    @property
    def status(self) -> str:
        """What became of it: added, modified, deleted or moved."""
        if self.edits[-1].action == FileAction.DELETE:
            return "deleted"
        if self.moved_to:
            return "moved"
        return "added" if self.edits[0].action == FileAction.ADD else "modified"


def changes_of(recording: Recording) -> list[FileChange]:
    """In the order in which the files were first changed. Only patches that applied count."""
    paths: dict[str, str] = {}
    edits: dict[str, list[FileEdit]] = {}
    cwd = ""
    for call, cell in sorted(_applied_patches(recording), key=lambda pair: pair[0].order):
        if cell and cell.entry.cwd:
            cwd = cell.entry.cwd
        described = call.changes or call.body
        arguments = parse_json(recording.texts[described.id]) if described else None
        for patch in file_patches(arguments):
            file = path_key(patch.path, cwd)  # one patch may name it in full, another not
            paths.setdefault(file, patch.path)
            edit = FileEdit(
                cell=call.cell,
                call=call.id,
                diff=patch.diff,
                added=patch.added,
                removed=patch.removed,
                evidence=call.evidence,
                action=patch.action,
                moved_to=patch.moved_to,
                removed_is_known=patch.removed_is_known,
            )
            edits.setdefault(file, []).append(edit)
    return [_change(paths[file], file_edits) for file, file_edits in edits.items()]


def within(changes: Iterable[FileChange], cell_ids: Collection[int]) -> list[FileChange]:
    """Only the edits of these cells. An edit with no cell goes by its call's id, as in `Turn.members`."""
    wanted = set(cell_ids)
    narrowed = []
    for change in changes:
        edits = [edit for edit in change.edits if (edit.cell or edit.call) in wanted]
        if edits:
            narrowed.append(_change(change.path, edits))
    return narrowed


def _change(path: str, edits: list[FileEdit]) -> FileChange:
    return FileChange(path, sum(edit.added for edit in edits), sum(edit.removed for edit in edits), edits)


def _applied_patches(recording: Recording) -> Iterator[tuple[Entry, RecordedCell | None]]:
    outside = [call for call in recording.of(Kind.CALL) if call.name == PATCH_TOOL]
    inside = [(call, cell) for cell in recording.cells for call in cell.calls if call.name == PATCH_TOOL]
    # A source that records patches at all records each one that applied.
    has_records = any(call.evidence == Evidence.RECORDED for call, _ in inside)
    has_records = has_records or any(not call.direct for call in outside)
    for call in outside:
        if _resolved(call, recording):
            yield call, None
    for call, cell in inside:
        if call.evidence == Evidence.RECORDED:
            applied = _resolved(call, recording)
        else:
            applied = not has_records and _must_have_applied(call, cell)
        if applied:
            yield call, cell


def _resolved(call: Entry, recording: Recording) -> bool:
    """A script gets an object from a patch that applied, and the model gets prose either way."""
    if call.status != Outcome.RESOLVED or call.failure:
        return False
    result = parse_json(recording.texts[call.result.id]) if call.result else None
    return not isinstance(result, str) or bool(_APPLIED_PROSE.search(result))


def _must_have_applied(call: Entry, cell: RecordedCell) -> bool:
    """A patch that does not apply throws, which fails its cell unless the script catches that."""
    if call.failure or call.error:
        return False
    if call.result:
        return True
    return cell.entry.status == Status.COMPLETED and not call.conditional and not _CATCHES.search(cell.source)
