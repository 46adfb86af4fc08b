"""One script in one worker, seen from outside: its reports as events, and a way to answer them.

Nothing here decides when a call or a timer completes. A live cell asks tools and the clock; a replay, a recording.
"""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from inspector.runtime.dialects import dialect_set_up
from inspector.runtime.limits import (
    MAX_CELL_CALLS,
    MAX_CELL_CHARACTERS,
    MAX_CELL_EVENTS,
    MAX_RESULT_CHARACTERS,
    MAX_STORE_CHARACTERS,
    MIB,
)
from inspector.runtime.media import checked_media
from inspector.runtime.pool import Worker, WorkerDied
from inspector.runtime.stepping import Order, Paused, Seen, Stepped, Stepping, Unhooked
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
from inspector.timeline.text import JsonText, dump_json
from inspector.timeline.values import Dialect, Item, Site, Status


@dataclass(frozen=True, slots=True)
class Script:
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


class Delivery(NamedTuple):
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
    timer: int
    delay_ms: float


@dataclass(frozen=True, slots=True)
class TimerCleared:
    timer: int


class YieldAsked:
    """The script called `yield_control()`."""


class Idle:
    """The script has done all that it can until something is delivered."""


ScriptEvent: TypeAlias = CallStarted | OutputAdded | Notified | StoreRead | StoreWritten | ClockRead | ProblemNoted
DebugReport: TypeAlias = Paused | Seen | Stepped | Unhooked
Report: TypeAlias = ScriptEvent | CellEnded | TimerSet | TimerCleared | YieldAsked | Idle | DebugReport

_DEBUG_REPORTS: dict[str, Callable[[list[Any], str], DebugReport]] = {
    "paused": lambda _, body: Paused.load(body),
    "seen": lambda _, body: Seen(json.loads(body)),
    "step": lambda fields, _: Stepped(fields[0]),
    "unhooked": lambda _, __: Unhooked(),
}


