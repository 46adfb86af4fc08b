"""Texts, each stored once under its SHA-256 and exactly as it was, and indexed for search in blocks."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

from sqlalchemy import Connection, delete, func, select

from inspector.database.counters import count_up, counted
from inspector.database.format import Compressor, unpack
from inspector.database.schema import blocks, payload_uses, payloads
from inspector.database.signatures import BLOCK_BYTES, signature_of
from inspector.timeline.records import Payload
from inspector.timeline.text import to_bytes

UNINDEXED = 0
T = TypeVar("T")


class Packed(NamedTuple):
    hash: bytes
    size: int
    codec: str
    data: bytes


def chunks(values: Sequence[T]) -> Iterator[Sequence[T]]:
    """Pieces small enough for one `IN (…)`."""
    return (values[start : start + 500] for start in range(0, len(values), 500))


def pack_texts(texts: Iterable[str]) -> dict[str, Packed]:
    """The part of storing that needs no transaction."""
    compressor, packed = Compressor(), {}
    for text in dict.fromkeys(texts):
        data = to_bytes(text)
        packed[text] = Packed(hashlib.sha256(data).digest(), len(data), *compressor.pack(data))
    return packed


def store_texts(connection: Connection, session: int, packed: Mapping[str, Packed]) -> dict[str, Payload]:
    # Plain statements: with thousands of rows, SQLAlchemy would spend longer on the parameters than SQLite on the rows.
    if not packed:
        return {}
    ids: dict[bytes, int] = {}
    for some in chunks([one.hash for one in packed.values()]):
        known = f"SELECT hash, id FROM payloads WHERE hash IN ({','.join('?' * len(some))})"
        ids.update(connection.exec_driver_sql(known, tuple(some)).all())
    last_id = counted(connection, "payloads")
    new = []
    for one in packed.values():
        if one.hash not in ids:
            ids[one.hash] = last_id = last_id + 1
            new.append((last_id, one.hash, one.codec, one.data))
    if new:
        connection.exec_driver_sql("INSERT INTO payloads (id, hash, codec, data) VALUES (?, ?, ?, ?)", new)
        count_up(connection, "payloads", len(new))
    stored = {text: Payload(ids[one.hash], one.size) for text, one in packed.items()}
    uses = [(payload.id, session, payload.size, UNINDEXED) for payload in stored.values()]
    connection.exec_driver_sql(
        "INSERT OR IGNORE INTO payload_uses (payload, session, size, block) VALUES (?, ?, ?, ?)", uses
    )
    _index(connection, session, {payload.id: text for text, payload in stored.items()})
    return stored


def _index(connection: Connection, session: int, at_hand: dict[int, str]) -> None:
    """Sign the session's unindexed texts once they fill a block. Until then, search reads them."""
    waiting = (payload_uses.c.session == session) & (payload_uses.c.block == UNINDEXED)
    if (connection.scalar(select(func.sum(payload_uses.c.size)).where(waiting)) or 0) < BLOCK_BYTES:
        return
    pending = [
        Payload(*row) for row in connection.execute(select(payload_uses.c.payload, payload_uses.c.size).where(waiting))
    ]
    texts = at_hand | load_texts(connection, (payload for payload in pending if payload.id not in at_hand))
    groups: list[list[int]] = []
    room = 0
    for payload in pending:
        if room <= 0:
            groups.append([])
            room = BLOCK_BYTES
        groups[-1].append(payload.id)
        room -= payload.size
    numbered = list(enumerate(groups, (connection.scalar(select(func.max(blocks.c.id))) or 0) + 1))
    signed = [(block, session, signature_of([texts[payload] for payload in group])) for block, group in numbered]
    connection.exec_driver_sql("INSERT INTO blocks (id, session, signature) VALUES (?, ?, ?)", signed)
    members = [(block, payload, session) for block, group in numbered for payload in group]
    connection.exec_driver_sql("UPDATE payload_uses SET block = ? WHERE payload = ? AND session = ?", members)


def load_texts(connection: Connection, wanted: Iterable[Payload]) -> dict[int, str]:
    texts: dict[int, str] = {}
    for some in chunks(list({payload.id for payload in wanted})):
        query = select(payloads.c.id, payloads.c.codec, payloads.c.data).where(payloads.c.id.in_(some))
        texts |= {payload: unpack(codec, data) for payload, codec, data in connection.execute(query)}
    return texts


def release_texts(connection: Connection, session: int) -> None:
    """Remove the session from the index, and the texts that only it uses."""
    mine = select(payload_uses.c.payload).where(payload_uses.c.session == session)
    others = payload_uses.alias()
    shared = select(others).where(others.c.payload == payloads.c.id, others.c.session != session).exists()
    connection.execute(delete(payloads).where(payloads.c.id.in_(mine), ~shared))
    for table in (payload_uses, blocks):
        connection.execute(delete(table).where(table.c.session == session))
