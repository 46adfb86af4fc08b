"""Commands that run recorded cells again."""

from dataclasses import dataclass

from inspector.workbench.control.command import Command


@dataclass(frozen=True)
class Replay(Command[str]):
    """Replays a session, or one cell on the store as it was then. Replies with the new session when it is done."""

    session: str
    cell: str | None = None


@dataclass(frozen=True)
class Rebuild(Command[None]):
    """Adds what only a scratch replay can tell about an imported session."""

    session: str
    apart: bool = False  # in a background process, if it is long


@dataclass(frozen=True)
class PlannedTool:
    """A tool that a live re-run may call."""

    name: str
    offered: bool
    read_only: bool
    asks: bool
    sent_before: int  # how many calls the recorded run made


@dataclass(frozen=True)
class RerunPlan:
    """What a live re-run may touch, to be shown before it starts."""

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
    source: str | None = None  # in place of the cell's script


@dataclass(frozen=True)
class Fork(Command[str]):
    """A new session for live runs, with the store as it was when a recorded cell started."""

    session: str
    cell: str
