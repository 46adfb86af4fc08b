"""The one selection that drives every pane, kept fresh as the database changes."""

import asyncio
from itertools import chain
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from inspector.database.reader import Reader, TopRow
from inspector.errors import InspectorError
from inspector.timeline.records import Entry, Kind, Session
from inspector.timeline.values import Origin, Status, Verdict


class StoreKey(NamedTuple):
    name: str
    write: Entry | None  # behind the value that the Store pane shows for it, if it has one


class Selection(QObject):
    session_changed = Signal()
    session_revised = Signal()  # the same session has more to show
    entry_changed = Signal()
    key_changed = Signal()

    def __init__(self, reader: Reader) -> None:
        super().__init__()
        self._reader = reader
        self.session: Session | None = None
        self.entry: Entry | None = None
        self.cell: Entry | None = None  # the entry, or the cell that it is in
        self.key: StoreKey | None = None
        self.outline: list[TopRow] = []
        self.cell_numbers: dict[int, int] = {}
        self.follows = False  # each new cell
        self.untouched = True  # it is still where the session opened
        self.chosen_by_user = False  # else the window chose it, as the place to open on
        self._chosen: Entry | None = None  # as it was when it was selected

    @property
    def shows_the_end(self) -> bool:
        """Whether a timeline that is scrolled to its end should stay there as it grows."""
        session = self.session
        return (
            bool(session and not session.imported)
            or not self.cell
            or self.cell.id == next(reversed(self.cell_numbers), 0)
        )

    def need_session(self) -> Session:
        if not self.session:
            raise InspectorError("Select a session first.")
        return self.session

    def need_cell(self) -> Entry:
        if not self.cell:
            raise InspectorError("Select a cell first.")
        return self.cell

    def open(self, session_id: str | None) -> None:
        """A session opens on its first failed cell, else on its last. A replay prefers its first different one."""
        if session_id == (self.session.id if self.session else None):
            return
        session = self._reader.session(session_id) if session_id else None
        self._load(session, self._reader.outline(session.id) if session else [])
        self.follows = False
        self.untouched = True
        self.chosen_by_user = False
        self._set_entry(self._opening_entry())
        self.select_key(None)
        self.session_changed.emit()
        self.entry_changed.emit()

    def select(self, entry_id: int | None, by_user: bool = True) -> None:
        if entry_id != (self.entry.id if self.entry else None):
            self.follows = self.untouched = False
            self.chosen_by_user = by_user
            self._set_entry(entry_id)
            self.entry_changed.emit()
        else:
            self._chosen = self.entry

    def select_key(self, key: StoreKey | None) -> None:
        if key != self.key:
            self.key = key
            self.key_changed.emit()

    def follow_new_cells(self, follow: bool = True) -> None:
        """Select each cell that starts from now on, until the user selects something."""
        self.follows = follow

    def refresh(self) -> None:
        if self.session and (changes := self._read_changes(self.session)):
            self._take(*changes)

    async def refresh_in_background(self) -> None:
        known = self.session
        changes = await asyncio.to_thread(self._read_changes, known) if known else None
        if changes and self.session is known:
            self._take(*changes)

    def _read_changes(self, known: Session) -> tuple[Session | None, list[TopRow]] | None:
        fresh = self._reader.session(known.id)
        return None if fresh == known else (fresh, self._reader.outline(known.id))

    def _take(self, fresh: Session | None, outline: list[TopRow]) -> None:
        if not fresh:
            self.open(None)
            return
        cells_before = len(self.cell_numbers)
        self._load(fresh, outline)
        moves = len(self.cell_numbers) > cells_before and (self.follows or not self.entry)
        if moves:
            self._set_entry(next(reversed(self.cell_numbers)) if self.follows else self._opening_entry())
        else:
            self._find_again(fresh)
        self.session_revised.emit()
        if moves:
            self.entry_changed.emit()

    def _load(self, session: Session | None, outline: list[TopRow]) -> None:
        self.session = session
        self.outline = outline
        cells = (row.id for row in outline if row.kind == Kind.CELL)
        self.cell_numbers = {cell: number for number, cell in enumerate(cells, 1)}

    def _set_entry(self, entry_id: int | None) -> None:
        self._chosen = self._reader.entry(entry_id) if entry_id else None
        self._show(self._chosen)

    def _find_again(self, session: Session) -> None:
        """A rebuilt row gets a new id with each rebuild, and may be gone for a while. Its cell stands in until then."""
        chosen = self._chosen
        entry = self._reader.entry_by_key(session.id, chosen.kind, chosen.key) if chosen else None
        self._show(entry or (self._reader.entry(chosen.cell) if chosen and chosen.cell else None))

    def _show(self, entry: Entry | None) -> None:
        self.entry = entry
        if entry and entry.cell:
            self.cell = self._reader.entry(entry.cell)
        else:
            self.cell = entry if entry and entry.kind == Kind.CELL else None

    def _opening_entry(self) -> int | None:
        is_replay = self.session and self.session.origin == Origin.REPLAY
        cells = [row for row in self.outline if row.kind == Kind.CELL]
        different = (cell for cell in cells if is_replay and cell.replay == Verdict.DIFFERENT)
        failed = (cell for cell in cells if cell.status in (Status.FAILED, Status.REJECTED))
        return next((cell.id for cell in chain(different, failed, cells[-1:])), None)
