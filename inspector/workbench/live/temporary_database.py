"""The database that an agent records in when the user's cannot be opened. Its sessions are saved at the end."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from inspector.config import scratch
from inspector.config.settings import GuardSettings
from inspector.database.connection import Database
from inspector.database.reader import Reader
from inspector.errors import InspectorError
from inspector.timeline.records import Session
from inspector.workbench.control.sharing import Export, ExportFormat
from inspector.workbench.features.export_job import ExportJob
from inspector.workbench.imports.session_file import import_export


@contextmanager
def temporary_database(home: Path, cause: InspectorError, warn: Callable[[str], None]) -> Iterator[Database]:
    """`cause` is why the database in `home` did not open. It is raised if no other opens either."""
    with ExitStack() as stack:
        database = _open(stack, cause)
        warn(f"Scripts run, but their recording is kept aside until this run ends, and no window shows it. {cause}")
        try:
            yield database
        finally:
            _save_sessions(database, home, warn)


def _open(stack: ExitStack, cause: InspectorError) -> Database:
    for parent in scratch.PARENTS:
        with suppress(InspectorError, OSError):
            folder = scratch.ScratchFolder("database", parent)
            stack.callback(folder.cleanup)
            return stack.enter_context(closing(Database(Path(folder.name))))
    raise cause


def _save_sessions(temporary: Database, home: Path, warn: Callable[[str], None]) -> None:
    """Each goes into the user's database if that opens by now, and otherwise stays in a session file."""
    files = []
    for session in reversed(Reader(temporary).sessions()):  # a parent before its children
        file = _export(temporary, session, home)
        if file:
            files.append(file)
        else:
            warn(f"The recording of session {session.id} is lost: no folder could take it.")
    if not files:
        return
    with suppress(InspectorError), closing(Database(home)) as database:
        for file in files:
            if not import_export(database, file).errors:
                file.unlink()
    left = [file for file in files if file.exists()]
    for file in left:
        warn(f"The recording is in a file, unmasked. Once the database opens, run: inspector import {file}")
    if not left:
        warn("The recording has been added to the database.")


def _export(temporary: Database, session: Session, home: Path) -> Path | None:
    """Writes a session file in the first folder that can take it."""
    for folder in (home, *scratch.PARENTS):
        try:
            handle, name = tempfile.mkstemp(f".{ExportFormat.INSPECTOR}", "recording-", folder)
        except OSError:
            continue
        os.close(handle)
        file = Path(name)
        command = Export(session.id, name, ExportFormat.INSPECTOR, mask=False)
        try:
            ExportJob(command, session, GuardSettings(), file).carry_out(temporary)
        except InspectorError:
            file.unlink()
        else:
            return file
    return None
