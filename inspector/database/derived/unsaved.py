"""Lays what a rebuild found over a session's entries in memory, for a database that cannot be written."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import Any

from inspector.database.writing.facts import TEXT_FIELDS, Fact, fact_of
from inspector.timeline.events import CallRecovered, Stamped, StoreRead, StoreWritten
from inspector.timeline.records import Entry, Kind, Payload
from inspector.timeline.text import byte_size
from inspector.timeline.values import Evidence

_FIRST_ID = 1 << 52  # past any in the database
_PAYLOADS = ("body", "result", "error")
_ATTRIBUTES = ("name", "status", "label", "site", "ended_at", *_PAYLOADS)


def with_unsaved(entries: list[Entry], texts: dict[int, str], events: Sequence[Stamped]) -> list[Entry]:
    """The entries with the recovered results, and the store's reads and writes. Their texts are added to `texts`."""
    ids = count(_FIRST_ID)
    by_key = {(entry.kind, entry.key): entry for entry in entries}
    for event, at, _, _ in events:
        if not isinstance(event, CallRecovered | StoreRead | StoreWritten):
            continue
        references = {}
        for text in filter(None, (getattr(event, name, None) for name in TEXT_FIELDS)):
            references[text] = [next(ids), byte_size(text)]
            texts[references[text][0]] = text
        fact = fact_of(event, at, references)
        known = by_key.get((fact.kind, fact.key))
        cell = by_key[Kind.CELL, fact.cell or ""]
        by_key[fact.kind, fact.key] = _with_fact(known or _blank(next(ids), fact, cell, at), fact, is_new=not known)
    return sorted(by_key.values(), key=lambda entry: entry.order)


def _blank(entry_id: int, fact: Fact, cell: Entry, at: int) -> Entry:
    evidence = Evidence.INFERRED if fact.recovered else Evidence.REBUILT
    return Entry(
        entry_id, fact.kind, fact.key, cell.id, at, None, "", None, "", None, None, None, None, evidence, 0, {}
    )


def _with_fact(entry: Entry, fact: Fact, is_new: bool) -> Entry:
    entry = entry.as_recorded() or entry
    before = {**entry.details, **{name: getattr(entry, name) for name in _ATTRIBUTES}}
    fields: dict[str, Any] = before | fact.fields
    if fact.recovered:
        fields["unrecovered"] = {} if is_new else before
        fields["partial"] = ["body"] * (entry.body_is_partial and "body" not in fact.fields)
        fields["partial"] += ["result"] * bool(fact.partial and (fields["result"] or fields["error"]))
    attributes = {name: fields.pop(name) for name in _ATTRIBUTES}
    for name in _PAYLOADS:
        attributes[name] = attributes[name] and Payload(*attributes[name])
    attributes["label"] = attributes["label"] or ""
    return replace(entry, **attributes, details={name: value for name, value in fields.items() if value is not None})
