"""Which calls read a file that an earlier call wrote. Only a path that is written out plainly counts."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, Generic, TypeVar

from inspector.analysis.patches import FileAction, file_patches
from inspector.timeline.json_text import parse_json
from inspector.timeline.other_systems import is_absolute, with_slashes
from inspector.timeline.text import JsonText

T = TypeVar("T")

_PATH = r"""(?:"([^"$`\n]+)"|'([^'\n]+)'|([\w./~@+-]+)(?![^\s;&|)<>]))"""
_REDIRECTION = re.compile(rf"(?:(?<![-=<>2])(>>?)|\btee\s+(-a\s)?)\s*{_PATH}")
_READER = re.compile(
    r"(?:\b(?:cat|Get-Content|head|tail|sed|awk|grep|rg|jq|cut|sort|uniq|nl|tr|base64)\s|(?<!<)<(?!<))([^;&|>\n]*)"
)
_WORD = re.compile(_PATH)
_PATH_KEYS = ("path", "file_path", "filePath", "file", "filename")
_WRITING_TOOL = re.compile("write|edit|append|create|save", re.IGNORECASE)
_ADDING_TOOL = re.compile("edit|append", re.IGNORECASE)
_MOST_WRITES = 20  # that are kept of one file


class FileWrites(Generic[T]):
    """Is told of each call in order, and keeps those whose text is still in a file."""

    def __init__(self) -> None:
        self._by_name: defaultdict[str, list[tuple[str, T]]] = defaultdict(list)
        self.behind: dict[int, list[tuple[str, T]]] = {}  # by the id of a call that read: the files and their writers

    def note(self, call: int, tool: str, arguments: JsonText, writer: T | None) -> None:
        """`writer` is nothing for a call that no result can have reached."""
        if not self._by_name and writer is None:
            return
        given = parse_json(arguments)
        for path in _read(tool, given) if self._by_name else ():
            writes = [write for write in self._by_name.get(posixpath.basename(path), ()) if _same(write[0], path)]
            if writes:
                self.behind.setdefault(call, []).extend(writes)
        for path, replaces in _written(tool, given):
            name = posixpath.basename(path)
            kept = [write for write in self._by_name.pop(name, ()) if not (replaces and _same(write[0], path))]
            if writer is not None:
                kept.append((path, writer))
            if kept:
                self._by_name[name] = kept[-_MOST_WRITES:]


def _same(one: str, other: str) -> bool:
    """A relative path is taken to be in the folder that the other names, as a call's own is often not known."""
    shorter, longer = sorted([one, other], key=len)
    return one == other or (is_absolute(longer) and not is_absolute(shorter) and longer.endswith("/" + shorter))


def _full(path: str, arguments: Any) -> str:
    folder = arguments.get("workdir") if isinstance(arguments, dict) else None
    return _normal(path, folder if isinstance(folder, str) else "")


def _normal(path: str, folder: str = "") -> str:
    path = with_slashes(path, folder)
    return posixpath.normpath(path if is_absolute(path) else posixpath.join(with_slashes(folder), path))


def _named(arguments: Any) -> list[str]:
    given = (arguments.get(key) for key in _PATH_KEYS) if isinstance(arguments, dict) else ()
    return [_normal(path) for path in given if isinstance(path, str)]


def _written(tool: str, arguments: Any) -> Iterator[tuple[str, bool]]:
    """Each path, and whether the file loses what it held."""
    match tool, arguments:
        case "apply_patch", _:
            for patch in file_patches(arguments):
                yield _normal(patch.moved_to or patch.path), patch.action != FileAction.UPDATE
        case "exec_command", {"cmd": str(command)}:
            for found in _REDIRECTION.finditer(command):
                path = found[3] or found[4] or found[5]
                if not path.startswith("/dev/"):
                    yield _full(path, arguments), found[1] != ">>" and not found[2]
        case _ if _WRITING_TOOL.search(tool):
            yield from ((path, not _ADDING_TOOL.search(tool)) for path in _named(arguments))


def _read(tool: str, arguments: Any) -> set[str]:
    match tool, arguments:
        case "exec_command", {"cmd": str(command)}:
            words = (word for operands in _READER.findall(command) for word in _WORD.findall(operands))
            return {_full("".join(word), arguments) for word in words}
    return set() if _WRITING_TOOL.search(tool) else set(_named(arguments))
