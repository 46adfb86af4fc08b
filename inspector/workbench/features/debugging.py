"""The debuggers of this owner, and which live cells get one."""

import asyncio
from dataclasses import dataclass, field, replace

from inspector.debugger.stepping.debugger import SPOILT, STARTED_UNWATCHED, Debugger, DebugTarget
from inspector.debugger.stepping.recorded_subject import goal_for, subject_of
from inspector.debugger.stepping.stops import breaks_in
from inspector.errors import Cancelled
from inspector.gate.gate import SessionContext, Stage
from inspector.gate.holds import CallBreakpoints
from inspector.runtime.cell import CellHooks, RunningCell
from inspector.runtime.evaluation import DebugReport, Script
from inspector.runtime.session import new_cell_key
from inspector.runtime.stepping import MOST_TRACED, Paused, RunBreakpoints, Stepped, Stepping, StopCondition, Unhooked
from inspector.runtime.tool_source import Request
from inspector.script.expressions import check_breakpoints
from inspector.script.hooks import Hooked, add_hooks
from inspector.script.statements import Program
from inspector.timeline.breakpoints import Breakpoints
from inspector.timeline.debugging import Choice, DebuggerState, Decision, HeldTexts, Hold, Value, Variables, Wait
from inspector.timeline.events import Edited, ScriptReplaced
from inspector.timeline.values import COMMITTING, Dialect, Origin, Site
from inspector.workbench.control import debugging as c
from inspector.workbench.control.command import merge_handlers
from inspector.workbench.features.replay import ReplayService
from inspector.workbench.live.held_calls import HeldCalls
from inspector.workbench.live.registry import SessionRegistry
from inspector.workbench.services import Services

_PARSED_AT_ONCE = 2000  # characters; a longer script is parsed in a thread


@dataclass(slots=True)
class _Trace:
    """The statements and calls of a traced cell, as they run."""

    program: Program | None = None
    statements: list[int] = field(default_factory=list)
    unhooked: bool = False
    calls: list[Site] = field(default_factory=list)


@dataclass(slots=True)
class _Running:
    """A live cell, and what follows it."""

    cell: RunningCell
    source: str
    debugger: Debugger | None = None
    trace: _Trace | None = None


async def _prepared(source: str, dialect: Dialect) -> tuple[Program, Hooked | None]:
    def prepare() -> tuple[Program, Hooked | None]:
        program = Program(source, dialect)
        return program, add_hooks(program)

    if len(source) < _PARSED_AT_ONCE:
        return prepare()
    return await asyncio.to_thread(prepare)


def _obstacle_to_stepping(running: _Running) -> str | None:
    if running.trace:
        return "it is being traced"
    return running.debugger.obstacle if running.debugger else STARTED_UNWATCHED


