"""Replaces each secret, wherever it stands and however it is spelt, by a placeholder of its own.

A placeholder is as long as what it replaces, so positions in scripts, sizes and the places of cuts all hold.
"""

import base64
import dataclasses
import json
import re
from collections.abc import Iterable, Iterator
from os.path import commonprefix
from typing import Any, TypeVar
from urllib.parse import quote

from inspector.exporters.secrets import secrets_in
from inspector.timeline.json_text import is_json
from inspector.timeline.text import dump_json, to_bytes

T = TypeVar("T")

_JSON_STRING = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"')
_SHORTEST_PART = 8
_VOCABULARY = frozenset({"dialect", "medium", "part", "by", "kind", "origin"})  # fields whose words are ours


class Masker:
    def __init__(self, recorded: Iterable[object]) -> None:
        """Looks through all that is to be masked, since a secret may be recognisable in only one of its places."""
        self._numbers: dict[str, int] = {}  # by spelling
        self._pieces: dict[str, int] = {}
        self.count = 0
        searched: set[int] = set()
        taken = 0  # by the placeholders of an earlier export
        for text in _texts_in(recorded):
            if hash(text) not in searched:
                searched.add(hash(text))
                taken = max([taken, *map(int, re.findall(r"MASKED_(\d{1,6})", text))])
                for pieces in secrets_in(text):
                    self._learn(pieces)
        self._numbers = {one: self._numbers[one] + taken for one in sorted(self._numbers, key=len, reverse=True)}
        self._pieces = {piece: number + taken for piece, number in self._pieces.items()}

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

    def _learn(self, pieces: tuple[str, ...]) -> None:
        if new := [piece for piece in pieces if piece not in self._numbers]:
            self.count += 1
            self._pieces |= dict.fromkeys(new, self.count)
            self._numbers |= {spelling: self.count for piece in new for spelling in _spellings(piece)}

    def _mask(self, text: str) -> str:
        masked = self._replace(text)
        if masked != text and is_json(text) and not is_json(masked):  # it was part of a number or an escape
            return _JSON_STRING.sub(lambda string: dump_json(self._replace(json.loads(string[0]))), text)
        return masked

    def _replace(self, text: str) -> str:
        for spelling, number in self._numbers.items():
            if spelling in text:
                text = text.replace(spelling, _placeholder(number, len(spelling)))
        for piece, number in self._pieces.items() if len(text) >= _SHORTEST_PART else ():
            text = _without_beginning(text, piece, _placeholder(number, 0))
            if piece[-_SHORTEST_PART:] in text:
                text = _without_beginning(text[::-1], piece[::-1], _placeholder(number, 0), backwards=True)[::-1]
        return text


def _placeholder(number: int, length: int) -> str:
    name = f"MASKED_{number}"
    return (name + "_" * (length > len(name))).ljust(length, "x")


def _without_beginning(text: str, secret: str, name: str, backwards: bool = False) -> str:
    """Truncation leaves the first part of a secret before an ellipsis, or at the end of a text."""
    start = text.find(secret[:_SHORTEST_PART])
    while start >= 0:
        end = start + len(commonprefix([text[start : start + len(secret)], secret]))  # noqa: RUF071 (these are no paths)
        if text[end : end + 1] in ("", "…"):
            filler = f"{name}_".ljust(end - start, "x")[: max(end - start, len(name))]
            text = text[:start] + filler[:: -1 if backwards else 1] + text[end:]
        start = text.find(secret[:_SHORTEST_PART], end)
    return text


def _spellings(secret: str) -> Iterator[str]:
    data = to_bytes(secret)
    yield from (secret, quote(data, ""), json.dumps(secret)[1:-1], secret.replace("/", "\\/"))
    if len(secret) >= 2 * _SHORTEST_PART:
        yield from (secret.upper(), secret.lower())
    if len(secret) >= _SHORTEST_PART:
        yield data.hex()
        for shift in range(3):  # inside other base64, these letters depend on the secret alone
            encoded = base64.b64encode(bytes(shift) + data).decode()
            yield encoded[(0, 2, 3)[shift] : (shift + len(data)) * 4 // 3]


def _fields(record: Any) -> Iterator[tuple[str, Any]]:
    names = (field.name for field in dataclasses.fields(record))
    return ((name, getattr(record, name)) for name in names if name not in _VOCABULARY)


def _texts_in(values: Iterable[object]) -> Iterator[str]:
    for value in values:
        if type(value) is str:
            yield value
        elif dataclasses.is_dataclass(value):
            yield from _texts_in(one for _, one in _fields(value))