class Evaluation:
    def __init__(self, worker: Worker, script: Script, *, taped: bool = False) -> None:
        self.features_used: set[str] = set()
        self.tape = Tape(script, worker.time_zone, readings=list(script.readings or ())) if taped else None
        self._scratch = bool(script.stepping and script.stepping.scratch)
        self._worker, self._cell, self._source = worker, script.cell, script.source
        self._line_shift = pragma_lines(script.source)
        self._counts: Counter[str] = Counter()
        self._events = self._size = 0
        set_up = {
            "tools": [(tool.name, tool.description, tool.freeform, tool.signature) for tool in script.tools],
            "open": script.any_tool,
            "absent": script.absent_tools,
            "keys": list(script.store),
            "storeLimit": MAX_STORE_CHARACTERS,
            "seed": script.seed,
            "startedAt": None if script.started_at is None else script.started_at // 1000,
            "readings": script.readings,
            "compileOnly": script.compile_only,
            **dialect_set_up(script.dialect, script.tools),
            **(script.stepping.set_up() if script.stepping else {"stepping": None}),
        }
        hooked = script.stepping and script.stepping.hooked
        start: list[object] = ["start", code_of(script.source), hooked and [hooked.body, hooked.name], script.dialect]
        worker.send(start, "\t".join([dump_json(set_up), *script.store.values()]))

    def complete(self, sequence: int, reply: Reply, at: int) -> None:
        if self.tape:
            self.tape.deliveries.append(Delivery(sequence, reply, at))
        if reply.result is None:
            self._worker.send(["reject", sequence, at // 1000], dump_json(reply.error))
        else:  # in JSON a raw line end can only be spacing
            kind = "terse" if reply.terse else "resolve"
            self._worker.send([kind, sequence, at // 1000], reply.result.replace("\n", " "))

    def fire(self, timer: int, at: int) -> None:
        if self.tape:
            self.tape.deliveries.append(Delivery(timer, None, at))
        self._worker.send(["timer", timer, at // 1000])

    def instruct(self, order: Order) -> None:
        self._worker.send(["debug"], order.dump())

    def end(self) -> None:
        """Nothing more will be delivered to this scratch run."""
        self._worker.send(["end"])

    async def read(self) -> list[Report]:
        """The next reports. `CellEnded` is the last there will be."""
        try:
            lines = await self._worker.read()
        except WorkerDied as death:
            return [self._fault(str(death))]
        reports: list[Report] = []
        readings = []
        for line in lines:
            head, _, body = line.decode().partition("\t")
            kind, *fields = json.loads(head)
            self._size += len(head) + len(body)
            if kind == "clock":
                readings.append(fields)
            elif kind == "used":
                self.features_used.add(fields[0])
            elif kind in _DEBUG_REPORTS:
                self._size -= len(head) + len(body)
                reports.append(_DEBUG_REPORTS[kind](fields, body))
            elif not self._scratch or kind in ("invalid", "fault"):  # the rest is on record already
                self._events += kind != "idle"
                reports.append(self._decode(kind, fields, body))
                if isinstance(reports[-1], CellEnded):
                    break
        else:
            reports += self._past_limits()
        if self.tape:
            self.tape.readings += readings
            self.tape.calls += [report for report in reports if isinstance(report, CallStarted)]
        if readings:
            reports.insert(0, ClockRead(self._cell, self._next("clock"), dump_json(readings)))
        return reports

    def _decode(self, kind: str, fields: list[Any], body: JsonText) -> Report:
        cell = self._cell
        match kind, fields:
            case "idle", _:
                return Idle()
            case "call", [sequence, _, _] if sequence > MAX_CELL_CALLS:
                return self._fault(f"The script passed the limit of {MAX_CELL_CALLS:,} tool calls in one cell.")
            case "call", [sequence, tool, site]:
                return CallStarted(cell, f"{cell}/{sequence}", sequence, tool, body, self._site(site))
            case "output", [medium, site]:
                item = Item(medium, json.loads(body))
                item = item if medium == "text" else checked_media(item)
                return OutputAdded(cell, self._next(kind), item.kind, item.value, self._site(site))
            case "notify", [site]:
                return Notified(cell, self._next(kind), json.loads(body), self._site(site))
            case "store", [name, site]:
                return StoreWritten(cell, self._next(kind), name, body, self._site(site))
            case "load", [name, found, site]:
                return StoreRead(cell, self._next(kind), name, found, self._site(site))
            case "refused", [site]:
                text = f"Call refused: {json.loads(body)}"
                return ProblemNoted(f"{cell}/refused/{self._next(kind)}", cell, text, self._site(site))
            case "timer", [timer, delay]:
                return TimerSet(timer, delay)
            case "clear", [timer]:
                return TimerCleared(timer)
            case "yield", _:
                return YieldAsked()
            case "ended", _:
                error = json.loads(body)
                if error is None:
                    return CellEnded(cell, Status.COMPLETED)
                return CellEnded(cell, Status.FAILED, error, error_site(self._source, error))
            case "invalid", [site]:
                if not body.startswith('"SyntaxError'):
                    self.features_used.add("wording")
                return CellEnded(cell, Status.FAILED, json.loads(body), self._site(site))
        return self._fault(json.loads(body))

    def _past_limits(self) -> list[Report]:
        if self._events > MAX_CELL_EVENTS:
            what = f"{MAX_CELL_EVENTS:,} calls, outputs, timers and store writes"
        elif self._size + len(self._worker.unfinished_line) > MAX_CELL_CHARACTERS:
            what = f"{MAX_CELL_CHARACTERS // MIB} MiB of output, arguments and stored values"
        else:
            return []
        return [self._fault(f"The script passed the limit of {what} in one cell.")]

    def _fault(self, cause: str) -> CellEnded:
        return CellEnded(self._cell, Status.FAILED, cause, fault=True)

    def _next(self, kind: str) -> int:
        self._counts[kind] += 1
        return self._counts[kind]

    def _site(self, site: list[int] | None) -> Site | None:
        return Site(site[0] + self._line_shift, site[1]) if site else None


def within_limit(reply: Reply) -> Reply:
    if reply.result is not None and len(reply.result) > MAX_RESULT_CHARACTERS:
        return Reply(error=f"The tool's result is over the limit of {MAX_RESULT_CHARACTERS // MIB} MiB.")
    return reply
