"""Reads a file of one JSON object a line, as a stream, past whatever is damaged."""

import codecs
import json
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, NoReturn

from inspector.importers.batch import Warn

MAX_RECORD_BYTES = 256 * 1024 * 1024


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


def parse_json(data: bytes | str) -> Any:
    """Raises ValueError, and nothing else, for what is not JSON."""
    try:
        return json.loads(data, parse_constant=_refuse_constant)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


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
