"""What a script spells out. Such text is the model's own, whichever result happens to hold it too."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import TypeAlias

from tree_sitter import Node

from inspector.analysis.flows.passages import Letters, letters_of
from inspector.script.positions import Positions
from inspector.script.syntax import find, shared_tree, span, text_of
from inspector.timeline.values import Site

_LITERALS = "[(string) (template_string) (number) (shorthand_property_identifier)]"
_CALLS = "(call_expression function: (member_expression object: (identifier)))"
_NAMED_PAIRS = "(pair key: (property_identifier))"
_KEYWORDS = ("true", "false", "null", "undefined")
_FEW, _HEAD = 100, 4
_GAP = re.compile(b"\0{4,}")


class _Texts:
    def __init__(self, texts: set[str]) -> None:
        self.texts = texts

    @cached_property
    def _symbols(self) -> set[bytes]:
        return {letters_of(text).symbols for text in self.texts} - {b""}

    @cached_property
    def joined(self) -> bytes:
        return b"\0".join(self._symbols)

    @cached_property
    def _by_head(self) -> dict[bytes, list[bytes]]:
        by_head = defaultdict(list)
        for symbols in self._symbols:
            by_head[symbols[:_HEAD]].append(symbols)
        return by_head

    def within(self, needle: Letters) -> Iterator[tuple[int, int]]:
        """Where one of these stands whole in a needle."""
        symbols = needle.symbols
        wanted = self._symbols
        if len(wanted) > _FEW:
            starts = (place for place, begins in enumerate(needle.starts) if begins)
            heads = {symbols[place : place + length] for place in starts for length in range(1, _HEAD + 1)}
            wanted = {literal for head in heads for literal in self._by_head.get(head, ())}
        for literal in wanted:
            start = symbols.find(literal)
            while start >= 0:
                end = start + len(literal)
                if len(literal) >= 8 or (needle.breaks_at(start) and needle.breaks_at(end)):
                    yield start, end
                start = symbols.find(literal, end)


class ReachableLiterals:
    """The literals that can have reached one place in a script."""

    def __init__(self, *groups: _Texts) -> None:
        self._groups = groups

    @property
    def texts(self) -> Iterator[str]:
        return (text for group in self._groups for text in group.texts)

    def has(self, text: str) -> bool:
        return any(text in group.texts for group in self._groups)

    def mask(self, needle: Letters) -> bytes:
        """1 for each letter that a literal explains."""
        mask = bytearray(len(needle.symbols))
        for group in self._groups:
            for start, end in group.within(needle):
                mask[start:end] = b"\1" * (end - start)
        for start, end in [(0, len(mask)), *(gap.span() for gap in _GAP.finditer(mask))]:
            if self.holds(needle.symbols[start:end]):
                mask[start:end] = b"\1" * (end - start)
        return bytes(mask)

    def holds(self, symbols: bytes) -> bool:
        """Whether these could be a piece cut from a literal."""
        return len(symbols) >= 4 and any(symbols in group.joined for group in self._groups)


_ByField: TypeAlias = defaultdict[str | None, set[str]]


class Literals:
    """A literal in one field of one call's arguments goes nowhere else, so a tool that echoes it starts a flow."""

    def __init__(self, source: str) -> None:
        self.source = source
        self._spelt: dict[object, ReachableLiterals] = {}

    def reaching(
        self, tool: str | None = None, site: Site | None = None, field: str | None = None
    ) -> ReachableLiterals:
        """Those that can reach an argument; without a tool, those that can reach the store or the output."""
        if (tool, site, field) not in self._spelt:
            free, by_call = self._sorted
            of_tool = by_call.get(tool or "", {})
            calls = [of_tool[site]] if site in of_tool else of_tool.values()
            own = (texts for call in calls for key, texts in call.items() if not field or key in (None, field))
            self._spelt[tool, site, field] = ReachableLiterals(free, _Texts(set().union(*own)))
        return self._spelt[tool, site, field]

    @cached_property
    def _sorted(self) -> tuple[_Texts, dict[str, dict[Site, _ByField]]]:
        root = shared_tree(self.source)
        positions = Positions(self.source)
        free = set(_KEYWORDS)
        by_call: defaultdict[str, dict[Site, _ByField]] = defaultdict(dict)
        regions: list[tuple[Node, set[str]]] = []
        for call in [] if root.has_error else find(root, _CALLS):
            if text_of(call.children[0].children[0]) != "tools":
                continue
            name = call.children[0].child_by_field_name("property") or call
            fields = by_call[text_of(name)][positions.site_of_offset(span(name)[0])] = defaultdict(set)
            regions += [(call, fields[None]), *((value, fields[key]) for key, value in _fields_of(call))]
        literals = [*find(root, _LITERALS), *(pair.children[0] for pair in find(root, _NAMED_PAIRS))]
        around = [(root.end_byte + 1, free)]
        for node, texts in sorted([*regions, *((node, None) for node in literals)], key=lambda one: one[0].start_byte):
            while node.start_byte >= around[-1][0]:
                around.pop()
            if texts is None:
                around[-1][1].update(_spelt_by(node))
            else:
                around.append((node.end_byte, texts))
        return _Texts(free), by_call


def _fields_of(call: Node) -> Iterator[tuple[str, Node]]:
    arguments = call.child_by_field_name("arguments")
    first = arguments.named_child(0) if arguments and arguments.named_child_count else None
    for pair in first.named_children if first and first.type == "object" else ():
        key = pair.child_by_field_name("key")
        value = pair.child_by_field_name("value")
        if key and value and key.type in ("property_identifier", "string") and "\\" not in text_of(key):
            yield text_of(key)[1:-1] if key.type == "string" else text_of(key), value


def _spelt_by(node: Node) -> Iterator[str]:
    if node.type not in ("string", "template_string"):
        yield text_of(node)
        return
    data = node.text or b""
    start = 2
    for part in node.named_children if node.type == "template_string" else ():
        if part.type == "template_substitution":
            yield data[start : part.start_byte - node.start_byte].decode("utf-16-le", "surrogatepass")
            start = part.end_byte - node.start_byte
    yield data[start:-2].decode("utf-16-le", "surrogatepass")
