"""What left the machine in a recorded session, and the secrets among it. It is plain data."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from ipaddress import ip_address
from typing import NamedTuple

from inspector.analysis.commands import ShellCommand
from inspector.analysis.egress.destinations import Channel, Destination, destinations_of, typed_line
from inspector.analysis.egress.programs import Place
from inspector.analysis.egress.secret_flows import ResultSource, SecretFlow, SecretTracker, may_spell_secret, targets_of
from inspector.analysis.flows.flow import Flow, FlowKind, Flows
from inspector.timeline.json_text import parse_json
from inspector.timeline.labels import short_name
from inspector.timeline.recording import RecordedCell, Recording
from inspector.timeline.records import Entry, Kind, Payload
from inspector.timeline.text import JsonText, byte_size, count, one_line
from inspector.timeline.values import Approval, Decider, Evidence, Outcome

NOT_COVERED = (
    "Inferred lines are read from a command or a script. What a build, a test or a local MCP server sends"
    " by itself is not covered."
)
_CODEX_SERVERS = {"codex_apps": True, "node_repl": False}  # whether each is remote
_NO_NETWORK = re.compile(
    r"Could not resolve host|error connecting to |Network is unreachable|Temporary failure in name resolution"
    r"|Network access to \S+ was blocked"
)
_REFUSED = re.compile(r"rejected by user|` rejected: |user (?:rejected|cancelled) MCP tool call|Rejected\(")


@dataclass(frozen=True, slots=True)
class Transfer:
    """One call's traffic to one destination."""

    destination: str
    is_host: bool
    channel: Channel
    tool: str
    program: str  # of a command, such as "git push"
    cell: int | None  # entry ids
    call: int
    allowed: bool | None  # None while the call waits
    size: int | None  # bytes sent; for a tool, those of its arguments
    sources: tuple[int, ...]  # the calls whose results are in it
    inferred: bool
    has_secret: bool = False

    @property
    def sender(self) -> str:
        return one_line(f"$ {self.program}" if self.program else short_name(self.tool), 80)

    @property
    def traits(self) -> list[str]:
        known = {
            "secret": self.has_secret,
            "stopped": self.allowed is False,
            "waiting": self.allowed is None,
            "observed": self.channel == Channel.CONNECTION,
            "inferred": self.inferred,
        }
        return [trait for trait, holds in known.items() if holds]


class SentSecrets(NamedTuple):
    """The secrets in one call."""

    flows: list[SecretFlow]
    targets: list[str]  # as in a route that the user allows
    places: list[str]
    allowed: bool | None


@dataclass(frozen=True, slots=True)
class Egress:
    transfers: list[Transfer] = field(default_factory=list)  # in the order of their calls
    secrets: dict[int, SentSecrets] = field(default_factory=dict)  # by the id of the call


def by_destination(transfers: Sequence[Transfer]) -> dict[str, list[Transfer]]:
    """Those that got a secret first, and then the busiest."""
    groups = defaultdict(list)
    for transfer in transfers:
        groups[transfer.destination].append(transfer)
    return dict(sorted(groups.items(), key=lambda group: (not any(one.has_secret for one in group[1]), -len(group[1]))))


def tally_of(transfers: Sequence[Transfer]) -> str:
    """Of one destination."""
    calls = len({transfer.call for transfer in transfers})
    parts = ["MCP server"] * (transfers[0].channel == Channel.MCP) + [count(calls, "call")]
    for trait, words in (("secret", "with a secret"), ("stopped", "stopped"), ("inferred", "inferred")):
        number = len({transfer.call for transfer in transfers if trait in transfer.traits})
        if number:
            parts.append(words if number == calls else f"{number:,} {words}")
    return ", ".join(parts)


def total_size(transfers: Sequence[Transfer]) -> int | None:
    """Of those that were not stopped. None if that of any is unknown."""
    sizes = [transfer.size for transfer in transfers if transfer.allowed is not False]
    return None if None in sizes else sum(filter(None, sizes))


def result_sources(recording: Recording) -> Iterator[tuple[int, ResultSource]]:
    """Each text that a secret can have come from, with the time from which it was known."""
    for cell, call in calls_of(recording):
        text = _text(recording, call.result) or _text(recording, call.error)
        known_at = call.ended_at or call.at
        if not text and cell and cell.answers and call is cell.calls[-1]:  # what it printed stands for its results
            text = "\n".join(_text(recording, answer.body) for answer in cell.answers)
            known_at = cell.answers[0].at
        if text:
            yield known_at, ResultSource(call.id, call.name, _text(recording, call.body), text)


