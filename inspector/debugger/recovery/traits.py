"""What a script's text says it could do with a result. That decides which probes are needed, and what they prove."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from tree_sitter import Node

from inspector.script.syntax import find, parse, parts_of, text_of

_STATUS_FIELDS = frozenset({"exit_code", "session_id"})
_EQUALITY = frozenset({"==", "===", "!=", "!=="})
_ORDERING = frozenset({"<", "<=", ">", ">="})
_ARITHMETIC = frozenset({"-", "*", "/", "%"})
_SHORT_CIRCUITS = frozenset({"&&", "||", "&&=", "||="})
# These can leave a probe as it is, and yet change the true value or act on what it says.
_TRANSFORMING = frozenset(
    """
    replace replaceAll split match matchAll search test exec includes indexOf lastIndexOf startsWith endsWith at
    charAt charCodeAt codePointAt normalize localeCompare padStart padEnd toLowerCase toUpperCase toLocaleLowerCase
    toLocaleUpperCase parse parseInt parseFloat Number encodeURI encodeURIComponent decodeURI decodeURIComponent
    escape unescape eval Function isNaN isFinite isInteger is BigInt sort toSorted
    """.split()  # noqa: SIM905
)
_SELECTING = frozenset({"filter", "find", "findLast", "findIndex", "some", "every", "sort", "toSorted", "Boolean"})
_SELECTING |= {"Set", "Map", "groupBy", "min", "max"}
_SLICING = frozenset({"slice", "substring", "substr"})
_END_SLICE = re.compile(r"\(\s*(?:0\s*,\s*\w+|-\w+)?\s*\)")
_COMPUTING = frozenset({"Math", "toFixed", "toPrecision", "toLocaleString"})
_TRIMMING = frozenset({"trim", "trimStart", "trimEnd", "trimLeft", "trimRight"})
_CATCHING = frozenset({"catch", "finally", "allSettled", "any", "race", "then", "as_settled", "stream_settled"})
_NODES = """[
    (property_identifier) (identifier) (try_statement) (binary_expression) (unary_expression) (subscript_expression)
    (augmented_assignment_expression) (if_statement) (ternary_expression) (while_statement) (do_statement)
    (for_statement) (switch_statement) (switch_case) "async"
]"""
_DEFINITIONS = "[(variable_declarator) (pair)]"


@dataclass(slots=True)
class Traits:
    """Each is true unless the script's text rules it out."""

    transforms: bool = False  # it uses a text in a way that a probe does not show
    slices: bool = False
    trims: bool = False
    measures: bool = False  # it takes a length, other than to count a loop
    computes: bool = False  # it may print something that comes from a probe and cannot be recognised
    catches: bool = False  # it can go on after a rejection
    is_concurrent: bool = False  # it can tell in which order its calls end
    tests_status: bool = False  # it branches on how a command ended
    looks_up_status: bool = False  # it uses an exit code as a key
    tests_values: bool = False  # it branches on anything else
    numbers: set[int] = field(default_factory=set)  # those at which a comparison turns
    strings: set[str] = field(default_factory=set)  # those that it compares something with
    compared_names: set[str] = field(default_factory=set)  # variables and properties that may hold more of both

    @property
    def tests(self) -> bool:
        return self.tests_status or self.tests_values

    @property
    def is_opaque(self) -> bool:
        """Whether the script has a branch whose output no probe can predict. Then a fit does not rule that out."""
        return (self.transforms or self.computes) and (self.tests or self.catches)


def traits_of(source: str) -> Traits:
    traits = Traits()
    tree = parse(source)
    for node in find(tree, _NODES):
        if node.type in ("identifier", "property_identifier"):
            _note_name(traits, node)
        elif node.type == "async":
            traits.is_concurrent = True
        elif node.type == "try_statement":
            traits.catches = True
        else:
            traits.transforms |= _converts_text(node)
            _note_branch(traits, node)
    if traits.compared_names:
        _note_named_constants(traits, find(tree, _DEFINITIONS))
    if traits.looks_up_status:
        traits.numbers |= _table_keys(find(tree, "[(array) (pair)]"))
    return traits


def _converts_text(node: Node) -> bool:
    """Whether it takes a command's output as a number, or names a transforming method in brackets."""
    if node.type == "subscript_expression":
        return text_of(node.child_by_field_name("index"))[1:-1] in _TRANSFORMING
    is_arithmetic = text_of(node.child_by_field_name("operator")) in _ARITHMETIC
    is_plus_sign = node.type == "unary_expression" and text_of(node).startswith("+")
    return (is_arithmetic or is_plus_sign) and any(_last_name(operand) == "output" for operand in parts_of(node))


def _last_name(node: Node) -> str:
    """`b`, of both `b` and `a.b`."""
    return text_of(node if node.type == "identifier" else node.child_by_field_name("property"))


