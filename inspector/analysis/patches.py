"""A patch as a diff: from the text that the script passed, or from the changes that a rollout recorded."""

from typing import Any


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
