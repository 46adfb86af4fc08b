"""Finds the rollout of a script that Codex has just handed to its host. A host is never told the thread."""

import contextlib
import json
import os
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from inspector.importers.codex.rollout_head import microseconds
from inspector.importers.codex.shapes import nested
from inspector.importers.json_lines import parse_json
from inspector.script.pragma import code_of

_RECENT_SECONDS = 600  # the call may have waited for its turn behind others
_TAILS = (1 << 16, 1 << 25)


class AwaitedExec(NamedTuple):
    at: int
    rollout: Path
    source: str  # with the pragma, which a host does not get


def recent_rollouts(codex_home: Path) -> list[Path]:
    """A resumed thread goes on in its old file, so the folders' dates do not help."""
    since = time.time() - _RECENT_SECONDS
    return [path for path, changed_at in _rollouts(codex_home / "sessions") if changed_at > since]


def find_exec(rollouts: Iterable[Path], call_id: str, code: str) -> AwaitedExec | None:
    """The latest `exec` with this id and code that has no answer yet."""
    return max(filter(None, (_find_in(rollout, call_id, code) for rollout in rollouts)), default=None)


def _rollouts(root: Path) -> Iterator[tuple[Path, float]]:
    for folder, _, names in os.walk(root):
        for name in names:
            if name.startswith("rollout-") and name.endswith(".jsonl"):
                with contextlib.suppress(OSError):
                    yield (path := Path(folder, name)), path.stat().st_mtime


def _find_in(rollout: Path, call_id: str, code: str) -> AwaitedExec | None:
    with contextlib.suppress(OSError):
        for line in _lines_with(rollout, json.dumps(call_id, ensure_ascii=False).encode()):
            try:
                record = nested(parse_json(line))
            except ValueError:
                continue
            match nested(record, "payload"):
                case {"type": "custom_tool_call", "call_id": str(found), "input": str(source)} if found == call_id:
                    at = microseconds(record.get("timestamp")) or 0
                    return AwaitedExec(at, rollout, source) if code_of(source) == code else None
                case {"type": "custom_tool_call_output", "call_id": str(found)} if found == call_id:
                    return None
    return None


def _lines_with(path: Path, needle: bytes) -> Iterator[bytes]:
    """From the end of the file backwards. The near end is enough almost always."""
    with path.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        for length in _TAILS:
            file.seek(max(size - length, 0))
            tail = file.read()
            end = len(tail)
            while (at := tail.rfind(needle, 0, end)) >= 0:
                end = tail.rfind(b"\n", 0, at) + 1
                yield tail[end : tail.find(b"\n", at)]
            if length >= size:
                return
