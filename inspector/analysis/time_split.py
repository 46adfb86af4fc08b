"""Where a run's time went: to the model, to tools, or to waiting for the user."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from inspector.timeline.records import Entry, Kind
from inspector.timeline.values import Decider

_WALL_TIME = re.compile(r"Wall time:? (\d{1,9}(?:\.\d+)?) seconds")
ASKING_TOOLS = ("request_user_input", "request_permissions")

Span = tuple[int, int]


class TimeSplit(NamedTuple):
    """In microseconds. The parts add up to the whole."""

    model: int
    tools: int  # while the model waited for a cell or a call
    waiting: int  # for the user's next prompt, answer or approval

    @property
    def total(self) -> int:
        return self.model + self.tools + self.waiting


def split_time(start: int, end: int, entries: Sequence[Entry]) -> TimeSplit:
    """Of one stretch in which the agent was at work. `entries` are its rows, and those under its cells."""
    asking = list(_asking(entries))
    waiting = _covered(asking, start, end)
    blocked = _covered([*asking, *_using_tools(entries)], start, end)
    return TimeSplit(end - start - blocked, blocked - waiting, waiting)


def _using_tools(entries: Sequence[Entry]) -> Iterator[Span]:
    """A cell that has yielded runs on while the model thinks, so only the time up to each answer counts."""
    first_answers: dict[int | None, int] = {}
    for entry in entries:
        if entry.kind != Kind.ANSWER:
            continue
        first_answers.setdefault(entry.cell, entry.at)
        wall_time = _WALL_TIME.search(entry.header or "") if entry.name == "wait" else None
        if wall_time:
            yield entry.at - round(float(wall_time[1]) * 1e6), entry.at
    for entry in entries:
        if entry.kind == Kind.CELL:
            yield entry.at, first_answers.get(entry.id) or entry.ended_at or entry.at
        elif entry.kind == Kind.CALL and entry.direct:
            yield entry.at, entry.ended_at or entry.at


def _asking(entries: Sequence[Entry]) -> Iterator[Span]:
    calls = {entry.key: entry for entry in entries if entry.kind == Kind.CALL}
    for entry in entries:
        if entry.kind == Kind.CALL and entry.name in ASKING_TOOLS:
            yield entry.at, entry.ended_at or entry.at
        elif entry.kind == Kind.DECISION and entry.decided_by == Decider.APPROVAL and entry.call_key in calls:
            yield calls[entry.call_key].at, entry.at


def _covered(spans: Iterable[Span], start: int, end: int) -> int:
    """How much of the time from `start` to `end` lies in at least one span."""
    covered = 0
    reached = start
    for span_start, span_end in sorted(spans):
        begins = max(span_start, reached)
        ends = min(span_end, end)
        if ends > begins:
            covered += ends - begins
            reached = ends
    return covered
