"""The command that exports a session."""

import asyncio
import os
import tempfile
from functools import partial
from pathlib import Path

from inspector.errors import InspectorError
from inspector.timeline.records import Session
from inspector.workbench.control.sharing import Export, Exported, ExportFormat
from inspector.workbench.features.export_job import ExportJob, writing_to
from inspector.workbench.features.replay import ReplayService
from inspector.workbench.features.review import ReviewService
from inspector.workbench.jobs import Progress
from inspector.workbench.services import Services


class ExportService:
    """Writes an export to a draft beside its target, which replaces the target only when it is whole."""

    def __init__(self, owner: Services, replaying: ReplayService, reviewing: ReviewService) -> None:
        self._services = owner
        self._replays = replaying
        self._reviews = reviewing
        self.handlers = Export.handled_by(self._on_export)

    async def _on_export(self, command: Export) -> Exported:
        session = self._services.session(command.session)
        return await self._services.jobs.run("Exporting", None, partial(self._export, command, session))

    async def _export(self, command: Export, session: Session, progress: Progress) -> Exported:
        with writing_to(command.path):
            target = self._target(command.path)
            handle, name = tempfile.mkstemp(".part", ".export-", target.parent)  # only its owner can read it
            os.close(handle)
            draft = Path(name)
            try:
                secrets = await self._write(command, session, draft, progress)
                size = draft.stat().st_size
                draft.replace(target)
            finally:
                draft.unlink(missing_ok=True)
        return Exported(command.path, size, secrets if command.mask else None)

    def _target(self, path: str) -> Path:
        target = Path(os.path.realpath(path))
        database = self._services.database.path.resolve()
        if target.is_dir():
            raise InspectorError(f"{path} is a folder. Name a file.")
        if target.exists() and not target.is_file():
            raise InspectorError(f"{path} is no regular file. Name a file.")
        if target.parent == database.parent and target.name.startswith(database.name):
            raise InspectorError(f"{path} is the inspector's database. Name another file.")
        return target

    async def _write(self, command: Export, session: Session, draft: Path, progress: Progress) -> int:
        await self._services.writer.flush()
        if command.format == ExportFormat.HTML:  # a session file holds what was recorded, and is rebuilt when read
            await self._replays.rebuild_to_read(session, lambda done, detail="": progress(done / 2), command.apart)
        job = ExportJob(command, session, self._reviews.guard_settings(session), draft)
        if command.apart:
            return await self._reviews.background.run(job.carry_out, "writes the export")
        return await asyncio.to_thread(job.carry_out, self._services.database)
