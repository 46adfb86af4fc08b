"""The telemetry of one thread, as events.

A call's log record names no cell, and comes before that of its `exec`. So a call waits until its cell is known:
from its time and the scripts, or for certain from its spans, which come seconds later and may be lost.
"""

import re
from dataclasses import dataclass, field, replace
from typing import Protocol

from inspector.importers.codex.shapes import remember
from inspector.importers.codex.site_matching import CellSites, Fit
from inspector.importers.codex.telemetry import results
from inspector.importers.codex.telemetry.otlp import NetworkDecision, Placement, SpanIndex, ToolResult
from inspector.importers.json_lines import json_text
from inspector.script.positions import error_site
from inspector.timeline import events as e
from inspector.timeline.answers import ERROR_PREFIX, status_of
from inspector.timeline.events import Rank
from inspector.timeline.records import GAP_KEY_PREFIX
from inspector.timeline.values import COMMITTING, Status

_NESTED_PREFIX = "exec-"
_HEADER = re.compile(r"Script (?:running with cell ID (\S+)|\w+)\nWall time [^\n]*\nOutput:\n")
_SPAN_WAIT = 8_000_000  # Codex sends spans every five seconds
_LONGEST_SPAN_WAIT = 120_000_000  # that of an `exec` ends only with its answer
_ROUNDING = 2000  # durations are whole milliseconds
_REMEMBERED_CELLS = 300
_MOST_CALLS = 5000
_MOST_CHARACTERS = 32 << 20
_MOST_ROUNDED = 300
_MOST_ROUNDED_CHARACTERS = 4 << 20


class EmitRanked(Protocol):
    def __call__(self, event: e.Event, at: int, rank: Rank) -> None: ...


@dataclass(slots=True)
class _CellInterval:
    key: str
    source: str
    started_at: int
    ended_at: int | None = None
    awaits_ruling: bool = False  # it ran to its end, so its sites without a call made none
    sites: CellSites = field(init=False)

    def __post_init__(self) -> None:
        self.sites = CellSites(self.source)

    def was_running(self, at: int) -> bool:
        return self.started_at - _ROUNDING <= at <= (self.ended_at or at)


@dataclass(slots=True)
class _Call:
    record: ToolResult
    started: e.CallStarted | None = None  # as it was emitted
    awaits_spans: bool = True


