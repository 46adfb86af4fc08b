"""The queries of the database. Everything that shows a session reads it here."""

import sqlite3
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, cast

import msgspec
from msgspec.structs import astuple
from sqlalchemy import ColumnElement, Row, Select, func, select, tuple_

from inspector.database.bulk import chunks, decode_fields
from inspector.database.connection import Database
from inspector.database.counters import counted
from inspector.database.derived.reviews import is_by_current_rules
from inspector.database.format import UNTITLED
from inspector.database.payloads import load_texts, partial_payloads
from inspector.database.schema import entries, payload_uses, sessions
from inspector.database.search import Hit, holds_text, search
from inspector.errors import InspectorError
from inspector.timeline.recording import Recording, assemble, payloads_of
from inspector.timeline.records import Entry, FindingCounts, Kind, Payload, Session
from inspector.timeline.rows import without_opening_restarts
from inspector.timeline.text import well_formed
from inspector.timeline.values import Evidence, Origin, Outcome, Rank, Site, Status, TurnEnding

_IN_ORDER = (entries.c.at, entries.c.id)
_LISTED = entries.c.listed == True  # noqa: E712
_ENTRY_COLUMNS = entries.c["id", "kind", "key", "cell", "at", "rank", "child_count", "fields", "owner"]
_KINDS = {kind.value: kind for kind in Kind}
_CALLS_MAY_BE_MISSING = frozenset({Rank.OUTLINE, Rank.ROLLOUT, Rank.TELEMETRY})
_EVIDENCE: dict[int, Evidence] = {Rank.REBUILT: Evidence.REBUILT, Rank.INFERRED: Evidence.INFERRED}
# The status of an entry with no end, while its owner lives and afterwards.
_IN_PROGRESS: dict[str, str] = {Kind.CELL: Status.RUNNING, Kind.CALL: Outcome.PENDING, Kind.TURN: TurnEnding.UNKNOWN}
_ABANDONED: dict[str, str] = {Kind.CELL: Status.UNFINISHED, Kind.CALL: Outcome.UNKNOWN, Kind.TURN: TurnEnding.UNKNOWN}

# Built once, because an idle window asks twice a second.
_OWNED = select(entries.c.owner, entries.c.session).where(entries.c.owner.is_not(None)).distinct()


class TopRow(NamedTuple):
    """The little that a timeline needs of each top-level entry to lay out its rows."""

    id: int
    kind: str
    child_count: int
    poll: str | None  # the process, for a cell that only polls one
    status: str | None = None  # none until it has ended
    replay: str | None = None
    name: str | None = None
    unanswered: int | None = None
    failure: str | None = None
    failed_calls: int | None = None
    lead_tool: str | None = None


_TopFields = msgspec.defstruct("_TopFields", [(name, Any, None) for name in TopRow._fields[3:]])
_decode_top_fields = msgspec.json.Decoder(_TopFields).decode


def _top_row(entry_id: int, kind: str, child_count: int, stored: str) -> TopRow:
    try:
        fields = _decode_top_fields(stored)  # it skips the others
    except msgspec.DecodeError:  # a lone surrogate
        fields = msgspec.convert(decode_fields(stored), _TopFields)
    return TopRow(entry_id, sys.intern(kind), child_count, *astuple(fields))


def _in_session(session_id: str) -> ColumnElement[bool]:
    return entries.c.session == select(sessions.c.number).where(sessions.c.id == session_id).scalar_subquery()


def _payload(reference: list[int] | None) -> Payload | None:
    return Payload(*reference) if reference else None


