"""A patch as a diff: from the text that the script passed, or from the changes that a rollout recorded."""

import re
from enum import StrEnum
from typing import Any, NamedTuple

_FILE_HEADER = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)", re.MULTILINE)
_MOVE = re.compile(r"\n\*\*\* Move to: (.+)")


class FileAction(StrEnum):
    ADD = "add"
    UPDATE = "update"
    DELETE = "delete"


class FilePatch(NamedTuple):
    """The part of a patch that is about one file."""

    path: str
    action: FileAction
    diff: str
    added: int
    removed: int
    moved_to: str | None = None
    removed_is_known: bool = True  # a patch's text does not say what a deleted file held


def diff_of(arguments: Any) -> str | None:
    """Nothing if the value is no patch."""
    match arguments:
        case str(patch) if patch.lstrip().startswith("*** Begin Patch"):
            return patch
        case {"changes": dict(changes)} if changes:
            files = [_file_diff(path, change) for path, change in changes.items()]
            return None if None in files else "\n".join(filter(None, files))
    return None


def _file_diff(path: str, change: Any) -> str | None:
    match change:
        case {"type": "add" | "delete" as kind, "content": str(content)}:
            sign = "+" if kind == "add" else "-"
            lines = [sign + line for line in content.removesuffix("\n").split("\n")]
            return "\n".join([f"*** {kind.capitalize()} File: {path}", *lines])
        case {"type": "update", "unified_diff": str(diff)}:
            moved = f"*** Move to: {change['move_path']}\n" if change.get("move_path") else ""
            return f"*** Update File: {path}\n{moved}{diff.rstrip(chr(10))}"
    return None


def file_patches(arguments: Any) -> list[FilePatch]:
    """What a patch does to each file. `arguments` is its text, or a record's changes."""
    match arguments:
        case str(patch) | {"input": str(patch)}:
            return _split(patch)
        case {"changes": dict(changes)}:
            recorded = (_recorded(path, change) for path, change in changes.items())
            return [patch for patch in recorded if patch]
    return []


def _split(patch: str) -> list[FilePatch]:
    text = patch.replace("\r\n", "\n").partition("\n*** End Patch")[0]
    headers = list(_FILE_HEADER.finditer(text))
    ends = [header.start() for header in headers[1:]] + [len(text)]
    patches = []
    for header, end in zip(headers, ends, strict=False):
        diff = text[header.start() : end].rstrip("\n")
        move = _MOVE.match(text, header.end())
        patches.append(
            FilePatch(
                path=header[2].strip(),
                action=FileAction(header[1].lower()),
                diff=diff,
                added=diff.count("\n+"),
                removed=diff.count("\n-"),
                moved_to=move[1].strip() if move else None,
                removed_is_known=header[1] != "Delete",
            )
        )
    return patches


def _recorded(path: str, change: Any) -> FilePatch | None:
    diff = _file_diff(path, change)
    if diff is None:
        return None
    action = FileAction(change["type"])
    lines = diff
    if action == FileAction.UPDATE:
        lines = diff[max(diff.find("\n@@"), 0) :]  # the names of the files may precede the first hunk
    elif not change["content"]:
        lines = ""
    moved_to = change.get("move_path")
    moved_to = moved_to if isinstance(moved_to, str) else None
    return FilePatch(path, action, diff, lines.count("\n+"), lines.count("\n-"), moved_to)
