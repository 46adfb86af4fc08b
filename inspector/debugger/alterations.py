"""Other values that a part of a result could have had, for Verify to try."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from inspector.script.dataflow.labels import ANY, ERROR, PARSED, Path
from inspector.timeline.json_text import parse_json
from inspector.timeline.text import dump_json

_LETTER = re.compile(r"[^\W_]")
_FAR = 10**9


def another_letter(letter: str) -> str:
    """Another letter of the same sort, so that patterns still match it."""
    if letter.isascii():
        return chr(ord(letter) + (-1 if letter in "9fFzZ" else 1))
    neighbours = (chr(ord(letter) + 2), chr(ord(letter) - 2))
    return next((other for other in neighbours if other.isalnum()), "x")


def altered_results(result: str, path: Path) -> Iterator[str]:
    """A result or an error with what is at a path changed, from the least change to the greatest."""
    is_error = path[:1] == (ERROR,)
    value = result if is_error else parse_json(result, default=...)
    if value is ...:
        return
    tried = {dump_json(value)}
    for change in _CHANGES:
        altered = _at(value, () if is_error else path, change)
        if dump_json(altered) not in tried:
            tried.add(dump_json(altered))
            yield altered if is_error else dump_json(altered)


def _at(value: Any, path: Path, change: Callable[[Any], Any]) -> Any:
    if not path:
        return change(value)
    step = path[0]
    parsed = parse_json(value) if step == PARSED and isinstance(value, str) else None
    if parsed is not None:
        return dump_json(_at(parsed, path[1:], change))
    if isinstance(value, dict):
        altered = {key: _at(one, path[1:], change) if step in (key, ANY) else one for key, one in value.items()}
        if step not in value and step != ANY and len(path) == 1:  # such as `isError`
            altered[step] = change(None)
        return altered
    if isinstance(value, list):
        return [_at(one, path[1:], change) for one in value]
    return change(value)


def _everywhere(text: Callable[[str], str], number: Callable[[float], float]) -> Callable[[Any], Any]:
    def change(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: change(one) for key, one in value.items()}
        if isinstance(value, list):
            return [change(one) for one in value]
        if isinstance(value, bool | None):
            return not value
        return text(value) if isinstance(value, str) else number(value)

    return change


def _shifted(text: str) -> str:
    return _LETTER.sub(lambda letter: another_letter(letter[0]), text)


def _emptied(value: Any) -> Any:
    return None if value is None else type(value)()


def _doubled(value: Any) -> Any:
    return value * 2 if isinstance(value, list) else value


_CHANGES: list[Callable[[Any], Any]] = [
    _everywhere(lambda text: text + "x", lambda number: number + 1),
    _everywhere(_shifted, lambda number: number + _FAR),
    _doubled,
    _everywhere(lambda text: text[: len(text) // 2], lambda number: -_FAR),
    _emptied,
]
