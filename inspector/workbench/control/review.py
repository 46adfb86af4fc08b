"""Commands about a session's digest, flows and findings."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from inspector.analysis.flows.flow import Flow, Verification
from inspector.workbench.control.command import Command

if TYPE_CHECKING:  # they are slow to load, and replies that never cross a socket need no decoding
    from inspector.analysis.digest import Digest  # noqa: F401
    from inspector.analysis.review import Review  # noqa: F401

MOST_ROWS_UNASKED = 50_000
"""A session with more rows in its timeline is reviewed only when the user wants to see the review."""


@dataclass(frozen=True)
class ReviewSession(Command["Review"]):
    """Rebuilds an imported session's store first, if its scripts use it."""

    session: str
    drawn: bool = False  # with graphs, and in another process unless that is quicker done than started


@dataclass(frozen=True)
class DigestSession(Command["Digest"]):
    """Works out what a session did from what is on record. It never waits for results to be recovered."""

    session: str


@dataclass(frozen=True)
class CountFindings(Command[None]):
    """Brings a session's kept review up to date, without showing as a job. A huge session is passed over."""

    session: str


@dataclass(frozen=True)
class KeepReview(Command[None]):
    """Reviews a session of any size in this process, and keeps the result. It is for an owner with no window."""

    session: str


@dataclass(frozen=True)
class ListUnreviewed(Command[list[tuple[str, int]]]):
    """The id and revision of each imported session whose kept review is missing or outdated, newest first."""


@dataclass(frozen=True)
class DismissFindings(Command[None]):
    """Takes findings out of a session's counts and badges, or with no note at all, puts them back."""

    session: str
    findings: list[str]  # their keys
    note: str | None


@dataclass(frozen=True)
class VerifyFlow(Command[Verification]):
    """Replays with the flow's text altered. That calls no real tool, and is never listed."""

    session: str
    flow: Flow
