"""What the debugger and its side in the isolate (v8/stepper.js) say to each other."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple, Self

from inspector.script.hooks import Hooked

NEVER = 2**53
MOST_TRACED = 1_000_000


@dataclass(frozen=True, slots=True)
class Goal:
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
class Breaks:
    statements: Sequence[tuple[int, str]] = ()  # each with its condition, or none
    keys: Sequence[str] = ()
    calls: Sequence[int] = ()
    errors: bool = False


@dataclass(frozen=True, slots=True)
class Look:
    """At variables by name, or at one value and a page of its members. Without an expression, that is the store."""

    frame: int
    names: Sequence[str] = ()
    expression: str | None = None
    path: Sequence[int] = ()
    start: int = 0
    run: bool = False  # it may run the script's code, and so spoil the run


@dataclass(frozen=True, slots=True)
class Order:
    goal: Goal | None = None  # ends a pause
    breaks: Breaks | None = None
    look: Look | None = None
    interrupt: bool = False

    def dump(self) -> str:
        return json.dumps(asdict(self))


@dataclass(frozen=True, slots=True)
class Stepping:
    """How a script starts under the debugger."""

    hooked: Hooked | None
    goal: Goal = field(default_factory=Goal)
    breaks: Breaks = field(default_factory=Breaks)
    traced: bool = False  # report each statement
    scratch: bool = False  # pause at the end
    trusted: int | None = None  # end before any event after so many

    def set_up(self) -> dict[str, object]:
        stepping = {"goal": asdict(self.goal), "breaks": asdict(self.breaks), "trusted": self.trusted}
        names = ("name", "insertions", "resumable", "statements")
        return {
            "stepping": stepping | {"traced": MOST_TRACED * self.traced, "scratch": self.scratch},
            "hooked": self.hooked and {name: getattr(self.hooked, name) for name in names},
        }


class LiveFrame(NamedTuple):
    id: int
    function: int
    statement: int


@dataclass(frozen=True, slots=True)
class Paused:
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
        frames = {name: [LiveFrame(*frame) for frame in fields[name]] for name in ("running", "likely", "waiting")}
        return cls(**fields | frames)


@dataclass(frozen=True, slots=True)
class Seen:
    """The answer to a look: name, kind, text and size of each value. Empty if that would take the script's code."""

    rows: list[Any]


@dataclass(frozen=True, slots=True)
class Stepped:
    statement: int


class Unhooked:
    """V8 refused the script with its hooks, so it runs without them."""
