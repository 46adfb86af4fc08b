"""Commands, replies and state as lines of JSON. Their type hints are the whole format.

owner → window: ["hello", version, has_window, state], then ["state", state] and ["reply", number, kind, content]
window → owner: ["attach"], then ["command", number, name, fields]
"""

import asyncio
import importlib
import json
from typing import Any, TypeVar, get_args, get_origin

import msgspec

from inspector import __version__
from inspector.errors import InspectorError
from inspector.workbench import control
from inspector.workbench.control.command import Command

SUFFIX = ".control"
LINE_LIMIT = 1 << 30

T = TypeVar("T")


def our_version() -> str:
    """A window attaches only to an owner of the same version."""
    return __version__


def write(writer: asyncio.StreamWriter, *message: object) -> None:
    # The standard encoder, because a script's text may hold half a surrogate pair.
    if not writer.is_closing():
        writer.write(json.dumps(msgspec.to_builtins(message)).encode() + b"\n")


async def read(reader: asyncio.StreamReader) -> Any:
    """Returns None once the other side has gone. Raises ValueError if the line is not JSON."""
    try:
        line = await reader.readline()
    except OSError:
        return None
    return json.loads(line) if line.endswith(b"\n") else None


def decode(content: object, kind: type[T]) -> T:
    return msgspec.convert(content, kind, str_keys=True)


def name_of(command: Command[Any]) -> str:
    return f"{type(command).__module__}.{type(command).__name__}".removeprefix(control.__name__)


def command_from(name: str, fields: object) -> Command[Any]:
    module, _, class_name = name.rpartition(".")
    try:
        kind = getattr(importlib.import_module(f".{module.lstrip('.')}", control.__name__), class_name)
        if issubclass(kind, Command):
            command: Command[Any] = decode(fields, kind)
            return command
    except (ImportError, AttributeError, TypeError, ValueError):
        pass
    raise InspectorError(f"The inspector that runs this session does not know the command {class_name}.")


def reply_type(command: Command[T]) -> type[T]:
    """The argument of its nearest generic base, which may be a base of several commands rather than Command itself."""
    bases = (base for kind in type(command).__mro__ for base in vars(kind).get("__orig_bases__", ()))
    kind: type[T] = next(get_args(base)[0] for base in bases if issubclass(get_origin(base) or base, Command))
    return kind
