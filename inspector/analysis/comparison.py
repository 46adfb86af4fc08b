"""Two runs side by side: their cells paired, and in each pair the script, the calls, the outputs and the store."""

import math
import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from enum import StrEnum
from itertools import accumulate, takewhile, zip_longest
from operator import eq
from typing import NamedTuple, TypeVar

from inspector.script.syntax import utf16
from inspector.timeline.json_text import indented, parse_object
from inspector.timeline.labels import short_name
from inspector.timeline.recording import RecordedCell, Recording
from inspector.timeline.records import Entry, Kind
from inspector.timeline.text import JsonText, one_line
from inspector.timeline.values import Evidence, TurnEnding

T = TypeVar("T")

_MOST_ALIGNED = 2000  # past this, what differs is paired in order: aligning costs the square of the length
_MOST_WORDS = 5000  # in a line; past this, all from its first change to its last counts as changed
_WORD = re.compile(r"\w+|\s+|.", re.DOTALL)


class Likeness(StrEnum):
    SAME = "same"
    DIFFERENT = "different"
    UNKNOWN = "unknown"  # one of the two recordings lacks it


class Side(NamedTuple):
    label: str
    text: str | None  # none where it is unknown


@dataclass(frozen=True, slots=True)
class ComparedLine:
    part: str
    likeness: Likeness
    left: Side | None  # none where that run has no such thing
    right: Side | None


@dataclass(frozen=True, slots=True)
class CellPair:
    left: int | None  # the cells' numbers
    right: int | None
    lines: list[ComparedLine]

    @property
    def is_answer(self) -> bool:
        """It holds no cells, but what the agent said at the end."""
        return self.left is None and self.right is None

    @property
    def likeness(self) -> Likeness:
        found = {line.likeness for line in self.lines}
        return next((one for one in (Likeness.DIFFERENT, Likeness.UNKNOWN) if one in found), Likeness.SAME)


def compare(left: Recording, right: Recording, right_is_a_part: bool = False) -> list[CellPair]:
    """With `right_is_a_part`, the left's cells before and after those that were run again are left out."""
    keys = {cell.entry.key for cell in left.cells} & {cell.entry.key for cell in right.cells}

    def identities(recording: Recording) -> list[Hashable]:
        return [(cell.entry.key,) if cell.entry.key in keys else cell.source for cell in recording.cells]

    pairs = list(line_up(identities(left), identities(right)))
    paired = [place for place, (_, other) in enumerate(pairs) if other is not None]
    if right_is_a_part and paired:
        pairs = pairs[paired[0] : paired[-1] + 1]
    return [
        CellPair(
            None if one is None else one + 1,
            None if other is None else other + 1,
            list(_lines(_item(left.cells, one), _item(right.cells, other))),
        )
        for one, other in pairs
    ]


def compare_branch(origin: Recording, branch: Recording) -> list[CellPair]:
    """From the edited cell to the end of as many turns as the branch has, and then the last answer of each."""
    keys = [cell.entry.key for cell in origin.cells]
    if not branch.cells or branch.cells[0].entry.key not in keys:
        return compare(origin, branch)
    first = keys.index(branch.cells[0].entry.key)
    start = origin.cells[first].entry.at
    turns = max(sum(turn.status != TurnEnding.FAILED for turn in branch.of(Kind.TURN)), 1)
    later_turns = [turn.at for turn in origin.of(Kind.TURN) if turn.at > start]
    end = min(later_turns[turns - 1 :], default=math.inf)
    rest = Recording(
        [entry for entry in origin.top_level if start <= entry.at < end],
        [cell for cell in origin.cells[first:] if cell.entry.at < end],
        origin.texts,
    )
    pairs = [CellPair(first + 1, 1, list(_lines(rest.cells[0], branch.cells[0])))]
    for pair in compare(replace(rest, cells=rest.cells[1:]), replace(branch, cells=branch.cells[1:])):
        pairs.append(CellPair(pair.left and pair.left + first + 1, pair.right and pair.right + 1, pair.lines))
    answers = _last_answer(rest), _last_answer(branch)
    if any(answers):
        pairs.append(CellPair(None, None, [_line("answer", *answers)]))
    return pairs


def _last_answer(recording: Recording) -> Side | None:
    for message in reversed(recording.of(Kind.MESSAGE)):
        if message.name == "assistant" and message.body:
            text = recording.texts[message.body.id]
            return Side(one_line(text), text)
    return None


def line_up(left: Sequence[Hashable], right: Sequence[Hashable]) -> Iterator[tuple[int | None, int | None]]:
    """Pairs of indexes: equal items face each other, and what lies between them is paired in order."""
    blocks = [(0, len(left), 0, len(right))]
    if left != right and max(len(left), len(right)) <= _MOST_ALIGNED:
        blocks = [block[1:] for block in SequenceMatcher(None, left, right, autojunk=False).get_opcodes()]
    for left_start, left_end, right_start, right_end in blocks:
        yield from zip_longest(range(left_start, left_end), range(right_start, right_end))


def _item(items: Sequence[T], index: int | None) -> T | None:
    return None if index is None else items[index]


