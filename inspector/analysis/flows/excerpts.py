"""A shared text as each side spells it, with its surroundings."""

import json
import re

from inspector.analysis.flows.flow import Excerpt

_CONTEXT = 240
_ESCAPE = re.compile(r'(?:\\u[0-9a-fA-F]{4})+|\\["\\/bfnrt]')
_SIGNS = re.compile(r"(?:[^\w\n]|_)*")


def excerpts(
    argument: str, here: tuple[int, int], argument_is_json: bool, result: str, there: tuple[int, int], is_json: bool
) -> tuple[Excerpt, Excerpt]:
    """Matching ignores punctuation, so what both sides have of it around the match is added here."""
    ours = _excerpt(argument, here, argument_is_json)
    theirs = _excerpt(result, there, is_json)
    stop = '"' if argument_is_json else "\n"  # in JSON, a quote is not part of the text
    before = _shared_signs(ours.before[::-1].partition(stop)[0], theirs.before[::-1])
    after = _shared_signs(ours.after.partition(stop)[0], theirs.after)
    return _widened(ours, before, after), _widened(theirs, before, after)


def _excerpt(text: str, span: tuple[int, int], is_json: bool) -> Excerpt:
    start, end = span
    before = ("…" if start > _CONTEXT else "") + text[max(start - _CONTEXT, 0) : start]
    after = text[end : end + _CONTEXT] + ("…" if len(text) - end > _CONTEXT else "")
    parts = before, text[start:end], after
    return Excerpt(*(map(_readable, parts) if is_json else parts))


def _readable(part: str) -> str:
    return _ESCAPE.sub(lambda escape: json.loads(f'"{escape[0]}"'), part)


def _shared_signs(one: str, other: str) -> int:
    signs = _SIGNS.match(one)
    shared = signs[0] if signs else ""
    while not other.startswith(shared):
        shared = shared[:-1]
    return len(shared.rstrip())


def _widened(excerpt: Excerpt, before: int, after: int) -> Excerpt:
    cut = len(excerpt.before) - before
    return Excerpt(
        excerpt.before[:cut], excerpt.before[cut:] + excerpt.text + excerpt.after[:after], excerpt.after[after:]
    )
