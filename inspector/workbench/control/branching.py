"""Commands that let Codex go on from an edited cell. `serve/branch` carries them out."""

from dataclasses import dataclass, field

from inspector.timeline.debugging import Decision
from inspector.workbench.control.command import Command

READ_ONLY = (
    "Calls that the origin recorded get their recorded results. Others run read-only, "
    "with MCP servers, plugins and hooks off."
)
WRITING = "It can change files and call MCP servers, under Codex's own sandbox and approvals."


@dataclass(frozen=True)
class BranchPlan:
    """What a branch will cost and touch, to be shown before it starts."""

    cell_number: int
    cwd: str
    model: str | None
    request_tokens: int | None  # about the size of its first request
    turn_tokens: int | None  # what the origin spent on the rest of that turn

    def notice(self) -> list[str]:
        cost = "This spends your Codex tokens. How many is unknown, as the origin has no counts."
        if self.request_tokens:
            cost = f"This spends your Codex tokens: about {_rounded(self.request_tokens)} for each response."
        if self.turn_tokens:
            cost += f" The rest of the original turn took {_rounded(self.turn_tokens)}."
        return [
            cost,
            f"The files in {self.cwd} are as they are now, not as they were then.",
            "The original thread is not changed, but Codex will keep it for as long as the branch exists.",
        ]


def _rounded(tokens: int) -> str:
    return f"{round(tokens, 2 - len(str(tokens))):,}"


@dataclass(frozen=True)
class PlanBranch(Command[BranchPlan]):
    """Checks that Codex can go on from a cell. It starts no thread."""

    session: str
    cell: str
    codex: str | None = None  # the program; by default the one on PATH


@dataclass(frozen=True)
class Branch(Command[str]):
    """Runs a cell again with edits, and lets Codex go on in a new thread. Replies with its session when the turn ends.

    `Stop` on that session interrupts the turn.
    """

    session: str
    cell: str
    source: str | None = None
    results: dict[str, Decision] = field(default_factory=dict)  # by the key of a recorded call
    say: str | None = None
    write: bool = False
    codex: str | None = None