class Reader:
    """Reads sessions, entries and texts. It never waits for a writer, and any thread may use it."""

    def __init__(self, database: Database) -> None:
        self._database = database

    @property
    def database(self) -> Database:
        """For the queries that live beside their feature."""
        return self._database

    def fingerprint(self) -> object:
        """A value that differs from the last one whenever anything that can be shown has changed."""
        with self._database.reading() as connection:
            changes = counted(connection, "changes")
        return changes, self._running_sessions()

    def sessions(self) -> list[Session]:
        """All sessions, newest first."""
        return self._sessions()

    def newest_sessions(self, most: int) -> list[Session]:
        newest = select(sessions.c.id).order_by(sessions.c.started_at.desc()).limit(most).correlate(None)
        return self._sessions(sessions.c.id.in_(newest))

    def session(self, session_id: str) -> Session | None:
        return next(iter(self._sessions(sessions.c.id == session_id)), None)

    def find_session(self, name: str) -> Session:
        """Find a session by id, thread id, a unique prefix of either, or `last`."""
        name = well_formed(name)
        found = self._last_session() if name == "last" else self._sessions_named(name)
        if not found:
            raise InspectorError(f'No session "{name}" in {self._database.path}. `inspector sessions` lists them.')
        if len(found) > 1:
            examples = ", ".join(session.id for session in found[:5])
            raise InspectorError(f'"{name}" fits {len(found)} sessions, among them {examples}. Give more of the id.')
        return found[0]

    def idle_since(self, at: int) -> list[Session]:
        """The sessions in which nothing has happened since a time, and that no other process is using."""
        owners = self._database.owners
        old = self._rows(select(sessions.c.id, sessions.c.owner).where(sessions.c.active_at < at))
        free = {session for session, owner in old if owner == owners.me or not owners.alive(owner)}
        return [session for session in self._sessions(sessions.c.active_at < at) if session.id in free]

    def size(self) -> int:
        """The database's bytes, with what its log holds."""
        with self._database.reading() as connection:
            pages = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
            return int(connection.exec_driver_sql(pages).scalar_one())

    def text_bytes(self, session_ids: Sequence[str]) -> int:
        """The size of the texts that these sessions hold, before compression."""
        total = select(func.total(payload_uses.c.size)).join(sessions, sessions.c.number == payload_uses.c.session)
        size = 0
        for ids in chunks(session_ids):
            size += self._rows(total.where(sessions.c.id.in_(ids)))[0][0]
        return int(size)

    def search(self, text: str, limit: int, abandoned: Callable[[], bool] = lambda: False) -> list[Hit]:
        with self._database.reading() as connection:
            driver = cast(sqlite3.Connection, connection.connection.driver_connection)
            return search(driver, text, limit, abandoned)

    def holds_text(self, session_id: str, text: str) -> bool:
        with self._database.reading() as connection:
            return holds_text(cast(sqlite3.Connection, connection.connection.driver_connection), session_id, text)

    def outline(self, session_id: str) -> list[TopRow]:
        query = select(*entries.c["id", "kind", "child_count", "fields"]).where(self._under(session_id, None))
        with self._database.reading() as connection:
            rows = connection.execute(query.order_by(*_IN_ORDER))
            return without_opening_restarts([_top_row(*row) for page in rows.partitions(500) for row in page])

    def children(
        self,
        session_id: str,
        cell: int,
        start: int,
        count: int,
        counted_from: tuple[int, int] | None = None,
        without: Kind | None = None,
    ) -> list[Entry]:
        """One page of a cell's rows. Those before it are skipped one by one, from the first or from an `order`."""
        ids = select(entries.c.id).where(self._under(session_id, cell, without))
        if counted_from:
            ids = ids.where(tuple_(*_IN_ORDER) >= counted_from)
        ids = ids.order_by(*_IN_ORDER).offset(start).limit(count).correlate(None)
        return self._entries(entries.c.id.in_(ids))

    def children_of_all(self, session_id: str, cells: Sequence[int]) -> list[Entry]:
        """The rows of several cells, in one query."""
        ids = select(entries.c.id).where(_in_session(session_id), entries.c.cell.in_(cells), _LISTED)
        return self._entries(entries.c.id.in_(ids.correlate(None)))

    def counts_by_cell(self, session_id: str, kind: Kind) -> dict[int, int]:
        """How many entries of a kind each cell has, for the cells that have any."""
        query = select(entries.c.cell, func.count()).where(_in_session(session_id), entries.c.kind == kind)
        return {cell: number for cell, number in self._rows(query.group_by(entries.c.cell)) if cell}

    def place_in_cell(self, session_id: str, child: Entry, without: Kind | None = None) -> int:
        earlier = tuple_(*_IN_ORDER) < child.order
        return int(self._rows(select(func.count()).where(self._under(session_id, child.cell, without), earlier))[0][0])

    def entry(self, entry_id: int) -> Entry | None:
        return next(iter(self.entries_by_id([entry_id])), None)

    def entries_by_id(self, ids: Sequence[int]) -> list[Entry]:
        return [entry for chunk in chunks(ids) for entry in self._entries(entries.c.id.in_(chunk))]

    def entry_by_key(self, session_id: str, kind: Kind, key: str) -> Entry | None:
        return next(iter(self._entries(_in_session(session_id), entries.c.key == f"{kind}/{key}")), None)

    def entries(self, session_id: str, kinds: Sequence[Kind] = (), cell: int | None = None) -> list[Entry]:
        """A session's entries in order, listed or not."""
        conditions = [_in_session(session_id)]
        if kinds:
            conditions.append(entries.c.kind.in_(kinds))
        if cell:
            conditions.append(entries.c.cell == cell)
        return self._entries(*conditions)

    def first_entries(self, session_id: str, kinds: Sequence[Kind], count: int, cell: int | None = None) -> list[Entry]:
        """At most `count` of those that `entries` gives. Of a cell, they are the first that were written."""
        ids = select(entries.c.id).where(_in_session(session_id), entries.c.kind.in_(kinds))
        if cell:
            ids = ids.where(entries.c.cell == cell).order_by(entries.c.id)
        return self._entries(entries.c.id.in_(ids.limit(count).correlate(None)))

    def calls_with_catalogs(self, session_id: str) -> Iterator[tuple[int, str, Payload, Payload]]:
        """Each call's id, tool and arguments, and the catalog of its cell, where all of those are known."""
        cells = entries.alias()
        fields = [func.json_extract(entries.c.fields, path) for path in ("$.name", "$.body[0]", "$.body[1]")]
        catalog = [func.json_extract(cells.c.fields, f"$.catalog[{part}]") for part in (0, 1)]
        query = select(entries.c.id, *fields, *catalog).join_from(entries, cells, cells.c.id == entries.c.cell)
        known = [field.is_not(None) for field in (catalog[0], *fields[:2])]
        query = query.where(_in_session(session_id), entries.c.kind == Kind.CALL, *known)
        with self._database.reading() as connection:
            for call, tool, *texts in connection.execute(query):
                yield call, tool, Payload(*texts[:2]), Payload(*texts[2:])

    def recording(self, session_id: str) -> Recording:
        return self._recording(session_id, self.entries(session_id))

    def recording_of_tools(self, session_id: str, tools: Collection[str]) -> Recording:
        """A recording that spares memory: a cell has its calls and outputs only if it called one of `tools`.

        One that has not ended, or in which something was decided, has them too.
        """
        if session_id in self._database.unsaved:
            return self.recording(session_id)
        is_wanted_call = (entries.c.kind == Kind.CALL) & func.json_extract(entries.c.fields, "$.name").in_(tools)
        is_open = (entries.c.kind == Kind.CELL) & func.json_extract(entries.c.fields, "$.ended_at").is_(None)
        makes_whole = is_wanted_call | is_open | (entries.c.kind == Kind.DECISION)
        its_cell = func.coalesce(entries.c.cell, entries.c.id)
        whole_cells = select(its_cell).where(_in_session(session_id), makes_whole).correlate(None)
        is_kept = entries.c.cell.is_(None) | (entries.c.kind == Kind.ANSWER) | entries.c.cell.in_(whole_cells)
        return self._recording(session_id, self._entries(_in_session(session_id), is_kept))

    def _recording(self, session_id: str, everything: list[Entry]) -> Recording:
        wanted = {payload for payload in payloads_of(everything) if payload}
        texts = self.texts(wanted)
        if len(texts) < len(wanted):
            raise InspectorError(f"Session {session_id} was deleted while it was being read.")
        if unsaved := self._database.unsaved.get(session_id):
            from inspector.database.derived.unsaved import with_unsaved  # it loads the modules that write

            everything = with_unsaved(everything, texts, unsaved)
        return assemble(everything, texts)

    def text(self, payload: Payload | None) -> str | None:
        return self.texts([payload]).get(payload.id) if payload else None

    def texts(self, wanted: Iterable[Payload | None]) -> dict[int, str]:
        with self._database.reading() as connection:
            return load_texts(connection, filter(None, wanted))

    @staticmethod
    def _under(session_id: str, cell: int | None, without: Kind | None = None) -> ColumnElement[bool]:
        listed = _in_session(session_id) & (entries.c.cell == cell) & _LISTED
        return listed & (entries.c.kind != without) if without else listed

    def _rows(self, query: Select[*tuple[Any, ...]]) -> Sequence[Row[*tuple[Any, ...]]]:
        with self._database.reading() as connection:
            return connection.execute(query).all()

    def _last_session(self) -> list[Session]:
        order = (sessions.c.touched_at.desc(), sessions.c.active_at.desc(), sessions.c.number)
        last = select(sessions.c.id).order_by(*order).limit(1).correlate(None)
        return self._sessions(sessions.c.id == last.scalar_subquery())

    def _sessions_named(self, prefix: str) -> list[Session]:
        if not prefix:
            return []
        by_id = func.substr(sessions.c.id, 1, len(prefix)) == prefix
        by_thread = func.substr(sessions.c.thread_id, 1, len(prefix)) == prefix
        found = self._sessions(by_id)
        if all(session.copy for session in found):  # an export chooses its id, which could be a thread's
            found = self._sessions(by_id | by_thread)
        exact = [session for session in found if session.thread_id == prefix]
        return exact or found

    def _running_sessions(self) -> frozenset[int]:
        return frozenset(session for owner, session in self._rows(_OWNED) if self._database.owners.alive(owner))

    def _sessions(self, *conditions: ColumnElement[bool]) -> list[Session]:
        spawner = sessions.alias()
        query = (
            select(sessions, spawner.c.id.label("spawner"))
            .outerjoin(spawner, spawner.c.thread_id == sessions.c.parent_thread)
            .where(*conditions)
            .order_by(sessions.c.started_at.desc(), sessions.c.number.desc())
        )
        running = self._running_sessions()
        return [_session(row, row.number in running) for row in self._rows(query)]

    def _entries(self, *conditions: ColumnElement[bool]) -> list[Entry]:
        rows = self._rows(select(*_ENTRY_COLUMNS).where(*conditions).order_by(*_IN_ORDER))
        owners = {row[-1] for row in rows}
        living = {owner for owner in owners if self._database.owners.alive(owner)}
        return [_entry(row, living) for row in rows]


