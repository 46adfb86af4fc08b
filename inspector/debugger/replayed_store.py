"""The store during a replay or a re-run, with how far each value can be believed."""

import heapq
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from inspector.timeline.records import Entry, Kind
from inspector.timeline.text import JsonText

_UNSEEN = "A cell that nobody waited for may have stored it."


@dataclass(frozen=True, slots=True)
class Stored:
    """The value of one key."""

    value: JsonText | None
    missing: bool = False  # an incomplete cell wrote it, or may have
    doubt: str | None = None
    unsure: bool = False  # a cell whose end nobody saw may have replaced it, or it rests on a reshaped result
    earlier_turn: bool = False


@dataclass(frozen=True, slots=True, order=True)
class Commit:
    """A cell's writes, and when they reach the store."""

    at: int
    writes: Mapping[str, Stored] = field(compare=False)
    any_key: bool = field(default=False, compare=False)  # it may have written to keys that cannot be named
    unseen: bool = field(default=False, compare=False)  # it may or may not have happened


def stored_by(write: Entry, texts: Mapping[int, str]) -> Stored:
    value = texts[write.body.id] if write.body else None
    return Stored(value, missing=value is None, doubt=write.doubt)


def known_values(held: Mapping[str, Stored]) -> dict[str, JsonText]:
    return {name: one.value for name, one in held.items() if one.value is not None}


class ReplayedStore:
    """The store as a run goes through a timeline. Cells can overlap, so each commit waits for its time."""

    def __init__(self, start: Mapping[str, Stored]) -> None:
        self.held = dict(start)
        self.absent = Stored(None)  # what can be said about a key that is not there
        self._coming: list[Commit] = []

    def expect(self, commit: Commit) -> None:
        heapq.heappush(self._coming, commit)

    def advance(self, at: int) -> None:
        """Applies the commits that come before a time."""
        while self._coming and self._coming[0].at < at:
            self._commit(heapq.heappop(self._coming))

    def apply(self, entry: Entry, texts: Mapping[int, str]) -> None:
        """Applies an entry from between the cells: a restart, a new turn, or an edit by the user."""
        if entry.kind == Kind.RESTART:
            self.held = {}
            self.absent = Stored(None)
            self._coming = []
        elif entry.kind == Kind.MESSAGE and entry.name != "assistant":
            self.held = {name: replace(held, earlier_turn=True) for name, held in self.held.items()}
        elif entry.kind == Kind.STORE_WRITE and entry.removed:
            self.held.pop(entry.name, None)
        elif entry.kind == Kind.STORE_WRITE:
            self.held[entry.name] = stored_by(entry, texts)

    def _commit(self, commit: Commit) -> None:
        if commit.unseen:
            for name in commit.writes:
                self.held[name] = replace(self.held.get(name, self.absent), unsure=True, doubt=_UNSEEN)
            if commit.any_key:
                self.absent = replace(self.absent, unsure=True, doubt=_UNSEEN)
        else:
            self.held.update(commit.writes)
            if commit.any_key:
                self.absent = Stored(None, missing=True)
