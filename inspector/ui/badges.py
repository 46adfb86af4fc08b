"""What the features have to say about entries of the open session. The timeline and the details show it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from PySide6.QtCore import QObject, Signal

LOOKS = {"error": ("error", "error"), "warning": ("warning", "warning"), "note": ("info", "muted")}
"""The icon and the colour of each severity, gravest first."""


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
        return self.of_all([entry_id])

    def of_all(self, entry_ids: Iterable[int]) -> list[Badge]:
        """Gravest first, and each once."""
        found = (badge for one in entry_ids for said in self._by_source.values() for badge in said.get(one, ()))
        return sorted(dict.fromkeys(found), key=lambda badge: list(LOOKS).index(badge.severity))
