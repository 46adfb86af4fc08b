"""Follows a session as it happens, and can say where a text came from. The analysis and the guard share it.

A script can only pass on what its own calls returned and what it loaded, so only those are searched. A match in a
loaded value is then looked for in what the cell that stored it had, and so on back to a result.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from inspector.analysis.flows.files import FileWrites
from inspector.analysis.flows.flow import Flow, StoreStop
from inspector.analysis.flows.index import Index, IndexedText, Match, best_cover
from inspector.analysis.flows.literals import Literals, ReachableLiterals
from inspector.analysis.flows.passages import Letters, Passage
from inspector.analysis.flows.scripts.cells import ScriptCell
from inspector.analysis.flows.scripts.session import SessionScripts
from inspector.timeline.text import JsonText

if TYPE_CHECKING:
    from inspector.analysis.flows.arguments import FlowTarget

_LARGE_VALUE = 20_000  # characters; such a value has an index of its own, which all cells that load it share


@dataclass(frozen=True, slots=True, eq=False)
class Result:
    call: int
    tool: str
    passage: Passage
    is_json: bool = True  # an error's message is not
    searched: bool = False  # it is that of a web search
    script: str = ""


@dataclass(frozen=True, eq=False)
class PassedText:
    """Text that a cell passed on, to the store or to the model."""

    entry: int
    key: str | None
    passage: Passage
    scope: "CellScope"
    at: int

    @cached_property
    def index(self) -> Index["Origin"]:
        index: Index[Origin] = Index()
        index.held.append(IndexedText(self.passage, 0, self))
        return index


Origin: TypeAlias = Result | PassedText


@dataclass(eq=False)
class CellScope:
    """What one cell has had in its hands."""

    literals: Literals
    started: int
    store: dict[str, PassedText]  # as of its start; it is shared, and never changed
    writes: dict[str, PassedText | None] = field(default_factory=dict)
    index: Index[Origin] = field(default_factory=Index)
    loaded: dict[PassedText, int] = field(default_factory=dict)
    large: list[PassedText] = field(default_factory=list)
    script: ScriptCell | None = None  # unless only text is matched
    write_entries: dict[str, tuple[int, JsonText | None]] = field(default_factory=dict)

    @property
    def has_sources(self) -> bool:
        return bool(self.index.held or self.large)


class TracedSpan(NamedTuple):
    """A stretch of some letters that goes back to a result."""

    start: int
    end: int
    result: Result
    shift: int
    stops: tuple[StoreStop, ...]
    spelt: bytes  # 1 for each of its letters that a script on the way spells out
    whole: bool  # nothing unexplained touches it
    holders: int


class _Step(NamedTuple):
    match: Match[Origin]
    spelt: bytes
    whole: bool


_Question: TypeAlias = tuple[PassedText, Letters]


class Tracer:
    def __init__(self) -> None:
        self.now = 0
        self.cells: dict[str, CellScope] = {}
        self.received: Index[Origin] = Index()
        self.told: Index[None] = Index()  # what the model and its user wrote
        self.scripts = SessionScripts()
        self.files: FileWrites[FlowTarget] = FileWrites()
        self.written: dict[tuple[int, int], list[Flow]] = {}  # the flows into calls that wrote files, once searched
        self._store: dict[str, PassedText] = {}
        self._answers: dict[_Question, list[TracedSpan]] = {}

    def start(self, cell: str, source: str) -> CellScope:
        self.cells[cell] = CellScope(Literals(source), self._tick(), self._store)
        return self.cells[cell]

    def returned(self, scope: CellScope, result: Result, untrusted: bool) -> None:
        scope.index.held.append(IndexedText(result.passage, self._tick(), result, untrusted))

    def load(self, scope: CellScope, key: str) -> None:
        # What a cell stored itself came from what it already has, so only the key would be news.
        value = None if key in scope.writes else scope.store.get(key)
        if value and value not in scope.loaded:
            scope.loaded[value] = self._tick()
            if len(value.passage.text) > _LARGE_VALUE:
                scope.large.append(value)
            else:
                scope.index.held.append(IndexedText(value.passage, self.now, value))

    def write(self, scope: CellScope, entry: int, key: str, value: JsonText | None) -> None:
        scope.writes[key] = None if value is None else PassedText(entry, key, Passage(value), scope, self._tick())
        scope.write_entries[key] = entry, value

    def commit(self, scope: CellScope, on_record: bool = True) -> None:
        """`on_record` says that it has been told of all the cell's writes."""
        if scope.script:
            self.scripts.commit(scope.script, scope.write_entries, on_record)
        if scope.writes:
            self._store = {key: value for key, value in (self._store | scope.writes).items() if value}

    def put(self, entry: int, key: str, value: JsonText | None) -> None:
        """A value from outside, by an edit or a fork. What it keeps of the key's last value keeps its origin."""
        scope = CellScope(Literals(""), self._tick(), self._store)
        self.load(scope, key)
        self.write(scope, entry, key, value)
        self.commit(scope)
        self.scripts.put(entry, key, value)

    def note_files(self, target: "FlowTarget") -> None:
        """Called for each call, in their order."""
        call = target.made
        has_sources = call and call.cell and call.cell.may_reach(call)
        self.files.note(target.call, target.tool, target.arguments, target if has_sources else None)

    def restart(self) -> None:
        self.scripts.restart()
        self._store = {}

    def receive(self, origin: Origin) -> None:
        self.received.held.append(IndexedText(origin.passage, self._tick(), origin))

    def tell(self, text: str) -> None:
        self.told.held.append(IndexedText(Passage(text), self._tick(), None))

    def output(self, scope: CellScope, entry: int, text: str) -> PassedText:
        return PassedText(entry, None, Passage(text), scope, self._tick())

    def strands(self, scope: CellScope, needle: Letters, before: int, spelt: ReachableLiterals) -> list[TracedSpan]:
        steps = _steps(scope, needle, before, spelt)
        for question in _questions(needle, steps):
            self.behind(*question)
        return self._joined(needle, steps)

    def behind(self, passed: PassedText, needle: Letters) -> list[TracedSpan]:
        """Where a cell had this part of what it passed on from."""
        # A key that every cell rewrites makes a chain too long for recursion.
        waiting: list[tuple[_Question, list[_Step] | None]] = [((passed, needle), None)]
        while waiting:
            question, steps = waiting.pop()
            value, letters = question
            if steps is not None:
                self._answers[question] = self._joined(letters, steps)
            elif question not in self._answers:
                steps = _steps(value.scope, letters, value.at, value.scope.literals.reaching())
                waiting += [(question, steps), *((earlier, None) for earlier in _questions(letters, steps))]
        return self._answers[passed, needle]

    def _joined(self, needle: Letters, steps: list[_Step]) -> list[TracedSpan]:
        strands = []
        for (start, end, held, shift, holders), spelt, whole in steps:
            if isinstance(origin := held.origin, Result):
                strands.append(TracedSpan(start, end, origin, shift, (), spelt, whole, holders))
                continue
            for earlier in self._answers[origin, needle.part(start, end)]:
                again = any(stop.key == origin.key for stop in earlier.stops[-8:])
                strands.append(
                    TracedSpan(
                        start + earlier.start,
                        start + earlier.end,
                        earlier.result,
                        earlier.shift - start,
                        earlier.stops if again else (*earlier.stops, StoreStop(origin.key or "", origin.entry)),
                        either(spelt[earlier.start : earlier.end], earlier.spelt),
                        whole and earlier.whole,
                        earlier.holders,
                    )
                )
        return strands

    def _tick(self) -> int:
        self.now += 1
        return self.now


def either(one: bytes, other: bytes) -> bytes:
    return (int.from_bytes(one) | int.from_bytes(other)).to_bytes(len(one))


def _questions(needle: Letters, steps: list[_Step]) -> list[_Question]:
    matches = (step.match for step in steps)
    return [
        (one.held.origin, needle.part(one.start, one.end)) for one in matches if isinstance(one.held.origin, PassedText)
    ]


def _steps(scope: CellScope, needle: Letters, before: int, spelt: ReachableLiterals) -> list[_Step]:
    if not scope.has_sources or 0 not in (mask := spelt.mask(needle)):
        return []
    matches = scope.index.matches(needle, before)
    for value in scope.large:
        if scope.loaded[value] < before:
            matches += value.index.matches(needle, before)
    cover = best_cover(needle, matches)
    explained = bytearray(mask + b"\1")  # the last stands for both ends
    for match in cover:
        explained[match.start : match.end] = b"\1" * (match.end - match.start)
    return [
        _Step(match, mask[match.start : match.end], bool(explained[match.start - 1] and explained[match.end]))
        for match in cover
        if 0 in mask[match.start : match.end] and not spelt.holds(needle.symbols[match.start : match.end])
    ]
