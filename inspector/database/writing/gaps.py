"""Marks the gaps in a live recording: where the backlog overflowed, or a process ended before it could write."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from sqlalchemy import Connection, select

from inspector.database.owner_locks import OwnerLocks
from inspector.database.schema import entries, sessions
from inspector.database.writing.changes import append_events
from inspector.timeline import events as e
from inspector.timeline.records import GAP_KEY_PREFIX, Kind
from inspector.timeline.text import count
from inspector.timeline.values import Outcome

_RECEIVER_SUFFIX = ".receiver-gap"
_IN_A_CELL = "Some events of this cell are missing, because the database could not be written."
_AT_THE_END = "The recording has a gap: its process ended while the database could not be written."
_RECEIVER_STOPPED = (
    "The recording has a gap: the receiver stopped while Codex was at work.\n"
    "Until Codex's next prompt, calls have only what its rollout keeps."
)
_STORED_IN_A_GAP = "It was stored during a gap in the recording."


class Gap:
    """A summary of the events that one stream had to drop.

    It keeps the starts of what is still running and the ends of what had begun before,
    so that the entries on both sides of the gap make sense.
    """

    def __init__(self, first: e.Stamped) -> None:
        self.lost_cells: set[str] = set()  # they began and ended inside the gap
        self._first_at = first.at
        self._last_at = first.at
        self._event_count = 0
        self._cells: set[str] = set()
        self._store_keys: set[str] = set()
        self._cell_starts: dict[str, e.Stamped] = {}
        self._call_starts: dict[str, e.Stamped] = {}
        self._kept: list[e.Stamped] = []

    def add(self, stamped: e.Stamped) -> None:
        event = stamped.event
        self._event_count += 1
        self._last_at = max(self._last_at, stamped.at)
        cell = cell_of(event)
        if cell:
            self._cells.add(cell)
        match event:
            case e.CellStarted():
                self._cell_starts[event.cell] = stamped
            case e.CallStarted():
                self._call_starts[event.call] = stamped
            case e.CellEnded() if event.cell in self._cell_starts:
                del self._cell_starts[event.cell]
                self.lost_cells.add(event.cell)
            case e.CallEnded() if event.call in self._call_starts:
                del self._call_starts[event.call]
            case e.CallEnded():
                self._kept.append(stamped._replace(event=e.CallEnded(event.call, Outcome.UNKNOWN)))
            case e.CellEnded() | e.RuntimeStarted():
                self._kept.append(stamped)
            case e.StoreWritten():
                self._store_keys.add(event.name)

    def extend(self, later: "Gap") -> None:
        """Take in the gap that directly follows this one."""
        event_count = self._event_count + later._event_count
        for stamped in later._boundary_events():
            self.add(stamped)
        self._event_count = event_count
        self._last_at = max(self._last_at, later._last_at)
        self._cells |= later._cells
        self._store_keys |= later._store_keys
        self.lost_cells |= later.lost_cells

    def write(self, connection: Connection, session_id: str, source: e.Source, owner: str, cause: str) -> None:
        """Write the marks, after all that the stream recorded before the gap."""
        cells = (self._cells | _unended_cells(connection, session_id, owner)) - self.lost_cells
        kept = self._boundary_events()
        if kept:
            append_events(connection, session_id, source, kept, owner)
        marks = _marks(f"{self._summary()}\n{cause}", cells, self._first_at, self._last_at)
        for index, name in enumerate(sorted(self._store_keys)):
            unknown = e.StoreWritten(None, index, name, None, doubt=_STORED_IN_A_GAP)
            marks.append((unknown, self._last_at))
        _append_marks(connection, session_id, owner, marks)

    def _boundary_events(self) -> list[e.Stamped]:
        kept = [*self._cell_starts.values(), *self._call_starts.values(), *self._kept]
        kept = [stamped for stamped in kept if cell_of(stamped.event) not in self.lost_cells]
        return sorted(kept, key=lambda stamped: stamped.position)

    def _summary(self) -> str:
        lost = count(self._event_count, "event")
        if self.lost_cells:
            lost += f", including {count(len(self.lost_cells), 'whole cell')},"
        return f"The recording has a gap: {lost} could not be written."


class Outage(NamedTuple):
    """A stream that cannot write, noted in the name of an empty file, for which even a full disk has room.

    The stream removes the file once it has caught up. If its process ends first, a later one marks the gap.
    The receiver of telemetry keeps such a file for each thread at work, since Codex sends nothing twice.
    """

    owner: str
    since: int
    session_id: str
    of_receiver: bool = False

    def path(self, owners: OwnerLocks) -> Path:
        suffix = _RECEIVER_SUFFIX if self.of_receiver else ".gap"
        return owners.folder / f"{self.owner}.{self.since}.{quote(self.session_id, safe='')}{suffix}"

    def mark(self, connection: Connection) -> None:
        if connection.scalar(select(sessions.c.id).where(sessions.c.id == self.session_id)):
            cells = set() if self.of_receiver else _unended_cells(connection, self.session_id, self.owner)
            marks = _marks(_RECEIVER_STOPPED if self.of_receiver else _AT_THE_END, cells, self.since, self.since)
            _append_marks(connection, self.session_id, self.owner, marks)


def abandoned_outages(owners: OwnerLocks) -> list[Outage]:
    """The outages of processes that have ended."""
    outages = []
    for path in owners.folder.glob("*.*.*.*gap"):
        owner, since, session_id = path.stem.split(".", 2)
        if since.isdecimal() and not owners.alive(owner):
            outages.append(Outage(owner, int(since), unquote(session_id), path.suffix == _RECEIVER_SUFFIX))
    return outages


def cell_of(event: e.Event) -> str | None:
    return getattr(event, "cell", None)


def _marks(text: str, cells: Iterable[str], first_at: int, last_at: int) -> list[tuple[e.Event, int]]:
    key = f"{GAP_KEY_PREFIX}{first_at}"
    marks: list[tuple[e.Event, int]] = [(e.ProblemNoted(key, None, text), first_at)]
    for cell in sorted(cells):
        marks.append((e.ProblemNoted(f"{key}/{cell}", cell, _IN_A_CELL), last_at))
    return marks


def _append_marks(connection: Connection, session_id: str, owner: str, marks: list[tuple[e.Event, int]]) -> None:
    batch = [e.Stamped(event, at, position) for position, (event, at) in enumerate(marks)]
    source = e.Source(f"gap/{owner}/{batch[0].at}", e.Rank.HOSTED)
    append_events(connection, session_id, source, batch)


def _unended_cells(connection: Connection, session_id: str, owner: str) -> set[str]:
    query = select(entries.c.key).join(sessions, sessions.c.number == entries.c.session)
    query = query.where(sessions.c.id == session_id, entries.c.owner == owner, entries.c.kind == Kind.CELL)
    return {key.partition("/")[2] for key in connection.scalars(query)}
