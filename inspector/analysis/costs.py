"""What the model's responses cost, and what each was spent on."""

from collections import defaultdict
from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from inspector.timeline.recording import RecordedCell, Recording
from inspector.timeline.records import Entry, Kind, entry_key
from inspector.timeline.text import format_tokens
from inspector.timeline.tool_names import COMMAND_TOOLS

LEAST_POLLS = 5
"""So many polls in a row are a finding, and so many in all make polling one of a session's problems."""


class Cost(NamedTuple):
    """Tokens, by how they are priced."""

    cached: int = 0  # input that was read from the cache
    fresh: int = 0  # all other input
    output: int = 0

    @property
    def total(self) -> int:
        return self.cached + self.fresh + self.output

    def describe(self) -> str:
        cached, fresh, output = map(format_tokens, self)
        return f"{cached} cached, {fresh} fresh and {output} output tokens"


def add_costs(costs: Iterable[Cost]) -> Cost:
    return Cost(*map(sum, zip(*costs, strict=True)))


class TokenUse(StrEnum):
    """What a response did."""

    POLLING = "polling"  # nothing but wait for a cell, or ask a process for more output
    COMMANDS = "commands"
    PATCHES = "patches"
    OTHER_TOOLS = "other-tools"  # scripts that call no tool included
    MESSAGES = "messages"  # it called nothing

    @property
    def label(self) -> str:
        return self.replace("-", " ").capitalize()


class Response(NamedTuple):
    """One response of the model."""

    at: int | None  # None if the source has no times
    cost: Cost
    use: TokenUse
    made: list[Entry]  # the cells that it wrote or waited for, or else its calls or its message


class Costs:
    """A session's responses, and each cell's and direct call's share of them."""

    def __init__(self, recording: Recording) -> None:
        self.responses: list[Response] = []
        self._shares: defaultdict[int, list[Cost]] = defaultdict(list)
        self._cells = {cell.entry.id: cell for cell in recording.cells}
        by_key = {entry_key(entry.kind, entry.key): entry for entry in recording.top_level}
        for usage in recording.of(Kind.USAGE):
            self._add(usage, [by_key[key] for key in usage.made if key in by_key])

    def of(self, entry_ids: Iterable[int]) -> Cost | None:
        """What these rows cost together, with their waits. None if no cost is on record."""
        shares = [share for entry_id in set(entry_ids) for share in self._shares.get(entry_id, ())]
        return add_costs(shares) if shares else None

    @property
    def polls(self) -> list[Response]:
        return [response for response in self.responses if response.use == TokenUse.POLLING]

    def _add(self, usage: Entry, made: list[Entry]) -> None:
        cached = min(usage.cached_tokens, usage.input_tokens)
        cost = Cost(cached, usage.input_tokens - cached, usage.output_tokens)
        work = [use for use in map(self._use, made) if use != TokenUse.POLLING]
        without_work = TokenUse.POLLING if made else TokenUse.MESSAGES
        use = work[0] if work else without_work
        self.responses.append(Response(None if usage.undated else usage.at, cost, use, made))
        for place, entry in enumerate(made):
            self._shares[entry.id].append(Cost(*((tokens + place) // len(made) for tokens in cost)))

    def _use(self, entry: Entry) -> TokenUse:
        if entry.kind == Kind.CALL:
            return _use_of_calls([entry])
        if entry.kind != Kind.CELL:
            return TokenUse.MESSAGES
        if entry.id in self._shares:  # an earlier response wrote the cell, so this one waits for it
            return TokenUse.POLLING
        return _use_of_calls(self._cells[entry.id].calls)


def only_polls(cell: RecordedCell) -> bool:
    return _use_of_calls(cell.calls) == TokenUse.POLLING


def _use_of_calls(calls: list[Entry]) -> TokenUse:
    tools = {call.name for call in calls if call.poll is None}
    if calls and not tools:
        return TokenUse.POLLING
    if "apply_patch" in tools:
        return TokenUse.PATCHES
    if tools & COMMAND_TOOLS:
        return TokenUse.COMMANDS
    return TokenUse.OTHER_TOOLS
