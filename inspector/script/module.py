"""Makes an ES module runnable as the body of an async arrow function, since our V8 has no module loader.

Every rewrite keeps its length and its line ends, so V8's positions hold for the original.
"""

from dataclasses import dataclass
from itertools import chain, pairwise

from tree_sitter import Node

from inspector.script.syntax import ancestors, find, parse, span, text_of, utf16

# What stands in for each construct, and is as long. The wrapper binds them, in this order.
IMPORT_META, IMPORT_CALL, TOP_LEVEL_THIS = STAND_INS = ("$importMeta", "$mport", "$ths")

_BINDS_THIS = {
    "function_expression",
    "function_declaration",
    "generator_function",
    "generator_function_declaration",
    "method_definition",
    "field_definition",
    "class_static_block",
}
_FUNCTIONS = _BINDS_THIS | {"arrow_function"}
_NOTABLE = """[(import_statement) (export_statement) (return_statement) (this) (meta_property) (html_comment)
    (await_expression) (call_expression function: (import)) (for_in_statement "await") (identifier)]"""


@dataclass(frozen=True, slots=True, order=True)
class Fault:
    """Why a module does not compile, and at which offset."""

    offset: int
    message: str


@dataclass(frozen=True, slots=True)
class Module:
    body: str
    syntax_fault: Fault | None  # one that V8 would not find in a function body
    link_fault: Fault | None  # counts only if the syntax is right


def prepare_module(code: str) -> Module:
    if code.startswith("#!"):
        code = "//" + code[2:]
    rewriter = _Rewriter(code)
    return Module(
        rewriter.data.decode("utf-16-le", "replace"),
        min(rewriter.syntax_faults, default=None),
        min(rewriter.link_faults, default=None),
    )


def _scope(node: Node, kinds: set[str]) -> Node | None:
    """The nearest enclosing function. A computed key is outside the member that it names."""
    pairs = pairwise(chain([node], ancestors(node)))
    return next(
        (outer for inner, outer in pairs if outer.type in kinds and inner.type != "computed_property_name"), None
    )


class _Rewriter:
    def __init__(self, code: str) -> None:
        self.data = bytearray(utf16(code))
        self.syntax_faults: list[Fault] = []
        self.link_faults: list[Fault] = []
        self._exported: set[str] = set()
        self._root = parse(code)
        for node in find(self._root, _NOTABLE):
            # Where the parser lost its way, its idea of scopes is no ground for refusing a script.
            if not self._root.has_error or not any(outer.is_error for outer in ancestors(node)):
                self._visit(node)

    def _visit(self, node: Node) -> None:
        match node.type:
            case "import_statement" | "export_statement" if node.parent == self._root:
                self._module_statement(node)
            case "return_statement" if not _scope(node, _FUNCTIONS):
                self._refuse(node, "Illegal return statement")
            case "this" if not _scope(node, _BINDS_THIS):
                self._overwrite(node, TOP_LEVEL_THIS)
            case "meta_property" if text_of(node).startswith("import"):
                self._overwrite(node, IMPORT_META)
            case "call_expression":
                self._overwrite(node.children[0], IMPORT_CALL)
            case "html_comment":
                self._refuse(node, "HTML comments are not allowed in modules")
            case "identifier" if text_of(node) == "await" and not self._root.has_error:
                self._refuse(node, "Unexpected reserved word")
            case "await_expression" | "for_in_statement":
                function = _scope(node, _FUNCTIONS)
                if function and not any(child.type == "async" for child in function.children):
                    keyword = next(child for child in node.children if child.type == "await")
                    self._refuse(keyword, "Unexpected reserved word")

    def _module_statement(self, node: Node) -> None:
        source = node.child_by_field_name("source")
        default = next((child for child in node.children if child.type == "default"), None)
        if source:
            reason = f"Cannot import {text_of(source)}: a script has no modules, only its globals and tools."
            self.link_faults.append(Fault(span(node)[0], reason))
            self._overwrite(node, ";")
        elif node.type == "import_statement":
            return
        elif default and not node.child_by_field_name("declaration"):
            self._overwrite(node.children[0], "var $d")
            self._overwrite(default, "=")
        elif node.child_by_field_name("declaration"):
            self._overwrite(node.children[0], ";")
            if default:
                self._overwrite(default, "")
        else:
            self._export_list(node)
        if default:
            self._note_export(default, "default")

    def _export_list(self, node: Node) -> None:
        names = "[(identifier) (shorthand_property_identifier_pattern)]"
        mentioned = {
            text_of(name)
            for name in find(self._root, names)
            if name.parent and name.parent.type not in ("export_specifier", "arguments", "call_expression")
        }
        for specifier in find(node, "(export_specifier)"):
            name = text_of(specifier.child_by_field_name("name"))
            self._note_export(specifier, text_of(specifier.child_by_field_name("alias")) or name)
            if name not in mentioned:
                self._refuse(specifier, f"Export '{name}' is not defined in module")
        self._overwrite(node, ";")

    def _note_export(self, node: Node, name: str) -> None:
        if name in self._exported:
            self._refuse(node, f"Duplicate export of '{name}'")
        self._exported.add(name)

    def _refuse(self, node: Node, message: str) -> None:
        self.syntax_faults.append(Fault(span(node)[0], f"SyntaxError: {message}"))

    def _overwrite(self, node: Node, text: str) -> None:
        units = memoryview(self.data).cast("H")
        start, end = span(node)
        for offset in range(start, end):
            if offset - start < len(text):
                units[offset] = ord(text[offset - start])
            elif chr(units[offset]) not in "\n\r\u2028\u2029":
                units[offset] = ord(" ")
