"""A script in the style of Anthropic's code execution with MCP: TypeScript that imports its tools."""

import json
from dataclasses import replace

from tree_sitter import Node

from inspector.script.dialects.imports import ImportStatement, value_imports
from inspector.script.dialects.typescript import blank_types
from inspector.script.module import IMPORT, Module, prepare_module
from inspector.script.overwriting import SourceBuffer
from inspector.script.positions import Positions
from inspector.script.syntax import parse, parts_of, span


def anthropic_module(code: str) -> Module:
    blanked, refusal = blank_types(code)
    if refusal:
        return Module("", refusal, None)
    root = parse(blanked)
    sheet = SourceBuffer(blanked)
    positions = Positions(blanked)
    imports = value_imports(root)
    for one in imports:
        sheet.overwrite(*span(one.statement), ";")
    module = prepare_module(sheet.text)
    # Nothing tells us of an unhandled rejection, so a closing `main()` is awaited: its failure is the cell's.
    last = next((one for one in reversed(parts_of(root)) if one.type != "empty_statement"), None)
    awaited = last and last.type == "expression_statement" and last.children[0].type == "call_expression"
    return replace(
        module,
        prelude="".join(_linked(one, positions) for one in imports),
        result_at=span(last)[0] if last and awaited else None,
    )


def _linked(one: ImportStatement, positions: Positions) -> str:
    def link(exported: str | None, node: Node) -> str:
        arguments = json.dumps([one.specifier, exported, positions.site_of_offset(span(node)[0])])
        return f"{IMPORT}.link({arguments[1:-1]});"

    bound = (f"const {binding.local}={link(binding.exported, binding.node)}" for binding in one.bindings)
    return link(None, one.source) + "".join(bound)
