"""What is said about a finding. It is plain data, as it crosses between processes."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"

    @property
    def rank(self) -> int:
        """0 is the gravest."""
        return list(Severity).index(self)


@dataclass(frozen=True, slots=True)
class Finding:
    kind: str
    severity: Severity
    cell: int | None  # entry ids; None for a direct call, or a turn without cells
    call: int | None
    entry: int  # the event to look at
    message: str  # what happened
    advice: str  # what to change
    inferred: bool = False  # it rests on the script's text or on timing, not on a record
    cause: str | None = None  # a narrower kind, under which it is listed
    subject: str | None = None  # the program or command line that it is about
    times: int = 1  # how many polls or runs it stands for
    rows: tuple[int, ...] = ()  # the cells or direct calls that it spans, if that is more than `cell` says
    lost_tokens: int = 0  # of output
    resolved: bool = False  # the agent later did what it had tried here
    place: str | None = None  # where it happened, in words, if not in its cell
    dismissal: str | None = None  # the user's note, which may be empty, if they have dismissed it

    @property
    def key(self) -> str:
        """What tells it from the session's other findings, in every review."""
        return f"{self.kind}:{self.entry}"

    @property
    def is_dismissed(self) -> bool:
        return self.dismissal is not None

    @property
    def title(self) -> str:
        return self.kind.replace("-", " ").capitalize()


class Group(NamedTuple):
    kind: str
    severity: Severity
    findings: list[Finding]


def grouped(findings: Iterable[Finding]) -> list[Group]:
    """By kind and severity: the gravest first, and among those the rarest."""
    groups: dict[tuple[str, Severity], Group] = {}
    for finding in findings:
        key = finding.kind, finding.severity
        groups.setdefault(key, Group(*key, [])).findings.append(finding)
    return sorted(groups.values(), key=lambda group: (group.severity.rank, len(group.findings)))
