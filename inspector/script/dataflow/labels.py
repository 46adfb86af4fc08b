"""Labels: what a value was computed from, and how much of that is left in it."""

from collections import defaultdict
from enum import IntEnum, StrEnum
from typing import NamedTuple, TypeAlias

# Steps of a path that are no property.
ANY = "\0*"  # some element or property
PARSED = "\0parsed"  # JSON.parse
ERROR = "\0error"  # the call's rejection
SHAPE = "\0shape"  # whether a stored value is there and how long it is, whatever is in it

_LONGEST_PATH = 12
_LONGEST_TRAIL = 24

Path: TypeAlias = tuple[str, ...]
Span: TypeAlias = tuple[int, int]
Origin: TypeAlias = int | str | None
"""The number of a call, a key that an earlier cell stored, or nothing for a key that is computed."""


class Form(IntEnum):
    """How a value relates to its origin. Computing with a value can only move it down this list."""

    SAME = 0
    WITHIN = 1  # a text that holds all its letters
    PART = 2  # a slice of it
    TEXT = 3  # any other text made of it
    NUMBER = 4  # a number read from it
    CODE = 5  # its characters as numbers, or text made of those
    MEASURE = 6  # a length, a position, a comparison, or a literal looked up by it
    CHOICE = 7  # it only decided a branch

    @property
    def is_text(self) -> bool:
        return self <= Form.TEXT or self == Form.CODE

    def then(self, other: "Form") -> "Form":
        if self is Form.PART and other is Form.WITHIN:
            return Form.TEXT
        return max(self, other)


class Count(StrEnum):
    """Which results are meant, of a call that is made many times."""

    LATEST = "latest"
    ONE = "one"  # an element of their collection
    ALL = "all"


class OriginLabel(NamedTuple):
    origin: Origin
    visit: int  # which pass of a loop made the call; negative for the pass that picked one of many results
    path: Path
    form: Form


Labels: TypeAlias = dict[OriginLabel, tuple[Span, ...]]
"""Each with the places in the script that it has passed. Never changed once it is made."""


def reformed(labels: Labels, form: Form) -> Labels:
    return {OriginLabel(*label[:3], label.form.then(form)): trail for label, trail in labels.items()}


def shape_of(labels: Labels, form: Form) -> Labels:
    """The labels of a value's length or truth."""
    found = {}
    for (origin, visit, path, before), trail in labels.items():
        is_stored = before == Form.SAME and isinstance(origin, str)
        found[OriginLabel(origin, visit, (*path, SHAPE) if is_stored else path, before.then(form))] = trail
    return found


def stepped(labels: Labels, step: str) -> Labels:
    """The labels of a property or an element."""
    found = {}
    for (origin, visit, path, form), trail in labels.items():
        if form == Form.SAME and len(path) < _LONGEST_PATH:
            label = OriginLabel(origin, visit, (*path, step), form)
        elif form == Form.PART and (step == ANY or step.isdecimal()):
            label = OriginLabel(origin, visit, (*path, ANY), Form.SAME)
        else:
            label = OriginLabel(origin, visit, path, form.then(Form.TEXT))
        found[label] = trail
    return found


def passing(labels: Labels, place: Span) -> Labels:
    return {label: (*trail[:_LONGEST_TRAIL], place) for label, trail in labels.items()}


def rejections(labels: Labels) -> Labels:
    """The errors of the calls that these come from."""
    calls = (pair for pair in labels.items() if isinstance(pair[0].origin, int) and pair[0].form != Form.CHOICE)
    return {label._replace(path=(ERROR,), form=Form.TEXT): trail for label, trail in calls}


def _visits(labels: Labels) -> dict[tuple[Origin, bool], set[int]]:
    visits = defaultdict(set)
    for label in labels:
        visits[label.origin, label.form == Form.CHOICE].add(label.visit)
    return visits


def picked(labels: Labels, pick: int) -> Labels:
    """The labels of one element of a collection, which has at most one of a call's many results."""
    if len(labels) < 2:
        return labels
    visits = _visits(labels)
    return {
        label._replace(visit=-pick) if len(visits[label.origin, label.form == Form.CHOICE]) > 1 else label: trail
        for label, trail in labels.items()
    }


def counts(labels: Labels) -> dict[OriginLabel, Count]:
    """A value that holds results of two passes of a loop collects them all."""
    visits = _visits(labels)
    found = {}
    for label in labels:
        if len(visits[label.origin, label.form == Form.CHOICE]) > 1:
            found[label] = Count.ALL
        else:
            found[label] = Count.ONE if label.visit < 0 else Count.LATEST
    return found
