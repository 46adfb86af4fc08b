"""The commands that import other programs' files, and follow those that grow.

The importers load when they are first needed, since most owners never import.
"""

import asyncio
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from inspector.config.locations import codex_home
from inspector.config.log import log_unexpected
from inspector.database.connection import Database
from inspector.database.imported_files import UNREAD, known_files
from inspector.errors import InspectorError
from inspector.tasks import TaskSet
from inspector.workbench import background
from inspector.workbench.background import BackgroundError
from inspector.workbench.control.command import merge_handlers
from inspector.workbench.control.files import (
    CountCodexSessions,
    CountUnimported,
    Follow,
    Import,
    Imported,
    ImportSession,
    RefreshSession,
)
from inspector.workbench.jobs import Jobs, Progress


class ImportService:
    """Starts the child processes that import and follow files, and keeps their latest warning."""

    def __init__(self, database: Database, jobs: Jobs, changed: Callable[[], None]) -> None:
        self._database = database
        self._home = database.path.parent
        self._jobs = jobs
        self._changed = changed
        self.warning: str | None = None
        self._follow_command: Follow | None = None
        self._followers = TaskSet()
        self.handlers = merge_handlers(
            Import.handled_by(self.bring_in),
            ImportSession.handled_by(self.bring_in_session),
            RefreshSession.handled_by(self.refresh_session),
            CountCodexSessions.handled_by(self.count_codex_sessions),
            CountUnimported.handled_by(self.count_unimported),
            Follow.handled_by(self.follow),
        )

    async def count_codex_sessions(self, command: CountCodexSessions) -> int:
        from inspector.importers.discovery import codex_sources

        return len(await asyncio.to_thread(codex_sources, codex_home()))

    async def count_unimported(self, command: CountUnimported) -> int:
        return await asyncio.to_thread(self._count_unimported)

    def _count_unimported(self) -> int:
        from inspector.importers.discovery import codex_sources

        with self._database.reading() as connection:
            known = known_files(connection)
        files = (known.get(source.absolute()) for source in codex_sources(codex_home()))
        return sum(not file or (file.state.reader == UNREAD and any(file.threads.values())) for file in files)

    async def bring_in(self, command: Import) -> Imported:
        imported = await self._jobs.run("Importing", None, partial(self._import, command.paths))
        if self._follow_command and command.paths:
            await self.follow(self._follow_command)  # afresh, so that it knows the new files at once
        return imported

    async def bring_in_session(self, command: ImportSession) -> Imported:
        return await self.bring_in(Import(await asyncio.to_thread(self._files_of, command.session)))

    async def refresh_session(self, command: RefreshSession) -> None:
        from inspector.workbench.imports.refreshing import files_to_reread

        if await asyncio.to_thread(files_to_reread, self._database, command.session):
            await background.run(partial(_refresh_in_child, self._home, command.session), doing="imports files")

    async def follow(self, command: Follow) -> None:
        self._follow_command = command
        self._followers.cancel()
        self._followers.start(self._follow(command.codex_home))

    async def close(self) -> None:
        self._follow_command = None
        await self._followers.close()

    async def _import(self, paths: list[str], progress: Progress) -> Imported:
        from inspector.workbench.imports.run import ImportProgress, import_in_process

        def report(step: ImportProgress) -> None:
            detail = f"{step.files_read + 1:,} of {step.files:,}" if step.files > 1 else ""
            progress(step.done, detail)

        return await import_in_process(self._home, paths, report)

    def _files_of(self, session: str) -> list[str]:
        from inspector.workbench.imports.refreshing import moved_files

        with self._database.reading() as connection:
            known = known_files(connection)
        paths = [path for path, file in known.items() if session in file.threads.values()]
        if not paths:
            raise InspectorError("This session has no file to import.")
        found = [path for path in paths if path.exists()] or moved_files(paths)
        if not found:
            raise InspectorError(f"{paths[0]} is no longer there.")
        return list(map(str, found))

    async def _follow(self, with_codex_home: bool) -> None:
        from inspector.workbench.imports.follower import follow_in_process

        try:
            if with_codex_home or await asyncio.to_thread(self._has_files):
                await follow_in_process(self._home, with_codex_home, self._warn)
        except InspectorError as error:
            self._warn(f"Sessions are no longer followed as they grow. {error}")
        except BackgroundError as error:
            self._warn(f"Sessions are no longer followed as they grow. {log_unexpected(error)}")

    def _has_files(self) -> bool:
        with self._database.reading() as connection:
            return bool(known_files(connection))

    def _warn(self, warning: str) -> None:
        self.warning = warning
        self._changed()


def _refresh_in_child(home: Path, session: str, report: Callable[[None], None]) -> None:
    from inspector.workbench.imports.refreshing import refresh_session

    with closing(Database(home)) as database:
        refresh_session(database, session)
