"""Runs a branch: forks the thread, runs the edited cell, and lets the model go on under our host."""

import contextlib
import logging
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from inspector.database.writing.claims import move_to_thread
from inspector.debugger.replayed_store import Stored
from inspector.errors import Cancelled
from inspector.importers.codex.turn_history import HistoryItem
from inspector.runtime.tool_source import Reply, ToolSource
from inspector.serve.branch.approvals import CodexApprovals
from inspector.serve.branch.edited_cell import EditedCell
from inspector.serve.branch.fork import READ_ONLY_OPTIONS, ThreadFork, fork_thread
from inspector.serve.branch.history import EditedHistory, fallbacks
from inspector.serve.branch.origin import BranchPoint, find_branch_point
from inspector.serve.branch.tools import BranchTools, RecordedAnswers
from inspector.serve.codex.client import AppServerClient, Params, app_server_client
from inspector.serve.host.codex_host import CodexHost
from inspector.serve.host.service import listen, serving, url_of
from inspector.timeline.events import ProblemNoted, TurnStarted, now
from inspector.timeline.recording import RecordedCell
from inspector.timeline.records import SessionInfo, new_session_id
from inspector.timeline.text import one_line
from inspector.timeline.values import Origin
from inspector.workbench.control.branching import Branch
from inspector.workbench.features.rerun import reply_of
from inspector.workbench.jobs import Progress
from inspector.workbench.live.session import LiveSession
from inspector.workbench.workbench import Workbench

log = logging.getLogger(__name__)


async def run_branch(workbench: Workbench, command: Branch) -> str:
    """Gives the branch's session, also if the user has interrupted it."""
    jobs = workbench.owner.jobs
    results = {call: reply_of(decision) for call, decision in command.results.items()}
    point = await find_branch_point(workbench, command.session, command.cell, command.codex)
    start = await jobs.run("Restoring the store", command.session, partial(_load_start, workbench, point, results))
    host = _BranchHost(workbench, _tools_for(start, command.write))
    async with contextlib.AsyncExitStack() as stack:
        stack.push_async_callback(workbench.owner.writer.flush)
        stack.push_async_callback(host.release)
        listener = stack.enter_context(listen("grpc://127.0.0.1:0"))
        await stack.enter_async_context(serving(host, listener))
        options = ["--code-mode-host", url_of(listener), *([] if command.write else READ_ONLY_OPTIONS)]
        client = await stack.enter_async_context(app_server_client(point.codex, options, Path(point.plan.cwd)))
        branch = _BranchRun(host, client, start, command)
        session = await jobs.run("Forking the thread", command.session, branch.open)
        with contextlib.suppress(Cancelled):
            await jobs.run("Codex is working on the branch", session, branch.go_on)
    return session


@dataclass(frozen=True, slots=True)
class _BranchStart:
    """What a branch takes from its origin."""

    point: BranchPoint
    cells: list[RecordedCell]
    index: int  # of the edited cell
    store: dict[str, Stored]
    results: dict[str, Reply]  # the edited ones


async def _load_start(
    workbench: Workbench, point: BranchPoint, results: dict[str, Reply], progress: Progress
) -> _BranchStart:
    replays = workbench.replays
    if point.session.imported:
        # A rebuild recovers the results that a rollout lacks.
        await replays.rebuild(point.session, progress, in_background=True)
    cells = (await replays.load(point.session)).cells
    index = [cell.entry.key for cell in cells].index(point.cell.key)
    return _BranchStart(point, cells, index, await replays.stored_before(point.session, point.cell, progress), results)


def _tools_for(start: _BranchStart, write: bool) -> BranchTools:
    """In a branch that may write, a recorded answer would hide that nothing was written."""
    if write:
        return BranchTools(RecordedAnswers([], {}), RecordedAnswers([], {}))
    later = [*start.cells[start.index + 1 :], start.cells[start.index]]
    return BranchTools(RecordedAnswers(later, start.results), RecordedAnswers(start.cells[: start.index][::-1], {}))


