"""Commands and state of the configured tools."""

from dataclasses import dataclass, field

from inspector.workbench.control.command import Command, Route


@dataclass(frozen=True)
class ToolState:
    """One offered tool, as the window and the commands show it."""

    name: str
    server: str | None
    description: str  # as in ALL_TOOLS, declaration included
    read_only: bool
    declaration: str | None = None  # TypeScript, as the model sees it
    input_schema: str | None = None  # JSON text, as the server sent it; None if unknown or freeform
    output_schema: str | None = None
    freeform: bool = False  # takes a string, not an object
    losses: tuple[str, ...] = ()  # what the model lost on the way from the schema to the declaration
    own_name: str | None = None  # what its server calls it

    @property
    def own_text(self) -> str:
        """The description without the declaration."""
        return self.description.rsplit("exec tool declaration:\n```ts\n", 1)[0].strip()


@dataclass(frozen=True)
class ServerState:
    """One MCP server's state, with the cause if it failed."""

    name: str
    state: str
    cause: str | None
    stderr: str


@dataclass(frozen=True)
class MissingTool:
    """One that a script cannot call."""

    name: str
    server: str | None
    advice: str


@dataclass(frozen=True)
class Catalog:
    """The tools and servers of one configuration."""

    config: str
    servers: list[ServerState]
    tools: list[ToolState]
    missing: list[MissingTool] = field(default_factory=list)
    cwd: str = ""
    sandbox: str = ""  # in a few words
    sandbox_problem: str | None = None  # why it cannot start
    refusals: tuple[str, ...] = ()  # restrictions that cannot be enforced, so that no tool can run
    warnings: tuple[str, ...] = ()  # about the configuration


@dataclass(frozen=True)
class ListTools(Command[Catalog]):
    """The tools that a session's next cell would get. Only `start` or `restart` launches a server.

    The built-in tools are listed in any case.
    """

    session: str | None
    start: bool = False
    restart: bool = False


@dataclass(frozen=True)
class ListConfiguredTools(Command[Catalog]):
    """Starts the servers of a configuration file, or of the default one, and lists all its tools."""

    config: str | None


@dataclass(frozen=True)
class RestartServer(Command[None]):
    """Stops one MCP server, and starts it again."""

    session: str | None  # as in ListTools
    name: str


@dataclass(frozen=True)
class SignIn(Command[None]):
    """Signs in to an MCP server in the browser, and starts it again."""

    session: str | None  # as in ListTools
    name: str
    config: str | None = None  # in place of the session's


@dataclass(frozen=True)
class SignOut(Command[bool]):
    """Revokes and deletes an MCP server's tokens. Gives whether there were any."""

    config: str | None
    name: str


@dataclass(frozen=True)
class ProcessState:
    """A command that a script started, and that still runs."""

    session: str
    id: int
    command: str


@dataclass(frozen=True)
class StopProcess(Command[None]):
    """Ends one shell command that a session left running."""

    route = Route.SESSION
    session: str
    id: int


@dataclass(frozen=True)
class TryServer(Command[Catalog]):
    """Starts a server that is not configured yet, lists its tools, and stops it."""

    session: str | None  # whose directory it runs in
    configuration: str = field(repr=False)  # TOML with that one server


@dataclass(frozen=True)
class UseDirectory(Command[None]):
    """Where new sessions work, and the next cells of this one."""

    session: str | None
    path: str


@dataclass(frozen=True)
class RecordedTools(Command[list[ToolState] | None]):
    """The tools that a cell had, if its source recorded them."""

    cell: int  # an entry


@dataclass(frozen=True)
class CheckArguments(Command[dict[int, list[str]]]):
    """For each call whose arguments break its recorded schema, the faults. The keys are entries."""

    session: str
