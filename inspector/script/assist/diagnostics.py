"""What is wrong with a script, before it runs. Only V8 decides that it does not compile; the tree shows the traps."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from tree_sitter import Node

from inspector.script.assist.awaiting import unawaited
from inspector.script.assist.dialect_faults import naming_faults
from inspector.script.assist.helpers import LANGUAGE_GLOBALS, helpers_of, missing_globals
from inspector.script.assist.literal_faults import literal_faults
from inspector.script.assist.vocabulary import Vocabulary, nearest
from inspector.script.callees import BARE, Callees, callees_of
from inspector.script.dialects.imports import imports_in
from inspector.script.dialects.preparing import plain_javascript
from inspector.script.positions import Positions
from inspector.script.pragma import PragmaError, pragma_lines, read_pragma
from inspector.script.syntax import find, parse, span, text_of
from inspector.script.tokens import literal_at
from inspector.timeline.values import Dialect, Site

_FENCE = re.compile(r"^[ \t]*(```[\w+-]*)[ \t]*$", re.MULTILINE)
_TOKEN = re.compile(r"(?:\??\.)?[\w$]+|\S")  # V8 places a failed read at its dot
# Where a name is being declared: the parent's type, and its field if not every child is one.
_DECLARING = dict.fromkeys(("formal_parameters", "array_pattern", "rest_pattern"), "") | {
    **dict.fromkeys(("variable_declarator", "class_declaration", "class"), "name"),
    **dict.fromkeys(("function_declaration", "function_expression"), "name"),
    **dict.fromkeys(("generator_function_declaration", "generator_function"), "name"),
    **dict.fromkeys(("arrow_function", "catch_clause"), "parameter"),
    **dict.fromkeys(("for_in_statement", "assignment_pattern"), "left"),
    "pair_pattern": "value",
    "export_specifier": "alias",
}
_OF_EVERY_OBJECT = ("hasOwnProperty", "propertyIsEnumerable", "toString", "valueOf")
_CHANGES_TOOLS = re.compile(r"\btools(?:\.[\w$]+|\[[^\]\n]{0,200}\])?\s*=(?![=>])")
_MAX_PROBLEMS = 100
_EXPLAINED = {
    "SyntaxError: Illegal return statement": "A script is no function: use text(value), and exit() to stop.",
    "SyntaxError: Unexpected reserved word": "await works at the top level and in async functions only.",
    "SyntaxError: Unexpected end of input": "Is a bracket or a template still open?",
}


class Problem(NamedTuple):
    start: int  # offsets, in UTF-16 units
    end: int
    severity: Literal["error", "warning"]  # after an error nothing runs; a warning counts if its line is reached
    message: str


def diagnose(source: str, compile_fault: tuple[str, Site] | None, vocabulary: Vocabulary) -> list[Problem]:
    """`compile_fault` is V8's answer for this source."""
    problems = list(_pragma(source))
    dialect = vocabulary.dialect
    source = plain_javascript(source, dialect)
    fences = list(_fences(source))
    if fences:
        problems += fences
        source = _FENCE.sub(lambda fence: " " * len(fence[0]), source)
    elif compile_fault:
        problems.append(_compile_problem(source, *compile_fault, dialect))
    root = parse(source)
    if root.has_error and not (fences or compile_fault):  # V8 accepts it, so the tree is wrong
        return problems
    warnings = _warnings(source, root, vocabulary)
    if root.has_error:
        warnings = _still_certain(warnings, root)
    return [*problems, *sorted(warnings)][:_MAX_PROBLEMS]


def _still_certain(warnings: list[Problem], root: Node) -> list[Problem]:
    """Leaves out those in text that has no tree, and names that a broken statement may be declaring."""
    broken = [child for child in root.children if child.has_error] if not root.is_error else [root]
    spans = list(map(span, find(root, "(ERROR)")))
    names = {name for node in broken for name in re.findall(r"[\w$]+", text_of(node))}
    return [
        one
        for one in warnings
        if not any(start <= one.start < end for start, end in spans)
        and one.message.partition(" is not defined.")[0] not in names
    ]


def _warnings(source: str, root: Node, vocabulary: Vocabulary) -> list[Problem]:
    dialect = vocabulary.dialect
    declared = _declared(root)
    callees = callees_of(source, vocabulary)
    problems = list(_undefined_names(source, root, declared | callees.keys(), vocabulary))
    if dialect != Dialect.CODEX:
        callees = {owner: tools for owner, tools in callees.items() if owner not in declared}
        problems += [Problem(*span(node), "warning", fault) for node, fault in naming_faults(root, callees, vocabulary)]
        problems += _wrong_arguments(root, callees)
    elif "tools" not in declared and not _CHANGES_TOOLS.search(source):
        problems += [*_unknown_tools(root, vocabulary), *_wrong_arguments(root, callees)]
        problems += [Problem(*span(node), "warning", message) for node, message in unawaited(root)]
    return problems


