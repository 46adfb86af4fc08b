"""Runs recorded cells again with an edited script or edited results.

Unlike a replay it may go another way, so at a call that the recording cannot answer it asks what to do.
With no edits it repeats its origin: the same times, the same yields and the same output limits.
"""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from inspector.debugger.answers import answers_as_changed, repeat_answers
from inspector.debugger.inherited_events import (
    clock_events,
    end_time,
    interventions,
    recorded_ending,
    start_event,
    surroundings,
)
from inspector.debugger.playback import Playback, Played, script_of, was_cut_short
from inspector.debugger.policy import OpenCall, Policy
from inspector.debugger.recorded_calls import recorded_reply
from inspector.debugger.replayed_store import Commit, ReplayedStore, Stored, known_values
from inspector.runtime.cell import CellHooks, Recorder
from inspector.runtime.evaluation import DebugReport, Evaluation, FieldRead, Script, Tape, within_limit
from inspector.runtime.pool import WorkerPool
from inspector.runtime.stepping import DebugCommand
from inspector.runtime.tool_source import Reply, Request, Tool
from inspector.script.pragma import PragmaError, read_pragma
from inspector.script.syntax import named_tools
from inspector.timeline import events as e
from inspector.timeline.mocks import BY_ORDER
from inspector.timeline.recording import RecordedCell, Recording
from inspector.timeline.records import Entry
from inspector.timeline.text import JsonText, dump_json
from inspector.timeline.truncation import DEFAULT_MAX_TOKENS
from inspector.timeline.values import COMMITTING, Approval, Decider, Evidence, Status

Ask: TypeAlias = Callable[[e.CallStarted, JsonText | None], Awaitable[Reply | None]]
"""Gets a call and the part of its result that is on record. No reply ends the re-run."""

Perform: TypeAlias = Callable[[Request], Awaitable[Reply]]
Intercept: TypeAlias = Callable[[Request, Perform], Awaitable[Reply]]
"""May hold or edit a call on its way to its answer, as a stage of the gate does."""


async def _pass_on(request: Request, perform: Perform) -> Reply:
    return await perform(request)


def _tools_of_unstarted_servers(script: Script, original: str) -> list[Tool]:
    """The MCP tools that an edit adds. A cell's catalog lacks the servers that its own script did not need."""
    if script.any_tool or script.source == original:
        return []
    added = named_tools(script.source)[0] - named_tools(original)[0]
    listed = {tool.name.rpartition("__")[0] for tool in script.tools}
    return [
        Tool(name, "") for name in sorted(added) if name.startswith("mcp__") and name.rpartition("__")[0] not in listed
    ]


class _Ended(Exception):
    """The user ended the re-run at a call."""


@dataclass(slots=True)
class RerunContext:
    """What the cells of one re-run share."""

    pool: WorkerPool
    record_at: Callable[[e.Event, int], None]
    wait_for_recorder: Callable[[], Awaitable[None]]
    ask: Ask
    store: ReplayedStore
    overseer: CellHooks = field(default_factory=CellHooks)
    intercept: Intercept = _pass_on
    time: int = 0  # of the latest event
    shift: int = 0  # how much longer than in the recording the cells so far have taken
    diverged: bool = False  # some cell was edited, or got another answer
    ended: bool = False  # by the user
    by_order: bool = False  # a call whose arguments fit no recorded one gets the result of the call in its place

    def record(self, event: e.Event, not_before: int = 0) -> None:
        self.time = max(self.time + 1, not_before)
        self.record_at(event, self.time)

    async def keep_up(self) -> None:
        await self.wait_for_recorder()

    def carry_over(self, recording: Recording, entry: Entry) -> None:
        """Repeats an entry from between the cells."""
        for event, at in surroundings(recording, [entry]):
            if isinstance(event, e.StoreWritten):
                event = replace(event, index=entry.id)  # several can share a time
            self.record_at(event, at + self.shift)
        self.store.advance(entry.at + self.shift)
        self.store.apply(entry, recording.texts)

    async def run_cell(self, cell: RecordedCell, source: str, results: Mapping[str, Reply]) -> Status:
        """`results` take the place of the recorded ones, by the key of their call."""
        start = cell.entry.at + self.shift
        self.store.advance(start)
        self.time = start - 1  # cells can overlap
        self.record(start_event(cell, source))
        if source != cell.source:
            self.record(e.Edited(cell.entry.key, None, "script", "", source, cell.source))
        return await _RerunCell(self, cell, results).run(source)


