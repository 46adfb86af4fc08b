"""Commands for writing scripts by hand."""

from dataclasses import dataclass

from inspector.timeline.mocks import Mocks
from inspector.timeline.values import Dialect, Site
from inspector.workbench.control.command import Command, Route


@dataclass(frozen=True)
class CompileFault:
    """V8's reason for refusing a script, and its position."""

    message: str
    site: Site


@dataclass(frozen=True)
class Compile(Command[CompileFault | None]):
    """Why V8 would refuse a script, if it would. None of the script runs."""

    source: str
    dialect: Dialect = Dialect.CODEX


@dataclass(frozen=True)
class ListMocks(Command[Mocks]):
    """Asks for a session's mocks."""

    session: str


@dataclass(frozen=True)
class SetMocks(Command[None]):
    """Replaces a session's mocks."""

    route = Route.SESSION
    session: str
    mocks: Mocks


@dataclass(frozen=True)
class EditStore(Command[None]):
    """Counts for cells that start from now on."""

    route = Route.SESSION
    session: str
    name: str
    value: str | None  # JSON text; without it, the key is removed


@dataclass(frozen=True)
class ForkOnMocks(Command[str]):
    """A new, offline session with a recorded cell's starting store, and its calls' results as mocks."""

    session: str
    cell: str
