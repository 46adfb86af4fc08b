"""Reads a Codex rollout: the file of one JSON record a line that Codex keeps for every thread."""

import codecs
from collections.abc import Generator
from contextlib import closing
from pathlib import Path

from inspector.errors import InspectorError
from inspector.importers.batch import Batch, Warn
from inspector.importers.codex.rollout_head import (
    Identity,
    abridged,
    identify,
    is_continuation,
    is_rest_unneeded,
    is_unneeded,
    looks_whole,
    microseconds,
)
from inspector.importers.codex.rollout_thread import RolloutThread
from inspector.importers.json_lines import decoded, parse_record
from inspector.importers.lines import Lines
from inspector.timeline.events import Event, Rank, Source, Stamped
from inspector.timeline.records import SessionInfo, new_session_id
from inspector.timeline.text import well_formed
from inspector.timeline.values import Origin

_BATCH_EVENTS, _BATCH_BYTES = 5000, 4 << 20
_PEEK_BYTES = 1 << 20
_ABRIDGED_FROM = 1 << 14
_OPENING = b'{"timestamp"'
# Lines of one millisecond are set this many microseconds apart, which leaves room for what a replay adds.
_STEP = 10


class RolloutReader:
    def __init__(self, path: Path, warn: Warn) -> None:
        self._path = path
        self._warn = warn
        self._reading: _Reading | None = None

    def batches(self) -> Generator[Batch, None, None]:
        """Called again, it gives only what has been appended since."""
        identity = identify(self._path)
        if identity is None:
            if _is_just_begun(self._path):
                return
            raise InspectorError(f"{self._path} is not a Codex rollout: it begins with no record of one.")
        reading = self._reading
        if not reading or reading.identity != identity or self._path.stat().st_size < reading.lines.bytes_read:
            reading = self._reading = _Reading(self._path, identity, self._warn)  # new, or rewritten in place
        for _ in reading.steps():
            if len(reading.events) >= _BATCH_EVENTS or reading.bytes_held >= _BATCH_BYTES:
                yield reading.take()
        if reading.has_news():
            yield reading.take()


def peek_session(path: Path) -> SessionInfo | None:
    """What the head of a rollout says about its session. Nothing if the file is none, or cannot be read."""
    try:
        if (identity := identify(path)) is None:
            return None
        reading = _Reading(path, identity, lambda warning: None)
        with closing(reading.steps()) as steps:
            for _ in steps:
                if reading.thread.conversation.title or reading.bytes_held >= _PEEK_BYTES:
                    break
        return reading.session()
    except OSError:
        return None


def is_rollout(path: Path) -> bool:
    return identify(path) is not None or _is_just_begun(path)


def _is_just_begun(path: Path) -> bool:
    """Codex has created the file, and not yet finished its first line."""
    with path.open("rb") as file:
        head = file.read(_PEEK_BYTES).removeprefix(codecs.BOM_UTF8).lstrip()
    one_line = b"\n" not in head and b"\r" not in head
    return one_line and path.name.startswith("rollout-") and _OPENING.startswith(head[: len(_OPENING)])


class _Reading:
    def __init__(self, path: Path, identity: Identity, warn: Warn) -> None:
        self.identity = identity
        self.lines = Lines(path, warn, is_rest_unneeded)
        self.thread = RolloutThread(identity.thread_id, self._emit, is_continuation(path))
        self.events: list[Stamped] = []
        self.bytes_held = 0
        self.last_told: SessionInfo | None = None
        self._name_told: str | None = None
        # A file that names no thread must still find its session again.
        self._session_id = new_session_id() if identity.thread_id else identity.fingerprint
        self._position = self._part = self._at = self._first_at = 0

    def steps(self) -> Generator[None, None, None]:
        """Reads on, pausing after each line that was needed."""
        lines = self.lines
        for line in lines.read():
            if is_unneeded(line) and lines.ended and looks_whole(line):
                self._position += 1
                continue
            self.bytes_held += len(line)
            try:
                record = parse_record(abridged(line) if len(line) > _ABRIDGED_FROM else line)
            except ValueError as error:
                if lines.ended:
                    self._position += 1
                    lines.warn(f"skipped, because the line is not a JSON record: {error}")
                else:
                    lines.put_back()
                continue
            if len(line) > _PEEK_BYTES and self.thread.knows(record):
                line = b""  # only a record of an unknown type is kept as it was written
            self._position = self._position + 1
            self._part = 0
            self._at = max(microseconds(record.get("timestamp")) or 0, self._at + _STEP)
            self._first_at = self._first_at or self._at
            try:
                if not self.thread.read(record, self._at):
                    self.thread.keep_unknown(record, decoded(line))
            except ValueError as error:
                lines.warn(f"skipped, because {error}.")
            del line, record
            yield

    def session(self) -> SessionInfo:
        thread = self.thread
        return SessionInfo(
            self._session_id,
            Origin.CODEX_ROLLOUT,
            thread.started_at or self._first_at,
            title=thread.conversation.title,
            thread_id=self.identity.thread_id,
            parent_thread=thread.parent_thread and well_formed(thread.parent_thread),
            cwd=thread.cwd and well_formed(thread.cwd),
        )

    def has_news(self) -> bool:
        return bool(self.events) or self.session() != self.last_told or self.thread.name != self._name_told

    def take(self) -> Batch:
        events = self.events
        self.events = []
        self.bytes_held = 0
        self.last_told = self.session()
        self._name_told = self.thread.name
        source = Source(f"rollout/{self.identity.fingerprint}", Rank.ROLLOUT)
        return Batch(self.last_told, source, events, self.lines.bytes_read, self.thread.name)

    def _emit(self, event: Event, at: int | None = None) -> None:
        self.events.append(Stamped(event, self._at if at is None else at, self._position, self._part))
        self._part += 1
