"""Tells from a file's content which vendor's log it is, and reads it as one session."""

import hashlib
import re
from collections.abc import Generator
from pathlib import Path

from inspector.errors import InspectorError
from inspector.importers.batch import Batch, Warn
from inspector.importers.vendors.anthropic import read_transcript, runs_code
from inspector.importers.vendors.cloudflare import is_execution, read_executions
from inspector.importers.vendors.log_file import head_of, read_log
from inspector.timeline.events import CallStarted, CellStarted, MessageSent, Rank, Source, Stamped
from inspector.timeline.records import SessionInfo
from inspector.timeline.text import to_bytes, well_formed
from inspector.timeline.values import Origin

_TELLING_KEY = re.compile(r'"(?:role"\s*:\s*"(?:user|assistant)"|log"\s*:\s*\[)')
_BATCH_EVENTS = 5000


def may_be_vendor_log(path: Path) -> bool:
    """Judged by its head, so that a damaged one is still read, and its damage named."""
    try:
        head = head_of(path) if path.is_file() else ""
    except OSError:
        return False
    return head.startswith(("[", "{")) and bool(_TELLING_KEY.search(head))


def is_vendor_log(path: Path) -> bool:
    try:
        records = read_log(path, lambda warning: None) if may_be_vendor_log(path) else []
    except InspectorError:
        return False
    return any(is_execution(fields) or runs_code(fields) for _, fields in records)


class VendorLogReader:
    def __init__(self, path: Path, warn: Warn) -> None:
        self._path, self._warn = path, warn
        self._began = 0

    def batches(self) -> Generator[Batch, None, None]:
        """Always the whole file: the database keeps only what is new."""
        path, status = self._path, self._path.stat()
        records = read_log(path, self._warn)
        if any(runs_code(fields) for _, fields in records):
            self._began = self._began or max(status.st_mtime_ns // 1000, 0)
            origin, events = Origin.ANTHROPIC, read_transcript(records, self._began, self._warn)
        elif any(is_execution(fields) for _, fields in records):
            origin, events = Origin.CLOUDFLARE, read_executions(records, self._warn)
        else:
            raise InspectorError(
                f"{path} is not a session: none of its records is a message that runs code, or an execution. "
                "A Codex rollout has one record a line."
            )
        session = _session(path, origin, events)
        for start in range(0, len(events), _BATCH_EVENTS):
            batch = events[start : start + _BATCH_EVENTS]
            done = status.st_size * (start + len(batch)) // len(events)
            yield Batch(session, Source(origin, Rank.BUNDLE), batch, done)


def _session(path: Path, origin: Origin, stamped: list[Stamped]) -> SessionInfo:
    """Neither log names its session. It is known by its first cell or call, whose id the vendor made unique."""
    events = [one.event for one in stamped]
    first = next((event for event in events if isinstance(event, CellStarted | CallStarted)), None)
    if not first:
        raise InspectorError(f"{path} holds no cell that can be read.")
    key = first.call if isinstance(first, CallStarted) else first.cell
    asked = (event.text[:1000] for event in events if isinstance(event, MessageSent) and event.role == "user")
    session_id = hashlib.sha256(to_bytes(f"{origin}/{key}")).hexdigest()[:12]
    return SessionInfo(session_id, origin, stamped[0].at, next(asked, well_formed(path.stem)))
