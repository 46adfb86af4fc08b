"""Applies the timeline's filter language to every session."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from inspector.analysis.commands import commands_of
from inspector.database.filtering import filter_timeline
from inspector.database.reader import Reader
from inspector.database.search import Hit
from inspector.errors import InspectorError
from inspector.timeline.filters import Filter
from inspector.timeline.records import Entry, Kind, Session
from inspector.timeline.rows import row_of
from inspector.timeline.values import Origin
from inspector.ui.timeline.filter_box import failed_calls

_MOST_ROWS = 20_000  # working out a longer session's commands would hold all its texts in the window's memory
_SHORT = 16  # characters


class _Failures(NamedTuple):
    revision: int
    by_call: dict[int, str]


class FilteredSearch:
    """It remembers each session's failed commands, which take longer to work out than the rest."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._failures: dict[str, _Failures] = {}

    def hits(self, wanted: Filter, abandoned: Callable[[], bool]) -> Iterator[Hit]:
        """One for each cell or other top-level entry, newest session first and replays last."""
        for session in sorted(self._reader.sessions(), key=lambda one: one.origin == Origin.REPLAY):
            if abandoned():
                return
            if all(self._reader.holds_text(session.id, text) for text in wanted.needed_texts):
                yield from self._hits_in(session, wanted, abandoned)

    def _hits_in(self, session: Session, wanted: Filter, abandoned: Callable[[], bool]) -> Iterator[Hit]:
        outline = self._reader.outline(session.id)
        is_small = sum(1 + row.child_count for row in outline) <= _MOST_ROWS
        failures = self._failures_of(session) if wanted.asks_about_failure and is_small else {}
        matches = filter_timeline(self._reader, session.id, outline, wanted, abandoned, failures)
        cells = (row.id for row in outline if row.kind == Kind.CELL)
        numbers = {cell: number for number, cell in enumerate(cells, 1)}
        for top, children in matches.items():
            entry = self._reader.entry(children[0] if children else top)
            if entry:
                cell = top if top in numbers else None
                preview = _preview(entry, failures.get(entry.id))
                yield Hit(session.id, cell, entry.id, preview, session.title, entry.at, numbers.get(top))

    def _failures_of(self, session: Session) -> dict[int, str]:
        known = self._failures.get(session.id)
        if not known or known.revision != session.revision:
            try:
                commands = commands_of(self._reader.recording(session.id))
            except InspectorError:
                if self._reader.session(session.id):
                    raise
                return {}  # it was deleted meanwhile
            known = self._failures[session.id] = _Failures(session.revision, failed_calls(commands))
        return known.by_call


def _preview(entry: Entry, failure: str | None) -> str:
    """A short failure comes first, since the list is narrow."""
    row = row_of(entry)
    said = row.text if row.text.startswith("$ ") else f"{row.subject} {row.text}".strip()
    failure = failure or entry.failure
    if not failure:
        return said or row.tag
    return f"{failure}: {said}" if len(failure) < _SHORT else f"{said}: {failure}"
