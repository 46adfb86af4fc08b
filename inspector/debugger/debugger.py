"""Steps through one cell, forwards and backwards.

A live cell only ever goes forwards, and is never asked anything that could change it. Every earlier moment, and every
moment of a recorded cell, is reached by a scratch run on its tape.
"""

import asyncio
import logging
import secrets
from collections.abc import Callable, Coroutine
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any

from inspector.debugger.scratch import Scratch
from inspector.debugger.stack import StackFrame, call_stack, visible_names
from inspector.debugger.stops import breaks_in, cause_of_error, error_line, headline
from inspector.errors import Cancelled, InspectorError
from inspector.runtime.cell import Cell
from inspector.runtime.evaluation import DebugReport, Tape
from inspector.runtime.pool import WorkerPool
from inspector.runtime.stepping import NEVER, Breaks, Goal, Look, Order, Paused, Seen, Stepping, Unhooked
from inspector.script.expressions import MAX_EXPRESSION_CHARACTERS, awaits, is_path, parenthesised
from inspector.script.hooks import Hooked
from inspector.script.statements import Program
from inspector.timeline.breakpoints import Breakpoints
from inspector.timeline.debugging import DebuggerState, Motion, Phase, Value, Variables
from inspector.timeline.values import Site

EXPRESSION_SECONDS = 2.0
SPOILT = "V8 refuses it with the debugger's hooks in it"
_ENDINGS = ("end", "doubt")  # the reasons for a pause after which nothing follows

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Subject:
    """The cell to step through."""

    session: str
    cell: str
    program: Program
    hooked: Hooked | None
    tape: Tape | None = None  # of a live cell, once it has ended
    ending: str = ""  # what to say at the end of the tape
    trusted: int | None = None  # how many of its events a replay has got right, if not all
    distrust: bool = False  # it goes wrong where it reads the clock, Math.random or the catalog
    notes: list[str] = field(default_factory=list)


