"""What a JSON Schema allows at one place in a value. Servers write these, so nothing in one is taken on trust."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias
from urllib.parse import unquote

from inspector.timeline.text import dump_json

_Node: TypeAlias = dict[str, Any]
_MAX_DEPTH = 40
_TYPE_BY_KEYWORD = {"properties": "object", "items": "array", "prefixItems": "array"}


@dataclass(frozen=True, slots=True)
class Shape:
    root: Any
    schemas: tuple[Any, ...]  # all that may apply here
    given: Mapping[str, Any]  # the object's fields whose values are known; they rule variants out

    @staticmethod
    def of(schema: Any) -> "Shape":
        return Shape(schema, (schema,), {})

    def narrowed(self, given: Mapping[str, Any]) -> "Shape":
        return Shape(self.root, self.schemas, given)

    def field(self, name: str) -> "Shape":
        nodes = self._nodes()
        named = [_dict(node, "properties")[name] for node in nodes if name in _dict(node, "properties")]
        return self._inner(named or [node.get("additionalProperties") for node in nodes])

    def item(self, position: int) -> "Shape":
        def at(node: _Node) -> Any:
            leading = _list(node, "prefixItems") or _list(node, "items")
            return leading[position] if position < len(leading) else node.get("items")

        return self._inner(map(at, self._nodes()))

    @property
    def keys(self) -> list[str]:
        return list(dict.fromkeys(name for node in self._nodes() for name in _dict(node, "properties")))

    @property
    def required(self) -> list[str]:
        """Of a union, what its first variant that still fits requires."""
        names = (name for node in self._nodes(first_variant=True) for name in _list(node, "required"))
        return list(dict.fromkeys(name for name in names if isinstance(name, str)))

    @property
    def choices(self) -> list[Any]:
        """The values that are spelt out."""
        values = [value for node in self._nodes() for value in _choices(node)]
        values = values or [True, False] * ("boolean" in self.types)
        return list({dump_json(value): value for value in values}.values())

    @property
    def types(self) -> list[str]:
        names: list[Any] = []
        for node in self._nodes():
            implied = [name for keyword, name in _TYPE_BY_KEYWORD.items() if keyword in node]
            names += _list(node, "type") or ([node["type"]] if "type" in node else implied)
        return list(dict.fromkeys(name for name in names if isinstance(name, str)))

    @property
    def is_union(self) -> bool:
        """Then its keys, choices and types are those of several variants, and rule nothing out."""
        return any(_list(node, "anyOf") or _list(node, "oneOf") for node in self._nodes())

    @property
    def is_closed(self) -> bool:
        nodes = self._nodes()
        patterned = any("patternProperties" in node for node in nodes)
        return not patterned and any(node.get("additionalProperties") is False for node in nodes)

    @property
    def description(self) -> str:
        return next((text for node in self._nodes() if isinstance(text := node.get("description"), str)), "")

    def _inner(self, schemas: Iterable[Any]) -> "Shape":
        return Shape(self.root, tuple(schemas), {})

    def _nodes(self, first_variant: bool = False) -> list[_Node]:
        """The schemas, with all that they refer to or are composed of."""
        known: dict[int, dict[int, _Node] | None] = {}

        def expand(node: Any, depth: int) -> dict[int, _Node] | None:
            """Nothing if the given fields rule it out."""
            if not isinstance(node, dict) or depth > _MAX_DEPTH:
                return {}
            if id(node) not in known:
                known[id(node)] = {}  # ends a cycle
                parts = [expand(part, depth + 1) for part in (self._target(node.get("$ref")), *_list(node, "allOf"))]
                for variants in filter(None, (_list(node, "anyOf"), _list(node, "oneOf"))):
                    fitting = [found for one in variants if (found := expand(one, depth + 1)) is not None]
                    parts += (fitting[:1] if first_variant else fitting) or [None]
                merged = {id(node): node} | {key: one for part in parts for key, one in (part or {}).items()}
                known[id(node)] = None if None in parts or self._contradicts(node) else merged
            return known[id(node)]

        nodes = {key: node for schema in self.schemas for key, node in (expand(schema, 0) or {}).items()}
        # A value that fits no variant is a slip, and should not take the keys away.
        return list(nodes.values()) if nodes or not self.given else self.narrowed({})._nodes(first_variant)

    def _contradicts(self, node: _Node) -> bool:
        properties = _dict(node, "properties")
        for name in self.given.keys() & properties.keys():
            field = self._inner([properties[name]])
            allowed = [value for one in field._nodes() for value in _choices(one)]
            if allowed and not field.is_union and self.given[name] not in allowed:
                return True
        return False

    def _target(self, reference: Any) -> Any:
        if not isinstance(reference, str) or not (reference == "#" or reference.startswith("#/")):
            return None
        node = self.root
        for step in unquote(reference).split("/")[1:]:
            holder = {str(number): one for number, one in enumerate(node)} if isinstance(node, list) else node
            node = holder.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(holder, dict) else None
        return node


def _choices(node: _Node) -> list[Any]:
    return [node["const"]] if "const" in node else _list(node, "enum")


def _list(node: _Node, key: str) -> list[Any]:
    return value if isinstance(value := node.get(key), list) else []


def _dict(node: _Node, key: str) -> _Node:
    return value if isinstance(value := node.get(key), dict) else {}
