"""Finds the sessions in the files and folders that a user names."""

import os
from pathlib import Path

from inspector.errors import InspectorError
from inspector.importers.batch import Warn
from inspector.importers.codex.bundle import TRACE_FILE, BundleReader
from inspector.importers.codex.rollout import RolloutReader, is_rollout
from inspector.importers.session_file import SUFFIX, is_export
from inspector.importers.vendors.reader import VendorLogReader, is_vendor_log, may_be_vendor_log

_ENDINGS = (".jsonl", ".jsonl.zst")
_LOG_ENDINGS = (".json", ".jsonl", ".ndjson")
_SESSION_FOLDERS = ("sessions", "archived_sessions", "trace")
_EXPECTED = (
    "a Codex rollout (JSON lines in UTF-8, plain or .zst), a trace bundle's folder, an .inspector export,"
    " an Anthropic transcript or Cloudflare's executions()"
)


def find_sources(path: Path) -> list[Path]:
    """The bundles and rollouts under a folder, newest first, or the one that a file is or belongs to."""
    if not path.exists():
        raise InspectorError(f"{path} does not exist.")
    if path.is_dir():
        if not (found := _under(path, any_format=True)):
            raise InspectorError(f"{path} holds no session: expected {_EXPECTED}.")
        return _newest_first(found)
    if path.name in (TRACE_FILE, "manifest.json") and _is_bundle(path.parent):
        return [path.parent]
    if path.is_file() and (is_export(path) or is_rollout(path) or _may_be_a_log(path)):
        return [path]
    raise InspectorError(f"{path} is not a session: expected {_EXPECTED}.")


def codex_folders(home: Path) -> list[Path]:
    """Codex also keeps whole checkouts in its home. Those hold no session, and take long to walk."""
    return [folder for folder in home.glob("*") if folder.name.startswith(_SESSION_FOLDERS)]


def codex_sources(home: Path) -> list[Path]:
    return _newest_first([source for folder in codex_folders(home) for source in _under(folder)])


def _newest_first(sources: list[Path]) -> list[Path]:
    return sorted(sources, key=lambda source: (_changed_at(source), source), reverse=True)


def open_source(path: Path, warn: Warn) -> BundleReader | RolloutReader | VendorLogReader:
    if path.is_dir():
        return BundleReader(path, warn)
    return VendorLogReader(path, warn) if _may_be_a_log(path) else RolloutReader(path, warn)


def growing_file(source: Path) -> Path:
    """The file that grows as the session goes on, and whose size a batch's `bytes_read` runs up to."""
    return source / TRACE_FILE if source.is_dir() else source


def _under(root: Path, any_format: bool = False) -> list[Path]:
    found = [root] if _is_bundle(root) else []
    for parent, folders, files in os.walk(root):
        # Looking at each folder from its parent takes in a linked bundle, without following links any further.
        bundles = [name for name in folders if _is_bundle(Path(parent, name))]
        folders[:] = [name for name in folders if name not in bundles]
        found += (Path(parent, name) for name in bundles)
        plain = set(files)
        wanted = (
            name for name in files if name.endswith(_ENDINGS) and not (name.endswith(".zst") and name[:-4] in plain)
        )
        found += filter(is_export, (Path(parent, name) for name in files if any_format and name.endswith(SUFFIX)))
        found += filter(_holds_a_rollout, (Path(parent, name) for name in wanted))
        logs = (Path(parent, name) for name in files if any_format and name.endswith(_LOG_ENDINGS))
        found += (log for log in logs if _may_be_a_log(log) and is_vendor_log(log))
    return found


def _is_bundle(folder: Path) -> bool:
    return os.path.isfile(folder / TRACE_FILE)  # noqa: PTH113 (`Path` raises where it may not look)


def _holds_a_rollout(path: Path) -> bool:
    """Codex's own name for one is trusted, so that listing thousands opens none."""
    try:
        return path.is_file() and (path.name.startswith("rollout-") or is_rollout(path))
    except OSError:
        return False


def _may_be_a_log(path: Path) -> bool:
    return not _holds_a_rollout(path) and may_be_vendor_log(path)


def _changed_at(source: Path) -> int:
    try:
        return growing_file(source).stat().st_mtime_ns
    except OSError:
        return 0  # reading it will say what is wrong
