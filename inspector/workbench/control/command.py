"""The base of every command, and the typed table that maps commands to their handlers."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, ClassVar, Generic, Self, TypeAlias, TypeVar

R = TypeVar("R")


@dataclass(frozen=True, slots=True)
class Handler:
    """The function that carries out one class of command. `Command.handled_by` makes it, and checks its types."""

    function: Callable[[Any], Awaitable[Any]]

    def __call__(self, command: "Command[R]") -> Awaitable[R]:
        return self.function(command)


Handlers: TypeAlias = dict[type, Handler]


def merge_handlers(*tables: Handlers) -> Handlers:
    return {command: handler for table in tables for command, handler in table.items()}


class Route(Enum):
    """Who carries a command out, when a window is attached to other owners than its own."""

    LOCAL = auto()  # the window's own
    SESSION = auto()  # the owner in which the command's `session` is live, or else the window's own
    EVERY_OWNER = auto()  # all; the latest of each class is also sent to an owner that appears later


@dataclass(frozen=True)
class Command(Generic[R]):
    """A request to an owner, whose reply is an `R`. One that cannot be carried out raises InspectorError."""

    route: ClassVar[Route] = Route.LOCAL

    @classmethod
    def handled_by(cls, function: Callable[[Self], Awaitable[R]]) -> Handlers:
        """A table of one handler. mypy checks that the function takes this command, and returns its reply."""
        return {cls: Handler(function)}
