"""Finds the record that answers a call which a replay or a re-run makes."""

from collections import defaultdict, deque
from collections.abc import Hashable

from inspector.errors import InspectorError
from inspector.runtime.tool_source import Reply
from inspector.timeline.arguments import canonical, gist
from inspector.timeline.debugging import check_json
from inspector.timeline.events import CallRecovered
from inspector.timeline.json_text import parse_object
from inspector.timeline.recording import RecordedCell
from inspector.timeline.records import Entry
from inspector.timeline.text import JsonText, dump_json
from inspector.timeline.values import Evidence, Outcome


class RecordedCalls:
    """A cell's recorded calls, each of which answers one call with the same tool and arguments."""

    def __init__(self, cell: RecordedCell) -> None:
        self._from_rollout = cell.from_rollout
        self._unused: defaultdict[tuple[str, Hashable], deque[Entry]] = defaultdict(deque)
        for call in cell.calls:
            if call.evidence == Evidence.INFERRED and not call.is_recovered:
                continue  # it holds no answer, and a replay that does not make it has missed nothing
            arguments = cell.text(call.body)
            if arguments and not call.body_is_partial:
                self._unused[call.name, canonical(arguments)].append(call)
            else:
                self._unused[call.name, self._loose_key(arguments, call.sequence)].append(call)

    def take(self, tool: str, arguments: JsonText, sequence: int) -> Entry | None:
        same = self._unused[tool, canonical(arguments)]
        same = same or self._unused[tool, self._loose_key(arguments, sequence)]
        return same.popleft() if same else None

    def remaining(self) -> list[Entry]:
        return [call for calls in self._unused.values() for call in calls]

    def _loose_key(self, arguments: JsonText | None, sequence: int | None) -> Hashable:
        """What tells a call apart when its arguments are not wholly on record."""
        return gist(arguments) if self._from_rollout else sequence


def recorded_reply(cell: RecordedCell, call: Entry) -> Reply | None:
    """Nothing unless the whole of it is on record, or it was recovered."""
    if call.is_recovered:
        return _recovered_reply(cell, call)
    if not (call.result or call.error) or call.result_is_partial or is_malformed(cell, call):
        return None
    if cell.from_pi and call.reshaped:  # of a command it records only the exit code
        return Reply(cell.text(call.result), unknown=("output", "truncated", "wall_time_seconds"))
    return Reply(cell.text(call.result), cell.text(call.error), call.terse)


def _recovered_reply(cell: RecordedCell, call: Entry) -> Reply | None:
    """An unknown field has the text that survives of it, or is left out."""
    unknown = tuple(call.unknown_fields)
    if not unknown:
        return Reply(cell.text(call.result), cell.text(call.error)) if call.result or call.error else None
    fragments = parse_object(cell.text(call.fragments))
    if call.status == Outcome.REJECTED and "" in fragments:
        return Reply(error=fragments[""], unknown=unknown)
    if call.status != Outcome.RESOLVED:
        return None
    if "" in unknown:
        return Reply(dump_json(fragments[""]), unknown=unknown) if "" in fragments else None
    known = {name: value for name, value in parse_object(cell.text(call.result)).items() if name not in unknown}
    return Reply(dump_json(known | fragments), unknown=unknown)


def recovery_of(cell: RecordedCell, call: Entry) -> CallRecovered:
    """The event that gives a recovered call's fields to the same call in another session."""
    return CallRecovered(
        cell.entry.key,
        call.key,
        None,
        call.name,
        None,
        None,
        Outcome(call.status or Outcome.UNKNOWN),
        cell.text(call.result),
        cell.text(call.error),
        tuple(call.recovered),
        tuple(call.unknown_fields),
        cell.text(call.fragments),
    )


def is_malformed(cell: RecordedCell, call: Entry) -> bool:
    """Whether its recorded result is not JSON, so that no script can be given it."""
    if not call.result or call.result_is_partial:
        return False
    try:
        check_json(cell.text(call.result) or "", "result")
    except InspectorError as error:
        return not isinstance(error.__context__, RecursionError)  # V8 reads deeper than Python
    return False
