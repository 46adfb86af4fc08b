"""Text as it is compared: its letters and digits alone, in one case, one byte each."""

import unicodedata
from bisect import bisect_right
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inspector.analysis.flows.encodings import FILLER, Blob, blobs, unescaped

DENSE = 0x80
"""Symbols from here up stand for Hangul, kana and Han, of which one says as much as three Latin letters."""

_WALL = b"\xff"  # between a text and each thing decoded from it; it is no symbol, so no match crosses it
_ASCII = bytes(ord(chr(code).lower()) if chr(code).isalnum() and code < 128 else 0 for code in range(256))
_SPARE = [code for code in range(1, DENSE) if code not in _ASCII]
_NOT_DENSE = bytes(range(DENSE))
_FIRST_DENSE, _TABLE_END = 0x3041, 0x10000


class Letters(NamedTuple):
    symbols: bytes
    starts: bytes  # 1 where a word begins

    def part(self, start: int, end: int) -> "Letters":
        return Letters(self.symbols[start:end], b"\1" + self.starts[start + 1 : end] if start < end else b"")

    def breaks_at(self, place: int) -> bool:
        return place >= len(self.starts) or self.starts[place] == 1


def weight(symbols: bytes) -> int:
    """The length, in Latin letters."""
    return len(symbols) + 2 * len(symbols.translate(None, _NOT_DENSE))


@cache
def _table() -> NDArray[np.uint8]:
    """Other scripts share the spare bytes. Two texts of a telling length still differ."""
    table = (DENSE + np.arange(_TABLE_END) % 127).astype(np.uint8)
    for code in (*range(_FIRST_DENSE), 0x30FB, *range(0xFE00, 0xFE70), *range(0xFEFF, 0xFF66), 0xFFFD):
        folded = ord(chr(code).upper()[0].lower()[0])
        is_letter = unicodedata.category(chr(code))[0] in "LNM"
        table[code] = _ASCII[folded] if folded < 128 else _SPARE[folded % len(_SPARE)] * is_letter
    return table


def _fold(plain: str) -> NDArray[np.uint8]:
    """A symbol for each character, or 0."""
    if plain.isascii():
        return np.frombuffer(plain.encode().translate(_ASCII), np.uint8)
    codes = np.frombuffer(plain.encode("utf-32-le", "surrogatepass"), np.uint32)
    return _table().take(np.where(codes < _TABLE_END, codes, 0x4E00 + codes % 127))


def _letters(plain: str) -> Letters:
    folded = _fold(plain)
    marks = (folded != 0).view(np.uint8)  # 0 for no symbol, 1 inside a word, 2 at its start
    starts = np.ones(len(folded), np.bool_)
    starts[1:] = folded[:-1] == 0
    if not plain.isascii():
        starts[1:] |= (folded[1:] >= DENSE) | (folded[:-1] >= DENSE)
    marks = marks + (marks & starts)
    return Letters(folded.tobytes().translate(None, b"\0"), marks.tobytes().translate(_LESS_ONE, b"\0"))


_LESS_ONE = bytes.maketrans(b"\1\2", b"\0\1")


def letters_of(text: str) -> Letters:
    return _letters_of_word(text) if len(text) <= 40 else _letters(unescaped(text))


@lru_cache(maxsize=4096)
def _letters_of_word(text: str) -> Letters:
    """The same keys and options come back in script after script."""
    return _letters(unescaped(text))


class Section(NamedTuple):
    start: int  # in the passage's letters
    end: int
    blob: Blob | None


class Passage:
    """A text with its letters, followed by those of whatever it holds in base64 or hex. All is worked out on demand."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def _read(self) -> tuple[Letters, list[Section]]:
        plain = unescaped(self.text)
        parts = [_letters(plain)]
        sections = [Section(0, len(parts[0].symbols), None)]
        for blob in blobs(plain):
            parts.append(letters_of(blob.text))
            sections.append(Section(sections[-1].end + 1, sections[-1].end + 1 + len(parts[-1].symbols), blob))
        symbols, starts = zip(*parts, strict=True)
        return Letters(_WALL.join(symbols), b"\1".join(starts)), sections

    @property
    def letters(self) -> Letters:
        return self._read[0]

    @property
    def sections(self) -> list[Section]:
        return self._read[1]

    def section_at(self, place: int) -> Section:
        return self.sections[bisect_right(self.sections, place, key=lambda section: section.start) - 1]

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Where some of the letters are in the text. For decoded ones, that is the part that encodes them."""
        section = self.section_at(start)
        first, last = _span(
            section.blob.text if section.blob else self.text, start - section.start, end - section.start
        )
        if not (blob := section.blob):
            return first, last
        size = blob.end - blob.start
        length = len(blob.text)
        return blob.start + size * first // length, blob.start + -(-size * last // length)

    def spelling(self, start: int, end: int) -> str:
        """Some of the letters as they are written, or as they decode."""
        section = self.section_at(start)
        text = section.blob.text if section.blob else self.text
        return text[slice(*_span(text, start - section.start, end - section.start))]


def _span(text: str, start: int, end: int) -> tuple[int, int]:
    plain, places = _places(text)
    last = int(places[end - 1]) + 1
    while plain[last : last + 1] == FILLER != text[last : last + 1]:
        last += 1
    return int(places[start]), last


@lru_cache(maxsize=16)
def _places(text: str) -> tuple[str, NDArray[np.intp]]:
    plain = unescaped(text)
    return plain, np.flatnonzero(_fold(plain) != 0)
