"""Names a place in a JSON text as a script would, without building the value."""

import json
from functools import lru_cache
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from inspector.timeline.text import JsonText, dump_json

_STEPS = np.zeros(256, np.int8)
_STEPS[list(b"[{")], _STEPS[list(b"]}")] = 1, -1
_MARKS = bytes(code in b'[]{},"' for code in range(256))
_DEEPEST = 24


class _Outline:
    def __init__(self, text: JsonText) -> None:
        self._text = text
        data = text.encode("ascii", "replace").replace(b"\\\\", b"__").replace(b'\\"', b"__")
        places = np.flatnonzero(np.frombuffer(data.translate(_MARKS), np.bool_))
        codes = np.frombuffer(data, np.uint8)[places]
        quotes = codes == ord('"')
        outside = ~quotes & (np.cumsum(quotes) % 2 == 0)
        self._quotes = places[quotes]
        self._places = places[outside]
        self._steps = _STEPS[codes[outside]]
        self._depths = np.cumsum(self._steps)
        self._levels: dict[int, tuple[NDArray[np.intp], NDArray[np.intp]]] = {}

    def path(self, place: int) -> list[str]:
        passed = int(self._places.searchsorted(place))
        depth = int(self._depths[passed - 1]) if passed else 0
        return [self._step(level, place) for level in range(1, min(depth, _DEEPEST) + 1)]

    def _step(self, level: int, place: int) -> str:
        if level not in self._levels:
            here = self._depths == level
            self._levels[level] = self._places[here & (self._steps == 1)], self._places[here & (self._steps == 0)]
        openers, commas = self._levels[level]
        opener = int(openers[openers.searchsorted(place) - 1])
        first, passed = commas.searchsorted([opener, place]).tolist()
        if self._text[opener] == "[":
            return f"[{passed - first}]"
        quote = int(self._quotes.searchsorted(commas[passed - 1] if passed > first else opener))
        return property_step(json.loads(self._text[self._quotes[quote] : self._quotes[quote + 1] + 1]))


_outline = lru_cache(maxsize=8)(_Outline)


def property_step(key: str) -> str:
    return f".{key}" if key.isidentifier() else f"[{dump_json(key)}]"


def path_of(text: JsonText, start: int, end: int) -> str:
    """Of the smallest value that holds a span, such as `.content[0].text`."""
    if not text.startswith(("{", "[")):
        return ""
    outline = _outline(text)
    steps = zip(outline.path(start), outline.path(end - 1), strict=False)
    return "".join(step for step, _ in takewhile(lambda pair: pair[0] == pair[1], steps))
