"""A JSDoc type as a JSON schema, and the type of a JSON value in JSDoc."""

import json
import re
from functools import cache
from typing import Any, TypeAlias

import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

from inspector.script.syntax import parts_of, text_of, utf16
from inspector.timeline.text import one_line
from inspector.timeline.typed_json import checked_json

Schema: TypeAlias = dict[str, Any]

_MAX_LENGTH = 2000
_MAX_DEPTH = 20
_PLAIN = ("string", "number", "integer", "boolean", "object", "array", "null")
_ANYTHING = ("any", "unknown")
# What only JSDoc spells so, and TypeScript's spelling of it. A quoted text stays as it is.
_JSDOC_ONLY = re.compile(r"""("[^"]*"|'[^']*')|\*|\.<""")
_ADVICE = 'Use string, number, integer, boolean, object, any, a list such as string[], or choices such as "a"|"b"'


def schema_of(written: str) -> Schema:
    """Raises ValueError with the cause and the fix."""
    text = written.strip().removeprefix("!")
    if text.startswith("?") and len(text) > 1:
        text = f"{text[1:]}|null"
    text = _JSDOC_ONLY.sub(lambda found: found[1] or {"*": "any", ".<": "<"}[found[0]], text)
    if len(text) <= _MAX_LENGTH:
        root = Parser(_typescript()).parse(utf16(f"type T = {text}"), encoding="utf16le").root_node
        if not root.has_error and root.named_child_count == 1:
            return _schema(parts_of(root.children[0])[-1], 0)
    raise ValueError(f"{{{one_line(written, 40)}}} cannot be read as a type. {_ADVICE}")


def type_of(value: object) -> str:
    match value:
        case bool():
            return "boolean"
        case int() | float():
            return "number"
        case str():
            return "string"
        case dict():
            return "object"
        case list():
            kinds = {type_of(item) for item in value}
            return f"{kinds.pop()}[]" if len(kinds) == 1 else "any[]"
    return "any"


def literal_value(text: str) -> Any:
    """JSON, or a text in single quotes. Raises ValueError."""
    if len(text) > 1 and text[0] == text[-1] == "'":
        return text[1:-1]
    return json.loads(checked_json(text))


@cache
def _typescript() -> Language:
    return Language(tree_sitter_typescript.language_typescript())


def _schema(node: Node, depth: int) -> Schema:
    if depth > _MAX_DEPTH:
        raise ValueError(f"the type is nested more than {_MAX_DEPTH} deep. Use object or any")
    text = text_of(node)
    parts = parts_of(node)
    if text.lower() in _PLAIN:
        return {"type": text.lower()}
    if text in _ANYTHING:
        return {}
    match node.type:
        case "parenthesized_type" | "type_annotation" | "readonly_type":
            return _schema(parts[0], depth + 1)
        case "array_type":
            return {"type": "array", "items": _schema(parts[0], depth + 1)}
        case "literal_type" if text != "undefined":
            return _choices([literal_value(text)])
        case "union_type":
            return _union(node, depth)
        case "object_type" if all(part.type == "property_signature" for part in parts):
            return _object(parts, depth)
        case "generic_type":
            arguments = parts_of(parts[1])
            if text_of(parts[0]).lower() == "array" and len(arguments) == 1:
                return {"type": "array", "items": _schema(arguments[0], depth + 1)}
            if text_of(parts[0]).lower() in ("record", "object") and len(arguments) == 2:
                return {"type": "object", "additionalProperties": _schema(arguments[1], depth + 1)}
    raise ValueError(f"{one_line(text, 40)} is no type of JSON. {_ADVICE}")


def _union(node: Node, depth: int) -> Schema:
    variants = []
    waiting = [node]
    while waiting:
        part = waiting.pop()
        if part.type == "union_type":
            waiting += reversed(parts_of(part))
        elif text_of(part) != "undefined":
            variants.append(_schema(part, depth + 1))
    if len(variants) == 1:
        return variants[0]
    if all("enum" in variant for variant in variants):
        return _choices([value for variant in variants for value in variant["enum"]])
    if all(variant.keys() == {"type"} for variant in variants):
        return {"type": list(dict.fromkeys(variant["type"] for variant in variants))}
    return {"anyOf": variants}


def _choices(values: list[Any]) -> Schema:
    kinds = {type_of(value) for value in values}
    return {"type": kinds.pop(), "enum": values} if len(kinds) == 1 else {"enum": values}


def _object(members: list[Node], depth: int) -> Schema:
    schema: Schema = {"type": "object", "properties": {}, "required": []}
    for member in members:
        name = text_of(member.child_by_field_name("name")).strip("\"'")
        kind = member.child_by_field_name("type")
        schema["properties"][name] = _schema(kind, depth + 1) if kind else {}
        if all(child.type != "?" for child in member.children):
            schema["required"].append(name)
    return schema
