"""Values that can be recognised in a script's output, and the template that such output stands for."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from inspector.debugger.recovery.template import Hole, HoleForm, Piece


class Field(NamedTuple):
    """One field of one call's result. "" is a result that is no object, and `ERROR` a rejection."""

    sequence: int
    name: str


ERROR = "(error)"

# A text is a Yi syllable, which has no case, between two kinds of space that trim() removes. Quotes show its escaping.
_FIRST_LETTER = 0xA000
_MOST_FIELDS = 0x48C
_LEADING = "\u2002"
_TRAILING = "\u2003"
_FIRST_NUMBER = 73_190_000
_FRACTION = 0.15625
_MARKER = re.compile(
    r'(?P<text>\u2002?(?P<letter>[\ua000-\ua48b])(?:(?P=letter)|(?P<escape>\\*+)"(?=(?P=letter)))*+\u2003?)'
    r"|(?P<number>7319\d{4})(?P<fraction>\.15625)?"
    r'|\{\s*"probe": ?(?P<object>7319\d{4})\s*\}'
)


class TooManyFields(Exception):
    """A cell has more fields to recover than there are markers."""


def text_length(source: str, outputs: Sequence[str]) -> int:
    """For a script that slices. A marker that is longer than any output shows a limit that the true text reached."""
    length = max((len(output.encode("utf-16", "replace")) // 2 for output in outputs), default=1)
    numbers = set(re.findall(r"\d+", source))
    while numbers & {str(length + 3), str(length + 4)}:  # that slice would end at a quote, which reads as a literal
        length += 1
    return length


class Markers:
    """The markers of one cell. A field has the same one in every run."""

    def __init__(self) -> None:
        self._numbers: dict[Field, int] = {}
        self._fields: list[Field] = []
        self._lengths: set[int] = set()

    def make(self, field: Field, form: HoleForm, length: int) -> Any:
        """`length` is the least that a text has."""
        if field not in self._numbers:
            if len(self._fields) == _MOST_FIELDS:
                raise TooManyFields
            self._numbers[field] = len(self._fields)
            self._fields.append(field)
        number = self._numbers[field]
        if form == HoleForm.TEXT:
            letter = chr(_FIRST_LETTER + number)
            self._lengths.add(length + 2)
            return f'{_LEADING}{letter}"{letter * length}"{letter}{_TRAILING}'
        if form == HoleForm.JSON:
            return {"probe": _FIRST_NUMBER + number}
        return _FIRST_NUMBER + number + (_FRACTION if form == HoleForm.DECIMAL else 0)

    def template(self, text: str) -> list[Piece]:
        pieces: list[Piece] = []
        at = 0
        for found in _MARKER.finditer(text):
            hole = self._hole(found)
            if hole:
                pieces += [text[at : found.start()], hole]
                at = found.end()
        pieces.append(text[at:])
        return [piece for piece in pieces if piece]

    def _hole(self, found: re.Match[str]) -> Hole | None:
        letter = found["letter"]
        number = ord(letter) - _FIRST_LETTER if letter else int(found["number"] or found["object"]) - _FIRST_NUMBER
        if number >= len(self._fields):
            return None
        field = self._fields[number]
        if found["object"]:
            return Hole(field, HoleForm.JSON)
        if found["number"]:
            return Hole(field, HoleForm.DECIMAL if found["fraction"] else HoleForm.INTEGER)
        text = found["text"]
        has_ends = text.startswith(_LEADING) and text.endswith(_TRAILING)
        is_whole = has_ends and text.count('"') == 2 and text.count(letter) in self._lengths
        return Hole(field, HoleForm.TEXT, len(found["escape"] or "").bit_length(), is_whole)
