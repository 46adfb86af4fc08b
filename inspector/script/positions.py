"""Lines, columns and offsets. V8 and Qt count UTF-16 units, Python code points: this is where they meet."""

import re
from bisect import bisect_left, bisect_right

from inspector.script.pragma import pragma_lines
from inspector.timeline.values import Site

MODULE_NAME = "exec_main.mjs"

_LINE_END = re.compile("\r\n|[\n\r\u2028\u2029]")
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_FRAME = re.compile(rf"^    at .*?{re.escape(MODULE_NAME)}:(\d{{1,9}}):(\d{{1,9}})", re.MULTILINE)


class Positions:
    """Converts places in one text. An *offset* is in UTF-16 units, an *index* in code points."""

    def __init__(self, text: str) -> None:
        self._astral_indexes = [] if text.isascii() else [match.start() for match in _ASTRAL.finditer(text)]
        self._astral_offsets = [index + earlier for earlier, index in enumerate(self._astral_indexes)]
        self._line_starts = [0, *(self.offset_of_index(match.end()) for match in _LINE_END.finditer(text))]
        self.length = self.offset_of_index(len(text))

    def offset_of_index(self, index: int) -> int:
        return index + bisect_left(self._astral_indexes, index)

    def index_of_offset(self, offset: int) -> int:
        return offset - bisect_left(self._astral_offsets, offset)

    def offset_of_site(self, site: Site) -> int:
        if site.line > len(self._line_starts):
            return self.length
        return min(self._line_starts[max(site.line, 1) - 1] + max(site.column, 1) - 1, self.length)

    def site_of_offset(self, offset: int) -> Site:
        line = bisect_right(self._line_starts, offset)
        return Site(line, offset - self._line_starts[line - 1] + 1)


def error_site(source: str, error: str) -> Site | None:
    """Where the innermost frame of an error's stack is in the source as written."""
    frame = _FRAME.search(error)
    return Site(int(frame[1]) + pragma_lines(source), int(frame[2])) if frame else None
