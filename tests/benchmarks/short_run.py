"""`inspector run` of one line, against another version's. INSPECTOR_BASELINE names that version's program."""

import os
import statistics
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.window import seconds_of


def main():
    baseline = os.environ.get("INSPECTOR_BASELINE")
    if not baseline:
        print("Skipped: set INSPECTOR_BASELINE to the `inspector` program of version 0.1.0.")
        return
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed program has its bytecode
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "line.js").write_text("text(1)\n")

        def run(program, home):
            homes = {"INSPECTOR_HOME": f"{folder}/{home}", "CODEX_HOME": f"{folder}/codex"}
            return seconds_of([program, "run", "line.js"], cwd=folder, env=os.environ | homes)

        program = Path(sys.executable).with_name("inspector")
        rounds = [(*run(baseline, "theirs"), *run(program, "ours")) for _ in range(8)][1:]
    theirs, their_cpu, ours, our_cpu = map(statistics.median, zip(*rounds, strict=True))
    print(f"One line: {ours / theirs:.2f} of the baseline's time, {ours:.2f} s over {theirs:.2f} (target 0.6)")
    print(f"  by CPU time of all processes {our_cpu / their_cpu:.2f}, {our_cpu:.2f} s over {their_cpu:.2f}")


if __name__ == "__main__":
    main()
