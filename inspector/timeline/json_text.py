"""Tolerant reading of recorded JSON, which may be malformed, too deep, or hold a number too long for Python."""

import json
from typing import Any

from inspector.timeline.text import JsonText, replace_unsafe

_INVALID = object()


def parse_json(text: str | None, default: Any = None, **options: Any) -> Any:
    """The value of a JSON text, or `default` if it has none. `options` are those of `json.loads`."""
    if text is None:
        return default
    try:
        return json.loads(text, **options)
    except (ValueError, RecursionError):
        return default


def parse_object(text: str | None) -> dict[str, Any]:
    """The fields of a JSON object. Anything else has none."""
    value = parse_json(text)
    return value if isinstance(value, dict) else {}


def is_json(text: str) -> bool:
    return parse_json(text, _INVALID, parse_int=str) is not _INVALID


def indented(text: JsonText, sort_keys: bool = False) -> str:
    """A member to a line. Text that cannot be read as JSON stays as it is."""
    try:
        return json.dumps(json.loads(text), indent=2, sort_keys=sort_keys, ensure_ascii=False)
    except (ValueError, RecursionError):
        return text


def printable_json(text: JsonText) -> JsonText:
    """The same value, with escapes for the characters that a widget would alter, so that editing leaves them whole."""
    return replace_unsafe(text, lambda found: json.dumps(found[0])[1:-1])
