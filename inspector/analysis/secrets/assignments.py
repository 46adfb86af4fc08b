"""Secrets that their name gives away."""

import re
from collections.abc import Iterator

from inspector.analysis.secrets.links import Separator, link_at
from inspector.analysis.secrets.names import STEMS, Hint, Name, hint_of
from inspector.analysis.secrets.text import QUOTE, SearchText, TextSpan
from inspector.analysis.secrets.unquoted import UnquotedValue
from inspector.analysis.secrets.values import JUDGED, may_be_secret

_NAME_CHARACTERS = b"abcdefghijklmnopqrstuvwxyz0123456789_.-"
_REST_OF_NAME = re.compile(rb"[a-z0-9_.-]*")
_LONGEST_NAME = 80
_SETTER = re.compile(rf"\b(?:put|set|setProperty|setenv|define)\({QUOTE}\Z", re.IGNORECASE)
_AFTER_STRING = re.compile(r"[\s,;)\]}]|[+.] |\+\w+\+$|\.\w+\(")  # so the quote before it closed a string
_MESSAGE = re.compile(
    r"^(?=[A-Z]).*(?i:password|secret|key|token)\b|\bmust\b|\brequired\b|:\s*$"
)  # a label or an error


def secrets_by_name(text: SearchText) -> Iterator[TextSpan]:
    done = 0
    for position in text.positions(STEMS):
        if position < done:
            continue
        start, end = _name_around(text, position)
        done = end
        hint = hint_of(text.plain[start:end]) if end - start <= _LONGEST_NAME else Hint.NONE
        if not hint:
            continue
        name = Name(text.plain[start:end], hint, text.plain[max(start - _LONGEST_NAME, 0) : start])
        for span in _values_after(text, name, end):
            done = max(done, span.end)
            yield span


def _name_around(text: SearchText, position: int) -> TextSpan:
    before = text.lower[max(position - _LONGEST_NAME, 0) : position]
    start = position - len(before) + len(before.rstrip(_NAME_CHARACTERS))
    if text.lower.startswith(b"\\u0026", start - 1):  # Go's JSON spells `&` so
        start += len("u0026")
    rest = _REST_OF_NAME.match(text.lower, position)
    return TextSpan(start, rest.end() if rest else position)


def _values_after(text: SearchText, name: Name, position: int) -> Iterator[TextSpan]:
    found = link_at(text.plain, position)
    if not found:
        return
    link, match = found
    if link == Separator.ELEMENT:
        string: TextSpan | None = TextSpan(*match.span("content"))
    else:
        string = text.string_at(match.end())
    if string and _is_secret_string(text.at(string), name, link):
        yield string
    if not string and not text.has_quote_at(match.end()):
        word = text.word_at(match.end(), JUDGED)
        if word:
            yield from UnquotedValue(text, name, link, match[0], word).secrets()


def _is_secret_string(value: str, name: Name, link: Separator) -> bool:
    if not may_be_secret(value) or ("\n" in value and " " in value):
        return False
    if _AFTER_STRING.match(value) and not re.fullmatch(r"[^\s(]*\w[!@#$%^*]\w[^\s(]*", value[:JUDGED]):
        return False
    if name.hint < Hint.PASSWORD or _leaves_doubt(name, link):
        return name.fits(value)
    return " " not in value or name.text.isupper() or not _MESSAGE.search(value)


def _leaves_doubt(name: Name, link: Separator) -> bool:
    """Whether the string may only stand next to the name, as in `["password", "username"]`."""
    if name.is_option:
        return False
    if link == Separator.ARGUMENT:
        is_setter = name.text.rpartition(".")[2].startswith("set")
        return not is_setter and not _SETTER.search(name.before)
    return link == Separator.SPACE and name.text.islower()
