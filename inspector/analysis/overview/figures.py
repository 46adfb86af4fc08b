"""What the overview needs of one session. It is kept in the database, so raise `RULES_VERSION` with any change."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import msgspec

from inspector.analysis.costs import LEAST_POLLS, Cost, Costs, TokenUse, add_costs
from inspector.analysis.digest import Digest
from inspector.analysis.findings.finding import Finding, Severity
from inspector.analysis.findings.topics import PATCH_FAILED, cost_of
from inspector.analysis.time_split import TimeSplit
from inspector.timeline.recording import Recording, Tokens
from inspector.timeline.records import Kind
from inspector.timeline.text import well_formed

SLOT = 15 * 60 * 1_000_000
"""Tokens are kept by the quarter of an hour, which lies within one day in every time zone."""

_PROBLEM_KINDS = frozenset(
    {"missing-command", "output-truncated", "exit-code-dropped", "repeated-failure", "process-lost", PATCH_FAILED}
    | {"hidden-failure", "unawaited-call", "turn-failed"}
)
_WASTEFUL = frozenset({"missing-command", "output-truncated", "repeated-failure", "process-lost", PATCH_FAILED})


class Occurrence(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """One problem in one session."""

    kind: str
    subject: str | None  # the missing program, or the command that kept failing
    count: int
    cost: Cost | None  # None if it is not on record, or if the responses would have been needed anyway
    cell: int | None  # of its clearest example
    entry: int  # the event to look at there


class Figures(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A reviewed session in numbers. Times are in microseconds."""

    turns: int
    duration: int | None  # from the start of its first turn to the end of its last
    time: TimeSplit | None
    tokens: Tokens | None
    slots: list[tuple[int | None, Cost]]  # by the number of the `SLOT`; None where the source has no times
    uses: dict[TokenUse, int]  # input and output tokens
    failed_commands: int  # those that look failed included
    errors: int
    warnings: int
    problems: list[Occurrence]

    @property
    def total_tokens(self) -> int | None:
        return self.tokens.input_tokens + self.tokens.output_tokens if self.tokens else None

    @property
    def polling_tokens(self) -> int | None:
        return self.uses.get(TokenUse.POLLING, 0) if self.tokens else None

    @property
    def polling_share(self) -> float | None:
        """Of its tokens, from 0 to 1."""
        total = self.total_tokens
        return self.uses.get(TokenUse.POLLING, 0) / total if total else None


encode_figures = msgspec.json.Encoder().encode
decode_figures = msgspec.json.Decoder(Figures).decode


def figures_of(recording: Recording, digest: Digest, costs: Costs, findings: Sequence[Finding]) -> Figures:
    slots: defaultdict[int | None, list[Cost]] = defaultdict(list)
    uses: defaultdict[TokenUse, int] = defaultdict(int)
    for response in costs.responses:
        slots[None if response.at is None else response.at // SLOT].append(response.cost)
        uses[response.use] += response.cost.total
    return Figures(
        turns=len(digest.turns),
        duration=digest.time.total if digest.time else _span_of_cells(recording),
        time=digest.time,
        tokens=recording.tokens,
        slots=[(slot, add_costs(parts)) for slot, parts in slots.items()],
        uses=dict(uses),
        failed_commands=sum(command.has_failed for command in digest.commands),
        errors=sum(finding.severity == Severity.ERROR for finding in findings),
        warnings=sum(finding.severity == Severity.WARNING for finding in findings),
        problems=[*_polling(costs, findings), *_occurrences(digest, costs, findings)],
    )


def _span_of_cells(recording: Recording) -> int | None:
    cells = [cell.entry for cell in recording.cells if not cell.entry.undated]
    if not cells:
        return None
    return max(cell.ended_at or cell.at for cell in cells) - cells[0].at


def _polling(costs: Costs, findings: Sequence[Finding]) -> Iterator[Occurrence]:
    """All of the session's polls count, also those that were not in a row."""
    runs = [finding for finding in findings if finding.kind == "polling"]
    longest = max(runs, key=lambda run: run.times, default=None)
    polls = costs.polls
    cost = add_costs(poll.cost for poll in polls) if polls else None
    if longest:
        times = len(polls) or sum(run.times for run in runs)
        yield Occurrence("polling", None, times, cost, longest.cell, longest.entry)
    elif len(polls) >= LEAST_POLLS:
        first = polls[0].made[0]
        yield Occurrence("polling", None, len(polls), cost, first.id if first.kind == Kind.CELL else None, first.id)


def _occurrences(digest: Digest, costs: Costs, findings: Sequence[Finding]) -> Iterator[Occurrence]:
    groups: defaultdict[tuple[str, str | None], list[Finding]] = defaultdict(list)
    for finding in findings:
        kind = finding.cause or finding.kind
        if kind in _PROBLEM_KINDS:
            groups[kind, finding.subject and well_formed(finding.subject)].append(finding)
    failed = {call for command in digest.commands if command.has_failed for call in command.calls}
    for (kind, subject), group in groups.items():
        clearest = max(group, key=lambda finding: (finding.lost_tokens, finding.times, finding.call in failed))
        cost = cost_of(group, costs) if kind in _WASTEFUL else None
        yield Occurrence(kind, subject, sum(finding.times for finding in group), cost, clearest.cell, clearest.entry)
