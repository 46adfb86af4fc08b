"""Re-runs on recorded results. Only at the user's word, call by call, does one reach a real tool."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from inspector.database.writing.writer import Stream
from inspector.debugger.inherited_events import entries_from
from inspector.debugger.replayed_store import ReplayedStore
from inspector.debugger.rerun import RerunContext
from inspector.errors import InspectorError
from inspector.gate.gate import Gate, Question, SessionContext, Stage
from inspector.gate.order import OptionalStages
from inspector.runtime.dialects import as_seen_in
from inspector.runtime.tool_source import Reply, Request
from inspector.timeline.debugging import Choice, Decision, HeldTexts, Hold, check_json
from inspector.timeline.events import CallDecided, CallStarted, Event
from inspector.timeline.records import Session
from inspector.timeline.text import JsonText
from inspector.timeline.values import Approval, Decider, Dialect, Origin
from inspector.workbench.control.debugging import Rerun
from inspector.workbench.features.debugging import DebugService
from inspector.workbench.features.replay import ReplayService
from inspector.workbench.jobs import Progress
from inspector.workbench.live.held_calls import HeldCalls
from inspector.workbench.live.registry import SessionRegistry
from inspector.workbench.services import Services


def reply_of(decision: Decision) -> Reply:
    """The result or the error that the user has typed."""
    if decision.choice != Choice.ANSWER:
        return Reply(error=decision.text or "")
    check_json(decision.text or "", "result")
    return Reply(decision.text)


class RerunService:
    """Carries out the command that re-runs a cell, and those after it, in a new session."""

    def __init__(
        self,
        owner: Services,
        live: SessionRegistry,
        replaying: ReplayService,
        holding: HeldCalls,
        guard: Callable[[SessionContext], Stage],
        debugging: DebugService | None = None,
    ) -> None:
        self._services = owner
        self._live = live
        self._replays = replaying
        self._held_calls = holding
        self._guard = guard
        self._debugging = debugging
        self.handlers = Rerun.handled_by(self._rerun)

    async def _rerun(self, command: Rerun) -> str:
        jobs = self._services.jobs
        origin = self._services.session(command.session)
        results = {call: reply_of(decision) for call, decision in command.results.items()}
        first = self._replays.cell(origin, command.cell)
        verb = "Re-run from" if command.onward else "Re-run of"
        forking = partial(self._replays.fork_at, origin, first, Origin.REPLAY, verb)
        stream = await jobs.run("Restoring the store", origin.id, forking)
        try:
            await jobs.run("Re-running", stream.session_id, partial(self._run, command, origin, stream, results))
        finally:
            await self._live.release_tools(stream.session_id)
        await self._services.writer.flush()
        if stream.failure:
            raise InspectorError(stream.failure)
        return stream.session_id

    async def _run(
        self, command: Rerun, origin: Session, stream: Stream, results: dict[str, Reply], progress: Progress
    ) -> None:
        if command.onward or self._replays.cell(origin, command.cell).from_rollout:
            # A rebuild recovers the results that a rollout lacks.
            await self._replays.rebuild(origin, progress, in_background=True)
        recording = await self._replays.load(origin)
        cells = {cell.entry.id: cell for cell in recording.cells}
        first = self._replays.cell(origin, command.cell)
        entries = entries_from(recording, first) if command.onward else [first]
        store = ReplayedStore(await self._replays.stored_before(origin, first, progress))
        unanswered = _UnansweredCalls(
            self._live, self._held_calls, self._guard, replace(origin, id=stream.session_id), stream
        )
        context = RerunContext(self._services.pool, unanswered.record_at, stream.keep_up, unanswered.ask, store)
        context.by_order = command.by_order
        unanswered.context = context
        if self._debugging:
            context.overseer = self._debugging.overseer(
                unanswered.session_context, first.key if command.debug else None
            )
            context.intercept = self._debugging.stage(unanswered.session_context).call
        await unanswered.start_guard()
        for done, entry in enumerate(entries):
            progress(done / len(entries))
            if entry.id not in cells:
                context.carry_over(recording, entry)
                continue
            cell = cells[entry.id]
            source = cell.source
            if entry.id == first.id and command.source is not None:
                source = command.source
            unanswered.dialect = entry.dialect
            await context.run_cell(cell, source, results)
            if context.ended:
                break


class _UnansweredCalls:
    """Puts the calls that have no recorded answer to the user."""

    context: RerunContext

    def __init__(
        self,
        live: SessionRegistry,
        holding: HeldCalls,
        guard: Callable[[SessionContext], Stage],
        session: Session,
        stream: Stream,
    ) -> None:
        self.dialect = Dialect.CODEX  # of the cell that is running
        self._live = live
        self._held_calls = holding
        self._session = session
        self._stream = stream
        settings = partial(live.read_settings, session.config)
        usual = live.context_for(session, settings, lambda event: self.context.record(event))
        self._ask_user = usual.ask
        self.session_context = replace(usual, ask=self._approve)
        self._guard = guard(self.session_context)
        self._gate: Gate | None = None

    async def start_guard(self) -> None:
        """The guard must see a call start, long before the user sends it to a real tool."""
        with suppress(InspectorError):  # a re-run needs no configuration until then, and the error is shown there
            await self._guard.prepare()

    def record_at(self, event: Event, at: int) -> None:
        self._stream.record_at(event, at)
        self._guard.observe(event)

    async def ask(self, call: CallStarted, known_part: JsonText | None) -> Reply | None:
        assert call.cell is not None
        texts = HeldTexts(call.arguments or "", known_part)
        decision = await self._held_calls.hold(
            self._session.id, call.cell, call.call, Hold.UNANSWERED, call.tool, texts
        )
        if decision.choice == Choice.END:
            return None
        approval, reason = {
            Choice.ANSWER: (Approval.ONCE, "Answered by the user; the tool was not called"),
            Choice.REJECT: (Approval.DECLINED, "Rejected by the user; the tool was not called"),
            Choice.CALL_TOOL: (Approval.ONCE, "Sent to the real tool, this once"),
        }[decision.choice]
        self.context.record(CallDecided(call.cell, call.call, call.tool, approval, reason, Decider.DEBUGGER))
        return await self._call_real_tool(call) if decision.choice == Choice.CALL_TOOL else reply_of(decision)

    async def _call_real_tool(self, call: CallStarted) -> Reply:
        try:
            stages = OptionalStages(guard=self._guard)
            self._gate = self._gate or self._live.open_gate(self._session, self.session_context, stages)
            await self._live.start_tools(self._session)
        except InspectorError as error:
            return Reply(error=str(error))
        tool = next((tool for tool in await self._gate.list_tools() if tool.name == call.tool), None)
        if not tool:
            return Reply(error=f"{call.tool} is not among the tools that are configured here.")
        reply = await self._gate.call(Request(call.cell or "", call.call, tool, call.arguments or "{}"))
        return as_seen_in(self.dialect, reply)

    async def _approve(self, question: Question) -> tuple[Approval, str]:
        """The user has just asked for this very call. They have not seen its warning, though."""
        if question.by == Decider.APPROVAL and not (question.warning or question.once_only):
            return Approval.ONCE, "Allowed once by the user"
        return await self._ask_user(question)
