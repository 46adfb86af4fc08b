"""Replays and what rests on them: a rebuilt store, and a fork that starts from a recorded cell's store."""

import asyncio
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from inspector.analysis.store_history import STORE_KINDS, StoreHistory
from inspector.database.changes import ensure_session, replace_rebuilt
from inspector.database.reader import Reader
from inspector.database.writer import Stream, Writer
from inspector.debugger.rebuild import rebuilt_events
from inspector.debugger.replay import replay_session
from inspector.errors import InspectorError
from inspector.runtime.pool import WorkerPool
from inspector.timeline.events import Event, MessageSent, RuntimeStarted, Stamped, StoreWritten, now
from inspector.timeline.recording import Recording
from inspector.timeline.records import Entry, Kind, Session, SessionInfo, new_session_id
from inspector.timeline.text import well_formed
from inspector.timeline.values import Origin
from inspector.workbench.jobs import Progress


def working_directory() -> str:
    try:
        return str(Path.cwd())
    except OSError:
        raise InspectorError("The current directory no longer exists. Start the inspector in another.") from None


def place_for_live_run(session: Session) -> tuple[str | None, str]:
    """The configuration and directory for running a session's cell live. A file never chooses either."""
    own_directory = session.origin == Origin.MANUAL and session.cwd and Path(session.cwd).is_dir()
    return session.config, session.cwd if own_directory and session.cwd else working_directory()


class Replaying:
    def __init__(self, pool: WorkerPool, reader: Reader, writer: Writer) -> None:
        self._pool, self._reader, self._writer = pool, reader, writer

    def cell(self, session: Session, key: str) -> Entry:
        cell = self._reader.entry_by_key(session.id, Kind.CELL, key)
        if not cell:
            raise InspectorError(f"Session {session.id} has no cell {key}.")
        return cell

    async def replay(self, session: Session, cell: str | None, progress: Progress) -> str:
        if cell is None:
            recording = await self._load(session)
            stream = await self._fork(session, Origin.REPLAY, f"Replay of {session.title}")
            for event, at in _surroundings(recording):
                stream.record_at(event, at)
        else:
            entry = self.cell(session, cell)
            stream = await self._fork_at(session, entry, Origin.REPLAY, "Replay", progress)
            alone = [recorded for recorded in (await self._load(session)).cells if recorded.entry.id == entry.id]
            seeded = await asyncio.to_thread(self._reader.recording, stream.session_id)
            recording = Recording([*seeded.top_level, entry], alone, seeded.texts)
        done = 0
        async for replayed in replay_session(self._pool, recording):
            for event, at in (*replayed.events, (replayed.judged, replayed.commit.at)):
                stream.record_at(event, at)
            progress((done := done + 1) / len(recording.cells))
            await stream.keep_up()
        await self._writer.flush()
        if stream.failure:
            raise InspectorError(stream.failure)
        return stream.session_id

    async def rebuild(self, session: Session, progress: Progress) -> None:
        # An import that lands meanwhile voids the result, and a fork must not start from a stale store.
        while (current := self._reader.session(session.id)) and current.imported and not current.rebuilt:
            await self._rebuild(current, progress)

    async def _rebuild(self, session: Session, progress: Progress) -> None:
        recording = await self._load(session)
        found: list[Stamped] = []
        done = 0
        async for replayed in replay_session(self._pool, recording):
            found += rebuilt_events(replayed)
            progress((done := done + 1) / len(recording.cells))
        await self._writer.change(lambda connection: replace_rebuilt(connection, session.id, session.revision, found))

    async def fork(self, session: Session, cell: str, progress: Progress) -> str:
        stream = await self._fork_at(session, self.cell(session, cell), Origin.MANUAL, "Re-run", progress)
        return stream.session_id

    async def store_before(self, session: Session, cell: Entry, progress: Progress) -> dict[str, Entry]:
        await self.rebuild(session, progress)
        return (await self.history(session.id)).before(cell)

    async def history(self, session_id: str) -> StoreHistory:
        await self._writer.flush()
        return StoreHistory(await asyncio.to_thread(self._reader.entries, session_id, STORE_KINDS))

    async def _load(self, session: Session) -> Recording:
        await self._writer.flush()
        return await asyncio.to_thread(self._reader.recording, session.id)

    async def _fork(self, session: Session, origin: Origin, title: str) -> Stream:
        config, cwd = place_for_live_run(session)
        info = SessionInfo(
            new_session_id(), origin, now(), title, parent=session.id, cwd=well_formed(cwd), config=config
        )
        if origin == Origin.REPLAY:
            info = replace(info, cwd=session.cwd)
        return self._writer.stream(await self._writer.change(lambda connection: ensure_session(connection, info)))

    async def _fork_at(self, session: Session, cell: Entry, origin: Origin, verb: str, progress: Progress) -> Stream:
        store = await self.store_before(session, cell, progress)
        number = [row.id for row in self._reader.outline(session.id) if row.kind == Kind.CELL].index(cell.id) + 1
        stream = await self._fork(session, origin, f"{verb} of cell {number} · {session.title}")
        at = cell.at - 1 if origin == Origin.REPLAY else now()
        for index, (name, write) in enumerate(store.items()):
            value = self._reader.text(write.body)
            stream.record_at(StoreWritten(None, index, name, value, doubt=write.details.get("doubt")), at)
        await self._writer.flush()
        return stream


def _surroundings(recording: Recording) -> Iterator[tuple[Event, int]]:
    """What lies between the cells, which a replay takes over as it is."""
    for index, entry in enumerate(recording.top_level):
        body = recording.texts[entry.body.id] if entry.body else None
        if entry.kind == Kind.MESSAGE:
            yield MessageSent(entry.key, entry.name, body or ""), entry.at
        elif entry.kind == Kind.RESTART:
            yield RuntimeStarted(entry.key), entry.at
        elif entry.kind == Kind.STORE_WRITE:
            yield StoreWritten(None, index, entry.name, body, doubt=entry.details.get("doubt")), entry.at