class Debugger:
    def __init__(
        self,
        pool: WorkerPool,
        subject: Subject,
        live: Cell | None,
        breakpoints: Callable[[], Breakpoints],
        changed: Callable[[], None],
    ) -> None:
        self.id, self.subject, self.live = secrets.token_hex(6), subject, live
        self._pool, self._program, self._breakpoints, self._changed = pool, subject.program, breakpoints, changed
        self.phase, self._headline, self._moves = Phase.RUNNING, "", 0
        self._pause: Paused | None = None  # where the user is
        self._frontier: Paused | None = None  # where the live cell is
        self._stack: list[StackFrame] = []
        self._scratch: Scratch | None = None
        self._error_shown_at: int | None = None
        self._travel: asyncio.Task[None] | None = None
        self._talking = asyncio.Lock()  # one look at a time, and no move during it
        self._seen: asyncio.Future[Seen] | None = None
        self.detached, self._was_live = False, live is not None

    @property
    def state(self) -> DebuggerState:
        subject, pause = self.subject, self._pause if self.phase == Phase.PAUSED else None
        notes = subject.notes
        if not subject.hooked:
            why = self._program.obstacle or (SPOILT if self._tape else "it was not started under the debugger")
            notes = [f"This script steps from call to call and shows no variables, because {why}.", *notes]
        return DebuggerState(
            self.id,
            subject.session,
            subject.cell,
            self.live is not None,
            self._was_live,
            self.phase,
            self._headline,
            notes,
            self._moves,
            self._pause.steps if self._pause else 0,
            self._frontier.steps - pause.steps if pause and self._frontier else 0,
            [frame.shown for frame in self._stack] if pause else [],
            [(tool, arguments) for tool, arguments in pause.calls] if pause else [],
            pause.call_count if pause else 0,
            bool(self._tape) and self.phase != Phase.RUNNING and self._step_before() != 0,
        )

    def begin_at(self, goal: Goal) -> None:
        self._set_off(self._go_to(goal))

    def move(self, motion: Motion, cursor: Site | None = None) -> None:
        if motion in (Motion.BACK, Motion.REVERSE):
            if self.state.can_go_back:
                self._set_off(self._back() if motion == Motion.BACK else self._reverse())
        elif self.phase == Phase.PAUSED:
            self._set_off(self._forward(self._goal(motion, cursor)))

    def interrupt(self) -> None:
        if self.phase == Phase.RUNNING and (running := self._scratch or self.live):
            running.instruct(Order(interrupt=True))
            self.detached = False
            self._headline = f"Pausing at the next {'statement' if self.subject.hooked else 'call'}…"
            self._changed()

    def take_breakpoints(self) -> None:
        """A script that is paused gets them with its next move."""
        if self.phase == Phase.RUNNING and (running := self._scratch or self.live):
            running.instruct(Order(breaks=self._breaks(on_tape=running is self._scratch)))

    async def variables(self, frame: int) -> list[Variables]:
        async with self._talking:
            if not (live := self._frame(frame).live) or not (titled := visible_names(self._program, live)):
                return []
            seen = await self._look(Look(live.id, [name for names in titled.values() for name in names]))
        values = (Value(*row) for row in seen.rows)
        return [Variables(title, [next(values) for _ in names]) for title, names in titled.items()]

    async def evaluate(self, frame: int, expression: str | None, path: list[int], start: int) -> list[Value]:
        if len(expression or "") > MAX_EXPRESSION_CHARACTERS:
            return _failure(f"An expression may have at most {MAX_EXPRESSION_CHARACTERS:,} characters.")
        if expression and awaits(expression):
            return _failure("An expression in the debugger cannot await: nothing else runs during a pause.")
        async with self._talking:
            live, pause, tape = self._frame(frame).live, self._pause, self._tape
            look = Look(live.id if live else 0, (), expression and parenthesised(expression), path, start)
            seen = await self._look(look) if expression is None or is_path(expression) else Seen([])
        if seen.rows:
            return [Value(*row) for row in seen.rows]
        if not (tape and pause):
            return _failure("Expressions need a script that was started under the debugger.")
        with closing(await self._start_scratch(Goal(tick=pause.tick))) as scratch:
            await scratch.next_pause()
            try:
                async with asyncio.timeout(EXPRESSION_SECONDS):
                    return [Value(*row) for row in (await scratch.look(replace(look, run=True))).rows]
            except TimeoutError:
                return _failure(f"Stopped after {EXPRESSION_SECONDS:g} seconds.")
            except InspectorError as error:
                return _failure(str(error))

    def take(self, report: DebugReport) -> None:
        """From the live cell."""
        if isinstance(report, Unhooked):
            self.subject.hooked = None
        elif isinstance(report, Seen) and self._seen and not self._seen.done():
            self._seen.set_result(report)
        elif isinstance(report, Paused) and self.detached:
            self.close()
        elif isinstance(report, Paused):
            self._frontier = report
            self._set_off(self._arrive(report))

    def live_ended(self) -> None:
        assert self.live
        assert self.live.ending
        error = self.live.ending.error
        self.subject.ending = "The script completed" if error is None else f"The script failed: {error_line(error)}"
        self.subject.tape, self.live, self._frontier = self.live.tape, None, None
        self._stop_travelling()
        self._end(None, self.subject.ending)

    def close(self) -> None:
        """A live cell runs on, and stops nowhere."""
        self.detached, self.phase, self._frontier = True, Phase.RUNNING, None
        self._stop_travelling()
        if self.live:
            self.live.instruct(Order(Goal(), Breaks()))

    @property
    def _tape(self) -> Tape | None:
        return self.live.tape if self.live else self.subject.tape

    def _frame(self, number: int) -> StackFrame:
        if self.phase != Phase.PAUSED or number >= len(self._stack):
            raise Cancelled("The script has moved on.")
        return self._stack[number]

    async def _look(self, look: Look) -> Seen:
        if self._scratch:
            return await asyncio.shield(self._scratch.look(look))
        assert self.live
        self._seen = asyncio.get_running_loop().create_future()
        self.live.instruct(Order(look=look))
        return await self._seen

    def _goal(self, motion: Motion, cursor: Site | None) -> Goal:
        assert self._pause
        if motion == Motion.CONTINUE:
            return Goal(breaks=True)
        if motion == Motion.TO_CALL or not self.subject.hooked:
            return Goal(call=True, breaks=True)
        if motion == Motion.TO_CURSOR:
            if not cursor or (statement := self._program.statement_for(cursor)) is None:
                raise InspectorError("There is no statement at the cursor, or after it.")
            return Goal(statement=statement, breaks=True)
        frame = self._stack[0].live if self._stack else None
        if motion == Motion.INTO or not frame:
            return Goal(step=self._pause.steps + 1, breaks=True)
        return Goal(frame=frame.id, function=frame.function, over=motion == Motion.OVER, breaks=True)

    def _step_before(self) -> int | None:
        """Unknown for a live cell that has just ended."""
        if not (pause := self._pause):
            return None
        at_a_step = pause.reason not in _ENDINGS and (pause.event is None or not self.subject.hooked)
        return max(pause.steps - at_a_step, 0)

    def _breaks(self, on_tape: bool) -> Breaks:
        breaks = breaks_in(self._program, self._breakpoints(), self._tape if on_tape else None)
        return replace(breaks, errors=breaks.errors and self._error_shown_at is None)

    def _set_off(self, journey: Coroutine[Any, Any, None]) -> None:
        async def travel() -> None:
            with closing(journey):
                try:
                    async with self._talking:
                        await journey
                except InspectorError as error:
                    self.subject.tape = None
                    self._end(None, f"The script cannot be stepped through: {error_line(str(error))}")
                except Exception as error:
                    log.exception("The debugger failed")
                    self._end(None, f"The debugger failed: {error!r}")

        self._travel = asyncio.create_task(travel())
        self.phase, self._headline = Phase.RUNNING, "Running…"
        self._changed()

    def _stop_travelling(self) -> None:
        if self._travel:
            self._travel.cancel()
        if self._seen and not self._seen.done():
            self._seen.set_exception(Cancelled("The script has moved on."))
        self._drop_scratch()

    def _drop_scratch(self) -> None:
        if self._scratch:
            self._scratch.close()
        self._scratch = None

    async def _forward(self, goal: Goal) -> None:
        frontier = self._frontier
        if self._scratch:
            limited = replace(goal, limit=frontier.tick if frontier else NEVER, distrust=self.subject.distrust)
            self._scratch.instruct(Order(limited, self._breaks(on_tape=True)))
            pause = await self._scratch.next_pause()
            if pause.reason != "limit":
                return await self._arrive(pause)
            self._drop_scratch()
        assert self.live
        self._frontier = None
        return self.live.instruct(Order(goal, self._breaks(on_tape=False)))

    async def _back(self) -> None:
        step = self._step_before()
        if step is None:
            step = (await self._scan(NEVER, Breaks())).steps
        await self._go_to(Goal(step=max(step, 1)))

    async def _reverse(self) -> None:
        limit = self._pause.tick if self._pause and self._pause.reason not in _ENDINGS else NEVER
        hit = (await self._scan(limit, replace(self._breaks(on_tape=True), errors=False))).last_hit
        await self._go_to(Goal(tick=hit[0]) if hit else Goal(step=1), hit[1] if hit else None)

    async def _scan(self, limit: int, breaks: Breaks) -> Paused:
        self._drop_scratch()
        with closing(await self._start_scratch(Goal(limit=limit, scan=True, breaks=True), breaks)) as scratch:
            return await scratch.next_pause()

    async def _go_to(self, goal: Goal, reason: str | None = None) -> None:
        self._drop_scratch()
        self._scratch = await self._start_scratch(goal)
        pause = await self._scratch.next_pause()
        self.subject.hooked = None if self._scratch.unhooked else self.subject.hooked
        if self._error_shown_at is not None and pause.tick < self._error_shown_at:
            self._error_shown_at = None
        await self._arrive(replace(pause, reason=reason or pause.reason))

    async def _start_scratch(self, goal: Goal, breaks: Breaks | None = None) -> Scratch:
        subject, tape = self.subject, self._tape
        assert tape
        goal = replace(goal, distrust=subject.distrust)
        return await Scratch.start(
            self._pool, tape, Stepping(subject.hooked, goal, breaks or Breaks(), trusted=subject.trusted)
        )

    async def _arrive(self, pause: Paused) -> None:
        if self._frontier and pause.tick >= self._frontier.tick:
            self._drop_scratch()
        if pause.reason in _ENDINGS:
            self._drop_scratch()
            self._end(pause, self.subject.ending)
        elif pause.event and pause.event[0] == "error":
            await self._show_cause(pause, pause.event[2])
        else:
            self._pause, self._stack = pause, call_stack(self._program, pause)
            self._settle(Phase.PAUSED, headline(self._program, pause))

    async def _show_cause(self, failed: Paused, error: str) -> None:
        """By the time that an error is known to be uncaught, its frames are gone. So this goes back to it."""
        assert self._tape
        cause = cause_of_error(self._program, self._tape, failed)
        if isinstance(cause, int):
            hit = (await self._scan(failed.tick, Breaks([(cause, "")]))).last_hit
            cause = Goal(tick=hit[0]) if hit else Goal(step=failed.steps)
        self._drop_scratch()
        self._scratch = await self._start_scratch(replace(cause, limit=failed.tick))
        self._pause = await self._scratch.next_pause()
        self._error_shown_at, self._stack = self._pause.tick, call_stack(self._program, self._pause)
        self._settle(Phase.PAUSED, f"Paused before an uncaught error: {error_line(error)}")

    def _end(self, pause: Paused | None, words: str) -> None:
        self._pause, self._stack, self._error_shown_at = pause, [], None
        self._settle(Phase.ENDED, words)

    def _settle(self, phase: Phase, words: str) -> None:
        self.phase, self._headline = phase, words
        self._moves += 1
        self._changed()


def _failure(text: str) -> list[Value]:
    return [Value("", "error", text, 0)]
