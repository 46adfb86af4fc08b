"""A session in figures. What the recording cannot tell is left out and counted, never estimated in silence."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from inspector.timeline.records import Entry, Kind
from inspector.timeline.values import Evidence, Outcome, Status, Verdict

SUMMARY_KINDS = (Kind.CELL, Kind.CALL, Kind.ANSWER, Kind.USAGE, Kind.OTHER)


@dataclass(slots=True)
class ToolUse:
    calls: int = 0
    inferred: int = 0
    failed: int = 0
    returned: int = 0  # bytes, of the results on record


@dataclass(slots=True)
class Summary:
    cells: Counter[str] = field(default_factory=Counter)  # by status
    tools: defaultdict[str, ToolUse] = field(default_factory=lambda: defaultdict(ToolUse))
    script_calls: int = 0
    direct_calls: int = 0
    turns: int = 0  # the model's `exec` and `wait` calls
    waits: int = 0
    tokens: Counter[str] = field(default_factory=Counter)  # input, cached and output
    responses: int = 0
    kept_out: int = 0  # bytes that tools returned beyond what the model received, where that is known
    unmeasured_cells: int = 0  # those with a result that is not on record
    replayable: int = 0
    unproven: int = 0  # of those, the ones that no replay has tried: a result on record may yet prove too little
    lacking: Counter[str] = field(default_factory=Counter)  # calls without a whole result, by tool
    other_records: Counter[str] = field(default_factory=Counter)

    @property
    def round_trips_saved(self) -> int:
        """Against a model that makes each call itself, one a turn. Waits can make it negative."""
        return self.script_calls - self.turns


def can_replay(verdict: str | None, unanswered_calls: int | None) -> bool:
    """As a replay has found, or else as far as the records of its own calls tell."""
    return verdict != Verdict.INCOMPLETE if verdict else not unanswered_calls


def summarise(entries: Iterable[Entry]) -> Summary:
    summary = Summary()
    for entry in entries:
        if entry.kind == Kind.CELL:
            _add_cell(summary, entry)
        elif entry.kind == Kind.CALL:
            _add_call(summary, entry)
        elif entry.kind == Kind.ANSWER:
            summary.turns += entry.name == "wait"
            summary.waits += entry.name == "wait"
        elif entry.kind == Kind.USAGE:
            summary.responses += 1
            summary.tokens.update(input=entry.input_tokens, cached=entry.cached_tokens, output=entry.output_tokens)
        elif entry.kind == Kind.OTHER:
            summary.other_records[entry.name] += 1
    return summary


def _add_cell(summary: Summary, cell: Entry) -> None:
    summary.cells[cell.status or Status.UNFINISHED] += 1
    summary.turns += 1
    if can_replay(cell.verdict, cell.unanswered_calls):
        summary.replayable += 1
        summary.unproven += cell.verdict is None
    if cell.unanswered_calls:
        summary.unmeasured_cells += 1
    else:
        summary.kept_out += max((cell.returned_bytes or 0) - (cell.received_bytes or 0), 0)


def _add_call(summary: Summary, call: Entry) -> None:
    use = summary.tools[call.name]
    use.calls += 1
    use.inferred += call.evidence == Evidence.INFERRED
    use.failed += call.failure is not None
    use.returned += call.result.size if call.result else 0
    if call.direct:
        summary.direct_calls += 1
    elif call.cell:
        summary.script_calls += 1
        whole = (call.result or call.error) and not call.result_is_partial
        if not whole and call.status not in (Outcome.CANCELLED, Outcome.PENDING):
            summary.lacking[call.name] += 1
