"""Abstract values: all that a JavaScript value may be, as far as data flow cares."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from tree_sitter import Node

from inspector.script.dataflow.labels import Labels, picked

Constant: TypeAlias = str | int | None


class AbstractValue(NamedTuple):
    labels: Labels = {}  # noqa: RUF012
    refs: tuple["Reference", ...] = ()
    constant: Constant = None  # where the script's text settles it
    prefix: str = ""  # how a text that is no constant begins
    pick: int = 0  # the pass of a loop that took it from a collection

    def with_labels(self, labels: Labels) -> "AbstractValue":
        return self.relabelled(labels | self.labels) if labels else self

    def relabelled(self, labels: Labels) -> "AbstractValue":
        return AbstractValue(labels, *self[1:])

    def picked_by(self, pick: int) -> "AbstractValue":
        return self._replace(labels=picked(self.labels, pick), pick=pick) if pick else self

    @property
    def key(self) -> str | None:
        return None if self.constant is None else str(self.constant)


PLAIN = AbstractValue()
"""Computed from no result."""

MISSING = AbstractValue()
"""An argument that was left out, or a property that was never set. Told by its identity."""


@dataclass(eq=False, slots=True)
class Slot:
    """A variable, a property, or a key of the store."""

    value: AbstractValue = MISSING
    conditions: Labels = field(default_factory=dict)  # under which it was declared


@dataclass(eq=False, slots=True)
class Container:
    """An object, array, Map or Set. An opaque one, such as a URL, mixes all that is put in."""

    kind: Literal["object", "array", "map", "opaque"]
    region: object  # the stretch of code that made it, in which every statement runs once
    conditions: Labels
    length: int | None = None  # of an array whose elements are all in `fields`
    fields: dict[str, Slot] = field(default_factory=dict)
    rest: Slot = field(default_factory=Slot)  # what is under keys that are not known
    keys: Slot = field(default_factory=Slot)  # those keys
    spread: AbstractValue = MISSING  # results whose properties were copied into it
    size: Slot = field(default_factory=Slot)  # what decided how many elements it has


@dataclass(eq=False, slots=True)
class VariableScope:
    parent: "VariableScope | None"
    is_function: bool = False
    names: dict[str, Slot] = field(default_factory=dict)

    def find(self, name: str) -> Slot | None:
        scope: VariableScope | None = self
        while scope and name not in scope.names:
            scope = scope.parent
        return scope.names[name] if scope else None


@dataclass(eq=False, slots=True)
class Closure:
    node: Node
    scope: VariableScope


class Global(NamedTuple):
    """Something that the script did not define, such as `JSON.parse` or `tools.exec_command`."""

    name: str


@dataclass(eq=False, slots=True)
class Resolver:
    """The `resolve` or `reject` of a new promise."""

    values: list[AbstractValue] = field(default_factory=list)
    is_late: bool = False  # the promise's value has been taken


Reference: TypeAlias = Container | Closure | Global | Resolver


def join(values: Iterable[AbstractValue]) -> AbstractValue:
    """A value that may be any of these."""
    given = list(values)
    present = [value for value in given if value is not MISSING]
    if not present:
        return MISSING
    first = present[0]
    if all(value is first for value in given):
        return first
    labels: Labels = {}
    refs: dict[Reference, None] = {}
    for value in reversed(present):
        labels.update(value.labels)
        refs.update(dict.fromkeys(value.refs))
    is_constant = all(value.constant == first.constant for value in given)
    same_pick = all(value.pick == first.pick for value in present)
    return AbstractValue(labels, tuple(refs), first.constant if is_constant else None, pick=first.pick * same_pick)
