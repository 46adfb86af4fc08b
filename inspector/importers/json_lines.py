"""Reads a file of one JSON object a line, as a stream, past whatever is damaged."""

import json
import math
from collections.abc import Iterator
from typing import Any, NoReturn

import msgspec

from inspector.importers.lines import Lines
from inspector.timeline.text import JsonText, dump_json
from inspector.timeline.values import Item

_CONTAINERS = (dict, list)
_MAX_DEPTH = 200  # Codex stops at 128
_PIECE = 1 << 20


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


def _finite(number: str) -> float:
    if math.isinf(value := float(number)):
        raise ValueError("it holds a number that is out of range")
    return value


STRICT_JSON = json.JSONDecoder(parse_constant=_refuse_constant, parse_float=_finite)
_decode_quickly, _encode_quickly = msgspec.json.Decoder().decode, msgspec.json.Encoder().encode


def decoded(data: bytes) -> str:
    return data.decode("utf-8", "surrogatepass").removeprefix("\ufeff")


def parse_json(data: bytes | str) -> Any:
    """Raises ValueError, and nothing else, for what is not JSON."""
    try:
        return _decode_quickly(data)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        pass  # it may be only a lone surrogate or a byte-order mark
    try:
        return STRICT_JSON.decode(data if isinstance(data, str) else decoded(data))
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    except json.JSONDecodeError as error:
        raise ValueError(f"{error.msg.removesuffix(' at')} at character {error.pos + 1}") from None


def parse_record(data: bytes | str) -> dict[str, Any]:
    record = parse_json(data)
    if not isinstance(record, dict):
        raise ValueError("it is not an object")
    return record


def json_text(value: object) -> JsonText:
    """A parsed value as text again. Raises ValueError for one so deep that a later reader might not get through it."""
    level = [value] if isinstance(value, _CONTAINERS) else []
    for _ in range(_MAX_DEPTH):
        if not level:
            return _flat_json_text(value)
        inner = (one.values() if isinstance(one, dict) else one for one in level)
        level = [child for children in inner for child in children if isinstance(child, _CONTAINERS)]
    raise ValueError("it is nested too deeply")


def _flat_json_text(value: object) -> JsonText:
    try:
        return _encode_quickly(value).decode()
    except UnicodeEncodeError:  # a lone surrogate
        return dump_json(value)


def items_text(items: list[Item]) -> JsonText:
    """As `dump_items` gives it. A huge item is encoded in pieces, which saves three copies of it."""
    if sum([len(item.value) for item in items]) <= _PIECE:
        return _flat_json_text([item.to_json() for item in items])
    text = "["
    for number, item in enumerate(items):
        text += f'{"," * bool(number)}{{"{item.kind}":"'
        for start in range(0, len(item.value), _PIECE):
            text += _flat_json_text(item.value[start : start + _PIECE])[1:-1]  # grows in place
        text += '"}'
    text += "]"
    return text


def read_records(lines: Lines) -> Iterator[dict[str, Any]]:
    """A last line that is still being written is left for next time."""
    for line in lines.read():
        try:
            record = parse_record(line)
        except ValueError as error:
            if lines.ended:
                lines.warn(f"skipped, because the line is not a JSON record: {error}")
            else:
                lines.put_back()
        else:
            yield record
