"""The sessions in which this owner runs cells."""

import asyncio
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

from inspector.config.locations import inspector_home
from inspector.config.settings import Settings
from inspector.database.writing import changes
from inspector.database.writing.writer import Stream
from inspector.errors import Cancelled, InspectorError
from inspector.gate.gate import Gate, SessionContext
from inspector.gate.order import OptionalStages, build_gate
from inspector.runtime.cell import CellHooks
from inspector.runtime.session import new_cell_key
from inspector.runtime.tool_source import ToolSource
from inspector.script.dialects.description import require_runnable
from inspector.timeline.events import Answered, CellEnded, CellStarted, Emit, Event, now
from inspector.timeline.records import Session, SessionInfo, new_session_id
from inspector.timeline.text import JsonText, well_formed
from inspector.timeline.values import Dialect, Origin, Status
from inspector.tools.demo import demo_scripts
from inspector.workbench import control as c
from inspector.workbench.control.command import merge_handlers
from inspector.workbench.live import agent_session
from inspector.workbench.live.approvals import PendingApprovals
from inspector.workbench.live.session import LiveSession
from inspector.workbench.services import Services
from inspector.workbench.tools.server_pool import ServerSet
from inspector.workbench.tools.service import ToolService


class SessionRegistry:
    """Opens and ends live sessions, for the user and for the adapters in `serve` alike."""

    def __init__(
        self,
        owner: Services,
        tooling: ToolService,
        questions: PendingApprovals,
        oversight: Callable[[SessionContext], tuple[CellHooks, OptionalStages]],
    ) -> None:
        self.tooling = tooling
        self.questions = questions
        self._services = owner
        self._hooks_and_stages = oversight
        self.to_show: dict[str, str] = {}  # the sessions that a window should turn to, with their origins
        self._live: dict[str, LiveSession] = {}
        self._settings: dict[str, Settings] = {}  # of each session, as of its latest cell
        self._opening = asyncio.Lock()
        self._running: Counter[str] = Counter()
        self._stops: Counter[str] = Counter()
        self.handlers = merge_handlers(
            c.NewSession.handled_by(self._new_session),
            c.NewDemo.handled_by(self._new_demo),
            c.RunScript.handled_by(self._run_script),
            c.Stop.handled_by(self._stop),
        )

    @property
    def running(self) -> dict[str, int]:
        """For each session, how many of its cells are starting or running."""
        agents = Counter({session: live.runtime.busy for session, live in self._live.items() if live.for_agent})
        return dict(self._running + agents)

    @property
    def states(self) -> list[c.LiveState]:
        origins = self.to_show | {session: live.session.origin for session, live in self._live.items()}
        awaited = {session for session, live in self._live.items() if live.awaited}
        return [
            c.LiveState(session, origin, awaited=session in awaited, wants_window=session in self.to_show)
            for session, origin in origins.items()
        ]

    @property
    def agent_config(self) -> str | None:
        """The inspector's config.toml, if it needs naming because a throwaway database stands in for its own."""
        path = inspector_home() / "config.toml"
        is_throwaway = self._services.database.path.parent != path.parent
        return str(path) if is_throwaway and path.is_file() else None

    def read_settings(self, config: str | None) -> Settings:
        return self.tooling.settings(config)

    def toolbox(self, info: SessionInfo) -> ServerSet:
        """The configured tools that a session would get once it is opened."""
        return self.tooling.toolbox(agent_session.as_session(info))

    def show(self, session_id: str, origin: Origin) -> None:
        """Asks any window to turn to the session."""
        self.to_show[session_id] = origin
        self._services.changed()

    async def run(
        self,
        session_id: str,
        key: str,
        source: str,
        timeout_seconds: float | None,
        dialect: Dialect,
        file: str | None = None,
    ) -> Status:
        """Runs one of the user's scripts to its end."""
        require_runnable(dialect)
        session = self._services.session(session_id)
        if not session.takes_scripts:
            raise InspectorError("Scripts cannot be added to an imported or replayed session.")
        stops = self._stops[session.id]
        self._running[session.id] += 1
        self._services.changed()
        try:
            self._services.pool.warm()
            live = await self.open(session)
            if self._stops[session.id] != stops:
                raise Cancelled("The run was stopped before it began.")
            status = await live.run(key, source, timeout_seconds, dialect, file)
            await self._services.writer.flush()
            return status
        finally:
            self._running[session.id] -= 1
            self._services.changed()

    async def open(
        self,
        session: Session | SessionInfo,
        settings: Callable[[], Settings] | None = None,
        agents_tools: ToolSource | None = None,
    ) -> LiveSession:
        """Opens a stored Session with its store, or from a SessionInfo an agent's session with an empty store.

        The first fails if the database refuses it, and the second runs unrecorded. `settings` is called before each
        cell, and by default reads the session's configuration.
        """
        settings = settings or partial(self.read_settings, session.config)
        if isinstance(session, SessionInfo):
            stream = await agent_session.claim(self._services, session)
            claimed = agent_session.as_session(replace(session, id=stream.session_id))
            live = self.assemble(claimed, stream, settings, {}, agents_tools)
            live.listeners.append(self._on_agent_event)
            return live
        async with self._opening:
            if session.id not in self._live:
                store = await self._claim(session)
                self.assemble(session, self._services.writer.stream(session.id), settings, store, agents_tools)
                self._services.problem = None
            return self._live[session.id]

    def assemble(
        self,
        session: Session,
        stream: Stream,
        settings: Callable[[], Settings],
        store: Mapping[str, JsonText],
        agents_tools: ToolSource | None = None,
    ) -> LiveSession:
        """A session that is given an agent's own tools gets no way to the configured ones."""
        self._settings[session.id] = Settings()
        with suppress(InspectorError):  # its first cell reports that
            self._settings[session.id] = settings()
        is_hosted = agents_tools is not None
        context = self.context_for(session, lambda: self._settings[session.id], stream.record, is_hosted)
        hooks, stages = self._hooks_and_stages(context)
        gate = self.open_gate(session, context, stages, agents_tools)
        before_cell = partial(self._before_cell, settings, is_hosted)
        live = LiveSession(self._services.pool, gate, stream, store, hooks, session, before_cell)
        self._live[session.id] = live
        self._services.changed()
        return live

    def context_for(
        self, session: Session, settings: Callable[[], Settings], emit: Emit, is_hosted: bool = False
    ) -> SessionContext:
        ask = partial(self.questions.ask, session.id)
        return SessionContext(session.id, is_hosted, settings, emit, ask, partial(self.questions.elicit, session.id))

    def open_gate(
        self,
        session: Session,
        context: SessionContext,
        stages: OptionalStages,
        agents_tools: ToolSource | None = None,
    ) -> Gate:
        """The way to real tools, for a live session or a re-run. `release_tools()` closes it."""
        return build_gate(context, agents_tools or self.tooling.open(context, session), *stages)

    async def start_tools(self, session: Session, needed: Collection[str] | None = None) -> None:
        await self.tooling.prepare(session, needed)

    async def release_tools(self, session_id: str) -> None:
        await self.tooling.release(session_id)

    async def end(self, session: str) -> None:
        """Stops all that a session is doing, and closes it."""
        await self._stop(c.Stop(session))
        while self._running[session]:  # its last answer is still to be recorded
            await asyncio.sleep(0.01)
            await self._stop(c.Stop(session))
        self._live.pop(session, None)
        self._services.changed()
        await self.release_tools(session)

    async def release(self, live: LiveSession) -> None:
        """Ends an agent's session. Afterwards another process may delete it."""
        await self.end(live.session.id)
        if live.recording:
            await agent_session.release(self._services, live.session.id)

    async def close(self) -> None:
        await asyncio.gather(*map(self.end, {*self._running, *self._live}))

    async def _claim(self, session: Session) -> dict[str, JsonText]:
        """Makes this process the owner of a stored session, and returns its store."""
        services = self._services
        claim = partial(changes.claim_session, session_id=session.id, owners=services.database.owners)
        await services.writer.change(claim)
        history = await services.store_history(session.id)
        writes = history.committed()
        texts = services.reader.texts(write.body for write in writes.values())
        await self.release_tools(session.id)
        return {name: texts[write.body.id] for name, write in writes.items() if write.body}

    async def _before_cell(
        self, read_settings: Callable[[], Settings], is_hosted: bool, live: LiveSession, needed: Collection[str] | None
    ) -> None:
        settings = read_settings()
        self._settings[live.session.id] = settings
        if not is_hosted:
            _, cwd = self.tooling.place(live.session)
            live.configure(cwd, settings)
            await live.prepare(self.start_tools(live.session, needed))

    def _on_agent_event(self, event: Event) -> None:
        if isinstance(event, CellStarted | CellEnded | Answered):
            self._services.changed()

    async def _new_session(self, command: c.NewSession) -> str:
        if command.config and command.config != well_formed(command.config):
            raise InspectorError(f"{command.config} cannot be used, because its name is not UTF-8.")
        self.tooling.settings(command.config)  # a wrong file is refused before anything is made
        self._services.pool.warm()
        cwd = well_formed(command.cwd or self.tooling.working_directory())
        info = SessionInfo(new_session_id(), Origin.MANUAL, now(), command.title, cwd=cwd, config=command.config)
        return await self._services.writer.change(partial(changes.ensure_session, info=info))

    async def _new_demo(self, command: c.NewDemo) -> c.Demo:
        session = await self._new_session(c.NewSession("Demo: why does the nightly build fail?", c.DEMO_CONFIG))
        return c.Demo(session, demo_scripts())

    async def _run_script(self, command: c.RunScript) -> str:
        return await self.run(
            command.session, new_cell_key(), command.source, command.timeout_seconds, command.dialect, command.file
        )

    async def _stop(self, command: c.Stop) -> None:
        live = self._live.get(command.session)
        if live:
            live.stop(command.cell)
        if command.cell is None:
            self._stops[command.session] += 1
            await self._services.jobs.cancel(lambda job: job.session == command.session)
            await self.tooling.stop_processes(command.session)
