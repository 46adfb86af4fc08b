"""Replaces each secret, wherever it stands and however it is spelt, by a placeholder of its own.

A placeholder is as long as its secret, so positions in scripts, sizes and the places of cuts hold.
"""

import dataclasses
import json
import re
from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar

from inspector.analysis.secrets import values
from inspector.analysis.secrets.detector import Secret, find_secrets
from inspector.analysis.secrets.spellings import SHORTEST, encoded, escaped, unescaped
from inspector.exporters.word_search import WordSearch
from inspector.timeline.json_text import is_json
from inspector.timeline.text import dump_json

T = TypeVar("T")

_JSON_STRING = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"')
_PLACEHOLDER = re.compile(r"MASKED_(\d{1,6})")
_PLAIN_WORDS = re.compile(r"[A-Z]?[a-z ]+|[A-Z ]+")
_SHORTEST_PART = 8  # of a secret that truncation has cut
_VOCABULARY = frozenset({"dialect", "medium", "part", "by", "kind", "origin"})  # fields whose words are ours


class _Replacement(NamedTuple):
    number: int  # of the secret, from 1
    length: int


class SecretMasker:
    """Learns the secrets of a session, and masks them in its texts and records."""

    def __init__(self, recorded: Iterable[object]) -> None:
        """Looks through all that is to be masked, since a secret may be recognisable in only one of its places."""
        self.count = 0
        self._numbers: dict[str, int] = {}  # by secret, without escapes
        self._replacements: dict[str, _Replacement] = {}  # by spelling
        self._learned: set[str] = set()  # the spellings in which secrets were found
        self._numeric: set[int] = set()  # secrets that stand as numbers, and must stay numbers
        self._numbers_taken = 0  # by the placeholders of an earlier export
        searched: set[int] = set()
        for text in _texts_in(recorded):
            if hash(text) not in searched:
                searched.add(hash(text))
                self._search(text)
        short = {spelling for spelling, (_, length) in self._replacements.items() if length < SHORTEST}
        self._short = WordSearch(short, values.SHORTEST)
        self._whole = WordSearch(self._replacements.keys() - short, SHORTEST)
        self._beginnings = WordSearch(self._replacements, _SHORTEST_PART)
        self._endings = WordSearch((spelling[::-1] for spelling in self._replacements), _SHORTEST_PART)

    def masked(self, value: T) -> T:
        """The same text, record or collection of them."""
        plain: Any = value
        if not self.count:
            return value
        if type(plain) is str:
            plain = self._mask(plain)
        elif dataclasses.is_dataclass(plain) and not isinstance(plain, type):
            plain = dataclasses.replace(plain, **{name: self.masked(one) for name, one in _fields(plain)})
        elif type(plain) is dict:
            plain = {key: one if key in _VOCABULARY else self.masked(one) for key, one in plain.items()}
        elif type(plain) in (list, tuple):
            plain = type(plain)(map(self.masked, plain))
        masked: T = plain
        return masked

    def _search(self, text: str) -> None:
        self._numbers_taken = max([self._numbers_taken, *map(int, _PLACEHOLDER.findall(text))])
        for secret in find_secrets(text):
            self._learn(text, secret)

    def _learn(self, text: str, secret: Secret) -> None:
        next_number = self.count + 1
        for start, end in secret.spans:
            spelling = text[start:end]
            layers = unescaped(spelling)
            number = self._numbers.setdefault(layers[-1], next_number)
            self.count = max(self.count, number)
            if spelling.isdigit() and text[start - 1 : start] not in "\"'`":
                self._numeric.add(number)
            if spelling not in self._learned:
                self._learned.add(spelling)
                self._learn_spellings(layers, number)

    def _learn_spellings(self, layers: list[str], number: int) -> None:
        # Escapes do not lengthen the placeholder, or a script would pass another one than its call has on record.
        replacement = _Replacement(number, len(layers[-1]))
        for layer in set(layers):
            self._replacements.update(dict.fromkeys(escaped(layer), replacement))
            for spelling in encoded(layer) if replacement.length >= SHORTEST else ():
                self._replacements.setdefault(spelling, _Replacement(number, len(spelling)))

    def _mask(self, text: str) -> str:
        masked = self._replace(text)
        if masked != text and is_json(text) and not is_json(masked):  # it was part of a number or an escape
            return _JSON_STRING.sub(lambda string: dump_json(self._replace(json.loads(string[0]))), text)
        return masked

    def _replace(self, text: str) -> str:
        pieces = []
        done = 0
        found = [*self._whole.whole_words(text), *self._short_secrets(text)]
        for start, spelling in sorted(found, key=itemgetter(0)):
            end = start + len(spelling)
            if start >= done:
                pieces += [text[done:start], self._placeholder(*self._replacements[spelling])]
            elif end > done:  # it overlaps the secret before it
                pieces.append("x" * (end - done))
            done = max(done, end)
        pieces.append(text[done:])
        parts = "".join(pieces).split("…")
        last = len(parts) - 1
        return "…".join(self._replace_cut_ends(part, index > 0, index < last) for index, part in enumerate(parts))

    def _short_secrets(self, text: str) -> Iterator[tuple[int, str]]:
        if not any(self._short.whole_words(text)):
            return
        for secret in find_secrets(text):
            start, end = secret.spans[0]
            replacement = self._replacements.get(text[start:end])
            if replacement and replacement.length < SHORTEST:
                yield start, text[start:end]

    def _replace_cut_ends(self, text: str, starts_at_cut: bool, ends_at_cut: bool) -> str:
        """Truncation leaves a part of a secret beside an ellipsis, or at either end of a text.

        Without an ellipsis, a plain word is there by chance: a passphrase may end in "password".
        """
        length, spelling = self._beginnings.word_cut_short(text) or (0, "")
        if length and (ends_at_cut or not _PLAIN_WORDS.fullmatch(text[-length:])):
            text = text[:-length] + self._placeholder(self._replacements[spelling].number, length)
        length, backwards = self._endings.word_cut_short(text[::-1]) or (0, "")
        if length and (starts_at_cut or not _PLAIN_WORDS.fullmatch(text[:length])):
            text = self._placeholder(self._replacements[backwards[::-1]].number, length) + text[length:]
        return text

    def _placeholder(self, number: int, length: int) -> str:
        shown = number + self._numbers_taken
        if number in self._numeric:
            return f"0{shown}".rjust(length, "9")
        name = f"MASKED_{shown}"
        if length <= len(name):
            return name
        return f"{name}_".ljust(length, "x")


def _fields(record: Any) -> Iterator[tuple[str, Any]]:
    names = (field.name for field in dataclasses.fields(record))
    return ((name, getattr(record, name)) for name in names if name not in _VOCABULARY)


def _texts_in(values: Iterable[object]) -> Iterator[str]:
    for value in values:
        if type(value) is str:
            yield value
        elif dataclasses.is_dataclass(value):
            yield from _texts_in(one for _, one in _fields(value))
