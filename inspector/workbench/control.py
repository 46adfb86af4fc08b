"""The one interface by which a window or a command steers an owner.

Commands, replies and state are plain data, so that the same interface can cross a socket.
What was recorded is not asked for here: it is read from the database.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from inspector.timeline.values import Approval

R = TypeVar("R")

DEMO_CONFIG = "demo"
"""Stands for the bundled sample tools, where the path of a configuration file is expected."""


@dataclass(frozen=True)
class Command(Generic[R]):
    """`R` is its reply. One that cannot be carried out raises InspectorError."""


@dataclass(frozen=True)
class NewSession(Command[str]):
    title: str
    config: str | None = None  # the default is config.toml in the inspector's home
    cwd: str | None = None


@dataclass(frozen=True)
class Demo:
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


@dataclass(frozen=True)
class Stop(Command[None]):
    """Stops one cell, or all that a session is doing."""

    session: str
    cell: str | None = None


@dataclass(frozen=True)
class Decide(Command[None]):
    call: str
    approval: Approval
    reason: str


@dataclass(frozen=True)
class Replay(Command[str]):
    """Replays a session, or one cell on the store as it was then. Replies with the new session when it is done."""

    session: str
    cell: str | None = None


@dataclass(frozen=True)
class Rebuild(Command[None]):
    """Adds what only a scratch replay can tell about an imported session."""

    session: str


@dataclass(frozen=True)
class PlannedTool:
    name: str
    offered: bool
    read_only: bool
    asks: bool
    sent_before: int  # how many calls the recorded run made


@dataclass(frozen=True)
class RerunPlan:
    tools: list[PlannedTool]
    any_tool: bool  # the script picks tools by computed name
    cwd: str
    config: str
    unknown_keys: list[str]  # store values that cannot be restored


@dataclass(frozen=True)
class PlanRerun(Command[RerunPlan]):
    """What running a recorded cell against real tools may touch. It calls none."""

    session: str
    cell: str


@dataclass(frozen=True)
class Fork(Command[str]):
    """A new session for live runs, with the store as it was when a recorded cell started."""

    session: str
    cell: str


@dataclass(frozen=True)
class Imported:
    sessions: list[str]
    warnings: list[str]
    errors: list[str]  # one for each path that gave nothing


@dataclass(frozen=True)
class Import(Command[Imported]):
    """With no paths, imports from Codex's own folder, and leaves deleted sessions deleted."""

    paths: list[str]


@dataclass(frozen=True)
class CountCodexSessions(Command[int]):
    """How many session files Codex's own folder holds."""


@dataclass(frozen=True)
class Follow(Command[None]):
    """From now on, import what is appended to imported files, and if asked the new ones in Codex's own folder."""

    codex_home: bool


@dataclass(frozen=True)
class Pruned:
    sessions: int


@dataclass(frozen=True)
class Prune(Command[Pruned]):
    """Deletes the sessions in which nothing has happened for so long."""

    older_than_days: int
    dry_run: bool = False


@dataclass(frozen=True)
class CancelJob(Command[None]):
    job: int


@dataclass(frozen=True)
class Rename(Command[None]):
    session: str
    title: str


@dataclass(frozen=True)
class Delete(Command[None]):
    session: str


@dataclass(frozen=True)
class ToolState:
    name: str
    server: str | None
    description: str
    read_only: bool


@dataclass(frozen=True)
class ServerState:
    name: str
    state: str
    cause: str | None
    stderr: str


@dataclass(frozen=True)
class Catalog:
    config: str
    servers: list[ServerState]
    tools: list[ToolState]


@dataclass(frozen=True)
class ListTools(Command[Catalog]):
    """The tools that a session's next cell would get. Only `start` or `restart` launches a server."""

    session: str | None
    start: bool = False
    restart: bool = False


@dataclass(frozen=True)
class PendingApproval:
    session: str
    call: str
    tool: str
    arguments: str


@dataclass(frozen=True)
class Job:
    id: int
    title: str
    session: str | None
    done: float  # from 0 to 1


@dataclass(frozen=True)
class State:
    running: dict[str, int]  # for each session, its scripts that are starting or running
    approvals: list[PendingApproval]
    jobs: list[Job]
    servers: list[ServerState]
    problem: str | None  # why recording has stopped
    warning: str | None  # the latest about a followed file


class Control(Protocol):
    async def send(self, command: Command[R]) -> R: ...

    def state(self) -> State: ...

    def subscribe(self, listener: Callable[[], None]) -> None:
        """The listener is called, on the event loop, whenever the state may have changed."""
