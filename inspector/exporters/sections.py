"""The report's timeline in sections: one for each turn, with each poll under the cell that started its command."""

from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass, field

from inspector.analysis.changes import FileChange, within
from inspector.analysis.digest import Digest
from inspector.analysis.outcomes import commands_by_cell
from inspector.analysis.turns import Turn
from inspector.timeline.recording import Recording
from inspector.timeline.records import Entry, Kind
from inspector.timeline.rows import without_opening_restarts
from inspector.timeline.values import Notice, Status

_UNLISTED = (Kind.USAGE, Kind.OTHER, Kind.TURN, Kind.CONNECTION)
_ENDINGS = (Notice.INTERRUPT, Notice.ERROR, Notice.REVERT)


@dataclass(slots=True)
class ReportSection:
    """One turn, or the rows that belong to none."""

    turn: Turn | None
    rows: list[Entry] = field(default_factory=list)  # without its prompt, answer, endings and polls
    endings: list[Entry] = field(default_factory=list)  # the notices of why it stopped
    polls: dict[int, list[Entry]] = field(default_factory=lambda: defaultdict(list))  # by the cell that they follow
    changes: list[FileChange] = field(default_factory=list)


def sections_of(recording: Recording, digest: Digest, notable: Container[int]) -> list[ReportSection]:
    """A poll among the `notable` cells keeps its own row."""
    by_member = {}
    for turn in digest.turns:
        section = ReportSection(turn, changes=within(digest.changes, turn.members))
        by_member.update(dict.fromkeys(turn.members, section))
    commands = commands_by_cell(digest.commands)
    outside = ReportSection(None)
    for entry in without_opening_restarts(recording.top_level):
        section = by_member.get(entry.id, outside)
        if entry.kind in _UNLISTED or _is_prompt_or_answer(entry, section.turn):
            continue
        starters = {command.cell for command in commands.get(entry.id, ())}
        starter = starters.pop() if len(starters) == 1 else None
        is_plain_poll = entry.poll is not None and entry.status == Status.COMPLETED and entry.id not in notable
        if is_plain_poll and starter and starter != entry.id and by_member.get(starter, outside) is section:
            section.polls[starter].append(entry)
        elif section.turn and entry.kind == Kind.NOTICE and entry.name in _ENDINGS:
            section.endings.append(entry)
        else:
            section.rows.append(entry)
    turns = [by_member[turn.members[0]] for turn in digest.turns]
    return [outside, *turns] if outside.rows else turns


def _is_prompt_or_answer(entry: Entry, turn: Turn | None) -> bool:
    return turn is not None and (entry is turn.prompt or entry is turn.answer)
