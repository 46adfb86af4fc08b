"""Writes a session as one file that imports again: its log of events, as JSON lines in zstd."""

import dataclasses
import sys
from collections.abc import Iterable, Iterator
from typing import BinaryIO

import msgspec
from sqlalchemy import Connection

from inspector.database.log import description_of, has_events, logged, sources_of
from inspector.errors import InspectorError
from inspector.exporters.masking import SecretMasker
from inspector.importers.lines import MAX_EXPANDED_BYTES, MAX_EXPANSION, MAX_LINE_BYTES
from inspector.importers.session_file import ADDED_IN_VERSION_2, FORMAT, VERSION, ExportedSession, ExportHeader
from inspector.timeline.events import Event
from inspector.timeline.text import dump_json
from inspector.timeline.values import Copy

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


def masker_for(connection: Connection, session_id: str, also: Iterable[str] = ()) -> SecretMasker:
    """`also` is for what is not in the log, as rebuilt values are not."""

    def recorded() -> Iterator[object]:
        for source in sources_of(connection, session_id):
            yield from (stamped.event for batch in logged(connection, source.id) for stamped in batch)
        yield description_of(connection, session_id)
        yield from also

    return SecretMasker(recorded())


def write_session(connection: Connection, session_id: str, masker: SecretMasker, file: BinaryIO) -> None:
    size = 0
    with zstd.ZstdFile(file, "w", options={zstd.CompressionParameter.checksum_flag: 1}) as packed:
        for record in _records(connection, session_id, masker):
            size += packed.write(line := (dump_json(record) + "\n").encode())
            if len(line) > MAX_LINE_BYTES:
                raise InspectorError(f"One event is over the limit of {MAX_LINE_BYTES >> 20} MiB for an export.")
    if size > max(MAX_EXPANDED_BYTES, MAX_EXPANSION * file.tell()):
        raise InspectorError(f"The session expands to over the limit of {MAX_EXPANDED_BYTES >> 20} MiB for an export.")


def _records(connection: Connection, session_id: str, masker: SecretMasker) -> Iterator[object]:
    info = description_of(connection, session_id)
    described = msgspec.convert(masker.masked(info), ExportedSession, from_attributes=True)
    # The lowest version that holds the session, so that an older inspector opens all that it can show whole.
    version = VERSION if has_events(connection, session_id, ADDED_IN_VERSION_2) else 1
    is_masked = bool(masker.count) or info.copy == Copy.MASKED
    yield msgspec.to_builtins(ExportHeader(FORMAT, version, is_masked, described))
    catalogs: dict[str, int] = {}  # every cell has one, and it is mostly the same
    events = 0
    for source_id, source, reader in sources_of(connection, session_id):
        yield {"source": source.name, "rank": source.rank, "reader": reader}
        for batch in logged(connection, source_id):
            events += len(batch)
            for event, at, position, part in batch:
                fields = _fields(event)
                catalog = fields.pop("catalog", None)
                fields = masker.masked(fields)
                if isinstance(catalog, str):
                    if catalog not in catalogs:
                        yield {"catalog": masker.masked(catalog)}
                    fields["catalog"] = catalogs.setdefault(catalog, len(catalogs))
                yield {"event": type(event).__name__, "at": at, "position": position, "part": part, "fields": fields}
    yield {"end": events}


def _fields(event: Event) -> dict[str, object]:
    values = ((field.name, getattr(event, field.name)) for field in dataclasses.fields(event))
    return {name: value for name, value in values if value is not None}
