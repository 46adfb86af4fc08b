"""Matches the calls that a cell made with those in its script, and follows their arguments back to results.

A script's summary says what may reach a call. The record then says which pass of a loop, or which branch, it was.
"""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

from inspector.analysis.flows.flow import Mark, StoreStop
from inspector.analysis.flows.scripts.evidence import NO_EVIDENCE, REFUTED, Part, ScoredPart, parts_at, weigh
from inspector.script.dataflow.effects import ScriptCall, Use
from inspector.script.dataflow.labels import ANY, ERROR, SHAPE, Count, Form, OriginLabel, Path, stepped
from inspector.script.dataflow.summary import COMPUTED_KEY, ScriptSummary, summarise
from inspector.timeline.json_text import parse_json
from inspector.timeline.text import JsonText
from inspector.timeline.values import Dialect, Site

UNREACHED = "it does not show how this call is made"
_MOST_CANDIDATES = 1000  # the latest results of one call in a loop
_MOST_SOURCES = 100  # of one value
_FEWEST_SOURCES = 2  # that are kept for a call that has been repeated often
_MOST_COMPARED = 30  # calls in a script, for one that was made
_MOST_STORED = 300  # parts of results in one stored value
_MOST_MARKS = 60


@dataclass(eq=False)
class MadeCall:
    """A call that a cell made."""

    id: int
    tool: str
    arguments: JsonText | None
    site: Site | None
    made_at: int  # only the order of one cell's times counts
    ended_at: int | None = None
    result: JsonText | None = None
    error: str | None = None
    whole_arguments: bool = True
    whole_result: bool = True
    inferred: bool = False
    # The rest is set by its cell.
    cell: "ScriptCell | None" = None
    order: int = 0
    rank: int = 0  # how often the same call in the script had been made before
    matches: list[ScriptCall] = field(default_factory=list)
    rivals: list[ScriptCall] = field(default_factory=list)  # that it could be as well
    _parts: dict[Path, list[Part]] = field(default_factory=dict)

    @cached_property
    def _value(self) -> Any:
        return parse_json(self.result, default=...)

    def parts(self, path: Path) -> list[Part] | None:
        """What its result has at a path. Nothing if that is not on record."""
        if self.error is not None and self.result is None:
            return [Part((ERROR,), self.error)] * (path[:1] == (ERROR,))
        if self._value is ...:
            return None
        if path[:1] == (ERROR,):
            return []
        if path not in self._parts:
            self._parts[path] = parts_at(self._value, path)
        return self._parts[path] if self._parts[path] or self.whole_result else None

    def weigh(self, path: Path, form: Form, argument: Part | None, compares: bool = False) -> ScoredPart:
        parts = self.parts(path)
        if parts is None:
            return NO_EVIDENCE
        rejected = self.error is not None and self.result is None
        if rejected != (path[:1] == (ERROR,)):
            return REFUTED
        if argument is None:
            return ScoredPart(0, parts[0] if len(parts) == 1 else None)
        return weigh(parts, form, argument, compares)


class Reach(NamedTuple):
    """A part of a result that reaches an argument or a stored value."""

    place: Path | None  # nothing if it decides whether the call is made
    source: MadeCall
    path: Path
    form: Form
    stops: tuple[StoreStop, ...]
    marks: tuple[Mark, ...]
    evidence: ScoredPart = NO_EVIDENCE


@dataclass(eq=False)
class Reaches:
    """All that is known about what reaches one call or one stored value."""

    found: list[Reach] = field(default_factory=list)
    passed_over: set[ScriptCall] = field(default_factory=set)  # some of their results were judged not to reach it
    doubts: dict[str | None, str] = field(default_factory=dict)  # by the argument's name, or for all


