"""Reads an export into the database, all of it or nothing."""

from collections import deque
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
from sqlalchemy import Connection, Row, select

from inspector.database.connection import Database
from inspector.database.owner_locks import OwnerLocks
from inspector.database.schema import sessions
from inspector.database.writing import changes
from inspector.database.writing.copies import drop_redundant_copy
from inspector.errors import InspectorError
from inspector.importers.batch import READER_VERSION
from inspector.importers.session_file import ExportHeader, ExportReader
from inspector.timeline.events import Source, now
from inspector.timeline.records import SessionInfo, new_session_id
from inspector.timeline.values import RECORDED_LIVE, Copy
from inspector.workbench.imports.source import ReadResult, explain


def import_export(database: Database, path: Path) -> ReadResult:
    try:
        reader = ExportReader(path)
        with database.writing() as connection:
            session, warnings = _import(connection, reader, database.owners)
    except (InspectorError, OSError) as error:
        return ReadResult(errors=[explain(error)])
    if reader.head.masked:
        warnings.append("its secrets are masked, so a replay may differ from the original.")
    return ReadResult({session: session}, [f"{path}: {warning}" for warning in warnings])


def _import(connection: Connection, reader: ExportReader, owners: OwnerLocks) -> tuple[str, list[str]]:
    """Returns the session's id, and warnings. A file adds only to a copy of its own kind, whole or masked."""
    info = _describe(connection, reader.head)
    known = connection.execute(select(sessions).where(changes.same_session(info))).first()
    if not known:
        if _session(connection, info.id):
            info = replace(info, id=new_session_id())
        return _write(connection, reader, info), []
    if known.copy == info.copy:
        return _write(connection, reader, replace(info, id=known.id)), []
    if known.copy or reader.head.masked:
        return _write(connection, reader, _separate(connection, info)), []
    if known.origin in RECORDED_LIVE:
        deque(reader.pieces(), 0)  # it has nothing to add, but damage is still reported
        return known.id, []
    copy = _write(connection, reader, _separate(connection, info))
    if drop_redundant_copy(connection, known.id, owners) and not _session(connection, copy):
        return known.id, []
    return copy, [f"it differs from session {known.id}, which was read here, so it is a separate session."]


def _describe(connection: Connection, head: ExportHeader) -> SessionInfo:
    copy = Copy.MASKED if head.masked else Copy.WHOLE
    info = SessionInfo(**msgspec.structs.asdict(head.session), copy=copy)
    if not _session(connection, info.parent):
        return replace(info, parent=None)
    return info


def _separate(connection: Connection, info: SessionInfo) -> SessionInfo:
    """The same, as a session beside the one that has its thread."""
    session_id = changes.separate_id(info.copy, changes.thread_of(info))
    holder = _session(connection, session_id)
    if holder and holder.copy != info.copy:
        session_id = new_session_id()
    return replace(info, id=session_id, thread_id=None)


def _write(connection: Connection, reader: ExportReader, info: SessionInfo) -> str:
    session = changes.admit_session(connection, info, 0, revives_before=now())
    assert session
    changed_sources: set[Source] = set()
    for source, version, events in reader.pieces():
        changed = changes.append_events(
            connection,
            session.id,
            _named_as_stored(source, reader.head),
            events,
            after_news=source in changed_sources,
            reader=min(version, READER_VERSION),
        )
        if changed:
            changed_sources.add(source)
    changes.finish_import(connection, session)
    return session.id


def _named_as_stored(source: Source, head: ExportHeader) -> Source:
    if head.masked:
        return source._replace(name="masked/" + source.name.removeprefix("masked/"))
    return source


def _session(connection: Connection, session_id: str | None) -> Row[Any] | None:
    return connection.execute(select(sessions).where(sessions.c.id == session_id)).first()
