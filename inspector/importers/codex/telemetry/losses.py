"""Notices lost log records, by the number that a Codex process gives each call."""

from collections import deque
from typing import NamedTuple

from inspector.importers.codex.telemetry.otlp import ToolResult

_REORDERING = 2_000_000  # calls that end together may be numbered in one order and sent in another


class Loss(NamedTuple):
    """Between two calls of a thread, at least one call of the same process was not received."""

    thread: str
    since: int
    until: int


class _Numbered(NamedTuple):
    number: int
    at: int


class LossDetector:
    """A record names no process, so a number counts as received if any call had it at about the right time."""

    def __init__(self) -> None:
        self._received_at: dict[int, int] = {}
        self._latest: dict[str, _Numbered] = {}
        self._suspects: deque[tuple[str, _Numbered, _Numbered]] = deque()

    def note(self, call: ToolResult) -> None:
        if call.number is None:
            return
        self._received_at[call.number] = max(call.ended_at, self._received_at.get(call.number, 0))
        current = _Numbered(call.number, call.ended_at)
        previous = self._latest.get(call.thread)
        if previous and current.number < previous.number and current.at - previous.at < _REORDERING:
            return
        self._latest[call.thread] = current
        if previous and self._lacks_any(previous, current):
            self._suspects.append((call.thread, previous, current))

    def forget(self, thread: str) -> None:
        """Its next call may be another process's."""
        self._latest.pop(thread, None)

    def suspects(self, thread: str) -> bool:
        return any(name == thread for name, _, _ in self._suspects)

    def take(self, now: int, is_final: bool = False) -> list[Loss]:
        """The losses that have become certain."""
        losses = []
        while self._suspects and (is_final or self._suspects[0][2].at < now - _REORDERING):
            thread, previous, current = self._suspects.popleft()
            if self._lacks_any(previous, current):
                losses.append(Loss(thread, previous.at, current.at))
        return losses

    def _lacks_any(self, previous: _Numbered, current: _Numbered) -> bool:
        between = range(previous.number + 1, current.number)
        return any(self._received_at.get(number, 0) < previous.at - _REORDERING for number in between)
