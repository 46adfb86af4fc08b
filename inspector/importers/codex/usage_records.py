"""Counts each response of a rollout once. Codex writes its cost in up to two records, in either order."""

from typing import Any

from inspector.importers.codex.responses import COUNTS, Responses
from inspector.importers.codex.shapes import nested

_Usage = dict[str, Any]


class UsageRecords:
    """Reads `token_usage_record` and `token_count` lines."""

    def __init__(self, responses: Responses) -> None:
        self._responses = responses
        self._total: _Usage | None = None
        self._recorded: _Usage | None = None  # its `token_count` is still to come
        self._counted: _Usage | None = None  # its `token_usage_record` may still come

    def recorded(self, record: dict[str, Any]) -> None:
        usage = nested(record, "usage")
        counted = self._counted
        self._counted = None
        if counted and not self._responses.under_way and all(counted.get(name) == usage.get(name) for name in COUNTS):
            return
        self._recorded = usage
        self._responses.finished(usage)

    def counted(self, event: dict[str, Any]) -> None:
        earlier = self._total
        total = self.note_total(event)
        last = nested(event, "info", "last_token_usage")
        # The count is written again whenever the rate limits change, and a fork opens with its parent's.
        if not last or (total and total == earlier):
            return
        if self._recorded is not None:
            self._recorded = None
        elif earlier or self._responses.under_way:
            self._counted = last
            self._responses.finished(last)

    def note_total(self, event: dict[str, Any]) -> _Usage:
        total = nested(event, "info", "total_token_usage")
        self._total = total or self._total
        return total
