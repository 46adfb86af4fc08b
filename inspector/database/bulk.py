"""Writes many rows quickly. An import has tens of thousands, and SQLAlchemy would take longer over them than SQLite."""

import json
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, TypeVar

import msgspec
from sqlalchemy import Connection

T = TypeVar("T")
_ROWS_A_STATEMENT = 50
_encode, _decode = msgspec.json.Encoder().encode, msgspec.json.Decoder(dict[str, Any]).decode


def chunks(values: Sequence[T], size: int = 500) -> Iterator[Sequence[T]]:
    """By default, pieces small enough for one `IN (…)`."""
    return (values[start : start + size] for start in range(0, len(values), size))


def insert_rows(connection: Connection, statement: str, rows: Sequence[tuple[object, ...]]) -> None:
    """The statement has `{}` where its values go."""
    if not rows:
        return
    marks, whole = f"({','.join('?' * len(rows[0]))})", len(rows) - len(rows) % _ROWS_A_STATEMENT
    if whole:
        joined = [tuple(chain.from_iterable(some)) for some in chunks(rows[:whole], _ROWS_A_STATEMENT)]
        connection.exec_driver_sql(statement.format(",".join([marks] * _ROWS_A_STATEMENT)), joined)
    if rest := list(rows[whole:]):
        connection.exec_driver_sql(statement.format(marks), rest)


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
