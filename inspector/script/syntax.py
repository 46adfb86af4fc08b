"""A script's syntax tree. It is parsed as UTF-16, so half a byte offset is V8's and Qt's offset."""

from codecs import utf_16_le_decode, utf_16_le_encode
from collections.abc import Iterator
from functools import cache, lru_cache

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser, Query, QueryCursor

_LANGUAGE = Language(tree_sitter_javascript.language())
FUNCTIONS = frozenset(
    {
        "arrow_function",
        "function_declaration",
        "function_expression",
        "generator_function",
        "generator_function_declaration",
        "method_definition",
    }
)


def utf16(text: str) -> bytes:
    return utf_16_le_encode(text, "surrogatepass")[0]


def parse(source: str) -> Node:
    return Parser(_LANGUAGE).parse(utf16(source), encoding="utf16le").root_node


shared_tree = lru_cache(maxsize=2)(parse)
"""For analyses that read the same script one after the other."""


def text_of(node: Node | None) -> str:
    return utf_16_le_decode(data, "surrogatepass", True)[0] if node and (data := node.text) else ""


def span(node: Node) -> tuple[int, int]:
    return node.start_byte // 2, node.end_byte // 2


@cache
def _query(pattern: str) -> Query:
    return Query(_LANGUAGE, f"{pattern} @found")


def find(root: Node, pattern: str) -> list[Node]:
    """The nodes that match a tree-sitter pattern, in source order."""
    return sorted(QueryCursor(_query(pattern)).captures(root).get("found", []), key=lambda node: node.start_byte)


def parts_of(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type not in ("comment", "hash_bang_line")]


def ancestors(node: Node) -> Iterator[Node]:
    while node.parent:
        node = node.parent
        yield node


def call_span(root: Node, offset: int) -> tuple[int, int] | None:
    """The whole call expression that V8 means by a position, which is that of the callee's name or its `(`."""
    node = root.descendant_for_byte_range(offset * 2, offset * 2 + 2)
    return next((span(outer) for outer in ancestors(node) if outer.type == "call_expression"), None) if node else None


def named_tools(source: str) -> tuple[set[str], bool]:
    """The tools that a script names, and whether it can reach others too."""
    root = parse(source)
    names = set()
    others = False
    for node in find(root, "[(identifier) (property_identifier) (shorthand_property_identifier)]"):
        name = node.parent.child_by_field_name("property") if node.parent else None
        if text_of(node) == "tools" and name and name != node:
            names.add(text_of(name))
        elif text_of(node) in ("tools", "globalThis", "eval", "Function"):
            others = True
    return names, others or root.has_error


def uses_store(source: str) -> bool:
    """Whether a script can write to the store. The word in a comment, a command or a longer name does not count."""
    return storable_keys(source) != set()


def storable_keys(source: str) -> set[str] | None:
    """The keys that a script can store to, or nothing if its text does not settle that."""
    if "store" not in source:
        return set()
    keys = set()
    root = parse(source)
    for name in find(root, "[(identifier) (property_identifier) (shorthand_property_identifier)]"):
        if text_of(name) in ("globalThis", "eval", "Function"):
            return None  # these reach it by a name in a string
        if text_of(name) != "store":
            continue
        arguments = name.parent.child_by_field_name("arguments") if name.parent else None
        key = arguments.named_child(0) if arguments and arguments.named_child_count else None
        if not key or key.type != "string" or "\\" in text_of(key):
            return None
        keys.add(text_of(key)[1:-1])
    return None if root.has_error else keys
