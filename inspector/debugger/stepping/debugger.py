"""The debugger of one cell, which steps forwards and backwards.

A live cell only ever goes forwards, and is never asked anything that could change it. Every earlier
moment, and every moment of a recorded cell, is reached by a scratch run on its tape.
"""

import asyncio
import logging
import secrets
from collections.abc import Callable, Coroutine
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any

from inspector.debugger.stepping.inspect_requests import MOVED_ON, InspectRequests
from inspector.debugger.stepping.scratch import ScratchRun
from inspector.debugger.stepping.stack import StackFrame, call_stack, visible_names
from inspector.debugger.stepping.stops import breaks_in, cause_of_error, error_line, headline
from inspector.errors import Cancelled, InspectorError
from inspector.runtime.cell import RunningCell
from inspector.runtime.evaluation import DebugReport, Tape
from inspector.runtime.pool import WorkerPool
from inspector.runtime.stepping import (
    NEVER,
    DebugCommand,
    InspectRequest,
    InspectResult,
    Paused,
    RunBreakpoints,
    Stepping,
    StopCondition,
    Unhooked,
)
from inspector.script.expressions import MAX_EXPRESSION_CHARACTERS, awaits, is_path, parenthesised
from inspector.script.hooks import Hooked
from inspector.script.statements import Program
from inspector.timeline.breakpoints import Breakpoints
from inspector.timeline.debugging import DebuggerState, Motion, Phase, Value, Variables
from inspector.timeline.values import Site

EXPRESSION_SECONDS = 2.0
SPOILT = "V8 refuses it with the debugger's hooks in it"
STARTED_UNWATCHED = "it started while no window was attached"
_ENDINGS = ("end", "doubt")  # the reasons for a pause after which nothing follows

log = logging.getLogger(__name__)


