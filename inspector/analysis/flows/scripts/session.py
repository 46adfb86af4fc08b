"""The scripts of a session, and the store that joins them."""

from weakref import WeakValueDictionary

from inspector.analysis.flows.scripts.cells import MadeCall, Reaches, ScriptCell, TracedStoreValue
from inspector.timeline.text import JsonText
from inspector.timeline.values import Dialect


class SessionScripts:
    """Is told of cells, calls and stored values in their order."""

    def __init__(self) -> None:
        self.calls: WeakValueDictionary[int, MadeCall] = WeakValueDictionary()  # while a flow can start from them
        self._store: dict[str, TracedStoreValue] = {}

    def start(self, entry: int, source: str, dialect: Dialect) -> ScriptCell:
        return ScriptCell(entry, source, dialect, self._store)

    def called(self, cell: ScriptCell, call: MadeCall) -> None:
        cell.add(call)
        self.calls[call.id] = call

    def commit(self, cell: ScriptCell, writes: dict[str, tuple[int, JsonText | None]], on_record: bool) -> None:
        """`writes` has each key's entry and value. Unless they are all `on_record`, the script says what it stored."""
        if not on_record and "store" in cell.source:
            writes = dict.fromkeys(cell.summary.writes, (cell.entry, None)) | writes
        if writes:
            self._store = self._store | {key: TracedStoreValue(key, *write, cell) for key, write in writes.items()}

    def put(self, entry: int, key: str, value: JsonText | None) -> None:
        """A value from outside, by an edit or a fork."""
        earlier = self._store.get(key)
        if earlier and earlier.value != value:
            edited = Reaches(doubts={None: "a stored value was edited"})
            self._store = self._store | {key: TracedStoreValue(key, entry, value, None, edited)}

    def restart(self) -> None:
        self._store = {}
