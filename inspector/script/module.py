"""Makes an ES module runnable as the body of an async arrow function, since our V8 has no module loader.

Every rewrite keeps its length and its line ends, so V8's positions hold for the original.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from tree_sitter import Node

from inspector.script.overwriting import SourceBuffer
from inspector.script.positions import Positions
from inspector.script.syntax import FUNCTIONS, find, parse, span, text_of

# What stands in for `import` and a top-level `this`, and is as long. The wrapper binds them, in this order.
IMPORT, TOP_LEVEL_THIS = STAND_INS = ("$mport", "$ths")
DEFAULT_EXPORT = "$dflt"

_LIKE_FUNCTIONS = FUNCTIONS | {"field_definition", "class_static_block"}
_NAMES = {
    "identifier",
    "shorthand_property_identifier",
    "shorthand_property_identifier_pattern",
    "statement_identifier",
}
_DECLARABLE = {"function_expression", "generator_function", "class"}
_NOTABLE = re.compile(r"\b(?:import|return|this|await|var)\b|<!--|-->")
_UPDATE_OPERATOR = re.compile(r"\+\+|--")
_JOINED_UPDATES = """[
    (subscript_expression object: (update_expression))
    (call_expression function: (update_expression))
]"""
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")


@dataclass(frozen=True, slots=True, order=True)
class Fault:
    """Why a module does not compile, and at which offset."""

    offset: int
    message: str
    doubtful: bool = field(default=False, compare=False)  # our parser had lost its way before this place


@dataclass(frozen=True, slots=True)
class Module:
    """A script as a function body, and what is wrong with it as a module."""

    body: str
    syntax_fault: Fault | None  # one that V8 would not find in a function body
    link_fault: Fault | None  # counts only if the syntax is right
    returns: bool = False  # it has a `return` at its top level
    # What a dialect adds. The first two lie outside the script's own lines.
    prelude: str = ""
    epilogue: str = ""
    result_at: int | None = None  # the offset of the statement whose value is the script's
    calls_result: bool = False  # the script is a function, to be called


def prepare_module(code: str, may_return: bool = False) -> Module:
    if code.startswith("#!"):
        code = "//" + code[2:]
    rewriter = _Rewriter(code, may_return)
    return Module(
        rewriter.sheet.text,
        min(rewriter.syntax_faults, default=None),
        min(rewriter.link_faults, default=None),
        rewriter.returns,
    )


class _Scope(NamedTuple):
    """What the functions around a node allow."""

    in_function: bool = False
    binds_this: bool = False
    may_await: bool = True

    def inside(self, function: Node) -> "_Scope":
        is_async = any(child.type == "async" for child in function.children)
        return _Scope(True, self.binds_this or function.type != "arrow_function", is_async)


def _parse(code: str) -> Node:
    """tree-sitter joins `x++` to a next line that starts with a bracket, but not `x;`."""
    root = parse(code)
    if not _UPDATE_OPERATOR.search(code):
        return root
    joined = find(root, _JOINED_UPDATES)
    operators = [node.children[0].children[-1] for node in joined]
    if not operators:
        return root
    sheet = SourceBuffer(code)
    for operator in operators:
        sheet.overwrite(*span(operator), ";")
    return parse(sheet.text)


def _first_error(root: Node) -> int | None:
    """The offset at which the parser first lost its way."""
    if not root.has_error:
        return None
    node: Node | None = root
    offset = 0
    while node and not node.is_error:
        offset = span(node)[0]
        node = next((child for child in node.children if child.has_error), None)
    return span(node)[0] if node else offset


def _walk(root: Node, offsets: list[int]) -> Iterator[tuple[Node, _Scope]]:
    """The nodes that hold one of the offsets. Scopes are handed down, as `Node.parent` searches from the root."""
    pending = [(root, _Scope())]
    while pending:
        node, scope = pending.pop()
        start, end = span(node)
        # Where the parser lost its way, its idea of scopes is no ground for refusing a script.
        if node.is_error or bisect_left(offsets, start) == bisect_left(offsets, end):
            continue
        yield node, scope
        inner = scope.inside(node) if node.type in _LIKE_FUNCTIONS else scope
        # A computed key is outside the member that it names.
        pending += [(child, scope if child.type == "computed_property_name" else inner) for child in node.children]


def _name(node: Node) -> str:
    return _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text_of(node).strip("\"'"))


def bound_names(declaration: Node) -> Iterator[Node]:
    """The names that a declaration, an import or a pattern introduces."""
    pending = [declaration]
    while pending:
        node = pending.pop()
        part = node.child_by_field_name("name") or node.child_by_field_name("left")
        if node.type in _NAMES:
            yield node
        elif node.type in ("pair_pattern", "import_specifier"):
            pending.append(node.named_children[-1])
        elif part:
            pending.append(part)
        elif node.type.endswith(("_declaration", "_pattern")) or "import" in node.type:
            pending += node.named_children


def _is_dynamic_import(call: Node) -> bool:
    """A malformed one is left as it is, for V8 to refuse."""
    if call.has_error or call.children[0].type != "import":
        return False
    kinds = [argument.type for argument in call.children[-1].named_children if not argument.is_extra]
    return len(kinds) in (1, 2) and "spread_element" not in kinds


class _Rewriter:
    """Overwrites what only a module may hold, and collects what a module may not."""

    def __init__(self, code: str, may_return: bool) -> None:
        self.sheet = SourceBuffer(code)
        self.returns = False
        self._may_return = may_return
        self.syntax_faults: list[Fault] = []
        self.link_faults: list[Fault] = []
        self._declared: set[str] = set()
        self._exported: set[str] = set()
        self._listed: list[Node] = []
        self._root = _parse(code)
        self._first_error = _first_error(self._root)
        positions = Positions(code)
        offsets = [positions.offset_of_index(word.start()) for word in _NOTABLE.finditer(code)]
        for node, scope in _walk(self._root, offsets):
            self._visit(node, scope)
        for statement in self._root.named_children:
            if statement.type in ("import_statement", "export_statement") and not statement.has_error:
                self._module_statement(statement)
            elif statement.type == "export_statement":
                self._export_value(statement)
        if self._listed and not self._root.has_error:
            self._check_listed_exports()

    def _visit(self, node: Node, scope: _Scope) -> None:
        match node.type:
            case "return_statement" if not scope.in_function:
                self.returns = True
                if not self._may_return:
                    self._refuse(node, "Illegal return statement")
            case "this" if not scope.binds_this:
                self.sheet.overwrite(*span(node), TOP_LEVEL_THIS)
            case "meta_property" if node.children[0].type == "import":
                self.sheet.overwrite(*span(node.children[0]), IMPORT)
            case "call_expression" if _is_dynamic_import(node):
                self.sheet.overwrite(*span(node.children[0]), IMPORT)
            case "html_comment":
                self._refuse(node, "HTML comments are not allowed in modules")
            case "await" if not scope.may_await:
                self._refuse(node, "Unexpected reserved word")
            case "variable_declaration" if not scope.in_function:
                self._declare(node)
            case "for_in_statement" if not scope.in_function and text_of(node.child_by_field_name("kind")) == "var":
                self._declare(node)
            case kind if kind in _NAMES and not (scope.may_await or self._root.has_error) and text_of(node) == "await":
                self._refuse(node, "Unexpected reserved word")

    def _module_statement(self, node: Node) -> None:
        source = node.child_by_field_name("source")
        clause = next((child for child in node.children if child.type == "export_clause"), None)
        if source:
            reason = f"Cannot import {text_of(source)}: a script has no modules, only its globals and tools."
            self.link_faults.append(Fault(span(node)[0], reason))
            self._declare(node)
            self.sheet.overwrite(*span(node), ";")
        elif clause:
            for specifier in clause.named_children:
                name = specifier.child_by_field_name("name")
                if name:
                    self._listed.append(name)
                    self._note_export(specifier.child_by_field_name("alias") or name)
            self.sheet.overwrite(*span(node), ";")
        else:
            self._export_value(node)

    def _export_value(self, node: Node) -> None:
        keyword = node.children[0]
        default = next((child for child in node.children if child.type == "default"), None)
        declaration = node.child_by_field_name("declaration")
        value = node.child_by_field_name("value")
        if declaration:
            self._declare(declaration)
            self.sheet.overwrite(*span(keyword), ";")
            if default:
                self.sheet.overwrite(*span(default), "")
                if declaration.type in ("lexical_declaration", "variable_declaration"):
                    self._refuse(declaration, f"Unexpected token '{declaration.children[0].type}'")
            for name in [default] if default else bound_names(declaration):
                self._note_export(name)
        elif default and value:
            self._note_export(default)
            self._export_default(keyword, default, value)

    def _export_default(self, keyword: Node, default: Node, value: Node) -> None:
        first = value
        while first.children and first.type not in _DECLARABLE:
            first = first.children[0]
        ends_as_expression = first == value and not (keyword.parent and keyword.parent.has_error)
        if first.type not in _DECLARABLE or ends_as_expression:
            self.sheet.overwrite(*span(keyword), "var")
            self.sheet.overwrite(*span(default), f"{DEFAULT_EXPORT}=")
            return
        # The parser has run a function or class into the next statement, but here it is a declaration.
        words = [child for child in first.children if not child.is_named or child.type == "identifier"]
        name = [] if first.child_by_field_name("name") else [DEFAULT_EXPORT]
        self.sheet.overwrite(span(keyword)[0], span(words[-1])[1], ";" + " ".join([*map(text_of, words), *name]))

    def _check_listed_exports(self) -> None:
        for statement in self._root.named_children:
            if statement.type.endswith("_declaration"):
                self._declare(statement)
        for name in self._listed:
            if _name(name) not in self._declared:
                self._refuse(name, f"Export '{_name(name)}' is not defined in module")

    def _declare(self, declaration: Node) -> None:
        self._declared.update(map(_name, bound_names(declaration)))

    def _note_export(self, name: Node) -> None:
        if _name(name) in self._exported:
            self._refuse(name, f"Duplicate export of '{_name(name)}'")
        self._exported.add(_name(name))

    def _refuse(self, node: Node, message: str) -> None:
        offset = span(node)[0]
        doubtful = self._first_error is not None and self._first_error < offset
        self.syntax_faults.append(Fault(offset, f"SyntaxError: {message}", doubtful))
