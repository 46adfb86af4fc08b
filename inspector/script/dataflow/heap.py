"""Objects and arrays in an abstract run."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal

from inspector.script.dataflow.labels import (
    ANY,
    Form,
    Labels,
    Origin,
    OriginLabel,
    Path,
    picked,
    reformed,
    shape_of,
    stepped,
)
from inspector.script.dataflow.state import AbstractState
from inspector.script.dataflow.values import MISSING, PLAIN, AbstractValue, Container, Global, Slot, join

MOST_UNROLLED = 24
_DEEPEST = 6


def _address(label: OriginLabel) -> tuple[Origin, Path]:
    return label.origin, tuple(ANY if step.isdecimal() else step for step in label.path)


class Heap(AbstractState):
    """Reads and writes properties and elements."""

    def __init__(self) -> None:
        super().__init__()
        self._additions: dict[tuple[Origin, Path], Container] = {}  # what the script wrote into a result

    def container(self, kind: Literal["object", "array", "map", "opaque"]) -> Container:
        return Container(kind, self.region, self.conditions)

    def array(self, elements: Sequence[AbstractValue]) -> AbstractValue:
        made = self.container("array")
        made.fields = {str(place): Slot(element) for place, element in enumerate(elements)}
        made.length = len(elements)
        return AbstractValue(refs=(made,))

    def collection(self, element: AbstractValue, size: Labels) -> AbstractValue:
        """An array of unknown length."""
        made = self.container("array")
        made.rest.value = element._replace(pick=0, constant=None, prefix="")
        made.size.value = AbstractValue(size)
        return AbstractValue(refs=(made,))

    def record(self, **fields: AbstractValue) -> AbstractValue:
        made = self.container("object")
        made.fields = {name: Slot(value) for name, value in fields.items()}
        return AbstractValue(refs=(made,))

    def containers(self, value: AbstractValue, to_write: bool = False) -> list[Container]:
        if not (value.refs or to_write or self._additions):
            return []
        found = [ref for ref in value.refs if isinstance(ref, Container)]
        self.spend((len(found) + len(value.labels)) // 2)
        if (to_write or self._additions) and not any(container.kind == "opaque" for container in found):
            for address in dict.fromkeys(_address(label) for label in value.labels if label.form < Form.MEASURE):
                if to_write and address not in self._additions:
                    self._additions[address] = self.container("object")
                if address in self._additions:
                    found.append(self._additions[address])
        return found

    def only_container(self, value: AbstractValue) -> Container | None:
        if len(value.refs) != 1 or any(label.form != Form.CHOICE for label in value.labels):
            return None
        return value.refs[0] if isinstance(value.refs[0], Container) else None

    def exact_elements(self, value: AbstractValue) -> list[AbstractValue] | None:
        """The elements of a short array that the script's text settles."""
        array = self.only_container(value) if value.refs else None
        if not array or array.length is None or array.length > MOST_UNROLLED or array.rest.value is not MISSING:
            return None
        return [array.fields[str(place)].value.with_labels(value.labels) for place in range(array.length)]

    def get(self, owner: AbstractValue, key: str | None) -> AbstractValue:
        """A property. Without a key, any of them."""
        if not owner.refs and not self._additions:  # the commonest case: a part of a result
            self.spend(len(owner.labels) // 2)
            return AbstractValue(stepped(owner.labels, key or ANY)).picked_by(owner.pick) if owner.labels else MISSING
        if len(owner.refs) == 1 and isinstance(owner.refs[0], Global) and not owner.labels:
            return AbstractValue(refs=(Global(f"{owner.refs[0].name}.{key or ''}"),))
        found = [AbstractValue(stepped(owner.labels, ANY if key is None else key))] if owner.labels else []
        found += [
            AbstractValue(refs=(Global(f"{ref.name}.{key or ''}"),)) for ref in owner.refs if isinstance(ref, Global)
        ]
        for container in self.containers(owner):
            if container.kind == "opaque":
                found.append(AbstractValue(container.rest.value.labels, (container,)))
                continue
            shifts = container.kind == "array" and container.length is None and (key or "").isdecimal()
            if key is None or shifts:
                self.spend(len(container.fields) // 4)
                found += [slot.value for slot in container.fields.values()]
            elif key in container.fields:
                found.append(container.fields[key].value)
            if shifts and container.size.value.labels:  # what was left out decides which element is at an index
                found.append(AbstractValue(reformed(container.size.value.labels, Form.CHOICE)))
            if container.spread is not MISSING and key not in container.fields:
                found.append(AbstractValue(stepped(container.spread.labels, key or ANY)))
            if container.rest.value is not MISSING:
                found.append(container.rest.value)
        return join(found).picked_by(owner.pick) if found else MISSING

    def note_read(self, slot: Slot) -> None:
        """Keeps what a deferred function can see through a variable."""
        self.read_deferred.add(slot)
        for container in self.containers(slot.value):
            self.spend(len(container.fields) // 4)
            self.read_deferred |= {container.rest, *container.fields.values()}

    def put(self, owner: AbstractValue, key: AbstractValue, value: AbstractValue) -> None:
        only = self.only_container(owner)
        name = key.key
        for container in self.containers(owner, to_write=True):
            written = value.with_labels(self.conditions_since(container.conditions))
            if name is None or container.kind == "opaque":
                self.add(container.rest, written._replace(pick=0))
                self.add(container.keys, AbstractValue(self.flatten(key)))
                self._resize(container)
                continue
            if container.kind == "array" and name not in container.fields:
                container.length = None
            slot = container.fields.setdefault(name, Slot())
            if container.rest in self.read_deferred:
                self.read_deferred.add(slot)
            self.write(slot, written if container is only else join([slot.value, written]))

    def append(self, owner: AbstractValue, value: AbstractValue, in_order: bool = True) -> None:
        only = self.only_container(owner)
        for container in self.containers(owner, to_write=True):
            is_settled = container.region is self.region and container.rest not in self.read_deferred
            if in_order and container is only and container.length is not None and is_settled:
                container.fields[str(container.length)] = Slot(value)
                container.length += 1
            else:
                container.length = None
                self.add(container.rest, value._replace(pick=0))
                self._resize(container)

    def _resize(self, container: Container) -> None:
        self.add(container.size, AbstractValue(self.conditions_since(container.conditions)))

    def disorder(self, owner: AbstractValue) -> None:
        if any(isinstance(label.origin, str) and label.form == Form.SAME for label in owner.labels):
            self.doubt = "it moves the elements of a stored array"
        for container in self.containers(owner):
            container.length = None

    def size(self, value: AbstractValue) -> Labels:
        """What decides how many elements it has."""
        labels = shape_of(value.labels, Form.MEASURE)
        for container in self.containers(value):
            decided = container.size.value.labels | container.spread.labels
            labels |= {label._replace(form=Form.MEASURE): trail for label, trail in decided.items()}
        return reformed(picked(labels, value.pick) if value.pick else labels, Form.MEASURE)

    def keys(self, value: AbstractValue) -> AbstractValue:
        labels = reformed(value.labels, Form.TEXT)
        for container in self.containers(value):
            labels |= container.keys.value.labels | reformed(container.spread.labels, Form.TEXT)
        return AbstractValue(labels)

    def element(self, value: AbstractValue) -> AbstractValue:
        """Any of the values that iterating gives."""
        element = self.get(value, None)
        if any(container.kind in ("map", "opaque") for container in self.containers(value)):
            return self.array([self.keys(value), element])
        return PLAIN if element is MISSING else element._replace(constant=None, prefix="")

    def each(
        self, value: AbstractValue, visit: Callable[[AbstractValue, AbstractValue], object], targets: Sequence[str] = ()
    ) -> bool:
        """Visits each element with its index. Says whether they were visited one by one."""
        elements = self.exact_elements(value)
        if elements is not None:
            with self.frame(*targets):
                context = self.context
                for place, element in enumerate(elements):
                    self.context = (*context, place)
                    visit(element, AbstractValue(constant=place))
            afterwards = self.exact_elements(value)
            if afterwards is not None and len(afterwards) <= len(elements):  # else it is a queue that grew
                return True

        def one_pass() -> None:
            pick = self.new_pick()
            self.assume(self.size(value))
            visit(self.element(value).picked_by(pick), AbstractValue(pick=pick))

        self.repeat(one_pass, targets)
        return False

    def flatten(self, value: AbstractValue) -> Labels:
        """The labels of a value and of all that is in it."""
        if not value.refs and not self._additions:
            return value.labels
        labels: Labels = {}
        for _, some in self.located(value):
            labels |= some
        return picked(labels, value.pick) if value.pick else labels

    def mix(self, values: Iterable[AbstractValue], form: Form) -> AbstractValue:
        """A primitive that is computed from some values."""
        labels: Labels = {}
        for value in values:
            labels |= self.flatten(value)
        if not labels:
            return PLAIN
        self.spend(len(labels) // 2)
        return AbstractValue(reformed(labels, form))

    def located(self, value: AbstractValue) -> Iterator[tuple[Path, Labels]]:
        """The labels in a value, by where they are in it."""
        seen: set[tuple[Container, Path]] = set()
        waiting: list[tuple[Path, AbstractValue]] = [((), value)]
        while waiting:
            place, part = waiting.pop()
            if part.labels:
                yield place, part.labels
            if not (part.refs or self._additions):
                continue
            inside = [(place, container) for container in part.refs if isinstance(container, Container)]
            for where, container in [*inside, *self._added_to(place, part.labels)]:
                if (container, where[:1]) in seen:
                    continue
                seen.add((container, where[:1]))
                self.spend(1 + len(container.fields) // 2)
                waiting += self._contents(where, container)

    def _added_to(self, place: Path, labels: Labels) -> Iterator[tuple[Path, Container]]:
        self.spend(len(labels) * len(self._additions) // 4)
        for label in labels if self._additions else ():
            origin, path = _address(label)
            for (other, where), container in self._additions.items():
                if other == origin and where[: len(path)] == path and label.form < Form.MEASURE:
                    yield (*place, *where[len(path) :]), container

    def _contents(self, place: Path, container: Container) -> Iterator[tuple[Path, AbstractValue]]:
        if container.kind == "opaque":
            yield place, AbstractValue(reformed(container.keys.value.labels, Form.TEXT))
            yield place, container.rest.value._replace(labels=reformed(container.rest.value.labels, Form.TEXT))
            return
        shifts = container.kind == "array" and container.length is None
        for name, slot in container.fields.items():
            yield (*place, ANY if shifts else name)[:_DEEPEST], slot.value
        if container.rest.value is not MISSING:
            yield (*place, ANY)[:_DEEPEST], container.rest.value
            yield place, AbstractValue(reformed(container.keys.value.labels, Form.TEXT))
        if container.size.value.labels:
            yield place, AbstractValue(reformed(container.size.value.labels, Form.CHOICE))
        if container.spread is not MISSING:
            yield place, container.spread

    def copy(self, value: AbstractValue, depth: int = 0) -> AbstractValue:
        """A deep copy, as the store and `structuredClone` make."""
        if depth > _DEEPEST:
            return self.mix([value], Form.TEXT)
        if not value.refs:
            return value
        copies = []
        for original in (ref for ref in value.refs if isinstance(ref, Container)):
            self.spend(1 + len(original.fields))
            made = self.container(original.kind)
            made.length = original.length
            made.spread = original.spread
            made.fields = {name: Slot(self.copy(slot.value, depth + 1)) for name, slot in original.fields.items()}
            made.rest.value = self.copy(original.rest.value, depth + 1)
            made.keys.value = original.keys.value
            made.size.value = original.size.value
            copies.append(made)
        return value._replace(refs=tuple(copies)) if copies else value
