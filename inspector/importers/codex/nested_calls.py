"""A rollout's nested calls: those read from each script, and the records, none of which names its cell."""

import re
from dataclasses import dataclass, field, replace
from typing import Protocol

from inspector.importers.codex.nested_records import Record
from inspector.importers.codex.shown_failures import ShownFailures
from inspector.importers.codex.site_matching import CellSites, Claim, Fit
from inspector.importers.json_lines import json_text
from inspector.timeline.answers import Answer
from inspector.timeline.events import CallEnded, CallInferred, CallsRuledOut, CallStarted, Event
from inspector.timeline.truncation import BYTES_PER_TOKEN
from inspector.timeline.values import Outcome, Status

_REMEMBERED_CELLS = 300  # of the open ones, and again of the closed
_LAG = 2000  # times are rounded, and lines are written a little late
_DEFAULT_YIELD_MS, _LONGEST_YIELD_MS = 10_000, 30_000
# An error from before the first statement has no stack.
_NEVER_RAN = re.compile(r"SyntaxError: [^\n]*$")


class EmitAt(Protocol):
    def __call__(self, event: Event, at: int | None = None) -> None:
        """The time is that of the line being read, unless one is given."""


@dataclass(slots=True)
class _Cell:
    key: str
    sites: CellSites
    started_at: int
    inferred: list[CallInferred]
    shown: ShownFailures
    closed_at: int | None = None
    recorded_at: dict[int, int] = field(default_factory=dict)  # when each site's last recorded call began


class NestedCalls:
    def __init__(self, emit: EmitAt) -> None:
        self._emit = emit
        self._open: dict[str, _Cell] = {}
        self._closed: dict[str, _Cell] = {}

    def open(self, key: str, source: str, at: int) -> None:
        sites = CellSites(source)
        in_order = not any(site.conditional for site in sites.sites)
        inferred = [
            CallInferred(
                key,
                number,
                number if in_order else None,
                site.tool,
                None if site.arguments is None else json_text(site.arguments),
                site.site,
                partial=not site.whole,
                conditional=site.conditional,
            )
            for number, site in enumerate(sites.sites, 1)
        ]
        for call in inferred:
            self._emit(call, at + call.number)
        _keep(self._open, _Cell(key, sites, at, inferred, ShownFailures(source, sites.sites)))

    def hear(self, key: str, answer: Answer) -> None:
        if cell := self._open.get(key):
            cell.shown.hear(answer)

    def close(self, key: str, answer: Answer, at: int) -> None:
        if not (cell := self._open.pop(key, None)):
            return
        if answer.status == Status.FAILED and not answer.output and _NEVER_RAN.match(answer.error or ""):
            if cell.inferred:
                self._emit(CallsRuledOut(key, tuple(call.number for call in cell.inferred)))
            return
        cell.closed_at = at
        latest = 0
        failures = {} if cell.sites.others else cell.shown.of_sites(answer.error, cell.recorded_at)
        for call in cell.inferred:  # what the script calls after a recorded call is listed after it
            if call.number in cell.recorded_at:
                latest = max(latest, cell.recorded_at[call.number])
            elif latest or call.number in failures:
                latest += bool(latest)
                self._emit(replace(call, failure=failures.get(call.number)), latest or cell.started_at + call.number)
        if len(cell.recorded_at) < len(cell.inferred) or any(call.conditional for call in cell.inferred):
            _keep(self._closed, cell)

    def close_all_before(self, at: int) -> None:
        """The process that ran these cells is gone."""
        self._open = {key: cell for key, cell in self._open.items() if cell.started_at >= at}
        self._closed = {key: cell for key, cell in self._closed.items() if cell.started_at >= at}

    def attribute(self, record: Record) -> None:
        owners = self._owners(record)
        cell = owners[0] if len(owners) == 1 else None
        claim = cell.sites.claim(record.tool, record.arguments, record.exact_arguments) if cell else None
        at = record.ended_at if record.started_at is None else record.started_at
        arguments = None if record.arguments is None else json_text(record.arguments)
        started = CallStarted(
            cell.key if cell else None,
            record.id,
            None,
            record.tool,
            arguments,
            partial=arguments is not None and not record.exact_arguments,
            untimed=record.started_at is None,
            candidates=None if cell else tuple(owner.key for owner in owners),
        )
        if cell:
            at = max(at, cell.started_at + (claim.number if claim else 1))
        if cell and claim:
            started = _with_site(started, cell.inferred[claim.number - 1], claim)
            cell.recorded_at[claim.number] = at
            if claim.first:
                self._emit(CallsRuledOut(cell.key, (claim.number,)))
        self._emit(started, at)
        ended = _ending(record, cell, claim)
        if record.tool == "apply_patch" and started.arguments is not arguments:
            ended = replace(ended, changes=arguments)  # only the record has line numbers, and a deleted file's text
        self._emit(ended, max(at, record.ended_at))

    def _owners(self, record: Record) -> list[_Cell]:
        """The cells that may have made a call: of those open when it began, the ones whose scripts fit it best."""
        began = record.ended_at if record.started_at is None else record.started_at
        remembered = [*self._closed.values(), *self._open.values()]
        then = [cell for cell in remembered if cell.started_at - _LAG <= began <= (cell.closed_at or began)]
        if owners := _best(then, record, Fit.UNSPELT):
            return owners
        # Its time is unknown or misleading, so only its arguments can speak for a cell.
        return _best([*self._open.values()], record, Fit.EXACT) or _best(remembered, record, Fit.EXACT)


