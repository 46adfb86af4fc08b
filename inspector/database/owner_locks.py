"""Tracks which processes use a database. Each process holds a file lock, which the system frees even after a crash."""

import uuid
from pathlib import Path

from filelock import FileLock, Timeout


class OwnerLocks:
    """This process's lock file, and a way to ask whether another process still holds its own."""

    def __init__(self, folder: Path) -> None:
        """Clears away the files of the dead. Only one process may do this at a time, or it could take a newcomer's."""
        self.folder = folder
        self.me = uuid.uuid4().hex
        folder.mkdir(mode=0o700, exist_ok=True)
        self.earlier = {path.stem for path in folder.glob("*.lock") if self.alive(path.stem)}
        self._lock = self._lock_of(self.me)
        self._lock.acquire()

    def alive(self, owner: str | None) -> bool:
        if owner == self.me:
            return True
        if owner is None or not self._path(owner).exists():
            return False
        try:
            with self._lock_of(owner).acquire(blocking=False):
                pass
        except Timeout:
            return True
        self._path(owner).unlink(missing_ok=True)
        return False

    def close(self) -> None:
        self._lock.release()
        self._path(self.me).unlink(missing_ok=True)

    def _path(self, owner: str) -> Path:
        return self.folder / f"{Path(owner).name}.lock"

    def _lock_of(self, owner: str) -> FileLock:
        return FileLock(self._path(owner), thread_local=False, mode=0o600)
