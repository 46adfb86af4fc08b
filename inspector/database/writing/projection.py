"""Builds a session's entries up from facts, in any order and in pieces.

An entry keeps its id for good, and no other ever gets it.
For each field the best evidence wins, and among equals the latest.
A cell's totals are adjusted by each change to its children, so a batch costs the same however large the cell is.
"""

import copy
import dataclasses
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import Any

from sqlalchemy import Connection, Select, delete, func, select

from inspector.database.bulk import chunks, decode_fields, encode_fields, insert_rows
from inspector.database.counters import count_up, counted
from inspector.database.payloads import is_partial, partial_payloads
from inspector.database.schema import entries, sources
from inspector.database.writing.facts import Fact, inferred_key
from inspector.database.writing.reverts import mark_reverted_turns
from inspector.timeline.events import Rank
from inspector.timeline.records import GAP_KEY_PREFIX, Kind, entry_key
from inspector.timeline.values import Outcome, Status

_PARTIAL_PENALTY = 100  # a whole value from any source beats part of one
_UNSET = -1000
_FAILURES = (Status.FAILED, Status.REJECTED)
_LEAD_CANDIDATES = 8
# Looking up an enum's member is slow, and these are needed for every event.
_REBUILT = int(Rank.REBUILT)
_INFERRED = int(Rank.INFERRED)
_HOSTED = int(Rank.HOSTED)
_CELL = Kind.CELL
_TOTALS = frozenset(
    {"weights", "ruled_out", "tools", "polls", "poll", "lead", "lead_tool", "tokens", "waits", "unanswered"}
    | {"returned", "failed_calls", "received", "truncations", "gaps"}
)


@dataclass(slots=True)
class _EntryRow:
    """A row of `entries`, while a batch changes it."""

    id: int
    session: int
    key: str
    kind: str
    cell: int | None
    listed: int
    at: int
    rank: int  # of the best source that mentions it
    owner: str | None
    child_count: int
    version: int
    fields: dict[str, Any]

    def weight(self, field: str) -> int:
        """How good the evidence for a field is. `weights` holds those that differ from the entry's rank."""
        weights: dict[str, int] | None = self.fields.get("weights")
        return weights.get(field, self.rank) if weights else self.rank

    def set_weight(self, field: str, weight: int) -> None:
        if weight != self.rank:
            self.fields.setdefault("weights", {})[field] = weight
        elif "weights" in self.fields:
            self.fields["weights"].pop(field, None)

    def promote(self, rank: int) -> None:
        """Raise the entry's rank. Each field keeps the weight that it had."""
        derived = _TOTALS if self.kind == Kind.CELL else {"weights", "tokens"}
        reported = self.fields.keys() - derived
        known = {field: self.weight(field) for field in [*reported, "at", "cell"]}
        self.rank = int(rank)
        for field, weight in known.items():
            self.set_weight(field, weight)


_COLUMNS = [field.name for field in dataclasses.fields(_EntryRow)]
_plain_columns = attrgetter(*_COLUMNS[:-1])
_SAVE = f"INSERT OR REPLACE INTO entries ({', '.join(map(json.dumps, _COLUMNS))}) VALUES {{}}"


