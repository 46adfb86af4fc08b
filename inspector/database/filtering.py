"""Applies a filter to a session's timeline."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

from inspector.database.bulk import chunks
from inspector.database.reader import Reader, TopRow
from inspector.timeline.filters import Filter, Texts
from inspector.timeline.records import Entry, Kind

Matches: TypeAlias = dict[int, list[int]]
"""The top-level entries to show, each with the children to show under it."""

_PAGE = 500


def filter_timeline(
    reader: Reader, session: str, outline: Sequence[TopRow], wanted: Filter, abandoned: Callable[[], bool]
) -> Matches:
    """It works a page at a time, so that memory stays flat and a newer filter need not wait for this one."""
    matches: Matches = {}
    for rows in chunks(outline, _PAGE):
        for top in reader.entries_by_id([row.id for row in rows]):
            texts = _texts_of(reader, [top])
            if wanted.matches(top, texts):
                matches[top.id] = []
            # What rules a cell out rules its text and store rows out too. A call answers for itself.
            only_calls = wanted.excludes(top, texts)
            for children in _pages_of_children(reader, session, top):
                if abandoned():
                    return {}
                if only_calls:
                    children = [child for child in children if child.kind == Kind.CALL]
                texts = _texts_of(reader, children)
                found = [child.id for child in children if wanted.matches(child, texts)]
                if found:
                    matches.setdefault(top.id, []).extend(found)
    return matches


def _pages_of_children(reader: Reader, session: str, cell: Entry) -> Iterator[list[Entry]]:
    last = None
    for _ in range(0, cell.child_count, _PAGE):
        skipped = 1 if last else 0
        children = reader.children(session, cell.id, skipped, _PAGE, last)
        if children:
            last = children[-1].order
        yield children


def _texts_of(reader: Reader, entries: list[Entry]) -> Texts:
    """A function that gives an entry's texts. It fetches those of all the entries at its first call."""
    loaded: dict[int, str] | None = None

    def texts(entry: Entry) -> list[str]:
        nonlocal loaded
        if loaded is None:
            loaded = reader.texts(payload for one in entries for payload in (one.body, one.result, one.error))
        return [loaded.get(payload.id, "") for payload in (entry.body, entry.result, entry.error) if payload]

    return texts
