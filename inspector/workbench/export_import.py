"""Reads an export into the database, all of it or nothing."""

import hashlib
from collections import deque
from dataclasses import replace
from pathlib import Path

import msgspec
from sqlalchemy import Connection, select

from inspector.database import changes
from inspector.database.connection import Database
from inspector.database.schema import sessions
from inspector.errors import InspectorError
from inspector.importers.batch import READER_VERSION
from inspector.importers.session_file import ExportReader, Head
from inspector.timeline.events import Source, now
from inspector.timeline.records import SessionInfo, new_session_id
from inspector.timeline.values import RECORDED_LIVE, Copy
from inspector.workbench.source_import import Reading, explain


def import_export(database: Database, path: Path) -> Reading:
    try:
        reader = ExportReader(path)
        with database.writing() as connection:
            session = _write(connection, reader)
    except (InspectorError, OSError) as error:
        return Reading(errors=[explain(error)])
    masked = [f"{path}: its secrets are masked, so a replay may differ from the original."] * reader.head.masked
    return Reading({session: session}, masked)


def _write(connection: Connection, reader: ExportReader) -> str:
    info, is_original = _identify(connection, reader.head)
    if is_original:
        deque(reader.pieces(), 0)  # it has nothing to add, but damage is still reported
        return info.id
    session = changes.admit_session(connection, info, 0, revives_before=now())
    assert session
    with_news: set[Source] = set()
    for source, version, events in reader.pieces():
        if reader.head.masked:  # so that the thread's own files, if they ever come, are news
            source = source._replace(name="masked/" + source.name.removeprefix("masked/"))
        version = min(version, READER_VERSION)
        if changes.append_events(connection, session.id, source, events, None, source in with_news, version):
            with_news.add(source)
    changes.finish_import(connection, session)
    return session.id


def _identify(connection: Connection, head: Head) -> tuple[SessionInfo, bool]:
    """The session to write to, and whether it is the one that ran here. Masked and whole text never share one."""
    info = SessionInfo(**msgspec.structs.asdict(head.session), copy=Copy.MASKED if head.masked else Copy.WHOLE)
    if not connection.scalar(select(sessions.c.id).where(sessions.c.id == info.parent)):
        info = replace(info, parent=None)
    same = sessions.c.thread_id == info.thread_id if info.thread_id else sessions.c.id == info.id
    known = connection.execute(select(sessions).where(same)).first()
    if not known:
        taken = connection.scalar(select(sessions.c.id).where(sessions.c.id == info.id))
        return replace(info, id=new_session_id()) if taken else info, False
    if (known.copy == Copy.MASKED) != head.masked:
        apart = hashlib.sha256(f"{info.copy}/{changes.thread_of(info)}".encode()).hexdigest()[:12]
        return replace(info, id=apart, thread_id=None), False
    return replace(info, id=known.id, copy=known.copy), not known.copy and known.origin in RECORDED_LIVE
