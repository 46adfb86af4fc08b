"""Texts, each stored once under its SHA-256 and exactly as it was, and indexed for search in blocks."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import msgspec
from sqlalchemy import Connection, delete, select

from inspector.database.bulk import chunks, insert_rows
from inspector.database.counters import count_up, counted
from inspector.database.format import UNINDEXED, UNSEARCHED, Compressor, unpack, unpack_as
from inspector.database.schema import blocks, payload_uses, payloads
from inspector.database.signatures import BLOCK_BYTES, signature_of
from inspector.timeline.records import Payload
from inspector.timeline.text import to_bytes
from inspector.timeline.values import Item

Reference: TypeAlias = list[int]
"""A text's id and size. The id is filled in when the text is stored."""

_ITEMS = "items"
_WORTH_LISTING, _MOST_TO_COMPARE = 200, 1 << 20
_encode = msgspec.json.Encoder().encode
_USE = f"""INSERT INTO payload_uses (payload, session, size, block) VALUES {{}}
    ON CONFLICT DO UPDATE SET block = excluded.block WHERE block <= {UNINDEXED} AND excluded.block > block"""


@dataclass(slots=True)
class _Packed:
    reference: Reference
    hash: bytes
    codec: str
    data: bytes
    block: int = UNSEARCHED  # else UNINDEXED, or the number of one of the batch's signatures, from 1
    parts: Sequence[tuple[str, Reference]] = ()  # of a text whose data is only a list of others


class Texts:
    """The texts of one batch. Only `store` needs a transaction."""

    def __init__(self) -> None:
        self.references: dict[str, Reference] = {}
        self._packed: dict[str, _Packed] = {}
        self._compressor = Compressor()
        self._signatures: list[bytes] = []
        self._unsigned: list[tuple[_Packed, bytes]] = []
        self._unsigned_bytes = 0

    def add(self, text: str, searched: bool) -> Reference:
        packed = self._packed.get(text)
        if packed and (packed.block != UNSEARCHED or not searched):
            return packed.reference
        data = to_bytes(text)
        if not packed or packed.parts:
            reference = self.references.setdefault(text, [0, len(data)])
            packed = _Packed(reference, hashlib.sha256(data).digest(), *self._compressor.pack(data))
            self._packed[text] = packed
        if searched:
            packed.block = UNINDEXED
            self._unsigned.append((packed, data))
            self._unsigned_bytes += len(data)
            if self._unsigned_bytes >= BLOCK_BYTES:
                self._sign()
        return packed.reference

    def add_answer(self, text: str, output: Sequence[Item]) -> Reference:
        """Most answers only repeat output that has been added, and are stored as a list of that."""
        if text in self._packed or not _WORTH_LISTING <= len(text) <= _MOST_TO_COMPARE:
            return self.add(text, searched=False)
        try:
            data = _items_json(output)
        except UnicodeEncodeError:
            data = b""
        if data != to_bytes(text):
            return self.add(text, searched=False)
        parts = [(item.kind, self._packed[item.value]) for item in output]
        # No text begins with this byte, so no text has this hash.
        digest = hashlib.sha256(b"".join([b"\xff", *[kind.encode() + part.hash for kind, part in parts]])).digest()
        reference = self.references[text] = [0, len(data)]
        self._packed[text] = _Packed(reference, digest, _ITEMS, b"", parts=[(k, part.reference) for k, part in parts])
        return reference

    def look_up(self, connection: Connection) -> None:
        """Fill in the ids of the texts that are stored already."""
        ids = self._stored_ids(connection)
        for packed in self._packed.values():
            packed.reference[0] = ids.get(packed.hash, 0)

    def store(self, connection: Connection, session: int) -> None:
        if not self._packed:
            return
        shared = self._store_payloads(connection)
        indexed = _indexed_among(connection, session, shared)
        news = [packed for packed in self._packed.values() if packed.reference[0] not in indexed]
        block_ids = {UNSEARCHED: UNSEARCHED, UNINDEXED: UNINDEXED}
        needed = sorted({packed.block for packed in news} - block_ids.keys())
        added = _add_blocks(connection, session, [self._signatures[number - 1] for number in needed])
        block_ids.update(zip(needed, added, strict=True))
        uses = [(one.reference[0], session, one.reference[1], block_ids[one.block]) for one in news]
        insert_rows(connection, _USE, uses)
        index_leftovers(connection, session, BLOCK_BYTES)

    def _sign(self) -> None:
        self._signatures.append(signature_of([data for _, data in self._unsigned]))
        for packed, _ in self._unsigned:
            packed.block = len(self._signatures)
        self._unsigned, self._unsigned_bytes = [], 0

    def _stored_ids(self, connection: Connection) -> dict[bytes, int]:
        ids: dict[bytes, int] = {}
        for some in chunks([packed.hash for packed in self._packed.values()]):
            known = f"SELECT hash, id FROM payloads WHERE hash IN ({','.join('?' * len(some))})"
            ids.update(connection.exec_driver_sql(known, tuple(some)).all())
        return ids

    def _store_payloads(self, connection: Connection) -> list[int]:
        """Returns the ids of those that were there already."""
        ids = self._stored_ids(connection)
        last_id = counted(connection, "payloads")
        new = []
        for packed in self._packed.values():  # in the order of adding, so parts have their ids before their list
            if (payload := ids.get(packed.hash)) is None:
                payload = last_id = last_id + 1
                data = _encode([(kind, *part) for kind, part in packed.parts]) if packed.parts else packed.data
                new.append((payload, packed.hash, packed.codec, data))
            packed.reference[0] = payload
        insert_rows(connection, "INSERT OR FAIL INTO payloads (id, hash, codec, data) VALUES {}", new)
        count_up(connection, "payloads", len(new))
        return list(ids.values())


