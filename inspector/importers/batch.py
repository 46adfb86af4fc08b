"""What every importer yields."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from inspector.timeline.events import Source, Stamped
from inspector.timeline.records import SessionInfo

Warn: TypeAlias = Callable[[str], None]

READER_VERSION = 1
"""Raise it when the importers get more out of the same files. The next import then reads them all again."""


class Batch(NamedTuple):
    """Some events of one session. The session's description may grow from batch to batch."""

    session: SessionInfo
    source: Source
    events: list[Stamped]
    bytes_read: int
