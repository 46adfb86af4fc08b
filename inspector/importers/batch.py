"""The protocol of an importer's reader, and the batches of events that it yields."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol, TypeAlias

from inspector.timeline.events import Source, Stamped
from inspector.timeline.records import SessionInfo

Warn: TypeAlias = Callable[[str], None]

READER_VERSION = 2
"""Raise it when the importers get more out of the same files. They are then all read again."""


class Batch(NamedTuple):
    """Some events of one session. The session's description may grow from batch to batch."""

    session: SessionInfo
    source: Source
    events: list[Stamped]
    bytes_read: int
    thread_name: str | None = None  # the agent's own name for the session


class SourceReader(Protocol):
    """Reads one file or folder as events."""

    def batches(self) -> Iterator[Batch]:
        """Raises InspectorError or OSError if it cannot go on. It is called again when the source has grown.

        It may then repeat events: the database keeps one for each source and position.
        """
