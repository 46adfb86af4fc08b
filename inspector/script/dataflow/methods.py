"""What the methods of strings, arrays, maps and promises do with labels."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from inspector.script.dataflow.heap import Heap
from inspector.script.dataflow.labels import Form, Labels, reformed, rejections
from inspector.script.dataflow.state import CannotFollow
from inspector.script.dataflow.values import (
    MISSING,
    PLAIN,
    AbstractValue,
    Closure,
    Container,
    Global,
    Resolver,
    Slot,
    join,
)

_KEEP_LETTERS = {"trim", "trimStart", "trimEnd", "toLowerCase", "toUpperCase", "toString", "valueOf"}
_TESTS = {"includes", "startsWith", "endsWith", "test", "search", "localeCompare", "hasOwnProperty"}
_TAKE_POSITIONS = {"substring", "substr", "charAt", "repeat", "split", "match", "matchAll", "toFixed"}
_SELECTIONS = {"filter", "find", "findLast", "findIndex", "findLastIndex", "some", "every"}
_REORDERINGS = {"sort", "toSorted", "reverse", "toReversed"}


def nth(arguments: Sequence[AbstractValue], place: int) -> AbstractValue:
    return arguments[place] if place < len(arguments) else MISSING


def is_callable(value: AbstractValue) -> bool:
    return any(isinstance(ref, Closure | Global | Resolver) for ref in value.refs)


class Methods(Heap, ABC):
    """Calls a built-in method. The receiver's type is often unknown, so the method's name decides."""

    @abstractmethod
    def invoke(
        self, function: AbstractValue, arguments: Sequence[AbstractValue], this: AbstractValue = MISSING
    ) -> AbstractValue:
        """Calls whatever a value may be."""

    def method(
        self, owner: AbstractValue, name: str, arguments: Sequence[AbstractValue], thrown: AbstractValue = PLAIN
    ) -> AbstractValue:
        """`thrown` is what making the receiver may have thrown, for a promise's handler."""
        first = nth(arguments, 0)
        if name in ("call", "apply", "bind"):
            raise CannotFollow(f"it uses .{name} on a built-in method")
        if name in ("then", "catch", "finally"):
            was_deferred = self.is_deferred
            self.is_deferred = was_deferred or not self.is_awaited
            try:
                return self._promise_method(owner, name, arguments, thrown)
            finally:
                self.is_deferred = was_deferred
        if name == "forEach" and any(container.kind in ("map", "opaque") for container in self.containers(owner)):
            self.each(owner, lambda entry, _: self.invoke(first, [self.get(entry, "1"), self.get(entry, "0"), owner]))
            return PLAIN
        if name in ("map", "flatMap", "forEach"):
            mapped = self.map(owner, first)
            return self._flat(mapped) if name == "flatMap" else mapped
        if name in _SELECTIONS:
            return self._select(owner, name, first)
        if name in ("reduce", "reduceRight"):
            return self._reduce(owner, arguments)
        if name in _REORDERINGS:
            return self._reorder(owner, name, first)
        changed = self._mutation(owner, name, arguments)
        if changed is not None:
            return changed
        read = self._reading(owner, name, arguments)
        return self._text_method(owner, name, arguments) if read is None else read

    def map(self, owner: AbstractValue, function: AbstractValue) -> AbstractValue:
        results: list[AbstractValue] = []
        if self.each(owner, lambda element, index: results.append(self.invoke(function, [element, index, owner]))):
            return self.array(results)
        return self.collection(join(results), self.size(owner))

    def _promise_method(
        self, promise: AbstractValue, name: str, arguments: Sequence[AbstractValue], thrown: AbstractValue
    ) -> AbstractValue:
        if name == "finally":
            self.invoke(nth(arguments, 0), [])
            return promise
        on_error = nth(arguments, 1 if name == "then" else 0)
        result = promise
        if name == "then" and is_callable(nth(arguments, 0)):
            result = self.invoke(arguments[0], [promise])
        if is_callable(on_error):
            errors = rejections(self.flatten(promise)) | self.mix([thrown], Form.TEXT).labels
            handled = self.branch(errors, [lambda: self.invoke(on_error, [AbstractValue(errors)]), lambda: None])
            result = join([result, handled])
        return result

    def _select(self, owner: AbstractValue, name: str, test: AbstractValue) -> AbstractValue:
        verdicts = self.mix([self.get(self.map(owner, test), None)], Form.MEASURE).labels
        if name == "filter":
            return self.collection(self.element(owner), self.size(owner) | verdicts)
        if name in ("find", "findLast"):
            found = self.element(owner).picked_by(self.new_pick())
            return found._replace(labels=found.labels | reformed(verdicts, Form.CHOICE))
        return AbstractValue(self.size(owner) | verdicts)

    def _reduce(self, owner: AbstractValue, arguments: Sequence[AbstractValue]) -> AbstractValue:
        total = Slot(arguments[1] if len(arguments) > 1 else self.element(owner))

        def step(element: AbstractValue, index: AbstractValue) -> None:
            value = self.invoke(nth(arguments, 0), [total.value, element, index, owner])
            self.learn("reduce", self.flatten(value))
            self.write(total, value._replace(constant=None, prefix="", pick=0))

        self.each(owner, step)
        return total.value.with_labels(self.size(owner))

    def _reorder(self, owner: AbstractValue, name: str, compare: AbstractValue) -> AbstractValue:
        element = self.element(owner)
        order: Labels = {}
        if is_callable(compare):
            order = self.mix([self.invoke(compare, [element, element])], Form.CHOICE).labels
        if not name.startswith("to"):
            self.disorder(owner)
            if self.only_container(owner):
                return owner.with_labels(order)
        return self.collection(element, self.size(owner)).with_labels(order)

    def _flat(self, owner: AbstractValue) -> AbstractValue:
        element = self.element(owner)
        kept = [ref for ref in element.refs if not (isinstance(ref, Container) and ref.kind == "array")]
        arrays = AbstractValue(element.labels, tuple(ref for ref in element.refs if ref not in kept))
        return self.collection(
            join([AbstractValue(element.labels, tuple(kept)), self.element(arrays)]),
            self.size(owner) | self.size(arrays),
        )

    def _mutation(self, owner: AbstractValue, name: str, arguments: Sequence[AbstractValue]) -> AbstractValue | None:
        if name in ("push", "add", "unshift", "fill"):
            for argument in arguments:
                self.append(owner, argument, in_order=name == "push")
            return owner if name in ("add", "fill") else AbstractValue(self.size(owner))
        if name in ("set", "append"):
            self.put(owner, nth(arguments, 0), nth(arguments, 1))
            return owner
        if name in ("pop", "shift", "splice"):
            element = self.element(owner)
            self.disorder(owner)
            for argument in arguments[2:]:
                self.append(owner, argument, in_order=False)
            return (
                self.collection(element, self.size(owner)) if name == "splice" else element.picked_by(self.new_pick())
            )
        return None

    def index(self, owner: AbstractValue, key: AbstractValue) -> AbstractValue:
        """`owner[key]`"""
        value = self.get(owner, key.key)
        if key.key is None:
            value = value._replace(constant=None, prefix="").picked_by(key.pick or self.new_pick())
        labels = self.flatten(key)
        if isinstance(owner.constant, str):  # an alphabet
            return value.with_labels(reformed(labels, Form.CODE))
        codes = {label: trail for label, trail in labels.items() if label.form == Form.CODE}
        return value.with_labels(reformed(labels, Form.MEASURE) | codes)

    def _reading(self, owner: AbstractValue, name: str, arguments: Sequence[AbstractValue]) -> AbstractValue | None:
        first = nth(arguments, 0)
        if name == "get":
            return self.index(owner, first)
        if name == "at":
            from_end = not isinstance(first.constant, int) or first.constant < 0
            return self.index(owner, AbstractValue(first.labels) if from_end else first)
        if name == "has":
            is_map = any(container.kind == "map" for container in self.containers(owner))
            return self.mix([self.keys(owner) if is_map else owner, first], Form.MEASURE)
        if name in ("keys", "values", "entries"):
            return self.view(owner, name)
        if name == "next":
            return self.record(value=self.element(owner), done=AbstractValue(self.size(owner)))
        if name == "flat":
            return self._flat(self._flat(owner) if arguments else owner)
        if name == "slice":
            return self._slice(owner, arguments)
        if name == "concat" and owner.refs:
            return self._flat(self.array([owner, *arguments]))
        return None

    def view(self, owner: AbstractValue, name: str) -> AbstractValue:
        """Its keys, values or entries."""
        only = self.only_container(owner)
        if only and only.rest.value is MISSING and only.spread is MISSING and (only.kind != "array" or only.length):
            keys = [
                AbstractValue(constant=int(key) if only.kind == "array" and key.isdecimal() else key)
                for key in only.fields
            ]
            values = [slot.value.with_labels(owner.labels) for slot in only.fields.values()]
            if name == "entries":
                return self.array([self.array(pair) for pair in zip(keys, values, strict=True)])
            return self.array(keys if name == "keys" else values)
        key = self.keys(owner)
        value = self.get(owner, None)
        if name == "entries":
            return self.collection(self.array([key, value]), self.size(owner))
        is_set = any(container.kind == "array" for container in self.containers(owner))
        return self.collection(key if name == "keys" and not is_set else value, self.size(owner))

    def _slice(self, owner: AbstractValue, arguments: Sequence[AbstractValue]) -> AbstractValue:
        elements = self.exact_elements(owner)
        bounds = [argument.constant for argument in arguments if isinstance(argument.constant, int)]
        if elements is not None and len(bounds) == len(arguments):
            start, end, *_ = [*bounds, None, None]
            return self.array(elements[start:end])
        positions = self.mix(arguments, Form.MEASURE).labels
        if self.containers(owner):
            return self.collection(self.element(owner), self.size(owner) | positions)
        return AbstractValue(reformed(owner.labels, Form.PART) | positions, pick=owner.pick)

    def _text_method(self, owner: AbstractValue, name: str, arguments: Sequence[AbstractValue]) -> AbstractValue:
        if name in _KEEP_LETTERS and not arguments:
            return self.mix([owner], Form.WITHIN)
        if name in _TESTS:
            return self.mix([owner, *arguments], Form.MEASURE)
        if name in ("indexOf", "lastIndexOf"):
            form = Form.CODE if isinstance(owner.constant, str) else Form.MEASURE  # a place in an alphabet
            return join([self.mix([owner], Form.MEASURE), self.mix(arguments, form)])
        if name in ("charCodeAt", "codePointAt", "encode", "decode", "toString"):
            return self.mix([owner, *arguments], Form.CODE)
        if name == "join":
            return self.mix([owner, *arguments], Form.WITHIN)
        if name in _TAKE_POSITIONS:
            form = Form.CODE if name == "split" and nth(arguments, 0).constant == "" else Form.TEXT
            text = join([self.mix([owner], form), self.mix(arguments, Form.MEASURE)])
            return self.collection(text, text.labels) if name == "split" else text
        if name in ("replace", "replaceAll"):
            return self._replace(owner, nth(arguments, 0), nth(arguments, 1))
        return self.unknown_call([owner, *arguments], receiver=owner)

    def _replace(self, owner: AbstractValue, pattern: AbstractValue, replacement: AbstractValue) -> AbstractValue:
        text = self.mix([owner], Form.TEXT)
        if is_callable(replacement):
            replacement = self._repeated(replacement, text)
        return join([text, self.mix([pattern], Form.MEASURE), self.mix([replacement], Form.TEXT)])

    def _repeated(self, function: AbstractValue, given: AbstractValue) -> AbstractValue:
        """What a callback returns, which is called any number of times."""
        results: list[AbstractValue] = []
        self.repeat(lambda: results.append(self.invoke(function, [given] * 6)))
        return join(results)

    def unknown_call(self, values: Sequence[AbstractValue], receiver: AbstractValue = PLAIN) -> AbstractValue:
        """Anything may come out that went in, and an opaque receiver keeps it."""
        mixed = self.mix(values, Form.TEXT)
        results = [self._repeated(value, mixed) for value in values if value is not receiver and is_callable(value)]
        for container in self.containers(receiver):
            if container.kind == "opaque":
                self.add(container.rest, mixed)
        return self.mix([mixed, *results], Form.TEXT)
