"""Finds the end of the copy of its parent's lines that a fork or a sub-agent may begin with."""

import re
from typing import Any

_TIMED_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7")  # a UUID of version 7 begins with its millisecond
_SECOND = 1_000_000
_PAUSE = 5000  # the copy is written in one go


class Inheritance:
    """Tells the parent's lines from the thread's own."""

    def __init__(self, thread_id: str, forked_at: int, written_at: int, own_from: int | None = None) -> None:
        """`own_from` is the ordinal of the thread's first own line, if the file gives it."""
        self._thread_id = thread_id
        self._forked_at = forked_at
        self._last_at = written_at
        self._own_from = own_from
        self._in_a_turn = False
        self._copying = False

    def covers(self, kind: str, payload: dict[str, Any], at: int, ordinal: int | None = None) -> bool:
        """Whether a line is the parent's. The fork's own begin with the first turn that is younger than it."""
        if self._own_from is not None and ordinal is not None:
            return ordinal < self._own_from
        pause = at - self._last_at
        self._last_at = at
        if kind == "session_meta":
            self._copying = True
        elif kind in ("event_msg/task_started", "event_msg/turn_started"):
            self._in_a_turn = True
            return self._is_older(payload, pause)
        return self._in_a_turn or pause < _SECOND

    def _is_older(self, turn: dict[str, Any], pause: int) -> bool:
        ours = _TIMED_ID.match(self._thread_id)
        theirs = _TIMED_ID.match(str(turn.get("turn_id")))
        if ours and theirs:
            return theirs[0] < ours[0]
        second = turn.get("started_at")
        if isinstance(second, int) and second != self._forked_at // _SECOND:
            return second < self._forked_at // _SECOND
        return self._copying and pause < _PAUSE