class _BranchHost(CodexHost):
    """The host of one branch. Its session is open before Codex sends a script; a sub-agent gets one as usual."""

    def __init__(self, workbench: Workbench, tools: BranchTools) -> None:
        super().__init__(workbench, log.warning)
        self.tools = tools
        self.live: LiveSession | None = None
        self.thread_id: str | None = None

    def session_for(self, thread_id: str | None, codex_tools: ToolSource) -> LiveSession | None:
        is_branch = thread_id == self.thread_id or not (thread_id or self.tools.codex)
        if not is_branch:
            return None
        self.tools.codex = codex_tools
        return self.live

    async def release(self) -> None:
        if self.live:
            await self.sessions.release(self.live)


class _BranchRun:
    """The steps of one branch, once the host and the app-server are up."""

    _fork: ThreadFork
    _live: LiveSession
    _approvals: CodexApprovals

    def __init__(self, host: _BranchHost, client: AppServerClient, start: _BranchStart, command: Branch) -> None:
        self._host = host
        self._workbench = host.workbench
        self._client = client
        self._start = start
        self._command = command
        self._title = one_line(f"Branch at cell {start.index + 1} · {start.point.session.title}", 120)
        self._started_at = now()  # before the fork, so that the rollout's first prompt does not replace the title

    async def open(self, progress: Progress) -> str:
        """Forks the thread, and opens its session."""
        point = self._start.point
        sessions = self._workbench.live
        await self._fork_thread()
        info = SessionInfo(
            new_session_id(),
            Origin.CODEX_HOST,
            self._started_at,
            self._title,
            thread_id=self._fork.id,
            parent=point.session.id,
            cwd=point.plan.cwd,
        )
        live = await sessions.open(info, self._host.settings, self._host.tools)
        self._live = live
        self._host.live = live
        self._host.tools.emit = live.record
        ask = partial(sessions.questions.ask, live.session.id)
        self._approvals = CodexApprovals(ask, live.record, self._host.tools.in_codex)
        self._client.on_notification = self._on_notification
        if self._command.write:
            self._client.on_request = self._approvals.answer
        sessions.show(live.session.id, Origin.CODEX_HOST)
        return live.session.id

    async def go_on(self, progress: Progress) -> None:
        """Runs the edited cell, and then the model's turn. Cancelling interrupts it."""
        try:
            items = await self._run_edited_cell()
        except BaseException:
            await self._fork.delete()  # without the cell it is no branch, and it would keep the origin from deletion
            await self._move_session(None)
            raise
        refusal = await self._run_turn(items)
        cell = self._start.point.cell
        for number, (left_out, plainer) in enumerate(fallbacks(items, cell.call_id or cell.key)):
            if not refusal:
                break
            text = f"The model service refused the edited history, so it was sent again without {left_out}. {refusal}"
            self._live.record(ProblemNoted(f"fallback/{number}", None, text))
            await self._fork.delete()
            await self._fork_thread()
            await self._move_session(self._fork.id)
            refusal = await self._run_turn(plainer)

    async def _fork_thread(self) -> None:
        database = self._workbench.owner.database.path
        self._fork = await fork_thread(self._client, self._start.point, self._command.write, database)
        self._host.thread_id = self._fork.id

    async def _move_session(self, thread_id: str | None) -> None:
        services = self._workbench.owner
        session = self._live.session.id
        await services.writer.change(partial(move_to_thread, session, thread_id, services.database.owners))

    async def _run_edited_cell(self) -> list[HistoryItem]:
        start = self._start
        recorded = start.cells[start.index]
        history = EditedHistory(start.point.history)
        cell = EditedCell(self._workbench, self._live, self._host.tools, recorded, self._command.write)
        source = recorded.source if self._command.source is None else self._command.source
        await cell.run(source, start.results, start.store, history)
        return history.items(cell.source, cell.answers, cell.notifications)

    async def _run_turn(self, items: list[HistoryItem]) -> str | None:
        """Gives the model service's complaint, if it refused the history."""
        fork = self._fork
        try:
            await fork.set_name(self._title)
            turn = await fork.start_turn(items, self._command.say, self._command.write)
            self._live.record_at(TurnStarted(turn), self._started_at)  # the edited cell belongs to it
            self._host.follow(fork.rollout)
            return await fork.wait_for_turn()
        finally:
            await fork.interrupt()
            if not self._command.write:
                await fork.forget_profile()

    def _on_notification(self, method: str, params: Params) -> None:
        self._fork.on_notification(method, params)
        self._approvals.on_notification(method, params)
