"""One script in one worker, seen from outside: its reports as events, and a way to answer them.

Nothing here decides when a call or a timer completes. A live cell asks tools and the clock; a replay, a recording.
"""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

from inspector.runtime.dialects import dialect_set_up
from inspector.runtime.limits import DEFAULT_LIMITS, HOSTED_LIMITS, MIB, Limits
from inspector.runtime.media import Media, checked_media, is_too_short
from inspector.runtime.pool import Worker
from inspector.runtime.report_reader import CellFault, ReportReader
from inspector.runtime.stepping import DebugCommand, InspectResult, Paused, Stepped, Stepping, Unhooked
from inspector.runtime.tool_source import Reply, Tool
from inspector.script.positions import error_site
from inspector.script.pragma import code_of, pragma_lines
from inspector.timeline.events import (
    CallStarted,
    CellEnded,
    ClockRead,
    Notified,
    OutputAdded,
    ProblemNoted,
    StoreRead,
    StoreWritten,
)
from inspector.timeline.text import JsonText, byte_size, dump_json
from inspector.timeline.values import Dialect, Item, Site, Status


@dataclass(frozen=True, slots=True)
class Script:
    """A cell's source, and all else that it starts with."""

    cell: str
    source: str
    tools: Sequence[Tool]
    store: Mapping[str, JsonText]
    seed: int
    any_tool: bool = False  # the catalog is unknown, so any name but the absent ones resolves
    absent_tools: Sequence[str] = ()
    started_at: int | None = None  # a replay's clock; a live run reads the real one
    readings: Sequence[Sequence[int]] | None = None
    stepping: Stepping | None = None
    dialect: Dialect = Dialect.CODEX
    compile_only: bool = False
    limits: Limits | None = None  # if not given, those that a script with these tools had


class Delivery(NamedTuple):
    """A call's reply, or a timer that fired."""

    number: int  # of the call, or of the timer
    reply: Reply | None
    at: int


@dataclass(slots=True)
class Tape:
    """All that has come into a run from outside, in order. Another run on it goes exactly the same way."""

    script: Script
    time_zone: str
    deliveries: list[Delivery] = field(default_factory=list)
    readings: list[Sequence[int]] = field(default_factory=list)
    calls: list[CallStarted] = field(default_factory=list)
    durations: dict[int, int] = field(default_factory=dict)  # of the calls of a recording


@dataclass(frozen=True, slots=True)
class TimerSet:
    """The script called `setTimeout()`."""

    timer: int
    delay_ms: float


@dataclass(frozen=True, slots=True)
class TimerCleared:
    """The script called `clearTimeout()`."""

    timer: int


@dataclass(frozen=True, slots=True)
class FieldRead:
    """The script read one of a reply's `unknown` fields. "" stands for all of them."""

    sequence: int
    field: str


class YieldAsked:
    """The script called `yield_control()`."""


class Idle:
    """The script has done all that it can until something is delivered."""


ScriptEvent: TypeAlias = CallStarted | OutputAdded | Notified | StoreRead | StoreWritten | ClockRead | ProblemNoted
DebugReport: TypeAlias = Paused | InspectResult | Stepped | Unhooked
Report: TypeAlias = ScriptEvent | CellEnded | TimerSet | TimerCleared | FieldRead | YieldAsked | Idle | DebugReport

_AT_REST = (b'["idle"', b'["ended"')
_DEBUG_REPORTS: dict[str, Callable[[list[Any], str], DebugReport]] = {
    "paused": lambda _, body: Paused.load(body),
    "seen": lambda fields, body: InspectResult(json.loads(body), number=fields[0]),
    "step": lambda fields, _: Stepped(fields[0]),
    "unhooked": lambda _, __: Unhooked(),
}


