"""The store during a replay, with how far each value can be believed."""

import heapq
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from inspector.timeline.text import JsonText

_UNSEEN = "A cell that nobody waited for may have stored it."


@dataclass(frozen=True, slots=True)
class Stored:
    value: JsonText | None
    missing: bool = False  # an incomplete cell wrote it, or may have
    doubt: str | None = None
    unsure: bool = False  # a cell whose end nobody saw may have replaced it, or it rests on a reshaped result
    earlier_turn: bool = False


@dataclass(frozen=True, slots=True, order=True)
class Commit:
    at: int
    writes: Mapping[str, Stored] = field(compare=False)
    any_key: bool = field(default=False, compare=False)  # it may have written to keys that cannot be named
    unseen: bool = field(default=False, compare=False)  # it may or may not have happened


class ReplayedStore:
    def __init__(self, start: Mapping[str, Stored]) -> None:
        self.held = dict(start)
        self.absent = Stored(None)  # what can be said about a key that is not there
        self._coming: list[Commit] = []

    def expect(self, commit: Commit) -> None:
        heapq.heappush(self._coming, commit)

    def advance(self, at: int) -> None:
        while self._coming and self._coming[0].at < at:
            commit = heapq.heappop(self._coming)
            if commit.unseen:
                for name in commit.writes:
                    self.held[name] = replace(self.held.get(name, self.absent), unsure=True, doubt=_UNSEEN)
            else:
                self.held.update(commit.writes)
            if commit.any_key:
                unsure = replace(self.absent, unsure=True, doubt=_UNSEEN)
                self.absent = unsure if commit.unseen else Stored(None, missing=True)
