"""The value of an expression, where the script's text alone settles it. Nothing is run."""

import json
import math
import re
from typing import Any

from tree_sitter import Node

from inspector.script.bindings import Binding, Names, Path
from inspector.script.syntax import parts_of, text_of, utf16

UNKNOWN: Any = object()
_UNDEFINED: Any = object()
_SIMPLE = frozenset({str, int, float, bool})
_PLAIN_KEYS = ("property_identifier", "string")
_KEYWORDS = {"true": True, "false": False, "null": None, "undefined": _UNDEFINED}
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]+)\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(\r\n|.))", re.DOTALL)
_ESCAPED = dict(zip("ntrbfv0", "\n\t\r\b\f\v\0", strict=True)) | dict.fromkeys(("\r\n", *"\n\r\u2028\u2029"), "")
_READERS = re.compile(r"tools\b|(text|store|notify|JSON\.stringify)$")
# Constants can double each other's size, line after line.
_MAX_CHARACTERS, _COST_OF_A_NODE = 32_000_000, 200


class Constants:
    def __init__(self, names: Names) -> None:
        self._names = names
        self._allowance = _MAX_CHARACTERS
        self._changeable: dict[int, bool] = {}

    def argument(self, node: Node) -> tuple[Any, bool]:
        """A value, and whether that is all of it: of an object, the fields that can be read."""
        try:
            value = self._value(node)
        except (RecursionError, ValueError, OverflowError, IndexError):
            return UNKNOWN, False
        if isinstance(value, dict) and _SIMPLE.issuperset(map(type, value.values())):
            return value, True
        if isinstance(value, dict):
            known = {key: _plain(field) for key, field in value.items() if _is_whole(field) and field is not _UNDEFINED}
            return (known, True) if _is_whole(value) else (known or UNKNOWN, False)
        return (_plain(value), True) if _is_whole(value) and value is not _UNDEFINED else (UNKNOWN, False)

    def _value(self, node: Node | None) -> Any:
        self._allowance -= _COST_OF_A_NODE
        if node is None or self._allowance < 0:
            return UNKNOWN
        match node.type:
            case "string":
                return self._charged(cooked(text_of(node)[1:-1]))
            case "number":
                return _number(text_of(node))
            case "object":
                return self._object(node)
            case "array":
                return self._array(node)
            case "template_string":
                return self._template(node, raw=False)
            case "identifier" | "shorthand_property_identifier":
                return self._constant(node)
            case "parenthesized_expression":
                return self._value(parts_of(node)[0])
            case "binary_expression":
                return self._operation(node)
            case "unary_expression" if text_of(node.child(0)) == "-":
                value = self._value(node.child_by_field_name("argument"))
                return -value if type(value) in (int, float) else UNKNOWN
            case "member_expression":
                owner = self._value(node.child_by_field_name("object"))
                name = text_of(node.child_by_field_name("property"))
                return owner.get(name, UNKNOWN) if isinstance(owner, dict) else UNKNOWN
            case "call_expression":
                return self._call(node)
        return _KEYWORDS.get(node.type, UNKNOWN)

    def _charged(self, text: str) -> Any:
        self._allowance -= len(text)
        return text if self._allowance >= 0 else UNKNOWN

    def _joined(self, values: list[Any], separator: str = "") -> Any:
        if not all(type(value) is str or (type(value) is int and abs(value) < 2**53) for value in values):
            return UNKNOWN
        self._allowance -= len(separator) * len(values)
        return self._charged(separator.join(map(str, values))) if self._allowance >= 0 else UNKNOWN

    def _object(self, node: Node) -> dict[Any, Any]:
        fields: dict[Any, Any] = {}
        for part in parts_of(node):
            if part.type == "pair" and (key := part.child(0)) and (kind := key.type) in _PLAIN_KEYS:
                name = cooked(text_of(key)[1:-1]) if kind == "string" else text_of(key)
                fields[name] = self._value(part.child_by_field_name("value"))
            elif part.type == "shorthand_property_identifier":
                fields[text_of(part)] = self._value(part)
            else:
                spread = self._value(parts_of(part)[0]) if part.type == "spread_element" else UNKNOWN
                if not isinstance(spread, dict) or UNKNOWN in spread:
                    fields = {UNKNOWN: UNKNOWN}  # it may replace any field before it
                fields |= spread if isinstance(spread, dict) else {}
        return fields

    def _array(self, node: Node) -> Any:
        values = []
        parts = parts_of(node)
        for part in parts:
            if part.type != "spread_element":
                values.append(self._value(part))
            elif isinstance(spread := self._value(parts_of(part)[0]), list):
                values += spread
            else:
                return UNKNOWN
        kinds = [child.type for child in node.children if child.type != "comment"]
        has_holes = any(kind == "," and kinds[place] in ("[", ",") for place, kind in enumerate(kinds[1:]))
        return UNKNOWN if has_holes else values

    def _template(self, node: Node, raw: bool) -> Any:
        data = node.text or b""
        values = []
        start = 2

        def literal(end: int) -> str:
            text = data[start:end].decode("utf-16-le", "surrogatepass").replace("\r\n", "\n").replace("\r", "\n")
            return text if raw else cooked(text)

        for part in node.named_children:
            if part.type == "template_substitution":
                values += [literal(part.start_byte - node.start_byte), self._value(parts_of(part)[0])]
                start = part.end_byte - node.start_byte
        return self._joined([*values, literal(-2)])

    def _operation(self, node: Node) -> Any:
        operator = text_of(node.child_by_field_name("operator"))
        if operator not in ("+", "*"):
            return UNKNOWN
        left = self._value(node.child_by_field_name("left"))
        right = self._value(node.child_by_field_name("right"))
        if type(left) is int and type(right) is int:
            result = left + right if operator == "+" else left * right
            return result if abs(result) < 2**53 else UNKNOWN
        return self._joined([left, right]) if operator == "+" else UNKNOWN

    def _call(self, node: Node) -> Any:
        callee = node.child_by_field_name("function")
        arguments = node.child_by_field_name("arguments")
        if not callee or not arguments or callee.type != "member_expression":
            return UNKNOWN
        if arguments.type == "template_string":
            return self._template(arguments, raw=True) if text_of(callee) == "String.raw" else UNKNOWN
        method = text_of(callee.child_by_field_name("property"))
        given = parts_of(arguments)
        if method == "join" and isinstance(values := self._value(callee.child_by_field_name("object")), list):
            separator = self._value(given[0]) if given else ","
            return self._joined(values, separator) if isinstance(separator, str) else UNKNOWN
        if text_of(callee) == "JSON.stringify" and len(given) == 1 and isinstance(text := self._value(given[0]), str):
            return self._charged(json.dumps(text, ensure_ascii=False))
        return UNKNOWN

    def _constant(self, node: Node) -> Any:
        name = text_of(node)
        binding = self._names.binding(name, node)
        if not binding or not binding.constant or binding.constant.end_byte > node.start_byte:
            return UNKNOWN
        value = self._value(binding.constant)
        return UNKNOWN if isinstance(value, dict | list) and self._may_change(name, binding, value) else value

    def _may_change(self, name: str, binding: Binding, value: dict[Any, Any] | list[Any]) -> bool:
        if binding.name.id not in self._changeable:
            inner = value.values() if isinstance(value, dict) else value
            flat = not any(isinstance(one, dict | list) for one in inner)
            uses = (path for path in self._names.uses(name) if path[-1] != binding.name)
            self._changeable[binding.name.id] = not all(_only_reads(path, flat) for path in uses)
        return self._changeable[binding.name.id]


