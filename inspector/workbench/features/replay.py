"""Replays and what rests on them: a rebuilt store, and a fork that starts from a recorded cell's store."""

import asyncio
from collections import Counter
from functools import partial

from inspector.database.writing.changes import ensure_session
from inspector.database.writing.writer import Stream
from inspector.debugger.inherited_events import surroundings
from inspector.debugger.replay import Replayed, replay_alone, replay_session
from inspector.debugger.replayed_store import Stored, stored_by
from inspector.errors import InspectorError
from inspector.script.dialects.description import require_runnable
from inspector.script.syntax import named_tools, uses_store
from inspector.timeline.events import StoreWritten, now
from inspector.timeline.recording import RecordedCell, Recording, payloads_of
from inspector.timeline.records import Entry, Kind, Session, SessionInfo, new_session_id
from inspector.timeline.text import well_formed
from inspector.timeline.values import Dialect, Origin
from inspector.tools.mcp.source import asks_first
from inspector.workbench.control.command import merge_handlers
from inspector.workbench.control.replays import Fork, PlannedTool, PlanRerun, Rebuild, Replay, RerunPlan
from inspector.workbench.features.rebuild import Rebuilder
from inspector.workbench.jobs import Progress
from inspector.workbench.services import Services
from inspector.workbench.tools.service import ToolService


