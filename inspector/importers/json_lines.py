"""Reads a file of one JSON object a line, as a stream, past whatever is damaged."""

import codecs
import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, NoReturn

from inspector.importers.batch import Warn
from inspector.timeline.text import JsonText, dump_json

MAX_RECORD_BYTES = 256 * 1024 * 1024
_MAX_DEPTH = 200  # Codex stops at 128


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


def _finite(number: str) -> float:
    if math.isinf(value := float(number)):
        raise ValueError("it holds a number that is out of range")
    return value


def parse_json(data: bytes | str) -> Any:
    """Raises ValueError, and nothing else, for what is not JSON."""
    try:
        return json.loads(data, parse_constant=_refuse_constant, parse_float=_finite)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def json_text(value: object) -> JsonText:
    """A parsed value as text again. Raises ValueError for one so deep that a later reader might not get through it."""
    level = [value]
    for _ in range(_MAX_DEPTH):
        containers = (one.values() if isinstance(one, dict) else one for one in level if isinstance(one, dict | list))
        if not (level := [child for children in containers for child in children]):
            return dump_json(value)
    raise ValueError("it is nested too deeply")


def read_json_lines(file: IO[bytes], path: Path, warn: Warn) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with its line number. A last line that is still being written is left for next time."""
    number = 0
    while line := file.readline(MAX_RECORD_BYTES):
        number += 1
        if len(line) == MAX_RECORD_BYTES and not line.endswith(b"\n"):
            while (line := file.readline(1 << 20)) and not line.endswith(b"\n"):
                pass
            warn(f"{path}:{number}: skipped, because the line is over the limit of {MAX_RECORD_BYTES >> 20} MiB.")
        elif line.removeprefix(codecs.BOM_UTF8).strip():
            try:
                record = parse_json(line)
                if not isinstance(record, dict):
                    raise ValueError("it is not an object")
            except ValueError as error:
                if line.endswith(b"\n"):
                    warn(f"{path}:{number}: skipped, because the line is not a JSON record: {error}")
            else:
                yield number, record
