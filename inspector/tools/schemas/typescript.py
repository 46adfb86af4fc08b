"""JSON schemas as the TypeScript that Codex shows its model, quirks included."""

import re
from typing import Any

from inspector.timeline.text import byte_size, dump_json
from inspector.tools.schemas.cleaning import ARRAY_KEYWORDS, OBJECT_KEYWORDS, Schema, cleaned, compacted, pointer_path

_UNKNOWN = "unknown"
_SCALARS = {"string": "string", "number": "number", "integer": "number", "boolean": "boolean", "null": "null"}
_IDENTIFIER = re.compile(r"[A-Za-z_$][A-Za-z0-9_$]*")
_LONGEST_BYTES = 16_000
_MOST_EXPANSIONS = 32
_MOST_REPEATS = 2


def mcp_declaration(name: str, input_schema: Schema, output_schema: Schema | None = None) -> str:
    """Raises UnsupportedSchema for a tool that Codex would leave out."""
    arguments = render_type(compacted(cleaned(input_schema)))
    structured = render_type(output_schema)
    result = "CallToolResult" if structured == _UNKNOWN else f"CallToolResult<{structured}>"
    return f"declare const tools: {{ {name}(args: {arguments}): Promise<{result}>; }};"


def described(own_text: str, declaration: str) -> str:
    """A tool's description in ALL_TOOLS."""
    return f"{own_text}\n\nexec tool declaration:\n```ts\n{declaration}\n```"


def render_type(schema: object) -> str:
    try:
        return _Renderer(schema).render(schema)
    except (_TooLong, RecursionError):
        return _UNKNOWN


def unexpanded_references(schema: object) -> list[str] | None:
    """Those that are rendered as `unknown`, or None if the whole type is."""
    renderer = _Renderer(schema)
    try:
        renderer.render(schema)
    except (_TooLong, RecursionError):
        return None
    return list(dict.fromkeys(renderer.unexpanded))


class _TooLong(Exception):
    pass


class _Renderer:
    def __init__(self, root: object) -> None:
        self._root = root
        self._open: list[list[str]] = []  # the references being expanded
        self._expansions = 0
        self.unexpanded: list[str] = []

    def render(self, node: object) -> str:
        if not isinstance(node, dict):
            return "never" if node is False else _UNKNOWN
        text = self._reference(node) if "$ref" in node else self._plain(node)
        if byte_size(text) > _LONGEST_BYTES:
            raise _TooLong
        return text

    def _reference(self, node: Schema) -> str:
        target = self._expand(node["$ref"])
        rest = self._plain(node)
        if _UNKNOWN in (target, rest):
            return rest if target == _UNKNOWN else target
        return f"({target}) & ({rest})"

    def _expand(self, reference: object) -> str:
        path = pointer_path(reference) if isinstance(reference, str) else None
        if path is None or self._open.count(path) >= _MOST_REPEATS or self._expansions >= _MOST_EXPANSIONS:
            self.unexpanded.append(str(reference))
            return _UNKNOWN
        target: Any = self._root
        try:
            for key in path:
                target = target[int(key) if isinstance(target, list) else key]
        except (LookupError, TypeError, ValueError):
            self.unexpanded.append(str(reference))
            return _UNKNOWN
        self._expansions += 1
        self._open.append(path)
        text = self.render(target)
        self._open.pop()
        return text

    def _plain(self, node: Schema) -> str:
        if "const" in node:
            return dump_json(node["const"])
        if values := _list(node, "enum"):
            return " | ".join(map(dump_json, values))
        if variants := _list(node, "anyOf") or _list(node, "oneOf"):
            return " | ".join(map(self.render, variants))
        if parts := _list(node, "allOf"):
            return " & ".join(f"({text})" if " | " in text else text for text in map(self.render, parts))
        if types := [name for name in _list(node, "type") or [node.get("type")] if isinstance(name, str)]:
            return " | ".join(self._typed(name, node) for name in types)
        if any(keyword in node for keyword in OBJECT_KEYWORDS):
            return self._object(node)
        return self._array(node) if any(keyword in node for keyword in ARRAY_KEYWORDS) else _UNKNOWN

    def _typed(self, name: str, node: Schema) -> str:
        if name == "object":
            return self._object(node)
        return self._array(node) if name == "array" else _SCALARS.get(name, _UNKNOWN)

    def _array(self, node: Schema) -> str:
        if "items" in node:
            return f"Array<{self.render(node['items'])}>"
        if items := _list(node, "prefixItems"):
            return f"[{', '.join(map(self.render, items))}]"
        return "unknown[]"

    def _object(self, node: Schema) -> str:
        properties = node["properties"] if isinstance(node.get("properties"), dict) else {}
        required = _list(node, "required")
        lines: list[str] = []
        for name in sorted(properties):
            comments = (line.strip() for line in _description(properties[name]).split("\n"))
            lines += [f"// {comment}" for comment in comments if comment]
            key = name if _IDENTIFIER.fullmatch(name) else dump_json(name)
            lines.append(f"{key}{'' if name in required else '?'}: {self.render(properties[name])};")
        others = node.get("additionalProperties", not properties)
        if others is not False:
            lines.append(f"[key: string]: {self.render(others)};")
        if any(map(_description, properties.values())):
            return "{\n" + "".join(f"  {line}\n" for line in lines) + "}"
        return f"{{ {' '.join(lines)} }}" if lines else "{}"


def _list(node: Schema, key: str) -> list[Any]:
    value = node.get(key)
    return value if isinstance(value, list) else []


def _description(node: object) -> str:
    text = node.get("description") if isinstance(node, dict) else None
    return text if isinstance(text, str) else ""
