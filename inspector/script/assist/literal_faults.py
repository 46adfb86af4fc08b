"""Where the literals that a script passes to a tool cannot fit its schema. What is computed is not judged."""

from collections.abc import Iterator
from difflib import get_close_matches
from typing import TypeAlias

from tree_sitter import Node

from inspector.script.assist.schemas import Shape
from inspector.script.syntax import parts_of, text_of
from inspector.timeline.text import dump_json, one_line

Fault: TypeAlias = tuple[Node, str]
_TYPES = {
    **dict.fromkeys(("string", "template_string"), "string"),
    **dict.fromkeys(("true", "false"), "boolean"),
    **{name: name for name in ("number", "array", "object")},
}
_MAX_DEPTH = 20


def literal_faults(value: Node, shape: Shape, path: str = "args", depth: int = 0) -> Iterator[Fault]:
    kind = _TYPES.get(value.type)
    if not kind or depth > _MAX_DEPTH or shape.is_union:
        return
    allowed = shape.types
    if allowed and kind not in allowed and not (kind == "number" and "integer" in allowed):
        yield value, f"{path} must be of type {' or '.join(allowed)}, not {kind}."
    elif (text := _plain_string(value)) is not None and shape.choices and text not in shape.choices:
        yield value, f"{path} must be one of {one_line(', '.join(map(dump_json, shape.choices)))}."
    elif kind == "object":
        yield from _object_faults(value, shape, path, depth)
    elif kind == "array" and not any(item.type == "spread_element" for item in value.named_children):
        for position, item in enumerate(parts_of(value)):
            yield from literal_faults(item, shape.item(position), f"{path}[{position}]", depth + 1)


def _object_faults(literal: Node, shape: Shape, path: str, depth: int) -> Iterator[Fault]:
    fields = [(_key(part), part) for part in parts_of(literal)]
    given = {key for key, _ in fields}
    keys = shape.keys
    unused = [key for key in keys if key not in given]
    meant = list[str]()
    for key, part in fields:
        if key is None:
            continue
        if key not in keys and ((close := get_close_matches(key, unused, 1, 0.75)) or shape.is_closed):
            meant += close
            advice = f" Did you mean {close[0]}?" if close else ""
            yield part.child_by_field_name("key") or part, f"{path} has no key {key}.{advice}"
        elif key in keys and (value := part.child_by_field_name("value")):
            yield from literal_faults(value, shape.field(key), f"{path}.{key}", depth + 1)
    if None not in given and (missing := [key for key in shape.required if key not in given and key not in meant]):
        yield literal.children[0], f"{path} needs {', '.join(missing)}."


def _key(part: Node) -> str | None:
    """None for a spread or a computed key, which could be any."""
    key = part.child_by_field_name("key") or part
    return text_of(key) if key.type.endswith("property_identifier") else _plain_string(key)


def _plain_string(node: Node) -> str | None:
    return text_of(node)[1:-1] if node.type == "string" and "\\" not in text_of(node) else None
