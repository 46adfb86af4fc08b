"""The messages between the debugger and its side in the isolate, v8/stepper.js."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple, Self

from inspector.script.hooks import Hooked

NEVER = 2**53
MOST_TRACED = 1_000_000


@dataclass(frozen=True, slots=True)
class StopCondition:
    """Where to pause next: at the first of these that comes."""

    step: int = 0
    tick: int = 0
    statement: int = -1
    call: bool = False
    kind: str = ""  # of an event, with its number among those of that kind
    number: int = 0
    frame: int = 0  # to step over in, or out of, with the number of its function
    function: int = 0
    over: bool = False
    breaks: bool = False  # at breakpoints too
    limit: int = NEVER  # a tick
    scan: bool = False  # pass breakpoints, and report the last
    distrust: bool = False  # end where the script uses what a recording can only guess at


@dataclass(frozen=True, slots=True)
class RunBreakpoints:
    """The breakpoints of one run."""

    statements: Sequence[tuple[int, str]] = ()  # each with its condition, or none
    keys: Sequence[str] = ()
    calls: Sequence[int] = ()
    errors: bool = False


@dataclass(frozen=True, slots=True)
class InspectRequest:
    """A request for variables by name, or for one value and a page of its members.

    With neither names nor an expression, the value is the store.
    """

    frame: int
    names: Sequence[str] = ()
    expression: str | None = None
    path: Sequence[int] = ()
    start: int = 0
    run: bool = False  # it may run the script's code, and so spoil the run
    number: int = 0  # its answer has the same


@dataclass(frozen=True, slots=True)
class DebugCommand:
    """A command to a running or paused script."""

    goal: StopCondition | None = None  # ends a pause
    breaks: RunBreakpoints | None = None
    look: InspectRequest | None = None
    interrupt: bool = False

    def dump(self) -> str:
        return json.dumps(asdict(self))


@dataclass(frozen=True, slots=True)
class Stepping:
    """How a script starts under the debugger."""

    hooked: Hooked | None
    goal: StopCondition = field(default_factory=StopCondition)
    breaks: RunBreakpoints = field(default_factory=RunBreakpoints)
    traced: bool = False  # report each statement
    scratch: bool = False  # pause at the end
    trusted: int | None = None  # end before any event after so many

    def set_up(self) -> dict[str, object]:
        stepping = {
            "goal": asdict(self.goal),
            "breaks": asdict(self.breaks),
            "trusted": self.trusted,
            "traced": MOST_TRACED if self.traced else 0,
            "scratch": self.scratch,
        }
        if not self.hooked:
            return {"stepping": stepping, "hooked": None}
        names = ("name", "insertions", "resumable", "statements", "quotations")
        hooked = {name: getattr(self.hooked, name) for name in names}
        return {"stepping": stepping, "hooked": hooked}


class LiveFrame(NamedTuple):
    """One call of a function, as the hooks know it."""

    id: int
    function: int
    statement: int


@dataclass(frozen=True, slots=True)
class Paused:
    """The report that a script has paused, and where."""

    reason: str
    tick: int
    steps: int
    statement: int  # the latest to begin
    sites: list[tuple[int, int]]  # V8's stack from the innermost frame, as lines and columns of the code
    event: tuple[str, str, str] | None  # its kind, name and value; none before a statement
    last_hit: tuple[int, str] | None  # of a scan: the tick and the reason
    running: list[LiveFrame]  # of ordinary functions, from the innermost
    likely: list[LiveFrame]  # the frame that ran last, and its callers
    waiting: list[LiveFrame]  # of async functions and generators; at most two for each statement
    calls: list[tuple[str, str]]  # in flight, with the start of their arguments
    call_count: int

    @classmethod
    def load(cls, text: str) -> Self:
        fields = json.loads(text)
        for name in ("running", "likely", "waiting"):
            fields[name] = [LiveFrame(*frame) for frame in fields[name]]
        return cls(**fields)


@dataclass(frozen=True, slots=True)
class InspectResult:
    """The answer to a look. It has no rows if that would take the script's own code."""

    rows: list[Any]  # the name, kind, text and size of each value
    number: int = 0  # of the look


@dataclass(frozen=True, slots=True)
class Stepped:
    """The report that a traced script has begun a statement."""

    statement: int


class Unhooked:
    """V8 refused the script with its hooks, so it runs without them."""
