"""Runs of cells that only poll one process. The timeline folds each into a row."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from inspector.timeline.records import Entry, Kind, total_details
from inspector.timeline.text import count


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
    first = cells[0]
    last = cells[-1]
    label = f"{count(len(cells), 'poll')} of process {first.poll}"
    label += f", with {count(len(rows) - len(cells), 'message')}" * (len(rows) > len(cells))
    return replace(last, id=-first.id, at=first.at, label=label, child_count=len(rows), details=total_details(cells))
