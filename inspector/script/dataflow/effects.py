"""What a script's globals do: tool calls, the store, output, and JavaScript's own functions."""

from abc import ABC
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from inspector.script.dataflow.labels import (
    ERROR,
    PARSED,
    Count,
    Form,
    Labels,
    Origin,
    OriginLabel,
    Path,
    Span,
    counts,
    passing,
    picked,
    reformed,
    rejections,
    stepped,
)
from inspector.script.dataflow.methods import Methods, is_callable, nth
from inspector.script.dataflow.state import CannotFollow
from inspector.script.dataflow.values import MISSING, PLAIN, AbstractValue, Closure, Constant, Resolver, Slot, join

_OUTPUTS = {"text", "notify", "console", "image", "audio", "generatedImage"}
_NUMBERS = {"Number", "parseInt", "parseFloat", "BigInt", "Math", "Date"}
_TESTS = {"Boolean", "isNaN", "isFinite", "Array.isArray", "Object.hasOwn", "Object.is"}
_BUILT_IN = {
    *("JSON", "Object", "Array", "String", "Promise", "Map", "Set", "WeakMap", "WeakSet", "RegExp", "Symbol", "Intl"),
    *("Error", "TypeError", "RangeError", "SyntaxError", "AggregateError", "URL", "URLSearchParams", "Buffer"),
    *("Uint8Array", "TextEncoder", "TextDecoder", "atob", "btoa", "escape", "unescape", "ALL_TOOLS", "yield_control"),
    *("encodeURI", "encodeURIComponent", "decodeURI", "decodeURIComponent", "clearTimeout", "clearInterval"),
}
_UNFOLLOWED = {
    "Promise.withResolvers",
    "Object.defineProperty",
    "Object.defineProperties",
    "Object.setPrototypeOf",
    "Object.create",
}


class Use(NamedTuple):
    """A result or a stored value that a call or a write depends on."""

    place: Path | None  # where it is in the arguments or the value; nothing if it decides whether the call is made
    origin: Origin
    path: Path  # where it is in the origin
    form: Form
    among: Count
    trail: tuple[Span, ...]


@dataclass(eq=False, slots=True)
class ScriptCall:
    """A tool call in a script. One in a function is a different call for each place that calls the function."""

    number: int
    offset: int  # where V8 places it
    tool: str  # empty if its name is computed
    repeats: bool
    constants: dict[str | None, tuple[Constant, str]]  # the value or else the beginning of each argument
    visits: list[list[Use]] = field(default_factory=list)  # one for each pass of the loops around it