class _RerunCell(Policy):
    """One cell of a re-run. It is its playback's policy, and the debugger's `RunningCell`."""

    interactive = True

    def __init__(self, context: RerunContext, cell: RecordedCell, results: Mapping[str, Reply]) -> None:
        self.key = cell.entry.key
        self.dialect = cell.entry.dialect
        self.recorder: Recorder = context
        self.ending: e.CellEnded | None = None
        self.observed_until: float | None = None  # no agent waits for it
        self._context = context
        self._cell = cell
        self._edits = {call.key: results[call.key] for call in cell.calls if call.key in results}
        self._evaluation: Evaluation | None = None
        self._source = cell.source
        self._made: defaultdict[str, list[str]] = defaultdict(list)  # the keys of each tool's calls, in order
        self._interventions: defaultdict[str | None, list[e.Event]] = defaultdict(list)  # by call
        for event, _ in interventions(cell):
            self._interventions[event.call].append(event)

    async def run(self, source: str) -> Status:
        cell = self._cell
        context = self._context
        if cell.entry.status == Status.REJECTED and source == cell.source:
            return self._finish(Played(0, [], ended_at=cell.entry.at), recorded_ending(cell), as_recorded=True)
        try:
            exec_tokens = self._changed_budget(source)
        except PragmaError as error:
            context.record(e.CellEnded(self.key, Status.REJECTED, str(error)))
            return Status.REJECTED
        for readings, _ in clock_events(cell):
            context.record_at(readings, context.time)

        script = script_of(cell, known_values(context.store.held))
        script = replace(script, source=source, started_at=cell.entry.at + context.shift)
        played = Played(0, [], ended_at=cell.entry.at)
        ending = e.CellEnded(self.key, Status.TERMINATED)  # stands if this is cancelled
        as_recorded = False
        worker = None
        try:
            script = await context.overseer.admit(self, script)
            script = replace(script, tools=[*script.tools, *_tools_of_unstarted_servers(script, cell.source)])
            self._source = script.source
            playback = Playback(cell, script, self, edited=script.source != cell.source or bool(self._edits))
            played = playback.played
            worker = await context.pool.acquire(cell.entry.time_zone)
            self._evaluation = Evaluation(worker, script, taped=True)
            await playback.run(self._evaluation)
            context.diverged |= playback.diverged
            ending = self._ending(playback)
            as_recorded = not (playback.diverged or context.ended) and ending.status == recorded_ending(cell).status
        finally:
            if worker:
                context.pool.release(worker)
            self._finish(played, ending, as_recorded, exec_tokens)
            context.overseer.ended(self)
        return ending.status

    # The playback's policy

    async def answer(self, call: OpenCall) -> Reply | None:
        started = call.started
        request = Request(self.key, started.call, Tool(started.tool, ""), started.arguments or "{}")

        async def perform(sent: Request) -> Reply:
            if sent.arguments != request.arguments:  # edited at a breakpoint, so the recorded result does not fit
                return await self._ask(replace(started, arguments=sent.arguments), None)
            reply = self._edited_reply(call) or call.reply or self._reply_by_order(call)
            return reply or await self._ask(started, call.recorded)

        try:
            return await self._context.intercept(request, perform)
        except _Ended:
            self._context.ended = True
            return None

    def record(self, event: e.Event, at: int) -> int:
        context = self._context
        context.record(event, at + context.shift)
        recorded_at = context.time - context.shift
        if isinstance(event, e.CallStarted):
            self._made[event.tool].append(event.call)
            for intervention in self._interventions[event.call]:
                context.record(intervention)
        elif isinstance(event, e.StoreRead) and not event.found and event.name in context.store.held:
            text = f"The recording does not tell what {dump_json(event.name)} held, so load() gave undefined."
            context.record(e.ProblemNoted(f"{self.key}/unknown/{event.index}", self.key, text, event.site))
        return recorded_at

    def allows(self, read: FieldRead, what: str) -> bool:
        text = f"The recording does not settle {what}, so the script got only what is known of it."
        self._context.record(e.ProblemNoted(f"{self.key}/unknown/{read.sequence}/{read.field}", self.key, text))
        return True

    def take(self, report: DebugReport) -> None:
        self._context.overseer.take(self, report)

    async def keep_up(self) -> None:
        await self._context.keep_up()

    # What the debugger needs of a running cell

    @property
    def tape(self) -> Tape | None:
        return self._evaluation.tape if self._evaluation else None

    def instruct(self, order: DebugCommand) -> None:
        if self._evaluation and not self.ending:
            self._evaluation.instruct(order)

    @contextmanager
    def held(self, call: str | None = None) -> Iterator[None]:
        """Its time is the recording's, so it has no clock to stop."""
        yield

    def _edited_reply(self, call: OpenCall) -> Reply | None:
        edited = self._edits.get(call.started.call)
        if edited and call.recorded:
            original = self._cell.text(call.recorded.result or call.recorded.error)
            value = edited.result or edited.error or ""
            self._context.record(e.Edited(self.key, call.started.call, "result", call.started.tool, value, original))
        return edited

    def _reply_by_order(self, call: OpenCall) -> Reply | None:
        """The result of the recorded call in the same place among its tool's calls.

        Once a call has been added to the script or taken out of it, places say nothing.
        """
        tool = call.started.tool
        cell = self._cell
        if call.recorded or not self._context.by_order or self._source.count(tool) != cell.source.count(tool):
            return None
        made = self._made[tool]
        place = made.index(call.started.call)
        recorded = [one for one in cell.calls if one.name == tool]
        recorded = [one for one in recorded if one.evidence != Evidence.INFERRED or one.is_recovered]
        if place >= len(recorded) or recorded[place].key in made:
            return None
        reply = self._edits.get(recorded[place].key) or recorded_reply(cell, recorded[place])
        if reply:
            self._context.record(
                e.CallDecided(self.key, call.started.call, tool, Approval.ONCE, BY_ORDER, Decider.MOCK)
            )
        return reply

    async def _ask(self, call: e.CallStarted, recorded: Entry | None) -> Reply:
        known_part = self._cell.text(recorded.result) if recorded else None
        reply = await self._context.ask(call, known_part)
        if not reply:
            raise _Ended
        return within_limit(reply)

    def _changed_budget(self, source: str) -> int | None:
        """The output limit that an edited pragma asks for. Nothing if the recorded limit still holds."""
        if source == self._cell.source:
            return None
        wanted = read_pragma(source, self.dialect).max_output_tokens
        try:
            if wanted == read_pragma(self._cell.source, self.dialect).max_output_tokens:
                return None
        except PragmaError:
            pass  # the edit has mended it
        return DEFAULT_MAX_TOKENS if wanted is None else wanted

    def _ending(self, playback: Playback) -> e.CellEnded:
        played = playback.played
        if was_cut_short(self._cell) and not playback.diverged and not self._context.ended:
            recorded = recorded_ending(self._cell)
            may_end_by_itself = self._context.diverged or recorded.status == Status.UNFINISHED
            return played.ending if played.ending and may_end_by_itself else recorded
        if played.stuck:
            text = "The script waits for what can never come."
            self._context.record(e.ProblemNoted(f"{self.key}/stuck", self.key, text))
        return played.ending or e.CellEnded(self.key, Status.TERMINATED)

    def _finish(self, played: Played, ending: e.CellEnded, as_recorded: bool, exec_tokens: int | None = None) -> Status:
        """Records the ending and the answers, and commits the writes."""
        context = self._context
        shift = context.shift
        self.ending = ending
        recorded_end = end_time(self._cell, played) + shift
        context.record(ending, recorded_end)
        ended_at = context.time

        if as_recorded:
            answers = [(answered, entry.at) for entry, _, answered in repeat_answers(self._cell, played, ending.error)]
        else:
            answers = list(answers_as_changed(self._cell, played, ending, ended_at - shift, exec_tokens))
        for answered, at in answers:
            if answered.status == Status.RUNNING:
                context.record_at(answered, at + shift)
            else:
                context.record(answered, at + shift)

        if ending.status in COMMITTING:
            written = (event for event, _ in played.events if isinstance(event, e.StoreWritten))
            context.store.expect(Commit(ended_at, {write.name: Stored(write.value) for write in written}))
        context.shift += ended_at - recorded_end  # so that the cells after it still start after it
        return ending.status
