"""Tells from a file's content which vendor's log it is, and reads it as one session."""

import hashlib
import re
from collections.abc import Generator
from pathlib import Path

from inspector.errors import InspectorError
from inspector.importers.batch import Batch, Warn
from inspector.importers.vendors.anthropic import read_transcript, runs_code
from inspector.importers.vendors.cloudflare import is_execution, read_executions
from inspector.importers.vendors.log_file import LogRecord, head_of, read_log
from inspector.importers.vendors.openai import first_program, has_program, read_responses
from inspector.importers.vendors.streams import assemble_streams
from inspector.timeline.events import CallStarted, CellEnded, CellStarted, MessageSent, Rank, Source, Stamped
from inspector.timeline.records import SessionInfo
from inspector.timeline.text import to_bytes, well_formed
from inspector.timeline.values import Origin

_TELLING_KEY = re.compile(
    r'"(?:role"\s*:\s*"(?:user|assistant)"|log"\s*:\s*\[|type"\s*:\s*"program(?:_output)?"|object"\s*:\s*"response")'
)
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
        records = _read_records(path, lambda warning: None) if may_be_vendor_log(path) else []
    except InspectorError:
        return False
    return any(is_execution(fields) or runs_code(fields) or has_program(fields) for _, fields in records)


class VendorLogReader:
    def __init__(self, path: Path, warn: Warn) -> None:
        self._path, self._warn = path, warn
        self._began = 0

    def batches(self) -> Generator[Batch, None, None]:
        """Always the whole file: the database keeps only what is new."""
        path, status = self._path, self._path.stat()
        records = _read_records(path, self._warn)
        self._began = self._began or max(status.st_mtime_ns // 1000, 0)
        key = None
        if any(runs_code(fields) for _, fields in records):
            origin = Origin.ANTHROPIC
            events = read_transcript(records, self._began, self._warn)
        elif key := first_program(records):
            origin = Origin.OPENAI
            events = read_responses(records, self._began, self._warn)
        elif any(is_execution(fields) for _, fields in records):
            origin = Origin.CLOUDFLARE
            events = read_executions(records, self._warn)
        else:
            raise InspectorError(f"{path} is not a session that can be imported: {_what_is_lacking(records)}")
        session = _session(path, origin, events, key)
        for start in range(0, len(events), _BATCH_EVENTS):
            batch = events[start : start + _BATCH_EVENTS]
            done = status.st_size * (start + len(batch)) // len(events)
            yield Batch(session, Source(origin, Rank.BUNDLE), batch, done)


def _read_records(path: Path, warn: Warn) -> list[LogRecord]:
    return assemble_streams(read_log(path, warn), warn)


def _what_is_lacking(records: list[LogRecord]) -> str:
    if any("payload" in fields for _, fields in records):
        return "a Codex rollout is UTF-8 text with one record a line, the first of which is its session_meta."
    if any("parentId" in fields for _, fields in records):
        return "a pi session is UTF-8 text with one entry a line, the first of which is its header."
    return "no Anthropic code execution, OpenAI program or Cloudflare execution could be read from it."


def _session(path: Path, origin: Origin, stamped: list[Stamped], key: str | None) -> SessionInfo:
    """No log names its session. Without a `key` it is known by its first cell or call, whose id is unique."""
    events = [one.event for one in stamped]
    first = next((event for event in events if isinstance(event, CellStarted | CallStarted | CellEnded)), None)
    if not first:
        raise InspectorError(f"{path} holds no cell or call that can be read.")
    key = key or (first.call if isinstance(first, CallStarted) else first.cell)
    asked = (event.text[:1000] for event in events if isinstance(event, MessageSent) and event.role == "user")
    session_id = hashlib.sha256(to_bytes(f"{origin}/{key}")).hexdigest()[:12]
    return SessionInfo(session_id, origin, stamped[0].at, next(asked, well_formed(path.stem)))
