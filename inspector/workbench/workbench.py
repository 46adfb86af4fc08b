"""An owner: this process's runtime, gate and writer, steered through the control interface."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, cast

from inspector.database import changes
from inspector.database.connection import Database
from inspector.database.reader import Reader
from inspector.database.writer import Writer
from inspector.errors import Cancelled, InspectorError
from inspector.gate.approvals import needs_approval
from inspector.runtime.pool import WorkerPool
from inspector.runtime.tool_source import Request
from inspector.script.syntax import named_tools
from inspector.timeline.events import now
from inspector.timeline.records import Kind, Session, SessionInfo, new_session_id
from inspector.timeline.text import well_formed
from inspector.timeline.values import Approval, Origin
from inspector.tools.demo import demo_scripts
from inspector.tools.mcp_servers import ServerStatus
from inspector.workbench import control as c
from inspector.workbench.files import Files
from inspector.workbench.jobs import Jobs, Progress
from inspector.workbench.live_session import LiveSession
from inspector.workbench.replaying import Replaying, place_for_live_run, working_directory
from inspector.workbench.toolboxes import Toolbox, Toolboxes


class Workbench:
    def __init__(self, database: Database) -> None:
        """Needs a running event loop."""
        self._database, self._reader = database, Reader(database)
        self._listeners: list[Callable[[], None]] = []
        self._problem: str | None = None
        loop = asyncio.get_running_loop()
        self._writer = Writer(database, lambda problem: loop.call_soon_threadsafe(self._recording_failed, problem))
        self._pool = WorkerPool()
        self._jobs = Jobs(self._changed)
        self._files = Files(database, self._jobs, self._changed)
        self._replaying = Replaying(self._pool, self._reader, self._writer)
        self._toolboxes = Toolboxes(database.path.parent / "config.toml", self._server_changed)
        self._live: dict[str, LiveSession] = {}
        self._opening = asyncio.Lock()
        self._running: Counter[str] = Counter()
        self._stops: Counter[str] = Counter()
        self._approvals: dict[str, tuple[c.PendingApproval, asyncio.Future[tuple[Approval, str]]]] = {}
        self._handlers: dict[type, Callable[[Any], Awaitable[object]]] = {
            c.NewSession: self._new_session,
            c.NewDemo: self._new_demo,
            c.RunScript: self._run_script,
            c.Stop: self._stop,
            c.Decide: self._decide,
            c.Replay: self._replay,
            c.Rebuild: self._rebuild,
            c.PlanRerun: self._plan_rerun,
            c.Fork: self._fork,
            c.Import: self._files.bring_in,
            c.CountCodexSessions: self._files.count_codex_sessions,
            c.Follow: self._files.follow,
            c.Prune: self._prune,
            c.CancelJob: self._cancel_job,
            c.Rename: self._rename,
            c.Delete: self._delete,
            c.ListTools: self._list_tools,
        }

    async def send(self, command: c.Command[c.R]) -> c.R:
        return cast(c.R, await self._handlers[type(command)](command))

    def state(self) -> c.State:
        return c.State(
            running=dict(+self._running),
            approvals=[pending for pending, decision in self._approvals.values() if not decision.done()],
            jobs=self._jobs.current,
            servers=[server for toolbox in self._toolboxes.all for server in toolbox.server_states()],
            problem=self._problem,
            warning=self._files.warning,
        )

    def subscribe(self, listener: Callable[[], None]) -> None:
        self._listeners.append(listener)

    async def close(self) -> None:
        self._listeners.clear()
        await asyncio.gather(*map(self._stop_and_wait, list(self._running)))
        await self._jobs.cancel(lambda job: True)
        await asyncio.gather(self._pool.close(), self._toolboxes.close(), self._files.close())
        await self._writer.close()

    async def _new_session(self, command: c.NewSession) -> str:
        if command.config and command.config != well_formed(command.config):
            raise InspectorError(f"{command.config} cannot be used, because its name is not UTF-8.")
        self._toolboxes.settings(command.config)  # a wrong file is refused before anything is made
        self._pool.warm()
        cwd = well_formed(command.cwd or working_directory())
        info = SessionInfo(new_session_id(), Origin.MANUAL, now(), command.title, cwd=cwd, config=command.config)
        return await self._writer.change(partial(changes.ensure_session, info=info))

    async def _new_demo(self, command: c.NewDemo) -> c.Demo:
        session = await self._new_session(c.NewSession("Demo: why does the nightly build fail?", c.DEMO_CONFIG))
        return c.Demo(session, demo_scripts())

    async def _run_script(self, command: c.RunScript) -> str:
        session = self._session(command.session)
        if session.origin != Origin.MANUAL:
            raise InspectorError("Scripts cannot be added to an imported or replayed session.")
        stops = self._stops[session.id]
        self._running[session.id] += 1
        self._changed()
        try:
            self._pool.warm()
            toolbox = self._toolboxes.get(*place_for_live_run(session))
            live = await self._open(session, toolbox)
            await self._close_replaced_tools()
            if self._stops[session.id] != stops:
                raise Cancelled("The run was stopped before it began.")
            status = await live.run(toolbox, command.source, command.timeout_seconds)
            await self._writer.flush()
            return status
        finally:
            self._running[session.id] -= 1
            self._changed()

    async def _open(self, session: Session, toolbox: Toolbox) -> LiveSession:
        async with self._opening:
            # After a failure to record, the database's store is the one that a replay will see.
            if session.id not in self._live or not (self._live[session.id].recording or self._running[session.id] > 1):
                await self._writer.change(
                    partial(changes.claim_session, session_id=session.id, owners=self._database.owners)
                )
                writes = (await self._replaying.history(session.id)).committed()
                texts = self._reader.texts(write.body for write in writes.values())
                store = {name: texts[write.body.id] for name, write in writes.items() if write.body}
                stream, ask = self._writer.stream(session.id), partial(self._ask, session.id)
                cwd = place_for_live_run(session)[1]
                self._live[session.id] = LiveSession(self._pool, toolbox, stream, ask, cwd, store)
                self._problem = None
            return self._live[session.id]

    async def _stop(self, command: c.Stop) -> None:
        if live := self._live.get(command.session):
            live.stop(command.cell)
        if command.cell is None:
            self._stops[command.session] += 1
            await self._jobs.cancel(lambda job: job.session == command.session)

    async def _stop_and_wait(self, session: str) -> None:
        await self._stop(c.Stop(session))
        while self._running[session]:  # its last answer is still to be recorded
            await asyncio.sleep(0.01)
            await self._stop(c.Stop(session))

    async def _ask(self, session: str, request: Request) -> tuple[Approval, str]:
        decision: asyncio.Future[tuple[Approval, str]] = asyncio.get_running_loop().create_future()
        pending = c.PendingApproval(session, request.call, request.tool.name, request.arguments)
        self._approvals[request.call] = pending, decision
        self._changed()
        try:
            return await decision
        finally:
            del self._approvals[request.call]
            self._changed()

    async def _decide(self, command: c.Decide) -> None:
        asked, decision = self._approvals.get(command.call, (None, None))
        if not asked or not decision or decision.done():
            return
        for pending, decision in self._approvals.values():
            same_tool = (pending.session, pending.tool) == (asked.session, asked.tool)
            if (pending is asked or (same_tool and command.approval == Approval.SESSION)) and not decision.done():
                decision.set_result((command.approval, command.reason))

    async def _replay(self, command: c.Replay) -> str:
        session = self._session(command.session)
        return await self._jobs.run("Replaying", session.id, partial(self._replaying.replay, session, command.cell))

    async def _rebuild(self, command: c.Rebuild) -> None:
        session = self._session(command.session)
        await self._jobs.run("Rebuilding the store", session.id, partial(self._replaying.rebuild, session))

    async def _fork(self, command: c.Fork) -> str:
        session = self._session(command.session)
        return await self._jobs.run(
            "Restoring the store", session.id, partial(self._replaying.fork, session, command.cell)
        )

    async def _plan_rerun(self, command: c.PlanRerun) -> c.RerunPlan:
        session = self._session(command.session)
        cell = self._replaying.cell(session, command.cell)
        config, cwd = place_for_live_run(session)
        toolbox = self._toolboxes.get(config, cwd)
        await self._jobs.run("Starting tools", session.id, lambda _: toolbox.start())
        store = await self._jobs.run(
            "Restoring the store", session.id, partial(self._replaying.store_before, session, cell)
        )
        sent = Counter(call.name for call in self._reader.entries(session.id, [Kind.CALL], cell.id))
        names, any_tool = named_tools(self._reader.text(cell.body) or "")
        offered = {tool.name: tool for tool in toolbox.tools}
        tools = []
        for name in sorted(names | sent.keys() | (offered.keys() if any_tool else set())):
            tool = offered.get(name)
            asks = bool(tool and toolbox.settings.ask_approval and needs_approval(tool))
            tools.append(c.PlannedTool(name, tool is not None, bool(tool and tool.read_only), asks, sent[name]))
        unknown = [name for name, write in store.items() if not write.body]
        return c.RerunPlan(tools, any_tool, cwd, toolbox.config, unknown)

    async def _cancel_job(self, command: c.CancelJob) -> None:
        await self._jobs.cancel(lambda job: job.id == command.job)

    async def _rename(self, command: c.Rename) -> None:
        await self._writer.change(partial(changes.rename_session, session_id=command.session, title=command.title))

    async def _delete(self, command: c.Delete) -> None:
        await self._remove(command.session)
        await self._writer.run(self._database.shrink)

    async def _prune(self, command: c.Prune) -> c.Pruned:
        idle = self._reader.idle_since(now() - command.older_than_days * 86_400 * 10**6)
        old = [session.id for session in idle if not session.running]

        async def remove_all(progress: Progress) -> None:
            try:
                for done, session in enumerate(old, 1):
                    await self._remove(session)
                    progress(done / len(old))
            finally:
                await self._writer.run(self._database.shrink)

        if old and not command.dry_run:
            await self._jobs.run("Pruning", None, remove_all)
        return c.Pruned(len(old))

    async def _remove(self, session: str) -> None:
        await self._stop_and_wait(session)
        self._live.pop(session, None)
        await self._writer.change(partial(changes.delete_session, session_id=session, owners=self._database.owners))

    async def _list_tools(self, command: c.ListTools) -> c.Catalog:
        session = self._reader.session(command.session) if command.session else None
        config, cwd = place_for_live_run(session) if session else (None, working_directory())
        toolbox = self._toolboxes.get(config, cwd, command.restart)
        await self._close_replaced_tools()
        if command.start or command.restart:
            await toolbox.start()
        return toolbox.catalog()

    async def _close_replaced_tools(self) -> None:
        busy = [live.toolbox for live in self._live.values() if live.has_running_cells]
        await self._toolboxes.close_replaced(lambda toolbox: toolbox in busy)

    def _session(self, session_id: str) -> Session:
        session = self._reader.session(session_id)
        if not session:
            raise InspectorError(f"Session {session_id} has been deleted.")
        return session

    def _server_changed(self, toolbox: Toolbox, server: ServerStatus) -> None:
        for session, live in self._live.items():
            if live.toolbox is toolbox and self._running[session]:
                live.note(server)
        self._changed()

    def _recording_failed(self, problem: str) -> None:
        self._problem = problem
        self._changed()

    def _changed(self) -> None:
        for listener in self._listeners:
            listener()
