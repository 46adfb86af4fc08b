"""Matches a template with holes against the text that was recorded, in linear time.

Where a text of any content comes next, the rest is placed twice: as far left as it goes, and as far right. A hole is
settled only if both give it the same text.
"""

import json
import re
from collections.abc import Hashable, Sequence
from enum import Enum
from typing import Any, NamedTuple, TypeAlias

from inspector.timeline.json_text import parse_json


class HoleForm(Enum):
    """What can stand in a hole."""

    TEXT = "text"
    INTEGER = "integer"
    DECIMAL = "decimal"
    JSON = "json"


class Hole(NamedTuple):
    """The place of one field in a template."""

    key: Hashable
    form: HoleForm
    escapes: int = 0  # how often a text went through JSON.stringify
    is_whole: bool = True  # else the script printed only a part of the field


class Filling(NamedTuple):
    """What the recorded text has in a hole."""

    hole: Hole
    value: Any
    is_settled: bool  # else the text can be divided in other ways too, and this is one of them


Piece: TypeAlias = str | Hole
_Span: TypeAlias = tuple[int, int]

INVALID = object()
"""The value of a hole that is not settled, where the division that was tried gives none."""

_ESCAPED_TEXT = re.compile(r'(?:[^"\\]++|\\.)*+')
_NUMBERS = {HoleForm.INTEGER: r"-?\d{1,16}?", HoleForm.DECIMAL: r"\d{1,16}?(?:\.\d{1,24}?)??(?:e-\d{1,2}?)??"}
_REVERSED_NUMBERS = {HoleForm.INTEGER: r"\d{1,16}?-??", HoleForm.DECIMAL: r"(?:\d{1,2}?-e)??(?:\d{1,24}?\.)??\d{1,16}?"}
_WHOLE_NUMBER = re.compile(r"-?\d{1,16}(?:\.\d{1,24})?(?:e-\d{1,2})?")
_DECODER = json.JSONDecoder()


def can_be_empty(pieces: Sequence[Piece]) -> bool:
    return all(isinstance(piece, Hole) and piece.form == HoleForm.TEXT for piece in pieces)


def match(pieces: Sequence[Piece], text: str) -> list[Filling] | None:
    """What stands in each hole, or None if the text does not fit."""
    spans: list[_Span] = []
    at = 0
    for place, piece in enumerate(pieces):
        if isinstance(piece, str):
            if not text.startswith(piece, at):
                return None
            at += len(piece)
            continue
        following = pieces[place + 1] if place + 1 < len(pieces) else ""
        if not _ends_by_itself(piece, following):
            return _match_rest(pieces, place, text, at, spans)
        end = _end_of(piece, text, at)
        if end is None:
            return None
        spans.append((at, end))
        at = end
    return _fillings(pieces, text, spans, spans) if at == len(text) else None


def _ends_by_itself(hole: Hole, following: Piece) -> bool:
    if hole.form == HoleForm.JSON:
        return True
    if not isinstance(following, str):
        return False
    if hole.form == HoleForm.TEXT:
        return hole.escapes == 1 and following.startswith('"')
    return not following or following[0] not in "0123456789.e"


def _end_of(hole: Hole, text: str, start: int) -> int | None:
    if hole.form == HoleForm.JSON:
        try:
            return _DECODER.raw_decode(text, start)[1]
        except (ValueError, RecursionError):
            return None
    found = (_ESCAPED_TEXT if hole.form == HoleForm.TEXT else _WHOLE_NUMBER).match(text, start)
    return found.end() if found else None


def _match_rest(pieces: Sequence[Piece], first: int, text: str, at: int, spans: list[_Span]) -> list[Filling] | None:
    rest = pieces[first:]
    leftmost = _place(rest, text[at:], _NUMBERS)
    if leftmost is None:
        return None
    mirrored = [piece[::-1] if isinstance(piece, str) else piece for piece in reversed(rest)]
    backwards = _place(mirrored, text[at:][::-1], _REVERSED_NUMBERS)
    if backwards is None:
        return None
    left = [(at + start, at + end) for start, end in leftmost]
    right = [(len(text) - end, len(text) - start) for start, end in reversed(backwards)]
    return _fillings(pieces, text, spans + left, spans + right)


def _place(pieces: Sequence[Piece], text: str, numbers: dict[HoleForm, str]) -> list[_Span] | None:
    """The span of each hole, when each run of literals and numbers between two open holes comes as early as it can."""
    runs = [""]
    for piece in pieces:
        if isinstance(piece, str):
            runs[-1] += re.escape(piece)
        elif piece.form in numbers:
            runs[-1] += f"({numbers[piece.form]})"
        else:
            runs.append("")
    runs[-1] += r"\Z"
    spans: list[_Span] = []
    at = 0
    for number, run in enumerate(runs):
        pattern = re.compile(run, re.ASCII)
        found = pattern.search(text, at) if number else pattern.match(text)
        if not found:
            return None
        if number:
            spans.append((at, found.start()))
        spans += found.regs[1:]
        at = found.end()
    return spans


def _fillings(pieces: Sequence[Piece], text: str, left: list[_Span], right: list[_Span]) -> list[Filling] | None:
    holes = [piece for piece in pieces if isinstance(piece, Hole)]
    fillings = []
    for hole, (start, end), other in zip(holes, left, right, strict=True):
        value = _value(hole, text[start:end])
        is_settled = (start, end) == other
        if value is INVALID and is_settled:
            return None
        fillings.append(Filling(hole, value, is_settled))
    return fillings


def _value(hole: Hole, text: str) -> Any:
    if hole.form != HoleForm.TEXT:
        return parse_json(text, INVALID)
    for _ in range(hole.escapes):
        unescaped = parse_json(f'"{text}"')
        if not isinstance(unescaped, str):
            return INVALID
        text = unescaped
    return text
