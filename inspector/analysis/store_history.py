"""The store at any moment of a session, and who wrote and read each key.

A cell sees the store as it was when the cell started, plus its own writes. Those count for others once it
completes or fails, and a restart empties the store.
"""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass

from inspector.timeline.records import Entry, Kind
from inspector.timeline.values import COMMITTING

STORE_KINDS = (Kind.CELL, Kind.STORE_READ, Kind.STORE_WRITE, Kind.RESTART)


@dataclass(frozen=True, slots=True)
class StoredValue:
    write: Entry
    committed: bool  # as of the moment asked about


class StoreHistory:
    def __init__(self, entries: list[Entry]) -> None:
        """`entries` are a session's of STORE_KINDS, in order."""
        self.cells = {entry.id: entry for entry in entries if entry.kind == Kind.CELL}
        self.accesses: defaultdict[str, list[Entry]] = defaultdict(list)
        self._writes_by_cell: defaultdict[int, list[Entry]] = defaultdict(list)
        self._commits: list[tuple[int, Entry]] = []
        for entry in entries:
            if entry.kind in (Kind.STORE_READ, Kind.STORE_WRITE):
                self.accesses[entry.name].append(entry)
            if entry.kind == Kind.STORE_WRITE and entry.cell:
                self._writes_by_cell[entry.cell].append(entry)
            if entry.kind in (Kind.STORE_WRITE, Kind.RESTART) and (at := self._commit_time(entry)) is not None:
                self._commits.append((at, entry))
        self._commits.sort(key=lambda commit: commit[0])

    def is_discarded(self, write: Entry) -> bool:
        return self._commit_time(write) is None

    def committed(self, at: int | None = None) -> dict[str, Entry]:
        """The write behind each key's value at a time, or at the end."""
        end = len(self._commits) if at is None else bisect_right(self._commits, at, key=lambda commit: commit[0])
        store: dict[str, Entry] = {}
        for _, entry in self._commits[:end]:
            if entry.kind == Kind.RESTART:
                store.clear()
            elif entry.removed:
                store.pop(entry.name, None)
            else:
                store[entry.name] = entry
        return store

    def was_removed(self, name: str, selected: Entry | None) -> bool:
        """Whether the user had taken a key out by then. It may have been stored again since."""
        until = selected and (selected.ended_at or selected.at)
        return any(one.removed and (not until or one.at <= until) for one in self.accesses.get(name, ()))

    def before(self, cell: Entry) -> dict[str, Entry]:
        return self.committed(cell.at - 1)

    def as_of(self, selected: Entry | None) -> dict[str, StoredValue]:
        """After a cell that has ended, or as the script saw it at an event inside one."""
        if selected is None or (selected.cell is None and selected.kind != Kind.CELL):
            return self._held(self.committed(selected.at if selected else None))
        if selected.kind == Kind.CELL and selected.status in COMMITTING:
            return self._held(self.committed(selected.ended_at))
        cell = self.cells.get(selected.cell or selected.id, selected)
        own = [write for write in self._writes_by_cell[cell.id] if not selected.cell or write.order <= selected.order]
        return self._held(self.before(cell)) | {write.name: StoredValue(write, False) for write in own}

    @staticmethod
    def _held(store: dict[str, Entry]) -> dict[str, StoredValue]:
        return {name: StoredValue(write, True) for name, write in store.items()}

    def _commit_time(self, entry: Entry) -> int | None:
        if entry.cell is None:
            return entry.at
        cell = self.cells[entry.cell]
        return (entry.committed_at or cell.ended_at) if cell.status in COMMITTING else None
