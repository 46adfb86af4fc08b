"""Who is using a database. Each process holds a file lock, which the system frees even after a crash."""

import uuid
from pathlib import Path

from filelock import FileLock, Timeout


class Owners:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.me = uuid.uuid4().hex
        self._dead: set[str] = set()
        folder.mkdir(mode=0o700, exist_ok=True)
        self._lock = self._lock_of(self.me)
        self._lock.acquire()

    def alive(self, owner: str | None) -> bool:
        if owner == self.me:
            return True
        if owner is None or owner in self._dead:
            return False
        try:
            with self._lock_of(owner).acquire(blocking=False):
                self._dead.add(owner)
        except Timeout:
            return True
        self._path(owner).unlink(missing_ok=True)
        return False

    def others(self) -> set[str]:
        # A file seen here may not be locked yet by the process that is making it. So this neither remembers nor
        # removes anything; `alive` does both, for owners that the database names.
        found = set()
        for path in self._folder.glob("*.lock"):
            try:
                with self._lock_of(path.stem).acquire(blocking=False):
                    pass
            except Timeout:
                found.add(path.stem)
        return found - {self.me}

    def close(self) -> None:
        self._lock.release()
        self._path(self.me).unlink(missing_ok=True)

    def _path(self, owner: str) -> Path:
        return self._folder / f"{Path(owner).name}.lock"

    def _lock_of(self, owner: str) -> FileLock:
        return FileLock(self._path(owner), thread_local=False, mode=0o600)
