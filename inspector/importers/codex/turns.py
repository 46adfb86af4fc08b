"""A thread's turns, and the notices of what happened in them.

A rollout and a bundle of the same thread give each turn and notice the same key, so that they make one entry.
"""

import hashlib
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

from inspector.importers.codex.shapes import nested, optional, records
from inspector.timeline.events import Emit, NoticeGiven, TurnEnded, TurnsReverted, TurnStarted
from inspector.timeline.text import to_bytes, well_formed
from inspector.timeline.values import Notice, TurnEnding

_ACTIVE = "active"
_UNEXPLAINED_ERROR = "Codex met an error."


@dataclass(slots=True)
class _Turn:
    started: TurnStarted
    prompts: int = 0
    ended: bool = False
    error: str | None = None  # the latest, unless the model has responded since


class Turns:
    """Emits the turns and notices of one thread."""

    def __init__(self, emit: Emit) -> None:
        self._emit = emit
        self._history: dict[str, _Turn] = {}  # without those that were rolled back
        self._current: _Turn | None = None
        self._commit: str | None = None
        self._branch: str | None = None
        self._goal: tuple[str, str] | None = None
        self._objectives: set[str] = set()
        self._repeats: Counter[str] = Counter()

    @property
    def is_open(self) -> bool:
        """Whether a turn has begun and not ended."""
        return self._current is not None and not self._current.ended

    @property
    def has_begun(self) -> bool:
        return self._current is not None

    def knows(self, key: str | None) -> bool:
        return key in self._history

    def begin(self, key: str, context_window: int | None = None, ordinal: int | None = None) -> None:
        key = well_formed(key)
        if self._current and self._current.started.key == key:
            return
        started = TurnStarted(key, None, None, self._commit, self._branch, context_window, ordinal)
        self._current = self._history[key] = _Turn(started)
        self._repeats.clear()
        self._emit(started)

    def describe(self, **settings: Any) -> None:
        """Adds to what is known of the open turn. The names are fields of `TurnStarted`."""
        turn = self._current
        if not turn or turn.ended:
            return
        changed = {name: value for name, value in settings.items() if value and value != getattr(turn.started, name)}
        if changed:
            turn.started = replace(turn.started, **changed)
            self._emit(turn.started)

    def set_checkout(self, git: dict[str, Any]) -> None:
        """It holds for the open turn and the later ones."""
        self._commit = optional(git, "commit_hash", str) or self._commit
        self._branch = optional(git, "branch", str) or self._branch
        self.describe(commit=self._commit, branch=self._branch)

    def prompted(self) -> None:
        if self._current:
            self._current.prompts += 1

    def responded(self) -> None:
        """The model has responded, so an earlier error did not end the turn."""
        if self._current:
            self._current.error = None

    def completed(self, event: dict[str, Any]) -> None:
        turn = self._named_in(event)
        error = _message(nested(event, "error")) if event.get("error") else None
        if error:
            self._notice_error(error)
        if not turn:
            return
        error = error or turn.error
        self._end(turn, TurnEnding.FAILED if error else TurnEnding.COMPLETED, error)

    def aborted(self, event: dict[str, Any]) -> None:
        reason = optional(event, "reason", str)
        status = None if reason == "interrupted" else reason
        self._emit(NoticeGiven(self._key(Notice.INTERRUPT), Notice.INTERRUPT, status=status))
        turn = self._named_in(event)
        if turn:
            self._end(turn, TurnEnding.INTERRUPTED)

    def end(self, ending: TurnEnding) -> None:
        """Ends the open turn, of which no more is known."""
        if self._current and not self._current.ended:
            self._emit(TurnEnded(self._current.started.key, ending))

    def erred(self, event: dict[str, Any]) -> None:
        error = _message(event)
        self._notice_error(error)
        if self._current and not self._current.ended:
            self._current.error = error

    def compacted(self, summary: str | None = None) -> None:
        self._emit(NoticeGiven(self._key(Notice.COMPACTION), Notice.COMPACTION, summary or None))

    def reasoned(self, item: dict[str, Any]) -> None:
        parts = (optional(part, "text", str) for part in records(item.get("summary")))
        summary = "\n\n".join(filter(None, parts))
        if summary.strip():
            self._emit(NoticeGiven(self._key(Notice.REASONING, summary), Notice.REASONING, summary))

    def goal_updated(self, objective: str, status: str | None) -> None:
        """Codex also writes the goal whenever its count of tokens rises, which is no news."""
        goal = (objective, status or _ACTIVE)
        if goal == self._goal:
            return
        self._goal = goal
        self._objectives.add(objective)
        key = self._key(Notice.GOAL, "/".join(goal))
        self._emit(NoticeGiven(key, Notice.GOAL, objective, None if status == _ACTIVE else status))

    def goal_recalled(self, objective: str) -> None:
        """Codex reminds the model of its goal."""
        if objective not in self._objectives:
            self.goal_updated(objective, None)

    def rolled_back(self, prompts: int) -> None:
        """Codex counts the user's messages. A turn that keeps its first one stays."""
        if prompts <= 0:
            return
        keys = []
        while prompts and self._history:
            turn = next(reversed(self._history.values()))
            if turn.prompts > prompts:
                turn.prompts -= prompts
                break
            prompts -= turn.prompts
            keys.append(self._history.popitem()[0])
        self._emit(TurnsReverted(self._key(Notice.REVERT), tuple(reversed(keys))))

    def _named_in(self, event: dict[str, Any]) -> _Turn | None:
        """A review ends under another id than it began with."""
        turn = self._history.get(optional(event, "turn_id", str) or "") or self._current
        return turn if turn and not turn.ended else None

    def _end(self, turn: _Turn, ending: TurnEnding, error: str | None = None) -> None:
        turn.ended = True
        self._emit(TurnEnded(turn.started.key, ending, error))

    def _notice_error(self, error: str) -> None:
        """A turn's end repeats the error that ended it."""
        if not self._current or self._current.error != error:
            self._emit(NoticeGiven(self._key(Notice.ERROR, error), Notice.ERROR, error))

    def _key(self, notice: Notice, text: str = "") -> str:
        """Nothing names a notice, so its turn, its text and the number of its like before it do."""
        turn = self._current.started.key if self._current else ""
        likeness = hashlib.sha256(to_bytes(f"{turn}/{notice}/{text}")).hexdigest()[:20]
        self._repeats[likeness] += 1
        return f"{likeness}/{self._repeats[likeness]}"


def _message(error: dict[str, Any]) -> str:
    return optional(error, "message", str) or _UNEXPLAINED_ERROR