def _note_named_constants(traits: Traits, definitions: Iterable[Node]) -> None:
    for definition in definitions:
        name = definition.child_by_field_name("name") or definition.child_by_field_name("key")
        value = definition.child_by_field_name("value")
        if text_of(name) in traits.compared_names and value and value.type != "identifier":
            _note_constant(traits, value, is_ordered=True)


def _table_keys(nodes: Iterable[Node]) -> set[int]:
    """The numbers under which these arrays and properties have a value."""
    keys: set[int] = set()
    for node in nodes:
        key = text_of(node.child_by_field_name("key")).strip("'\"")
        if node.type == "array":
            keys.update(range(node.named_child_count))
        elif _is_small_integer(key):
            keys.add(int(key))
    return keys


def _is_small_integer(text: str) -> bool:
    return text.removeprefix("-").isdecimal() and len(text) < 10


def _note_name(traits: Traits, node: Node) -> None:
    name = text_of(node)
    parent = node.parent
    is_global = node.type == "identifier" and (name[0].isupper() or _is_called(node))
    if not parent or not (is_global or parent.child_by_field_name("property") == node):
        return
    traits.transforms |= name in _TRANSFORMING
    traits.tests_values |= name in _SELECTING
    traits.slices |= name in _SLICING
    traits.trims |= name in _TRIMMING
    traits.computes |= name in _COMPUTING or (name in _SLICING and not _keeps_an_end(parent.parent))
    if name == "length" and parent.parent and not _counts_a_loop(parent.parent):
        traits.measures = True
        traits.computes |= text_of(parent.parent.child_by_field_name("operator")) not in _EQUALITY | _ORDERING
    if name in _CATCHING:
        traits.catches = traits.is_concurrent = True


def _keeps_an_end(call: Node | None) -> bool:
    """Whether a slice is of the start or of the end, so that some of a probe is left."""
    arguments = text_of(call.child_by_field_name("arguments")) if call else ""
    return bool(_END_SLICE.fullmatch(arguments))


def _is_called(name: Node) -> bool:
    return name.parent is not None and name.parent.child_by_field_name("function") == name


def _counts_a_loop(node: Node) -> bool:
    """Whether it is the `i < n` of a `for`."""
    left = node.child_by_field_name("left")
    is_less = text_of(node.child_by_field_name("operator")) in ("<", "<=")
    in_header = node.parent is not None and node.parent.type == "for_statement"
    return in_header and is_less and left is not None and left.type == "identifier"


def _note_branch(traits: Traits, node: Node) -> None:
    operator = text_of(node.child_by_field_name("operator"))
    if node.type == "switch_case":
        _note_constant(traits, node.child_by_field_name("value"), is_ordered=False)
    elif node.type == "switch_statement":
        _note_test(traits, node.child_by_field_name("value"))
    elif node.type == "subscript_expression":
        index = node.child_by_field_name("index")
        if index and "exit_code" in text_of(index):
            traits.tests_status = traits.looks_up_status = True
    elif operator in _EQUALITY | _ORDERING:
        _note_comparison(traits, node, operator in _ORDERING)
    elif operator in _SHORT_CIRCUITS:
        _note_test(traits, node.child_by_field_name("left"))
    elif operator == "!":
        _note_test(traits, node.child_by_field_name("argument"))
    else:
        _note_test(traits, node.child_by_field_name("condition"))


def _note_comparison(traits: Traits, node: Node, is_ordered: bool) -> None:
    operands = parts_of(node)
    if _counts_a_loop(node) or any(text_of(operand).startswith("typeof ") for operand in operands):
        return
    for operand in operands:
        _note_test(traits, operand)
        _note_constant(traits, operand, is_ordered)


def _note_constant(traits: Traits, node: Node | None, is_ordered: bool) -> None:
    text = text_of(node)
    if _is_small_integer(text):
        traits.numbers |= {int(text) - 1, int(text), int(text) + 1} if is_ordered else {int(text)}
    elif node and node.type in ("string", "template_string"):
        traits.strings.add(text[1:-1].replace("\\n", "\n"))
    elif node:
        name = _last_name(node)
        if name:
            traits.compared_names.add(name)


def _note_test(traits: Traits, node: Node | None) -> None:
    """A comparison or a `!` within it is noted when its own turn comes."""
    while node and node.type == "parenthesized_expression":
        node = node.named_child(0)
    if not node or node.type in ("number", "string", "null", "undefined", "true", "false", "empty_statement"):
        return
    operator = text_of(node.child_by_field_name("operator"))
    if operator in ("&&", "||", "??"):
        for operand in parts_of(node):
            _note_test(traits, operand)
    elif text_of(node.child_by_field_name("property")) in _STATUS_FIELDS:
        traits.tests_status = True
    elif operator not in _EQUALITY | _ORDERING and operator != "!" and not text_of(node).lstrip("-").isdecimal():
        traits.tests_values = True
