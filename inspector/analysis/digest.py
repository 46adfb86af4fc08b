"""What a run did, as plain data: its turns, commands, changed files, context and time."""

from dataclasses import dataclass

from inspector.analysis.changes import PATCH_TOOL, FileChange, changes_of
from inspector.analysis.commands import ShellCommand, commands_of
from inspector.analysis.time_split import ASKING_TOOLS
from inspector.analysis.turns import ContextPoint, TimeSplit, Turn, context_of, time_of, turns_of
from inspector.timeline.recording import Recording
from inspector.timeline.tool_names import COMMAND_TOOLS

DIGESTED_TOOLS = (*COMMAND_TOOLS, PATCH_TOOL, *ASKING_TOOLS)
"""A digest reads the calls of no other tool."""


@dataclass(frozen=True, slots=True)
class Digest:
    """All that is worked out about one session's course."""

    revision: int  # of the session
    turns: list[Turn]
    commands: list[ShellCommand]
    changes: list[FileChange]
    context: list[ContextPoint]
    time: TimeSplit | None  # None if the session has no turns, or no times

    def patching_cells(self) -> set[int]:
        """The ids of the cells with a patch that is known to have applied."""
        return {cell for change in self.changes for cell in change.cells}


def digest_of(recording: Recording, revision: int = 0) -> Digest:
    commands = commands_of(recording)
    changes = changes_of(recording)
    children = [child for cell in recording.cells for child in cell.children]
    turns = turns_of(recording.top_level + children, commands, changes)
    return Digest(revision, turns, commands, changes, context_of(recording.top_level), time_of(turns))
