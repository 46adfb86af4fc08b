"""The base of every command."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import ClassVar, Generic, TypeVar

R = TypeVar("R")


class Route(Enum):
    """Who carries a command out, when a window is attached to other owners than its own."""

    LOCAL = auto()  # the window's own
    SESSION = auto()  # the owner in which the command's `session` is live, or else the window's own
    EVERY_OWNER = auto()  # all; the latest of each class is also sent to an owner that appears later


@dataclass(frozen=True)
class Command(Generic[R]):
    """`R` is its reply. One that cannot be carried out raises InspectorError."""

    route: ClassVar[Route] = Route.LOCAL
