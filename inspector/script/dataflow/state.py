"""The state of an abstract run: what has been written, on which path through the script, and under which conditions."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count

from inspector.script.dataflow.labels import Form, Labels, shape_of
from inspector.script.dataflow.values import PLAIN, AbstractValue, Slot, join

MOST_STEPS = 60_000
_MOST_PASSES = 6


class CannotFollow(Exception):
    """The script does something that the analysis does not model. The message says what."""


class Jump(Exception):
    """This path has left by `return`, `break`, `continue` or `throw`, and its target has its state."""


@dataclass(eq=False, slots=True)
class JoinPoint:
    """A part of the script where paths part and meet again."""

    targets: tuple[str, ...]  # the jumps that end here
    conditions: Labels  # at its start
    before: dict[Slot, AbstractValue] = field(default_factory=dict)  # of the slots that it has written
    outcomes: list[dict[Slot, AbstractValue]] = field(default_factory=list)
    values: list[AbstractValue] = field(default_factory=list)  # returned or thrown
    escapes: Labels = field(default_factory=dict)  # the conditions of jumps that left it for an outer frame
    has_escapes: bool = False


class AbstractState:
    """Runs every path of a script, and joins what they wrote where they meet."""

    def __init__(self) -> None:
        self.conditions: Labels = {}  # what decides whether the present statement runs
        self.region = object()
        self.context: tuple[int, ...] = ()  # the function calls and unrolled iterations that led here
        self.loop_depth = 0
        self.doubt: str | None = None  # why there may be flows besides those that are found
        self.is_awaited = False  # the expression that is being evaluated
        self.is_deferred = False  # the function that is being run may really go on after its caller has
        self.read_deferred: set[Slot] = set()
        self._frames: list[JoinPoint] = []
        self._steps = 0
        self._picks = count(1)
        self._facts: set[object] = set()  # a loop is run again for as long as this grows

    def spend(self, steps: int = 1) -> None:
        self._steps += steps
        if self._steps > MOST_STEPS:
            raise CannotFollow("it is too long or too intricate")

    def new_pick(self) -> int:
        return next(self._picks)

    def learn(self, place: object, labels: Labels) -> None:
        if self.loop_depth:
            self._facts.add((self.context, place, frozenset((label.origin, label.form) for label in labels)))

    def write(self, slot: Slot, value: AbstractValue) -> None:
        self.spend(1 + (len(self._frames) + len(value.labels) + len(value.refs)) // 4)
        if slot in self.read_deferred and not self.is_deferred and (value.labels or value.refs):
            self.doubt = "it changes a value that a function may read later"
        if slot.value.labels or slot.value.refs:
            self.may_throw({})  # before this statement, and then the old value stays
        for frame in self._frames:
            frame.before.setdefault(slot, slot.value)
        slot.value = value

    def add(self, slot: Slot, value: AbstractValue) -> None:
        self.write(slot, join([slot.value, value]))

    def conditions_since(self, earlier: Labels) -> Labels:
        return {label: trail for label, trail in self.conditions.items() if label not in earlier}

    def assume(self, labels: Labels) -> None:
        """Adds to the conditions. A call's newer result takes the place of an older one."""
        if labels:
            self.spend(len(self.conditions) // 4)
            visits = {(label.origin, label.visit) for label in labels}
            origins = {label.origin for label in labels}
            kept = {
                label: trail
                for label, trail in self.conditions.items()
                if label.origin not in origins or (label.origin, label.visit) in visits
            }
            self.conditions = shape_of(labels, Form.CHOICE) | kept

    def keep_outcome(self, frame: JoinPoint) -> None:
        self.spend(len(frame.before) // 8)
        frame.outcomes.append({slot: slot.value for slot in frame.before})

    def rewind(self, frame: JoinPoint) -> None:
        self.spend(len(frame.before) // 8)
        for slot, value in frame.before.items():
            slot.value = value
        self.conditions = frame.conditions

    @contextmanager
    def frame(self, *targets: str, falls_through: bool = True) -> Iterator[JoinPoint]:
        """At its end the state is the join of its outcomes. With none, the jump goes on outwards."""
        frame = JoinPoint(targets, self.conditions)
        region = self.region
        context = self.context
        self._frames.append(frame)
        try:
            yield frame
            if falls_through:
                self.keep_outcome(frame)
        except Jump:
            pass
        finally:
            self._frames.pop()
            self.context = context
        if not frame.outcomes:
            raise Jump
        self.spend(len(frame.before) * len(frame.outcomes) // 4)
        for slot, before in frame.before.items():
            slot.value = join(outcome.get(slot, before) for outcome in frame.outcomes)
        self.conditions = frame.conditions
        self.assume(frame.escapes)
        self.region = object() if frame.has_escapes else region

    def jump(self, target: str, value: AbstractValue = PLAIN) -> Jump:
        for frame in reversed(self._frames):
            if target in frame.targets:
                self.keep_outcome(frame)
                frame.values.append(value.with_labels(self.conditions_since(frame.conditions)))
                break
            frame.escapes = self.conditions_since(frame.conditions) | frame.escapes
            frame.has_escapes = True
        return Jump()

    def may_throw(self, error: Labels) -> None:
        """The nearest handler may start from the present state, with that error."""
        for frame in reversed(self._frames):
            if "catch" in frame.targets:
                self.keep_outcome(frame)
                frame.values.append(AbstractValue(error))
                return

    def attempt(self, action: Callable[[], AbstractValue | None]) -> tuple[AbstractValue, AbstractValue]:
        """Its value, and what it may have thrown."""
        value = None
        with self.frame("throw", "catch") as frame:
            self.keep_outcome(frame)
            value = action()
        return value or PLAIN, join(frame.values)

    def branch(self, condition: Labels, arms: Sequence[Callable[[], AbstractValue | None]]) -> AbstractValue:
        """Runs each arm from the same state."""
        values = []
        with self.frame(falls_through=False) as frame:
            for arm in arms:
                self.rewind(frame)
                self.region = object()
                self.assume(condition)
                try:
                    values.append(arm() or PLAIN)
                except Jump:
                    continue
                self.keep_outcome(frame)
        return join(values).with_labels(shape_of(condition, Form.CHOICE))

    def repeat(self, one_pass: Callable[[], object], targets: Sequence[str] = (), ends: bool = True) -> None:
        """Runs a loop until a pass shows nothing new. `ends` says that it can end without a jump."""
        self.loop_depth += 1
        try:
            with self.frame(*targets, falls_through=ends) as frame:
                for number in range(_MOST_PASSES):
                    known = len(self._facts)
                    self.region = object()
                    # The last pass stands for all but the first, so that a variable keeps only a call's latest result.
                    frame.outcomes = [{}] if ends or number else []
                    one_pass()
                    if number and len(self._facts) == known:
                        return
                raise CannotFollow("a loop passes values on through too many steps")
        finally:
            self.loop_depth -= 1
