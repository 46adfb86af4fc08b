"""What the parts of the workbench share."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field

from inspector.analysis.store_history import STORE_KINDS, StoreHistory
from inspector.database.connection import Database
from inspector.database.reader import Reader
from inspector.database.writing.writer import Writer
from inspector.errors import InspectorError
from inspector.runtime.pool import WorkerPool
from inspector.timeline.records import Session
from inspector.workbench.background import BackgroundProcess
from inspector.workbench.jobs import Jobs


@dataclass(slots=True)
class Services:
    """The services of this process: its database, its workers and its jobs."""

    database: Database
    reader: Reader
    writer: Writer
    pool: WorkerPool
    jobs: Jobs
    changed: Callable[[], None]  # notifies listeners that the state may have changed
    problem: str | None = None  # why recording has stopped
    background: BackgroundProcess = field(init=False)

    def __post_init__(self) -> None:
        self.background = BackgroundProcess(self.database.path.parent)

    def session(self, session_id: str) -> Session:
        session = self.reader.session(session_id)
        if not session:
            raise InspectorError(f"Session {session_id} has been deleted.")
        return session

    async def store_history(self, session_id: str) -> StoreHistory:
        await self.writer.flush()
        return StoreHistory(await asyncio.to_thread(self.reader.entries, session_id, STORE_KINDS))
