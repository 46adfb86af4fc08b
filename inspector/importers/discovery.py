"""Finds the sessions in the files and folders that a user names."""

import os
from contextlib import suppress
from pathlib import Path

from inspector.errors import InspectorError
from inspector.importers.batch import SourceReader, Warn
from inspector.importers.codex.bundle import TRACE_FILE
from inspector.importers.codex.rollout import RolloutReader
from inspector.importers.formats import FORMATS, Format, is_bundle
from inspector.timeline.values import Origin

_SESSION_FOLDERS = ("sessions", "archived_sessions", "trace")


def find_sources(path: Path) -> list[Path]:
    """The sources under a folder, newest first, or the one that a file is or belongs to."""
    if not path.exists():
        raise InspectorError(f"{path} does not exist.")
    expected = ", ".join(one.label for one in FORMATS)
    if path.is_dir():
        found = _sources_under(path, FORMATS)
        if not found:
            raise InspectorError(f"{path} holds no session: expected {expected}.")
        return _newest_first(found)
    if path.name in (TRACE_FILE, "manifest.json") and is_bundle(path.parent):
        return [path.parent]
    if path.is_file() and any(one.sniff(path) for one in FORMATS):
        return [path]
    if path.is_file():
        with path.open("rb") as file:  # a sniffer does not say that it could not read the file
            if not file.read(1):
                raise InspectorError(f"{path} is not a session: it is empty.")
    raise InspectorError(f"{path} is not a session: expected {expected}.")


def codex_folders(home: Path) -> list[Path]:
    """Codex also keeps whole checkouts in its home. Those hold no session, and take long to walk."""
    return [folder for folder in home.glob("*") if folder.name.startswith(_SESSION_FOLDERS)]


def codex_sources(home: Path) -> list[Path]:
    """The rollouts and bundles in Codex's home, newest first."""
    formats = [one for one in FORMATS if Origin.CODEX_ROLLOUT in one.origins]
    return _newest_first([source for folder in codex_folders(home) for source in _sources_under(folder, formats)])


def open_source(path: Path, warn: Warn) -> SourceReader:
    for one in FORMATS:
        with suppress(OSError):
            if one.reader and one.sniff(path):
                return one.reader(path, warn)
    return RolloutReader(path, warn)  # reading it will say what is wrong


def growing_file(source: Path) -> Path:
    """The file that grows as the session goes on, and whose size a batch's `bytes_read` runs up to."""
    return source / TRACE_FILE if source.is_dir() else source


def _sources_under(root: Path, formats: list[Format]) -> list[Path]:
    """The bundles under a folder, and its files of these formats."""
    found = [root] if is_bundle(root) else []
    for parent, folders, files in os.walk(root):
        # Looking at each folder from its parent takes in a linked bundle, without following links any further.
        bundles = [name for name in folders if is_bundle(Path(parent, name))]
        folders[:] = [name for name in folders if name not in bundles]
        found += (Path(parent, name) for name in bundles)
        compressed_copies = {f"{name}.zst" for name in files}
        paths = (Path(parent, name) for name in files if name not in compressed_copies)
        found += (path for path in paths if any(_has_format(path, one) for one in formats))
    return found


def _has_format(path: Path, wanted: Format) -> bool:
    sniff = wanted.sniff_in_folder or wanted.sniff
    try:
        return path.name.endswith(wanted.suffixes) and path.is_file() and sniff(path)
    except OSError:
        return False


def _newest_first(sources: list[Path]) -> list[Path]:
    return sorted(sources, key=lambda source: (_changed_at(source), source), reverse=True)


def _changed_at(source: Path) -> int:
    try:
        return growing_file(source).stat().st_mtime_ns
    except OSError:
        return 0  # reading it will say what is wrong