class Projection:
    """Applies one batch of facts to a session's entries: `load`, then `apply` each, then `save`."""

    def __init__(
        self, connection: Connection, session: int, cell_count: int, ids: Mapping[str, int] | None = None
    ) -> None:
        """`ids` has, by key, those that entries had before they were deleted to be built anew."""
        self._former_ids = ids or {}
        self._connection = connection
        self._session = session
        self._rows: dict[str, _EntryRow] = {}
        self._by_id: dict[int, _EntryRow] = {}
        self._removed: set[int] = set()
        self._new_lead: set[int] = set()  # the cells whose calls have changed
        self._last_id = counted(connection, "entries")
        self._last_saved_id = self._last_id
        any_entry = select(entries.c.id).where(entries.c.session == session, entries.c.key > "").limit(1)
        self._has_entries = connection.scalar(any_entry) is not None
        self.cell_count = cell_count
        self.newly_failed = 0

    def load(self, facts: list[Fact]) -> None:
        """Fetch the entries that the facts can change."""
        if not self._has_entries:
            return
        keys = {entry_key(fact.kind, fact.key) for fact in facts}
        keys |= {entry_key(Kind.CELL, cell) for fact in facts for cell in _cells_named(fact)}
        for fact in facts:
            keys.update(fact.fields.get("made", ()))
            for number in fact.fields.get("ruled_out", ()):
                keys.add(entry_key(Kind.CALL, inferred_key(fact.key, number)))
        self._fetch_keys(keys)
        self._fetch_keys({key for row in self._rows.values() for key in row.fields.get("made", ())})
        cells = {row.cell for row in self._rows.values() if row.cell}
        for ids in chunks(list(cells - self._by_id.keys())):
            self._fetch(select(entries).where(entries.c.id.in_(ids)))

    def apply(self, fact: Fact, at: int, rank: int, owner: str | None) -> None:
        if "ruled_out" in fact.fields:
            self._rule_out(fact, at, rank)
            return
        from_a_file = _REBUILT < rank < _HOSTED
        if from_a_file and self._ran_here and self._repeats_the_runtime(fact, at):
            return
        cell = self._cell(fact.cell, at, rank) if fact.cell else None
        if cell and fact.inferred:
            if fact.fields["number"] in cell.fields.get("ruled_out", ()):
                return
            rank = _INFERRED
        key = entry_key(fact.kind, fact.key)
        row = self._rows.get(key)
        if fact.recovered:
            row = self._recover(row, key, fact, cell, at)
        elif row:
            self._update(row, fact, cell, at, rank)
        else:
            row = self._create(key, fact, cell, at, rank)
        if fact.is_end:
            row.owner = None
        elif fact.is_start and "status" not in row.fields:
            row.owner = owner or row.owner
        self._count(row, +1)

    def forget_recovered(self, cells: set[str], kept: set[str]) -> None:
        """Takes back what recovery added to the calls of these cells, apart from the `kept` calls."""
        is_recovered = func.json_type(entries.c.fields, "$.unrecovered").is_not(None)
        ids = {self._rows[entry_key(_CELL, cell)].id for cell in cells}
        for chunk in chunks(list(ids)):
            in_cells = entries.c.session == self._session, entries.c.cell.in_(chunk)
            self._fetch(select(entries).where(*in_cells, is_recovered))
        for row in list(self._rows.values()):
            if row.cell not in ids or "unrecovered" not in row.fields or row.key.partition("/")[2] in kept:
                continue
            if row.fields["unrecovered"]:
                self._count(row, -1)
                _unrecover(row)
                self._count(row, +1)
            else:
                self._remove(row)

    def move(self, fact: Fact, at: int) -> None:
        """Place an entry where a replay found it to belong."""
        self._rows[entry_key(fact.kind, fact.key)].at = at

    def save(self, is_derived: bool = False) -> None:
        """Unless the facts were derived by a rebuild, the cells that they touch must be rebuilt again."""
        if not is_derived:
            for row in self._rows.values():
                row.version += row.kind == "cell"
        for ids in chunks(list(self._removed)):
            self._connection.execute(delete(entries).where(entries.c.id.in_(ids)))
        self._choose_leads()
        rows = [(*_plain_columns(row), encode_fields(row.fields)) for row in self._rows.values()]
        insert_rows(self._connection, _SAVE, rows)
        mark_reverted_turns(self._connection, self._session)
        count_up(self._connection, "entries", self._last_id - self._last_saved_id)

    def _create(self, key: str, fact: Fact, cell: _EntryRow | None, at: int, rank: int) -> _EntryRow:
        row = self._new_row(fact.kind, key, at, rank)
        row.fields = {field: value for field, value in fact.fields.items() if value is not None}
        row.cell = cell.id if cell else None
        for field in fact.partial:
            if field in row.fields:
                row.set_weight(field, rank - _PARTIAL_PENALTY)
        if fact.is_start:
            row.listed = fact.listed
        else:
            row.set_weight("at", _UNSET)
        return row

    def _update(self, row: _EntryRow, fact: Fact, cell: _EntryRow | None, at: int, rank: int) -> None:
        if fact.fields.get("seed") is not None:
            self._drop_imported_children(row)
        self._count(row, -1)
        if rank > _REBUILT:
            _unrecover(row)
        self._merge(row, fact, rank)
        if fact.is_start and rank >= row.weight("at"):
            if rank == row.weight("at") and not fact.inferred:
                # A source may mention a thing again and again. It happened no later than the first time.
                at = min(at, row.at)
            row.at = at
            row.listed = fact.listed
            row.set_weight("at", rank)
        if cell and (row.cell is None or rank >= row.weight("cell")):
            row.cell = cell.id
            row.set_weight("cell", rank)

    def _recover(self, row: _EntryRow | None, key: str, fact: Fact, cell: _EntryRow | None, at: int) -> _EntryRow:
        """Lays a fact over a call's own fields, which are kept under "unrecovered"."""
        if row:
            self._count(row, -1)
            _unrecover(row)
        else:
            row = self._new_row(fact.kind, key, at, _INFERRED)
            row.cell = cell.id if cell else None
        before = copy.deepcopy(row.fields)
        if before:
            before["partial"] = partial_payloads(row.kind, before)
        for field, value in fact.fields.items():
            if value is None:
                row.fields.pop(field, None)
            else:
                row.fields[field] = value
            row.set_weight(field, _weight(fact, field, row.rank))
        row.fields["unrecovered"] = before
        if row.rank == _INFERRED:
            row.at = at
        return row

    @cached_property
    def _ran_here(self) -> bool:
        """Whether any cell ran here. The first query spares an imported session the second."""
        hosted = select(sources.c.id).where(sources.c.session == self._session, sources.c.rank == _HOSTED)
        seeded = select(entries.c.id).where(
            entries.c.session == self._session,
            entries.c.kind == Kind.CELL,
            func.json_extract(entries.c.fields, "$.seed").is_not(None),
        )
        return self._has_entries and all(self._connection.scalar(query.limit(1)) for query in (hosted, seeded))

    def _repeats_the_runtime(self, fact: Fact, at: int) -> bool:
        """What happened in a cell that ran here comes from the runtime alone. A file has other keys for it."""
        if fact.kind == Kind.CALL and not fact.is_start:  # its start named the cell
            return entry_key(Kind.CALL, fact.key) not in self._rows
        if fact.kind == Kind.CALL and fact.fields.get("candidates") in ((), []):
            # It fits no script in the file, as happens when the user edits a call or a script here.
            cells = [self._last_cell_before(at)]
        else:
            cells = [self._rows.get(entry_key(Kind.CELL, key)) for key in _cells_named(fact)]
        return any(cell and "seed" in cell.fields for cell in cells)

    def _last_cell_before(self, at: int) -> _EntryRow | None:
        earlier = entries.c.session == self._session, entries.c.kind == Kind.CELL, entries.c.at <= at
        self._fetch(select(entries).where(*earlier).order_by(entries.c.at.desc()).limit(1))
        cells = [row for row in self._rows.values() if row.kind == _CELL and row.at <= at]
        return max(cells, key=attrgetter("at"), default=None)

    def _drop_imported_children(self, cell: _EntryRow) -> None:
        """A follower can be a moment ahead of the runtime's own record."""
        unattributed_calls = entries.c.cell.is_(None) & (entries.c.kind == Kind.CALL)
        for condition in (entries.c.cell == cell.id, unattributed_calls):
            self._fetch(select(entries).where(entries.c.session == self._session, condition))
        key = cell.key.partition("/")[2]
        for row in list(self._rows.values()):
            from_a_file = _REBUILT < row.rank < _HOSTED
            if from_a_file and (row.cell == cell.id or key in row.fields.get("candidates", ())):
                self._remove(row)

    def _remove(self, row: _EntryRow) -> None:
        self._count(row, -1)
        del self._rows[row.key], self._by_id[row.id]
        if row.id <= self._last_saved_id:
            self._removed.add(row.id)

    @staticmethod
    def _merge(row: _EntryRow, fact: Fact, rank: int) -> None:
        if rank > row.rank:
            row.promote(rank)
        fields = row.fields
        outranked = False
        if fact.together and fact.together[0] in fields:
            first = fact.together[0]
            outranked = _weight(fact, first, rank) < row.weight(first)
            if not outranked:
                for field in fact.together:
                    fields.pop(field, None)
                    row.set_weight(field, row.rank)
        for field, value in fact.fields.items():
            if value is None or (outranked and field in fact.together):
                continue
            weight = _weight(fact, field, rank)
            if field not in fields or weight >= row.weight(field):
                fields[field] = value
                row.set_weight(field, weight)

    def _rule_out(self, fact: Fact, at: int, rank: int) -> None:
        """An inferred call leaves the timeline for good, whichever source is read first."""
        cell = self._cell(fact.key, at, rank)
        numbers = fact.fields["ruled_out"]
        cell.fields["ruled_out"] = sorted({*cell.fields.get("ruled_out", ()), *numbers})
        for number in numbers:
            row = self._rows.get(entry_key(Kind.CALL, inferred_key(fact.key, number)))
            if row:
                self._remove(row)

    def _choose_leads(self) -> None:
        """A cell leads with its first call that says what was done."""
        for saved in [cell for cell in self._new_lead if cell <= self._last_saved_id]:
            its_calls = select(entries).where(
                entries.c.session == self._session,
                entries.c.cell == saved,
                entries.c.kind == Kind.CALL,
                entries.c.listed == True,  # noqa: E712
            )
            self._fetch(its_calls.order_by(entries.c.at).limit(_LEAD_CANDIDATES))
        calls_of: dict[int | None, list[_EntryRow]] = {cell: [] for cell in self._new_lead}
        for row in self._rows.values():
            if row.kind == "call" and row.cell in calls_of:
                calls_of[row.cell].append(row)
        for cell in self._new_lead:
            calls = sorted(calls_of[cell], key=attrgetter("at", "id"))
            _set_lead(self._by_id[cell].fields, calls[:_LEAD_CANDIDATES])

    def _fetch_keys(self, keys: set[str]) -> None:
        for chunk in chunks(list(keys - self._rows.keys())):
            self._fetch(select(entries).where(entries.c.session == self._session, entries.c.key.in_(chunk)))

    def _fetch(self, query: Select[*tuple[Any, ...]]) -> None:
        for found in self._connection.execute(query).mappings():
            if found["id"] not in self._by_id and found["id"] not in self._removed:
                row = _EntryRow(**{**found, "fields": decode_fields(found["fields"])})
                self._rows[row.key] = self._by_id[row.id] = row

    def _cell(self, key: str, at: int, rank: int) -> _EntryRow:
        key = entry_key(_CELL, key)
        cell = self._rows.get(key)
        if cell is None:
            cell = self._new_row(_CELL, key, at, rank)
            cell.set_weight("at", _UNSET)  # a placeholder, until its start arrives
        return cell

    def _new_row(self, kind: Kind, key: str, at: int, rank: int) -> _EntryRow:
        entry_id = self._former_ids.get(key)
        if entry_id is None or entry_id in self._removed:
            self._last_id += 1
            entry_id = self._last_id
        row = _EntryRow(entry_id, self._session, key, str(kind), None, 1, at, rank, None, 0, 0, {})
        self._rows[key] = self._by_id[row.id] = row
        if kind == _CELL:
            self.cell_count += 1
        return row

    def _count(self, row: _EntryRow, sign: int) -> None:
        """Add a row's share to the totals of other rows, or take it out."""
        fields = row.fields
        kind = row.kind
        if kind == "cell":
            self.newly_failed += sign * (fields.get("status") in _FAILURES)
        elif kind == "usage":
            self._charge(fields, sign)
        if row.cell is None:
            return
        cell = self._by_id[row.cell]
        totals = cell.fields
        cell.child_count += sign * row.listed
        if kind == "call":
            self._new_lead.add(cell.id)
            _tally(totals.setdefault("tools", {}), fields.get("name", ""), sign)
            if "poll" in fields:
                _tally(totals.setdefault("polls", {}), fields["poll"], sign)
            answered = ("result" in fields or "error" in fields) and not is_partial(fields, "status")
            shares = {
                "returned": fields.get("result", (0, 0))[1],
                "failed_calls": "failure" in fields,
                "unanswered": not answered and fields.get("status") != Outcome.CANCELLED,
            }
        elif kind == "answer":
            shares = {"received": fields["size"], "truncations": fields["truncated"], "waits": fields["name"] == "wait"}
        elif row.key.startswith(entry_key(Kind.PROBLEM, GAP_KEY_PREFIX)):
            shares = {"gaps": 1}
        else:
            return
        for total, share in shares.items():
            totals[total] = totals.get(total, 0) + sign * share

    def _charge(self, usage: dict[str, Any], sign: int) -> None:
        """A response that made several things shares its cost among them, so that sums stay true."""
        for place, key in enumerate(usage["made"]):
            bearer = self._rows.get(key)
            if bearer:
                share = (usage["input_tokens"] + usage["output_tokens"] + place) // len(usage["made"])
                bearer.fields["tokens"] = bearer.fields.get("tokens", 0) + sign * share