class ReplayService:
    """Carries out the commands that replay a session or fork it at a cell."""

    def __init__(self, owner: Services, tooling: ToolService) -> None:
        self._services = owner
        self._tools = tooling
        self._pool = owner.pool
        self._reader = owner.reader
        self._writer = owner.writer
        self._rebuilder = Rebuilder(owner)
        self.handlers = merge_handlers(
            Replay.handled_by(self._on_replay),
            Rebuild.handled_by(self._on_rebuild),
            Fork.handled_by(self._on_fork),
            PlanRerun.handled_by(self._plan_rerun),
        )

    async def _on_replay(self, command: Replay) -> str:
        session = self._services.session(command.session)
        return await self._services.jobs.run("Replaying", session.id, partial(self.replay, session, command.cell))

    async def _on_rebuild(self, command: Rebuild) -> None:
        session = self._services.session(command.session)
        work = partial(self.rebuild_to_read, session, in_background=command.apart)
        await self._services.jobs.run("Rebuilding", session.id, work)

    async def _on_fork(self, command: Fork) -> str:
        session = self._services.session(command.session)
        forking = partial(self.fork_at, session, self.cell(session, command.cell), Origin.MANUAL, "Live re-run of")
        return (await self._services.jobs.run("Restoring the store", session.id, forking)).session_id

    async def _plan_rerun(self, command: PlanRerun) -> RerunPlan:
        session = self._services.session(command.session)
        cell = self.cell(session, command.cell)
        toolbox = self._tools.toolbox(session)
        _, cwd = self._tools.place(session)
        await self._services.jobs.run("Starting tools", session.id, lambda _: toolbox.start())
        store = await self._services.jobs.run(
            "Restoring the store", session.id, partial(self.store_before, session, cell)
        )
        sent = Counter(call.name for call in self._reader.entries(session.id, [Kind.CALL], cell.id))
        names, any_tool = named_tools(command.source or self._reader.text(cell.body) or "")
        any_tool |= cell.dialect != Dialect.CODEX  # only Codex's scripts spell their tools out
        offered = {tool.name: tool for tool in toolbox.tools}
        tools = []
        for name in sorted(names | sent.keys() | (offered.keys() if any_tool else set())):
            tool = offered.get(name)
            asks = bool(tool and asks_first(toolbox.settings, tool))
            tools.append(PlannedTool(name, tool is not None, bool(tool and tool.read_only), asks, sent[name]))
        unknown = [name for name, write in store.items() if not write.body]
        return RerunPlan(tools, any_tool, cwd, toolbox.config, unknown)

    def cell(self, session: Session, key: str) -> Entry:
        cell = self._reader.entry_by_key(session.id, Kind.CELL, key)
        if not cell:
            raise InspectorError(f"Session {session.id} has no cell {key}.")
        require_runnable(cell.dialect)
        return cell

    async def replay(self, session: Session, cell: str | None, progress: Progress) -> str:
        if cell is None:
            recording = await self.load(session)
            for one in recording.cells:
                require_runnable(one.entry.dialect)
            stream = await self._fork(session, Origin.REPLAY, f"Replay of {session.title}")
            for event, at in surroundings(recording, recording.top_level):
                stream.record_at(event, at)
        else:
            entry = self.cell(session, cell)
            stream = await self.fork_at(session, entry, Origin.REPLAY, "Replay of", progress)
            alone = [await asyncio.to_thread(self._load_cell, session, cell)]
            seeded = await asyncio.to_thread(self._reader.recording, stream.session_id)
            recording = Recording([*seeded.top_level, entry], alone, seeded.texts)
        done = 0
        async for replayed in replay_session(self._pool, recording):
            for event, at in (*replayed.events, (replayed.judged, replayed.commit.at)):
                stream.record_at(event, at)
            done += 1
            progress(done / len(recording.cells))
            await stream.keep_up()
        await self._writer.flush()
        if stream.failure:
            raise InspectorError(stream.failure)
        return stream.session_id

    async def replay_unlisted(self, session_id: str, cell: str) -> Replayed:
        """One cell on the store as it was then, into no session."""
        session = self._services.session(session_id)

        async def replay(progress: Progress) -> Replayed:
            store = await self.stored_before(session, self.cell(session, cell), progress)
            return await replay_alone(self._pool, await asyncio.to_thread(self._load_cell, session, cell), store)

        return await self._services.jobs.run("Replaying the cell", session.id, replay)

    async def rebuild(self, session: Session, progress: Progress, in_background: bool = False) -> None:
        await self._rebuilder.rebuild(session.id, progress, in_background)

    async def rebuild_to_read(self, session: Session, progress: Progress, in_background: bool = False) -> None:
        await self._rebuilder.rebuild_to_read(session.id, progress, in_background)

    async def store_before(self, session: Session, cell: Entry, progress: Progress) -> dict[str, Entry]:
        """The write behind each key of the store, as a cell found it."""
        if session.imported and await asyncio.to_thread(self._may_have_stored, session, cell):
            await self.rebuild(session, progress)
        return (await self._services.store_history(session.id)).before(cell)

    async def stored_before(self, session: Session, cell: Entry, progress: Progress) -> dict[str, Stored]:
        """The same, as values to run on."""
        writes = await self.store_before(session, cell, progress)
        texts = self._reader.texts(write.body for write in writes.values())
        return {name: stored_by(write, texts) for name, write in writes.items()}

    def _may_have_stored(self, session: Session, cell: Entry) -> bool:
        """Few agents use the store, and rebuilding it replays the whole session."""
        earlier = [one.body for one in self._reader.entries(session.id, [Kind.CELL]) if one.order < cell.order]
        return any(map(uses_store, self._reader.texts(earlier).values()))

    async def load(self, session: Session) -> Recording:
        await self._writer.flush()
        return await asyncio.to_thread(self._reader.recording, session.id)

    def _load_cell(self, session: Session, key: str) -> RecordedCell:
        entry = self.cell(session, key)
        children = self._reader.entries(session.id, cell=entry.id)
        return RecordedCell(entry, children, self._reader.texts(payloads_of([entry, *children])))

    async def _fork(self, session: Session, origin: Origin, title: str) -> Stream:
        config, cwd = self._tools.place(session)
        shown_cwd = session.cwd if origin == Origin.REPLAY else well_formed(cwd)
        info = SessionInfo(new_session_id(), origin, now(), title, parent=session.id, cwd=shown_cwd, config=config)
        return self._writer.stream(await self._writer.change(lambda connection: ensure_session(connection, info)))

    async def fork_at(self, session: Session, cell: Entry, origin: Origin, verb: str, progress: Progress) -> Stream:
        """Starts a new session with the store that a cell found."""
        store = await self.store_before(session, cell, progress)
        number = [row.id for row in self._reader.outline(session.id) if row.kind == Kind.CELL].index(cell.id) + 1
        stream = await self._fork(session, origin, f"{verb} cell {number} · {session.title}")
        at = cell.at - 1 if origin == Origin.REPLAY else now()
        for index, (name, write) in enumerate(store.items()):
            value = self._reader.text(write.body)
            stream.record_at(StoreWritten(None, index, name, value, doubt=write.doubt), at)
        await self._writer.flush()
        return stream
