"""The open scripts, kept on disk against a crash: a file each, locked by the window that has it open."""

import json
import time
import uuid
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import get_origin

from PySide6.QtCore import QLockFile

from inspector.errors import InspectorError
from inspector.script.dialects.description import RUNNABLE
from inspector.timeline.values import Dialect
from inspector.ui.widgets.dialogs import save_file


@dataclass(frozen=True)
class Draft:
    name: str
    code: str = ""
    original: str = ""  # as it was opened or last saved, with its byte order mark and line ends
    path: str | None = None
    unsaved: bool = False
    session: str | None = None  # it runs there, whichever session is selected
    dialect: str = Dialect.CODEX
    cell: str | None = None  # the key of the recorded cell of `session` that it is an edit of
    cell_script: str = ""  # that cell's script as the editor first showed it
    results: dict[str, str] = field(default_factory=dict)  # edited results as JSON text, by the key of their call
    id: str = field(default_factory=lambda: f"{time.time_ns():x}-{uuid.uuid4().hex[:8]}")  # sorts by age


class Drafts:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._locks: dict[str, QLockFile] = {}
        self._kept: dict[str, Draft] = {}

    def claim(self) -> tuple[list[Draft], list[Path]]:
        """Those that no other window has, and where the unreadable ones have been moved to."""
        drafts = []
        unreadable = []
        for file in sorted(self._folder.glob("*.json")):
            if self._lock(file.stem):
                try:
                    drafts.append(self._kept.setdefault(file.stem, _read(file)))
                except FileNotFoundError:
                    continue
                except (OSError, ValueError, TypeError):
                    unreadable.append(file.replace(file.with_suffix(".unreadable")))
        return drafts, unreadable

    def keep(self, draft: Draft) -> None:
        if draft != self._kept.get(draft.id):
            try:
                self._folder.mkdir(mode=0o700, exist_ok=True)
            except OSError as error:
                raise InspectorError(f"Drafts cannot be kept in {self._folder}: {error.strerror}.") from None
            self._lock(draft.id)
            stored = {name: value for name, value in asdict(draft).items() if name != "id"}
            save_file(self._folder / f"{draft.id}.json", json.dumps(stored).encode(), private=True)
            self._kept[draft.id] = draft

    def discard(self, draft_id: str) -> None:
        (self._folder / f"{draft_id}.json").unlink(missing_ok=True)
        self._kept.pop(draft_id, None)
        if lock := self._locks.pop(draft_id, None):
            lock.unlock()

    def release(self) -> None:
        while self._locks:
            self._locks.popitem()[1].unlock()

    def _lock(self, draft_id: str) -> bool:
        if draft_id not in self._locks:
            lock = QLockFile(str(self._folder / f"{draft_id}.lock"))
            lock.setStaleLockTime(0)  # only the death of its process frees it
            if not lock.tryLock(0):
                return False
            self._locks[draft_id] = lock
        return True


def _read(file: Path) -> Draft:
    draft = Draft(**json.loads(file.read_bytes()), id=file.stem)
    for one in fields(Draft):
        kind = dict if get_origin(one.type) is dict else one.type
        if not isinstance(getattr(draft, one.name), kind):  # type: ignore[arg-type]
            raise TypeError
    if not all(isinstance(result, str) for result in draft.results.values()):
        raise TypeError
    if draft.dialect not in RUNNABLE:
        raise ValueError
    return draft
