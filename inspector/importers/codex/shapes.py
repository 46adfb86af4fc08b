"""Checked access to values from a file. A wrong type raises ValueError, which the reader reports with its line."""

import re
from typing import Any, Literal, TypeVar

from inspector.timeline.text import well_formed
from inspector.timeline.values import Item

T = TypeVar("T")
_TIME_ZONE = re.compile(r"[\w/+-]{1,64}", re.ASCII)
_MEDIA: dict[str, Literal["text", "image", "audio"]] = {"text": "text", "image_url": "image", "audio_url": "audio"}
_REMEMBERED = 5000


def optional(record: dict[str, Any], key: str, kind: type[T]) -> T | None:
    value = record.get(key)
    if value is None or type(value) is kind:
        return value
    raise ValueError(f"its {key} is not of the expected type")


def required(record: dict[str, Any], key: str, kind: type[T]) -> T:
    value = optional(record, key, kind)
    if value is None:
        raise ValueError(f"it has no {key}")
    return value


def identifier(record: dict[str, Any], key: str) -> str:
    """A string that is fit to be a key in the database."""
    return well_formed(required(record, key, str))


def nested(record: dict[str, Any] | None, *keys: str) -> dict[str, Any]:
    """The object at a path, or an empty one."""
    for key in keys:
        record = record.get(key) if isinstance(record, dict) else None
    return record if isinstance(record, dict) else {}


def records(values: object) -> list[dict[str, Any]]:
    return [value for value in values if isinstance(value, dict)] if isinstance(values, list) else []


def time_zone_name(name: object) -> str | None:
    return name if isinstance(name, str) and _TIME_ZONE.fullmatch(name) else None


def remember(recent: dict[str, T], key: str, value: T) -> T:
    """Keep only the latest, so that memory does not grow with the file."""
    recent[key] = value
    if len(recent) > 2 * _REMEMBERED:
        for old in list(recent)[:_REMEMBERED]:
            del recent[old]
    return value


def content_items(content: object) -> list[Item]:
    """The items of a message or a tool output, which is a bare string when there is only one text."""
    if isinstance(content, str):
        return [Item("text", content)]
    items = []
    for part in records(content):
        for field, kind in _MEDIA.items():
            if isinstance(value := part.get(field), str):
                items.append(Item(kind, value))
                break
    return items


def word(value: object) -> str | None:
    """A setting's name. Any other value is unknown, and no reason to skip its record."""
    return value if isinstance(value, str) else None


def whole_number(value: object) -> int | None:
    """As `word`, for a count that fits the database."""
    return value if type(value) is int and 0 <= value < 2**53 else None
