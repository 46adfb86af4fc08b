"""Reads a session back as it was logged: its description, its sources and their events."""

import dataclasses
import json
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, get_args

import msgspec
from sqlalchemy import Connection, select

from inspector.database.payloads import load_texts
from inspector.database.schema import events, sessions, sources
from inspector.database.writing.facts import TEXT_FIELDS
from inspector.errors import InspectorError
from inspector.timeline.events import Event, Rank, Source, Stamped
from inspector.timeline.records import Payload, SessionInfo

EVENT_TYPES = {kind.__name__: kind for kind in get_args(Event)}
_REQUIRED = {
    name: {field.name: None for field in dataclasses.fields(kind) if field.default is dataclasses.MISSING}
    for name, kind in EVENT_TYPES.items()
}
_BATCH = 200


class LoggedSource(NamedTuple):
    """A source as stored, with the version of the importer that read it."""

    id: int
    source: Source
    reader: int


def description_of(connection: Connection, session_id: str) -> SessionInfo:
    columns = (sessions.c[field.name] for field in dataclasses.fields(SessionInfo))
    row = connection.execute(select(*columns).where(sessions.c.id == session_id)).first()
    if not row:
        raise InspectorError(f"Session {session_id} has been deleted.")
    return SessionInfo(*row)


def sources_of(connection: Connection, session_id: str) -> list[LoggedSource]:
    query = select(sources).join(sessions, sessions.c.number == sources.c.session).where(sessions.c.id == session_id)
    rows = connection.execute(query.order_by(sources.c.id))
    return [LoggedSource(row.id, Source(row.name, Rank(row.rank)), row.reader) for row in rows]


def has_events(connection: Connection, session_id: str, types: Iterable[type]) -> bool:
    its_sources = [source.id for source in sources_of(connection, session_id)]
    names = [kind.__name__ for kind in types]
    query = select(events.c.at).where(events.c.source.in_(its_sources), events.c.type.in_(names))
    return connection.scalar(query.limit(1)) is not None


def logged(connection: Connection, source: int) -> Iterator[list[Stamped]]:
    """A source's events in order, in batches."""
    query = select(events).where(events.c.source == source).order_by(events.c.position, events.c.part)
    for rows in connection.execute(query).partitions(_BATCH):
        stored = [json.loads(row.fields) for row in rows]
        wanted = (Payload(fields[name], 0) for fields in stored for name in fields.keys() & TEXT_FIELDS)
        texts = load_texts(connection, wanted)
        batch = []
        for row, fields in zip(rows, stored, strict=True):
            for name in fields.keys() & TEXT_FIELDS:
                fields[name] = texts[fields[name]]
            batch.append(Stamped(event_of(row.type, fields), row.at, row.position, row.part))
        yield batch


def event_of(name: str, fields: dict[str, Any]) -> Event:
    """Build an event from its fields, which may lack what is None. A wrong type raises msgspec.ValidationError."""
    event: Event = msgspec.convert(_REQUIRED[name] | fields, EVENT_TYPES[name])
    return event
