"""The optional first line of a script: `// @exec: {"yield_time_ms": …, "max_output_tokens": …}`."""

import json
from dataclasses import dataclass

from inspector.timeline.text import one_line
from inspector.timeline.values import Dialect

_MARK = "// @exec:"
# Unicode's white space. Python's own idea of it also takes in four control characters.
_SPACE = "".join(filter(str.isspace, map(chr, range(0x3001)))).replace("\x1c\x1d\x1e\x1f", "")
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
    return int(source.partition("\n")[0].lstrip(_SPACE).startswith(_MARK))


def code_of(source: str) -> str:
    return source.partition("\n")[2] if pragma_lines(source) else source


def _integer(digits: str) -> int | float:
    """Codex reads -0 as a fraction, and refuses it."""
    return -0.0 if digits == "-0" else int(digits)


def read_pragma(source: str, dialect: Dialect = Dialect.CODEX) -> Pragma:
    if dialect != Dialect.CLOUDFLARE and not code_of(source).strip(_SPACE):
        raise PragmaError("exec needs JavaScript source to run, and got none.")
    if not pragma_lines(source):
        return Pragma()
    try:
        fields = json.loads(source.partition("\n")[0].partition(_MARK)[2].strip(_SPACE), parse_int=_integer)
    except (ValueError, RecursionError) as error:
        raise PragmaError(f"The // @exec: line needs valid JSON with {' or '.join(_KEYS)}: {error}.") from None
    if not isinstance(fields, dict):
        raise PragmaError(f"The // @exec: line needs a JSON object with {' or '.join(_KEYS)}.")
    for key, value in fields.items():
        if key not in _KEYS:
            raise PragmaError(f"The // @exec: line takes only {' and '.join(_KEYS)}, not {one_line(key)}.")
        if value is not None and not (type(value) is int and 0 <= value <= MAX_SAFE_INTEGER):
            raise PragmaError(f"{key} in the // @exec: line must be a whole number from 0 to 2^53-1.")
    return Pragma(**fields)
