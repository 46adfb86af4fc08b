"""Promises that a script forgets to await. A cell ends when its top level does, and drops what is still in flight."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from tree_sitter import Node

from inspector.script.syntax import FUNCTIONS, ancestors, find, text_of

_CHAINING = ("then", "catch", "finally")
_COMBINING = re.compile(r"Promise\.(all|allSettled|race|any)|stream_settled")
_NEEDS_A_VALUE = ("text", "notify", "store", "image", "audio", "content", "JSON.stringify", "JSON.parse", "String")
_DROPPED = "is not awaited. The cell ends with its last statement, and drops what is still in flight."
_A_PROMISE = "This call is not awaited, so this is a promise, not the tool's result."


def unawaited(root: Node) -> Iterator[tuple[Node, str]]:
    waits = find(root, '"await"')
    last_wait = max((wait.start_byte for wait in waits if _at_top_level(wait)), default=-1)
    waiting_functions = {function.id for wait in waits if (function := _function_around(wait))}
    named = _functions_by_name(root)
    uses = defaultdict(list)
    for use in find(root, "[(identifier) (shorthand_property_identifier)]"):
        uses[text_of(use)].append(use)
    if not (uses["tools"] or uses["setTimeout"]):
        return  # every promise settles before the cell ends
    for call in find(root, "(call_expression)"):
        callee = call.child_by_field_name("function")
        if not callee:
            continue
        if _is_tool(callee) and _is_used_as_a_value(call, uses):
            yield callee, _A_PROMISE
        elif not _is_dropped(call):
            continue
        elif _is_tool(callee) and _is_statement(call):
            yield callee, f"This call {_DROPPED}"
        elif call.start_byte > last_wait and _at_top_level(call):
            function = named.get(text_of(callee)) if callee.type == "identifier" else _unwrapped(callee)
            if _is_tool(callee) or _COMBINING.fullmatch(text_of(callee)):
                yield callee, f"This call {_DROPPED}"
            elif function and function.id in waiting_functions:
                yield callee if callee.type == "identifier" else function.children[0], f"This async function {_DROPPED}"
            elif _member(callee) == "forEach" and any(one.id in waiting_functions for one in _arguments(call)):
                name = callee.child_by_field_name("property") or callee
                yield name, "forEach does not wait for an async callback. Use for…of, or await Promise.all(….map(…))."


def _function_around(node: Node) -> Node | None:
    return next((outer for outer in ancestors(node) if outer.type in FUNCTIONS), None)


def _at_top_level(node: Node) -> bool:
    return not _function_around(node)


def _functions_by_name(root: Node) -> dict[str, Node]:
    named = {}
    for statement in root.named_children:
        for node in statement.named_children if statement.type == "lexical_declaration" else [statement]:
            function = node.child_by_field_name("value") or node
            if function.type in FUNCTIONS and "generator" not in function.type:
                named[text_of(node.child_by_field_name("name"))] = function
    return named


def _unwrapped(callee: Node) -> Node | None:
    return callee.named_child(0) if callee.type == "parenthesized_expression" else None


def _is_tool(callee: Node) -> bool:
    owner = callee.child_by_field_name("object")
    return bool(owner and owner.type == "identifier" and text_of(owner) == "tools")


def _member(node: Node | None) -> str:
    return text_of(node.child_by_field_name("property")) if node else ""


def _arguments(call: Node) -> list[Node]:
    return arguments.named_children if (arguments := call.child_by_field_name("arguments")) else []


def _is_statement(node: Node) -> bool:
    return bool(node.parent and node.parent.type == "expression_statement")


def _is_dropped(call: Node) -> bool:
    """Its promise, or the end of a chain on it, is a statement of its own."""
    while (member := call.parent) and _member(member) in _CHAINING and member.parent:
        call = member.parent
    return _is_statement(call)


def _is_used_as_a_value(call: Node, uses: Mapping[str, list[Node]]) -> bool:
    holder = call.parent
    name = holder.child_by_field_name("name") if holder and holder.type == "variable_declarator" else None
    if not name or name.type != "identifier":
        return bool(name) or _is_read(call)
    named_so = uses[text_of(name)]
    return len(named_so) > 1 and all(use == name or _is_read(use) for use in named_so)


def _is_read(node: Node) -> bool:
    """Whether it stands where only a finished value makes sense."""
    parent = node.parent
    if not parent:
        return False
    if parent.type == "arguments" and parent.parent:
        return text_of(parent.parent.child_by_field_name("function")) in _NEEDS_A_VALUE
    if parent.type == "member_expression":
        return _member(parent) not in (*_CHAINING, "constructor")
    return parent.type == "template_substitution"