@dataclass(eq=False)
class TracedStoreValue:
    """A value in the store."""

    key: str
    entry: int
    value: JsonText | None
    cell: "ScriptCell | None"  # nothing if it came from outside
    reaches: Reaches | None = None  # until it is asked for

    def resolved(self) -> Reaches:
        # A key that every cell rewrites makes a chain too long for recursion.
        waiting = [self]
        while waiting:
            stored = waiting[-1]
            if stored.reaches is None and stored.cell:
                earlier = [one for one in stored.cell.loaded_for(stored.key) if one.reaches is None]
                if earlier:
                    waiting += earlier
                    continue
                stored.reaches = stored.cell.into_store(stored)
            waiting.pop()
        return self.reaches or Reaches()


def name_of(place: Path | None) -> str | None:
    """The argument that a place is in. Nothing where it may be any."""
    return place[0] if place and place[0] != ANY else None


class _Arguments:
    """A call's arguments or a stored value, by name."""

    def __init__(self, text: JsonText | None) -> None:
        self.value = parse_json(text, default=...)
        self._parts: dict[str | None, Part] = {}

    def at(self, place: Path | None) -> Part | None:
        if place is None or self.value is ...:
            return None
        name = name_of(place) if isinstance(self.value, dict) else None
        if name not in self._parts:
            self._parts[name] = Part((), self.value if name is None else self.value.get(name, ""))
        return self._parts[name]

    def fit(self, call: ScriptCall) -> bool:
        """Whether they agree with what the script spells out."""
        for name, (constant, prefix) in call.constants.items():
            given = self.value.get(name) if name and isinstance(self.value, dict) else self.value
            if isinstance(given, str | int) and not (str(given).startswith(prefix) and constant in (None, given)):
                return False
        return True