def _lines(left: RecordedCell | None, right: RecordedCell | None) -> Iterator[ComparedLine]:
    yield _line("script", *(Side(one_line(cell.source), cell.source) if cell else None for cell in (left, right)))
    if not (left and right):
        return
    calls = [[(call.name, _laid_out(cell.text(call.body))) for call in cell.calls] for cell in (left, right)]
    left_calls = left.calls
    right_calls = right.calls
    for one, other in line_up(*calls):
        yield from _call_lines((left, _item(left_calls, one)), (right, _item(right_calls, other)))
    writes = _writes(left), _writes(right)
    for name in writes[0] | writes[1]:
        # A file records no writes, so there the lack of one proves nothing.
        sides = [
            known.get(name) or (None if cell.ran_here or cell.entry.verdict == "same" else Side(name, None))
            for cell, known in zip((left, right), writes, strict=True)
        ]
        yield _line("store", *sides)
    outputs = [[item.value for item in cell.received] for cell in (left, right)]
    for pair in line_up(*outputs):
        texts = (_item(values, index) for values, index in zip(outputs, pair, strict=True))
        yield _line("output", *(None if text is None else Side(one_line(text), text) for text in texts))
    yield _line("ending", *map(_ending, (left, right)))


def _line(part: str, left: Side | None, right: Side | None) -> ComparedLine:
    if any(side and side.text is None for side in (left, right)):
        return ComparedLine(part, Likeness.UNKNOWN, left, right)
    same = left and right and left.text == right.text
    return ComparedLine(part, Likeness.SAME if same else Likeness.DIFFERENT, left, right)


def _call_lines(*calls: tuple[RecordedCell, Entry | None]) -> Iterator[ComparedLine]:
    made: list[Side | None] = []
    results: list[Side | None] = []
    for cell, call in calls:
        if not call:
            made.append(None)
            continue
        known = call.body and not call.body_is_partial
        arguments = f"{call.name}\n{_laid_out(cell.text(call.body))}" if known else None
        made.append(Side(f"{short_name(call.name)}  {call.label}", arguments))
        results.append(_result(cell, call))
    line = _line("call", *made)
    if line.likeness == Likeness.DIFFERENT and any(call and call.evidence == Evidence.INFERRED for _, call in calls):
        line = ComparedLine("call", line.likeness if all(made) else Likeness.UNKNOWN, *made)  # it may never have run
    yield line
    if all(made):
        line = _line("result", *results)
        if line.likeness == Likeness.DIFFERENT and _differ_only_in_unknown_fields(calls):
            line = ComparedLine("result", Likeness.UNKNOWN, *results)
        yield line


def _result(cell: RecordedCell, call: Entry) -> Side:
    result = cell.text(call.result)
    error = cell.text(call.error)
    whole = _laid_out(result) if result else f"{call.status}: {error or ''}"
    label = one_line(result or whole or "")
    if call.is_recovered and (result or error):
        return Side(f"recovered: {label}", whole)
    lacking = call.result_is_partial or call.is_recovered or call.status in ("unknown", "pending")
    return Side("unknown", None) if lacking else Side(label, whole)


def _differ_only_in_unknown_fields(calls: Sequence[tuple[RecordedCell, Entry | None]]) -> bool:
    unknown = {name for _, call in calls if call for name in call.unknown_fields}
    results = [parse_object(cell.text(call.result)) for cell, call in calls if call]
    left, right = ({name: value for name, value in result.items() if name not in unknown} for result in results)
    return bool(unknown) and all(results) and left == right


def _writes(cell: RecordedCell) -> dict[str, Side]:
    writes = (child for child in cell.children if child.kind == Kind.STORE_WRITE)
    return {one.name: Side(f"{one_line(one.name)} = {one.label}", _laid_out(cell.text(one.body))) for one in writes}


def _ending(cell: RecordedCell) -> Side:
    message = (cell.error or "").partition("\n    at ")[0]
    text = f"{cell.entry.status}: {message}" if message else cell.entry.status or ""
    return Side(one_line(text), text)


def _laid_out(value: JsonText | None) -> str | None:
    """A member to a line and in one order, so that two values can be told apart by their lines."""
    return value and indented(value, sort_keys=True)


def changed_parts(line: str, other: str) -> list[tuple[int, int]]:
    """The runs of words in a line that another lacks at that place, in UTF-16 units."""
    words = _WORD.findall(line)
    other_words = _WORD.findall(other)
    if max(len(words), len(other_words)) > _MOST_WORDS:
        return [changed_part(line, other)]
    offsets = [0, *accumulate(len(utf16(word)) // 2 for word in words)]
    changes = SequenceMatcher(None, words, other_words).get_opcodes()
    return [(offsets[start], offsets[end]) for kind, start, end, _, _ in changes if kind in ("replace", "delete")]


def changed_part(line: str, other: str) -> tuple[int, int]:
    """What is left of a line without the start and the end that it shares with another, in UTF-16 units."""
    start = sum(takewhile(bool, map(eq, line, other)))
    end = len(line) - sum(takewhile(bool, map(eq, reversed(line[start:]), reversed(other[start:]))))
    return len(utf16(line[:start])) // 2, len(utf16(line[:end])) // 2
