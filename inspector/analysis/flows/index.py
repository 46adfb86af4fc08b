"""Finds the stretches that a text shares with many others, without comparing it to each.

The index is a few sorted arrays of *seeds*: the start of every word, and twelve letters from every eighth place.
A seed that two texts share is grown in both directions, the rarest first.
"""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from inspector.analysis.flows.passages import DENSE, Letters, Passage

T = TypeVar("T")
Keys: TypeAlias = NDArray[np.uint64]
Places: TypeAlias = NDArray[np.intp]

_GRAM, _STRIDE, _WORD, _DENSE_WORD = 12, 8, 6, 3
_SURE = _GRAM + _STRIDE - 1  # a stretch this long is found wherever it begins
_TRIED_PLACES, _CHECKED_PLACES = 12, 2000  # for one seed
_MERGE_RATIO, _LARGEST_MERGE = 4, 4_000_000
_PLACE = np.uint64(0xFFFF_FFFF)  # the low half of an entry; the high half is the seed's hash
_MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0xD6E8FEB86659FD93], np.uint64)
_MASKS = np.array([(1 << 8 * length) - 1 for length in range(_WORD + 1)], np.uint64)


@dataclass(frozen=True, slots=True, eq=False)
class IndexedText(Generic[T]):
    passage: Passage
    since: int  # on the clock of whoever fills the index
    origin: T
    preferred: bool = False  # it wins over an earlier one that matches as well


class Match(NamedTuple, Generic[T]):
    start: int  # in the letters that were looked for
    end: int
    held: IndexedText[T]
    shift: int  # added to those places, it gives the ones in the passage that is held
    holders: int  # how many passages match as well, at least


def _eights(symbols: bytes) -> Keys:
    """The eight symbols from each place on, as one number."""
    return np.ndarray((len(symbols) + 1,), "<u8", symbols + bytes(8), strides=(1,))


def _grams(eights: Keys, stride: int) -> tuple[Keys, Places]:
    end = max(len(eights) - _GRAM, 0)
    keys = eights[:end:stride] * _MIXERS[0] + eights[_GRAM - 8 : end + _GRAM - 8 : stride] * _MIXERS[1]
    return keys & ~_PLACE, np.arange(0, end, stride)


def _words(eights: Keys, letters: Letters) -> tuple[Keys, Places]:
    bounds = np.flatnonzero(np.frombuffer(letters.starts + b"\1", np.bool_))
    places = bounds[:-1]
    lengths = np.minimum(bounds[1:] - bounds[:-1], _WORD)
    if not letters.symbols.isascii():
        lengths[np.frombuffer(letters.symbols, np.uint8)[places] >= DENSE] = _DENSE_WORD
    telling = lengths > 1
    places = places[telling]
    return (eights[places] & _MASKS[lengths[telling]]) * _MIXERS[2] & ~_PLACE, places


def _seeds(letters: Letters, stride: int, words: bool = True) -> tuple[Keys, Places]:
    eights = _eights(letters.symbols)
    if not words:
        return _grams(eights, stride)
    keys, places = zip(_grams(eights, stride), _words(eights, letters), strict=True)
    return np.concatenate(keys), np.concatenate(places)


