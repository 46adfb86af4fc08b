"""Prepares events for writing. This needs no transaction, so another writer need not wait for it."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any, NamedTuple, get_args

from inspector.database.bulk import encode_fields
from inspector.database.payloads import Texts
from inspector.database.writing.facts import TEXT_FIELDS, Fact, fact_of
from inspector.timeline.events import Answered, CallRecovered, ClockRead, Event, OutputAdded, Stamped, UnknownRecord
from inspector.timeline.values import Item

_TEXTS_OF = {kind: [name for name in kind.__slots__ if name in TEXT_FIELDS] for kind in get_args(Event)}
_VALUES_OF = {kind: attrgetter(*kind.__slots__, "__class__") for kind in get_args(Event)}  # always a tuple
_NEVER_SEARCHED = ("catalog", "changes", "cut")
_REPEATS_OUTPUT = ("result", "error", "fragments")  # of a recovered call


class Prepared(NamedTuple):
    """A batch of events with their facts and packed texts. It is good for one write."""

    events: Sequence[Stamped]
    facts: list[Fact]
    fields: list[dict[str, Any]]  # for the log, each text as its reference
    texts: Texts

    def after(self, count: int) -> "Prepared":
        return Prepared(self.events[count:], self.facts[count:], self.fields[count:], self.texts)

    def logged_fields(self, index: int) -> str:
        """One event's fields as the log holds them, once the texts have been looked up."""
        fields = self.fields[index]
        names = _TEXTS_OF[type(self.events[index].event)]
        return encode_fields(fields | {name: fields[name][0] for name in names if name in fields})

    def log_rows(self, source: int) -> list[tuple[object, ...]]:
        """The rows for the `events` table, once the texts have been stored."""
        rows: list[tuple[object, ...]] = []
        for (event, at, position, part), fields in zip(self.events, self.fields, strict=True):
            kind = type(event)
            for name in _TEXTS_OF[kind]:
                if name in fields:
                    fields[name] = fields[name][0]
            rows.append((source, position, part, at, kind.__name__, encode_fields(fields)))
        return rows


def prepare(batch: Sequence[Stamped]) -> Prepared:
    texts = Texts()
    prepared = Prepared(batch, [], [], texts)
    unanswered: dict[str, list[Item]] = {}  # each cell's output since its last answer
    for event, at, _, _ in batch:
        kind = type(event)
        values = zip(kind.__slots__, _VALUES_OF[kind](event), strict=False)
        fields = {name: value for name, value in values if value is not None}
        searched = kind not in (ClockRead, UnknownRecord)
        if type(event) is OutputAdded:
            unanswered.setdefault(event.cell, []).append(event.item)
            searched = event.medium == "text"
        elif type(event) is Answered:
            output = unanswered.pop(event.cell, [])
            searched = event.truncated  # or it only repeats that output
            if not searched:
                texts.add_answer(event.items, output)
        unsearched = _REPEATS_OUTPUT if kind is CallRecovered else _NEVER_SEARCHED
        for name in _TEXTS_OF[kind]:
            if name in fields:
                fields[name] = texts.add(fields[name], searched and name not in unsearched)
        prepared.fields.append(fields)
        prepared.facts.append(fact_of(event, at, texts.references))
    return prepared