class ScriptCell:
    """One cell's script and calls. The script is read only when a call could have a source."""

    def __init__(self, entry: int, source: str, dialect: Dialect, store: dict[str, TracedStoreValue]) -> None:
        self.entry = entry
        self.source = source
        self.dialect = dialect
        self.store = store  # as of its start; it is shared, and never changed
        self.calls: list[MadeCall] = []
        self._matched = 0  # how many of the calls
        self._made: defaultdict[int, list[MadeCall]] = defaultdict(list)  # by their number in the script
        self._latest: dict[int, int] = {}  # the number last matched, by its offset

    @cached_property
    def summary(self) -> ScriptSummary:
        return summarise(self.source, self.dialect)

    def add(self, call: MadeCall) -> None:
        call.cell = self
        call.order = len(self.calls)
        self.calls.append(call)

    def may_reach(self, call: MadeCall) -> bool:
        return call.order > 0 or (bool(self.store) and "load" in self.source)

    def into_call(self, call: MadeCall) -> Reaches:
        if not self.may_reach(call):
            return Reaches()
        self.match_up_to(call.order)
        if not call.matches:
            return Reaches(doubts={None: self.summary.doubt or UNREACHED})
        arguments = _Arguments(call.arguments if call.whole_arguments else None)
        reaches = self._follow(_uses_of(call.matches, call.rank), call, arguments)
        if self.summary.doubt:
            reaches.doubts[None] = self.summary.doubt
        for use in _uses_of(call.rivals, 0):
            if isinstance(use.origin, int):
                reaches.passed_over.add(self.summary.calls[use.origin])
            else:
                reaches.doubts.setdefault(name_of(use.place), "several of its calls fit this one")
        return reaches

    def loaded_for(self, key: str) -> list[TracedStoreValue]:
        origins = {use.origin for use in self.summary.writes.get(key, ())}
        return [self.store[origin] for origin in origins if isinstance(origin, str) and origin in self.store]

    def into_store(self, stored: TracedStoreValue) -> Reaches:
        summary = self.summary
        if stored.key not in summary.writes:
            why = COMPUTED_KEY if summary.stores_computed_key else "it does not show how this value is stored"
            return Reaches(doubts={None: summary.doubt or why})
        self.match_up_to(len(self.calls) - 1)
        reaches = self._follow(summary.writes[stored.key], None, _Arguments(stored.value))
        if summary.doubt or summary.stores_computed_key:
            reaches.doubts[None] = summary.doubt or COMPUTED_KEY
        if len(reaches.found) > _MOST_STORED or len(reaches.passed_over) > _MOST_STORED:
            return Reaches(reaches.found[-_MOST_STORED:], doubts={None: "a stored value has too many sources"})
        return reaches

    def match_up_to(self, order: int) -> None:
        while self._matched <= order:
            call = self.calls[self._matched]
            self._match(call)
            for match in call.matches:
                call.rank = len(self._made[match.number])
                self._made[match.number].append(call)
            self._matched += 1

    def _match(self, call: MadeCall) -> None:
        options = self.summary.by_site.get(call.site, []) if call.site else []
        options = [one for one in options if one.tool in (call.tool, "")]
        if not options:
            options = [one for one in self.summary.calls if one.tool in (call.tool, "")]
        if len(options) <= 1 or call.inferred:  # an inferred call stands for all at its site
            call.matches = options
            return
        arguments = _Arguments(call.arguments if call.whole_arguments else None)
        options = [one for one in options if one.repeats or not self._made[one.number]]
        options = [one for one in options if arguments.fit(one)] or options
        # The script's own order decides, unless the arguments show otherwise.
        options.sort(key=lambda one: (-len(one.constants), one.number <= self._latest.get(one.offset, -1)))
        best = None
        best_score = -2.0
        for option in options[:_MOST_COMPARED] if len(options) > 1 else ():
            score = self._support(option, call, arguments)
            if score > best_score:
                best = option
                best_score = score
            if score == 1:
                break
        call.matches = [best] if best else options
        call.rivals = [one for one in options if one not in call.matches and best_score < 1]
        for match in call.matches:
            self._latest[match.offset] = match.number

    def _support(self, option: ScriptCall, call: MadeCall, arguments: _Arguments) -> float:
        """How well the record bears out that a call is this one in the script, from -1 to 1."""
        uses = [use for use in _uses_of([option], len(self._made[option.number])) if use.form <= Form.TEXT]
        if not uses:
            return 0
        found = self._follow(uses, call, arguments).found
        weighed = (reach.source.weigh(reach.path, reach.form, arguments.at(reach.place), True) for reach in found)
        return max((evidence.score for evidence in weighed), default=-1)

    def _follow(self, uses: Iterable[Use], target: MadeCall | None, arguments: _Arguments) -> Reaches:
        reaches = Reaches()
        for use in uses:
            marks = tuple(Mark(self.entry, *place) for place in use.trail)
            if use.origin is None:
                if use.form != Form.CHOICE:
                    reaches.doubts[name_of(use.place)] = COMPUTED_KEY
            elif isinstance(use.origin, str):
                if use.origin in self.store:
                    _through_store(self.store[use.origin], use, marks, arguments, reaches)
            else:
                candidates = self._candidates(use.origin, target)
                chosen = _choose(candidates, use, target.rank if target else None, arguments.at(use.place))
                if len(chosen) < len(self._made[use.origin]) and use.form.is_text:
                    reaches.passed_over.add(self.summary.calls[use.origin])
                for one, how in chosen:
                    reaches.found.append(_with_length_field(Reach(use.place, one, use.path, use.form, (), marks, how)))
        return reaches

    def _candidates(self, number: int, target: MadeCall | None) -> list[MadeCall]:
        """The calls made by one in the script that had ended by then."""
        made = self._made[number]
        end = bisect_left(made, target.order, key=lambda call: call.order) if target else len(made)
        until = target.made_at if target else math.inf
        latest = made[max(end - _MOST_CANDIDATES, 0) : end]
        return [call for call in latest if call.ended_at is not None and call.ended_at <= until]


def _uses_of(calls: list[ScriptCall], rank: int) -> Iterator[Use]:
    """What the first pass of a loop alone uses cannot reach a call's repetition."""
    seen = set()
    for call in calls:
        for visit in reversed(call.visits[1:] if rank and len(call.visits) > 1 else call.visits):
            for use in visit:
                if use[:5] not in seen:
                    seen.add(use[:5])
                    yield use


