"""Runs of cells that only poll one process. The timeline folds each into a row."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from inspector.timeline.records import Entry
from inspector.timeline.text import count

_SUMMED = ("tokens", "waits", "returned", "received", "truncations", "failed_calls", "unanswered")


def poll_runs(processes: Iterable[str | None]) -> Iterator[range]:
    """Given the process that each top-level row polls, if any: the stretches of two or more for the same one."""
    start = 0
    for process, rows in groupby(processes):
        length = sum(1 for _ in rows)
        if process not in (None, "?") and length > 1:  # polls of unknown processes may be of different ones
            yield range(start, start + length)
        start += length


def folded(cells: Sequence[Entry]) -> Entry:
    """One entry that stands for a run: it ends as its last cell did, and costs what they all cost."""
    first, last = cells[0], cells[-1]
    totals = {name: sum(cell.details[name] for cell in cells if name in cell.details) for name in _SUMMED}
    details = {name: total for name, total in totals.items() if total} | {"partial": [], "polls": len(cells)}
    failures = next(({"failure": cell.details["failure"]} for cell in cells if "failure" in cell.details), {})
    label = f"{count(len(cells), 'poll')} of process {first.details['poll']}"
    return replace(last, id=-first.id, at=first.at, label=label, child_count=len(cells), details=details | failures)
