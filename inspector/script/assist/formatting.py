"""Lays a cramped script out for reading. Only spacing changes, so every position maps exactly."""

import re
from dataclasses import dataclass

MAX_FORMATTED = 100_000
_LONG_LINE = 100
_PIECE = re.compile(r"\S+")


@dataclass(frozen=True, slots=True)
class Formatted:
    original: str
    text: str

    def index_in_text(self, index: int) -> int:
        """Where a character of the original has gone. Indexes count code points."""
        return _same_place(self.original, index, self.text)

    def index_in_original(self, index: int) -> int:
        return _same_place(self.text, index, self.original)


def _same_place(text: str, index: int, respaced: str) -> int:
    if text is respaced:
        return index
    before = len("".join(text[:index].split()))  # the count of non-spaces, which formatting keeps
    for piece in _PIECE.finditer(respaced):
        if before < len(piece[0]):
            return piece.start() + before
        before -= len(piece[0])
    return len(respaced)


def is_cramped(source: str) -> bool:
    lines = source.strip().split("\n")
    return any(len(line) > _LONG_LINE for line in lines) or (len(lines) == 1 and ";" in lines[0].rstrip(";"))


def format_script(source: str) -> Formatted:
    """A script that is too long, or that the formatter would alter, comes back as it is."""
    import jsbeautifier

    text = source
    if len(source) <= MAX_FORMATTED:
        text = jsbeautifier.beautify(source, {"indent_size": 2, "max_preserve_newlines": 2, "eol": "\n"})
    return Formatted(source, text if "".join(text.split()) == "".join(source.split()) else source)
