"""Recorded text: kept exactly in storage, made harmless for display."""

import json
import re
import time
from collections.abc import Callable
from typing import TypeAlias

JsonText: TypeAlias = str
"""A JSON value as text. It is passed on unparsed, so key order and large integers survive."""

_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode
_SURROGATE = re.compile("[\ud800-\udfff]")
# Controls other than tab and newline, line separators, direction overrides, halves of a surrogate pair, and the tag
# characters, which spell out text that a model reads and a person cannot see.
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e007f]"
)
_DECORATION = re.compile(r"\x1b\[(?:[\d;:]*[mKG]|\?\d+[hl])")  # what a terminal takes as colour, erasing or a mode


def to_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def from_bytes(data: bytes) -> str:
    return data.decode("utf-8", "surrogatepass")


def byte_size(text: str) -> int:
    return len(text) if text.isascii() else len(to_bytes(text))


def dump_json(value: object) -> JsonText:
    """Compact JSON that is always valid UTF-8: only lone surrogates are escaped."""
    text = _encode(value)
    return text if text.isascii() else _SURROGATE.sub(lambda half: f"\\u{ord(half[0]):04x}", text)


def well_formed(text: str) -> str:
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def visible(text: str) -> str:
    """Replace, one for one, each character that a terminal or a widget would act on."""
    return replace_unsafe(text, _stand_in)


def replace_unsafe(text: str, replacement: Callable[[re.Match[str]], str]) -> str:
    return text if text.isprintable() else _UNSAFE.sub(replacement, text)


def _stand_in(match: re.Match[str]) -> str:
    code = ord(match[0])
    if code > 0xFFFF:
        return "\N{LABEL}"  # two UTF-16 units as well, so that positions hold
    return chr(0x2400 + code) if code < 0x20 else "\ufffd"


def one_line(text: str, limit: int = 200) -> str:
    """The start of a text as a single harmless line."""
    head = text[: limit * 4]
    if "\x1b" in head:
        head = _DECORATION.sub("", head)
    line = " ".join(head[: limit * 3 // 2].split())  # mostly enough, and an import makes many of these
    if len(line) <= limit and len(head) > limit * 3 // 2:
        line = " ".join(head.split())
    cut = len(line) > limit or len(text) > limit * 4
    return visible(line[:limit]) + ("…" if cut else "")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def format_time(at: int, pattern: str = "%Y-%m-%d %H:%M") -> str:
    """Microseconds since the epoch, in the user's time zone."""
    return time.strftime(pattern, time.localtime(at / 1e6))


def format_day(at: int) -> str:
    """As short as tells it from today: the time, the day, or the month and year."""
    then = time.localtime(at / 1e6)
    today = time.localtime()
    return time.strftime("%H:%M" if then[:3] == today[:3] else "%d %b" if then[0] == today[0] else "%b %Y", then)


def format_size(size: int) -> str:
    if size < 1000:
        return f"{size} B"
    amount, unit = (size / 1e3, "kB") if size < 999_500 else (size / 1e6, "MB")
    return f"{amount:.1f} {unit}" if amount < 9.95 else f"{amount:,.0f} {unit}"


def format_duration(microseconds: int) -> str:
    seconds = microseconds / 1e6
    if seconds < 0.001:
        return "<1 ms"
    if seconds < 0.9995:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 59.95:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s"


def format_span(microseconds: int) -> str:
    """A longer time, as roughly as suits a turn or a whole run."""
    seconds = round(microseconds / 1e6)
    if seconds < 60:
        return f"{seconds} s" if seconds else "<1 s"
    hours, minutes = divmod(round(seconds / 60), 60)
    if not hours:
        return f"{minutes} min"
    return f"{hours:,} h {minutes} min" if minutes else f"{hours:,} h"


def format_tokens(tokens: int) -> str:
    if tokens < 10_000:
        return f"{tokens:,}"
    if tokens < 999_500:
        return f"{tokens / 1e3:.0f}k"
    return f"{tokens / 1e6:.1f}M" if tokens < 999_950_000 else f"{tokens / 1e9:,.1f}B"
