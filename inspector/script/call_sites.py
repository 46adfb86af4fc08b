"""The tool calls that a script's text spells out, with their arguments as far as the text settles them."""

from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from tree_sitter import Node

from inspector.script.bindings import Names, Path
from inspector.script.constants import UNKNOWN, Constants
from inspector.script.plain_calls import plain_call
from inspector.script.positions import Positions
from inspector.script.syntax import FUNCTIONS, parts_of, text_of
from inspector.timeline.values import Site

MAX_SCRIPT_CHARACTERS = 4_000_000
# What may run any number of times, and the one part of each that runs exactly once.
_BRANCHING = dict.fromkeys((*FUNCTIONS, "while_statement", "do_statement", "catch_clause", "class_body"), "") | {
    "if_statement": "condition",
    "ternary_expression": "condition",
    "switch_statement": "value",
    "for_statement": "initializer",
    "for_in_statement": "right",
    "assignment_pattern": "",
    "object_assignment_pattern": "",
}
_SHORT_CIRCUITS = ("&&", "||", "??", "&&=", "||=", "??=")


class CallSite(NamedTuple):
    tool: str
    site: Site  # where V8 places the call
    arguments: Any  # None if they cannot be read
    whole: bool  # no part of the arguments is unknown
    conditional: bool  # in a loop, a branch or a function, so it may be called any number of times


class CallSites(NamedTuple):
    sites: list[CallSite]  # in the order in which straight code would make the calls
    others: bool  # the script may call tools in ways that its text does not spell out


def find_call_sites(source: str) -> CallSites:
    """A script that does not parse has none."""
    if "tools" not in source:
        return CallSites([], others=False)
    if len(source) > MAX_SCRIPT_CHARACTERS:
        return CallSites([], others=True)
    if (plain := plain_call(source)) and (tool := _only_tool_of(plain.form)):
        site = _site_after(source[: plain.position])
        return CallSites([CallSite(tool, site, plain.arguments, whole=True, conditional=False)], others=False)
    return sites_in_tree(source)


def sites_in_tree(source: str) -> CallSites:
    try:
        return _find(Names(source))
    except RecursionError:
        return CallSites([], others=True)


@lru_cache(256)
def _only_tool_of(form: str) -> str | None:
    match sites_in_tree(form):
        case CallSites([CallSite(tool, whole=True, conditional=False)], others=False):
            return tool
    return None


def _site_after(text: str) -> Site:
    if text.isascii():
        return Site(text.count("\n") + 1, len(text) - text.rfind("\n"))
    positions = Positions(text)
    return positions.site_of_offset(positions.length)


def _find(names: Names) -> CallSites:
    if names.root.has_error:
        return CallSites([], others=True)
    constants = Constants(names)
    found = []
    others = "globalThis" in names.source or "eval(" in names.source
    for path in names.uses("tools"):
        if names.binding("tools", path[-1]):
            continue
        if site := _call_site(path, names, constants):
            found.append((path[-3].end_byte, site))
        else:
            others = True
    return CallSites([site for _, site in sorted(found, key=lambda pair: pair[0])], others)


def _call_site(path: Path, names: Names, constants: Constants) -> CallSite | None:
    if len(path) < 3 or path[-3].type != "call_expression" or path[-2].child_by_field_name("object") != path[-1]:
        return None
    call = path[-3]
    callee = path[-2]
    arguments = call.child_by_field_name("arguments")
    if not arguments or arguments.type != "arguments":
        return None
    if name := callee.child_by_field_name("property"):
        tool = text_of(name)
        place = name
    else:
        index = callee.child_by_field_name("index")
        tool = constants.argument(index)[0] if index else UNKNOWN
        place = arguments
    if not isinstance(tool, str):
        return None
    first = next(iter(parts_of(arguments)), None)
    value, whole = constants.argument(first) if first else ({}, True)
    site = names.positions.site_of_offset(place.start_byte // 2)
    conditional = any(_branches(outer, inner) for outer, inner in pairwise(path[:-2]))
    known = value is not UNKNOWN and value is not None
    return CallSite(tool, site, value if known else None, whole and known, conditional)


def _branches(outer: Node, inner: Node) -> bool:
    kind = outer.type
    if kind in _BRANCHING:
        return not _BRANCHING[kind] or outer.child_by_field_name(_BRANCHING[kind]) != inner
    if kind in ("binary_expression", "augmented_assignment_expression"):
        operator = text_of(outer.child_by_field_name("operator"))
        return operator in _SHORT_CIRCUITS and outer.child_by_field_name("right") == inner
    return False
