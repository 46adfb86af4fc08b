"""Reduces an input schema as Codex does before it shows one: to the keywords it knows, then to a size it accepts."""

from collections.abc import Callable
from typing import Any, TypeAlias
from urllib.parse import unquote

from inspector.timeline.text import byte_size, dump_json

Schema: TypeAlias = dict[str, Any]

COMPOSITIONS = ("anyOf", "oneOf", "allOf")
OBJECT_KEYWORDS = ("properties", "required", "additionalProperties")
ARRAY_KEYWORDS = ("items", "prefixItems")

_DEFINITIONS = ("$defs", "definitions")
_TYPES = ("string", "number", "integer", "boolean", "null", "array", "object")
_TELLING_KEYWORDS = {
    "object": OBJECT_KEYWORDS,
    "array": ARRAY_KEYWORDS,
    "string": ("enum", "format"),
    "number": ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
}
_KEPT: dict[str, type | tuple[type, ...]] = {
    "description": str,
    "enum": list,
    "items": (dict, bool, list),
    "properties": dict,
    "required": list,
    "additionalProperties": (dict, bool),
    "$ref": str,
    **dict.fromkeys(COMPOSITIONS, list),
    **dict.fromkeys(_DEFINITIONS, dict),
}
_LARGEST_BYTES = 5000
_DEEPEST = 3


class UnsupportedSchema(ValueError):
    """Codex leaves out a tool with such a schema."""


def cleaned(schema: Schema) -> Schema:
    root = _clean(schema)
    reachable = _reachable_definitions(root)
    for table in _DEFINITIONS:
        definitions = root.pop(table, {})
        if kept := {name: node for name, node in definitions.items() if (table, name) in reachable}:
            root[table] = kept
    _refuse_tuples(root)
    return root


def compacted(schema: Schema) -> Schema:
    return compaction(schema)[0]


def compaction(schema: Schema) -> tuple[Schema, list[str]]:
    """The compacted schema, and what each step that changed it removed."""
    removed = []
    for step, what in (
        (_without_descriptions, "all descriptions"),
        (_without_definitions, "all definitions that $ref points to"),
        (_without_depth, f"the structure from depth {_DEEPEST} on"),
        (_without_compositions, "every anyOf, oneOf and allOf"),
    ):
        if byte_size(dump_json(schema)) <= _LARGEST_BYTES:
            break
        before = schema
        schema = step(schema)
        removed += [what] if schema != before else []
    return schema, removed


def pointer_path(reference: str) -> list[str] | None:
    """The keys that a local `$ref` leads through, or None if it points elsewhere."""
    if reference != "#" and not reference.startswith("#/"):
        return None
    return [key.replace("~1", "/").replace("~0", "~") for key in unquote(reference).split("/")[1:]]


def _clean(node: object) -> Schema:
    if isinstance(node, bool):
        return {"type": "string"}
    if not isinstance(node, dict):
        return {}
    if "const" in node:
        node = {**node, "enum": [node["const"]]}
    kept = {key: value for key, value in node.items() if key in _KEPT and isinstance(value, _KEPT[key])}
    declared = node.get("type")
    types = [name for name in (declared if isinstance(declared, list) else [declared]) if name in _TYPES]
    if not types and not _has(kept, "$ref", *COMPOSITIONS):
        types = [name for name, keywords in _TELLING_KEYWORDS.items() if _has(node, *keywords)][:1]
        if not types:
            return {}
    if types:
        kept["type"] = types if len(types) > 1 else types[0]
    if "object" in types:
        kept.setdefault("properties", {})
    if "array" in types:
        kept.setdefault("items", {"type": "string"})
    return _map_children(kept, _clean)


def _map_children(node: Schema, change: Callable[[Schema], Schema]) -> Schema:
    """A copy of the node, with each schema directly inside it changed."""
    copy = dict(node)
    for key, value in node.items():
        if key == "properties" or key in _DEFINITIONS:
            copy[key] = {name: change(child) for name, child in value.items()}
        elif key in COMPOSITIONS or (key == "items" and isinstance(value, list)):
            copy[key] = [change(child) for child in value]
        elif key == "items" or (key == "additionalProperties" and isinstance(value, dict)):
            copy[key] = change(value)
    return copy


def _has(node: Schema, *keywords: str) -> bool:
    return any(keyword in node for keyword in keywords)


def _without(node: Schema, *keywords: str) -> Schema:
    return {key: value for key, value in node.items() if key not in keywords}


def _definition_of(node: Schema) -> tuple[str, str] | None:
    path = pointer_path(node.get("$ref", "")) or []
    return (path[0], path[1]) if len(path) > 1 and path[0] in _DEFINITIONS else None


def _reachable_definitions(root: Schema) -> set[tuple[str, str]]:
    found: set[tuple[str, str]] = set()
    pending = [_without(root, *_DEFINITIONS)]

    def visit(node: Schema) -> Schema:
        if (definition := _definition_of(node)) and definition not in found:
            found.add(definition)
            table, name = definition
            pending.append(root.get(table, {}).get(name, {}))
        return _map_children(node, visit)

    while pending:
        visit(pending.pop())
    return found


def _refuse_tuples(node: Schema) -> Schema:
    if isinstance(node.get("items"), list):
        raise UnsupportedSchema("its input schema has a list as `items`")
    return _map_children(node, _refuse_tuples)


def _without_descriptions(node: Schema) -> Schema:
    return _map_children(_without(node, "description"), _without_descriptions)


def _without_definitions(node: Schema) -> Schema:
    return {} if _definition_of(node) else _map_children(_without(node, *_DEFINITIONS), _without_definitions)


def _without_depth(node: Schema, depth: int = 0) -> Schema:
    if depth >= _DEEPEST and _has(node, "properties", "additionalProperties", "items", "$ref", *COMPOSITIONS):
        return {}
    return _map_children(node, lambda child: _without_depth(child, depth + 1))


def _without_compositions(node: Schema) -> Schema:
    return {} if _has(node, *COMPOSITIONS) else _map_children(node, _without_compositions)
