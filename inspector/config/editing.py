"""Changes to the text of a config.toml that keep the user's comments."""

import tomllib
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import AoT

from inspector.config.settings import parse_settings, parse_table
from inspector.config.table import Table
from inspector.errors import InspectorError

Values: TypeAlias = dict[str, Any]
Edit: TypeAlias = Callable[[Values], object]


def edited(text: str, origin: Path, edit: Edit) -> str:
    """Raises InspectorError unless the result can be used, and says just what the edit meant."""
    meant = parse_table(text, origin).values
    parse_settings(text, origin)
    edit(meant)
    result = with_values(text, origin, meant)
    parse_settings(result, origin)
    return result


def with_values(text: str, origin: Path, meant: Values) -> str:
    """The text, changed only where its values differ from these."""
    # A new [table] among dotted keys would swallow the keys after it, so there it has to be inline.
    for inline in (False, True):
        with suppress(TOMLKitError, ValueError, TypeError, RecursionError):
            document = tomlkit.parse(text)
            _follow(document, meant, inline)
            result = tomlkit.dumps(document)
            if says(result, meant):
                return result
    raise InspectorError(f"{origin}: this change does not fit the file's layout; make it in the file itself")


def says(text: str, meant: Values) -> bool:
    """Whether a text is TOML with just these values, in any order."""
    try:
        return repr(_sorted(tomllib.loads(text))) == repr(_sorted(meant))
    except ValueError:
        return False


def put(values: Values, *path: str, value: object) -> None:
    """None removes the key, and any table that this leaves empty."""
    if path[1:]:
        put(values.setdefault(path[0], {}), *path[1:], value=value)
        value = values[path[0]] or None
    if value is None:
        values.pop(path[0], None)
    else:
        values[path[0]] = value


def server_text(name: str, server: Values) -> str:
    return tomlkit.dumps({"mcp_servers": {name: server}})


def server_tables(root: Table) -> dict[str, Values]:
    servers = root.table("mcp_servers")
    return {name: servers.table(name).values for name in servers.values}


def _follow(table: Any, meant: Mapping[str, Any], inline: bool) -> None:
    """Touches only what differs."""
    for key in [key for key in table if key not in meant]:
        del table[key]
    for key, value in meant.items():
        if isinstance(value, dict) and isinstance(table.get(key), Mapping):
            _follow(table[key], value, inline)
        elif key not in table:
            table[key] = _inline(value) if inline else value
        elif _holds_tables(value) and _holds_tables(table[key]):
            _follow_tables(table[key], value)
        elif table[key] != value:
            table[key] = _inline(value)  # on the old value's line, beside its comment


def _holds_tables(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, Mapping) for item in value)


def _follow_tables(tables: Any, meant: list[Any]) -> None:
    """The tables that stay keep their comments."""
    place = 0
    while place < len(tables):
        if place < len(meant) and tables[place].unwrap() == meant[place]:
            place += 1
        else:
            del tables[place]
    for added in meant[place:]:
        tables.append(added if isinstance(tables, AoT) else _inline(added))


def _inline(value: object) -> object:
    if isinstance(value, list):
        return [_inline(item) for item in value]
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update({key: _inline(inner) for key, inner in value.items()})
    return table


def _sorted(value: object) -> object:
    return sorted((key, _sorted(inner)) for key, inner in value.items()) if isinstance(value, dict) else value