def _keep(cells: dict[str, _Cell], cell: _Cell) -> None:
    cells[cell.key] = cell
    if len(cells) > _REMEMBERED_CELLS:
        del cells[next(iter(cells))]


def _best(cells: list[_Cell], record: Record, at_least: Fit) -> list[_Cell]:
    fits = [cell.sites.fit(record.tool, record.arguments, record.exact_arguments) for cell in cells]
    # A script that may make the call is as likely as another that may, however it would go about it.
    needed = Fit.EXACT if Fit.EXACT in fits else at_least
    return [cell for cell, fit in zip(cells, fits, strict=True) if fit >= needed]


def _with_site(started: CallStarted, inferred: CallInferred, claim: Claim) -> CallStarted:
    started = replace(started, tool=inferred.tool, sequence=inferred.sequence)
    if not claim.sure:
        return started
    started = replace(started, site=inferred.site)
    # A command's record says exactly what ran. The other records hold less than the script does.
    if claim.site.whole and inferred.tool != "exec_command" and (started.partial or started.arguments is None):
        return replace(started, arguments=inferred.arguments, partial=False)
    return started


def _ending(record: Record, cell: _Cell | None, claim: Claim | None) -> CallEnded:
    ended = CallEnded(record.id, record.outcome, record.result_text, record.error, record.partial, record.reshaped)
    if record.tool != "exec_command" or record.result is None:
        return ended
    # The record is of the process, which can outlast the call and the cell.
    if cell and cell.closed_at and record.ended_at > cell.closed_at:
        killed_in_silence = record.result == {"output": "", "exit_code": -1}
        return CallEnded(record.id, Outcome.UNKNOWN, None if killed_in_silence else ended.result, partial=True)
    options = claim.site.arguments if claim and isinstance(claim.site.arguments, dict) else {}
    yield_ms = options.get("yield_time_ms")
    budget = options.get("max_output_tokens")
    yield_ms = min(yield_ms, _LONGEST_YIELD_MS) if isinstance(yield_ms, int) else _DEFAULT_YIELD_MS
    outlasted = record.started_at is not None and record.ended_at - record.started_at > max(yield_ms, 250) * 1000
    cut = (
        isinstance(budget, int)
        and len(record.result.get("output", "").encode(errors="replace")) > budget * BYTES_PER_TOKEN
    )
    return replace(ended, partial=True) if outlasted or cut else ended