def token_at(source: str, site: Site) -> tuple[int, int]:
    """The offsets of the word or sign at a site, or else of the last one."""
    positions = Positions(source)
    index = positions.index_of_offset(positions.offset_of_site(site))
    token = _TOKEN.search(source, min(index, max(len(source.rstrip()) - 1, 0)))
    start, end = token.span() if token else (0, 0)
    return positions.offset_of_index(start), positions.offset_of_index(end)


def _pragma(source: str) -> Iterator[Problem]:
    try:
        if pragma_lines(source):
            read_pragma(source + "\n;")
    except PragmaError as error:
        yield Problem(0, Positions(source.partition("\n")[0]).length, "error", str(error))


def _fences(source: str) -> Iterator[Problem]:
    """Two fences can pair up as templates, and so compile."""
    fences = list(_FENCE.finditer(source))
    if not fences or literal_at(source, fences[0].start()):
        return
    positions = Positions(source)
    for fence in fences[:2]:
        start, end = map(positions.offset_of_index, fence.span(1))
        yield Problem(start, end, "error", "Remove the Markdown fence: a script is plain JavaScript.")


def _compile_problem(source: str, message: str, site: Site, dialect: Dialect) -> Problem:
    start, end = token_at(source, site)
    hint = _EXPLAINED.get(message, "")
    if "return statement" in message and dialect != Dialect.CODEX:
        hint = "A script is no function: use console.log(value)."
    if "reserved word" in message and not source.startswith("await", Positions(source).index_of_offset(start)):
        hint = ""
    return Problem(start, end, "error", f"{message}. {hint}" if hint else message)


def _declared(root: Node) -> set[str]:
    """In any scope: a name that is declared somewhere is never reported."""
    names = find(root, "(shorthand_property_identifier_pattern)")
    for parent in find(root, "[" + " ".join(f"({kind})" for kind in _DECLARING) + "]"):
        field = _DECLARING.get(parent.type, "")
        children = parent.children_by_field_name(field) if field else parent.named_children
        names += [child for child in children if child.type == "identifier"]
    return set(map(text_of, names))


def _undefined_names(source: str, root: Node, declared: set[str], vocabulary: Vocabulary) -> Iterator[Problem]:
    known = declared | helpers_of(vocabulary.dialect).keys() | LANGUAGE_GLOBALS | {"arguments"}
    known |= {text_of(name) for one in imports_in(root) for name in find(one.statement, "(identifier)")}
    missing = missing_globals(vocabulary.dialect)
    if vocabulary.dialect == Dialect.CLOUDFLARE and not vocabulary.servers_known:  # each server is a global
        known |= set(re.findall(r"\b([\w$]+)\.[\w$]+\(", source)) - missing.keys()
    # A script that tests for a name, or makes it a global, knows what it is doing.
    known |= set(re.findall(r"(?:\btypeof\b[\s(]*|\bglobalThis\s*\??\.\s*)([\w$]+)", source))
    may_add_globals = re.search(r"\bglobalThis\b(?!\s*\??\.)|\beval\b|\bFunction\b", source)
    uses = find(root, "[(identifier) (shorthand_property_identifier)]")
    unknown = [(node, name) for node in uses if (name := text_of(node)) not in known and "\\" not in name]
    for node, name in unknown[:_MAX_PROBLEMS]:
        if name in missing:
            yield Problem(*span(node), "warning", f"There is no {name} in this runtime. {missing[name]}")
        elif not may_add_globals:
            yield Problem(*span(node), "warning", f"{name} is not defined.{nearest(name, known)}")


def _unknown_tools(root: Node, vocabulary: Vocabulary) -> Iterator[Problem]:
    members = find(root, "(member_expression object: (identifier) property: (property_identifier))")
    called: list[Node] = []
    probed = set()
    for member in members:
        name = member.child_by_field_name("property")
        call = member.parent
        if name and call and text_of(member.child_by_field_name("object")) == "tools":
            if call.type == "call_expression" and not call.child_by_field_name("optional_chain"):
                called.append(name)
            else:
                probed.add(text_of(name))
    probed |= {text_of(node)[1:-1] for node in find(root, "(string)")} if called else set()
    for node in called[:_MAX_PROBLEMS]:
        if (tool := text_of(node)) not in probed and vocabulary.lacks(tool) and tool not in _OF_EVERY_OBJECT:
            advice = nearest(tool, set(vocabulary.tools)) or " Set it up in the Tools pane, or mock it."
            advice = f" {vocabulary.advice[tool]}" if tool in vocabulary.advice else advice
            yield Problem(*span(node), "warning", f"This session has no tool {tool}.{advice}")


def _wrong_arguments(root: Node, callees: Callees) -> Iterator[Problem]:
    for call in find(root, "(call_expression function: [(member_expression) (identifier)] arguments: (arguments))"):
        owner, dot, name = text_of(call.child_by_field_name("function"))[:200].partition(".")
        tool = callees.get(owner, {}).get(name) if dot else callees.get(BARE, {}).get(owner)
        arguments = call.child_by_field_name("arguments")
        if tool and arguments and arguments.named_child_count:
            for node, fault in literal_faults(arguments.named_children[0], tool.arguments):
                yield Problem(*span(node), "warning", fault)
