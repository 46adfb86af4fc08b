"""Makes the timeline's lines from entries in the database and from the digest."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from inspector.analysis.commands import ShellCommand
from inspector.analysis.polling import folded
from inspector.timeline.records import Entry, Kind, total_details
from inspector.ui.context import WindowContext
from inspector.ui.timeline.grouping import Grouping
from inspector.ui.timeline.lines import TimelineLine, call_line, cell_line, heading_line, plain_line, poll_line

_TOTALS = ("tokens", "returned", "received", "unanswered")


class LineSource:
    """It is good for one outline and one digest."""

    def __init__(self, context: WindowContext, grouping: Grouping) -> None:
        self._reader = context.reader
        self._digest = context.digest
        self._grouping = grouping

    def child(self, entry: Entry) -> TimelineLine:
        if entry.kind == Kind.CALL:
            return call_line(entry, self._digest.command_of(entry.id))
        return plain_line(entry)

    def tops(self, tops: Sequence[int]) -> list[TimelineLine | None]:
        """With one query. An entry that has been deleted meanwhile gives None."""
        wanted = set(tops)
        for top in tops:
            wanted.update(self._grouping.polls.get(top, ()))
            wanted.update(call for command in self._grouping.commands.get(top, ()) for call in command.calls[-1:])
            wanted.add(self._grouping.prompts.get(top, top))
        entries = {entry.id: entry for entry in self._reader.entries_by_id(list(wanted))}
        return [self._top(top, entries) for top in tops]

    def _top(self, top: int, entries: Mapping[int, Entry]) -> TimelineLine | None:
        polls = [entries[poll] for poll in self._grouping.polls.get(top, ()) if poll in entries]
        if top < 0:
            has_cells = any(poll.kind == Kind.CELL for poll in polls)
            return poll_line(folded(polls), self._ended_by.get(polls[-1].id)) if has_cells else None
        entry = entries.get(top)
        if not entry:
            return None
        if top in self._grouping.turns:
            prompt = entries.get(self._grouping.prompts.get(top, 0))
            return heading_line(entry, prompt, self._digest.turn_of(entry), self._failed.get(top, []))
        commands = self._grouping.commands.get(top, [])
        if polls:
            entry = _with_totals(entry, polls, commands)
        if entry.kind != Kind.CELL:
            return self.child(entry)
        if not commands and (entry.poll or top in self._grouping.head_of):
            return poll_line(entry, self._ended_by.get(top))
        last_calls = (entries.get(command.calls[-1]) for command in commands)
        recovered = {call.id for call in last_calls if call and {"", "exit_code"} & set(call.recovered)}
        return cell_line(entry, commands, top in self._patching_cells, recovered)

    @cached_property
    def _commands(self) -> list[ShellCommand]:
        return self._grouping.digest.commands if self._grouping.digest else []

    @cached_property
    def _ended_by(self) -> dict[int, ShellCommand]:
        """Each polled command, by its last cell."""
        return {command.cells[-1]: command for command in self._commands if command.polls and command.cells}

    @cached_property
    def _failed(self) -> dict[int | None, list[ShellCommand]]:
        """By turn."""
        failed: dict[int | None, list[ShellCommand]] = {}
        for command in self._commands:
            if command.has_failed:
                failed.setdefault(self._grouping.turn_of.get(command.cell or command.call), []).append(command)
        return failed

    @cached_property
    def _patching_cells(self) -> set[int]:
        return self._grouping.digest.patching_cells() if self._grouping.digest else set()


def _with_totals(head: Entry, polls: Sequence[Entry], commands: Sequence[ShellCommand]) -> Entry:
    """It lasts until its last poll, and costs what they all cost."""
    parts = [head, *(poll for poll in polls if poll.kind in (Kind.CELL, Kind.CALL))]
    totals = total_details(parts)
    ends = [part.ended_at for part in parts if part.ended_at is not None]
    ends += [command.started_at + command.duration for command in commands if command.started_at and command.duration]
    whole = head.with_details(**{key: totals[key] for key in _TOTALS if key in totals})
    return replace(whole, ended_at=max(ends, default=None))
