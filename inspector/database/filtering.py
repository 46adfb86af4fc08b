"""Applies a filter to a session's timeline."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from inspector.database.reader import Reader, TopRow
from inspector.timeline.filters import Filter, Texts
from inspector.timeline.records import Entry, Kind

Matches: TypeAlias = dict[int, list[int]]
"""The top-level entries to show, each with the children to show under it."""

_PAGE = 500


def filter_timeline(
    reader: Reader, session: str, outline: Sequence[TopRow], wanted: Filter, abandoned: Callable[[], bool]
) -> Matches:
    """A page at a time, so that memory stays flat and a newer filter need not wait for this one."""
    matches: Matches = {}
    for start in range(0, len(outline), _PAGE):
        tops = reader.entries_by_id([top.id for top in outline[start : start + _PAGE]])
        for top in tops:
            texts = _texts_of(reader, [top])
            if wanted.matches(top, texts):
                matches[top.id] = []
            # What rules a cell out rules its text and store rows out too. A call answers for itself.
            only_calls = wanted.excludes(top, texts)
            last = None
            for _ in range(0, top.child_count, _PAGE):
                if abandoned():
                    return {}
                children = reader.children(session, top.id, int(bool(last)), _PAGE, last)
                last = children[-1].order if children else last
                children = [child for child in children if child.kind == Kind.CALL or not only_calls]
                texts = _texts_of(reader, children)
                if found := [child.id for child in children if wanted.matches(child, texts)]:
                    matches.setdefault(top.id, []).extend(found)
    return matches


def _texts_of(reader: Reader, entries: list[Entry]) -> Texts:
    """Fetches them all at the first request."""
    loaded: list[dict[int, str]] = []

    def texts(entry: Entry) -> list[str]:
        if not loaded:
            loaded.append(reader.texts(payload for one in entries for payload in (one.body, one.result, one.error)))
        return [loaded[0].get(payload.id, "") for payload in (entry.body, entry.result, entry.error) if payload]

    return texts
