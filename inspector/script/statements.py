"""A script as a debugger sees it: its statements, functions and scopes. Offsets are those of the code that V8 gets."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from tree_sitter import Node

from inspector.script.dialects.description import RUNNABLE
from inspector.script.dialects.preparing import module_of
from inspector.script.module import DEFAULT_EXPORT, bound_names
from inspector.script.positions import Positions
from inspector.script.pragma import code_of, pragma_lines
from inspector.script.syntax import FUNCTIONS, parse, span, text_of
from inspector.timeline.values import Dialect, Site

MAX_STEPPED_CHARACTERS = 200_000

_DECLARED_FUNCTIONS = {"function_declaration", "generator_function_declaration"}
_LOOPS = {"for_statement", "for_in_statement", "while_statement", "do_statement"}
_LISTS = {"program", "statement_block", "switch_case", "switch_default"}
_SCOPES = {"statement_block", "switch_body", "for_statement", "for_in_statement", "catch_clause"}
_CLASSES = {"class", "class_declaration"}
_SILENT = _DECLARED_FUNCTIONS | {"comment", "empty_statement", "statement_block", "hash_bang_line"}
_BLOCK_SCOPED = _DECLARED_FUNCTIONS | {"lexical_declaration", "using_declaration", "class_declaration"}


@dataclass(slots=True, eq=False)
class Scope:
    function: int
    parent: "Scope | None"
    names: list[str] = field(default_factory=list)


class Function(NamedTuple):
    name: str
    start: int  # of its body
    end: int
    resumable: bool  # async or a generator, so its frames do not come and go in order
    scope: Scope
    length: int = 1  # how many statements its body has


class Statement(NamedTuple):
    kind: str
    start: int
    head_end: int  # where the body of an `if`, a loop and the like begins
    end: int
    scope: Scope


class HookKind(Enum):
    """A place where a hook can go."""

    STATEMENT = auto()
    OPEN_BLOCK = auto()
    CLOSE_BLOCK = auto()
    RETURN = auto()
    ENTER = auto()
    LEAVE = auto()
    ENTER_AND_LEAVE = auto()  # for a body that a `try` block would change: it declares functions
    OPEN_TRY = auto()  # around the body of a `try` statement
    CLOSE_TRY = auto()


class HookPoint(NamedTuple):
    offset: int
    seam: HookKind
    number: int = 0  # of the statement or the function


def _real_end(node: Node) -> int:
    """A statement's range can take in the comment behind it."""
    while last := next((child for child in reversed(node.children) if child.type != "comment"), None):
        node = last
    return span(node)[1]


def _head_end(node: Node) -> int:
    body = node.child_by_field_name("consequence") or node.child_by_field_name("body")
    if body and node.type.endswith("_statement") and (before := body.prev_sibling):
        return _real_end(before)
    return _real_end(node)


def _function_name(node: Node, parent: Node) -> str:
    name = node.child_by_field_name("name") or parent.child_by_field_name("key")
    if not name and parent.type in ("variable_declarator", "field_definition"):
        name = parent.named_child(0)
    return text_of(name)


def _length(body: Node) -> int:
    if body.type != "statement_block":
        return 1
    return sum(child.type not in ("comment", "empty_statement") for child in body.named_children)


def _definition_span(node: Node) -> tuple[int, int]:
    """What `toString()` gives of a function or a class."""
    first = next(child for child in node.children if child.type not in ("static", "comment"))
    return span(first)[0], _real_end(node)


