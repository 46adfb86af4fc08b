"""What all the solutions for a cell agree on. Nothing else counts as recovered."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

from inspector.debugger.recovery.markers import ERROR, Field
from inspector.debugger.recovery.probes import ChoiceTopic, Guess, Setting
from inspector.debugger.recovery.search import Solution
from inspector.debugger.recovery.template import INVALID
from inspector.timeline.values import Outcome


class Certainty(IntEnum):
    """What one solution says of a value."""

    POSSIBLE = 0  # the output can be divided in other ways too
    PART = 1  # of the true text
    TRIED = 2  # a text that was tried by itself, and may stand for others like it
    EXACT = 3


class Reading(NamedTuple):
    """A field's value in one solution."""

    value: Any
    certainty: Certainty


@dataclass(slots=True)
class Settled:
    """What is known of one call. Its fields are named as a `Guess` has them."""

    outcome: Outcome = Outcome.UNKNOWN
    values: dict[str, Any] = field(default_factory=dict)  # recovered
    fragments: dict[str, str] = field(default_factory=dict)
    unknown: tuple[str, ...] = ("",)


def readings_of(solution: Solution) -> dict[Field, Reading] | None:
    """None if the solution contradicts itself, as when a field was printed twice and the two texts differ."""
    readings: dict[Field, Reading] = {}
    for hole, value, is_settled in solution.fillings:
        if value is INVALID:
            continue
        assert isinstance(hole.key, Field)
        certainty = Certainty.EXACT if hole.is_whole else Certainty.PART
        reading = Reading(value, certainty if is_settled else Certainty.POSSIBLE)
        other = readings.get(hole.key)
        if other and other.certainty == reading.certainty == Certainty.EXACT and other.value != value:
            return None
        if not other or reading.certainty > other.certainty:
            readings[hole.key] = reading
    for sequence, guess in solution.run.probes.calls.items():
        for name in guess.constants:
            was_tried = name == "truncated" and (sequence, name) in solution.run.probes.met
            if name == "exit_code" or was_tried:
                readings[Field(sequence, name)] = Reading(guess.fields[name], Certainty.EXACT)
            elif name in ("output", ""):
                readings[Field(sequence, name)] = Reading(guess.fields[name], Certainty.TRIED)
    return readings


def agree(setting: Setting, solutions: list[Solution], readings: list[dict[Field, Reading]]) -> dict[int, Settled]:
    """By number, the calls that every solution makes. Once they differ in a call, they share no later one."""
    settled: dict[int, Settled] = {}
    for sequence in sorted({number for solution in solutions for number in solution.run.probes.calls}):
        guesses = [solution.run.probes.calls.get(sequence) for solution in solutions]
        made = [guess for guess in guesses if guess]
        if len(made) < len(guesses) or len({_identity(setting, guess) for guess in made}) > 1:
            break
        settled[sequence] = _settle(setting, sequence, made, solutions, readings)
    return settled


def _identity(setting: Setting, guess: Guess) -> object:
    """When calls can end in any order, one place in the script makes its calls in any order too."""
    return guess.started.tool, guess.started.site, setting.tries_orders and guess.started.arguments


def _settle(
    setting: Setting,
    sequence: int,
    guesses: list[Guess],
    solutions: list[Solution],
    readings: list[dict[Field, Reading]],
) -> Settled:
    first = guesses[0]
    if first.outcome == Outcome.UNKNOWN or any(guess.outcome != first.outcome for guess in guesses):
        return Settled()
    if setting.traits.is_opaque and setting.traits.catches and not first.on_record:
        return Settled()
    settled = Settled(first.outcome)
    for name in first.fields.keys() - first.on_record.keys():
        _settle_field(setting, settled, name, [reading.get(Field(sequence, name)) for reading in readings])
    if setting.traits.is_opaque and len(solutions[0].run.probes.calls) > 1:
        settled.fragments = {}  # they may be another call's
    if not first.is_shell or ERROR in first.fields:
        settled.unknown = ("",) if first.fields.keys() - settled.values.keys() else ()
        return settled
    known = {*settled.values, *first.on_record}
    was_asked = all((sequence, ChoiceTopic.IS_RUNNING) in solution.run.probes.met for solution in solutions)
    if first.on_record or (was_asked and not setting.traits.is_opaque):
        known |= {name for name in first.shell_fields if all(name not in guess.fields for guess in guesses)}
    settled.unknown = tuple(name for name in first.shell_fields if name not in known)
    return settled


def _settle_field(setting: Setting, settled: Settled, name: str, found: list[Reading | None]) -> None:
    readings = [reading for reading in found if reading and reading.certainty != Certainty.POSSIBLE]
    if len(readings) < len(found) or any(reading.value != readings[0].value for reading in readings):
        return
    value = readings[0].value
    certainties = {reading.certainty for reading in readings}
    is_exact = Certainty.EXACT in certainties and Certainty.PART not in certainties
    if setting.traits.transforms and name != "chunk_id" and not isinstance(value, int | float):
        is_exact = False
    if is_exact and not setting.traits.is_opaque:
        settled.values[name] = value
    elif isinstance(value, str) and name != "chunk_id":
        settled.fragments[name] = value
