"""Finds every way in which a cell's calls can have gone, given what it printed.

Each run starts from the beginning with some choices fixed. The other options of a choice are tried only if all that
was printed before it fits, so calls whose results are printed one by one cost a few runs each.
"""

from collections import deque
from collections.abc import Awaitable, Callable
from typing import NamedTuple, TypeAlias

from inspector.debugger.playback import Played
from inspector.debugger.recovery.output_matching import RecordedOutput, Undecidable, outputs_of
from inspector.debugger.recovery.probes import Choices, ProbeRun, Setting
from inspector.debugger.recovery.template import Filling
from inspector.timeline.events import StoreWritten

_RUNS = 260
_RUNS_FOR_EACH_CALL = 8
_SILENT_CALLS = 16


class FinishedProbeRun(NamedTuple):
    """A probe run that has ended."""

    probes: ProbeRun
    played: Played


class Solution(NamedTuple):
    """A run whose output fits the recording, and what the recording has in its holes."""

    run: FinishedProbeRun
    fillings: list[Filling]


Runner: TypeAlias = Callable[[Callable[[], ProbeRun]], Awaitable[FinishedProbeRun]]
"""Runs the cell under a new policy."""


async def find_solutions(
    runner: Runner, setting: Setting, recorded: RecordedOutput, first: FinishedProbeRun
) -> list[Solution]:
    """`first` is the run with no choices made. Raises `Undecidable` rather than give only some of them."""
    if not await _depends_on_order(runner, setting, first):
        solutions = await _search(runner, setting, recorded, first)
        others = {id(one.run): one.run for one in solutions if one.run is not first}
        if not any([await _depends_on_order(runner, setting, run) for run in others.values()]):
            return solutions
    setting.tries_orders = True
    return await _search(runner, setting, recorded, await _run(runner, setting, {}))


async def _search(runner: Runner, setting: Setting, recorded: RecordedOutput, run: FinishedProbeRun) -> list[Solution]:
    solutions: list[Solution] = []
    pending: deque[Choices] = deque()  # breadth first, so that a search that is too large shows it early
    # A loop that polls and prints nothing can have gone round any number of times.
    most_calls = len(run.probes.calls) + len(recorded.texts) + _SILENT_CALLS
    for runs_left in reversed(range(_RUNS + _RUNS_FOR_EACH_CALL * len(run.probes.calls))):
        was_stopped = run.played.timed_out or (run.played.ending and run.played.ending.fault)
        if was_stopped or run.probes.is_useless or len(run.probes.calls) > most_calls:
            raise Undecidable
        found = recorded.match(run.played, setting.markers)
        solutions += [Solution(run, reading) for reading in found.readings]
        pending += _alternatives(run.probes, found.outputs)
        if not pending:
            return solutions
        if len(pending) > runs_left:
            break
        run = await _run(runner, setting, pending.popleft())
    raise Undecidable


def _alternatives(probes: ProbeRun, fitting_outputs: int) -> list[Choices]:
    """The choices that differ from this run's in one of those that it met, and agree in all that it met before."""
    probes.finish()
    alternatives: list[Choices] = []
    fixed = dict(probes.choices)
    for question, choice in sorted(probes.met.items(), key=lambda met: met[1].outputs_before):
        if choice.outputs_before > fitting_outputs:
            break
        if question not in fixed:
            alternatives += [fixed | {question: option} for option in choice.options[1:]]
            fixed[question] = choice.options[0]
    return alternatives


async def _run(runner: Runner, setting: Setting, choices: Choices) -> FinishedProbeRun:
    return await runner(lambda: ProbeRun(setting, choices))


async def _depends_on_order(runner: Runner, setting: Setting, run: FinishedProbeRun) -> bool:
    """A rollout does not say in which order calls ended. Most scripts print the same in any."""
    if not (setting.traits.is_concurrent and run.probes.had_a_race):
        return False
    reverse = await runner(lambda: ProbeRun(setting, run.probes.choices, in_reverse=True))
    return _visible(reverse) != _visible(run)


def _visible(run: FinishedProbeRun) -> object:
    calls = [(guess.started.site, guess.started.arguments) for guess in run.probes.calls.values()]
    writes = {event.name: event.value for event, _ in run.played.events if isinstance(event, StoreWritten)}
    return outputs_of(run.played), calls, writes, run.played.ending
