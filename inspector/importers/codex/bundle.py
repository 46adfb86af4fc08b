"""Reads a Codex trace bundle: a folder with manifest.json, trace.jsonl and payloads/."""

import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from inspector.errors import InspectorError
from inspector.importers.batch import Batch, Warn
from inspector.importers.codex.bundle_bodies import Bodies
from inspector.importers.codex.bundle_thread import BundleThread
from inspector.importers.codex.shapes import nested, optional, required
from inspector.importers.json_lines import read_records
from inspector.importers.lines import Lines
from inspector.timeline.events import CellStarted, Event, Rank, RuntimeStarted, Source, Stamped
from inspector.timeline.records import SessionInfo, new_session_id
from inspector.timeline.text import well_formed
from inspector.timeline.values import Origin

TRACE_FILE = "trace.jsonl"
_SCHEMAS = (1, 3)
_OBSERVED = ("session_configured", "turn_started", "turn_complete", "turn_aborted", "error", "thread_rolled_back")
_BATCH_LINES, _BATCH_BYTES = 500, 16 << 20
_LAST_MILLISECOND = 10**14
# Lines of one millisecond are set this many microseconds apart, which leaves room for what a replay adds.
_STEP = 10


@dataclass(slots=True)
class _Thread:
    reader: BundleThread
    session_id: str
    started_at: int
    events: list[Stamped] = field(default_factory=list)
    has_cells: bool = False
    last_session: SessionInfo | None = None


def _part(index: int, event: Event) -> int:
    """What a line gives depends on which bodies could be read, so its events are told apart by content too.

    Parts are stored, so a field that an event gains must not change them: those at their defaults are left out.
    """
    given = {one.name: value for one in fields(event) if (value := getattr(event, one.name)) != one.default}
    return index << 32 | zlib.crc32(json.dumps([type(event).__name__, given], sort_keys=True).encode())


class BundleReader:
    def __init__(self, folder: Path, warn: Warn) -> None:
        self._path = folder / TRACE_FILE
        self._lines = Lines(self._path, warn)
        self._bodies = Bodies(folder)
        self._trace_id = well_formed(folder.resolve().name)
        self._threads: dict[str, _Thread] = {}
        self._at = 0
        self._emitted: list[Event] = []
        self._positions: set[int] = set()

    def batches(self) -> Iterator[Batch]:
        """Called again, it gives only what has been appended since."""
        self._bodies.refresh()
        for count, record in enumerate(read_records(self._lines), 1):
            try:
                self._read(record)
            except ValueError as error:
                self._lines.warn(f"skipped, because {error}.")
            if count % _BATCH_LINES == 0 or self._bodies.bytes_loaded >= _BATCH_BYTES:
                yield from self._take()
        if not self._threads:
            raise InspectorError(f"{self._path} is not a Codex trace, or records no thread yet.")
        yield from self._take()

    def _read(self, record: dict[str, Any]) -> None:
        schema = required(record, "schema_version", int)
        if schema not in _SCHEMAS and self._threads:
            raise ValueError(f"it has trace schema {schema}")
        if schema not in _SCHEMAS:
            raise InspectorError(f"{self._path} has trace schema {schema}; this version reads schemas 1 and 3.")
        position = required(record, "seq", int)
        milliseconds = required(record, "wall_time_unix_ms", int)
        if not (0 <= milliseconds < _LAST_MILLISECOND and 0 <= position < 2**62):
            raise ValueError("its time or number is out of range")
        if position in self._positions:
            raise ValueError(f"it repeats number {position}")
        self._positions.add(position)
        self._at = max(milliseconds * 1000, self._at + _STEP)
        self._emitted.clear()
        event = nested(record, "payload")
        if event.get("type") == "rollout_started":
            self._trace_id = well_formed(required(event, "trace_id", str))
        thread_id = optional(record, "thread_id", str) or optional(event, "thread_id", str)
        if event.get("type") == "protocol_event_observed":
            thread = self._observe(event, thread_id, schema)
        elif thread_id:
            thread = self._thread(well_formed(thread_id), schema)
            thread.reader.read(event)
        else:
            return
        if not thread:
            return
        first = None if thread.has_cells else next((one for one in self._emitted if isinstance(one, CellStarted)), None)
        if first:  # a rollout can tell which cell a process began with, and so names the restart alike
            thread.has_cells = True
            thread.events.append(Stamped(RuntimeStarted(first.cell), thread.started_at, position, -1))
        thread.events += (
            Stamped(ours, self._at, position, _part(index, ours)) for index, ours in enumerate(self._emitted)
        )

    def _observe(self, event: dict[str, Any], thread_id: str | None, schema: int) -> _Thread | None:
        """Reads an event that Codex sent to its client. Returns the thread that it tells of, if that is certain."""
        event_type = optional(event, "event_type", str)
        if event_type not in _OBSERVED:
            return None
        body = self._body(event, "event_payload")
        thread_id = optional(body, "thread_id", str) or thread_id
        thread = self._thread(well_formed(thread_id), schema) if thread_id else self._concerned(event_type, body)
        if thread and body:
            thread.reader.observe(event_type, body)
        return thread

    def _concerned(self, event_type: str, body: dict[str, Any]) -> _Thread | None:
        """Most such events name no thread, and sub-agents share the bundle."""
        threads = list(self._threads.values())
        if event_type == "thread_rolled_back":  # only the user does that, in the first thread
            threads = [thread for thread in threads[:1] if thread.reader.conversation.turns.has_begun]
        elif event_type == "error":
            threads = [thread for thread in threads if thread.reader.conversation.turns.is_open]
        else:
            turn = optional(body, "turn_id", str)
            threads = [thread for thread in threads if thread.reader.conversation.turns.knows(turn)]
        return threads[0] if len(threads) == 1 else None

    def _thread(self, thread_id: str, schema: int) -> _Thread:
        if thread_id not in self._threads:
            reader = BundleThread(self._emitted.append, self._body, older_runtime=schema == 1)
            self._threads[thread_id] = _Thread(reader, new_session_id(), self._at)
        return self._threads[thread_id]

    def _body(self, event: dict[str, Any], field: str, known_items: set[str] | None = None) -> dict[str, Any]:
        if not (reference := nested(event, field)):
            return {}
        try:
            return nested(self._bodies.load(reference, known_items))
        except ValueError as error:
            self._lines.warn(f"its {field} cannot be read, and is unknown: {error}.")
            return {}

    def _take(self) -> Iterator[Batch]:
        self._bodies.bytes_loaded = 0
        source = Source(f"trace/{self._trace_id}", Rank.BUNDLE)
        for thread_id, thread in self._threads.items():
            conversation = thread.reader.conversation
            parent = thread.reader.parent_thread
            session = SessionInfo(
                thread.session_id,
                Origin.CODEX_TRACE,
                thread.started_at,
                title=conversation.title,
                thread_id=thread_id,
                parent_thread=parent and well_formed(parent),
                cwd=conversation.cwd and well_formed(conversation.cwd),
            )
            if thread.events or session != thread.last_session:
                events = thread.events
                thread.events = []
                thread.last_session = session
                yield Batch(session, source, events, self._lines.bytes_read)
