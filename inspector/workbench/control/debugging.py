"""Commands of the debugger."""

from dataclasses import dataclass, field

from inspector.timeline.breakpoints import Breakpoints
from inspector.timeline.debugging import Decision, HeldTexts, Motion, Value, Variables
from inspector.timeline.values import Dialect, Site
from inspector.workbench.control.command import Command, R, Route


@dataclass(frozen=True)
class SetBreakpoints(Command[None]):
    """Replaces the breakpoints of every owner."""

    route = Route.EVERY_OWNER
    breakpoints: Breakpoints


@dataclass(frozen=True)
class PauseAtNextCell(Command[None]):
    """Switches on or off the pause before the next live cell's first statement."""

    route = Route.EVERY_OWNER
    wanted: bool


@dataclass(frozen=True)
class DebugScript(Command[str]):
    """Like RunScript, under the debugger. A script with no breakpoint of its own pauses at its first statement."""

    session: str
    source: str
    dialect: Dialect = Dialect.CODEX
    file: str | None = None


@dataclass(frozen=True)
class Traced:
    """How a traced script ended, and the statements that it ran."""

    status: str
    steps: list[Site]
    note: str | None  # why these are not all of its statements


@dataclass(frozen=True)
class TraceScript(Command[Traced]):
    """Like RunScript, and lists the statements that ran."""

    session: str
    source: str
    timeout_seconds: float | None = None
    dialect: Dialect = Dialect.CODEX
    file: str | None = None


@dataclass(frozen=True)
class DebugRecorded(Command[str]):
    """Steps through a recorded cell, from its start or from one of its entries. Replies with the debugger's id."""

    session: str
    cell: str
    entry: int | None = None


@dataclass(frozen=True)
class Pause(Command[None]):
    """Pauses a session's running cells, or one of them."""

    route = Route.SESSION
    session: str
    cell: str | None = None


@dataclass(frozen=True)
class _ForDebugger(Command[R]):
    route = Route.SESSION
    session: str | None  # none for a recorded cell, which the window's own owner steps through
    debugger: str


@dataclass(frozen=True)
class Move(_ForDebugger[None]):
    """Steps or resumes a paused script."""

    motion: Motion
    cursor: Site | None = None


@dataclass(frozen=True)
class Interrupt(_ForDebugger[None]):
    """Pauses a running script at its next statement."""


@dataclass(frozen=True)
class Detach(_ForDebugger[None]):
    """Ends the debugging. A live cell runs on."""


@dataclass(frozen=True)
class ListVariables(_ForDebugger[list[Variables]]):
    """Asks for the variables of one frame of a paused script."""

    frame: int
    moves: int | None = None  # of the pause that is meant; at any other, the request is cancelled


@dataclass(frozen=True)
class Evaluate(_ForDebugger[list[Value]]):
    """Replies with the value at a path of members' indexes, and then up to 100 of its members from `start`."""

    frame: int
    expression: str | None  # none for the store as the cell sees it
    path: list[int] = field(default_factory=list)
    start: int = 0
    moves: int | None = None  # as in ListVariables


@dataclass(frozen=True)
class ReadHeld(Command[HeldTexts]):
    """Asks for the whole texts of a held script, call or result."""

    route = Route.SESSION
    session: str
    held: str


@dataclass(frozen=True)
class Release(Command[None]):
    """Lets a held script, call or result go on, as the user decided."""

    route = Route.SESSION
    session: str
    held: str
    decision: Decision


@dataclass(frozen=True)
class Rerun(Command[str]):
    """Runs a recorded cell again on its recorded results, with edits. Replies with the new session when it is done."""

    session: str
    cell: str
    onward: bool = False  # and the cells after it
    source: str | None = None
    results: dict[str, Decision] = field(default_factory=dict)  # by the key of a recorded call
    by_order: bool = False  # a call whose arguments were edited gets the result of the call in its place
    debug: bool = False  # as DebugScript: with no breakpoint of its own, the cell pauses at its first statement