class Program:
    def __init__(self, source: str, dialect: Dialect = Dialect.CODEX) -> None:
        self.dialect = dialect
        self.source = source
        self.code = code_of(source)
        self.positions = Positions(self.code)
        self._line_shift = pragma_lines(source)
        self.statements: list[Statement] = []
        self.functions = [Function("", 0, self.positions.length, True, Scope(0, None))]
        self.initialisers: list[tuple[int, int]] = []  # of class fields, which V8 runs in frames of their own
        self.definitions: list[tuple[int, int]] = []  # the source of each function and class
        self.cuts: list[HookPoint] = []  # in order
        self.obstacle: str | None = None  # why it cannot be stepped by statement
        too_long = len(self.code) > MAX_STEPPED_CHARACTERS
        self._module = module_of("" if too_long else self.code, dialect)
        self.body = self._module.body
        self.root = parse(self.body)
        if dialect not in RUNNABLE:
            self.obstacle = "it cannot be run here"
        elif too_long:
            self.obstacle = f"it is longer than {MAX_STEPPED_CHARACTERS:,} characters"
        elif self.root.has_error:
            self._misread(self._first_error())
        else:
            self._walk()
        if self.obstacle:
            self.statements = []
            self.cuts = []

    def site(self, offset: int) -> Site:
        line, column = self.positions.site_of_offset(offset)
        return Site(line + self._line_shift, column)

    def offset(self, site: Site) -> int:
        line = site.line - self._line_shift
        return self.positions.offset_of_site(Site(line, site.column)) if line > 0 else 0

    def statement_around(self, offset: int) -> int | None:
        """The innermost one."""
        around = (number for number, one in enumerate(self.statements) if one.start <= offset < one.end)
        return max(around, default=None)

    def statement_for(self, site: Site) -> int | None:
        """The statement that a cursor means: the one whose head it is in, else the next."""
        offset = self.offset(site)
        ending_later = [number for number, one in enumerate(self.statements) if offset <= one.head_end]
        begun = [number for number in ending_later if self.statements[number].start <= offset]
        following = next((number for number in ending_later if self.statements[number].start > offset), None)
        # Between two statements of a callback, the cursor is in the head of the statement that holds the callback.
        if begun and not (
            following is not None
            and self.statements[following].scope.function == self.function_around(offset)
            and self.statements[begun[-1]].scope.function != self.function_around(offset)
        ):
            return begun[-1]
        return following

    def function_around(self, offset: int) -> int | None:
        """Nothing for a class field's initialiser."""
        inner = max((one.start, number) for number, one in enumerate(self.functions) if one.start <= offset <= one.end)
        return None if any(inner[0] <= start <= offset < end for start, end in self.initialisers) else inner[1]

    def _first_error(self) -> Node:
        node = self.root
        while not node.is_error and (inner := next((child for child in node.children if child.has_error), None)):
            node = inner
        return node

    def _misread(self, node: Node) -> None:
        line, column = self.site(span(node)[0])
        self.obstacle = self.obstacle or f"the debugger's parser cannot read it at line {line}, column {column}"

    def _walk(self) -> None:
        top = self.functions[0].scope
        pending: list[HookPoint | tuple[Node, Node, str | None, Scope]] = []
        self._push_children(pending, self.root, top)
        while pending:
            item = pending.pop()
            if isinstance(item, HookPoint):
                self.cuts.append(item)
                continue
            node, parent, slot, scope = item
            pending += reversed(self._cut(node, parent, slot, scope))
            if node.type == "update_expression" and slot in ("object", "function"):
                self._misread(node)  # it has joined `x++` to a next line that starts with a bracket
            if node.named_child_count:
                self._push_children(pending, node, self._scope_inside(node, parent, scope))

    @staticmethod
    def _push_children(
        pending: list[HookPoint | tuple[Node, Node, str | None, Scope]], node: Node, scope: Scope
    ) -> None:
        children = enumerate(node.named_children)
        pending += reversed([(child, node, node.field_name_for_named_child(index), scope) for index, child in children])

    def _cut(self, node: Node, parent: Node, slot: str | None, scope: Scope) -> list[HookPoint]:
        """Makes the cuts before a node, and returns those that go behind it."""
        kind = node.type
        above = parent.type
        start = node.start_byte // 2
        if above in FUNCTIONS and slot == "body":
            if kind != "statement_block":
                self.cuts += [HookPoint(start, HookKind.OPEN_BLOCK), HookPoint(start, HookKind.ENTER, scope.function)]
                self._add_statement(node, scope)
                self.cuts.append(HookPoint(start, HookKind.RETURN))
                return [HookPoint(_real_end(node), HookKind.LEAVE), HookPoint(_real_end(node), HookKind.CLOSE_BLOCK)]
            if any(child.type in _DECLARED_FUNCTIONS for child in node.named_children):
                self.cuts.append(HookPoint(start + 1, HookKind.ENTER_AND_LEAVE, scope.function))
                return []
            self.cuts.append(HookPoint(start + 1, HookKind.ENTER, scope.function))
            return [HookPoint(_real_end(node) - 1, HookKind.LEAVE)]
        if above == "try_statement" and slot == "body":
            self.cuts.append(HookPoint(start, HookKind.OPEN_TRY))
            return [HookPoint(_real_end(node), HookKind.CLOSE_TRY)]
        loop_body = above in _LOOPS and slot == "body"
        if loop_body and kind == "statement_block":
            if all(child.type in _SILENT - {"statement_block"} for child in node.named_children):
                self._add_statement(node, scope, start + 1)  # or an empty loop could not be paused
        elif kind in _SILENT and not (loop_body and kind == "empty_statement"):
            pass
        elif above in _LISTS and slot != "value":
            if above != "program" or not self._module.calls_result:  # such a script begins inside its function
                self._add_statement(node, scope)
            if above == "program" and start == self._module.result_at:
                self.cuts.append(HookPoint(start, HookKind.RETURN))
        elif loop_body or above == "else_clause" or (above == "if_statement" and slot == "consequence"):
            self.cuts.append(HookPoint(start, HookKind.OPEN_BLOCK))
            self._add_statement(node, scope)
            return [HookPoint(_real_end(node), HookKind.CLOSE_BLOCK)]
        return []

    def _add_statement(self, node: Node, scope: Scope, hook_at: int | None = None) -> None:
        start = node.start_byte // 2
        self.cuts.append(HookPoint(start if hook_at is None else hook_at, HookKind.STATEMENT, len(self.statements)))
        if not scope.parent and (blanked := node.prev_sibling) and blanked.type == "empty_statement":
            index = self.positions.index_of_offset(span(blanked)[0])
            if self.code[index : self.positions.index_of_offset(start)].split() in (["export"], ["export", "default"]):
                start = span(blanked)[0]
        self.statements.append(Statement(node.type, start, _head_end(node), _real_end(node), scope))

    def _scope_inside(self, node: Node, parent: Node, scope: Scope) -> Scope:
        kind = node.type
        part = node.child_by_field_name
        if kind in _BLOCK_SCOPED:
            self._declare(scope, node)
        elif kind == "variable_declaration":
            self._declare(self.functions[scope.function].scope, node)
        elif kind == "field_definition" and (value := part("value")):
            self.initialisers.append(span(value))
        if kind in FUNCTIONS or kind in _CLASSES:
            self.definitions.append(_definition_span(node))
        if kind in FUNCTIONS and (body := part("body")):
            scope = Scope(len(self.functions), scope, ["this"] * (kind == "method_definition"))
            resumable = any(child.type in ("async", "*") for child in node.children)
            name = _function_name(node, parent)
            self.functions.append(Function(name, *span(body), resumable, scope, _length(body)))
            parameters = part("parameters")
            for parameter in parameters.named_children if parameters else filter(None, [part("parameter")]):
                self._declare(scope, parameter)
        elif kind in _SCOPES and parent.type not in FUNCTIONS:
            scope = Scope(scope.function, scope)
            if (bound := part("parameter")) or (part("kind") and (bound := part("left"))):
                self._declare(self.functions[scope.function].scope if text_of(part("kind")) == "var" else scope, bound)
        return scope

    @staticmethod
    def _declare(scope: Scope, declaration: Node) -> None:
        names = sorted(bound_names(declaration), key=lambda name: name.start_byte)
        scope.names += [name for name in map(text_of, names) if name != DEFAULT_EXPORT]
