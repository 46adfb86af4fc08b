"""Commands and state of the configured tools."""

from dataclasses import dataclass

from inspector.workbench.control.command import Command


@dataclass(frozen=True)
class ToolState:
    name: str
    server: str | None
    description: str  # as in ALL_TOOLS, declaration included
    read_only: bool
    declaration: str | None = None  # TypeScript, as the model sees it
    input_schema: str | None = None  # JSON text, as the server sent it; None if unknown or freeform
    output_schema: str | None = None
    freeform: bool = False  # takes a string, not an object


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
    """The tools that a session's next cell would get. Only `start` or `restart` launches a server.

    The built-in tools are listed in any case.
    """

    session: str | None
    start: bool = False
    restart: bool = False


@dataclass(frozen=True)
class ProcessState:
    """A command that a script started, and that still runs."""

    session: str
    id: int
    command: str