class DebugService:
    """Carries out the debugger's commands.

    Hooks cannot be added to a running script. So while a window is attached, every live cell starts
    with them and with a debugger, which is shown once it pauses.
    """

    def __init__(self, owner: Services, live: SessionRegistry, replaying: ReplayService, holding: HeldCalls) -> None:
        self._services = owner
        self._live = live
        self._replays = replaying
        self._held_calls = holding
        self._breakpoints = Breakpoints()
        self._pause_next = False
        self._watched = False  # a window sends its breakpoints as it attaches, even if it has none
        self._running: dict[tuple[str, str], _Running] = {}  # by session and cell
        self._wanted: dict[str, _Trace | None] = {}  # the cells about to start under the debugger, or traced
        self._shown: dict[str, Debugger] = {}
        self.handlers = merge_handlers(
            c.SetBreakpoints.handled_by(self._set_breakpoints),
            c.PauseAtNextCell.handled_by(self._pause_at_next_cell),
            c.DebugScript.handled_by(self._debug_script),
            c.TraceScript.handled_by(self._trace_script),
            c.DebugRecorded.handled_by(self._debug_recorded),
            c.Pause.handled_by(self._pause),
            c.Move.handled_by(self._move),
            c.Interrupt.handled_by(self._interrupt),
            c.Detach.handled_by(self._detach),
            c.ListVariables.handled_by(self._list_variables),
            c.Evaluate.handled_by(self._evaluate),
        )

    @property
    def states(self) -> list[DebuggerState]:
        return [debugger.state for debugger in self._shown.values()]

    @property
    def waits(self) -> list[Wait]:
        waits = []
        for (session, key), running in self._running.items():
            until = running.cell.observed_until
            if until is not None:
                waits.append(Wait(session, key, until))
        return waits

    def overseer(self, seat: SessionContext, debugged: str | None = None) -> CellHooks:
        """`debugged` is the key of a cell that is to start under the debugger."""
        return _SessionHooks(self, seat.session, debugged)

    def stage(self, seat: SessionContext) -> Stage:
        async def hold(request: Request, what: Hold, texts: HeldTexts) -> Decision:
            running = self._running[seat.session, request.cell]
            if running.debugger:
                running.debugger.attach()
            texts = replace(texts, obstacle=_obstacle_to_stepping(running))
            with running.cell.held(request.call):
                return await self._held_calls.hold(
                    seat.session, request.cell, request.call, what, request.tool.name, texts
                )

        return CallBreakpoints(seat, lambda: self._breakpoints, hold)

    def release_all(self) -> None:
        """Lets every script go on. Nobody is watching any more, so nothing may wait for them."""
        self._breakpoints = Breakpoints()
        self._pause_next = False
        self._watched = False
        self._held_calls.let_go()
        for debugger in self._debuggers():
            self._drop(debugger)

    def forget(self, session: str) -> None:
        for debugger in list(self._shown.values()):
            if debugger.subject.session == session:
                self._drop(debugger)

    async def admit(self, session: str, cell: RunningCell, script: Script, asked: bool = False) -> Script:
        running = _Running(cell, script.source)
        self._running[session, cell.key] = running
        asked = asked or cell.key in self._wanted
        running.trace = self._wanted.pop(cell.key, None)
        stepped_into = False
        if self._pause_next and not asked:
            self._pause_next = False
            script, stepped_into = await self._hold_script(session, cell, script)
            running.source = script.source
        if not (asked or stepped_into or self._watched):
            return script
        program, hooked = await _prepared(script.source, script.dialect)
        if running.trace:
            running.trace.program = program
            return replace(script, stepping=Stepping(hooked, traced=True))
        debugger = self._new_debugger(DebugTarget(session, cell.key, program, hooked), cell)
        running.debugger = debugger
        breaks = breaks_in(program, self._breakpoints, None)
        if asked or stepped_into:
            self._show(debugger)
        elif self._is_manual(session):  # a plain Run stops nowhere until a call is held
            debugger.detached = True
            breaks = RunBreakpoints()
        at_once = stepped_into or (asked and not breaks.statements)
        goal = StopCondition(step=1 if at_once else 0, breaks=True)
        return replace(script, stepping=Stepping(hooked, goal, breaks))

    def take(self, session: str, cell: RunningCell, report: DebugReport) -> None:
        running = self._running[session, cell.key]
        if running.trace and isinstance(report, Stepped):
            running.trace.statements.append(report.statement)
        elif running.trace and isinstance(report, Unhooked):
            running.trace.unhooked = True
        elif running.debugger:
            running.debugger.take(report)
            if isinstance(report, Paused) and not running.debugger.detached:
                self._show(running.debugger)

    def ended(self, session: str, cell: RunningCell) -> None:
        running = self._running.pop((session, cell.key), None)
        if not running:
            return
        if running.trace and cell.tape:
            running.trace.calls = [call.site for call in cell.tape.calls if call.site]
        if running.debugger:
            running.debugger.live_ended()
            ending = cell.ending
            ran_to_its_end = ending and ending.status in COMMITTING and not ending.fault
            if not (ran_to_its_end and cell.tape):  # there is no end to step back from
                self._drop(running.debugger)

    def _debuggers(self) -> set[Debugger]:
        of_live_cells = {one.debugger for one in self._running.values() if one.debugger}
        return of_live_cells | set(self._shown.values())

    def _is_manual(self, session: str) -> bool:
        """Only there can the user press Debug. An agent's scripts and a re-run always stop at breakpoints."""
        return any(one.session == session and one.origin == Origin.MANUAL for one in self._live.states)

    async def _hold_script(self, session: str, cell: RunningCell, script: Script) -> tuple[Script, bool]:
        """Gives the script as the user left it, and whether they want to step into it."""
        texts = HeldTexts(script.source)
        with cell.held():
            choice, source = await self._held_calls.hold(session, cell.key, None, Hold.SCRIPT, "", texts)
        if source is not None and source != script.source:
            cell.recorder.record(Edited(cell.key, None, "script", "", source, script.source))
            cell.recorder.record(ScriptReplaced(cell.key, source))
            script = replace(script, source=source)
        return script, choice == Choice.STEP

    def _new_debugger(self, subject: DebugTarget, cell: RunningCell | None) -> Debugger:
        return Debugger(self._services.pool, subject, cell, lambda: self._breakpoints, self._services.changed)

    def _show(self, debugger: Debugger) -> None:
        """Lists a debugger in the state, in place of those whose cells have ended."""
        if debugger.id not in self._shown:
            for other in [one for one in self._shown.values() if not one.live]:
                self._drop(other)
            self._shown[debugger.id] = debugger
            self._services.pool.warm()
            self._services.changed()

    def _drop(self, debugger: Debugger) -> None:
        debugger.close()
        self._shown.pop(debugger.id, None)
        self._services.changed()

    def _find(self, debugger: str) -> Debugger:
        if debugger not in self._shown:
            raise Cancelled("The debugging has ended.")
        return self._shown[debugger]

    async def _set_breakpoints(self, command: c.SetBreakpoints) -> None:
        check_breakpoints(command.breakpoints)
        self._breakpoints = command.breakpoints
        self._watched = True
        for debugger in self._debuggers():
            if not debugger.detached:
                debugger.take_breakpoints()

    async def _pause_at_next_cell(self, command: c.PauseAtNextCell) -> None:
        self._pause_next = command.wanted

    async def _run(
        self, command: c.DebugScript | c.TraceScript, trace: _Trace | None, timeout_seconds: float | None = None
    ) -> str:
        key = new_cell_key()
        self._wanted[key] = trace
        try:
            return await self._live.run(
                command.session, key, command.source, timeout_seconds, command.dialect, command.file
            )
        finally:
            self._wanted.pop(key, None)

    async def _debug_script(self, command: c.DebugScript) -> str:
        return await self._run(command, None)

    async def _trace_script(self, command: c.TraceScript) -> c.Traced:
        trace = _Trace()
        status = await self._run(command, trace, command.timeout_seconds)
        program = trace.program
        if not program:
            return c.Traced(status, [], None)
        if program.obstacle or trace.unhooked:
            return c.Traced(status, trace.calls, f"Only calls are listed, because {program.obstacle or SPOILT}.")
        sites = [program.site(statement.start) for statement in program.statements]
        note = None
        if len(trace.statements) >= MOST_TRACED:
            note = f"Only the first {MOST_TRACED:,} are listed."
        return c.Traced(status, [sites[number] for number in trace.statements], note)

    async def _debug_recorded(self, command: c.DebugRecorded) -> str:
        replayed = await self._replays.replay_unlisted(command.session, command.cell)
        goal = goal_for(replayed, command.entry)
        subject = await asyncio.to_thread(subject_of, command.session, replayed)
        debugger = self._new_debugger(subject, None)
        self._show(debugger)
        debugger.begin_at(goal)
        return debugger.id

    async def _pause(self, command: c.Pause) -> None:
        for (session, key), running in list(self._running.items()):
            wanted = session == command.session and command.cell in (None, key)
            if not wanted or running.trace:
                continue
            if not running.debugger:
                program, _ = await _prepared(running.source, running.cell.dialect)
                if running.cell.ending:
                    continue
                subject = DebugTarget(session, key, program, None)
                # Another Pause may have come meanwhile.
                running.debugger = running.debugger or self._new_debugger(subject, running.cell)
            self._show(running.debugger)
            running.debugger.interrupt()

    async def _move(self, command: c.Move) -> None:
        self._find(command.debugger).move(command.motion, command.cursor)

    async def _interrupt(self, command: c.Interrupt) -> None:
        self._find(command.debugger).interrupt()

    async def _detach(self, command: c.Detach) -> None:
        self._drop(self._find(command.debugger))

    async def _list_variables(self, command: c.ListVariables) -> list[Variables]:
        return await self._find(command.debugger).variables(command.frame, command.moves)

    async def _evaluate(self, command: c.Evaluate) -> list[Value]:
        debugger = self._find(command.debugger)
        return await debugger.evaluate(command.frame, command.expression, command.path, command.start, command.moves)


class _SessionHooks(CellHooks):
    """Passes the cells of one session to `DebugService`."""

    def __init__(self, debugging: DebugService, session: str, debugged: str | None) -> None:
        self._debugged = debugged
        self._debugging = debugging
        self._session = session

    async def admit(self, cell: RunningCell, script: Script) -> Script:
        return await self._debugging.admit(self._session, cell, script, cell.key == self._debugged)

    def take(self, cell: RunningCell, report: DebugReport) -> None:
        self._debugging.take(self._session, cell, report)

    def ended(self, cell: RunningCell) -> None:
        self._debugging.ended(self._session, cell)
