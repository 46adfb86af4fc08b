"""Reads the inspector's own export. docs/sharing.md describes the format; exporters/session_file.py writes it."""

import re
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, NoReturn, TypeAlias

import msgspec
from msgspec import Meta, Struct, convert

from inspector.database.log import EVENT_TYPES, event_of
from inspector.errors import InspectorError
from inspector.importers.json_lines import json_text, parse_json, parse_record
from inspector.importers.lines import Lines
from inspector.timeline import events as e
from inspector.timeline.text import one_line, well_formed
from inspector.timeline.values import Dialect

FORMAT = "code-mode-inspector"
VERSION = 2
SUFFIX = ".inspector"
ADDED_IN_VERSION_2 = (
    e.ConnectionDecided,
    e.NetworkWatched,
    e.CallMessage,
    e.TurnStarted,
    e.TurnEnded,
    e.NoticeGiven,
    e.TurnsReverted,
    e.CallRecovered,
)

_BEGINNING = re.compile(rb'[{,]\s*"format"\s*:\s*"%s"' % FORMAT.encode())
_BATCH, _BATCH_BYTES = 2000, 8 << 20
_HEAD_BYTES = 8192
_SHALLOW = 100  # brackets
_Time: TypeAlias = Annotated[int, Meta(ge=0, lt=250_000_000_000_000_000)]  # before the year 10,000
_Number: TypeAlias = Annotated[int, Meta(ge=-(1 << 62), lt=1 << 62)]
_Name: TypeAlias = Annotated[str, Meta(pattern=r"^[!-~]{1,200}\Z")]
_Origin: TypeAlias = Annotated[str, Meta(pattern=r"^[a-z][a-z0-9-]{0,39}\Z")]  # an importer may bring its own


class ExportedSession(Struct):
    """A session, without anything that could choose tools."""

    id: _Name
    origin: _Origin
    started_at: _Time
    title: str | None = None
    thread_id: str | None = None
    parent: str | None = None
    parent_thread: str | None = None
    cwd: str | None = None


class ExportHeader(Struct):
    """The first line of an export."""

    format: str
    version: int
    masked: bool
    session: ExportedSession


class _SourceLine(Struct):
    source: str
    rank: e.Rank
    reader: _Number


class _EventLine(Struct):
    event: str
    at: _Time
    position: _Number
    part: _Number
    fields: dict[str, Any]


class _Tool(Struct):
    name: str
    description: str | None = None


class EventBatch(NamedTuple):
    """Consecutive events of one source."""

    source: e.Source
    reader: int  # the version of the importer that made these events
    events: list[e.Stamped]


_Items: TypeAlias = list[Annotated[dict[Literal["text", "image", "audio"], str], Meta(min_length=1, max_length=1)]]
_JSON_FIELDS: dict[type, tuple[str, Any]] = {
    e.CallStarted: ("arguments", Any),
    e.CallInferred: ("arguments", Any),
    e.CallEnded: ("result", Any),
    e.CallRecovered: ("result", Any),
    e.StoreWritten: ("value", Any),
    e.ClockRead: ("readings", list[tuple[int, float]]),
    e.Answered: ("items", _Items),
}


def is_export(path: Path) -> bool:
    """By its name, so that a damaged one is called damaged, or else by its beginning."""
    if path.suffix == SUFFIX:
        return path.is_file()
    with closing(Lines(path, lambda _: None, lambda _: True).read()) as lines:
        return path.is_file() and bool(_BEGINNING.search(next(lines, b""), 0, _HEAD_BYTES))


