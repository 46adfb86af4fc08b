"""How well "looks failed" tells failed commands from others, on real commands whose exit code is known.

The rules see only the command and its output. They were written with the first group of rollouts in view.
"""

import tempfile
from collections import Counter
from pathlib import Path

from inspector.analysis.failure_signs import looks_failed
from inspector.api import Inspector

REAL = Path(__file__).resolve().parents[3] / "shared" / "real"
GROUPS = {
    "tuned on": ("long-refactor", "mixed-direct-calls"),
    "held out": ("parallel-review", "polls", "lost-process", "syntax-errors"),
}


def judged(inspector, names):
    """Counts of (it failed, it looks so)."""
    counts = Counter()
    for session in inspector.import_(*(REAL / f"{name}.jsonl.zst" for name in names))["sessions"]:
        for command in inspector.commands(session):
            if command["exit_code"] is not None:
                counts[command["exit_code"] != 0, looks_failed(command["cmd"], command["output"])] += 1
    return counts


def report(label, counts):
    right = counts[True, True]
    flagged = right + counts[False, True]
    failed = right + counts[True, False]
    print(
        f"{label}: {counts.total()} commands;"
        f" precision {right / max(flagged, 1):.2f} ({right} of {flagged}; target 0.9),"
        f" recall {right / max(failed, 1):.2f} ({right} of {failed}; target 0.6)"
    )


def main():
    if not REAL.is_dir():
        print(f"Skipped: the real rollouts are not in {REAL}.")
        return
    total = Counter()
    with tempfile.TemporaryDirectory() as home, Inspector(home) as inspector:
        for label, names in GROUPS.items():
            counts = judged(inspector, names)
            report(label, counts)
            total += counts
    report("all", total)


if __name__ == "__main__":
    main()
