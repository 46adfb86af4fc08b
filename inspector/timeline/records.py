"""What readers get from the database: sessions, and the entries that events build up."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from types import MappingProxyType
from typing import Any, Generic, NamedTuple, TypeVar

from inspector.timeline.values import RECORDED_LIVE, Dialect, Evidence, Notice, Origin, Outcome, Site, Verdict

T = TypeVar("T")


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
    TURN = "turn"
    MESSAGE = "message"
    NOTICE = "notice"
    PROBLEM = "problem"
    RESTART = "restart"
    CONNECTION = "connection"
    CALL_MESSAGE = "call-message"
    TIMER = "timer"
    CLOCK = "clock"
    USAGE = "usage"
    OTHER = "other"


GAP_KEY_PREFIX = "recording-gap/"
"""Begins the key of a problem that marks a gap in a live recording."""

REVERT_KEY_PREFIX = "revert/"
"""Begins the key of a notice that turns were taken back."""


def entry_key(kind: Kind, key: str) -> str:
    """What tells an entry from every other in its session."""
    return kind + "/" + key


class Payload(NamedTuple):
    """A stored text, by reference. The size is in UTF-8 bytes."""

    id: int
    size: int


class Connection(NamedTuple):
    """A network connection that a call's command made, or was stopped from making."""

    host: str
    port: int | None
    allowed: bool
    bytes_sent: int | None = None  # unknown while it is open, and where Codex's proxy carried it
    bytes_received: int | None = None
    reason: str | None = None  # the proxy's word for its decision, such as "not_allowed"
    error: str | None = None  # why an allowed host was not reached
    by_time: bool = False  # only its time ties it to the call

    @property
    def address(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port is None else f"{host}:{self.port}"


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
    is_branch: bool = False  # Codex went on from one of its parent's cells, which is its own first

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


class _Detail(Generic[T]):
    """A typed, read-only property of `Entry` for one key of its `details`. The key is its name unless one is given."""

    def __init__(self, default: T, key: str | None = None) -> None:
        self._default = default
        self._key = key

    def __set_name__(self, owner: type, name: str) -> None:
        self._key = self._key or name

    def __get__(self, entry: "Entry | None", owner: type) -> T:
        if entry is None:
            return self._default
        return entry.details.get(self._key, self._default)  # type: ignore[arg-type, no-any-return]


@dataclass(frozen=True, slots=True)
class Entry:
    """One line of a timeline: a cell, a call, an output, and so on.

    What only some kinds have is stored in `details`, and read through the typed properties below.
    """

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

    # Of several kinds
    partial = _Detail[Sequence[str]](())  # which of "body" and "result" are on record only in part
    failure = _Detail[str | None](None)  # one line on why a cell or call failed
    tokens = _Detail[int | None](None)  # input and output of the responses that it bears the cost of
    undated = _Detail(False)  # its source has no times, so `at` only gives its place in the order
    poll = _Detail[str | None](None)  # the process that it only polls, or "?"

    # Of a cell
    call_id = _Detail[str | None](None)
    seed = _Detail[int | None](None)
    time_zone = _Detail[str | None](None)
    cwd = _Detail[str | None](None)
    file = _Detail[str | None](None)  # the name of a cell's script file
    older_runtime = _Detail(False)
    from_rollout = _Detail(False)  # no better source tells of it
    fault = _Detail(False)  # a limit or the worker's death ended it
    verdict_reason = _Detail[str | None](None, key="replay_reason")
    replay_basis = _Detail[str | None](None)  # "recorded", or "recovered" if some result was worked out from its output

    # A cell's totals
    calls_by_tool = _Detail[Mapping[str, int]](MappingProxyType({}), key="tools")
    failed_calls = _Detail(0)
    unanswered_calls = _Detail(0, key="unanswered")  # those whose whole result is not on record
    lead = _Detail("")  # the label of the first call that says what was done
    lead_tool = _Detail[str | None](None)
    returned_bytes = _Detail[int | None](None, key="returned")  # by its tools
    received_bytes = _Detail[int | None](None, key="received")  # by the model
    waits = _Detail(0)
    truncations = _Detail(0)
    gaps = _Detail(0)  # in its recording, so that it may have made more calls than are known

    # Of a call
    sequence = _Detail[int | None](None)  # its number among its cell's calls
    conditional = _Detail(False)  # it is inferred, and may have run any number of times
    direct = _Detail(False)  # the model made it, outside any cell
    candidates = _Detail[Sequence[str] | None](None)  # the keys of the cells that may have made it
    untimed = _Detail(False)  # only its end is on record
    reshaped = _Detail(False)  # the script saw more fields than the result has
    terse = _Detail(False)
    recovered = _Detail[Sequence[str]](())  # the fields of its result that its cell's output settles; "" for all of it
    unknown_fields = _Detail[Sequence[str]]((), key="unknown")  # those that recovery left open; "" for all of it

    # Of a decision, an edit or a connection
    call_key = _Detail[str | None](None, key="call")
    decided_by = _Detail("", key="by")

    # Of a store read or write
    found = _Detail(False)
    removed = _Detail(False)
    doubt = _Detail[str | None](None)  # why a rebuilt value may not be the original
    committed_at = _Detail[int | None](None)

    # Of an answer
    header = _Detail[str | None](None)
    size = _Detail(0)
    max_tokens = _Detail[int | None](None)
    conversation_tokens = _Detail[int | None](None)
    taken = _Detail[int | None](None)  # how many outputs it consumed
    truncated = _Detail(False)
    stray = _Detail(False)  # its cell had already given its last answer

    # Of a turn
    model = _Detail[str | None](None)
    effort = _Detail[str | None](None)
    commit = _Detail[str | None](None)
    branch = _Detail[str | None](None)
    context_window = _Detail[int | None](None)  # in tokens

    # Of a revert
    reverted_turns = _Detail[Sequence[str]]((), key="turns")  # their keys, if the source names them

    # Of a connection, whose name is its host
    port = _Detail[int | None](None)
    allowed = _Detail(False)
    bytes_sent = _Detail[int | None](None)
    bytes_received = _Detail[int | None](None)

    # Of a timer
    timer = _Detail(0)

    # Of a model's response
    input_tokens = _Detail(0)
    cached_tokens = _Detail(0)  # part of the input
    output_tokens = _Detail(0)
    made = _Detail[Sequence[str]](())  # the `entry_key()` of each row that it wrote or waited for

    @property
    def is_gap(self) -> bool:
        """It marks where events of a live run could not be written."""
        return self.kind == Kind.PROBLEM and self.key.startswith(GAP_KEY_PREFIX)

    @property
    def is_problem(self) -> bool:
        """It is a problem, or the notice of an error."""
        return self.kind == Kind.PROBLEM or (self.kind == Kind.NOTICE and self.name == Notice.ERROR)

    @property
    def order(self) -> tuple[int, int]:
        return self.at, self.id

    @property
    def duration(self) -> int | None:
        if self.ended_at is None or self.untimed or self.undated:
            return None
        return max(self.ended_at - self.at, 0)

    @property
    def body_is_partial(self) -> bool:
        """Only part of a cell's source or a call's arguments is on record."""
        return "body" in self.partial

    @property
    def result_is_partial(self) -> bool:
        return "result" in self.partial

    @property
    def dialect(self) -> Dialect:
        """Of a cell."""
        return Dialect(self.details.get("dialect", Dialect.CODEX))

    @property
    def verdict(self) -> Verdict | None:
        """What a replay of this cell found."""
        stored = self.details.get("replay")
        return Verdict(stored) if stored else None

    @property
    def ran_here(self) -> bool:
        """Our runtime ran this cell, so its store, clock, timers and every output are on record."""
        return self.seed is not None

    @property
    def catalog(self) -> Payload | None:
        """The tools that a cell was offered."""
        return self.payload("catalog")

    @property
    def cut(self) -> Payload | None:
        """The text that truncation removed from an answer."""
        return self.payload("cut")

    @property
    def connections(self) -> list[Connection] | None:
        """Of a call in a `Recording`. None where its connections were not watched."""
        if "connections" in self.details:
            return [Connection(*fields) for fields in self.details["connections"]]
        return [] if "watched" in self.details else None

    @property
    def is_recovered(self) -> bool:
        """Something about this call was worked out from its cell's output."""
        return "unrecovered" in self.details

    def as_recorded(self) -> "Entry | None":
        """This entry without what recovery added. None for a call that only recovery knows of."""
        if not self.is_recovered:
            return self
        before = dict(self.details["unrecovered"])
        if not before:
            return None
        payloads = {name: before.pop(name, None) for name in ("body", "result", "error")}
        body, result, error = (Payload(*reference) if reference else None for reference in payloads.values())
        status = before.pop("status", Outcome.UNKNOWN)
        label = before.pop("label", "")
        recorded = replace(self, status=status, label=label, ended_at=before.pop("ended_at", None), details=before)
        return replace(recorded, body=body, result=result, error=error)

    @property
    def fragments(self) -> Payload | None:
        """A JSON object with the surviving text of each field of a call's result that is only partly known."""
        return self.payload("fragments")

    @property
    def changes(self) -> Payload | None:
        """Codex's record of what a patch did, where the call's arguments are the patch's own text."""
        return self.payload("changes")

    def payload(self, detail: str) -> Payload | None:
        reference = self.details.get(detail)
        return Payload(*reference) if reference else None

    def with_details(self, **details: Any) -> "Entry":
        return replace(self, details={**self.details, **details})


def total_details(cells: Sequence[Entry]) -> dict[str, Any]:
    """The details of an entry that stands for several polling cells: their totals, and the first failure."""
    details: dict[str, Any] = {"partial": [], "polls": len(cells)}
    for key in ("tokens", "waits", "returned", "received", "truncations", "failed_calls", "unanswered"):
        total = sum(cell.details.get(key, 0) for cell in cells)
        if total:
            details[key] = total
    failures = [cell.failure for cell in cells if cell.failure is not None]
    if failures:
        details["failure"] = failures[0]
    return details
