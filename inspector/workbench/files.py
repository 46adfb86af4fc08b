"""The owner's dealings with other programs' files: importing them, and following those that grow."""

import asyncio
from collections.abc import Callable
from functools import partial

from inspector.config.locations import codex_home
from inspector.database.connection import Database
from inspector.database.imported_files import known_files
from inspector.errors import InspectorError
from inspector.importers.discovery import codex_sources
from inspector.workbench.control.files import CountCodexSessions, Follow, Import, Imported, ImportSession
from inspector.workbench.import_process import follow_in_process, import_in_process
from inspector.workbench.importing import ImportProgress
from inspector.workbench.jobs import Jobs, Progress
from inspector.workbench.owner import Handlers


class Files:
    def __init__(self, database: Database, jobs: Jobs, changed: Callable[[], None]) -> None:
        self._database, self._home, self._jobs, self._changed = database, database.path.parent, jobs, changed
        self.warning: str | None = None
        self._wish: Follow | None = None
        self._followers: set[asyncio.Task[None]] = set()
        self.handlers: Handlers = {
            Import: self.bring_in,
            ImportSession: self.bring_in_session,
            CountCodexSessions: self.count_codex_sessions,
            Follow: self.follow,
        }

    async def count_codex_sessions(self, command: CountCodexSessions) -> int:
        return len(await asyncio.to_thread(codex_sources, codex_home()))

    async def bring_in(self, command: Import) -> Imported:
        imported = await self._jobs.run("Importing", None, partial(self._import, command.paths))
        if self._wish and command.paths:
            await self.follow(self._wish)  # afresh, so that it knows the new files at once
        return imported

    async def bring_in_session(self, command: ImportSession) -> Imported:
        return await self.bring_in(Import(await asyncio.to_thread(self._files_of, command.session)))

    async def follow(self, command: Follow) -> None:
        self._wish = command
        for follower in self._followers:
            follower.cancel()
        follower = asyncio.create_task(self._follow(command.codex_home))
        self._followers.add(follower)
        follower.add_done_callback(self._followers.discard)

    async def close(self) -> None:
        self._wish = None
        for follower in self._followers:
            follower.cancel()
        await asyncio.gather(*self._followers, return_exceptions=True)

    async def _import(self, paths: list[str], progress: Progress) -> Imported:
        def tell(news: ImportProgress) -> None:
            progress(news.done, f"{news.files_read + 1:,} of {news.files:,}" if news.files > 1 else "")

        return await import_in_process(self._home, paths, tell)

    def _files_of(self, session: str) -> list[str]:
        with self._database.reading() as connection:
            known = known_files(connection)
        paths = [path for path, file in known.items() if session in file.threads.values()]
        names = {name for path in paths for name in (path.name, f"{path.name}.zst")}
        # Codex may have archived or compressed it since.
        found = [path for path in paths if path.exists()] or [
            path for path in codex_sources(codex_home()) if path.name in names
        ]
        if not found:
            raise InspectorError(f"{paths[0]} is no longer there." if paths else "This session has no file to import.")
        return list(map(str, found))

    async def _follow(self, with_codex_home: bool) -> None:
        try:
            if with_codex_home or await asyncio.to_thread(self._has_files):
                await follow_in_process(self._home, with_codex_home, self._warn)
        except InspectorError as error:
            self._warn(f"Sessions are no longer followed as they grow. {error}")

    def _has_files(self) -> bool:
        with self._database.reading() as connection:
            return bool(known_files(connection))

    def _warn(self, warning: str) -> None:
        self.warning = warning
        self._changed()
