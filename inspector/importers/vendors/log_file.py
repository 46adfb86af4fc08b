"""A file of JSON records: one array, one object that holds them, or one after another."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from inspector.errors import InspectorError
from inspector.importers.batch import Warn
from inspector.importers.codex.shapes import nested
from inspector.importers.json_lines import STRICT_JSON

MAX_LOG_BYTES = 256 << 20
_HEAD_BYTES = 1 << 20
_LISTS = ("messages", "executions", "items", "data")
_NEXT_RECORD = re.compile(r"\n(?=\{)")
_UNINDENTED_KEY = re.compile(r'\A\s*\{\r?\n"')
_EVENT_STREAM = re.compile(r"\s*(?:event|data):")
_EVENT_FRAMING = re.compile(r"^(?:data: ?(?:\[DONE\])?|(?:event|id|retry)?:.*)", re.MULTILINE)
_SPACE = re.compile(r"\s*")


class LogRecord(NamedTuple):
    place: str  # for a warning
    fields: dict[str, Any]


def head_of(path: Path) -> str:
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    return _without_framing(head.decode(json.detect_encoding(head), "replace")).lstrip()


def _without_framing(text: str) -> str:
    """Server-sent events as their data alone, each on the line where it was."""
    if not _EVENT_STREAM.match(text):
        return text
    return _EVENT_FRAMING.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))


def read_log(path: Path, warn: Warn) -> list[LogRecord]:
    if path.stat().st_size > MAX_LOG_BYTES:
        raise InspectorError(f"{path} is over the limit of {MAX_LOG_BYTES >> 20} MiB for a transcript or log.")
    data = path.read_bytes()
    try:
        text = data.decode(json.detect_encoding(data), "surrogatepass")
    except UnicodeDecodeError as error:
        raise InspectorError(f"{path} is not UTF-8 text (byte {error.start}). Save it as UTF-8.") from None
    records = []
    for line, value in _values(path, _without_framing(text), warn):
        listed = next((inner for name in _LISTS if isinstance(inner := nested(value).get(name), list)), value)
        if isinstance(listed, list):
            records += [LogRecord(f"{path}: item {number}", nested(one)) for number, one in enumerate(listed, 1)]
        else:
            records.append(LogRecord(f"{path}:{line}", nested(value)))
    return records


def _values(path: Path, text: str, warn: Warn) -> Iterator[tuple[int, Any]]:
    """Each with its line. Past a damaged one, reading goes on at the next line that starts a record."""
    start, line, read_any = 0, 1, False
    problems = []
    for end in [*_record_starts(text), len(text)]:
        piece, at = text[start:end], 0
        try:
            while (at := _past_space(piece, at)) < len(piece):
                value, at = STRICT_JSON.raw_decode(piece, at)
                read_any = True
                yield line, value
        except json.JSONDecodeError as error:
            problems.append((line + error.lineno - 1, f"{error.msg.removesuffix(' at')} at column {error.colno}"))
        except RecursionError:
            problems.append((line, "it is nested too deeply"))
        except ValueError as error:
            problems.append((line, str(error)))
        start, line = end, line + piece.count("\n")
    if problems and not read_any:
        raise InspectorError("{}:{}: it is not JSON: {}.".format(path, *problems[0]))
    for line, problem in problems:
        warn(f"{path}:{line}: skipped, because it is not JSON: {problem}.")


def _record_starts(text: str) -> list[int]:
    """None in an array, or in an object that is spread over lines without an indent."""
    if text.startswith("[", _past_space(text, 0)) or _UNINDENTED_KEY.match(text):
        return []
    return [found.end() for found in _NEXT_RECORD.finditer(text)]


def _past_space(text: str, at: int) -> int:
    space = _SPACE.match(text, at)
    return space.end() if space else at
