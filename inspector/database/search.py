"""Finds a piece of text in all sessions.

It uses the driver alone, so that `inspector search` need not spend most of its time importing SQLAlchemy.
"""

import json
import sqlite3
from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from inspector.database.format import APPLICATION_ID, FILE_NAME, UNINDEXED, UNTITLED, unpack, unpack_as
from inspector.database.signatures import bits_of, folded_beyond_ascii, has_bits
from inspector.timeline.text import dump_json, one_line, to_bytes

VERSION = 2
"""The schema that these queries are written for."""

_AROUND = 60
_HOLDS_JSON = {("call", "body"), ("call", "result"), ("store", "body"), ("answer", "body")}
_FIELDS = ("body", "result", "error")

# Replays come last, because they mostly repeat their origins.
_SESSIONS = "SELECT number, id, title FROM sessions ORDER BY origin = 'replay', started_at DESC, number DESC"
_CELLS = "SELECT id FROM entries WHERE session = ? AND kind = 'cell' ORDER BY at, id"
_TEXTS = """SELECT id, codec, data FROM payload_uses JOIN payloads ON id = payload
    WHERE session = ? AND block IN (SELECT value FROM json_each(?))"""
# An answer repeats its cell's output, so it counts only where truncation left no output row.
_ENTRIES = """SELECT id, kind, cell, at, fields FROM entries WHERE session = :session AND +listed
    AND (kind != 'answer' OR json_extract(fields, '$.truncated')) AND (
        json_extract(fields, '$.body[0]') IN (SELECT value FROM json_each(:found))
        OR json_extract(fields, '$.result[0]') IN (SELECT value FROM json_each(:found))
        OR json_extract(fields, '$.error[0]') IN (SELECT value FROM json_each(:found)))
    ORDER BY at, id"""


class Hit(NamedTuple):
    """One place where the text was found."""

    session: str
    cell: int | None
    entry: int
    preview: str
    title: str  # of the session
    at: int
    cell_number: int | None  # from 1, in the timeline's order


def search(
    connection: sqlite3.Connection, text: str, limit: int, abandoned: Callable[[], bool] = lambda: False
) -> list[Hit]:
    """Search in any letter case, newest session first and replays last, with one hit for each cell."""
    if not text:
        return []
    return list(islice(_hits(connection, text, abandoned), limit))


def search_file(home: Path, text: str, limit: int) -> list[Hit] | None:
    """Search the file directly. None if the database must be opened properly first, to be made, upgraded or refused."""
    try:
        with closing(sqlite3.connect(f"{(home / FILE_NAME).absolute().as_uri()}?mode=ro", uri=True)) as connection:
            connection.execute("BEGIN")
            marks = connection.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
            return search(connection, text, limit) if marks == (APPLICATION_ID, VERSION) else None
    except sqlite3.DatabaseError:
        return None


def holds_text(connection: sqlite3.Connection, session_id: str, text: str) -> bool:
    """Whether any text of a session has it, in any letter case."""
    numbers = connection.execute("SELECT number FROM sessions WHERE id = ?", (session_id,)).fetchall()
    return any(True for (number,) in numbers for _ in _payloads_with(connection, number, text))


def _payloads_with(connection: sqlite3.Connection, session: int, text: str) -> Iterator[int]:
    query_bits, needles = _spellings(text)
    signatures = connection.execute("SELECT id, signature FROM blocks WHERE session = ?", (session,))
    candidates = [block for block, signature in signatures for bits in query_bits if has_bits(signature, bits)]
    with closing(connection.execute(_TEXTS, (session, json.dumps([UNINDEXED, *candidates])))) as texts:
        for payload, codec, data in texts:
            folded = unpack_as(codec, data, folded_beyond_ascii).lower()
            if any(needle in folded for needle in needles):
                yield payload


@lru_cache(maxsize=8)
def _spellings(text: str) -> tuple[list[set[int]], list[bytes]]:
    """The index bits and the bytes of each way in which a text may be stored."""
    spellings = {text.casefold(), dump_json(text)[1:-1].casefold()}  # arguments and results are JSON text
    return [bits_of(spelling) for spelling in spellings], [to_bytes(spelling) for spelling in spellings]


def _hits(connection: sqlite3.Connection, text: str, abandoned: Callable[[], bool]) -> Iterator[Hit]:
    wanted = text.casefold()
    for number, session, title in connection.execute(_SESSIONS).fetchall():
        if abandoned():
            return
        found = set(_payloads_with(connection, number, text))
        if found:
            yield from _hits_in(connection, number, session, title or UNTITLED, found, wanted)


def _hits_in(
    connection: sqlite3.Connection, number: int, session: str, title: str, found: set[int], wanted: str
) -> Iterator[Hit]:
    reported = set()
    cell_numbers = {cell: place for place, (cell,) in enumerate(connection.execute(_CELLS, (number,)), 1)}
    rows = connection.execute(_ENTRIES, {"session": number, "found": json.dumps([*found])})
    for entry, kind, parent, at, stored in rows:
        cell = entry if kind == "cell" else parent
        if (cell or entry) in reported:
            continue
        preview = _preview_of_entry(connection, kind, json.loads(stored), found, wanted)
        if preview:
            reported.add(cell or entry)
            yield Hit(session, cell, entry, preview, title, at, cell_numbers.get(cell))


def _preview_of_entry(
    connection: sqlite3.Connection, kind: str, fields: dict[str, Any], found: set[int], wanted: str
) -> str | None:
    if kind == "output" and fields.get("name") != "text":
        return None
    for field in _FIELDS:
        if field not in fields or fields[field][0] not in found:
            continue
        codec, data = connection.execute("SELECT codec, data FROM payloads WHERE id = ?", fields[field][:1]).fetchone()
        text = unpack(codec, data)
        if (kind, field) in _HOLDS_JSON:
            text = _unescaped(text)
        preview = _preview(text, wanted)
        if preview:
            return preview
    return None


def _unescaped(json_text: str) -> str:
    """With its escapes resolved, by reading all of it as one string. JSON holds no NUL, so that can stand in."""
    quoted = json_text.replace("\\\\", "\0").replace('\\"', '"').replace('"', '\\"').replace("\0", "\\\\")
    try:
        return str(json.loads(f'"{quoted}"', strict=False))
    except ValueError:  # another program's file gave something that is not JSON
        return json_text


def _preview(text: str, wanted: str) -> str | None:
    folded = text.casefold()
    at = folded.find(wanted)
    if at < 0:
        return None
    # Folding lengthens a few letters, such as ß, so find the same place in the original.
    earliest = max(at - (len(folded) - len(text)), 0)
    place = bisect_left(range(at), at, earliest, key=lambda length: len(text[:length].casefold()))
    start = max(place - _AROUND, 0)
    end = place + len(wanted) + _AROUND
    preview = one_line(text[start:end], end - start) or " "
    if start:
        preview = "…" + preview
    if end < len(text):
        preview += "…"
    return preview
