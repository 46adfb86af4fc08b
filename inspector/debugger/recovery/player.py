"""Replays a rollout's cell on results that are recovered from its output.

The last run is on the recovered values, and on stand-ins for the fields that stay unknown. It must repeat the
recording. Its events are then cleared of the stand-ins and of all that may have been computed from them.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice

from inspector.debugger.answers import repeat_answers
from inspector.debugger.playback import Playback, Played, play, play_with, script_of, was_cut_short
from inspector.debugger.recovery.agreement import Reading, agree, readings_of
from inspector.debugger.recovery.check_run import CheckRun
from inspector.debugger.recovery.markers import Field, Markers, TooManyFields, text_length
from inspector.debugger.recovery.output_matching import RecordedOutput, Undecidable
from inspector.debugger.recovery.probes import ProbeRun, Setting
from inspector.debugger.recovery.recovered_events import recovered_events
from inspector.debugger.recovery.search import FinishedProbeRun, Runner, Solution, find_solutions
from inspector.debugger.recovery.traits import traits_of
from inspector.debugger.verdicts import judge
from inspector.runtime.pool import WorkerPool
from inspector.timeline.recording import RecordedCell
from inspector.timeline.text import JsonText
from inspector.timeline.values import Verdict

_WITHOUT_TOKEN_COUNT = re.compile(r'\{"chunk_id":"\w*","wall_time_seconds":[^,]+,"\w+":-?\d+,"output":')
_MOST_CHECKS = 4
_GUESSED_BY_A_REPLAY = frozenset({"random", "catalog"})


async def play_recovering(
    pool: WorkerPool, cell: RecordedCell, store: Mapping[str, JsonText], exact: bool = False
) -> Played:
    """As `play`, but it works out afresh the results that a rollout lacks. With `exact` it does not."""
    if not cell.from_rollout:
        return await play(pool, cell, store, exact)
    cell = cell.as_recorded()
    if not exact and _has_whole_ending(cell):
        with suppress(Undecidable, TooManyFields):
            played = await _recover(pool, cell, store)
            if played:
                return played
    return await play(pool, cell, store, exact)


def _has_whole_ending(cell: RecordedCell) -> bool:
    """Otherwise the script may have printed more than is on record."""
    answers = cell.answers
    return bool(answers) and answers[-1].status == cell.entry.status and not was_cut_short(cell) and not cell.gaps


async def _recover(pool: WorkerPool, cell: RecordedCell, store: Mapping[str, JsonText]) -> Played | None:
    script = script_of(cell, store)

    async def runner(new_policy: Callable[[], ProbeRun]) -> FinishedProbeRun:
        policies = []

        def begin() -> Playback:
            policies.append(new_policy())
            return Playback(cell, script, policies[-1])

        played = await play_with(pool, cell, script, begin)
        return FinishedProbeRun(policies[-1], played)

    recorded = RecordedOutput(cell)
    traits = traits_of(cell.source)
    length = text_length(cell.source, recorded.texts) if traits.slices else 1
    setting = Setting(cell, traits, Markers(), length, absent=_absent_fields(cell, recorded))
    first = await runner(lambda: ProbeRun(setting, {}))
    if not first.probes.calls:
        return first.played
    if first.played.features & _GUESSED_BY_A_REPLAY:
        return None
    solutions = list(_consistent(await find_solutions(runner, setting, recorded, first)))
    return await _check(runner, setting, recorded, solutions) if solutions else None


def _absent_fields(cell: RecordedCell, recorded: RecordedOutput) -> tuple[str, ...]:
    """The count of tokens is optional. A result that is printed whole shows whether it has one."""
    name = "original_token_count"
    is_missing = name not in cell.source and not any(name in text for text in recorded.texts)
    prints_whole = "wall_time_seconds" not in cell.source and any(map(_WITHOUT_TOKEN_COUNT.match, recorded.texts))
    return (name,) if is_missing and prints_whole and ".output" not in cell.source else ()


def _consistent(solutions: list[Solution]) -> Iterator[tuple[Solution, dict[Field, Reading]]]:
    for solution in solutions:
        readings = readings_of(solution)
        if readings is not None:
            yield solution, readings


async def _check(
    runner: Runner, setting: Setting, recorded: RecordedOutput, found: list[tuple[Solution, dict[Field, Reading]]]
) -> Played | None:
    solutions = [solution for solution, _ in found]
    settled = agree(setting, solutions, [readings for _, readings in found])
    for solution, readings in islice(found, _MOST_CHECKS):
        check, played = await runner(partial(CheckRun, setting, solution.run.probes.choices, readings, settled))
        assert isinstance(check, CheckRun)
        if not _repeats(setting.cell, recorded, played):
            continue
        events = recovered_events(setting, check, played, [one.run.played for one in solutions], recorded.is_cut)
        # What was cut cannot be printed again, so such a replay ends where the script needs it.
        return replace(played, events=events, ending=None if recorded.is_cut else played.ending)
    return None


def _repeats(cell: RecordedCell, recorded: RecordedOutput, played: Played) -> bool:
    if not played.ending or played.features & _GUESSED_BY_A_REPLAY:
        return False
    if recorded.is_cut:
        return played.unknown_read is not None and recorded.is_cut_of(played)
    answers = list(repeat_answers(cell, played, played.ending.error))
    return judge(cell, played, answers)[0] == Verdict.SAME
