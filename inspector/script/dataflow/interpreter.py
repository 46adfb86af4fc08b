"""Runs a script's statements and functions on abstract values."""

import re
from collections.abc import Sequence
from functools import partial

from tree_sitter import Node

from inspector.script.dataflow.expressions import SPREAD_PLACES, Expressions, child
from inspector.script.dataflow.heap import MOST_UNROLLED
from inspector.script.dataflow.labels import Form, Labels, passing
from inspector.script.dataflow.methods import nth
from inspector.script.dataflow.state import CannotFollow, Jump
from inspector.script.dataflow.values import (
    MISSING,
    PLAIN,
    AbstractValue,
    Closure,
    Global,
    Resolver,
    Slot,
    VariableScope,
    join,
)
from inspector.script.syntax import find, parts_of, span, text_of

_HOISTED = ("function_declaration", "generator_function_declaration", "class_declaration")
_NAMES = ("identifier", "shorthand_property_identifier_pattern")
_LEAVES_EARLY = re.compile(r"\b(break|return|throw|exit)\b")
_DEEPEST_RECURSION = 2
_CHARACTERS_A_STEP = 40


class Interpreter(Expressions):
    """One abstract run of one script. Functions are inlined, and short loops over literals are unrolled."""

    def __init__(self) -> None:
        super().__init__()
        self._running: list[tuple[int, tuple[int, ...]]] = []  # each function being run, and its context
        self._label = ""  # of the loop that is about to start

    def run(self, program: Node, calls_result: bool) -> None:
        """`calls_result` is for a dialect whose script is a function."""
        scope = VariableScope(None, is_function=True)
        try:
            with self.frame("exit", "throw", "return"):
                statements = parts_of(program)
                last = self._block(statements, scope)
                if calls_result and len(statements) == 1 and any(isinstance(ref, Closure) for ref in last.refs):
                    self.invoke(last, [])
            # A timer's callback has run where it was set, and may as well see what was written after that.
            for context, (callback, arguments) in list(self.timers.items()):
                with self.frame("exit", "throw"):
                    self.context = context
                    self.invoke(callback, arguments)
        except Jump:  # it never ends
            pass

    def _revisit(self, node: Node) -> None:
        """Pays for code that can be run many times. Its comments and literals cost time too, but no steps."""
        start, end = span(node)
        self.spend((end - start) // _CHARACTERS_A_STEP)

    def _block(self, statements: list[Node], scope: VariableScope) -> AbstractValue:
        for statement in statements:
            declaration = statement.child_by_field_name("declaration") or statement
            if declaration.type in _HOISTED:
                scope.names[text_of(child(declaration, "name"))] = Slot(
                    AbstractValue(refs=(Closure(declaration, scope),))
                )
        last = PLAIN
        for statement in statements:
            last = self._execute(statement, scope) or PLAIN
        return last

    def _execute(self, node: Node, scope: VariableScope) -> AbstractValue | None:
        self.spend()
        match node.type:
            case "expression_statement":
                return self.evaluate(parts_of(node)[0], scope)
            case "lexical_declaration" | "variable_declaration":
                self._declaration(node, scope)
            case "statement_block" | "else_clause":
                self._block(parts_of(node), VariableScope(scope))
            case "if_statement":
                arms = [node.child_by_field_name(name) for name in ("consequence", "alternative")]
                condition = self.evaluate(child(node, "condition"), scope).labels
                self.branch(condition, [partial(self._optional, arm, scope) for arm in arms])
            case "for_in_statement":
                self._for_each(node, scope)
            case "for_statement" | "while_statement" | "do_statement":
                self._loop(node, VariableScope(scope))
            case "return_statement" | "throw_statement":
                values = [self.awaited(part, scope) for part in parts_of(node)]
                raise self.jump(node.type.removesuffix("_statement"), values[0] if values else PLAIN)
            case "break_statement" | "continue_statement":
                raise self.jump(node.type.removesuffix("_statement") + text_of(node.child_by_field_name("label")))
            case "try_statement":
                self._try(node, scope)
            case "switch_statement":
                self._switch(node, VariableScope(scope))
            case "labeled_statement":
                self._label = text_of(child(node, "label"))
                with self.frame("break" + self._label):
                    self._execute(child(node, "body"), scope)
            case "export_statement":
                if value := node.child_by_field_name("value"):
                    return self.evaluate(value, scope)
                return self._optional(node.child_by_field_name("declaration"), scope)
            case "import_statement":
                for name in find(node, "(identifier)"):
                    scope.names[text_of(name)] = Slot(AbstractValue(refs=(Global("import"),)))
            case kind if kind in _HOISTED:
                return AbstractValue(refs=(Closure(node, scope),))
            case "empty_statement" | "debugger_statement":
                pass
            case _:
                return self.evaluate(node, scope)
        return None

    def _optional(self, node: Node | None, scope: VariableScope) -> AbstractValue | None:
        return self._execute(node, scope) if node else None

    def _declaration(self, node: Node, scope: VariableScope) -> None:
        for declarator in parts_of(node):
            given = declarator.child_by_field_name("value")
            value = self.evaluate(given, scope) if given else MISSING
            if node.type == "lexical_declaration":
                self._bind(child(declarator, "name"), value, scope, declares=True)
            elif given or not scope.find(text_of(child(declarator, "name"))):
                self._declare_var(child(declarator, "name"), scope)
                self.assign(child(declarator, "name"), value, scope)

    def _declare_var(self, pattern: Node, scope: VariableScope) -> None:
        while scope.parent and not scope.is_function:
            scope = scope.parent
        for name in find(pattern, "[(identifier) (shorthand_property_identifier_pattern)]"):
            scope.names.setdefault(text_of(name), Slot())

    def assign(self, target: Node, value: AbstractValue, scope: VariableScope) -> None:
        if self.loop_depth:
            self.learn(target.start_byte, self.flatten(value))
            if value is not MISSING:
                value = value._replace(constant=None, prefix="")
        self._bind(target, value, scope, declares=False)

    def _bind(self, target: Node, value: AbstractValue, scope: VariableScope, declares: bool) -> None:
        self.spend()
        match target.type:
            case kind if kind in _NAMES:
                self._bind_name(target, value, scope, declares)
            case "member_expression":
                key = AbstractValue(constant=text_of(child(target, "property")))
                self._set_property(self.evaluate(child(target, "object"), scope), key, value)
            case "subscript_expression":
                owner = self.evaluate(child(target, "object"), scope)
                self._set_property(owner, self.evaluate(child(target, "index"), scope), value)
            case "assignment_pattern" | "object_assignment_pattern":
                if value.constant is None:
                    default = self.evaluate(child(target, "right"), scope)
                    value = default if value is MISSING else join([value, default])
                self._bind(child(target, "left"), value, scope, declares)
            case "array_pattern":
                self._bind_elements(target, value, scope, declares)
            case "object_pattern":
                self._bind_properties(target, value, scope, declares)
            case _:
                self._bind(parts_of(target)[0], value, scope, declares)

    def _set_property(self, owner: AbstractValue, key: AbstractValue, value: AbstractValue) -> None:
        if any(isinstance(ref, Closure | Global) for ref in owner.refs):
            raise CannotFollow("it sets a property of a function or a global")
        if key.key in ("toString", "toJSON", "valueOf") and value.refs:
            raise CannotFollow("it defines a method that is called implicitly")
        self.put(owner, key, value)

    def _bind_name(self, name: Node, value: AbstractValue, scope: VariableScope, declares: bool) -> None:
        if value.labels:
            value = value.relabelled(passing(value.labels, span(name)))
        if declares:
            scope.names[text_of(name)] = Slot(value, self.conditions)
        elif slot := scope.find(text_of(name)):
            self.write(slot, value.with_labels(self.conditions_since(slot.conditions)))
        else:
            raise CannotFollow(f"it assigns to {text_of(name)[:40]}, which is not declared yet")

    def _bind_elements(self, pattern: Node, value: AbstractValue, scope: VariableScope, declares: bool) -> None:
        place = 0
        for part in pattern.children:
            if part.type == ",":
                place += 1
            elif part.type == "rest_pattern":
                self._bind(part, self.method(value, "slice", [AbstractValue(constant=place)]), scope, declares)
            elif part.is_named and part.type != "comment":
                is_map = any(container.kind == "map" for container in self.containers(value))
                self._bind(part, self.element(value) if is_map else self.get(value, str(place)), scope, declares)

    def _bind_properties(self, pattern: Node, value: AbstractValue, scope: VariableScope, declares: bool) -> None:
        taken: list[AbstractValue] = []
        for part in parts_of(pattern):
            if part.type == "rest_pattern":
                rest = self.record()
                self.spread_into(rest, value)
                for key in taken:
                    self.put(rest, key, PLAIN)
                self._bind(part, rest, scope, declares)
                continue
            is_pair = part.type == "pair_pattern"
            key = self.key_of(child(part, "key") if is_pair else part.child_by_field_name("left") or part, scope)
            taken += [key] * (key.key is not None)
            found = self._property(value, "length") if key.key == "length" else self.index(value, key)
            self._bind(child(part, "value") if is_pair else part, found, scope, declares)

    def _iteration(self, loop: Node, scope: VariableScope, label: str) -> None:
        self._revisit(loop)
        with self.frame("continue", "continue" + label):
            self._execute(child(loop, "body"), scope)

    def _for_each(self, node: Node, scope: VariableScope) -> None:
        label = self._label
        self._label = ""
        values = self.evaluate(child(node, "right"), scope)
        if child(node, "operator").type == "in":
            values = self.view(values, "keys")
        keyword = text_of(node.child_by_field_name("kind"))
        if keyword == "var":
            self._declare_var(child(node, "left"), scope)

        def visit(element: AbstractValue, _: AbstractValue) -> None:
            inner = VariableScope(scope, names={"for of": Slot(AbstractValue(self.size(values)))})
            self._bind(child(node, "left"), element, inner, declares=keyword in ("let", "const"))
            self._iteration(node, inner, label)

        self.each(values, visit, ["break"])

    def _loop(self, node: Node, scope: VariableScope) -> None:
        label = self._label
        self._label = ""
        self._optional(node.child_by_field_name("initializer"), scope)
        test = child(node, "condition")
        increment = node.child_by_field_name("increment")
        if increment and self._unroll(node, test, increment, scope, label):
            return
        endless = text_of(test).strip("();") in ("", "true", "1")

        def condition() -> Labels:
            return (self._execute(test, scope) or PLAIN).labels

        def one_pass() -> None:
            self._iteration(node, scope, label)
            conditions = self.conditions
            self.conditions = outer  # a counter is not computed from what keeps the loop going
            self._optional(increment, scope)
            self.conditions = conditions
            self.assume(condition())

        outer = self.conditions
        with self.frame():
            if node.type != "do_statement":
                self.assume(condition())
            self.repeat(one_pass, ["break"], ends=not endless)

    def _unroll(self, loop: Node, test: Node, increment: Node, scope: VariableScope, label: str) -> bool:
        """Runs a loop that counts up to a constant, step by step. Says whether that came to its end."""
        sign = text_of(test.child_by_field_name("operator"))
        if self.loop_depth or sign not in ("<", "<=") or _LEAVES_EARLY.search(text_of(loop)):
            return False
        context = self.context
        for number in range(MOST_UNROLLED + 1):
            counter = self.evaluate(child(test, "left"), scope).constant
            limit = self.evaluate(child(test, "right"), scope).constant
            if not isinstance(counter, int) or not isinstance(limit, int) or limit - counter > MOST_UNROLLED:
                break
            if counter >= limit + (sign == "<="):
                return True
            self.context = (*context, number)
            self._iteration(loop, VariableScope(scope), label)
            self.context = context
            self._execute(increment, scope)
        return False

    def _try(self, node: Node, scope: VariableScope) -> None:
        handler = node.child_by_field_name("handler")
        finalizer = node.child_by_field_name("finalizer")
        try:
            if handler:
                self._catching(child(node, "body"), handler, scope)
            else:
                self._execute(child(node, "body"), scope)
        except Jump:
            if finalizer:
                self._execute(child(finalizer, "body"), scope)
            raise
        if finalizer:
            self._execute(child(finalizer, "body"), scope)

    def _catching(self, body: Node, handler: Node, scope: VariableScope) -> None:
        _, caught = self.attempt(partial(self._execute, body, scope))

        def handle() -> None:
            inner = VariableScope(scope)
            if parameter := handler.child_by_field_name("parameter"):
                self._bind(parameter, caught, inner, declares=True)
            self._execute(child(handler, "body"), inner)

        self.branch(self.flatten(caught), [handle, lambda: None])

    def _switch(self, node: Node, scope: VariableScope) -> None:
        cases = parts_of(child(node, "body"))
        tests = [child(node, "value"), *filter(None, (case.child_by_field_name("value") for case in cases))]
        condition = join(self.evaluate(test, scope) for test in tests).labels

        def enter(first: int) -> None:
            self._revisit(node)
            self._block([part for case in cases[first:] for part in case.children_by_field_name("body")], scope)

        with self.frame("break"):
            has_default = any(case.type == "switch_default" for case in cases)
            self.branch(condition, [partial(enter, first) for first in range(len(cases) + (not has_default))])

    def invoke(
        self, function: AbstractValue, arguments: Sequence[AbstractValue], this: AbstractValue = MISSING
    ) -> AbstractValue:
        def call(ref: object) -> AbstractValue:
            if isinstance(ref, Closure):
                return self._run_function(ref, arguments, this)
            if isinstance(ref, Global):
                return self.call_global(ref.name, arguments)
            if isinstance(ref, Resolver):
                value = nth(arguments, 0)
                if ref.is_late and self.flatten(value).keys() - self.flatten(join(ref.values)).keys():
                    raise CannotFollow("it resolves a promise from outside")
                ref.values.append(value.with_labels(self.conditions))
                return PLAIN
            return self.unknown_call([function, *arguments], receiver=function)

        if len(function.refs) == 1 and not function.labels:
            return call(function.refs[0])
        return self.branch(function.labels, [partial(call, ref) for ref in function.refs or [None]])

    def _run_function(self, closure: Closure, arguments: Sequence[AbstractValue], this: AbstractValue) -> AbstractValue:
        node = closure.node
        self._revisit(node)
        outer_runs = [context for function, context in self._running if function == node.id]
        if len(outer_runs) > _DEEPEST_RECURSION:
            return self.mix(arguments, Form.TEXT)
        scope = VariableScope(closure.scope, is_function=True)
        if node.type != "arrow_function":
            scope.names |= {"this": Slot(this), "arguments": Slot(self.array(arguments))}
        if node.type == "function_expression" and (name := node.child_by_field_name("name")):
            scope.names[text_of(name)] = Slot(AbstractValue(refs=(closure,)))
        is_generator = "generator" in node.type or any(part.type == "*" for part in node.children)
        if is_generator:
            scope.names["yield"] = Slot(self.array([]))
        place = self.call_span, self.call_offset
        timing = self.is_awaited, self.is_deferred
        is_async = node.children[0].type == "async"
        self.is_deferred = self.is_deferred or is_generator or (is_async and not self.is_awaited)
        self.is_awaited = False
        self._running.append((node.id, self.context))
        self.loop_depth += bool(outer_runs)  # recursion is a loop, whose calls are those of its first level
        try:
            with self.frame("return") as frame:
                if outer_runs:
                    self.context = (*outer_runs[0], -1)
                self._bind_parameters(node, arguments, scope)
                body = child(node, "body")
                if body.type == "statement_block":
                    self._block(parts_of(body), scope)
                    frame.values.append(MISSING)
                else:
                    frame.values.append(self.awaited(body, scope))
        finally:
            self._running.pop()
            self.is_awaited, self.is_deferred = timing
            self.loop_depth -= bool(outer_runs)
        self.call_span, self.call_offset = place
        return scope.names["yield"].value if is_generator else join(frame.values)

    def _bind_parameters(self, function: Node, arguments: Sequence[AbstractValue], scope: VariableScope) -> None:
        single = function.child_by_field_name("parameter")
        for place, parameter in enumerate([single] if single else parts_of(child(function, "parameters"))):
            value = nth(arguments, place)
            if parameter.type == "rest_pattern":
                value = self.array(arguments[place:])
                if len(set(map(id, arguments))) + SPREAD_PLACES - 1 <= len(arguments):  # an array was spread into them
                    self.disorder(value)
            self._bind(parameter, value, scope, declares=True)

    def instantiate(self, kind: AbstractValue, arguments: Sequence[AbstractValue]) -> AbstractValue:
        match kind.refs:
            case (Global(name),):
                return self.construct(name, arguments)
            case (Closure() as closure,) if closure.node.type in ("class", "class_declaration"):
                return self._instance(closure, arguments)
        raise CannotFollow("it uses new on something that is no class")

    def _instance(self, closure: Closure, arguments: Sequence[AbstractValue]) -> AbstractValue:
        if any(part.type == "class_heritage" for part in closure.node.children):
            raise CannotFollow("it extends a class")
        self._revisit(closure.node)
        made = self.record()
        scope = VariableScope(closure.scope, names={"this": Slot(made)})
        for member in parts_of(child(closure.node, "body")):
            if member.type == "method_definition":
                self.put(made, self.method_name(member, scope), self.evaluate(member, scope))
            elif value := member.child_by_field_name("value"):
                self.put(made, self.key_of(child(member, "property"), scope), self.evaluate(value, scope))
        constructor = self.get(made, "constructor")
        if constructor.refs:
            self.invoke(constructor, arguments, made)
        return made
