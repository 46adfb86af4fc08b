"""Tells from a script's text whether it would run the same if the built-in objects were frozen."""

from tree_sitter import Node

from inspector.script.module import bound_names
from inspector.script.syntax import parse, text_of

# Names that lead to a built-in, change an object, or show that one is frozen.
_REFLECTIVE = frozenset(
    """
    globalThis eval Function Reflect FinalizationRegistry prototype __proto__ constructor call apply bind
    assign defineProperty defineProperties __defineGetter__ __defineSetter__ getPrototypeOf setPrototypeOf
    captureStackTrace isFrozen isSealed isExtensible getOwnPropertyDescriptor getOwnPropertyDescriptors
    """.split()  # noqa: SIM905
)
_NAMES = frozenset({"identifier", "property_identifier", "shorthand_property_identifier_pattern"})
_TARGET_FIELDS = {
    "assignment_expression": "left",
    "augmented_assignment_expression": "left",
    "update_expression": "argument",
    "for_in_statement": "left",
    "unary_expression": "argument",
}


def may_touch_built_ins(code: str) -> bool:
    """True for a script that reflects, or writes to anything but its own variables.

    Any property counts, since a frozen prototype also refuses `error.name = …` on an object that inherits from it.
    """
    root = parse(code)
    if root.has_error:
        return True
    declared: set[str] = set()
    assigned: set[str] = set()
    pending = [root]
    while pending:
        node = pending.pop()
        kind = node.type
        if kind in _NAMES and text_of(node) in _REFLECTIVE:
            return True
        if kind == "variable_declarator":
            declared.update(map(text_of, bound_names(node)))
        elif kind in _TARGET_FIELDS and _writes(node):
            target = node.child_by_field_name(_TARGET_FIELDS[kind])
            if not target or target.type != "identifier":
                return True
            assigned.add(text_of(target))
        if kind != "string":
            pending += node.named_children
    return not assigned <= declared


def _writes(node: Node) -> bool:
    if node.type == "unary_expression":
        return node.children[0].type == "delete"
    return node.type != "for_in_statement" or not node.child_by_field_name("kind")
