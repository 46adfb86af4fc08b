"""Rebuilds the store of an imported session, by a replay that is not listed."""

import asyncio
from collections import OrderedDict
from dataclasses import dataclass, field
from functools import partial

from inspector.database.writing.changes import replace_rebuilt
from inspector.debugger.rebuild import RunCache, rebuilt_events
from inspector.debugger.replay import replay_with
from inspector.timeline.events import Stamped
from inspector.timeline.records import Session
from inspector.workbench.jobs import Progress
from inspector.workbench.services import Services

_SESSIONS_KEPT = 4
_PASSES = 2  # the second takes in what arrived during the first; a session may never stop growing


@dataclass(slots=True)
class _SessionCache:
    runs: RunCache
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class Rebuilder:
    """Keeps the runs of the latest sessions, so that one that has grown is extended by its new cells."""

    def __init__(self, owner: Services) -> None:
        self._services = owner
        self._kept: OrderedDict[str, _SessionCache] = OrderedDict()

    async def rebuild(self, session_id: str, progress: Progress) -> None:
        """Afterwards the store is known for all that the session held when this was called."""
        if not self._outdated(session_id):
            return
        kept = self._keep(session_id)
        async with kept.lock:
            for _ in range(_PASSES):
                session = self._outdated(session_id)
                if session:
                    await self._extend(session, kept.runs, progress)

    def _outdated(self, session_id: str) -> Session | None:
        session = self._services.reader.session(session_id)
        return session if session and session.imported and not session.rebuilt else None

    def _keep(self, session_id: str) -> _SessionCache:
        kept = self._kept.pop(session_id, None) or _SessionCache(RunCache(self._services.pool))
        self._kept[session_id] = kept
        if len(self._kept) > _SESSIONS_KEPT:
            self._kept.popitem(last=False)
        return kept

    async def _extend(self, session: Session, runs: RunCache, progress: Progress) -> None:
        await self._services.writer.flush()
        recording = await asyncio.to_thread(self._services.reader.recording, session.id)
        found: list[Stamped] = []
        done = 0
        async for replayed in replay_with(runs.play, recording):
            found += rebuilt_events(replayed)
            done += 1
            progress(done / len(recording.cells))
            await asyncio.sleep(0)  # a cached run awaits nothing, and the window shares this loop
        await self._services.writer.change(
            partial(replace_rebuilt, session_id=session.id, revision=session.revision, batch=found, even_if_grown=True)
        )
