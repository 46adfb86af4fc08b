"""Counters: numbers that only rise, so that an id is never given out twice, even after a delete."""

from typing import Literal

from sqlalchemy import Connection

Counter = Literal["changes", "entries", "payloads", "sessions"]


def counted(connection: Connection, name: Counter) -> int:
    return connection.exec_driver_sql("SELECT value FROM counters WHERE name = ?", (name,)).scalar() or 0


def count_up(connection: Connection, name: Counter, by: int = 1) -> None:
    statement = "INSERT INTO counters VALUES (?, ?) ON CONFLICT DO UPDATE SET value = value + excluded.value"
    connection.exec_driver_sql(statement, (name, by))
