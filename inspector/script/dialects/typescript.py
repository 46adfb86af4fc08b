"""Turns TypeScript into JavaScript by blanking its types, so that every position holds."""

import re
from functools import cache

from tree_sitter import Language, Node, Parser

from inspector.script.module import Fault
from inspector.script.overwriting import SourceBuffer
from inspector.script.positions import Positions
from inspector.script.syntax import parse, parts_of, span, text_of, utf16

_ANNOTATIONS = {
    *("type_annotation", "type_predicate_annotation", "asserts_annotation"),
    *("type_parameters", "type_arguments", "implements_clause"),
}
_DECLARATIONS = {
    *("interface_declaration", "type_alias_declaration", "ambient_declaration", "function_signature"),
    *("method_signature", "abstract_method_signature", "index_signature"),
}
_MODIFIERS = {"accessibility_modifier", "override_modifier", "readonly", "abstract"}
_MEMBERS = ("public_field_definition", "method_definition")
_PARAMETERS = ("required_parameter", "optional_parameter")
_NAMESPACES = ("internal_module", "module")
_MARKED = (*_MEMBERS, *_PARAMETERS, "variable_declarator", "non_null_expression", "abstract_class_declaration")
_ASSERTIONS = ("as_expression", "satisfies_expression")
_MORE_NAMES = re.compile(r"(?:\.[\w$]+)+(?:\[\])*")
_NEXT_BRACKET = re.compile(r"(?:\s|//.*|/\*[\s\S]*?\*/)*+[(\[`]")
_ONLY_BLANKED = "cannot run here, because types are only blanked, not compiled."


@cache
def _language() -> Language:
    import tree_sitter_typescript

    return Language(tree_sitter_typescript.language_typescript())


def blank_types(code: str) -> tuple[str, Fault | None]:
    """With the first construct that is more than a type. Wrong syntax is left for V8 to report."""
    root = Parser(_language()).parse(utf16(code), encoding="utf16le").root_node
    if root.has_error and not parse(code).has_error:  # the TypeScript grammar lags behind the JavaScript one
        return code, None
    blanker = _Blanker(code)
    pending = [root]
    while pending:
        pending += blanker.visit(pending.pop())
    return blanker.sheet.text, min(blanker.faults, default=None)


def _has(node: Node, *kinds: str) -> bool:
    return any(child.type in kinds for child in node.children)


def _is_only_a_type(statement: Node) -> bool:
    pending = [statement]
    while pending:
        node = pending.pop()
        if node.type in ("import_statement", "export_statement") and _has(node, "type"):
            continue
        if node.type == "public_field_definition" and _has(node, "declare", "abstract"):
            continue
        if inner := node.type == "export_statement" and node.child_by_field_name("declaration"):
            pending.append(inner)
        elif node.type == "expression_statement" and node.children[0].type in _NAMESPACES:
            pending.append(node.children[0])
        elif body := node.type in _NAMESPACES and node.child_by_field_name("body"):
            pending += [one for one in parts_of(body) if one.type != "empty_statement"]
        elif node.type not in _DECLARATIONS:
            return False
    return True


def _takes_in_a_line(type_: Node) -> bool:
    """The grammar reads the next line's array as an index into the type, which TypeScript does not."""
    indexed = type_.type in ("array_type", "lookup_type")
    return indexed and type_.children[0].end_point.row != type_.children[1].start_point.row