def _cells_named(fact: Fact) -> Sequence[str]:
    if fact.cell:
        return (fact.cell,)
    return fact.fields.get("candidates") or ()


def _unrecover(row: _EntryRow) -> None:
    if "unrecovered" in row.fields:
        row.fields = row.fields["unrecovered"]
        row.fields.pop("partial", None)


def _weight(fact: Fact, field: str, rank: int) -> int:
    return rank - _PARTIAL_PENALTY if field in fact.partial else rank


def _set_lead(totals: dict[str, Any], first_calls: list[_EntryRow]) -> None:
    lead = min((call.fields for call in first_calls), key=_says_little, default={})
    polls = totals.get("polls", {})
    only_polls = len(polls) == 1 and sum(polls.values()) == sum(totals["tools"].values())
    chosen = {
        "lead": lead.get("label"),
        "lead_tool": lead.get("name"),
        "poll": next(iter(polls)) if only_polls else None,
    }
    for name, value in chosen.items():
        if value:
            totals[name] = value
        else:
            totals.pop(name, None)


def _tally(counts: dict[str, int], name: str, sign: int) -> None:
    counts[name] = counts.get(name, 0) + sign
    if not counts[name]:
        del counts[name]


def _says_little(call: dict[str, Any]) -> bool:
    return not call.get("label") or call.get("name") == "update_plan"
