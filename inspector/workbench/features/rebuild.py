"""Rebuilds an imported session, by a replay that is not listed. Only the cells that a change reaches run again."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from weakref import WeakValueDictionary

from sqlalchemy import Connection

from inspector.database.connection import Database
from inspector.database.derived.rebuilt_cells import RebuildState, read_cell_states
from inspector.database.format import DatabaseError
from inspector.database.reader import Reader
from inspector.database.writing.changes import replace_rebuilt
from inspector.debugger.rebuild import rebuild_cells
from inspector.runtime.pool import WorkerPool
from inspector.timeline.events import Stamped
from inspector.timeline.records import Session
from inspector.workbench.jobs import Progress
from inspector.workbench.services import Services

_PASSES = 2  # the second takes in what arrived during the first; a session may never stop growing
_FEW_CELLS = 100  # up to these, a process would take longer to start than the work does
_CELLS_A_WRITE = 500  # so that a long rebuild shows as it goes, and one that is stopped loses little
_CELLS_A_REPORT = 20
_LOCK_SECONDS = 2.0

_Write = Callable[[Callable[[Connection], None]], Awaitable[None]]


class Rebuilder:
    """Rebuilds sessions, each once at a time."""

    def __init__(self, owner: Services) -> None:
        self._services = owner
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def rebuild(self, session_id: str, progress: Progress, in_background: bool = False) -> None:
        """Afterwards all that the session held when this was called is rebuilt.

        With `in_background`, much work goes to a background process, so that a window does not stall.
        """
        async with self._locks.setdefault(session_id, asyncio.Lock()):
            for _ in range(_PASSES):
                session = self._services.reader.session(session_id)
                if session and session.imported and not session.rebuilt:
                    await self._extend(session, progress, in_background)

    async def rebuild_to_read(self, session_id: str, progress: Progress, in_background: bool = False) -> None:
        """For a command that only reads. If the database cannot be written, what is found stays in memory."""
        services = self._services
        services.database.unsaved.pop(session_id, None)
        session = services.reader.session(session_id)
        if in_background or not session or not session.imported or session.rebuilt:
            return await self.rebuild(session_id, progress, in_background)
        try:
            await services.writer.run(partial(_try_writing, services.database))
            await self.rebuild(session_id, progress)
        except DatabaseError:
            recording = await asyncio.to_thread(services.reader.recording, session_id)
            found = [event async for cell in rebuild_cells(services.pool, recording, {}) for event in cell.events]
            services.database.unsaved[session_id] = found

    async def _extend(self, session: Session, progress: Progress, in_background: bool) -> None:
        services = self._services
        await services.writer.flush()
        if in_background and session.cell_count > _FEW_CELLS:
            await services.background.run_reporting(partial(_extend_alone, session), progress, "rebuilds the session")
        else:
            await _extend(session, services.database, services.pool, services.writer.change, progress)


def _try_writing(database: Database) -> None:
    """Whoever only wants to look must not wait long for another program's lock."""
    with database.writing(_LOCK_SECONDS):
        pass


def _extend_alone(session: Session, database: Database, progress: Callable[[float], None]) -> None:
    """In a background process, which has no pool and no writer."""

    async def write(change: Callable[[Connection], None]) -> None:
        with database.writing() as connection:
            change(connection)

    async def extend() -> None:
        pool = WorkerPool()
        try:
            await _extend(session, database, pool, write, progress)
        finally:
            await pool.close()

    asyncio.run(extend())


async def _extend(
    session: Session, database: Database, pool: WorkerPool, write: _Write, progress: Callable[[float], None]
) -> None:
    states = await asyncio.to_thread(read_cell_states, database, session.id)
    recording = await asyncio.to_thread(Reader(database).recording, session.id)
    effects = {cell: state.store_effect for cell, state in states.items() if state.store_effect}
    revision = session.revision
    found: list[Stamped] = []
    redone: dict[int, RebuildState] = {}

    async def save(is_last: bool) -> None:
        await write(
            partial(
                replace_rebuilt,
                session_id=session.id,
                revision=revision if is_last else None,
                batch=found,
                even_if_grown=True,
                cells=redone,
            )
        )

    async for rebuilt in rebuild_cells(pool, recording, effects):
        if len(redone) % _CELLS_A_REPORT == 0:
            progress(rebuilt.place / len(recording.cells))
        found += rebuilt.events
        state = states.get(rebuilt.cell, RebuildState(0, None))  # a cell that has just arrived has a later version
        redone[rebuilt.cell] = state._replace(store_effect=rebuilt.store_effect)
        if len(redone) == _CELLS_A_WRITE:
            await save(is_last=False)
            revision += 1
            found = []
            redone = {}
    await save(is_last=True)