class TelemetryThread:
    """Give it the thread's records as they arrive, and call `settle()` after each batch and now and then."""

    def __init__(self, emit: EmitRanked, spans: SpanIndex | None, listening_since: int) -> None:
        """Without `spans`, Codex sends none."""
        self._emit = emit
        self._spans = spans
        self._whole_since = listening_since  # no record has been lost since
        self._cells: dict[str, _CellInterval] = {}
        self._by_runtime_id: dict[str, _CellInterval] = {}
        self._cells_known_until = 0  # every cell that began before this is known
        self._calls: list[_Call] = []
        self._known_calls: dict[str, None] = {}
        self._printed_times: dict[str, float] = {}  # by chunk id, of results that are still to be emitted
        self._rounded: dict[str, ToolResult] = {}  # by chunk id: emitted, and a script may yet print the exact time
        self._decisions = 0

    @property
    def waiting_since(self) -> int | None:
        """The start of the earliest call that has not been emitted."""
        return min((call.record.started_at for call in self._calls if not call.started), default=None)

    def add_result(self, record: ToolResult) -> None:
        if record.arguments is None or record.call.startswith(_NESTED_PREFIX):
            if record.arguments is not None or record.call not in self._known_calls:  # an interrupted one is in both
                remember(self._known_calls, record.call, None)
                self._calls.append(_Call(record, awaits_spans=self._spans is not None))
            return
        self._cells_known_until = max(self._cells_known_until, record.ended_at)
        if record.tool == "exec":
            self._emit(e.CellStarted(record.call, record.arguments, record.call), record.started_at, Rank.OUTLINE)
            self._answered(self._cell(record.call, record.arguments, record.started_at), record)
        elif record.tool == "wait":
            match results.arguments_of(record):
                case {"cell_id": str(runtime_id)}:
                    self._answered(self._by_runtime_id.get(runtime_id), record)
        else:
            arguments = json_text(results.arguments_of(record))
            started = e.CallStarted(None, record.call, None, record.tool, arguments, direct=True)
            self._emit(started, record.started_at, Rank.OUTLINE)
            # The model got it after a cut that telemetry does not show.
            self._emit(replace(results.ending(record), partial=True), record.ended_at, Rank.OUTLINE)

    def add_decision(self, decision: NetworkDecision) -> None:
        self._decisions += 1
        self._emit(decision.as_event(self._decisions), decision.at, Rank.TELEMETRY)

    def add_cell(self, key: str, source: str, started_at: int, ended_at: int | None) -> None:
        """A cell that another source tells of. Telemetry does so only once the cell has answered."""
        cell = self._cell(key, source, started_at)
        cell.ended_at = cell.ended_at or ended_at

    def add_gap(self, since: int, until: int, text: str) -> None:
        self._whole_since = max(self._whole_since, until)
        self._emit(e.ProblemNoted(f"{GAP_KEY_PREFIX}{since}", None, text), since, Rank.TELEMETRY)

    def settle(
        self, now: int, cells_known_until: int = 0, may_lack_calls: bool = False, is_final: bool = False
    ) -> None:
        """Emit what has become known. With `is_final` nothing more will arrive, and every call is emitted."""
        self._cells_known_until = max(self._cells_known_until, cells_known_until)
        is_full = len(self._calls) > _MOST_CALLS
        is_full = is_full or sum(len(call.record.output) for call in self._calls) > _MOST_CHARACTERS
        self._calls.sort(key=lambda call: call.record.started_at)
        for call in self._calls:
            self._settle_call(call, now, is_final or is_full)
        self._calls = [] if is_full else [call for call in self._calls if not call.started or call.awaits_spans]
        if not may_lack_calls:
            self._rule_out_sites()

    def _cell(self, key: str, source: str, started_at: int) -> _CellInterval:
        if key not in self._cells:
            self._cells[key] = _CellInterval(key, source, started_at)
            if len(self._cells) > _REMEMBERED_CELLS:
                del self._cells[next(iter(self._cells))]
        return self._cells[key]

    def _answered(self, cell: _CellInterval | None, record: ToolResult) -> None:
        for chunk, seconds in results.printed_times(record.output).items():
            remember(self._printed_times, chunk, seconds)
            if chunk in self._rounded:
                self._emit_ending(self._rounded.pop(chunk))
        header = _HEADER.match(record.output)
        status = status_of(header[0]) if header else None
        if not cell or not header or not status:
            return
        if status == Status.RUNNING:
            remember(self._by_runtime_id, header[1], cell)
            return
        self._by_runtime_id = {name: other for name, other in self._by_runtime_id.items() if other is not cell}
        cell.ended_at = record.ended_at
        cell.awaits_ruling = status in COMMITTING
        _, has_error, error = record.output.rpartition(ERROR_PREFIX)
        ended = e.CellEnded(cell.key, status)
        if status == Status.FAILED and has_error:
            ended = e.CellEnded(cell.key, status, error, error_site(cell.source, error))
        self._emit(ended, record.ended_at, Rank.OUTLINE)

    def _settle_call(self, call: _Call, now: int, at_once: bool) -> None:
        record = call.record
        placement = self._spans.placement(record.span) if self._spans and call.awaits_spans else None
        if placement and (placement.cell in self._cells or at_once):  # spans can outrun the record of their `exec`
            call.awaits_spans = False
            self._emit_call(call, [placement.cell], placement)
        elif (at_once or record.started_at <= self._cells_known_until) and not call.started:
            owners = self._owners(record)
            is_late = now - record.ended_at > _SPAN_WAIT
            if len(owners) == 1 or at_once or is_late or not call.awaits_spans:
                self._emit_call(call, owners, None)
        if call.started and now - record.ended_at > _LONGEST_SPAN_WAIT:
            call.awaits_spans = False

    def _owners(self, record: ToolResult) -> list[str]:
        """The cells that may have made a call: of those that were running, the ones whose scripts fit it best."""
        running = [cell for cell in self._cells.values() if cell.was_running(record.started_at)]
        if len(running) > 1:
            arguments = results.arguments_of(record)
            fits = [cell.sites.fit(record.tool, arguments, exact=True) for cell in running]
            needed = Fit.EXACT if Fit.EXACT in fits else min(max(fits), Fit.UNSPELT)
            running = [cell for cell, fit in zip(running, fits, strict=True) if fit >= needed]
        return [cell.key for cell in running]

    def _emit_call(self, call: _Call, owners: list[str], placement: Placement | None) -> None:
        """A second time, it adds what the spans say."""
        earlier = call.started
        is_same_cell = earlier is not None and [earlier.cell] == owners
        started = earlier if earlier and is_same_cell else self._start_of(call.record, owners)
        at = call.record.started_at
        if placement:
            started = replace(started, sequence=placement.sequence)
            at = placement.started_at or at
        call.started = started
        self._emit(started, at, Rank.TELEMETRY)
        if not is_same_cell:
            self._emit_ending(call.record)

    def _start_of(self, record: ToolResult, owners: list[str]) -> e.CallStarted:
        arguments = results.arguments_of(record)
        text = None if record.arguments is None else json_text(arguments)
        started = e.CallStarted(None, record.call, None, record.tool, text)
        if len(owners) != 1:
            return replace(started, candidates=tuple(owners))
        started = replace(started, cell=owners[0])
        cell = self._cells.get(owners[0])
        claim = cell.sites.claim(record.tool, arguments, exact=True) if cell else None
        if not cell or not claim:
            return started
        if claim.first:  # it takes the place of the call that a rollout infers from this site
            self._emit(e.CallsRuledOut(cell.key, (claim.number,)), record.started_at, Rank.OUTLINE)
        started = replace(started, tool=claim.site.tool)
        if not claim.sure:
            return started
        if text is None and claim.site.whole and claim.site.arguments is not None:
            started = replace(started, arguments=json_text(claim.site.arguments))
        in_order = not cell.sites.others and not any(site.conditional for site in cell.sites.sites)
        return replace(started, site=claim.site.site, sequence=claim.number if in_order else None)

    def _emit_ending(self, record: ToolResult) -> None:
        chunk = results.chunk_id(record) or ""
        printed_time = self._printed_times.pop(chunk, None)
        self._emit(results.ending(record, printed_time), record.ended_at, Rank.TELEMETRY)
        if chunk and printed_time is None:
            self._rounded[chunk] = record
        size = sum(len(rounded.output) for rounded in self._rounded.values())
        while len(self._rounded) > _MOST_ROUNDED or size > _MOST_ROUNDED_CHARACTERS:
            size -= len(self._rounded.pop(next(iter(self._rounded))).output)

    def _rule_out_sites(self) -> None:
        waiting_since = self.waiting_since
        for cell in self._cells.values():
            if not cell.awaits_ruling or not cell.ended_at or (waiting_since and waiting_since <= cell.ended_at):
                continue
            cell.awaits_ruling = False
            if cell.sites.unclaimed and cell.started_at >= self._whole_since:
                self._emit(e.CallsRuledOut(cell.key, cell.sites.unclaimed), cell.ended_at, Rank.OUTLINE)
