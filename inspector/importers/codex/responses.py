"""What each of the model's responses cost, and what it made."""

import hashlib
from collections import Counter
from typing import Any

from inspector.importers.codex.shapes import optional
from inspector.timeline.events import Emit, TokensUsed
from inspector.timeline.records import Kind, entry_key
from inspector.timeline.text import to_bytes

COUNTS = ("input_tokens", "cached_input_tokens", "output_tokens")


class Responses:
    def __init__(self, emit: Emit) -> None:
        self._emit = emit
        self._turn = ""
        self._made: dict[Kind, list[str]] = {}
        self._repeats: Counter[str] = Counter()
        self._unannounced: set[str] = set()
        self._held: list[TokensUsed] = []

    @property
    def under_way(self) -> bool:
        return bool(self._made)

    def begin_turn(self, turn: str) -> None:
        self._turn = turn
        self._made.clear()
        self._repeats.clear()
        self._unannounced.clear()
        self._release()

    def made(self, kind: Kind, key: str, announced: bool = True) -> None:
        """The cost of a response waits until the cells that it made are on the timeline."""
        self._made.setdefault(kind, []).append(entry_key(kind, key))
        if not announced:
            self._unannounced.add(key)

    def announced(self, cell: str) -> None:
        self._unannounced.discard(cell)
        self._release()

    def finished(self, usage: dict[str, Any]) -> None:
        made = self._made
        self._made = {}
        read, cached, written = counts = [optional(usage, name, int) or 0 for name in COUNTS]
        if min(counts) < 0 or max(counts) >= 2**53:
            raise ValueError("its token count is out of range")
        if not read and not written:
            return
        # A legacy rollout does not name a response, so its turn and its counts do.
        likeness = f"{self._turn}/{read}/{cached}/{written}"
        self._repeats[likeness] += 1
        key = hashlib.sha256(to_bytes(f"{likeness}/{self._repeats[likeness]}")).hexdigest()[:16]
        bearers = made.get(Kind.CELL) or made.get(Kind.CALL) or made.get(Kind.MESSAGE, [])[-1:]
        self._held.append(TokensUsed(key, read, cached, written, tuple(dict.fromkeys(bearers))))
        self._release()

    def _release(self) -> None:
        while self._held and not self._unannounced:
            self._emit(self._held.pop(0))