class Evaluation:
    """The owner's end of one script that runs in a worker.

    With `may_share` it may run in an isolate that other replays use, whose built-ins are frozen. Such a script is
    given one delivery for each `Idle`.
    """

    def __init__(self, worker: Worker, script: Script, *, taped: bool = False, may_share: bool = False) -> None:
        self.features_used: set[str] = set()
        self.tape: Tape | None = None
        if taped:
            self.tape = Tape(script, worker.time_zone, readings=list(script.readings or ()))
        self.limits = _limits_of(script)
        # What the events leave out, for a host that passes calls and media on as the script gave them.
        self.calls_without_argument: set[str] = set()
        self.media: dict[int, Media] = {}  # by the index of the output
        self._worker = worker
        self._script = script
        self._may_share = may_share
        self._cell = script.cell
        self._scratch = bool(script.stepping and script.stepping.scratch)
        self._tool_names = {tool.name for tool in script.tools}
        self._line_shift = pragma_lines(script.source)
        self._counts: Counter[str] = Counter()
        # A replay must repeat all that is on record, however much of a flood that is.
        is_replay = taped and script.started_at is not None
        self._reader = ReportReader(worker, self.limits, reads_ahead=not is_replay)
        _start(worker, script, self.limits, may_share)

    def complete(self, sequence: int, reply: Reply, at: int) -> None:
        if self.tape:
            self.tape.deliveries.append(Delivery(sequence, reply, at))
        if reply.unknown:
            value = dump_json(reply.error) if reply.result is None else reply.result.replace("\n", " ")
            body = f"[{dump_json(reply.result is None)},{dump_json(reply.unknown)},{value}]"
            self._worker.send(["partial", sequence, at // 1000], body)
        elif reply.result is None:
            self._worker.send(["reject", sequence, at // 1000], dump_json(reply.error))
        else:  # in JSON a raw line end can only be spacing
            kind = "terse" if reply.terse else "resolve"
            self._worker.send([kind, sequence, at // 1000], reply.result.replace("\n", " "))

    def fire(self, timer: int, at: int) -> None:
        if self.tape:
            self.tape.deliveries.append(Delivery(timer, None, at))
        self._worker.send(["timer", timer, at // 1000])

    def instruct(self, order: DebugCommand) -> None:
        self._worker.send(["debug"], order.dump())

    def end(self) -> None:
        """Nothing more will be delivered to this scratch run."""
        self._worker.send(["end"])

    async def read(self) -> list[Report]:
        """The next reports. `CellEnded` is the last there will be."""
        reports: list[Report] = []
        readings: list[list[int]] = []
        try:
            for line in await self._reader.read():
                report = self._parse(line, readings)
                if report:
                    reports.append(report)
                if self._may_share and line.startswith(_AT_REST):
                    self._worker.is_at_rest = "exit" not in self.features_used  # exit() blocks V8's thread
                if isinstance(report, CellEnded):
                    break
        except CellFault as fault:
            reports.append(CellEnded(self._cell, Status.FAILED, str(fault), fault=True))
        if self.tape:
            self.tape.readings += readings
            self.tape.calls += [report for report in reports if isinstance(report, CallStarted)]
        if readings:
            reports.insert(0, ClockRead(self._cell, self._next("clock"), dump_json(readings)))
        return reports

    def _parse(self, line: bytes, readings: list[list[int]]) -> Report | None:
        """One line as a report. A reading of the clock is added to `readings` instead."""
        try:
            tab = line.index(b"\t")
            head = json.loads(line[:tab].decode())
            body = str(memoryview(line)[tab + 1 :], "utf-8")  # one copy of a large body
            match head:
                case ["clock", int(look), int(time)]:
                    readings.append([look, time])
                    return None
                case ["used", str(feature)]:
                    self.features_used.add(feature)
                    return None
                case ["fault"]:
                    raise CellFault(json.loads(body))
                case [str(kind), *fields] if kind in _DEBUG_REPORTS:
                    return _DEBUG_REPORTS[kind](fields, body)
                case [str(kind), *_] if self._scratch and kind != "invalid":
                    return None  # it is on record already
            return self._decode(head, body)
        except (ValueError, TypeError) as error:
            raise _untrusted("that cannot be read") from error

    def _decode(self, head: object, body: JsonText) -> Report:
        cell = self._cell
        match head:
            case ["idle"]:
                return Idle()
            case ["output", "text", site]:
                return OutputAdded(cell, self._next("output"), "text", _text(body), self._site(site))
            case ["output", "image" | "audio" as medium, site, str(detail)]:
                return self._media_added(medium, _text(body), detail, self._site(site))
            case ["call", int(sequence), str(tool), site, bool(has_argument)]:
                return self._call_started(sequence, tool, body, self._site(site), has_argument)
            case ["notify", site]:
                return Notified(cell, self._next("notify"), _text(body), self._site(site))
            case ["store", str(name), site]:
                return StoreWritten(cell, self._next("store"), name, body, self._site(site))
            case ["store", str(name), site, "removed"]:
                return StoreWritten(cell, self._next("store"), name, None, self._site(site), removed=True)
            case ["load", str(name), bool(found), site]:
                return StoreRead(cell, self._next("load"), name, found, self._site(site))
            case ["refused", site]:
                key = f"{cell}/refused/{self._next('refused')}"
                return ProblemNoted(key, cell, f"Call refused: {_text(body)}", self._site(site))
            case ["timer", int(timer), int(delay) | float(delay)]:
                self._check_order("timer", timer)
                return TimerSet(timer, delay)
            case ["clear", int(timer)] if 0 < timer <= self._counts["timer"]:
                return TimerCleared(timer)
            case ["read", int(sequence), str(name)]:
                return FieldRead(sequence, name)
            case ["yield"]:
                return YieldAsked()
            case ["ended"] if body == "null":
                return CellEnded(cell, Status.COMPLETED)
            case ["ended"]:
                error = _text(body)
                return CellEnded(cell, Status.FAILED, error, error_site(self._script.source, error))
            case ["invalid", site]:
                error = _text(body)
                if not error.startswith("SyntaxError"):
                    self.features_used.add("wording")
                return CellEnded(cell, Status.FAILED, error, self._site(site))
        raise _untrusted("that cannot be read")

    def _call_started(
        self, sequence: int, tool: str, arguments: JsonText, site: Site | None, has_argument: bool
    ) -> CallStarted:
        self._check_order("call", sequence)
        if tool not in self._tool_names and not self._script.any_tool:
            raise _untrusted("about a tool that is not on offer")
        key = f"{self._cell}/{sequence}"
        if not has_argument:
            self.calls_without_argument.add(key)
        return CallStarted(self._cell, key, sequence, tool, arguments, site)

    def _media_added(self, medium: Literal["image", "audio"], url: str, detail: str, site: Site | None) -> OutputAdded:
        index = self._next("output")
        given = Item(medium, url)
        if not is_too_short(given):  # Codex's own host does not pass such a clip on either
            self.media[index] = Media(given, detail or None)
        item = checked_media(given)
        return OutputAdded(self._cell, index, item.kind, item.value, site)

    def _check_order(self, kind: str, number: int) -> None:
        expected = self._next(kind)
        if number != expected:
            raise _untrusted(f"out of order ({kind} {number} in place of {kind} {expected})")

    def _next(self, kind: str) -> int:
        self._counts[kind] += 1
        return self._counts[kind]

    def _site(self, site: object) -> Site | None:
        match site:
            case None:
                return None
            case [int(line), int(column)]:
                return Site(line + self._line_shift, column)
        raise ValueError("A site is a line and a column.")


def within_limit(reply: Reply, limits: Limits = DEFAULT_LIMITS) -> Reply:
    """The reply, or a rejection if its result is too large for a script."""
    if reply.result is not None and byte_size(reply.result) > limits.result_bytes:
        return Reply(error=f"The tool's result is over the limit of {limits.result_bytes // MIB} MiB.")
    return reply


def _limits_of(script: Script) -> Limits:
    if script.limits:
        return script.limits
    ran_under_codex = script.any_tool or any(tool.hosted for tool in script.tools)
    return HOSTED_LIMITS if ran_under_codex else DEFAULT_LIMITS


def _start(worker: Worker, script: Script, limits: Limits, may_share: bool) -> None:
    """Send the script to the worker. v8/bridge.js reads the set-up."""
    set_up = {
        "tools": [(tool.name, tool.description, tool.freeform, tool.signature) for tool in script.tools],
        "unchecked": [tool.name for tool in script.tools if tool.hosted],
        "open": script.any_tool,
        "absent": script.absent_tools,
        "stored": [(key, byte_size(key) + byte_size(value)) for key, value in script.store.items()],
        "storeLimit": limits.store_bytes,
        "seed": script.seed,
        "startedAt": None if script.started_at is None else script.started_at // 1000,
        "readings": script.readings,
        "compileOnly": script.compile_only,
        "stepping": None,
        **dialect_set_up(script.dialect, script.tools),
    }
    hooks = None
    if script.stepping:
        set_up |= script.stepping.set_up()
        hooked = script.stepping.hooked
        hooks = hooked and [hooked.body, hooked.name]
    memory = [limits.heap_bytes, limits.process_bytes]
    body = "\t".join([dump_json(set_up), *script.store.values()])
    worker.send(["start", code_of(script.source), hooks, script.dialect, memory, may_share], body)


def _text(body: JsonText) -> str:
    text = json.loads(body)
    if not isinstance(text, str):
        raise TypeError("The body is no string.")
    return text


def _untrusted(what: str) -> CellFault:
    return CellFault(f"The script's worker sent a report {what}, so the cell was stopped.")
