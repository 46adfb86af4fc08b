"""An owner: this process's runtime, gate and writer, driven through the control interface."""

import asyncio
from collections.abc import Callable

from inspector.database.connection import Database
from inspector.database.reader import Reader
from inspector.database.writing.writer import Writer
from inspector.gate.gate import SessionContext
from inspector.gate.order import OptionalStages
from inspector.runtime.cell import CellHooks
from inspector.runtime.pool import WorkerPool
from inspector.workbench.control import CancelJob, State
from inspector.workbench.control.command import Command, Handlers, R, merge_handlers
from inspector.workbench.features.authoring import AuthoringService
from inspector.workbench.features.debugging import DebugService
from inspector.workbench.features.export import ExportService
from inspector.workbench.features.housekeeping import HousekeepingService
from inspector.workbench.features.replay import ReplayService
from inspector.workbench.features.rerun import RerunService
from inspector.workbench.features.review import ReviewService
from inspector.workbench.imports.service import ImportService
from inspector.workbench.jobs import Jobs
from inspector.workbench.live.approvals import PendingApprovals
from inspector.workbench.live.held_calls import HeldCalls
from inspector.workbench.live.registry import SessionRegistry
from inspector.workbench.services import Services
from inspector.workbench.tools.service import ToolService


class Workbench:
    """Wires this process's parts together, and passes each command to the part that handles it."""

    def __init__(self, database: Database, agent: str | None = None, pool: WorkerPool | None = None) -> None:
        """Needs a running event loop.

        `agent` names whom it serves, if that is not the user. A `pool` that is passed in is left open at the end.
        """
        self._own_pool = WorkerPool()
        self._agents = [agent] if agent else []
        self._listeners: list[Callable[[], None]] = []
        loop = asyncio.get_running_loop()
        writer = Writer(
            database,
            on_failure=lambda problem: loop.call_soon_threadsafe(self._set_recording_problem, problem),
            on_resume=lambda: loop.call_soon_threadsafe(self._set_recording_problem, None),
        )
        owner = Services(database, Reader(database), writer, pool or self._own_pool, Jobs(self._changed), self._changed)
        self.owner = owner
        self._files = ImportService(database, owner.jobs, self._changed)
        self.questions = PendingApprovals(self._changed)
        self._tools: ToolService = ToolService(owner, lambda session: session in self.live.running)
        self.live = SessionRegistry(owner, self._tools, self.questions, self._hooks_and_stages)
        replaying = ReplayService(owner, self._tools)
        self.replays = replaying
        self._authoring = AuthoringService(owner, self.live, replaying)
        self._reviewing = ReviewService(owner, replaying, self._tools)
        self._held_calls = HeldCalls(self._changed)
        self._debugging = DebugService(owner, self.live, replaying, self._held_calls)
        sharing = ExportService(owner, replaying, self._reviewing)
        rerunning = RerunService(owner, self.live, replaying, self._held_calls, self._reviewing.stage, self._debugging)
        housekeeping = HousekeepingService(owner, self._end_session)
        self._handlers = merge_handlers(
            self._held_calls.handlers,
            sharing.handlers,
            self._debugging.handlers,
            rerunning.handlers,
            CancelJob.handled_by(self._cancel_job),
            self._files.handlers,
            self.questions.handlers,
            self._tools.handlers,
            self.live.handlers,
            replaying.handlers,
            self._authoring.handlers,
            self._reviewing.handlers,
            housekeeping.handlers,
        )

    def add_handlers(self, handlers: Handlers) -> None:
        """For commands that a package above this one carries out."""
        self._handlers |= handlers

    async def send(self, command: Command[R]) -> R:
        return await self._handlers[type(command)](command)

    def state(self) -> State:
        return State(
            running=self.live.running,
            approvals=self.questions.pending,
            jobs=self.owner.jobs.current,
            servers=self._tools.servers,
            processes=self._tools.processes,
            problem=self.owner.problem,
            warning=self._files.warning or self.owner.database.warning,
            live=self.live.states,
            agents=self._agents,
            debuggers=self._debugging.states,
            waits=self._debugging.waits,
            held=self._held_calls.held,
            windows=self.questions.windows,
            config_warnings=self._tools.warnings,
        )

    def subscribe(self, listener: Callable[[], None]) -> None:
        self._listeners.append(listener)

    def windows_gone(self) -> None:
        self._debugging.release_all()

    async def close(self) -> None:
        self._listeners.clear()
        await self.live.close()
        self._debugging.release_all()
        await self.owner.jobs.cancel(lambda job: True)
        await asyncio.gather(self._own_pool.close(), self._tools.close(), self._files.close(), self._reviewing.close())
        await self.owner.writer.close()

    def _hooks_and_stages(self, seat: SessionContext) -> tuple[CellHooks, OptionalStages]:
        stages = OptionalStages(
            breakpoints=self._debugging.stage(seat),
            mocks=self._authoring.stage(seat),
            guard=self._reviewing.stage(seat),
        )
        return self._debugging.overseer(seat), stages

    async def _end_session(self, session: str) -> None:
        await self.live.end(session)
        self._debugging.forget(session)

    async def _cancel_job(self, command: CancelJob) -> None:
        await self.owner.jobs.cancel(lambda job: job.id == command.job)

    def _set_recording_problem(self, problem: str | None) -> None:
        self.owner.problem = problem
        self._changed()

    def _changed(self) -> None:
        for listener in self._listeners:
            listener()
