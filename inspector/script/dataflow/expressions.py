"""Evaluates expressions on abstract values."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial

from tree_sitter import Node

from inspector.script.constants import cooked
from inspector.script.dataflow.effects import Effects
from inspector.script.dataflow.labels import Form, passing, reformed, shape_of
from inspector.script.dataflow.methods import is_callable, nth
from inspector.script.dataflow.state import CannotFollow
from inspector.script.dataflow.values import MISSING, PLAIN, AbstractValue, Closure, Global, Slot, VariableScope
from inspector.script.syntax import FUNCTIONS, parts_of, span, text_of

_LITERALS = {"true", "false", "null", "undefined", "regex", "meta_property"}
_COMPARISONS = {"==", "===", "!=", "!==", "<", "<=", ">", ">=", "in", "instanceof"}
_SHORT_CIRCUITS = {"&&", "||", "??"}
_ARITHMETIC: dict[str, Callable[[int, int], int]] = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_REGEXP = Global("RegExp")  # its properties hold the last match
_INDIRECT = ("call", "apply", "bind")
_REFLECTION = {"eval", "Function", "globalThis", "Proxy", "Reflect", "setInterval"}
_LONGEST_CONSTANT = 2000
SPREAD_PLACES = 4  # how many parameters an array of unknown length is taken to fill


def child(node: Node, name: str) -> Node:
    found = node.child_by_field_name(name)
    if found is None:
        raise CannotFollow("it does not parse")
    return found


class Expressions(Effects, ABC):
    """Gives the abstract value of an expression, and carries out its effects."""

    @abstractmethod
    def assign(self, target: Node, value: AbstractValue, scope: VariableScope) -> None:
        """Writes to a variable, a property or a pattern."""

    @abstractmethod
    def instantiate(self, kind: AbstractValue, arguments: Sequence[AbstractValue]) -> AbstractValue:
        """`new`"""

    def evaluate(self, node: Node, scope: VariableScope) -> AbstractValue:
        self.spend()
        kind = node.type
        match kind:
            case "identifier" | "shorthand_property_identifier" | "this":
                return self._variable(node, scope)
            case "string":
                return _text(node, 1)
            case "member_expression":
                return self._property(self.evaluate(child(node, "object"), scope), text_of(child(node, "property")))
            case "call_expression":
                return self._call(node, scope)
            case "await_expression":
                return self.awaited(parts_of(node)[0], scope)
            case "parenthesized_expression" | "sequence_expression" | "computed_property_name":
                return [self.evaluate(part, scope) for part in parts_of(node)][-1]
            case "number":
                digits = text_of(node)
                return AbstractValue(constant=int(digits)) if digits.isdecimal() and len(digits) < 16 else PLAIN
            case "object":
                return self._object(node, scope)
            case "array":
                return self._array(node, scope)
            case "template_string":
                return self._template(node, scope)
            case "subscript_expression":
                owner = self.evaluate(child(node, "object"), scope)
                return self.index(owner, self.evaluate(child(node, "index"), scope))
            case "binary_expression":
                left = self.evaluate(child(node, "left"), scope)
                return self._binary(child(node, "operator").type, left, child(node, "right"), scope)
            case "unary_expression":
                return self._unary(child(node, "operator").type, self.evaluate(child(node, "argument"), scope))
            case "ternary_expression":
                arms = child(node, "consequence"), child(node, "alternative")
                condition = self.evaluate(child(node, "condition"), scope).labels
                return self.branch(condition, [partial(self.evaluate, arm, scope) for arm in arms])
            case "assignment_expression" | "augmented_assignment_expression" | "update_expression":
                return self._assignment(node, scope)
            case "new_expression":
                given = node.child_by_field_name("arguments")
                made = self.evaluate(child(node, "constructor"), scope)
                return self.instantiate(made, self._arguments(given, scope) if given else [])
            case "yield_expression":
                return self._yield(node, scope)
        if kind in FUNCTIONS or kind == "class":
            return AbstractValue(refs=(Closure(node, scope),))
        if kind in _LITERALS:
            return MISSING if kind == "undefined" else PLAIN
        raise CannotFollow(f"it uses {kind.replace('_', ' ')}")

    def awaited(self, node: Node, scope: VariableScope) -> AbstractValue:
        was_awaited = self.is_awaited
        self.is_awaited = True
        try:
            return self.evaluate(node, scope)
        finally:
            self.is_awaited = was_awaited

    def _variable(self, node: Node, scope: VariableScope) -> AbstractValue:
        name = text_of(node)
        slot = scope.find(name)
        if slot is None:
            if name in _REFLECTION or name == "this":
                raise CannotFollow(f"it uses {name}")
            return PLAIN if name in ("NaN", "Infinity") else AbstractValue(refs=(Global(name),))
        if self.is_deferred:
            self.note_read(slot)
        value = slot.value
        self.spend(len(value.labels) // 4)
        return value.relabelled(passing(value.labels, span(node))) if value.labels else value

    def _property(self, owner: AbstractValue, name: str) -> AbstractValue:
        if name in ("prototype", "__proto__", "constructor") or _REGEXP in owner.refs:
            raise CannotFollow(f"it uses .{name}")
        if name not in ("length", "size"):
            return self.get(owner, name)
        only = self.only_container(owner)
        if only and only.kind == "object":
            return self.get(owner, name)
        if name == "length" and only and only.length is not None and not self.loop_depth:
            return AbstractValue(self.size(owner), constant=only.length)
        is_size = name == "length" or (name == "size" and owner.refs)
        if is_size and not any(name in container.fields for container in self.containers(owner)):
            return AbstractValue(self.size(owner))
        return self.get(owner, name)

    def key_of(self, node: Node, scope: VariableScope) -> AbstractValue:
        """A property's name in an object or a pattern."""
        if node.type in ("computed_property_name", "string", "number"):
            return self.evaluate(node, scope)
        return AbstractValue(constant=text_of(node))

    def _object(self, node: Node, scope: VariableScope) -> AbstractValue:
        container = self.container("object")
        made = AbstractValue(refs=(container,))
        for part in parts_of(node):
            if part.type == "spread_element":
                self.spread_into(made, self.evaluate(parts_of(part)[0], scope))
                continue
            if part.type == "pair":
                key = self.key_of(child(part, "key"), scope)
                value = self.evaluate(child(part, "value"), scope)
            else:
                key = self.method_name(part, scope) if part.type == "method_definition" else self.key_of(part, scope)
                value = self.evaluate(part, scope)
            if key.key is None:
                self.put(made, key, value)
            else:
                container.fields[key.key] = Slot(value)
        return made

    def method_name(self, method: Node, scope: VariableScope) -> AbstractValue:
        name = self.key_of(child(method, "name"), scope)
        is_accessor = any(part.type in ("get", "set", "static") for part in method.children)
        if is_accessor or name.key in (None, "toString", "toJSON", "valueOf", "then"):
            raise CannotFollow("it defines a method that is static, or is called implicitly")
        return name

    def _array(self, node: Node, scope: VariableScope) -> AbstractValue:
        made = self.array([])
        for part in parts_of(node):
            if part.type != "spread_element":
                self.append(made, self.evaluate(part, scope))
                continue
            spread = self.evaluate(parts_of(part)[0], scope)
            elements = self.exact_elements(spread)
            for element in elements or ():
                self.append(made, element)
            if elements is None:
                self.append(made, self.element(spread), in_order=False)
                self.add(self.containers(made)[0].size, AbstractValue(self.size(spread)))
        if any(one.type == "," and one.prev_sibling and one.prev_sibling.type in "[," for one in node.children[:50]):
            self.disorder(made)  # it has holes
        return made

    def _template(self, node: Node, scope: VariableScope) -> AbstractValue:
        text = AbstractValue(constant="")
        for part in node.named_children:
            is_code = part.type == "template_substitution"
            if is_code:
                text = self._sum(text, self.evaluate(parts_of(part)[0], scope))
            elif text.constant is not None:
                text = self._sum(text, _text(part, 0))
        return text

    def _sum(self, left: AbstractValue, right: AbstractValue) -> AbstractValue:
        labels = self.mix((left, right), Form.WITHIN).labels
        if isinstance(left.constant, int) and isinstance(right.constant, int):
            return AbstractValue(labels, constant=left.constant + right.constant)
        if left.key is not None and right.key is not None and len(left.key) < _LONGEST_CONSTANT:
            return AbstractValue(labels, constant=left.key + right.key)
        if isinstance(left.constant, str):
            return AbstractValue(labels, prefix=left.constant)
        return AbstractValue(labels, prefix="" if left is MISSING else left.prefix)

    def _binary(self, sign: str, left: AbstractValue, right_node: Node, scope: VariableScope) -> AbstractValue:
        if sign in _SHORT_CIRCUITS:
            if left is MISSING and sign != "&&":
                return self.evaluate(right_node, scope)
            kept = PLAIN if sign == "&&" else left  # where the left side settles `&&`, it is falsy and holds no text
            return self.branch(left.labels, [lambda: self.evaluate(right_node, scope), lambda: kept])
        right = self.evaluate(right_node, scope)
        if sign == "+":
            total = self._sum(left, right)
            # Two numbers are added up, and then neither is in the sum.
            return (
                total if _is_text(left) or _is_text(right) else total._replace(labels=reformed(total.labels, Form.TEXT))
            )
        if sign in _COMPARISONS:
            return AbstractValue(reformed(left.labels | right.labels | self.keys(right).labels, Form.MEASURE))
        number = self.mix([left, right], Form.NUMBER)
        if isinstance(left.constant, int) and isinstance(right.constant, int) and sign in _ARITHMETIC:
            result = _ARITHMETIC[sign](left.constant, right.constant)
            return number._replace(constant=result if abs(result) < 2**53 else None)
        return number

    def _unary(self, sign: str, value: AbstractValue) -> AbstractValue:
        if sign in ("void", "delete"):
            return PLAIN
        if sign in ("!", "typeof"):
            return AbstractValue(shape_of(value.labels, Form.MEASURE))
        number = self.mix([value], Form.NUMBER)
        return number._replace(constant=-value.constant) if sign == "-" and isinstance(value.constant, int) else number

    def _assignment(self, node: Node, scope: VariableScope) -> AbstractValue:
        if node.type == "update_expression":
            target = child(node, "argument")
            before = self.evaluate(target, scope)
            value = self._sum(before, AbstractValue(constant=1 if child(node, "operator").type == "++" else -1))
            value = self._counted(target, value._replace(labels=reformed(value.labels, Form.NUMBER)), scope)
            self.assign(target, value, scope)
            return AbstractValue(value.labels)
        target = child(node, "left")
        if node.type == "assignment_expression":
            value = self.evaluate(child(node, "right"), scope)
        else:
            sign = child(node, "operator").type[:-1]
            value = self._binary(sign, self.evaluate(target, scope), child(node, "right"), scope)
            if child(node, "right").type == "number":
                value = self._counted(target, value, scope)
        self.assign(target, value, scope)
        return value

    def _counted(self, target: Node, value: AbstractValue, scope: VariableScope) -> AbstractValue:
        """A counter that runs over a result's elements is a measure of that result."""
        slot = scope.find(text_of(target))
        loop = scope.find("for of")
        if not slot or not loop:
            return value
        counted = {label._replace(form=Form.CHOICE) for label in loop.value.labels} - slot.conditions.keys()
        return value.with_labels(loop.value.labels) if counted else value

    def _yield(self, node: Node, scope: VariableScope) -> AbstractValue:
        yielded = scope.find("yield")
        for part in parts_of(node) if yielded else ():
            value = self.evaluate(part, scope)
            delegates = any(token.type == "*" for token in node.children)
            self.append(yielded.value if yielded else PLAIN, self.element(value) if delegates else value)
        return PLAIN

    def _arguments(self, node: Node, scope: VariableScope) -> list[AbstractValue]:
        if node.type == "template_string":
            parts = (part for part in node.named_children if part.type == "template_substitution")
            return [PLAIN, *(self.evaluate(parts_of(part)[0], scope) for part in parts)]
        values = []
        for part in parts_of(node):
            if part.type != "spread_element":
                values.append(self.evaluate(part, scope))
                continue
            spread = self.evaluate(parts_of(part)[0], scope)
            elements = self.exact_elements(spread)
            if elements is None:
                elements = [self.element(spread).with_labels(reformed(self.size(spread), Form.CHOICE))] * SPREAD_PLACES
                self.region = object()  # so that pushing them leaves the array's length unknown
            values += elements
        return values

    def _call(self, node: Node, scope: VariableScope) -> AbstractValue:
        callee = child(node, "function")
        given = child(node, "arguments")
        owner = MISSING
        thrown = PLAIN
        name = None
        place = callee if callee.type == "identifier" else given
        if callee.type == "member_expression":
            place = child(callee, "property")
            name = text_of(place)
            if name == "catch" or (name == "then" and len(parts_of(given)) > 1):
                owner, thrown = self.attempt(partial(self.evaluate, child(callee, "object"), scope))
            else:
                owner = self.evaluate(child(callee, "object"), scope)
            function = self.get(owner, name)
        elif callee.type == "import":
            function = AbstractValue(refs=(Global("import"),))
        elif callee.type == "subscript_expression":
            owner = self.evaluate(child(callee, "object"), scope)
            key = self.evaluate(child(callee, "index"), scope)
            name = key.key
            function = self.index(owner, key)
            if name is None and not is_callable(function):
                raise CannotFollow("it computes the name of a method")
        else:
            function = self.evaluate(callee, scope)
        arguments = self._arguments(given, scope)
        self.call_span = span(callee)
        self.call_offset = span(place)[0]
        context = self.context
        self.context = (*context, node.end_byte)
        if name and not self._is_function(function, owner, name):
            result = self.method(owner, name, arguments, thrown)
        elif callee.type == "import":
            result = function
        else:
            result = self._apply(function, owner, name, arguments)
        self.context = context
        if name and self.loop_depth:
            self.learn(node.end_byte, self.flatten(owner))
        return result

    def _is_function(self, function: AbstractValue, owner: AbstractValue, name: str) -> bool:
        """Whether a method is the script's own or a global's, and not one of a string, an array or the like."""
        if not (function.refs or owner.refs):
            return False
        if name in _INDIRECT and is_callable(owner):
            return True
        is_global = isinstance(next(iter(owner.refs), None), Global)
        is_object = any(container.kind == "object" for container in self.containers(owner))
        return (is_global or is_object) and is_callable(function)

    def _apply(
        self, function: AbstractValue, owner: AbstractValue, name: str | None, arguments: list[AbstractValue]
    ) -> AbstractValue:
        if name in _INDIRECT and is_callable(owner) and Global("tools") not in owner.refs:
            if name == "bind" and len(arguments) > 1:
                raise CannotFollow("it binds arguments to a function")
            if name == "apply":
                listed = nth(arguments, 1)
                arguments = [
                    nth(arguments, 0),
                    *(self.exact_elements(listed) or [self.element(listed)] * SPREAD_PLACES),
                ]
            return owner if name == "bind" else self.invoke(owner, arguments[1:], nth(arguments, 0))
        return self.invoke(function, arguments, owner)


def _is_text(value: AbstractValue) -> bool:
    is_joined = any(label.form == Form.WITHIN for label in value.labels)
    return isinstance(value.constant, str) or bool(value.prefix) or is_joined


def _text(node: Node, quotes: int) -> AbstractValue:
    if node.end_byte - node.start_byte > 2 * _LONGEST_CONSTANT:
        return PLAIN
    written = text_of(node)
    return AbstractValue(constant=cooked(written[quotes : len(written) - quotes].replace("\r\n", "\n")))
