"""Checks what a script may do against the record: whether the part of a result that it reads is in an argument."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from inspector.analysis.flows.passages import letters_of
from inspector.script.dataflow.labels import ANY, PARSED, Form, Path
from inspector.timeline.json_text import parse_json
from inspector.timeline.text import dump_json

MOST_PARTS = 2000
_WINDOW = 10  # letters
_SAMPLES = 24
_RESPELT = re.compile(r"[\\%]|[^\0-\x7f]")  # what changing case or escaping may turn into other letters


class Part:
    """A value inside a result."""

    def __init__(self, path: Path, value: Any, is_exact: bool = True) -> None:
        self.path = path
        self.value = value
        self.is_exact = is_exact  # else the script reads only something inside it

    @cached_property
    def text(self) -> str:
        return self.value if isinstance(self.value, str) else dump_json(self.value)

    @cached_property
    def symbols(self) -> bytes:
        return letters_of(self.text).symbols

    @cached_property
    def strings(self) -> list[str]:
        """Some of the texts in it."""
        return list(islice(_strings(self.value), 40))


def _strings(value: Any) -> Iterator[str]:
    waiting = [value]
    while waiting:
        one = waiting.pop()
        if isinstance(one, str):
            yield one
        elif isinstance(one, dict | list):
            waiting += one.values() if isinstance(one, dict) else one


def parts_at(result: Any, path: Path) -> list[Part]:
    """An index stands for any element, as the script may have sorted or shifted the array."""
    parts = [Part((), result)]
    for step in path:
        parts = list(islice((inner for part in parts for inner in _inside(part, step)), MOST_PARTS))
    return parts


def _inside(part: Part, step: str) -> Iterator[Part]:
    value = part.value
    if not part.is_exact:
        yield part
    elif step == PARSED:
        parsed = parse_json(value, default=...) if isinstance(value, str) else ...
        yield Part(part.path, value, is_exact=False) if parsed is ... else Part((*part.path, step), parsed)
    elif isinstance(value, dict):
        keys = value if step == ANY else [step] * (step in value)
        yield from (Part((*part.path, key), value[key]) for key in keys)
    elif isinstance(value, list):
        if step == ANY or step.isdecimal():
            yield from (Part((*part.path, str(place)), one) for place, one in enumerate(value))
    elif isinstance(value, str):
        yield Part(part.path, value, is_exact=False)


def share(needle: bytes, symbols: bytes) -> float:
    """About how much of some letters is among others."""
    if len(needle) <= _WINDOW:
        return float(bool(needle) and needle in symbols)
    starts = range(0, len(needle) - _WINDOW + 1, max(len(needle) // _SAMPLES, 1))
    return sum(needle[start : start + _WINDOW] in symbols for start in starts) / len(starts)


class ScoredPart(NamedTuple):
    score: float  # 1 if the part is there whole, 0 if nothing shows it, and -1 if it cannot have got there
    part: Part | None = None


NO_EVIDENCE = ScoredPart(0)
REFUTED = ScoredPart(-1)


def weigh(parts: list[Part], form: Form, argument: Part, compares: bool) -> ScoredPart:
    """`parts` are all that a script can have read, and `form` is what it makes of them.

    A partial match costs more and refutes nothing, so it is looked for only where one `compares` several sources.
    """
    if form > Form.TEXT:
        return ScoredPart(0, parts[0] if len(parts) == 1 else None)
    if not parts:
        return REFUTED
    if form <= Form.WITHIN:
        symbols = argument.symbols
        whole = [part for part in parts if part.is_exact and part.symbols in symbols and _is_in(part, argument)]
        if whole:
            return ScoredPart(1, max(whole, key=lambda part: len(part.text)))
        if len(parts) < MOST_PARTS and all(_would_show(part, form, argument) for part in parts):
            return REFUTED
    if not compares:
        return ScoredPart(0, parts[0] if len(parts) == 1 else None)
    scored = [(share(argument.symbols, part.symbols), part) for part in parts[:100]]
    score, best = max(scored, key=lambda pair: pair[0])
    return ScoredPart(0.9 * score * (len(argument.symbols) >= 4), best if score or len(parts) == 1 else None)


def _is_in(part: Part, argument: Part) -> bool:
    """Given that its letters are."""
    if not part.symbols:
        return bool(part.text.strip()) and part.text.strip() in argument.text
    return not isinstance(part.value, int) or bool(re.search(rf"(?<!\d){part.text}(?!\d)", argument.text))


def _would_show(part: Part, form: Form, argument: Part) -> bool:
    """Whether a part that is not in an argument would be recognised there, had the script passed it on."""
    if not part.is_exact:
        return False
    if isinstance(part.value, str):
        if not _RESPELT.search(part.text):
            return True
        plain = (letters_of(word).symbols for word in _RESPELT.split(part.text[:2000]))
        longest = max((symbols[5:] for symbols in plain), key=len)  # an escape may swallow the first few
        return len(longest) >= 4 and longest not in argument.symbols
    if isinstance(part.value, int):
        return abs(part.value) < 2**53 and (form == Form.SAME or part.symbols not in argument.symbols)
    return part.value is None
