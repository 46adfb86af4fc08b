"""How many scripts a core runs in a rebuild, with shared and with fresh isolates, and what extending one costs.

The sessions are real ones, which are kept beside the repository. Times are the CPU time of all processes.
"""

import asyncio
import os
import tempfile
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

from inspector.database.connection import Database
from inspector.database.reader import Reader
from inspector.debugger import playback
from inspector.debugger.rebuild import rebuild_cells
from inspector.runtime.evaluation import Evaluation
from inspector.runtime.pool import WorkerPool
from tests.support import import_here

REAL = Path(__file__).resolve().parents[3] / "shared" / "real"


def cpu_seconds():
    return sum(os.times()[:4])


async def rebuild(recordings, effects, shares):
    """The rebuilt cells, the number of runs, and the seconds that they took."""
    runs = 0

    def evaluation(*arguments, may_share, **options):
        nonlocal runs
        runs += 1
        return Evaluation(*arguments, may_share=may_share and shares, **options)

    began = cpu_seconds()
    pool = WorkerPool()
    with patch.object(playback, "Evaluation", evaluation):
        cells = [cell for recording in recordings async for cell in rebuild_cells(pool, recording, effects)]
    await pool.close()  # a child's time counts once it has ended
    return cells, runs, cpu_seconds() - began


async def measure(recordings):
    cells, runs, seconds = await rebuild(recordings, {}, shares=True)
    print(f"{len(cells)} cells take {runs:,} runs, at {runs / seconds:.0f} a second (target 500)")
    afresh, fresh_runs, fresh_seconds = await rebuild(recordings, {}, shares=False)
    print(f"In fresh isolates: {fresh_runs / fresh_seconds:.0f} a second, {fresh_seconds / seconds:.1f} times as long")
    assert cells == afresh, "Sharing an isolate has changed a result."

    effects = {cell.cell: cell.store_effect for cell in cells[:-1]}
    extended, _, more = await rebuild(recordings, effects, shares=True)
    assert extended == cells[-1:]
    print(f"Extending by one cell: {more / seconds:.0%} of the time, most of it the worker's start")


def main():
    if not REAL.is_dir():
        print(f"Replay is not measured: the real sessions are not in {REAL}.")
        return
    with tempfile.TemporaryDirectory() as folder, closing(Database(Path(folder))) as database:
        reader = Reader(database)
        recordings = [reader.recording(session) for session in import_here(database, REAL).sessions]
        asyncio.run(measure(recordings))


if __name__ == "__main__":
    main()
