"""What the features have to say about entries of the open session. The timeline and the details show it."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from PySide6.QtCore import QObject, Signal


class Badge(NamedTuple):
    severity: Literal["error", "warning", "note"]
    label: str  # a word or two, for a row
    text: str


class Badges(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._by_source: dict[str, Mapping[int, Sequence[Badge]]] = {}

    def publish(self, source: str, by_entry: Mapping[int, Sequence[Badge]]) -> None:
        """Replaces all that this source said before."""
        if by_entry != self._by_source.get(source, {}):
            self._by_source[source] = by_entry
            self.changed.emit()

    def of(self, entry_id: int) -> list[Badge]:
        return [badge for by_entry in self._by_source.values() for badge in by_entry.get(entry_id, ())]