def _indexed_among(connection: Connection, session: int, ids: list[int]) -> set[int]:
    query = f"SELECT payload FROM payload_uses WHERE +session = ? AND block > {UNINDEXED} AND payload IN ({{}})"
    found = (
        connection.exec_driver_sql(query.format(",".join("?" * len(some))), (session, *some)) for some in chunks(ids)
    )
    return {payload for rows in found for payload in rows.scalars()}


def _add_blocks(connection: Connection, session: int, signatures: list[bytes]) -> range:
    first = (connection.exec_driver_sql("SELECT max(id) FROM blocks").scalar() or 0) + 1
    rows = [(block, session, signature) for block, signature in enumerate(signatures, first)]
    insert_rows(connection, "INSERT OR FAIL INTO blocks (id, session, signature) VALUES {}", rows)
    return range(first, first + len(rows))


def index_leftovers(connection: Connection, session: int, from_bytes: int) -> None:
    """Sign what the batches left over, once there is enough of it. Until then, search reads it."""
    waiting = f"WHERE session = ? AND block = {UNINDEXED}"
    size = connection.exec_driver_sql(f"SELECT total(size) FROM payload_uses {waiting}", (session,)).scalar_one()
    if size < from_bytes:
        return
    query = f"SELECT codec, data FROM payload_uses JOIN payloads ON id = payload {waiting}"
    texts = [unpack_as(codec, data, bytes) for codec, data in connection.exec_driver_sql(query, (session,))]
    (block,) = _add_blocks(connection, session, [signature_of(texts)])
    connection.exec_driver_sql(f"UPDATE payload_uses SET block = ? {waiting}", (block, session))


def load_texts(connection: Connection, wanted: Iterable[Payload]) -> dict[int, str]:
    texts: dict[int, str] = {}
    lists: dict[int, list[Any]] = {}
    for some in chunks(list({payload.id for payload in wanted})):
        query = select(payloads.c.id, payloads.c.codec, payloads.c.data).where(payloads.c.id.in_(some))
        for payload, codec, data in connection.execute(query):
            if codec == _ITEMS:
                lists[payload] = unpack_as(codec, data, json.loads)
            else:
                texts[payload] = unpack(codec, data)
    if lists:
        missing = (Payload(part, size) for items in lists.values() for _, part, size in items if part not in texts)
        parts = texts | load_texts(connection, missing)
        for payload, items in lists.items():
            texts[payload] = _items_json([Item(kind, parts[part]) for kind, part, _ in items]).decode()
    return texts


def _items_json(items: Sequence[Item]) -> bytes:
    return _encode([item.to_json() for item in items])


def release_texts(connection: Connection, session: int) -> None:
    """Remove the session from the index, and the texts that only it uses."""
    _release_from(connection, session, 0)
    connection.execute(delete(blocks).where(blocks.c.session == session))


def release_some_texts(connection: Connection, session: int, most_texts: int, most_bytes: int) -> bool:
    """Release a session's newest texts, at least one. Returns whether any are left.

    The newest go first, so that a list never outlives its parts: another session could still come to use it.
    """
    uses = select(*payload_uses.c["payload", "size"]).where(payload_uses.c.session == session)
    newest = connection.execute(uses.order_by(payload_uses.c.payload.desc()).limit(most_texts + 1)).all()
    total = 0
    for index, (payload, size) in enumerate(newest):
        total += size
        if index and (index == most_texts or total > most_bytes):
            _release_from(connection, session, payload + 1)
            return True
    _release_from(connection, session, 0)
    return False


def _release_from(connection: Connection, session: int, first_payload: int) -> None:
    released = (payload_uses.c.session == session) & (payload_uses.c.payload >= first_payload)
    others = payload_uses.alias()
    shared = select(others).where(others.c.payload == payloads.c.id, others.c.session != session).exists()
    its_payloads = select(payload_uses.c.payload).where(released)
    connection.execute(delete(payloads).where(payloads.c.id.in_(its_payloads), ~shared))
    connection.execute(delete(payload_uses).where(released))
