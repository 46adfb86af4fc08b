"""The one interface by which a window or a command steers an owner.

Commands, replies and state are plain data, so that the same interface can cross a socket.
What was recorded is not asked for here: it is read from the database.
This module has the commands of live runs; those of each other subject have a module beside it.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from inspector.timeline.debugging import DebuggerState, Held, Wait
from inspector.timeline.values import Approval, Decider, Dialect
from inspector.tools.mcp.observer import Elicitation
from inspector.workbench.control.command import Command, R, Route
from inspector.workbench.control.tools import ProcessState, ServerState

DEMO_CONFIG = "demo"
"""Stands for the bundled sample tools, where the path of a configuration file is expected."""


@dataclass(frozen=True)
class NewSession(Command[str]):
    """Creates a session for the user's scripts, and gives its id."""

    title: str
    config: str | None = None  # the default is config.toml in the inspector's home
    cwd: str | None = None


@dataclass(frozen=True)
class Demo:
    """The demo's new session, and the scripts to run in it."""

    session: str
    scripts: list[str]


@dataclass(frozen=True)
class NewDemo(Command[Demo]):
    """A new session with the sample tools, and the scripts to run in it."""


@dataclass(frozen=True)
class RunScript(Command[str]):
    """Adds a cell to a session, and replies with its status when it has ended."""

    session: str
    source: str
    timeout_seconds: float | None = None
    dialect: Dialect = Dialect.CODEX
    file: str | None = None  # the name of the file that holds the script


@dataclass(frozen=True)
class Stop(Command[None]):
    """Stops one cell, or all that a session is doing."""

    route = Route.SESSION
    session: str
    cell: str | None = None


@dataclass(frozen=True)
class Decide(Command[None]):
    """Goes to whoever has the call pending. Without a session it is ignored if several have one of that key."""

    route = Route.SESSION
    call: str
    approval: Approval
    reason: str
    session: str | None = None
    content: str | None = None  # JSON: the filled-in form of an elicitation

    def answers(self, pending: "PendingApproval") -> bool:
        return pending.call == self.call and self.session in (None, pending.session)


@dataclass(frozen=True)
class CancelJob(Command[None]):
    """Stops a job."""

    job: int


@dataclass(frozen=True)
class PendingApproval:
    """A call that waits for the user's yes or no."""

    session: str
    call: str
    tool: str
    arguments: str
    by: Decider = Decider.APPROVAL
    warning: str | None = None  # why this call, of all calls, is asked about
    excerpt: str | None = None  # the text that the warning is about
    once_only: bool = False  # it cannot be allowed for the whole session
    optional: bool = False  # the call goes on where nobody can be asked
    routes: tuple[str, ...] = ()  # the guard's sources and targets, which a lasting yes allows
    rules: tuple[str, ...] = ()  # the guard's rules that ask, by their keys in the configuration
    # A question of the call's server. ONCE accepts it, DECLINED declines it, and UNASKED cancels it.
    elicitation: Elicitation | None = None

    @property
    def cell(self) -> str:
        """A live call's key is its cell's key, a slash and its number."""
        return self.call.rpartition("/")[0]


@dataclass(frozen=True)
class Job:
    """Long work that is under way, such as an import."""

    id: int
    title: str
    session: str | None
    done: float  # from 0 to 1


@dataclass(frozen=True)
class LiveState:
    """A session that an owner holds open."""

    session: str
    origin: str
    awaited: bool  # an agent is waiting for one of its cells
    wants_window: bool  # the user started it in order to watch it


@dataclass(frozen=True)
class State:
    """A window sees those of all owners merged: see workbench/remote/merging.py."""

    running: dict[str, int]  # for each session, its scripts that are starting or running
    approvals: list[PendingApproval]
    jobs: list[Job]
    servers: list[ServerState]
    processes: list[ProcessState]
    problem: str | None  # why recording has stopped
    warning: str | None  # the latest about a followed file
    live: list[LiveState] = field(default_factory=list)
    agents: list[str] = field(default_factory=list)  # whom the owners serve, by name
    windows: int = 0  # attached to this owner from other processes
    debuggers: list[DebuggerState] = field(default_factory=list)
    held: list[Held] = field(default_factory=list)
    waits: list[Wait] = field(default_factory=list)
    config_warnings: list[str] = field(default_factory=list)  # about the configurations that have been read


class Control(Protocol):
    """The interface of an owner: commands go in, and state comes out."""

    async def send(self, command: Command[R]) -> R: ...

    def state(self) -> State: ...

    def subscribe(self, listener: Callable[[], None]) -> None:
        """The listener is called, on the event loop, whenever the state may have changed."""
