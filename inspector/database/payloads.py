"""Texts, each stored once under its SHA-256 and exactly as it was."""

import hashlib
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from sqlalchemy import Connection, delete, func, insert, select

from inspector.database.connection import DatabaseError
from inspector.database.schema import payload_uses, payloads
from inspector.timeline.records import Payload
from inspector.timeline.text import from_bytes, to_bytes

_COMPRESS_FROM = 512
T = TypeVar("T")


def chunks(values: Sequence[T]) -> Iterator[Sequence[T]]:
    """Pieces small enough for one `IN (…)`."""
    return (values[start : start + 500] for start in range(0, len(values), 500))


def store_texts(connection: Connection, session: int, texts: Iterable[str]) -> dict[str, Payload]:
    encoded = {text: to_bytes(text) for text in texts}
    if not encoded:
        return {}
    hashes = {text: hashlib.sha256(data).digest() for text, data in encoded.items()}
    ids: dict[bytes, int] = {}
    for some in chunks(list(hashes.values())):
        ids.update(connection.execute(select(payloads.c.hash, payloads.c.id).where(payloads.c.hash.in_(some))).all())
    last_id = connection.scalar(select(func.max(payloads.c.id))) or 0
    new = []
    for text, data in encoded.items():
        if hashes[text] not in ids:
            ids[hashes[text]] = last_id = last_id + 1
            codec, stored = ("raw", data) if len(data) < _COMPRESS_FROM else ("zlib", zlib.compress(data, 1))
            new.append({"id": last_id, "hash": hashes[text], "codec": codec, "data": stored})
    if new:
        connection.execute(insert(payloads), new)
    uses = [{"payload": payload, "session": session} for payload in ids.values()]
    connection.execute(insert(payload_uses).prefix_with("OR IGNORE"), uses)
    return {text: Payload(ids[hashes[text]], len(data)) for text, data in encoded.items()}


def load_texts(connection: Connection, wanted: Iterable[Payload]) -> dict[int, str]:
    texts = {}
    for some in chunks(list({payload.id for payload in wanted})):
        query = select(payloads.c.id, payloads.c.codec, payloads.c.data).where(payloads.c.id.in_(some))
        for payload, codec, data in connection.execute(query):
            try:
                texts[payload] = from_bytes(zlib.decompress(data) if codec == "zlib" else data)
            except (zlib.error, UnicodeDecodeError) as error:
                raise DatabaseError(f"A stored value is damaged: {error}") from None
    return texts


def release_texts(connection: Connection, session: int) -> None:
    """Remove the texts that only this session uses."""
    mine = select(payload_uses.c.payload).where(payload_uses.c.session == session)
    others = payload_uses.alias()
    shared = select(others).where(others.c.payload == payloads.c.id, others.c.session != session).exists()
    connection.execute(delete(payloads).where(payloads.c.id.in_(mine), ~shared))
    connection.execute(delete(payload_uses).where(payload_uses.c.session == session))
