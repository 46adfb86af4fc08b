"""Finds the record that answers a call which a replay makes."""

from collections import defaultdict, deque
from collections.abc import Hashable

from inspector.runtime.tool_source import Reply
from inspector.timeline.arguments import canonical, gist
from inspector.timeline.recording import RecordedCell
from inspector.timeline.records import Entry
from inspector.timeline.text import JsonText
from inspector.timeline.values import Evidence


class RecordedCalls:
    def __init__(self, cell: RecordedCell) -> None:
        self._from_rollout = cell.from_rollout
        self._unused: defaultdict[tuple[str, Hashable], deque[Entry]] = defaultdict(deque)
        for call in cell.calls:
            if call.evidence == Evidence.INFERRED:
                continue  # it holds no answer, and a replay that does not make it has missed nothing
            arguments = cell.text(call.body)
            if arguments and not call.body_is_partial:
                likeness: Hashable = canonical(arguments)
            else:
                likeness = gist(arguments) if self._from_rollout else call.sequence
            self._unused[call.name, likeness].append(call)

    def take(self, tool: str, arguments: JsonText, sequence: int) -> Entry | None:
        same = self._unused[tool, canonical(arguments)]
        same = same or self._unused[tool, gist(arguments) if self._from_rollout else sequence]
        return same.popleft() if same else None

    def remaining(self) -> list[Entry]:
        return [call for calls in self._unused.values() for call in calls]


def recorded_reply(cell: RecordedCell, call: Entry) -> Reply | None:
    """Nothing unless the whole of it is on record."""
    if not (call.result or call.error) or call.result_is_partial:
        return None
    return Reply(cell.text(call.result), cell.text(call.error), call.terse)
