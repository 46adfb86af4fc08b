"""Where the recording of a cell that was cut short ends, so that a run on it can stop there too."""

from inspector.runtime.evaluation import ScriptEvent
from inspector.timeline.events import CallStarted, Notified, OutputAdded, StoreRead, StoreWritten
from inspector.timeline.recording import RecordedCell
from inspector.timeline.records import Kind
from inspector.timeline.values import Evidence, Status

_KINDS = {
    CallStarted: Kind.CALL,
    OutputAdded: Kind.OUTPUT,
    Notified: Kind.NOTIFICATION,
    StoreRead: Kind.STORE_READ,
    StoreWritten: Kind.STORE_WRITE,
}


class Cutoff:
    """Counts down the recorded events of each kind that a run has yet to repeat."""

    def __init__(self, cell: RecordedCell) -> None:
        self._ran_here = cell.ran_here
        self._complete_kinds = _complete_kinds(cell)
        self._left = {kind: len(cell.of(kind)) for kind in _KINDS.values()}
        self._left[Kind.CALL] = sum(call.evidence != Evidence.INFERRED for call in cell.calls)
        if not cell.ran_here:
            self._left[Kind.OUTPUT] = sum(bool(cell.text(output.body)) for output in cell.of(Kind.OUTPUT))

    @property
    def reached(self) -> bool:
        return max(self._left.values()) <= 0

    def excludes(self, event: ScriptEvent) -> bool:
        """Whether the recorded cell is known to have been stopped before this event."""
        kind = self._kind_of(event)
        return kind is not None and kind in self._complete_kinds and self._left[kind] <= 0

    def count(self, event: ScriptEvent) -> None:
        kind = self._kind_of(event)
        if kind:
            self._left[kind] -= 1

    def _kind_of(self, event: ScriptEvent) -> Kind | None:
        if isinstance(event, OutputAdded) and not event.value and not self._ran_here:
            return None  # a file may have dropped it
        return _KINDS.get(type(event))


def _complete_kinds(cell: RecordedCell) -> set[Kind]:
    """The kinds of which every event is on record."""
    if cell.ran_here:
        return set(_KINDS.values())
    kinds = set()
    if not cell.from_rollout:
        kinds.add(Kind.CALL)
    # A file has no timers, so they run a little ahead. A whole last answer shows where to stop.
    if cell.entry.status == Status.TERMINATED and not cell.entry.truncations:
        kinds.add(Kind.OUTPUT)
    return kinds
