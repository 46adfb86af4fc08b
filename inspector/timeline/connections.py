"""Ties network connections to the calls that made them.

Our own proxy names the call. Codex's telemetry does not, so there the time decides. Without telemetry, all that shows
of Codex's proxy is the error of a call that it blocked.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence

from inspector.timeline.records import Connection, Entry, Kind
from inspector.timeline.text import count, format_size, one_line
from inspector.timeline.tool_names import COMMAND_TOOLS

NOT_ALLOWED = "not_allowed"
DENIED = "denied"
LOCAL = "not_allowed_local"
ALLOWED_ONCE = "allowed_once"
ALLOWED_FOR_SESSION = "allowed_for_session"
ALLOWED_FOR_GOOD = "allowed_for_good"

_EXPLANATIONS = {
    NOT_ALLOWED: "domain is not on the allowlist",
    DENIED: "domain is explicitly denied",
    LOCAL: "local/private network addresses are blocked",
}
_BY_USER = {
    ALLOWED_ONCE: "allowed once by the user",
    ALLOWED_FOR_SESSION: "allowed for this session by the user",
    ALLOWED_FOR_GOOD: "allowed for good by the user",
}
_BLOCK_IN_ERROR = re.compile(r'.{0,80}?Network access to \\*"(?P<host>[^\s"\\]+)\\*" was blocked: (?P<why>.*)')
_ROUNDING = 2000  # telemetry's times are whole milliseconds
_MOST_AT_ONCE = 64  # commands that are looked at for one connection


def explain_block(reason: str | None) -> str:
    return _EXPLANATIONS.get(reason or NOT_ALLOWED, reason or "")


def block_message(host: str, reason: str | None) -> str:
    """It begins as Codex's does, so that a script can look for the same words."""
    return f'Network access to "{host}" was blocked: {explain_block(reason)}.'


def outcome_of(connection: Connection) -> str:
    if not connection.allowed:
        return f"blocked: {explain_block(connection.reason)}"
    outcome = _BY_USER.get(connection.reason or "", "allowed")
    return f"{outcome}, but {connection.error}" if connection.error else outcome


def describe_connection(connection: Connection) -> str:
    """One line."""
    line = f"{connection.address} {outcome_of(connection)}"
    sent = connection.bytes_sent
    received = connection.bytes_received
    if sent and received is not None:
        line += f", {format_size(sent)} sent, {format_size(received)} received"
    return one_line(line + " (matched to this call by time)" * connection.by_time, 400)


def summarize_connections(connections: Sequence[Connection]) -> str:
    hosts = list(dict.fromkeys(connection.host for connection in connections))
    return hosts[0] if len(hosts) == 1 else count(len(hosts), "host")


def with_connections(entries: list[Entry]) -> list[Entry]:
    """The same entries, which are in order of time, with `connections` set on the calls."""
    found = connections_by_call(entries)
    if not found:
        return entries
    return [
        entry.with_details(connections=[list(one) for one in found[entry.id]]) if entry.id in found else entry
        for entry in entries
    ]


def connections_by_call(entries: Sequence[Entry]) -> dict[int, list[Connection]]:
    """By the call's id, for the calls that made any."""
    call_kind = Kind.CALL  # looking up an enum's member is slow
    connection_kind = Kind.CONNECTION
    calls = [entry for entry in entries if entry.kind is call_kind]
    connections = [entry for entry in entries if entry.kind is connection_kind]
    found: defaultdict[int, list[Connection]] = defaultdict(list)
    if connections:
        by_key = {call.key: call for call in calls}
        commands = sorted((call for call in calls if call.name in COMMAND_TOOLS), key=lambda call: call.at)
        for entry in connections:
            call = by_key.get(entry.call_key) if entry.call_key else _command_at(commands, entry)
            if call:
                found[call.id].append(connection_of(entry))
    for call in calls:
        blocked = _block_in_error(call) if call.error else None
        if blocked and not _blocks(found[call.id], blocked.host):
            found[call.id].append(blocked)
    return found


def connection_of(entry: Entry) -> Connection:
    return Connection(
        entry.name,
        entry.port,
        entry.allowed,
        entry.bytes_sent,
        entry.bytes_received,
        entry.label or None,
        entry.failure,
        by_time=entry.call_key is None,
    )


def _command_at(commands: Sequence[Entry], connection: Entry) -> Entry | None:
    """Of the commands that were running, the latest that names the host. If none was, one may run in the background."""
    end = bisect_right(commands, connection.at + _ROUNDING, key=lambda call: call.at)
    earlier = commands[max(end - _MOST_AT_ONCE, 0) : end]

    def likelihood(call: Entry) -> tuple[bool, bool, int]:
        is_running = call.ended_at is None or call.ended_at + _ROUNDING >= connection.at
        return is_running, connection.name in call.label.lower(), call.at

    return max(earlier, key=likelihood, default=None)


def _block_in_error(call: Entry) -> Connection | None:
    found = _BLOCK_IN_ERROR.match(call.failure or "")
    if not found:
        return None
    reasons = (reason for reason, words in _EXPLANATIONS.items() if found["why"].startswith(words))
    return Connection(found["host"], None, False, reason=next(reasons, None))


def _blocks(connections: Iterable[Connection], host: str) -> bool:
    return any(one.host == host and not one.allowed for one in connections)
