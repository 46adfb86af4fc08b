"""Typed access to a TOML table. Errors name the file and the key, and never a value, which may be a secret."""

import json
import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from inspector.errors import InspectorError

T = TypeVar("T")
Pairs: TypeAlias = tuple[tuple[str, str], ...]


@dataclass(frozen=True, slots=True)
class Table:
    values: dict[str, Any] = field(repr=False)
    origin: Path
    path: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()  # about what was left out on the way from the file

    def error(self, key: str | None, problem: str) -> InspectorError:
        parts = self.path if key is None else (*self.path, key)
        dotted = ".".join(part if re.fullmatch(r"[A-Za-z0-9_-]+", part) else json.dumps(part) for part in parts)
        return InspectorError(f"{self.origin}: {dotted} {problem}")

    def table(self, key: str) -> "Table":
        return Table(self._typed(key, dict, "a table") or {}, self.origin, (*self.path, key))

    def text(self, key: str) -> str | None:
        return self._typed(key, str, "a string in quotes")

    def choice(self, key: str, *choices: str) -> str | None:
        if key in self.values and self.values[key] not in choices:
            raise self.error(key, "must be one of " + ", ".join(f'"{name}"' for name in choices))
        return self.text(key)

    def flag(self, key: str, default: bool = False) -> bool:
        value = self._typed(key, bool, "true or false, without quotes")
        return default if value is None else value

    def switch(self, key: str, default: bool = False) -> bool:
        """A flag that may also be a table with `enabled`."""
        if isinstance(self.values.get(key), dict):
            return self.table(key).flag("enabled", default)
        return self.flag(key, default)

    def count(self, key: str) -> int | None:
        wanted = "a whole number, 0 or more"
        value = self._typed(key, int, wanted)
        if value is not None and not 0 <= value < 2**63:
            raise self.error(key, f"must be {wanted}")
        return value

    def duration(self, key: str) -> float | None:
        value = self.values.get(key)
        if value is None:
            return None
        if type(value) not in (int, float) or not (0 < value < 2**63 or value == math.inf):
            raise self.error(key, "must be a number above 0, without quotes")
        return float(value)

    def texts(self, key: str) -> tuple[str, ...] | None:
        wanted = 'a list of strings, such as ["a", "b"]'
        items = self._typed(key, list, wanted)
        if items is None:
            return None
        if not all(isinstance(item, str) for item in items):
            raise self.error(key, f"must be {wanted}")
        return tuple(items)

    def text_pairs(self, key: str) -> Pairs:
        table = self.table(key)
        return tuple((name, table.text(name) or "") for name in sorted(table.values))

    def _typed(self, key: str, kind: type[T], wanted: str) -> T | None:
        value = self.values.get(key)
        # Not isinstance, for which true is a whole number.
        if value is not None and type(value) is not kind:
            raise self.error(key, f"must be {wanted}")
        return value
