"""The optional first line of a script: `// @exec: {"yield_time_ms": …, "max_output_tokens": …}`."""

import json
from dataclasses import dataclass

_MARK = "// @exec:"
_KEYS = ("yield_time_ms", "max_output_tokens")
MAX_SAFE_INTEGER = 2**53 - 1


class PragmaError(ValueError):
    """The `exec` call is refused, and nothing runs."""


@dataclass(frozen=True, slots=True)
class Pragma:
    yield_time_ms: int | None = None
    max_output_tokens: int | None = None


def pragma_lines(source: str) -> int:
    """How many lines of a source V8 never sees, and so does not count in its positions."""
    return int(source.lstrip(" \t").startswith(_MARK))


def code_of(source: str) -> str:
    return source.partition("\n")[2] if pragma_lines(source) else source


def read_pragma(source: str) -> Pragma:
    if not code_of(source).strip():
        raise PragmaError("exec needs JavaScript source to run, and got none.")
    if not pragma_lines(source):
        return Pragma()
    try:
        fields = json.loads(source.partition("\n")[0].partition(_MARK)[2])
    except (ValueError, RecursionError) as error:
        raise PragmaError(f"The // @exec: line needs valid JSON with {' or '.join(_KEYS)}: {error}.") from None
    if not isinstance(fields, dict):
        raise PragmaError(f"The // @exec: line needs a JSON object with {' or '.join(_KEYS)}.")
    for key, value in fields.items():
        if key not in _KEYS:
            raise PragmaError(f"The // @exec: line takes only {' and '.join(_KEYS)}, not {key}.")
        if value is not None and not (type(value) is int and 0 <= value <= MAX_SAFE_INTEGER):
            raise PragmaError(f"{key} in the // @exec: line must be a whole number from 0 to 2^53-1.")
    return Pragma(**fields)
