"""Marks the turns that the user took back. A revert and its turns can come from different files, in any order."""

from typing import Any

from sqlalchemy import Connection

from inspector.database.bulk import decode_fields, encode_fields
from inspector.timeline.records import REVERT_KEY_PREFIX, Kind, entry_key
from inspector.timeline.values import TurnEnding

_WITH_PREFIX = "SELECT id, key, at, fields FROM entries WHERE session = ? AND key > ? AND key < ?"
_LAST_CHARACTER = "\U0010ffff"


def mark_reverted_turns(connection: Connection, session: int) -> None:
    reverts = _entries(connection, session, entry_key(Kind.NOTICE, REVERT_KEY_PREFIX))
    if not reverts:
        return
    named = {entry_key(Kind.TURN, key) for _, _, _, revert in reverts for key in revert["turns"]}
    cuts = [(at, revert["from_ordinal"]) for _, _, at, revert in reverts if "from_ordinal" in revert]
    for entry, key, at, turn in _entries(connection, session, entry_key(Kind.TURN, "")):
        ordinal = turn.get("ordinal", -1)
        is_cut = any(at < reverted_at and ordinal >= first for reverted_at, first in cuts)
        if (is_cut or key in named) and turn.get("status") != TurnEnding.REVERTED:
            fields = encode_fields(turn | {"status": TurnEnding.REVERTED})
            connection.exec_driver_sql("UPDATE entries SET fields = ? WHERE id = ?", (fields, entry))


def _entries(connection: Connection, session: int, prefix: str) -> list[tuple[int, str, int, dict[str, Any]]]:
    rows = connection.exec_driver_sql(_WITH_PREFIX, (session, prefix, prefix + _LAST_CHARACTER))
    return [(entry, key, at, decode_fields(fields)) for entry, key, at, fields in rows]
