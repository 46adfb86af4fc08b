"""The shapes of source that Cloudflare's Code Mode accepts, and where each has its result."""

import re
from dataclasses import replace

from tree_sitter import Node

from inspector.script.module import DEFAULT_EXPORT, Fault, Module, prepare_module
from inspector.script.overwriting import SourceBuffer
from inspector.script.positions import Positions
from inspector.script.syntax import parse, parts_of, span, text_of

_OPENING_FENCE = re.compile(r"\s*```(?:js|javascript|typescript|ts|tsx|jsx)?[^\S\n]*\n")
_DECLARATIONS = ("function_declaration", "generator_function_declaration")
_CALLED = ("arrow_function", "function_expression", "generator_function")


def without_fence(code: str) -> str:
    opening = _OPENING_FENCE.match(code)
    end = len(code.rstrip())
    if not opening or not code.endswith("```", opening.end(), end):
        return code
    sheet = SourceBuffer(code)
    offset = Positions(code).offset_of_index
    sheet.overwrite(0, opening.end())
    sheet.overwrite(offset(end - 3), offset(end))
    return sheet.text


def cloudflare_module(code: str) -> Module:
    code = without_fence(code)
    module = prepare_module(code, may_return=True)
    statements = parts_of(parse(code))
    only = statements[0] if len(statements) == 1 else None
    if only and only.type == "export_statement" and any(child.type == "default" for child in only.children):
        if value := only.child_by_field_name("value"):
            called = _unwrapped(value).type in _CALLED
            return replace(module, epilogue=f";return {DEFAULT_EXPORT}", calls_result=called)
        only = only.child_by_field_name("declaration")
    elif misplaced := next((one for one in statements if one.type in ("import_statement", "export_statement")), None):
        reason = f"A Cloudflare script runs as a function's body, so it cannot {misplaced.children[0].type}."
        return replace(module, link_fault=Fault(span(misplaced)[0], reason))
    if only and only.type in _DECLARATIONS:
        return replace(module, epilogue=f";return {text_of(only.child_by_field_name('name'))}", calls_result=True)
    # With a `return` it is no module, and Cloudflare then adds none of its own.
    if module.returns or not statements or statements[-1].type != "expression_statement":
        return module
    called = only is not None and _unwrapped(only.children[0]).type == "arrow_function"
    return replace(module, result_at=span(statements[-1])[0], calls_result=called)


def _unwrapped(node: Node) -> Node:
    while node.type == "parenthesized_expression" and (inner := parts_of(node)):
        node = inner[0]
    return node