class _Blanker:
    def __init__(self, code: str) -> None:
        self.sheet = SourceBuffer(code)
        self.faults: list[Fault] = []
        self._code = code
        self._positions = Positions(code)

    def visit(self, node: Node) -> list[Node]:
        """Returns the children that may still hold types."""
        kind = node.type
        children = node.children
        if kind in _ANNOTATIONS:
            if not node.has_error:
                self._blank(node)
            return []
        if _is_only_a_type(node):
            if not node.has_error:
                self._blank(node, ";")  # or the statements around it could join
            return []
        if self._is_refused(node):
            return []
        if kind in _ASSERTIONS:
            self._assertion(node)
            return children[:1]
        if kind in _MARKED:
            self._marks(node)
        elif kind == "arrow_function":
            return self._arrow(node)
        elif kind in ("formal_parameters", "named_imports", "export_clause"):
            return self._list(children)
        return children

    def _is_refused(self, node: Node) -> bool:
        match node.type:
            case "enum_declaration":
                what = "An enum"
                advice = "Use an object with `as const`."
            case "internal_module" | "module" if node.is_named:
                what = "A namespace with values"
                advice = "Use an object."
            case "required_parameter" | "optional_parameter" if _has(node, *_MODIFIERS):
                what = "A parameter property"
                advice = "Declare the field, and assign it in the constructor."
            case "import_alias" | "import_require_clause":
                what = "`import … =`"
                advice = "Use `import … from`."
            case "export_statement" if _has(node, "="):
                what = "`export =`"
                advice = "A script needs no export."
            case "decorator":
                what = "A decorator"
                advice = "Call the function yourself."
            case "type_assertion" if self._would_be_misread(node):
                what = "This `<Type>value`"
                advice = "Use `value as Type`."
            case "as_expression" | "satisfies_expression" if _takes_in_a_line(node.children[-1]):
                what = "A type before a line that starts with `[`"
                advice = "End the statement with a semicolon."
            case _:
                return False
        self.faults.append(Fault(span(node)[0], f"SyntaxError: {what} {_ONLY_BLANKED} {advice}"))
        return True

    @staticmethod
    def _would_be_misread(assertion: Node) -> bool:
        """Without its type, an arrow's object would be a block, and a `return` would end at the line's end."""
        value = assertion.children[-1]
        parent = assertion.parent
        opens_a_body = bool(parent and parent.type in ("arrow_function", "expression_statement"))
        return value.start_point.row != assertion.start_point.row or (opens_a_body and text_of(value)[:1] == "{")

    def _assertion(self, node: Node) -> None:
        end = self._positions.index_of_offset(span(node)[1])
        if rest := _MORE_NAMES.match(self._code, end):  # the grammar reads `as a.b.C` as `(… as a.b).C`
            end = rest.end()
        # Before a line that starts with a bracket, a type ends its statement, and a value would not.
        ends = bool(_NEXT_BRACKET.match(self._code, end))
        self.sheet.overwrite(span(node.children[0])[1], self._positions.offset_of_index(end), ";" * ends)

    def _marks(self, node: Node) -> None:
        for number, child in enumerate(node.children):
            if child.type in _MODIFIERS or child.type in ("?", "!"):
                self._blank(child, ";" * (not number and node.type in _MEMBERS))

    def _arrow(self, node: Node) -> list[Node]:
        """No line may end before the arrow, nor after `async` or `return`: the brackets move over the types."""
        part = node.child_by_field_name
        parameters = part("parameters")
        generics = part("type_parameters")
        returned = part("return_type")
        if not parameters or node.has_error:
            return node.children
        start, end = span(parameters)
        if generics:
            self.sheet.overwrite(span(generics)[0], start + 1, "(")
        if returned:
            last = span(returned)[1]
            self.sheet.overwrite(end - 1, last)
            self.sheet.overwrite(last - 1, last, ")")
        return [child for child in node.children if child not in (generics, returned)]

    def _list(self, children: list[Node]) -> list[Node]:
        """Drops a `this` parameter and `type` specifiers, each with its comma."""
        kept = []
        dropping = False
        for child in children:
            if child.type.endswith(("_specifier", "_parameter")) and child.children[0].type in ("type", "this"):
                self._blank(child)
                dropping = True
            elif dropping and child.type == ",":
                self._blank(child)
                dropping = False
            else:
                kept.append(child)
        return kept

    def _blank(self, node: Node, text: str = "") -> None:
        self.sheet.overwrite(*span(node), text)