class Effects(Methods, ABC):
    """Calls what the script did not define, and notes what reaches tools, the store and the model."""

    def __init__(self) -> None:
        super().__init__()
        self.calls: dict[object, ScriptCall] = {}
        self.store: dict[str, Slot] = {}
        self.stored_keys: set[str] = set()
        self.stores_computed_key = False
        self.printed: set[Origin] = set()
        self.call_span: Span = (0, 0)  # of the callee in the call expression that is being evaluated
        self.call_offset = 0
        self.timers: dict[tuple[int, ...], tuple[AbstractValue, Sequence[AbstractValue]]] = {}  # by their context

    def uses(self, value: AbstractValue) -> list[Use]:
        places: dict[Path, Labels] = {}
        for place, labels in self.located(value):
            places[place] = labels | places.get(place, {})
        found = []
        for place, labels in places.items():
            found += _uses(place, picked(labels, value.pick) if value.pick else labels)
        self.spend(len(found))
        return found

    def call_global(self, name: str, arguments: Sequence[AbstractValue]) -> AbstractValue:
        first = nth(arguments, 0)
        root = name.partition(".")[0]
        if name in _UNFOLLOWED:
            raise CannotFollow(f"it uses {name}")
        if root in _OUTPUTS:
            self.printed |= {label.origin for label in self.mix(arguments, Form.SAME).labels if label.form.is_text}
            return PLAIN
        if name == "store":
            return self._store(first, nth(arguments, 1))
        if name == "load":
            return self._load(first)
        if name == "exit":
            raise self.jump("exit")
        if name in ("setTimeout", "queueMicrotask"):
            self.invoke(first, arguments[2:])
            if any(isinstance(ref, Closure) for ref in first.refs):
                self.timers[self.context] = first, arguments[2:]
            return PLAIN
        if name == "structuredClone":
            return self.copy(first)
        if name in _TESTS:
            return self.mix(arguments, Form.MEASURE)
        if root in _NUMBERS:
            return self.mix(arguments, Form.NUMBER)
        if root in _BUILT_IN:
            return self._built_in(name, arguments)
        return self._call_tool(name.removeprefix("tools.") if root == "tools" else "", first)

    def _slot(self, key: str) -> Slot:
        if key not in self.store:
            self.store[key] = Slot(AbstractValue({OriginLabel(key, 0, (), Form.SAME): ()}))
        return self.store[key]

    def _store(self, key: AbstractValue, value: AbstractValue) -> AbstractValue:
        if key.key is None:
            self.stores_computed_key = True
            return PLAIN
        stored = self.copy(value).with_labels(self.conditions)
        if self.loop_depth:
            self.learn(("store", key.key), self.flatten(stored))
        self.stored_keys.add(key.key)
        self.write(self._slot(key.key), stored._replace(labels=passing(stored.labels, self.call_span), constant=None))
        return PLAIN

    def _load(self, key: AbstractValue) -> AbstractValue:
        unknown: Labels = {OriginLabel(None, 0, (), Form.TEXT): ()}
        if key.key is None:
            return AbstractValue(unknown | self.mix([key], Form.MEASURE).labels)
        value = self.copy(self._slot(key.key).value)
        value = value.relabelled(passing(value.labels, self.call_span))
        return value.with_labels(unknown) if self.stores_computed_key else value

    def _call_tool(self, tool: str, argument: AbstractValue) -> AbstractValue:
        constants = self._constants(argument)
        identity = (self.context, self.call_offset, tool)
        if identity not in self.calls:
            self.calls[identity] = ScriptCall(len(self.calls), self.call_offset, tool, self.loop_depth > 0, constants)
        call = self.calls[identity]
        call.constants = {key: known for key, known in call.constants.items() if constants.get(key) == known}
        uses = [*self.uses(argument), *_uses(None, self.conditions)]
        call.visits.append([Use(*use[:5], (*use.trail, self.call_span)) for use in uses])
        self.spend(len(self.conditions))
        if self.loop_depth:
            self.learn(self.call_offset, self.flatten(argument) | self.conditions)
        label = OriginLabel(call.number, len(call.visits), (), Form.SAME)
        self.may_throw({label._replace(path=(ERROR,), form=Form.TEXT): (self.call_span,)})
        return AbstractValue({label: (self.call_span,)})

    def _constants(self, argument: AbstractValue) -> dict[str | None, tuple[Constant, str]]:
        values: dict[str | None, AbstractValue] = {None: argument}
        container = self.only_container(argument)
        if container and container.rest.value is MISSING and container.spread is MISSING:
            values = {name: slot.value for name, slot in container.fields.items()}
        return {
            name: (value.constant, value.prefix)
            for name, value in values.items()
            if value is not MISSING and (value.constant is not None or value.prefix)
        }

    def _built_in(self, name: str, arguments: Sequence[AbstractValue]) -> AbstractValue:
        first = nth(arguments, 0)
        match name:
            case "JSON.parse" if len(arguments) == 1:
                self.may_throw(self.mix([first], Form.TEXT).labels)  # the message quotes the text
                return AbstractValue(stepped(self.flatten(first), PARSED))
            case "String" if first.constant is not None:
                return AbstractValue(first.labels, constant=first.key)
            case "String" | "JSON.stringify" if not nth(arguments, 1).refs:
                return self.mix([first], Form.WITHIN)
            case "String.fromCharCode" | "String.fromCodePoint":
                return self.mix(arguments, Form.CODE)
            case "Promise.all" | "Promise.resolve" | "Object.freeze":
                return first
            case "Promise.race" | "Promise.any":
                return self.element(first)
            case "Promise.allSettled":
                return self._settled(first)
            case "Object.keys" | "Object.values" | "Object.entries":
                return self.view(first, name.removeprefix("Object."))
            case "Object.fromEntries":
                return self._from_entries(first, AbstractValue(refs=(self.container("object"),)))
            case "Object.assign":
                for source in arguments[1:]:
                    self.spread_into(first, source)
                return first
            case "Array.from" if is_callable(nth(arguments, 1)):
                return self.map(self._iterable(first), arguments[1])
            case "Array.from":
                return self._iterable(first)
            case "Array.of":
                return self.array(arguments)
            case "Array":
                return self.collection(join(arguments), {})
        return self.unknown_call(arguments)

    def _iterable(self, value: AbstractValue) -> AbstractValue:
        elements = self.exact_elements(value)
        if elements is not None:
            return self.array(elements)
        only = self.only_container(value)
        if only and only.kind == "object":  # {length: n}
            return self.collection(PLAIN, self.mix([value], Form.MEASURE).labels)
        return self.collection(self.element(value), self.size(value))

    def _settled(self, promises: AbstractValue) -> AbstractValue:
        def outcome(value: AbstractValue) -> AbstractValue:
            errors = AbstractValue(rejections(self.flatten(value)))
            return self.record(status=self.mix([value, errors], Form.MEASURE), value=value, reason=errors)

        elements = self.exact_elements(promises)
        if elements is None:
            return self.collection(outcome(self.element(promises)), self.size(promises))
        return self.array([outcome(element) for element in elements])

    def _from_entries(self, entries: AbstractValue, made: AbstractValue) -> AbstractValue:
        self.each(entries, lambda entry, _: self.put(made, self.get(entry, "0"), self.get(entry, "1")))
        return made

    def spread_into(self, target: AbstractValue, source: AbstractValue) -> None:
        """`{...source}`"""
        only = self.only_container(source)
        results = source.labels
        for container in self.containers(source):
            results = results | container.spread.labels
            for name, slot in list(container.fields.items()):
                earlier = MISSING if container is only else self.get(target, name)
                value = slot.value if earlier is MISSING else join([earlier, slot.value])
                self.put(target, AbstractValue(constant=name), value.picked_by(source.pick))
            if container.rest.value is not MISSING:
                self.put(target, container.keys.value, container.rest.value)
        for container in self.containers(target, to_write=True) if results else ():
            container.spread = AbstractValue(results | container.spread.labels)
            for name, slot in container.fields.items():
                self.add(slot, AbstractValue(stepped(results, name)))

    def construct(self, name: str, arguments: Sequence[AbstractValue]) -> AbstractValue:
        """`new` with a built-in class."""
        first = nth(arguments, 0)
        if name == "Promise":
            return self._promise(first)
        if name in ("Map", "WeakMap"):
            made = AbstractValue(refs=(self.container("map"),))
            return self._from_entries(first, made) if arguments else made
        if name in ("Set", "WeakSet"):
            return self.collection(self.element(first), self.size(first))
        if name == "Array":
            return self.collection(join(arguments), self.mix(arguments, Form.MEASURE).labels)
        opaque = self.container("opaque")
        opaque.rest.value = self.mix(arguments, Form.NUMBER if name == "Date" else Form.TEXT)
        return AbstractValue(refs=(opaque,))

    def _promise(self, executor: AbstractValue) -> AbstractValue:
        resolver = Resolver()
        self.invoke(executor, [AbstractValue(refs=(resolver,))] * 2)
        resolver.is_late = True
        return join(resolver.values)


def _uses(place: Path | None, labels: Labels) -> list[Use]:
    if not labels:
        return []
    if place is None:
        labels = reformed(labels, Form.CHOICE)
    found = {
        (label.origin, label.path, label.form): Use(place, label.origin, label.path, label.form, among, labels[label])
        for label, among in counts(labels).items()
    }
    return list(found.values())
