"""Builds a session's entries up from facts, in any order and in pieces.

An entry keeps its id for good. For each field the best evidence wins, and among equals the latest.
A cell's totals are adjusted by each change to its children, so a batch costs the same however large the cell is.
"""

import json
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, func, insert, select

from inspector.database.facts import Fact, entry_key
from inspector.database.payloads import chunks
from inspector.database.schema import entries
from inspector.timeline.events import Rank
from inspector.timeline.records import Kind
from inspector.timeline.values import Status

_PARTIAL_PENALTY = 100  # a whole value from any source beats part of one
_UNSET = -1000
_encode = json.JSONEncoder(separators=(",", ":")).encode


@dataclass(slots=True)
class _Row:
    id: int
    session: int
    key: str
    kind: str
    cell: int | None
    listed: bool
    at: int
    rank: int  # of the best source that told of it
    owner: str | None
    child_count: int
    fields: dict[str, Any]

    def weight(self, field: str) -> int:
        """How good the evidence for a field is. `weights` holds those that differ from the entry's rank."""
        return int(self.fields.get("weights", {}).get(field, self.rank))

    def set_weight(self, field: str, weight: int) -> None:
        if weight != self.rank:
            self.fields.setdefault("weights", {})[field] = weight
        elif "weights" in self.fields:
            self.fields["weights"].pop(field, None)

    def promote(self, rank: int) -> None:
        known = {field: self.weight(field) for field in [*self.fields, "at", "cell"] if field != "weights"}
        self.rank = rank
        for field, weight in known.items():
            self.set_weight(field, weight)


class Projection:
    def __init__(self, connection: Connection, session: int, cell_count: int) -> None:
        self._connection, self._session = connection, session
        self._rows: dict[str, _Row] = {}
        self._by_id: dict[int, _Row] = {}
        self._last_id: int = connection.scalar(select(func.max(entries.c.id))) or 0
        self.cell_count = cell_count
        self.newly_failed = 0

    def load(self, facts: list[Fact]) -> None:
        keys = {entry_key(fact.kind, fact.key) for fact in facts}
        keys |= {entry_key(Kind.CELL, fact.cell) for fact in facts if fact.cell}
        for some in chunks(list(keys)):
            self._fetch(entries.c.session == self._session, entries.c.key.in_(some))
        for ids in chunks(list({row.cell for row in self._rows.values() if row.cell} - self._by_id.keys())):
            self._fetch(entries.c.id.in_(ids))

    def apply(self, fact: Fact, at: int, rank: Rank, owner: str | None) -> None:
        row = self._row(fact.kind, fact.key, at, rank)
        self._count(row, -1)
        if rank > row.rank:
            row.promote(rank)
        for field, value in fact.fields.items():
            weight = rank - _PARTIAL_PENALTY * (field in fact.partial)
            if value is not None and (field not in row.fields or weight >= row.weight(field)):
                row.fields[field] = value
                row.set_weight(field, weight)
        if fact.is_start and rank >= row.weight("at"):
            # A source may mention a thing again and again. It happened no later than the first time.
            row.at, row.listed = min(at, row.at) if rank == row.weight("at") else at, fact.listed
            row.set_weight("at", rank)
        if fact.cell and (row.cell is None or rank >= row.weight("cell")):
            row.cell = self._row(Kind.CELL, fact.cell, at, rank).id
            row.set_weight("cell", rank)
        if fact.is_end:
            row.owner = None
        elif fact.is_start and "status" not in row.fields:
            row.owner = owner or row.owner
        self._count(row, +1)

    def move(self, fact: Fact, at: int) -> None:
        """Place an entry where a replay found it to belong."""
        self._rows[entry_key(fact.kind, fact.key)].at = at

    def save(self) -> None:
        rows = [
            {name: getattr(row, name) for name in _Row.__slots__} | {"fields": _encode(row.fields)}
            for row in self._rows.values()
        ]
        if rows:
            self._connection.execute(insert(entries).prefix_with("OR REPLACE"), rows)

    def _fetch(self, *conditions: ColumnElement[bool]) -> None:
        for found in self._connection.execute(select(entries).where(*conditions)).mappings():
            row = _Row(**{**found, "fields": json.loads(found["fields"])})
            self._rows[row.key] = self._by_id[row.id] = row

    def _row(self, kind: Kind, key: str, at: int, rank: Rank) -> _Row:
        key = entry_key(kind, key)
        if key not in self._rows:
            self._last_id += 1
            row = _Row(self._last_id, self._session, key, kind, None, True, at, rank, None, 0, {})
            row.set_weight("at", _UNSET)  # a stand-in, until its start is told
            self._rows[key] = self._by_id[row.id] = row
            self.cell_count += kind == Kind.CELL
        return self._rows[key]

    def _count(self, row: _Row, sign: int) -> None:
        """Add a row's share to its cell's totals, or take it out."""
        fields = row.fields
        if row.kind == Kind.CELL:
            self.newly_failed += sign * (fields.get("status") in (Status.FAILED, Status.REJECTED))
        if row.cell is None:
            return
        cell = self._by_id[row.cell]
        totals = cell.fields
        cell.child_count += sign * row.listed
        if row.kind == Kind.CALL:
            tools, name = totals.setdefault("tools", {}), fields.get("name", "")
            tools[name] = tools.get(name, 0) + sign
            if not tools[name]:
                del tools[name]
            totals["lead"] = fields.get("label", "")
            shares = {"returned": fields.get("result", (0, 0))[1], "failed_calls": "failure" in fields}
        elif row.kind == Kind.ANSWER:
            shares = {"received": fields["size"], "truncations": fields["truncated"]}
        else:
            return
        for total, share in shares.items():
            totals[total] = totals.get(total, 0) + sign * share


def is_partial(fields: dict[str, Any], field: str) -> bool:
    return bool(fields.get("weights", {}).get(field, 0) < 0)