def _only_reads(path: Path, flat: bool) -> bool:
    """Whether this use of an object or array leaves it as it is, and hands it to nothing that could change it."""
    parent = path[-2]
    outer = path[max(len(path) - 3, 0)]
    if flat and parent.type in ("spread_element", "for_in_statement"):
        return True
    if parent.type == "member_expression" and outer.type == "call_expression":
        return text_of(parent.child_by_field_name("property")) == "join"
    if flat and parent.type == "member_expression":
        return outer.type in ("pair", "arguments", "template_substitution", "binary_expression", "variable_declarator")
    for place in range(len(path) - 2, 0, -1):
        if path[place].type == "arguments":
            return bool(_READERS.match(text_of(path[place - 1].child_by_field_name("function"))))
        if path[place].type not in ("pair", "object", "array", "spread_element", "member_expression"):
            break
    return False


def _is_whole(value: Any) -> bool:
    if isinstance(value, dict):
        return all(map(_is_whole, value.values()))
    return all(map(_is_whole, value)) if isinstance(value, list) else value is not UNKNOWN


def _plain(value: Any) -> Any:
    """As JSON has it, where nothing is undefined."""
    if isinstance(value, dict):
        return {key: _plain(field) for key, field in value.items() if field is not _UNDEFINED}
    if isinstance(value, list):
        return list(map(_plain, value))
    return None if value is _UNDEFINED else value


def _number(text: str) -> Any:
    if text.isdecimal() and len(text) < 16:
        return int(text)
    if text.endswith("n"):
        return UNKNOWN
    number = float(int(text, 0)) if text[1:2].lower() in ("x", "o", "b") else float(text)
    if not math.isfinite(number):
        return UNKNOWN
    return int(number) if number.is_integer() and number < 2**53 else number


def cooked(text: str) -> str:
    """A literal's text with its escapes resolved."""
    if "\\" not in text:
        return text
    try:
        return str(json.loads(f'"{text}"'))  # most literals are JSON too, and this is far quicker
    except ValueError:
        return utf16(_ESCAPE.sub(_unescape, text)).decode("utf-16-le", "surrogatepass")


def _unescape(match: re.Match[str]) -> str:
    return _ESCAPED.get(match[4], match[4]) if match[4] else chr(int(match[1] or match[2] or match[3], 16))
