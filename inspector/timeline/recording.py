"""A whole session in memory, as replay and the commands need it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from inspector.timeline.answers import Answer
from inspector.timeline.connections import with_connections
from inspector.timeline.records import Entry, Kind, Payload
from inspector.timeline.text import JsonText
from inspector.timeline.values import COMMITTING, Dialect, Evidence, Item, Status, load_items


@dataclass(frozen=True, slots=True)
class RecordedCell:
    entry: Entry
    children: list[Entry]
    texts: Mapping[int, str]

    def text(self, payload: Payload | None) -> str | None:
        return self.texts[payload.id] if payload else None

    def of(self, kind: Kind) -> list[Entry]:
        """Its recorded entries of one kind. Those that a replay rebuilt are no evidence."""
        return [child for child in self.children if child.kind == kind and child.evidence != Evidence.REBUILT]

    def as_recorded(self) -> "RecordedCell":
        """The cell without what recovery added to its calls."""
        children = (child.as_recorded() for child in self.children)
        return RecordedCell(self.entry, [child for child in children if child], self.texts)

    @property
    def source(self) -> str:
        return self.text(self.entry.body) or ""

    @property
    def error(self) -> str | None:
        return self.text(self.entry.error)

    @property
    def ran_here(self) -> bool:
        """Our runtime ran it, so its store, clock, timers and every output are on record."""
        return self.entry.ran_here

    @property
    def from_rollout(self) -> bool:
        """All that tells of its calls is its script and some records, which name no cell."""
        return self.entry.from_rollout

    @property
    def from_pi(self) -> bool:
        """pi ran it: in QuickJS, with its outputs joined into one text, and with its store on record."""
        return self.entry.dialect == Dialect.PI and not self.ran_here

    @property
    def gaps(self) -> list[Entry]:
        """The marks that say that some of its events could not be written."""
        return [child for child in self.children if child.is_gap]

    @property
    def calls(self) -> list[Entry]:
        return sorted(self.of(Kind.CALL), key=lambda call: float("inf") if call.sequence is None else call.sequence)

    @property
    def answers(self) -> list[Entry]:
        return [answer for answer in self.of(Kind.ANSWER) if not answer.stray]

    def answer(self, entry: Entry) -> Answer:
        return answer_of(entry, self.text(entry.body) or "[]")

    @property
    def received(self) -> list[Item]:
        """What the model got from `exec` and all its waits, without headers and the error."""
        return [item for entry in self.answers for item in self.answer(entry).output]

    @property
    def notifications(self) -> list[str]:
        return [self.text(entry.body) or "" for entry in self.of(Kind.NOTIFICATION)]

    @property
    def store_writes(self) -> dict[str, JsonText] | None:
        """As committed, or nothing where the recording cannot tell."""
        if not (self.ran_here or self.from_pi):
            return None
        writes = self.of(Kind.STORE_WRITE) if self.entry.status in COMMITTING else []
        return {write.name: self.texts[write.body.id] for write in writes if write.body}


def answer_of(entry: Entry, items: JsonText) -> Answer:
    return Answer(Status(entry.status or Status.ABORTED), entry.header, list(_items(items)))


@lru_cache(maxsize=2)  # a replay reads a cell's answer again after each of its runs
def _items(text: JsonText) -> tuple[Item, ...]:
    return tuple(load_items(text))


class Tokens(NamedTuple):
    responses: int
    input_tokens: int
    cached_tokens: int  # part of the input
    output_tokens: int


@dataclass(frozen=True, slots=True)
class Recording:
    top_level: list[Entry]
    cells: list[RecordedCell]
    texts: Mapping[int, str]

    def of(self, kind: Kind) -> list[Entry]:
        return [entry for entry in self.top_level if entry.kind == kind]

    @property
    def gaps(self) -> list[Entry]:
        return [entry for entry in self.top_level if entry.is_gap]

    @property
    def cell_numbers(self) -> dict[int, int]:
        """Each cell's number in the timeline, by its id."""
        return {cell.entry.id: number for number, cell in enumerate(self.cells, 1)}

    @property
    def problems(self) -> list[Entry]:
        return [entry for entry in self.top_level if entry.is_problem]

    @property
    def tokens(self) -> Tokens | None:
        responses = self.of(Kind.USAGE)
        sums = (sum(response.details[name] for response in responses) for name in Tokens._fields[1:])
        return Tokens(len(responses), *sums) if responses else None

    @property
    def unknown_records(self) -> dict[str, int]:
        """How many there are of each type."""
        return dict(Counter(entry.name for entry in self.of(Kind.OTHER)))


def payloads_of(entries: Iterable[Entry]) -> Iterable[Payload | None]:
    for entry in entries:
        yield from (entry.body, entry.result, entry.error, entry.catalog, entry.fragments, entry.changes)
        recorded = entry.as_recorded()
        if recorded and recorded is not entry:
            yield from (recorded.body, recorded.result, recorded.error)


def assemble(entries: list[Entry], texts: Mapping[int, str]) -> Recording:
    under: defaultdict[int | None, list[Entry]] = defaultdict(list)
    for entry in with_connections(entries):
        under[entry.cell].append(entry)
    cells = [RecordedCell(entry, under[entry.id], texts) for entry in under[None] if entry.kind == Kind.CELL]
    return Recording(under[None], cells, texts)
