"""A finding's texts mark code with backticks, as Markdown does. The JSON keeps them; a reader is never shown them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_CODE = re.compile(r"(?<!`)(`{1,9})(?!`)(.{1,400}?)(?<!`)\1(?!`)")
_SETTING = re.compile(r"[A-Za-z]+(?:[_.][A-Za-z]+)+")


class MarkupSpan(NamedTuple):
    text: str
    is_code: bool


def as_code(text: str) -> str:
    """A text that has backticks of its own gets a longer fence."""
    longest = max(map(len, re.findall("`+", text)), default=0)
    if not longest:
        return f"`{text}`"
    fence = "`" * (longest + 1)
    return f"{fence} {text} {fence}"


def spans(text: str) -> Iterator[MarkupSpan]:
    start = 0
    for code in _CODE.finditer(text):
        yield MarkupSpan(text[start : code.start()], False)
        yield MarkupSpan(code[2].strip(), True)
        start = code.end()
    yield MarkupSpan(text[start:], False)


def plain(text: str) -> str:
    """For a place with one font. Code stands in quotes, unless it is plainly a name, like `exit_code`."""
    return "".join(_quoted(span.text) if span.is_code else span.text for span in spans(text))


def _quoted(code: str) -> str:
    return code if _SETTING.fullmatch(code) else f"“{code}”"
