"""Helpers for writing many rows quickly.

An import has tens of thousands, and SQLAlchemy would take longer over them than SQLite.
"""

import json
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, TypeVar

import msgspec
from sqlalchemy import Connection

T = TypeVar("T")
_ROWS_A_STATEMENT = 50
_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(dict[str, Any]).decode


def chunks(values: Sequence[T], size: int = 500) -> Iterator[Sequence[T]]:
    """Split values into pieces, by default small enough for one `IN (…)`."""
    return (values[start : start + size] for start in range(0, len(values), size))


def insert_rows(connection: Connection, statement: str, rows: Sequence[tuple[object, ...]]) -> None:
    """Insert rows with a statement that has `{}` where its values go."""
    if not rows:
        return
    marks = f"({placeholders(rows[0])})"
    grouped = len(rows) - len(rows) % _ROWS_A_STATEMENT
    if grouped:
        groups = [tuple(chain.from_iterable(group)) for group in chunks(rows[:grouped], _ROWS_A_STATEMENT)]
        connection.exec_driver_sql(statement.format(",".join([marks] * _ROWS_A_STATEMENT)), groups)
    rest = list(rows[grouped:])
    if rest:
        connection.exec_driver_sql(statement.format(marks), rest)


def placeholders(values: Sequence[object]) -> str:
    return ",".join("?" * len(values))


def encode_fields(fields: object) -> str:
    try:
        return _encode(fields).decode()
    except UnicodeEncodeError:  # a lone surrogate
        return json.dumps(fields, separators=(",", ":"))


def decode_fields(stored: str) -> dict[str, Any]:
    try:
        return _decode(stored)
    except msgspec.DecodeError:  # a lone surrogate
        return dict(json.loads(stored))
