"""Texts, each stored once under its SHA-256 and exactly as it was, and indexed for search in blocks."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import msgspec
from sqlalchemy import Connection, delete, select

from inspector.database.bulk import chunks, insert_rows, placeholders
from inspector.database.counters import count_up, counted
from inspector.database.format import UNINDEXED, UNSEARCHED, Compressor, unpack, unpack_as
from inspector.database.schema import blocks, payload_uses, payloads
from inspector.database.signatures import BLOCK_BYTES, signature_of
from inspector.timeline.records import Kind, Payload
from inspector.timeline.text import to_bytes
from inspector.timeline.values import Item

Reference: TypeAlias = list[int]
"""A text's id and size. The id is filled in when the text is stored."""

_ITEMS = "items"
_SHORTEST_LIST = 200  # characters of an answer that is stored as a list
_LONGEST_LIST = 1 << 20
_encode = msgspec.json.Encoder().encode
_USE = f"""INSERT INTO payload_uses (payload, session, size, block) VALUES {{}}
    ON CONFLICT DO UPDATE SET block = excluded.block WHERE block <= {UNINDEXED} AND excluded.block > block"""


@dataclass(slots=True)
class _Packed:
    """One text, ready to be stored."""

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
        """Add a text, and index it for search if it is `searched`."""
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
        """Add an answer. Most only repeat output that has been added, and are stored as a list of that."""
        if text in self._packed or not _SHORTEST_LIST <= len(text) <= _LONGEST_LIST:
            return self.add(text, searched=False)
        try:
            data = _items_json(output)
        except UnicodeEncodeError:
            data = b""
        if data != to_bytes(text):
            return self.add(text, searched=False)
        parts = [(item.kind, self._packed[item.value]) for item in output]
        # No text begins with this byte, so no text has this hash.
        hashed = b"".join([b"\xff", *[kind.encode() + part.hash for kind, part in parts]])
        reference = self.references[text] = [0, len(data)]
        references = [(kind, part.reference) for kind, part in parts]
        self._packed[text] = _Packed(reference, hashlib.sha256(hashed).digest(), _ITEMS, b"", parts=references)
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
        unindexed = [packed for packed in self._packed.values() if packed.reference[0] not in indexed]
        block_ids = {UNSEARCHED: UNSEARCHED, UNINDEXED: UNINDEXED}
        needed = sorted({packed.block for packed in unindexed} - block_ids.keys())
        added = _add_blocks(connection, session, [self._signatures[number - 1] for number in needed])
        block_ids.update(zip(needed, added, strict=True))
        uses = [(packed.reference[0], session, packed.reference[1], block_ids[packed.block]) for packed in unindexed]
        insert_rows(connection, _USE, uses)
        index_leftovers(connection, session, BLOCK_BYTES)

    def _sign(self) -> None:
        self._signatures.append(signature_of([data for _, data in self._unsigned]))
        for packed, _ in self._unsigned:
            packed.block = len(self._signatures)
        self._unsigned = []
        self._unsigned_bytes = 0

    def _stored_ids(self, connection: Connection) -> dict[bytes, int]:
        ids: dict[bytes, int] = {}
        for hashes in chunks([packed.hash for packed in self._packed.values()]):
            query = f"SELECT hash, id FROM payloads WHERE hash IN ({placeholders(hashes)})"
            ids.update(connection.exec_driver_sql(query, tuple(hashes)).all())
        return ids

    def _store_payloads(self, connection: Connection) -> list[int]:
        """Returns the ids of those that were there already."""
        ids = self._stored_ids(connection)
        last_id = counted(connection, "payloads")
        new = []
        for packed in self._packed.values():  # in the order of adding, so parts have their ids before their list
            payload = ids.get(packed.hash)
            if payload is None:
                last_id += 1
                payload = last_id
                data = packed.data
                if packed.parts:
                    data = _encode([(kind, *part) for kind, part in packed.parts])
                new.append((payload, packed.hash, packed.codec, data))
            packed.reference[0] = payload
        insert_rows(connection, "INSERT OR FAIL INTO payloads (id, hash, codec, data) VALUES {}", new)
        count_up(connection, "payloads", len(new))
        return list(ids.values())


def _indexed_among(connection: Connection, session: int, ids: list[int]) -> set[int]:
    indexed: set[int] = set()
    for chunk in chunks(ids):
        query = f"""SELECT payload FROM payload_uses
            WHERE +session = ? AND block > {UNINDEXED} AND payload IN ({placeholders(chunk)})"""
        indexed.update(connection.exec_driver_sql(query, (session, *chunk)).scalars())
    return indexed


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
    for ids in chunks(list({payload.id for payload in wanted})):
        query = select(payloads.c.id, payloads.c.codec, payloads.c.data).where(payloads.c.id.in_(ids))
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


def release_texts(connection: Connection, session: int, only: Sequence[int] | None = None) -> None:
    """Remove the session from the index, and the texts that no other uses. With `only`, release just those texts."""
    if only is None:
        released = payload_uses.c.session == session
        connection.execute(delete(blocks).where(blocks.c.session == session))
    else:
        # The sum keeps SQLite from scanning all of the session's uses.
        released = payload_uses.c.payload.in_(only) & (payload_uses.c.session + 0 == session)
    others = payload_uses.alias()
    shared = select(others).where(others.c.payload == payloads.c.id, others.c.session != session).exists()
    its_payloads = select(payload_uses.c.payload).where(released)
    connection.execute(delete(payloads).where(payloads.c.id.in_(its_payloads), ~shared))
    connection.execute(delete(payload_uses).where(released))


def partial_payloads(kind: str, fields: dict[str, Any]) -> list[str]:
    """Which of "body" and "result" are on record only in part."""
    partial = [field for field in ("body", "result") if is_partial(fields, field)]
    if "error" in fields and kind == Kind.CALL and is_partial(fields, "error") and "result" not in partial:
        partial.append("result")
    return partial


def is_partial(fields: dict[str, Any], field: str) -> bool:
    return "weights" in fields and fields["weights"].get(field, 0) < 0
