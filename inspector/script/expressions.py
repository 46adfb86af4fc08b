"""The expressions that a user types into the debugger, and which of them are safe in a script that must go on."""

from tree_sitter import Node

from inspector.errors import InspectorError
from inspector.script.syntax import ancestors, find, parse, span, text_of
from inspector.timeline.breakpoints import Breakpoints, Trigger
from inspector.timeline.filters import parse_filter

MAX_EXPRESSION_CHARACTERS = 10_000

_LITERALS = {"number", "string", "string_fragment", "escape_sequence", "true", "false", "null", "undefined"}
_PATH = _LITERALS | {
    *("identifier", "this", "property_identifier", "private_property_identifier", "optional_chain"),
    *("member_expression", "subscript_expression", "parenthesized_expression"),
}
_TEST = _PATH | {
    *("binary_expression", "unary_expression", "ternary_expression", "call_expression", "arguments", "array"),
    *("template_string", "template_substitution", "comment"),
}
READING_METHODS = (
    *("includes", "startsWith", "endsWith", "indexOf", "at", "slice", "trim", "toLowerCase", "toUpperCase"),
    *("has", "get", "keys", "isArray", "isNaN", "abs", "stringify"),
)


def parenthesised(text: str) -> str:
    """As an expression if it is one, so that `{a: 1}` is an object; else as statements."""
    wrapped = f"({text}\n)"
    return text if _expression(wrapped) is None else wrapped


def is_path(text: str) -> bool:
    """Whether it only looks a value up, as `a.b[0]` does."""
    node = _expression(f"({text}\n)")
    return node is not None and all(part.type in _PATH for part in find(node, "(_)"))


def awaits(text: str) -> bool:
    """Whether it has an `await` outside any function."""
    return any(
        not any("function" in outer.type or outer.type == "method_definition" for outer in ancestors(node))
        for node in find(parse(text), "(await_expression)")
    )


def condition_fault(text: str) -> str | None:
    """A condition is tested inside the running script, so it must not be able to change that or to hang it."""
    node = _expression(f"({text}\n)")
    if node is None or len(text) > MAX_EXPRESSION_CHARACTERS:
        return "A condition must be one JavaScript expression, such as i > 3."
    for part in find(node, "(_)"):
        callee = part.child_by_field_name("function")
        if callee and text_of(callee.child_by_field_name("property")) not in READING_METHODS:
            return f"A condition cannot call {text_of(callee)}. It can call only {', '.join(READING_METHODS)}."
        if part.type not in _TEST or text_of(part.child_by_field_name("operator")) == "delete":
            return f"A condition can only read and compare values, so it cannot hold {text_of(part)}."
    return None


def check_breakpoints(breakpoints: Breakpoints) -> None:
    for one in breakpoints.items:
        if one.condition and (fault := condition_fault(one.condition)):
            raise InspectorError(fault)
        if one.trigger in (Trigger.CALL, Trigger.RESULT):
            parse_filter(one.target)


def path_at(root: Node, offset: int) -> Node | None:
    """The variable under a pointer, or the path that ends in the property under it."""
    node = root.descendant_for_byte_range(offset * 2, offset * 2 + 2)
    if node and node.type.startswith("shorthand_property_identifier"):
        return node
    if node and node.type.endswith("property_identifier"):
        node = next((outer for outer in ancestors(node) if outer.type == "member_expression"), None)
        node = node if node and span(node)[1] > offset and is_path(text_of(node)) else None
    return node if node and node.type in ("identifier", "this", "member_expression") else None


def _expression(wrapped: str) -> Node | None:
    root = parse(wrapped)
    inner = root.named_children[0].named_child(0) if root.named_child_count == 1 else None
    return inner if inner and inner.type == "parenthesized_expression" and not root.has_error else None
