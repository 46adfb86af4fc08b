"""Runs of cells that only poll one process. The timeline folds each into a row."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from inspector.timeline.records import Entry, Kind
from inspector.timeline.text import count

_SUMMED = ("tokens", "waits", "returned", "received", "truncations", "failed_calls", "unanswered")


def poll_runs(processes: Sequence[str | None], remarks: Container[int] = ()) -> Iterator[range]:
    """Given the process that each top-level row polls, if any: the stretches of two or more for the same one.

    `remarks` are the places of rows that may lie inside a stretch, such as the model's words on its progress.
    """
    places = (place for place in range(len(processes)) if place not in remarks)
    for process, rows in groupby(places, processes.__getitem__):
        first, *later = rows
        if process not in (None, "?") and later:  # polls of unknown processes may be of different ones
            yield range(first, later[-1] + 1)


def folded(rows: Sequence[Entry]) -> Entry:
    """One entry that stands for a run: it ends as its last cell did, and costs what they all cost."""
    cells = [row for row in rows if row.kind == Kind.CELL]
    first, last = cells[0], cells[-1]
    totals = {name: sum(cell.details[name] for cell in cells if name in cell.details) for name in _SUMMED}
    details = {name: total for name, total in totals.items() if total} | {"partial": [], "polls": len(cells)}
    failures = next(({"failure": cell.details["failure"]} for cell in cells if "failure" in cell.details), {})
    label = f"{count(len(cells), 'poll')} of process {first.details['poll']}"
    label += f", with {count(len(rows) - len(cells), 'message')}" * (len(rows) > len(cells))
    return replace(last, id=-first.id, at=first.at, label=label, child_count=len(rows), details=details | failures)