@dataclass(slots=True)
class DebugTarget:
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
    """Moves through one cell, and reads its values at each pause."""

    def __init__(
        self,
        pool: WorkerPool,
        subject: DebugTarget,
        live: RunningCell | None,
        breakpoints: Callable[[], Breakpoints],
        changed: Callable[[], None],
    ) -> None:
        self.id = secrets.token_hex(6)
        self.subject = subject
        self.live = live
        self.phase = Phase.RUNNING
        self.detached = False
        self._pool = pool
        self._program = subject.program
        self._breakpoints = breakpoints
        self._changed = changed
        self._was_live = live is not None
        self._headline = ""
        self._moves = 0
        self._pause: Paused | None = None  # where the user is
        self._live_pause: Paused | None = None  # where the live cell is
        self._stack: list[StackFrame] = []
        self._scratch: ScratchRun | None = None
        self._error_shown_at: int | None = None
        self._moving: asyncio.Task[None] | None = None
        self._lock = asyncio.Lock()  # one look at a time, and no move during it
        self._requests = InspectRequests()

    @property
    def obstacle(self) -> str | None:
        """Why the script cannot be stepped by statement."""
        if self.subject.hooked:
            return None
        if self._program.obstacle:
            return self._program.obstacle
        return SPOILT if self._tape else STARTED_UNWATCHED

    @property
    def state(self) -> DebuggerState:
        notes = self.subject.notes
        if self.obstacle:
            note = "This script steps from call to call and shows no variables"
            notes = [f"{note}, because {self.obstacle}.", *notes]
        stopped = self.phase != Phase.RUNNING
        state = DebuggerState(
            id=self.id,
            session=self.subject.session,
            cell=self.subject.cell,
            live=self.live is not None,
            was_live=self._was_live,
            phase=self.phase,
            headline=self._headline,
            notes=notes,
            moves=self._moves,
            step=self._pause.steps if self._pause else 0,
            behind=0,
            frames=[],
            calls=[],
            call_count=0,
            can_go_back=stopped and bool(self._tape) and self._step_before() != 0,
        )
        pause = self._pause
        if not pause or self.phase != Phase.PAUSED:
            return state
        return replace(
            state,
            behind=self._live_pause.steps - pause.steps if self._live_pause else 0,
            frames=[frame.shown for frame in self._stack],
            calls=[(tool, arguments) for tool, arguments in pause.calls],
            call_count=pause.call_count,
        )

    def begin_at(self, goal: StopCondition) -> None:
        self._start_move(self._go_to(goal))

    def move(self, motion: Motion, cursor: Site | None = None) -> None:
        if motion in (Motion.BACK, Motion.REVERSE):
            if self.state.can_go_back:
                self._start_move(self._back() if motion == Motion.BACK else self._reverse())
        elif self.phase == Phase.PAUSED:
            self._start_move(self._forward(self._goal(motion, cursor)))

    def interrupt(self) -> None:
        running = self._scratch or self.live
        if running and self.phase == Phase.RUNNING:
            running.instruct(DebugCommand(interrupt=True))
            self.detached = False
            place = "statement" if self.subject.hooked else "call"
            self._headline = f"Pausing at the next {place}…"
            self._changed()

    def take_breakpoints(self) -> None:
        """Passes them to a running script. One that is paused gets them with its next move."""
        running = self._scratch or self.live
        if running and self.phase == Phase.RUNNING:
            running.instruct(DebugCommand(breaks=self._breaks(on_tape=running is self._scratch)))

    def attach(self) -> None:
        """Makes a detached live cell stop at breakpoints."""
        if self.detached:
            self.detached = False
            self.take_breakpoints()

    async def variables(self, frame: int, moves: int | None = None) -> list[Variables]:
        """`moves` names the pause that is meant, as `state.moves` does. Any other is refused."""
        async with self._lock:
            live = self._frame(frame, moves).live
            if not live:
                return []
            scopes = visible_names(self._program, live)
            if not scopes:
                return []
            all_names = [name for names in scopes.values() for name in names]
            seen = await self._inspect(InspectRequest(live.id, all_names))
        values = iter(_values(seen))
        return [Variables(title, [next(values) for _ in names]) for title, names in scopes.items()]

    async def evaluate(
        self,
        frame: int,
        expression: str | None,
        path: list[int],
        start: int,
        moves: int | None = None,
    ) -> list[Value]:
        if expression and len(expression) > MAX_EXPRESSION_CHARACTERS:
            return _failure(f"An expression may have at most {MAX_EXPRESSION_CHARACTERS:,} characters.")
        if expression and awaits(expression):
            return _failure("An expression in the debugger cannot await: nothing else runs during a pause.")
        async with self._lock:
            live = self._frame(frame, moves).live
            pause = self._pause
            code = expression and parenthesised(expression)
            look = InspectRequest(live.id if live else 0, expression=code, path=path, start=start)
            if expression is None or is_path(expression):
                seen = await self._inspect(look)
                if seen.rows:
                    return _values(seen)
        if not (self._tape and pause):
            return _failure(f"Expressions cannot run in this script, because {self.obstacle}.")
        return await self._evaluate_in_copy(look, pause)

    def take(self, report: DebugReport) -> None:
        """Handles a report from the live cell."""
        if isinstance(report, Unhooked):
            self.subject.hooked = None
        elif isinstance(report, InspectResult):
            self._requests.on_answer(report)
        elif isinstance(report, Paused) and self.detached:
            self.close()
        elif isinstance(report, Paused):
            self._live_pause = report
            self._start_move(self._arrive(report))

    def live_ended(self) -> None:
        assert self.live
        assert self.live.ending
        error = self.live.ending.error
        if error is None:
            self.subject.ending = "The script completed"
        else:
            self.subject.ending = f"The script failed: {error_line(error)}"
        self.subject.tape = self.live.tape
        self.live = None
        self._live_pause = None
        self._cancel_work()
        self._end(None, self.subject.ending)

    def close(self) -> None:
        """Detaches. A live cell runs on, and stops nowhere."""
        self.detached = True
        self.phase = Phase.RUNNING
        self._live_pause = None
        self._cancel_work()
        if self.live:
            # The goal admits breakpoints, since only they can be replaced while the script runs.
            self.live.instruct(DebugCommand(StopCondition(breaks=True), RunBreakpoints()))

    @property
    def _tape(self) -> Tape | None:
        return self.live.tape if self.live else self.subject.tape

    def _frame(self, number: int, moves: int | None) -> StackFrame:
        same_pause = self.phase == Phase.PAUSED and moves in (None, self._moves)
        if not same_pause or number >= len(self._stack):
            raise Cancelled(MOVED_ON)
        return self._stack[number]

    async def _inspect(self, look: InspectRequest) -> InspectResult:
        script = self._scratch or self.live
        assert script
        return await self._requests.send(look, script)

    async def _evaluate_in_copy(self, look: InspectRequest, pause: Paused) -> list[Value]:
        with closing(await self._start_scratch(StopCondition(tick=pause.tick))) as scratch:
            await scratch.next_pause()
            try:
                async with asyncio.timeout(EXPRESSION_SECONDS):
                    return _values(await scratch.look(replace(look, run=True)))
            except TimeoutError:
                return _failure(f"Stopped after {EXPRESSION_SECONDS:g} seconds.")
            except InspectorError as error:
                return _failure(str(error))

    def _goal(self, motion: Motion, cursor: Site | None) -> StopCondition:
        assert self._pause
        if motion == Motion.CONTINUE:
            return StopCondition(breaks=True)
        if motion == Motion.TO_CALL or not self.subject.hooked:
            return StopCondition(call=True, breaks=True)
        if motion == Motion.TO_CURSOR:
            statement = self._program.statement_for(cursor) if cursor else None
            if statement is None:
                raise InspectorError("There is no statement at the cursor, or after it.")
            return StopCondition(statement=statement, breaks=True)
        frame = self._stack[0].live if self._stack else None
        if motion == Motion.INTO or not frame:
            return StopCondition(step=self._pause.steps + 1, breaks=True)
        over = motion == Motion.OVER
        return StopCondition(frame=frame.id, function=frame.function, over=over, breaks=True)

    def _step_before(self) -> int | None:
        """The step that going back leads to. Unknown for a live cell that has just ended."""
        pause = self._pause
        if not pause:
            return None
        between_steps = pause.event is not None and self.subject.hooked
        if between_steps or pause.reason in _ENDINGS:
            return pause.steps
        return max(pause.steps - 1, 0)

    def _breaks(self, on_tape: bool) -> RunBreakpoints:
        breaks = breaks_in(self._program, self._breakpoints(), self._tape if on_tape else None)
        return replace(breaks, errors=breaks.errors and self._error_shown_at is None)

    def _start_move(self, move: Coroutine[Any, Any, None]) -> None:
        self._moving = asyncio.create_task(self._run_move(move))
        self._moving.add_done_callback(lambda _: move.close())  # it may never have started
        self.phase = Phase.RUNNING
        self._headline = "Running…"
        self._changed()

    async def _run_move(self, move: Coroutine[Any, Any, None]) -> None:
        try:
            async with self._lock:
                await move
        except InspectorError as error:
            self.subject.tape = None
            self._end(None, f"The script cannot be stepped through: {error_line(str(error))}")
        except Exception as error:
            log.exception("The debugger failed")
            self._end(None, f"The debugger failed: {error!r}")

    def _cancel_work(self) -> None:
        if self._moving:
            self._moving.cancel()
        self._requests.cancel()
        self._drop_scratch()

    def _drop_scratch(self) -> None:
        if self._scratch:
            self._scratch.close()
        self._scratch = None

    async def _forward(self, goal: StopCondition) -> None:
        if self._scratch:
            limit = self._live_pause.tick if self._live_pause else NEVER
            limited = replace(goal, limit=limit, distrust=self.subject.distrust)
            self._scratch.instruct(DebugCommand(limited, self._breaks(on_tape=True)))
            pause = await self._scratch.next_pause()
            if pause.reason != "limit":
                await self._arrive(pause)
                return
            self._drop_scratch()
        assert self.live
        self._live_pause = None
        self.live.instruct(DebugCommand(goal, self._breaks(on_tape=False)))

    async def _back(self) -> None:
        step = self._step_before()
        if step is None:
            end = await self._scan(NEVER, RunBreakpoints())
            step = end.steps
        await self._go_to(StopCondition(step=max(step, 1)))

    async def _reverse(self) -> None:
        limit = NEVER
        if self._pause and self._pause.reason not in _ENDINGS:
            limit = self._pause.tick
        scanned = await self._scan(limit, replace(self._breaks(on_tape=True), errors=False))
        if scanned.last_hit:
            tick, reason = scanned.last_hit
            await self._go_to(StopCondition(tick=tick), reason)
        else:
            await self._go_to(StopCondition(step=1))

    async def _scan(self, limit: int, breaks: RunBreakpoints) -> Paused:
        """Runs up to a tick, and notes the last breakpoint on the way."""
        self._drop_scratch()
        goal = StopCondition(limit=limit, scan=True, breaks=True)
        with closing(await self._start_scratch(goal, breaks)) as scratch:
            return await scratch.next_pause()

    async def _go_to(self, goal: StopCondition, reason: str | None = None) -> None:
        self._drop_scratch()
        self._scratch = await self._start_scratch(goal)
        pause = await self._scratch.next_pause()
        if self._scratch.unhooked:
            self.subject.hooked = None
        if self._error_shown_at is not None and pause.tick < self._error_shown_at:
            self._error_shown_at = None
        await self._arrive(replace(pause, reason=reason or pause.reason))

    async def _start_scratch(self, goal: StopCondition, breaks: RunBreakpoints | None = None) -> ScratchRun:
        assert self._tape
        subject = self.subject
        goal = replace(goal, distrust=subject.distrust)
        stepping = Stepping(subject.hooked, goal, breaks or RunBreakpoints(), trusted=subject.trusted)
        return await ScratchRun.start(self._pool, self._tape, stepping)

    async def _arrive(self, pause: Paused) -> None:
        if self._live_pause and pause.tick >= self._live_pause.tick:
            self._drop_scratch()
        if pause.reason in _ENDINGS:
            self._drop_scratch()
            self._end(pause, self.subject.ending)
        elif pause.event and pause.event[0] == "error":
            await self._show_cause(pause, pause.event[2])
        else:
            self._pause_at(pause, headline(self._program, pause))

    async def _show_cause(self, failed: Paused, error: str) -> None:
        """Goes back to an uncaught error: by the time it is known to be one, its frames are gone."""
        assert self._tape
        cause = cause_of_error(self._program, self._tape, failed)
        if isinstance(cause, int):
            scanned = await self._scan(failed.tick, RunBreakpoints([(cause, "")]))
            hit = scanned.last_hit
            cause = StopCondition(tick=hit[0]) if hit else StopCondition(step=failed.steps)
        self._drop_scratch()
        self._scratch = await self._start_scratch(replace(cause, limit=failed.tick))
        pause = await self._scratch.next_pause()
        self._error_shown_at = pause.tick
        self._pause_at(pause, f"Paused before an uncaught error: {error_line(error)}")

    def _pause_at(self, pause: Paused, text: str) -> None:
        self._pause = pause
        self._stack = call_stack(self._program, pause)
        self._finish_move(Phase.PAUSED, text)

    def _end(self, pause: Paused | None, text: str) -> None:
        self._pause = pause
        self._stack = []
        self._error_shown_at = None
        self._finish_move(Phase.ENDED, text)

    def _finish_move(self, phase: Phase, text: str) -> None:
        self.phase = phase
        self._headline = text
        self._moves += 1
        self._changed()


def _values(seen: InspectResult) -> list[Value]:
    return [Value(*row) for row in seen.rows]


def _failure(text: str) -> list[Value]:
    return [Value("", "error", text, 0)]
