"""What a name in a script stands for. Names are found in the text and then looked up in the tree, which is
several times quicker than walking it."""

import re
from typing import NamedTuple

from tree_sitter import Node

from inspector.script.positions import Positions
from inspector.script.syntax import FUNCTIONS, parse, text_of

_SCOPES = FUNCTIONS | {"statement_block", "for_statement", "for_in_statement", "catch_clause", "switch_body"}
_NAMES = ("identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern")
_PATTERNS = ("object_pattern", "array_pattern", "rest_pattern", "pair_pattern", "formal_parameters")
_DEFAULTS = ("assignment_pattern", "object_assignment_pattern")
_BINDING_FIELD = dict.fromkeys(_DEFAULTS, "left") | {
    "variable_declarator": "name",
    "arrow_function": "parameter",
    "catch_clause": "parameter",
    "for_in_statement": "left",
    "function_declaration": "name",
    "generator_function_declaration": "name",
    "class_declaration": "name",
}
_MAX_DEPTH = 200
_NAME_PART = re.compile(r"[\w$]")

Path = list[Node]
"""From the root down to a node."""


class Binding(NamedTuple):
    scope: Node
    name: Node
    constant: Node | None  # what a plain `const` sets it to


class Names:
    def __init__(self, source: str) -> None:
        self.source = source
        self.root = parse(source)
        self.positions = Positions(source)
        self._uses: dict[str, list[Path]] = {}
        self._bindings: dict[str, list[Binding]] = {}

    def uses(self, name: str) -> list[Path]:
        """Everywhere that a name stands as a variable, declarations included."""
        if name not in self._uses:
            found = self._uses[name] = []
            index = -1
            while name and (index := self.source.find(name, index + 1)) >= 0:
                if _NAME_PART.match(self.source, index + len(name)):
                    continue
                start = self.positions.offset_of_index(index) * 2
                node = self.root.descendant_for_byte_range(start, start + 2)
                if node and node.type in _NAMES and node.start_byte == start and text_of(node) == name:
                    found.append(self._path_to(node))
        return self._uses[name]

    def binding(self, name: str, use: Node) -> Binding | None:
        """The declaration that a use of a name refers to."""
        if name not in self._bindings:
            self._bindings[name] = [binding for path in self.uses(name) if (binding := _binding(path))]
        around = [one for one in self._bindings[name] if one.scope.start_byte <= use.start_byte < one.scope.end_byte]
        return min(around, key=lambda one: one.scope.end_byte - one.scope.start_byte, default=None)

    def _path_to(self, node: Node) -> Path:
        path = [self.root]
        while path[-1] != node and (child := path[-1].child_with_descendant(node)):
            path.append(child)
            if len(path) > _MAX_DEPTH:
                raise RecursionError
        return path


def _binding(path: Path) -> Binding | None:
    name = path[-1]
    parent = path[-2]
    field = _BINDING_FIELD.get(parent.type)
    if parent.type not in _PATTERNS and not (field and parent.child_by_field_name(field) == name):
        return None
    outer = path[:-2] if parent.type.endswith("_declaration") else path[:-1]
    hoisted = any(node.type == "variable_declaration" for node in path[-5:])
    scope = next((node for node in reversed(outer) if node.type in (FUNCTIONS if hoisted else _SCOPES)), path[0])
    keyword = path[-3].child(0) if parent.type == "variable_declarator" else None
    return Binding(scope, name, parent.child_by_field_name("value") if keyword and keyword.type == "const" else None)
