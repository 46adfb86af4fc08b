"""The filter language: `tool:exec_command status:failed slower than 2s -"cargo test"`. docs/window.md describes it."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import TypeAlias

from inspector.errors import InspectorError
from inspector.timeline.labels import short_name
from inspector.timeline.records import Entry, Kind
from inspector.timeline.text import dump_json
from inspector.timeline.values import Outcome, Status, Verdict

Texts: TypeAlias = Callable[[Entry], Iterable[str]]
"""Gives an entry's recorded texts. It is asked only if the entry's own fields do not settle the matter."""

_TERM = re.compile(
    r"""(?P<negated>-(?=[^\s-])|not\s+(?=(?:tool|status|store):|(?:slower|larger)(?::|\s+than\b)|"))?
        (?: (?P<measure>slower|larger)(?:\s+than\b\s*|:)(?P<amount>[\d.]*\s?(?:ms|s|min|b|kb|mb)\b|\S*)
          | (?:(?P<field>tool|status|store):)?(?:"(?P<quoted>[^"]*)"?|(?P<word>\S+)) )""",
    re.VERBOSE | re.IGNORECASE,
)
_AMOUNT = re.compile(r"(\d+(?:\.\d*)?|\.\d+)\s?([a-z]*)")
_UNITS = {"slower": {"ms": 1e3, "s": 1e6, "min": 6e7}, "larger": {"b": 1, "kb": 1e3, "mb": 1e6}}
_EXAMPLES = {"slower": "500ms, 2s or 1min", "larger": "800B, 10kB or 1MB"}
_STATUSES = list(dict.fromkeys([*Status, *Outcome, *Verdict]))


@dataclass(frozen=True, slots=True)
class _Term:
    test: Callable[[Entry, Texts], bool]
    negated: bool
    reads_texts: bool = False
    field: str = ""  # none for free text
    value: str = ""


@dataclass(frozen=True, slots=True)
class Filter:
    terms: tuple[_Term, ...]
    dashed_words: tuple[str, ...] = ()  # such as -n, which may have been meant as text

    @property
    def has_fields(self) -> bool:
        """Whether any term is more than free text."""
        return any(term.field for term in self.terms)

    @property
    def needed_texts(self) -> list[str]:
        """The free texts that a match must hold, other than those that a status would satisfy."""
        free = (term.value for term in self.terms if not term.field and not term.negated)
        return [text for text in free if text and text not in _STATUSES]

    @property
    def asks_about_failure(self) -> bool:
        return any(term.value == Status.FAILED for term in self.terms)

    def matches(self, entry: Entry, texts: Texts) -> bool:
        return all(term.test(entry, texts) != term.negated for term in self.terms)

    def excludes(self, entry: Entry, texts: Texts) -> bool:
        """Whether a negated term rules it out."""
        return any(term.test(entry, texts) for term in self.terms if term.negated)


def parse_filter(text: str) -> Filter:
    """Raises InspectorError with what to type instead."""
    terms = []
    dashed_words = []
    for found in _TERM.finditer(text):
        value = (found["word"] if found["quoted"] is None else found["quoted"]) or ""
        field = (found["field"] or "").lower()
        negated = bool(found["negated"])
        if found["measure"]:
            measure = found["measure"].lower()
            terms.append(_Term(_measure(measure, found["amount"].lower()), negated, field=measure))
        elif field:
            test = {"tool": _tool, "status": _status, "store": _store}[field](value.casefold())
            terms.append(_Term(test, negated, field=field, value=value.casefold()))
        elif found["word"] and value.lower() in ("tool:", "status:", "store:"):
            raise InspectorError(f"Put a value right after {value} such as tool:exec_command, status:failed or store:*")
        else:
            terms.append(_Term(_free_text(value.casefold()), negated, reads_texts=True, value=value.casefold()))
            if negated and found["word"]:
                dashed_words.append(found[0])
    return Filter(tuple(sorted(terms, key=lambda term: term.reads_texts)), tuple(dashed_words))


def _measure(measure: str, amount: str) -> Callable[[Entry, Texts], bool]:
    found = _AMOUNT.fullmatch(amount)
    if not found or found[2] not in _UNITS[measure]:
        raise InspectorError(f"“{measure} than” needs an amount with its unit, such as {_EXAMPLES[measure]}")
    bound = float(found[1]) * _UNITS[measure][found[2]]
    if measure == "slower":
        return lambda entry, _: (entry.duration or 0) > bound
    return lambda entry, _: _size(entry) > bound


def _size(entry: Entry) -> int:
    if entry.kind == Kind.CELL:
        return max(entry.returned_bytes or 0, entry.received_bytes or 0)
    return max((payload.size for payload in (entry.body, entry.result, entry.error) if payload), default=0)


def _fits(pattern: str, name: str) -> bool:
    name = name.casefold()
    return fnmatchcase(name, pattern.replace("[", "[[]")) if "*" in pattern else pattern in name


def _tool(pattern: str) -> Callable[[Entry, Texts], bool]:
    def test(entry: Entry, _: Texts) -> bool:
        names = entry.calls_by_tool if entry.kind == Kind.CELL else [entry.name] * (entry.kind == Kind.CALL)
        return any(_fits(pattern, name) or _fits(pattern, short_name(name)) for name in names)

    return test


def _store(pattern: str) -> Callable[[Entry, Texts], bool]:
    return lambda entry, _: entry.kind in (Kind.STORE_READ, Kind.STORE_WRITE) and _fits(pattern, entry.name)


def _states(entry: Entry) -> set[str | None]:
    """A call that resolved with an error or a bad exit code has failed too."""
    if entry.kind not in (Kind.CELL, Kind.CALL):
        return set()
    return {entry.status, entry.verdict, Status.FAILED if entry.failure is not None else None}


def _status(status: str) -> Callable[[Entry, Texts], bool]:
    if status not in _STATUSES:
        raise InspectorError(f"status: takes one of {', '.join(_STATUSES)}")
    return lambda entry, _: status in _states(entry)


def _free_text(wanted: str) -> Callable[[Entry, Texts], bool]:
    spellings = {wanted, dump_json(wanted)[1:-1]}  # arguments and results are JSON text

    def test(entry: Entry, texts: Texts) -> bool:
        own = f"{entry.name}\n{short_name(entry.name)}\n{entry.label}\n{entry.failure or ''}"
        if wanted in _states(entry) or wanted in own.casefold():
            return True
        return any(spelling in folded for folded in map(str.casefold, texts(entry)) for spelling in spellings)

    return test
