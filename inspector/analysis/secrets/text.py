"""Text prepared for the search for secrets, and the reading of a value out of it."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

# A quote inside a JSON string has backslashes before it: 1, 3, 7 or 15, by the depth of nesting.
QUOTE = r"""\\{0,15}["'`]"""
COLOUR = re.compile(r"(?:\x1b|\\(?<!\\\\)\\*+(?:u001[bB]|x1[bB]|033))\[[0-9;]{0,40}[mK]")

_END_OF_COLOUR = re.compile(r"\[[0-9;]{0,40}[mK]")  # far faster to look for, as it starts with a literal
_DEEPLY_ESCAPED_SPACE = re.compile(r"\\\\\\(?<!\\{4})\\*+[nrt]")
_ESCAPED_SPACES = {
    "\\" * depth + letter: space * (depth + 1) for depth in (2, 1) for letter, space in zip("nrt", "\n\n ", strict=True)
}
_MEDIA = re.compile(r";base64,[A-Za-z0-9+/]+")
_OPENING_QUOTE = re.compile(rf"(?:[bru@$]|[LN])?(?P<quote>{QUOTE})(?:(?P=quote){{2}})?")
_END_OF_STRING = {quote: re.compile(rf"(?<!\\)(\\*+){quote}|[\n…]") for quote in "\"'`"}
# A quote belongs to a word unless what follows it shows that it closes a string around the word.
_WORD = re.compile(r"""(?:[^\s"'`\\…]|\\*+["'`](?=[\w!@#$%^*=~-])|\\++(?=[^\s"'`]))++""")


class TextSpan(NamedTuple):
    start: int
    end: int


class SearchText:
    """A text without its colour codes, in three forms that have the same positions."""

    def __init__(self, original: str) -> None:
        self._colours_at: list[int] = []
        self._removed = [0]  # characters, before each colour code and after the last
        for colour in COLOUR.finditer(original) if _END_OF_COLOUR.search(original) else ():
            self._colours_at.append(colour.start() - self._removed[-1])
            self._removed.append(self._removed[-1] + len(colour[0]))
        self.raw = COLOUR.sub("", original) if self._colours_at else original
        self.plain = _MEDIA.sub(_blank, _with_real_spaces(self.raw))
        self.lower = self.plain.encode("ascii", "replace").lower()
        self._positions: dict[bytes, list[int]] = {}

    def in_original(self, span: TextSpan) -> TextSpan:
        start = span.start + self._removed[bisect_right(self._colours_at, span.start)]
        end = span.end + self._removed[bisect_right(self._colours_at, span.end - 1)]
        return TextSpan(start, end)

    def at(self, span: TextSpan) -> str:
        return self.plain[span.start : span.end]

    def positions(self, words: Iterable[bytes]) -> list[int]:
        """Where these words start, in any case. One with a backslash is a pattern, which is slower to find."""
        found = []
        for word in words:
            if word not in self._positions:
                self._positions[word] = self._find(word)
            found += self._positions[word]
        return sorted(set(found)) if found else found

    def _find(self, word: bytes) -> list[int]:
        if b"\\" in word:
            return [match.start() for match in re.finditer(word, self.lower)]
        found = []
        position = self.lower.find(word)
        while position >= 0:
            found.append(position)
            position = self.lower.find(word, position + len(word))
        return found

    def has_quote_at(self, position: int) -> bool:
        return bool(_OPENING_QUOTE.match(self.plain, position))

    def string_at(self, position: int) -> TextSpan | None:
        """The content of the string literal that opens here, up to its closing quote or a truncation."""
        opening = _OPENING_QUOTE.match(self.plain, position)
        if not opening:
            return None
        start = opening.end()
        depth = len(opening["quote"]) - 1
        for end in _END_OF_STRING[opening["quote"][-1]].finditer(self.raw, start):
            if end[0] == "…":
                return TextSpan(start, end.start())
            if end[0] == "\n" or len(end[1]) < depth:
                return None
            if len(end[1]) > depth and self.raw[end.end() : end.end() + 1].isalnum():
                continue  # escaped, in a string whose depth its opening quote does not show
            # Each backslash of the value itself adds twice `depth + 1` to those of the closing quote.
            if (len(end[1]) - depth) % (2 * depth + 2) == 0:
                content = self.plain[start : end.end() - depth - 1]
                return TextSpan(start, start + len(content.rstrip("\n")))
        return None

    def word_at(self, position: int, longest: int | None = None) -> TextSpan | None:
        """The unquoted value that starts here, up to white space or the end of the string that holds it."""
        limit = position + longest if longest else len(self.plain)
        word = _WORD.match(self.plain, position, limit)
        return TextSpan(*word.span()) if word else None


def _with_real_spaces(text: str) -> str:
    """Escaped line breaks and tabs count as real ones, at any depth of nesting. The common depths need no callback."""
    if "\\" not in text:
        return text
    text = _DEEPLY_ESCAPED_SPACE.sub(_blank, text)
    for escape, spaces in _ESCAPED_SPACES.items():
        text = text.replace(escape, spaces)
    return text


def _blank(match: re.Match[str]) -> str:
    is_line_break = match[0].endswith(("\\n", "\\r"))
    return ("\n" if is_line_break else " ") * len(match[0])
