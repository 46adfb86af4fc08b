"""The base of every command."""

from dataclasses import dataclass
from typing import Generic, TypeVar

R = TypeVar("R")


@dataclass(frozen=True)
class Command(Generic[R]):
    """`R` is its reply. One that cannot be carried out raises InspectorError."""
