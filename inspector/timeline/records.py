"""What readers get from the database: sessions, and the entries that events build up."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from inspector.timeline.values import RECORDED_LIVE, Dialect, Evidence, Origin, Site


class Kind(StrEnum):
    CELL = "cell"
    CALL = "call"
    OUTPUT = "output"
    NOTIFICATION = "notification"
    STORE_READ = "load"
    STORE_WRITE = "store"
    ANSWER = "answer"
    DECISION = "decision"
    EDIT = "edit"
    MESSAGE = "message"
    PROBLEM = "problem"
    RESTART = "restart"
    TIMER = "timer"
    CLOCK = "clock"
    USAGE = "usage"
    OTHER = "other"


def entry_key(kind: Kind, key: str) -> str:
    """What tells an entry from every other in its session."""
    return kind + "/" + key


class Payload(NamedTuple):
    """A stored text, by reference. The size is in UTF-8 bytes."""

    id: int
    size: int


def new_session_id() -> str:
    return secrets.token_hex(6)


@dataclass(frozen=True, slots=True)
class SessionInfo:
    """What is known about a session before its first event."""

    id: str
    origin: str
    started_at: int
    title: str | None = None
    thread_id: str | None = None
    parent: str | None = None
    parent_thread: str | None = None
    cwd: str | None = None
    config: str | None = None  # which tools its live cells get; only sessions that began here have one
    copy: str | None = None  # a `Copy`, if it came from an export


class FindingCounts(NamedTuple):
    """What a review found, as of one revision of the session."""

    errors: int
    warnings: int
    revision: int


@dataclass(frozen=True, slots=True)
class Session:
    id: str
    title: str
    origin: str
    thread_id: str | None
    parent: str | None
    cwd: str | None
    config: str | None
    started_at: int
    revision: int
    cell_count: int
    failed_count: int
    running: bool
    rebuilt: bool  # the entries that only a replay can supply are up to date
    awaits_import: bool = False  # it is listed, but its file has not been read to the end
    findings: FindingCounts | None = None  # none until it has been reviewed
    copy: str | None = None  # a `Copy`, if it came from an export

    @property
    def takes_scripts(self) -> bool:
        return self.origin == Origin.MANUAL and not self.copy

    @property
    def in_python(self) -> bool:
        """Then none of it can be run here."""
        return self.origin == Origin.ANTHROPIC

    @property
    def imported(self) -> bool:
        return self.origin not in RECORDED_LIVE


@dataclass(frozen=True, slots=True)
class Entry:
    """One line of a timeline: a cell, a call, an output… docs/database.md lists what each kind holds."""

    id: int
    kind: Kind
    key: str
    cell: int | None  # the entry that it is listed under
    at: int
    ended_at: int | None
    name: str
    status: str | None
    label: str
    body: Payload | None
    result: Payload | None
    error: Payload | None
    site: Site | None
    evidence: Evidence
    child_count: int
    details: Mapping[str, Any]

    @property
    def order(self) -> tuple[int, int]:
        return self.at, self.id

    @property
    def duration(self) -> int | None:
        unknown = "untimed" in self.details or "undated" in self.details
        return None if self.ended_at is None or unknown else max(self.ended_at - self.at, 0)

    @property
    def dialect(self) -> Dialect:
        """Of a cell."""
        return Dialect(self.details.get("dialect", Dialect.CODEX))

    def payload(self, detail: str) -> Payload | None:
        reference = self.details.get(detail)
        return Payload(*reference) if reference else None
