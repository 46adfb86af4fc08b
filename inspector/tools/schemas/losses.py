"""What a model loses between an MCP tool as its server offers it and the declaration that Codex shows."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache

from inspector.timeline.text import JsonText
from inspector.tools.schemas.cleaning import COMPOSITIONS, Schema, UnsupportedSchema, cleaned, compaction
from inspector.tools.schemas.typescript import unexpanded_references

_HASHED = re.compile(r"_[0-9a-f]{12}(?:$|_)")
_MOST_NAMED = 8


def name_loss(name: str, own_name: str | None) -> tuple[str, ...]:
    """A recorded catalog does not hold the tool's own name, so there the hash alone tells."""
    if own_name is None and not _HASHED.search(name):
        return ()
    own = f" Its server calls it {own_name}." if own_name else ""
    return (f"Renamed: its name clashes with another or is too long, so it carries a hash.{own}",)


def letter_loss(own_name: str | None) -> tuple[str, ...]:
    if not any(letter.isalnum() and not letter.isascii() for letter in own_name or ""):
        return ()
    return (f"Renamed: Codex keeps only the ASCII letters of a name. Its server calls it {own_name}.",)


@lru_cache(maxsize=2048)
def schema_losses(input_schema: JsonText | None, output_schema: JsonText | None) -> tuple[str, ...]:
    losses: list[str] = []
    try:
        if input_schema:
            shown, removed = compaction(cleaned(json.loads(input_schema)))
            losses += [f"Compacted: the schema is over 5,000 bytes, so it lost {what}." for what in removed]
            losses += _rendering_losses(shown, "args")
        if output_schema:
            losses += _rendering_losses(json.loads(output_schema), "result")
    except (UnsupportedSchema, RecursionError):
        losses.append("Codex cannot show this schema.")
    return tuple(losses)


def _rendering_losses(schema: Schema, root: str) -> Iterator[str]:
    references = unexpanded_references(schema)
    if references is None:
        yield f"Too long: the type of {root} is over 16,000 bytes, and is shown as unknown."
        return
    if references:
        yield f"Not expanded: {_some(references)} (recursive, remote or one too many) became unknown in {root}."
    for path, node in _nodes(schema, root):
        union = next((key for key in COMPOSITIONS if node.get(key)), None)
        if union and isinstance(node.get("properties"), dict) and node["properties"]:
            names = _some(node["properties"])
            yield f"Dropped siblings: {path} has {union}, so its own properties are not shown: {names}."
        if others := [key for key in COMPOSITIONS if node.get(key) and key != union]:
            yield f"Dropped siblings: {path} has {union}, so its {_some(others)} is not shown."


def _nodes(node: object, path: str) -> Iterator[tuple[str, Schema]]:
    if not isinstance(node, dict):
        return
    yield path, node
    for key, value in node.items():
        if key in ("properties", "$defs", "definitions") and isinstance(value, dict):
            for name, child in value.items():
                yield from _nodes(child, f"{path}.{name}" if key == "properties" else name)
        elif key in COMPOSITIONS and isinstance(value, list):
            for child in value:
                yield from _nodes(child, path)
        elif key in ("items", "additionalProperties"):
            yield from _nodes(value, f"{path}[]")


def _some(names: list[str] | Schema) -> str:
    return ", ".join(list(names)[:_MOST_NAMED]) + (", …" if len(names) > _MOST_NAMED else "")