def _choose(
    candidates: list[MadeCall], use: Use, rank: int | None, argument: Part | None
) -> list[tuple[MadeCall, ScoredPart]]:
    if use.among == Count.ALL or (use.among == Count.ONE and rank is None):
        # Else a loop that collects results and calls in each pass would have flows by the square of its passes.
        most = max(_MOST_SOURCES // ((rank or 0) + 1), _FEWEST_SOURCES)
        weighed = [(call, call.weigh(use.path, use.form, argument)) for call in candidates[-most:]]
        return [(call, evidence) for call, evidence in weighed if evidence.score >= 0]
    if use.among == Count.ONE:
        start = (rank or 0) % max(len(candidates), 1)
        likeliest = candidates[start:] + candidates[:start]
    else:
        likeliest = sorted(candidates, key=attrgetter("ended_at"))[::-1]
        if use.form > Form.TEXT:
            likeliest = likeliest[:1]
    best: list[tuple[MadeCall, ScoredPart]] = []
    for call in likeliest[:_MOST_SOURCES]:
        evidence = call.weigh(use.path, use.form, argument, compares=len(likeliest) > 1)
        if evidence.score >= 0 and (not best or (evidence.score > best[0][1].score and _is_telling(evidence, use))):
            best = [(call, evidence)]
        if best and (best[0][1].score >= 0.9 or use.form > Form.TEXT or argument is None):
            break
    return best


def _is_telling(evidence: ScoredPart, use: Use) -> bool:
    """A short value turns up in a text by chance, so it does not outweigh the order of the calls."""
    return use.form == Form.SAME or (evidence.part is not None and len(evidence.part.symbols) >= 8)


def _has_length_field(parts: list[Part] | None) -> bool:
    """Whether `.length` reads a field here that is no number. Only the record tells that from a size."""
    objects = (part.value for part in parts or () if isinstance(part.value, dict))
    return any(isinstance(one.get("length"), str | list | dict) for one in objects)


def _with_length_field(reach: Reach) -> Reach:
    if reach.form == Form.MEASURE and _has_length_field(reach.source.parts(reach.path)):
        return reach._replace(path=(*reach.path, "length"), form=Form.TEXT, evidence=NO_EVIDENCE)
    return reach


def _through_store(
    stored: TracedStoreValue, use: Use, marks: tuple[Mark, ...], arguments: _Arguments, into: Reaches
) -> None:
    may_read_field = use.form == Form.MEASURE and use.path[-1:] == (SHAPE,) and '"length' in (stored.value or "")
    if may_read_field and _has_length_field(parts_at(parse_json(stored.value), use.path[:-1])):
        use = use._replace(path=(*use.path[:-1], "length"), form=Form.TEXT)
    earlier = stored.resolved()
    into.passed_over |= earlier.passed_over
    for name, doubt in earlier.doubts.items():
        if use.form != Form.CHOICE and (name is None or name_of(use.path) in (None, name)):
            into.doubts[name_of(use.place)] = doubt
    is_shape = use.path[-1:] == (SHAPE,)
    path = use.path[:-1] if is_shape else use.path
    for reach in earlier.found:
        held_at = reach.place or ()
        if is_shape and len(held_at) > len(path):
            continue
        if not all(one == other or ANY in (one, other) for one, other in zip(held_at, path, strict=False)):
            continue
        label = OriginLabel(None, 0, reach.path, reach.form)
        for step in path[len(held_at) :]:
            [label] = stepped({label: ()}, step)
        form = use.form if is_shape and len(held_at) == len(path) else label.form.then(use.form)
        place = use.place
        if place is not None and use.form == Form.SAME:
            place = (*place, *held_at[len(use.path) :])[:8]
        evidence = reach.source.weigh(label.path, form, arguments.at(place))
        if evidence.score < 0:
            into.passed_over.update(reach.source.matches)
            continue
        again = any(stop.key == stored.key for stop in reach.stops[-8:])
        stops = reach.stops if again else (*reach.stops, StoreStop(stored.key, stored.entry))
        way = (*reach.marks[:_MOST_MARKS], *marks)
        into.found.append(Reach(place, reach.source, label.path, form, stops, way, evidence))
    into.found = list({reach[:5]: reach for reach in into.found}.values())