def egress_of(recording: Recording, flows: Flows, commands: Sequence[ShellCommand], secrets: SecretTracker) -> Egress:
    """`secrets` learns those of the session, so that the caller can hide them."""
    into = defaultdict(list)
    for flow in flows.found:
        if flow.shown_by_default and flow.kind == FlowKind.VALUE:
            into[flow.to_call].append(flow)
    outputs = {command.call: command.output for command in commands}
    timed = sorted(result_sources(recording), key=lambda pair: pair[0], reverse=True)
    sources = {source.call: source for _, source in timed}
    decisions = _decisions(recording)
    unsearched: list[ResultSource] = []
    egress = Egress()
    for cell, call in sorted(calls_of(recording), key=lambda pair: pair[1].at):
        decided = decisions.get(call.key, [])
        if any(_stands_in_for_tool(decision) for decision in decided):
            continue
        sent = _SentCall(recording, cell, call, outputs.get(call.id, ""), decided)
        if not sent.destinations:
            continue
        while timed and timed[-1][0] <= call.at and timed[-1][1].call != call.id:
            _, source = timed.pop()
            if source.file:
                secrets.search([source])
            else:
                unsearched.append(source)
        if into[call.id] or may_spell_secret(sent.arguments):
            secrets.search(unsearched)
            unsearched.clear()
        found = secrets.flows_into(
            call.name, sent.arguments, sent.destinations, into[call.id], lambda flow: sources.get(flow.from_call)
        )
        if found:
            targets = [secrets.hidden(target) for target in targets_of(call.name, sent.destinations)]
            places = dict.fromkeys(one.place.name for one in sent.destinations if one.channel != Channel.MCP)
            egress.secrets[call.id] = SentSecrets(found, targets, list(map(secrets.hidden, places)), sent.allowed)
        egress.transfers.extend(sent.transfers(into[call.id], found, secrets))
    return egress


class _SentCall:
    """One call, as far as the network is concerned."""

    def __init__(
        self, recording: Recording, cell: RecordedCell | None, call: Entry, output: str, decisions: list[Entry]
    ) -> None:
        self._call = call
        self._catalog = cell.text(cell.entry.catalog) if cell else None
        self.arguments = _text(recording, call.body)
        given = parse_json(self.arguments)
        self._is_command = typed_line(call.name, given) is not None
        self.destinations = destinations_of(call.name, given, output)
        self._connections = call.connections
        hosts = dict.fromkeys(connection.host for connection in self._connections or ())
        if hosts:  # they replace what was inferred
            files = tuple(path for one in self.destinations for path in one.secret_files)
            program = self.destinations[0].program if len(self.destinations) == 1 else ""
            self.destinations = [Destination(Place(host), Channel.CONNECTION, program, files) for host in hosts]
        self.allowed = self._was_allowed(decisions, _text(recording, call.error), output)

    def _was_allowed(self, decisions: list[Entry], error: str, output: str) -> bool | None:
        if self._connections is not None:
            return any(connection.allowed for connection in self._connections)
        if any(decision.status == Approval.DECLINED for decision in decisions) or _REFUSED.search(error):
            return False
        if self.destinations and _NO_NETWORK.search(output):
            return False
        return None if self._call.status == Outcome.PENDING and not decisions else True

    def transfers(self, flows: list[Flow], found: list[SecretFlow], secrets: SecretTracker) -> Iterator[Transfer]:
        call = self._call
        origins = [flow.from_call for flow in flows] + [flow.from_call for flow in found if flow.from_call]
        for destination in self.destinations:
            for allowed, size, inferred in self._outcomes(destination):
                yield Transfer(
                    destination=one_line(secrets.hidden(destination.place.name), 260),
                    is_host=destination.place.is_host,
                    channel=destination.channel,
                    tool=call.name,
                    program=secrets.hidden(destination.program),
                    cell=call.cell,
                    call=call.id,
                    allowed=allowed,
                    size=size,
                    sources=tuple(dict.fromkeys(origins)),
                    inferred=inferred,
                    has_secret=bool(found),
                )

    def _outcomes(self, destination: Destination) -> Iterator[tuple[bool | None, int | None, bool]]:
        """Whether it was allowed, its size, and whether it is inferred. Nothing if it stayed on the machine."""
        call = self._call
        if destination.channel == Channel.CONNECTION:
            for connection in self._connections or ():
                if connection.host == destination.place.name:
                    yield connection.allowed, connection.bytes_sent, False
            return
        is_remote = self._is_remote(destination)
        needed_none = self._connections is not None and not destination.place.is_host  # as with a cached package
        if is_remote is False or needed_none:
            return
        is_whole = call.body and not (self._is_command or call.body_is_partial)
        inferred = self._is_command or is_remote is None or call.evidence == Evidence.INFERRED
        yield self.allowed, byte_size(self.arguments) if is_whole else None, inferred

    def _is_remote(self, destination: Destination) -> bool | None:
        name = destination.place.name
        if destination.channel == Channel.MCP:
            return _remote_servers(self._catalog).get(name, _CODEX_SERVERS.get(name))
        return not _is_loopback(name)


@lru_cache(maxsize=16)
def _remote_servers(catalog: JsonText | None) -> dict[str, bool]:
    """By the name that a server has in its tools' names, and by its own."""
    servers = {}
    for tool in json.loads(catalog or "[]"):
        if tool.get("remote") is not None:
            servers[tool["name"].removeprefix("mcp__").partition("__")[0]] = servers[tool["server"]] = tool["remote"]
    return servers


def _is_loopback(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def _text(recording: Recording, payload: Payload | None) -> str:
    return recording.texts[payload.id] if payload else ""


def calls_of(recording: Recording) -> Iterator[tuple[RecordedCell | None, Entry]]:
    yield from ((cell, call) for cell in recording.cells for call in cell.calls)
    yield from ((None, call) for call in recording.of(Kind.CALL))


def _decisions(recording: Recording) -> dict[str | None, list[Entry]]:
    by_call = defaultdict(list)
    for cell in recording.cells:
        for decision in cell.of(Kind.DECISION):
            by_call[decision.call_key].append(decision)
    return by_call


def _stands_in_for_tool(decision: Entry) -> bool:
    """A mock or the user answered, so the call was never on its way."""
    return decision.decided_by == Decider.MOCK or "the tool was not called" in decision.label
