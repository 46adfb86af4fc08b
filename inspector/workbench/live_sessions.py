"""The sessions in which this owner runs cells."""

import asyncio
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial

from inspector.config.settings import Settings
from inspector.database import changes
from inspector.database.writer import Stream
from inspector.errors import Cancelled, InspectorError
from inspector.gate.gate import Seat
from inspector.gate.order import OptionalStages, build_gate
from inspector.runtime.cell import Overseer
from inspector.runtime.session import new_cell_key
from inspector.runtime.tool_source import ToolSource
from inspector.script.dialects.description import require_runnable
from inspector.timeline.events import now
from inspector.timeline.records import Session, SessionInfo, new_session_id
from inspector.timeline.text import JsonText, well_formed
from inspector.timeline.values import Dialect, Origin, Status
from inspector.tools.demo import demo_scripts
from inspector.workbench import control as c
from inspector.workbench.live_session import LiveSession
from inspector.workbench.owner import Handlers, Owner
from inspector.workbench.questions import Questions
from inspector.workbench.tooling import Tooling


class LiveSessions:
    def __init__(
        self,
        owner: Owner,
        tooling: Tooling,
        questions: Questions,
        oversight: Callable[[Seat], tuple[Overseer, OptionalStages]],
    ) -> None:
        self._owner, self.tooling, self.questions, self._oversight = owner, tooling, questions, oversight
        self.to_show: dict[str, str] = {}  # the sessions that a window should turn to, with their origins
        self._live: dict[str, LiveSession] = {}
        self._settings: dict[str, Settings] = {}
        self._opening = asyncio.Lock()
        self._running: Counter[str] = Counter()
        self._stops: Counter[str] = Counter()
        self.handlers: Handlers = {
            c.NewSession: self._new_session,
            c.NewDemo: self._new_demo,
            c.RunScript: self._run_script,
            c.Stop: self._stop,
        }

    @property
    def running(self) -> dict[str, int]:
        agents = Counter({session: live.runtime.busy for session, live in self._live.items() if live.for_agent})
        return dict(self._running + agents)

    @property
    def states(self) -> list[c.LiveState]:
        origins = self.to_show | {session: live.session.origin for session, live in self._live.items()}
        awaited = {session for session, live in self._live.items() if live.awaited}
        return [c.LiveState(one, origin, one in awaited, one in self.to_show) for one, origin in origins.items()]

    async def run(
        self, session_id: str, key: str, source: str, timeout_seconds: float | None, dialect: Dialect
    ) -> Status:
        require_runnable(dialect)
        session = self._owner.session(session_id)
        if not session.takes_scripts:
            raise InspectorError("Scripts cannot be added to an imported or replayed session.")
        stops = self._stops[session.id]
        self._running[session.id] += 1
        self._owner.changed()
        try:
            self._owner.pool.warm()
            settings = self._settings[session.id] = self.tooling.settings(session.config)
            live = await self.open(session)
            if self._stops[session.id] != stops:
                raise Cancelled("The run was stopped before it began.")
            live.configure(self.tooling.place(session)[1], settings)
            await live.prepare(self.tooling.prepare(session))
            status = await live.run(key, source, timeout_seconds, dialect)
            await self._owner.writer.flush()
            return status
        finally:
            self._running[session.id] -= 1
            self._owner.changed()

    async def open(self, session: Session) -> LiveSession:
        owner = self._owner
        async with self._opening:
            if session.id not in self._live:
                await owner.writer.change(
                    partial(changes.claim_session, session_id=session.id, owners=owner.database.owners)
                )
                writes = (await owner.store_history(session.id)).committed()
                texts = owner.reader.texts(write.body for write in writes.values())
                store = {name: texts[write.body.id] for name, write in writes.items() if write.body}
                await self.tooling.release(session.id)
                self.assemble(session, owner.writer.stream(session.id), lambda: self._settings[session.id], store)
                owner.problem = None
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
        ask = partial(self.questions.ask, session.id)
        seat = Seat(session.id, agents_tools is not None, settings, stream.record, ask)
        overseer, stages = self._oversight(seat)
        gate = build_gate(seat, agents_tools or self.tooling.open(seat, session), *stages)
        live = self._live[session.id] = LiveSession(self._owner.pool, gate, stream, store, overseer, session)
        self._owner.changed()
        return live

    async def end(self, session: str) -> None:
        """Stop all that a session is doing, and let go of it."""
        await self._stop(c.Stop(session))
        while self._running[session]:  # its last answer is still to be recorded
            await asyncio.sleep(0.01)
            await self._stop(c.Stop(session))
        self._live.pop(session, None)
        self._owner.changed()
        await self.tooling.release(session)

    async def close(self) -> None:
        await asyncio.gather(*map(self.end, {*self._running, *self._live}))

    async def _new_session(self, command: c.NewSession) -> str:
        if command.config and command.config != well_formed(command.config):
            raise InspectorError(f"{command.config} cannot be used, because its name is not UTF-8.")
        self.tooling.settings(command.config)  # a wrong file is refused before anything is made
        self._owner.pool.warm()
        cwd = well_formed(command.cwd or self.tooling.working_directory())
        info = SessionInfo(new_session_id(), Origin.MANUAL, now(), command.title, cwd=cwd, config=command.config)
        return await self._owner.writer.change(partial(changes.ensure_session, info=info))

    async def _new_demo(self, command: c.NewDemo) -> c.Demo:
        session = await self._new_session(c.NewSession("Demo: why does the nightly build fail?", c.DEMO_CONFIG))
        return c.Demo(session, demo_scripts())

    async def _run_script(self, command: c.RunScript) -> str:
        return await self.run(command.session, new_cell_key(), command.source, command.timeout_seconds, command.dialect)

    async def _stop(self, command: c.Stop) -> None:
        if live := self._live.get(command.session):
            live.stop(command.cell)
        if command.cell is None:
            self._stops[command.session] += 1
            await self._owner.jobs.cancel(lambda job: job.session == command.session)
            await self.tooling.stop_processes(command.session)