def _session(row: Row[*tuple[Any, ...]], running: bool) -> Session:
    findings = None
    if row.reviewed_revision is not None and is_by_current_rules(row.reviewed_rules):
        findings = FindingCounts(row.finding_errors, row.finding_warnings, row.reviewed_revision)
    return Session(
        id=row.id,
        title=row.title or UNTITLED,
        origin=row.origin,
        thread_id=row.thread_id,
        parent=row.parent or row.spawner,
        cwd=row.cwd,
        config=row.config,
        copy=row.copy,
        is_branch=row.origin == Origin.CODEX_HOST and bool(row.parent) and not row.copy,
        started_at=row.started_at,
        revision=row.revision,
        cell_count=row.cell_count,
        failed_count=row.failed_count,
        running=running,
        rebuilt=row.rebuilt_revision == row.revision,
        awaits_import=row.awaits_import,
        findings=findings,
    )


def _entry(row: Row[*tuple[Any, ...]], living: set[str]) -> Entry:
    entry_id, kind, key, cell, at, rank, child_count, stored, owner = row  # several times quicker than by name
    fields = decode_fields(stored)
    fields["partial"] = partial_payloads(kind, fields) if "weights" in fields else []
    weights = fields.pop("weights", {})
    if kind == Kind.CELL:
        if "seed" not in fields and (rank in _CALLS_MAY_BE_MISSING or weights.get("status") in _CALLS_MAY_BE_MISSING):
            fields["from_rollout"] = True
        for bookkeeping in ("ruled_out", "polls"):
            fields.pop(bookkeeping, None)
    status = fields.pop("status", None)
    if status is None:
        statuses = _IN_PROGRESS if owner in living else _ABANDONED
        status = statuses.get(kind)
    site = fields.pop("site", None)
    return Entry(
        id=entry_id,
        kind=_KINDS[kind],
        key=key.partition("/")[2],
        cell=cell,
        at=at,
        ended_at=fields.pop("ended_at", None),
        name=fields.pop("name", ""),
        status=status,
        label=fields.pop("label", ""),
        body=_payload(fields.pop("body", None)),
        result=_payload(fields.pop("result", None)),
        error=_payload(fields.pop("error", None)),
        site=Site(*site) if site else None,
        evidence=_EVIDENCE.get(rank, Evidence.RECORDED),
        child_count=child_count,
        details=fields,
    )
