"""Imports files into the database, in a process of its own: a thread would stall the window through the GIL."""

import asyncio
import dataclasses
import json
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path

from inspector.config.locations import codex_home, helper_command
from inspector.database.changes import append_events, ensure_session
from inspector.database.connection import Database, DatabaseError
from inspector.database.reader import Reader
from inspector.errors import InspectorError
from inspector.importers.discovery import find_sources, growing_file, open_source
from inspector.workbench.control import Imported

_MAX_WARNINGS = 100


def import_paths(database: Database, paths: list[Path], progress: Callable[[float], None]) -> Imported:
    sessions: dict[str, None] = {}
    warnings: list[str] = []
    errors: list[str] = []
    sources: list[Path] = []
    for path in paths or [codex_home()]:
        try:
            sources += find_sources(path)
        except (InspectorError, OSError) as error:
            (errors if paths else warnings).append(_explain(error))
    reader = Reader(database)
    for number, source in enumerate(sources):
        try:
            size = growing_file(source).stat().st_size
            changed: set[str] = set()
            for batch in open_source(source, warnings.append).batches():
                if not paths and reader.was_deleted(batch.session.thread_id or ""):
                    continue
                with database.writing() as connection:
                    session = ensure_session(connection, batch.session)
                    if batch.events and append_events(
                        connection, session, batch.source, batch.events, after_news=session in changed
                    ):
                        changed.add(session)
                sessions[session] = None
                progress((number + batch.bytes_read / max(size, batch.bytes_read)) / len(sources))
        except DatabaseError:
            raise
        except (InspectorError, OSError) as error:
            errors.append(_explain(error))
    if len(warnings) > _MAX_WARNINGS:
        warnings[_MAX_WARNINGS:] = [f"…and {len(warnings) - _MAX_WARNINGS:,} more warnings."]
    return Imported(list(sessions), warnings, errors)


def _explain(error: Exception) -> str:
    return f"{error.filename}: {error.strerror}" if isinstance(error, OSError) else str(error)


async def import_in_process(home: Path, paths: list[str], progress: Callable[[float], None]) -> Imported:
    process = await asyncio.create_subprocess_exec(
        *helper_command(__name__),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        start_new_session=True,
        limit=1 << 28,
    )
    assert process.stdin
    assert process.stdout
    process.stdin.write(json.dumps([str(home), paths]).encode() + b"\n")
    try:
        async for line in process.stdout:
            match json.loads(line):
                case {"done": done}:
                    progress(done)
                case {"failure": failure}:
                    raise InspectorError(failure)
                case result:
                    return Imported(**result)
        raise InspectorError(f"The import process died (exit status {await process.wait()}).")
    finally:
        process.stdin.close()
        await process.wait()


def main() -> None:
    def say(message: object) -> None:
        print(json.dumps(message), flush=True)

    def leave_with_owner() -> None:
        os.read(0, 1)
        os._exit(0)  # each batch is a transaction, so stopping anywhere is safe

    home, paths = json.loads(sys.stdin.readline())
    threading.Thread(target=leave_with_owner, daemon=True).start()
    try:
        database = Database(Path(home))
        imported = import_paths(database, [Path(path) for path in paths], lambda done: say({"done": done}))
        database.close()
        say(dataclasses.asdict(imported))
    except InspectorError as error:
        say({"failure": str(error)})
