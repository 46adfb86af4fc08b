"""How many cells of real rollouts replay. Run it with `-s` to see the counts."""

from collections import Counter

import pytest

from inspector.workbench.control.replays import Rebuild
from tests.support import import_here


def counts(cell):
    was_cut = any(answer.truncated for answer in cell.answers)
    return cell.entry.status == "completed" and not was_cut and "ALL_TOOLS" not in cell.source


@pytest.mark.slow
async def test_95_percent_of_completed_cells_replay_the_same(real, bench):
    total = Counter()
    for path in sorted(real.glob("*.jsonl.zst")):
        (session,) = import_here(bench.database, path).sessions
        await bench.send(Rebuild(session))
        cells = [cell.entry for cell in bench.reader.recording(session).cells if counts(cell)]
        found = Counter(cell.replay_basis if cell.verdict == "same" else cell.verdict for cell in cells)
        print(f"{path.name}: {len(cells)} cells,", ", ".join(f"{count} {name}" for name, count in found.items()))
        total += found
        assert not any(cell.verdict == "different" and cell.replay_basis == "recovered" for cell in cells)
    assert total["recorded"] + total["recovered"] >= 0.95 * total.total() > 0
