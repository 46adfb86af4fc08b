"""JSON that a person typed, checked as strictly as `store()` checks a script's values."""

import json
import math

from inspector.timeline.text import JsonText, dump_json, well_formed

_MAX_DEPTH = 127
_TOO_DEEP = f"it is nested more than {_MAX_DEPTH} deep"


def checked_json(text: str) -> JsonText:
    """Its compact form. Raises ValueError with the cause."""
    try:
        value = json.loads(text, parse_constant=_finite, parse_float=_finite)
    except json.JSONDecodeError as error:
        hint = " (text needs double quotes)" * (error.msg == "Expecting value")
        raise ValueError(f"line {error.lineno}, column {error.colno}: {error.msg.lower()}{hint}") from None
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    level = [value]
    for _ in range(_MAX_DEPTH):
        holders = (one.values() if isinstance(one, dict) else one for one in level if isinstance(one, dict | list))
        level = [inner for holder in holders for inner in holder]
    if any(isinstance(one, dict | list) for one in level):
        raise ValueError(_TOO_DEEP)
    return dump_json(value)


def is_storable(value: JsonText) -> bool:
    """Half of a surrogate pair may be in a tool's result, but not in the store."""
    unescaped = json.dumps(json.loads(value), ensure_ascii=False)
    return unescaped == well_formed(unescaped)


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text[:20]} is not a finite number")
    return number
