"""The small files by which `record on`, the hook and the receiver know of each other.

The hook runs before each of Codex's turns, so this module imports little.
"""

import hashlib
import json
import os
import re
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

TOKEN_HEADER = "x-inspector-token"
LOOPBACK = "127.0.0.1"
THREAD_ID = re.compile(r"[\w-]{1,64}", re.ASCII)


class ProcessId(NamedTuple):
    """A process, told from a later one with the same id."""

    pid: int
    started: float

    @classmethod
    def of(cls, process: psutil.Process) -> "ProcessId":
        # Linux counts from the boot, whose time moves whenever the clock is set.
        return cls(process.pid, process.create_time() - (psutil.boot_time() if psutil.LINUX else 0))

    def is_alive(self) -> bool:
        try:
            process = psutil.Process(self.pid)
            is_same = abs(self.of(process).started - self.started) < 2
            return is_same and process.status() != psutil.STATUS_ZOMBIE
        except psutil.Error:
            return False


class Installation(NamedTuple):
    """What `record on` set up in one Codex home."""

    codex_home: str
    port: int
    token: str
    has_spans: bool  # the trace exporter is ours too
    hook_command: list[str]
    trust: dict[str, str]  # the hash of each hook, by event
    undo: dict[str, Any]  # how to take our lines out of each file


class Announcement(NamedTuple):
    """A Codex process is at work on a thread."""

    thread: str
    cwd: str | None
    rollout: str | None
    codex: ProcessId
    at: int


class StateFolder:
    """The files of one installation. Each is written whole or not at all, and only its owner can read it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.home = path.parent.parent
        self._installation = path / "installation.json"

    @classmethod
    def of(cls, home: Path, codex_home: Path) -> "StateFolder":
        name = hashlib.sha256(os.fsencode(codex_home.resolve())).hexdigest()[:8]
        return cls(home / "record" / name)

    def installation(self) -> Installation | None:
        try:
            return Installation(**_read(self._installation))
        except TypeError:
            return None

    def install(self, installation: Installation) -> None:
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._write(self._installation, installation._asdict())

    def uninstall(self) -> None:
        """A receiver leaves when it finds the installation gone."""
        self._installation.unlink(missing_ok=True)

    def announce(self, announcement: Announcement) -> None:
        self._write(self.path / f"thread-{announcement.thread}.json", announcement._asdict())

    def announcements(self) -> list[Announcement]:
        found = []
        for path in self.path.glob("thread-*.json"):
            fields = _read(path)
            with suppress(TypeError, KeyError):
                fields["codex"] = ProcessId(*fields["codex"])
                found.append(Announcement(**fields))
        return found

    def withdraw(self, announcement: Announcement) -> None:
        """Unless the thread has been announced again."""
        path = self.path / f"thread-{announcement.thread}.json"
        if _read(path).get("at") == announcement.at:
            path.unlink(missing_ok=True)

    def add_receiver(self, receiver: ProcessId) -> None:
        self._write(self.path / f"receiver-{receiver.pid}.json", receiver._asdict())

    def remove_receiver(self, pid: int) -> None:
        (self.path / f"receiver-{pid}.json").unlink(missing_ok=True)

    def receivers(self) -> list[ProcessId]:
        """Those that have not left in good order, so the dead ones too."""
        found = []
        for path in self.path.glob("receiver-*.json"):
            with suppress(TypeError):
                found.append(ProcessId(**_read(path)))
        return found

    def note(self, name: str, value: object) -> None:
        """Keep one fact for `record status`. None removes it."""
        path = self.path / f"{name}.json"
        if value is None:
            path.unlink(missing_ok=True)
        else:
            self._write(path, {name: value})

    def noted(self, name: str) -> Any:
        return _read(self.path / f"{name}.json").get(name)

    def _write(self, path: Path, fields: dict[str, Any]) -> None:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(path, json.dumps(fields).encode())


def write_atomically(path: Path, content: bytes, durable: bool = False) -> None:
    """A link stays a link, and a file keeps its mode and owner. A new one is private."""
    target = path.resolve()
    handle, name = tempfile.mkstemp(".part", ".inspector-", target.parent)
    temporary = Path(name)
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(handle)
        with suppress(FileNotFoundError):
            before = target.stat()
            temporary.chmod(before.st_mode & 0o7777)
            if before.st_uid != temporary.stat().st_uid:
                os.chown(temporary, before.st_uid, before.st_gid)
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def _read(path: Path) -> dict[str, Any]:
    try:
        fields = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return fields if isinstance(fields, dict) else {}
