"""Renaming, deleting and pruning sessions."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from inspector.database.writing import changes
from inspector.timeline.events import now
from inspector.workbench.control.command import merge_handlers
from inspector.workbench.control.files import Delete, Prune, Pruned, Rename
from inspector.workbench.jobs import Progress
from inspector.workbench.services import Services

_MICROSECONDS_A_DAY = 86_400 * 10**6


class HousekeepingService:
    """Handles the commands that rename, delete and prune sessions."""

    def __init__(self, owner: Services, end_session: Callable[[str], Awaitable[None]]) -> None:
        self._database = owner.database
        self._reader = owner.reader
        self._writer = owner.writer
        self._jobs = owner.jobs
        self._end_session = end_session
        self.handlers = merge_handlers(
            Rename.handled_by(self._rename),
            Delete.handled_by(self._delete),
            Prune.handled_by(self._prune),
        )

    async def _rename(self, command: Rename) -> None:
        await self._writer.change(partial(changes.rename_session, session_id=command.session, title=command.title))

    async def _delete(self, command: Delete) -> None:
        await self._remove(command.session)
        await self._writer.run(self._database.shrink)

    async def _prune(self, command: Prune) -> Pruned:
        idle = self._reader.idle_since(now() - command.older_than_days * _MICROSECONDS_A_DAY)
        old = [session.id for session in idle if not session.running]
        imported = sum(session.imported for session in idle if not session.running)
        text_bytes = await asyncio.to_thread(self._reader.text_bytes, old)

        async def remove_all(progress: Progress) -> None:
            try:
                for done, session in enumerate(old, 1):
                    await self._remove(session, pruned=True)
                    progress(done / len(old), f"{done:,} of {len(old):,}")
            finally:
                await self._writer.run(self._database.shrink)

        if not command.dry_run:  # with no old session too, to finish a prune that was interrupted
            await self._jobs.run("Pruning", None, remove_all)
        return Pruned(len(old), imported, len(old) - imported, text_bytes)

    async def _remove(self, session: str, pruned: bool = False) -> None:
        await self._end_session(session)
        await self._writer.run(self._database.make_room)
        await self._writer.change(
            partial(changes.unlist_session, session_id=session, owners=self._database.owners, pruned=pruned)
        )