class Index(Generic[T]):
    """Adding costs nothing until the next search. Passages must be added in the order of their `since`."""

    def __init__(self) -> None:
        self.held: list[IndexedText[T]] = []
        self._offsets = [0]
        self._segments: list[Keys] = []

    def matches(self, needle: Letters, before: int, long_only: bool = False) -> list[Match[T]]:
        """They may overlap."""
        if not self.held or self.held[0].since >= before:
            return []
        found: list[Match[T]] = []
        covered = bytearray(len(needle.symbols) + 1)
        # Most long texts are a few long stretches, so a look at one place in each saves looking at the rest.
        for start in range(0, len(needle.symbols) - 1024, 1024):
            if not covered[start]:
                found += self._grow(needle, start, start + 48, covered, before, long_only)
        start = 0
        while (start := covered.find(0, start)) < len(needle.symbols):
            end = covered.find(1, start) % len(covered)
            found += self._grow(needle, start, min(end + _GRAM, len(needle.symbols)), covered, before, long_only)
            start = end
        return found

    def holder(self, needle: Letters, before: int) -> IndexedText[T] | None:
        """A passage that has all of these letters in a row."""
        if not self.held:
            return None
        sure = len(needle.symbols) >= _SURE
        head = needle.part(0, min(len(needle.symbols), 256))
        keys, places = _grams(_eights(head.symbols), 1) if sure else _words(_eights(head.symbols), head)
        bounds, counts = self._look_up(keys)
        if sure:  # of any eight grams in a row, one is in the index
            first = int(np.convolve(counts, np.ones(_STRIDE, np.intp), "valid").argmin())
            seeds = list(range(first, first + _STRIDE))
        else:
            seeds = [seed for seed in counts.argsort().tolist() if counts[seed]][:2]
        for seed in seeds:
            for held, place in islice(self._places(bounds, seed, before, _CHECKED_PLACES), _CHECKED_PLACES):
                start = place - int(places[seed])
                if start >= 0 and held.passage.letters.symbols.startswith(needle.symbols, start):
                    return held
        return None

    def _grow(
        self, needle: Letters, start: int, end: int, covered: bytearray, before: int, long_only: bool
    ) -> Iterator[Match[T]]:
        keys, places = _seeds(needle.part(start, end), 1, words=not long_only)
        bounds, counts = self._look_up(keys)
        seeds = np.flatnonzero(counts)
        seeds = seeds[counts[seeds].argsort(kind="stable")]
        for seed, at in zip(seeds.tolist(), (places[seeds] + start).tolist(), strict=True):
            if covered[at] and covered[at + 1]:
                continue
            best: Match[T] | None = None
            length = 1
            holders = set[IndexedText[T]]()
            for held, place in islice(self._places(bounds, seed, before, _TRIED_PLACES), _TRIED_PLACES):
                symbols = held.passage.letters.symbols
                first = at - _behind(needle.symbols, at, symbols, place)
                last = at + _ahead(needle.symbols, at, symbols, place)
                if last - first > length:
                    best = None
                    length = last - first
                    holders = set()
                if last - first == length > 1:
                    holders.add(held)
                    if best is None or held.preferred > best.held.preferred:
                        best = Match(first, last, held, place - at, 1)
            if best:
                covered[best.start : best.end] = b"\1" * length
                yield best._replace(holders=len(holders))

    def _look_up(self, keys: Keys) -> tuple[list[tuple[Keys, Places, Places]], Places]:
        self._catch_up()
        ends = keys | _PLACE
        bounds = [(segment, segment.searchsorted(keys), segment.searchsorted(ends)) for segment in self._segments]
        return bounds, sum((high - low for _, low, high in bounds), np.zeros(len(keys), np.intp))

    def _places(
        self, bounds: list[tuple[Keys, Places, Places]], seed: int, before: int, most: int
    ) -> Iterator[tuple[IndexedText[T], int]]:
        """Where a seed is, the earliest first."""
        for segment, lows, highs in bounds:
            low = lows.item(seed)
            for entry in segment[low : min(highs.item(seed), low + most)].tolist():
                place = entry & 0xFFFF_FFFF
                number = bisect_right(self._offsets, place) - 1
                if self.held[number].since >= before:
                    return
                yield self.held[number], place - self._offsets[number]

    def _catch_up(self) -> None:
        new = []
        for held in self.held[len(self._offsets) - 1 :]:
            letters = held.passage.letters
            keys, places = _seeds(letters, _STRIDE)
            new.append(keys | (places + self._offsets[-1]).astype(np.uint64))
            self._offsets.append(self._offsets[-1] + len(letters.symbols))
        if not new:
            return
        size = sum(map(len, new))
        while self._segments and len(self._segments[-1]) < min(_MERGE_RATIO * size + 512, _LARGEST_MERGE):
            new.append(self._segments.pop())
            size += len(new[-1])
        self._segments.append(np.concatenate(new))
        self._segments[-1].sort()


def _ahead(one: bytes, at: int, other: bytes, place: int) -> int:
    """How many symbols are the same from these places on."""
    room = min(len(one) - at, len(other) - place)
    same = 0
    step = 32
    while same < room:
        step = min(step * 2, room - same)
        ours = one[at + same : at + same + step]
        theirs = other[place + same : place + same + step]
        same += step
        if ours != theirs:
            return same - ((int.from_bytes(ours) ^ int.from_bytes(theirs)).bit_length() + 7) // 8
    return same


def _behind(one: bytes, at: int, other: bytes, place: int) -> int:
    room = min(at, place)
    same = 0
    step = 32
    while same < room:
        step = min(step * 2, room - same)
        ours = one[at - same - step : at - same]
        theirs = other[place - same - step : place - same]
        same += step
        if ours != theirs:
            return same - ((int.from_bytes(ours, "little") ^ int.from_bytes(theirs, "little")).bit_length() + 7) // 8
    return same


def best_cover(needle: Letters, matches: list[Match[T]]) -> list[Match[T]]:
    """Give each letter to the longest match that has it, and drop what is left of a word by chance."""
    taken = bytearray(len(needle.symbols) + 1)
    cover = []
    for match in sorted(matches, key=lambda one: (one.start - one.end, not one.held.preferred, one.held.since)):
        start = taken.find(0, match.start)
        end = min(match.end, taken.find(1, start) % len(taken))
        if start < end and (trimmed := _trimmed(needle, match._replace(start=start, end=end))):
            taken[trimmed.start : trimmed.end] = b"\1" * (trimmed.end - trimmed.start)
            cover.append(trimmed)
    return cover


def _trimmed(needle: Letters, match: Match[T]) -> Match[T] | None:
    start = match.start
    end = match.end
    source = match.held.passage.letters
    long = end - start >= 8
    if not needle.breaks_at(start) and not (long and source.breaks_at(start + match.shift)):
        start = max(needle.starts.find(1, start, start + 8), start)
    if not needle.breaks_at(end) and not (long and source.breaks_at(end + match.shift)):
        end = word if (word := needle.starts.rfind(1, max(end - 8, 0), end)) >= 0 else end
    if end - start < _GRAM:
        begins = source.breaks_at(start + match.shift)
        ends = source.breaks_at(end + match.shift)
        if end - start < 2 or not begins or not (ends or end - start > _WORD):
            return None
        if end - start < 8 and not (needle.breaks_at(start) and needle.breaks_at(end)):
            return None
    return match._replace(start=start, end=end)