class ExportReader:
    """Anything amiss raises InspectorError, also at the very end. Whoever writes what it gives must be able to undo."""

    def __init__(self, path: Path) -> None:
        self._path, self.lines = path, Lines(path, self._lines_damaged)
        self._lines = self.lines.read()
        self._catalogs: list[str] = []
        first = next(self._lines, b"")
        if not _BEGINNING.search(first, 0, _HEAD_BYTES):
            raise InspectorError(f"{path} is damaged, or is no export: it does not begin as one. Nothing was imported.")
        try:
            record = parse_record(first)
            if (version := convert(record.get("version"), Annotated[int, Meta(ge=1)])) > VERSION:
                self._too_new(f"its format is {version}, and this one reads up to {VERSION}")
            self.head = convert(record, ExportHeader)
            _require_whole(*msgspec.structs.astuple(self.head.session))
        except ValueError as error:
            self._damaged(str(error))

    def pieces(self) -> Iterator[EventBatch]:
        piece = None
        events = 0
        size = 0
        for line in self._lines:
            try:
                record = parse_record(line)
                if "event" in record and piece:
                    piece.events.append(self._stamped(record))
                    events = events + 1
                    size = size + len(line)
                    if len(piece.events) < _BATCH and size < _BATCH_BYTES:
                        continue
                    following = piece._replace(events=[])
                elif "catalog" in record:
                    self._catalogs.append(catalog := convert(record["catalog"], str))
                    _require_json(catalog, list[_Tool])
                    continue
                elif "end" in record:
                    break
                else:
                    source_line = convert(record, _SourceLine)
                    _require_whole(source_line.source)
                    following = EventBatch(e.Source(source_line.source, source_line.rank), source_line.reader, [])
            except ValueError as error:
                self._damaged(str(error))
            if piece and piece.events:
                yield piece
            piece = following
            size = 0
        else:
            self._damaged("it is cut short")
        if record["end"] != events:
            self._damaged(f"it holds {events:,} events, not the number that its last line gives")
        if next(self._lines, None):  # reading on also checks the checksum
            self._damaged("there is more after its end")
        if piece and piece.events:
            yield piece

    def _stamped(self, record: dict[str, Any]) -> e.Stamped:
        line = convert(record, _EventLine)
        if line.event not in EVENT_TYPES:
            self._too_new(f"it has an event of the unknown type {one_line(line.event, 40)}")
        if "catalog" in line.fields:
            number = convert(line.fields["catalog"], Annotated[int, Meta(ge=0, lt=len(self._catalogs))])
            line.fields["catalog"] = self._catalogs[number]
        event = event_of(line.event, line.fields)
        _require_whole(*(line.fields.get(key) for key in ("cell", "call", "key")))
        _require_whole(*getattr(event, "made", ()), *getattr(event, "candidates", None) or ())
        _require_whole(*getattr(event, "turns", ()))
        if isinstance(event, e.CellStarted) and event.dialect not in list(Dialect):
            self._too_new(f"it has a script in the unknown dialect {one_line(event.dialect, 40)}")
        if isinstance(event, e.CallRecovered):
            _require_whole(*event.recovered, *event.unknown)
            _require_json(event.arguments or "null", Any)
            _require_json(event.fragments or "{}", dict[str, str])
        if type(event) in _JSON_FIELDS:
            name, shape = _JSON_FIELDS[type(event)]
            if (text := getattr(event, name)) is not None:
                _require_json(text, shape)
        return e.Stamped(event, line.at, line.position, line.part)

    def _lines_damaged(self, warning: str) -> NoReturn:
        self._damaged(warning.rpartition("skipped, because ")[2])

    def _damaged(self, why: str) -> NoReturn:
        why = one_line(why).rstrip(".")
        raise InspectorError(f"{self._path} is damaged at line {self.lines.number:,}: {why}. Nothing was imported.")

    def _too_new(self, sign: str) -> NoReturn:
        raise InspectorError(f"{self._path} was written by a newer Code Mode Inspector: {sign}. Upgrade to open it.")


def _require_whole(*names: object) -> None:
    """SQLite cannot hold half of a surrogate pair in a name."""
    if any(isinstance(name, str) and name != well_formed(name) for name in names):
        raise ValueError("a name is not valid Unicode")


def _require_json(text: str, shape: Any) -> None:
    value = parse_json(text)
    if text.count("[") + text.count("{") > _SHALLOW:
        json_text(value)  # it refuses what is nested too deeply
    convert(value, shape)
