"""How long the overview's data take on 3,000 reviewed sessions, beside the plain list of those sessions."""

import tempfile
import time
from contextlib import closing
from pathlib import Path

from inspector.analysis.overview.rows import RowFilter
from inspector.analysis.overview.totals import overview_of
from inspector.database.connection import Database
from inspector.database.reader import Reader
from inspector.workbench.features.overview import read_rows
from tests.reviewed_sessions import fill_with_reviewed_sessions


def cpu_ms(work):
    """The median of five runs."""
    times = []
    for _ in range(5):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return sorted(times)[2] * 1000


def main():
    with tempfile.TemporaryDirectory() as home, closing(Database(Path(home))) as database:
        fill_with_reviewed_sessions(database)
        rows = read_rows(database)
        listing = cpu_ms(Reader(database).sessions)
        steps = {
            "list the sessions": Reader(database).sessions,
            "read the rows": lambda: read_rows(database),
            "add them up, with problems": lambda: overview_of(rows),
            "filter by project": lambda: overview_of(rows, RowFilter(project="parcel")),
        }
        for name, work in steps.items():
            took = cpu_ms(work)
            print(f"{name:28}{took:6.0f} ms  {took / listing:.1f} times the list")


if __name__ == "__main__":
    main()
