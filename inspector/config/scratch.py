"""Temporary folders that a later process removes, if the one that made them was killed."""

import contextlib
import os
import stat
import sys
import tempfile
from pathlib import Path

from filelock import FileLock, Timeout

PARENTS = (None, "/dev/shm")
"""Where they are made: the system's temporary folder, or else, since that may be on a full disk, in memory."""

_PREFIX = "inspector-"
_LOCK = ".inspector.lock"
_READY = ".inspector.ready"  # made once the lock is held, so that a new folder is not taken for an abandoned one


class ScratchFolder:
    """A private temporary folder. Its process holds a lock in it, which the system frees even after a crash."""

    def __init__(self, purpose: str, parent: str | Path | None = None) -> None:
        self._folder = tempfile.TemporaryDirectory(
            prefix=f"{_PREFIX}{purpose}-", dir=parent and str(parent), ignore_cleanup_errors=True
        )
        self.name = self._folder.name
        self._lock = _lock_of(Path(self.name))
        self._lock.acquire()
        Path(self.name, _READY).touch()

    def cleanup(self) -> None:
        self._lock.release()
        self._folder.cleanup()


def remove_abandoned_folders() -> None:
    """What cannot be removed is left for the next start."""
    for parent in PARENTS:
        with contextlib.suppress(OSError):
            for folder in list(Path(parent or tempfile.gettempdir()).glob(f"{_PREFIX}*")):
                with contextlib.suppress(OSError):
                    if _is_abandoned(folder):
                        _remove(folder)


def _is_abandoned(folder: Path) -> bool:
    status = folder.lstat()
    is_ours = sys.platform == "win32" or status.st_uid == os.getuid()
    if not (stat.S_ISDIR(status.st_mode) and is_ours and (folder / _READY).exists()):
        return False
    try:
        with _lock_of(folder).acquire(blocking=False):
            return True
    except Timeout:
        return False


def _remove(folder: Path) -> None:
    """By way of a new scratch folder, whose cleanup also gets through the read-only folders that builds leave."""
    trash = ScratchFolder("trash", folder.parent)
    try:
        folder.rename(Path(trash.name, folder.name))
    finally:
        trash.cleanup()


def _lock_of(folder: Path) -> FileLock:
    return FileLock(folder / _LOCK, thread_local=False, mode=0o600)
