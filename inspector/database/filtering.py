"""Applies a filter to a session's timeline."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import TypeAlias

from inspector.database.reader import Reader, TopRow
from inspector.timeline.filters import Filter, Texts
from inspector.timeline.records import Entry, Kind

Matches: TypeAlias = dict[int, list[int]]
"""The top-level entries to show, each with the children to show under it."""

_PAGE = 500  # rows


def filter_timeline(
    reader: Reader,
    session: str,
    outline: Sequence[TopRow],
    wanted: Filter,
    abandoned: Callable[[], bool],
    failures: Mapping[int, str] = MappingProxyType({}),
) -> Matches:
    """It works a page at a time, so that memory stays flat and a newer filter need not wait for this one.

    `failures` says how calls failed whose own entries do not, such as one whose exit code came with a later poll.
    """
    matches: Matches = {}
    for tops, children in _pages(reader, session, outline):
        if abandoned():
            return {}
        tops = _with_failures(tops, failures)
        children = _with_failures(children, failures)
        texts = _texts_of(reader, tops + children)
        for top in tops:
            if wanted.matches(top, texts):
                matches.setdefault(top.id, [])
        # What rules a cell out rules its text and store rows out too. A call answers for itself.
        ruled_out = {top.id for top in tops if wanted.excludes(top, texts)}
        eligible = [child for child in children if child.kind == Kind.CALL or child.cell not in ruled_out]
        found = [child for child in eligible if wanted.matches(child, texts)]
        for child in _with_calls_for_decisions(found, children):
            matches.setdefault(child.cell or 0, []).append(child.id)
    return {row.id: matches[row.id] for row in outline if row.id in matches}


def _pages(reader: Reader, session: str, outline: Sequence[TopRow]) -> Iterator[tuple[list[Entry], list[Entry]]]:
    """Top-level entries with their children. A long cell comes again with each page of its children."""
    for rows in _batches(outline):
        tops = reader.entries_by_id([row.id for row in rows])
        if rows[0].child_count <= _PAGE:
            yield tops, reader.children_of_all(session, [row.id for row in rows if row.child_count])
            continue
        children = reader.children(session, rows[0].id, 0, _PAGE)
        while children:
            yield tops, children
            children = reader.children(session, rows[0].id, 1, _PAGE, children[-1].order)


def _batches(outline: Sequence[TopRow]) -> Iterator[list[TopRow]]:
    """Each fills about a page, or is one long cell."""
    batch: list[TopRow] = []
    size = 0
    for row in outline:
        if batch and size + row.child_count >= _PAGE:
            yield batch
            batch = []
            size = 0
        batch.append(row)
        size += 1 + row.child_count
    if batch:
        yield batch


def _with_failures(entries: list[Entry], failures: Mapping[int, str]) -> list[Entry]:
    return [entry.with_details(failure=failures[entry.id]) if entry.id in failures else entry for entry in entries]


def _with_calls_for_decisions(found: list[Entry], page: list[Entry]) -> list[Entry]:
    """A decision is shown on its call's row."""
    calls = {entry.key: entry for entry in page if entry.kind == Kind.CALL}
    shown = (calls.get(entry.call_key or "", entry) if entry.kind == Kind.DECISION else entry for entry in found)
    return sorted({entry.id: entry for entry in shown}.values(), key=lambda entry: entry.order)


def _texts_of(reader: Reader, entries: list[Entry]) -> Texts:
    """A function that gives an entry's texts. It fetches those of all the entries at its first call."""
    loaded: dict[int, str] | None = None

    def texts(entry: Entry) -> list[str]:
        nonlocal loaded
        if loaded is None:
            loaded = reader.texts(payload for one in entries for payload in (one.body, one.result, one.error))
        return [loaded.get(payload.id, "") for payload in (entry.body, entry.result, entry.error) if payload]

    return texts
