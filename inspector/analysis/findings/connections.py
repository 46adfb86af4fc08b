"""Connections that a network allow-list stopped."""

from collections.abc import Iterator

from inspector.analysis.findings.finding import Finding, Severity
from inspector.analysis.findings.markup import as_code
from inspector.analysis.findings.subject import ReviewedCell, named
from inspector.timeline.connections import DENIED, LOCAL, explain_block
from inspector.timeline.recording import Recording
from inspector.timeline.records import Connection, Entry, Kind
from inspector.timeline.text import count, one_line

KIND = "connection-blocked"
_MOST_HOSTS = 3
_ADD_TO_LIST = (
    "If the host is needed, add it to `domains` under `features.network_proxy`."
    " If you did not expect it, find out where the command got it from."
)
_ADVICE = {
    DENIED: "The configuration denies this host. If you did not expect the attempt, find out where it came from.",
    LOCAL: "To reach a service on this machine or its network, list its very address under `domains`.",
}


def connection_blocked(recording: Recording, subjects: list[ReviewedCell]) -> Iterator[Finding]:
    """One for each call, however often it tried."""
    calls = [call for subject in subjects for call in subject.calls] + recording.of(Kind.CALL)
    for call in calls:
        blocked = [connection for connection in call.connections or () if not connection.allowed]
        if blocked:
            yield _finding(call, blocked)


def _finding(call: Entry, blocked: list[Connection]) -> Finding:
    hosts = list(dict.fromkeys(connection.host for connection in blocked))
    listed = ", ".join(as_code(one_line(host, 100)) for host in hosts[:_MOST_HOSTS])
    if len(hosts) > _MOST_HOSTS:
        listed += f" and {count(len(hosts) - _MOST_HOSTS, 'other host')}"
    reasons = "; ".join(dict.fromkeys(one_line(explain_block(connection.reason), 80) for connection in blocked))
    return Finding(
        KIND,
        Severity.WARNING,
        call.cell,
        call.id,
        call.id,
        f"{named(call)} was stopped from reaching {listed}: {reasons}.",
        _ADVICE.get(blocked[0].reason or "", _ADD_TO_LIST),
        inferred=all(connection.by_time for connection in blocked),
        place=None if call.cell else "No cell",
    )
