"""What it costs to refuse a flood: CPU time and peak memory of `inspector run` with its worker.

The cost of an empty script, which is the start of the program, is taken off the time but not off the memory.
Linux only.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from tests.agents.rig import INSPECTOR

MAX_SECONDS = 3
MAX_MEGABYTES = 500
FLOODS = {
    "Short texts": 'for (;;) text("x");',
    "Long texts": 'const big = "x".repeat(1e6); for (;;) text(big);',
    "Emoji": 'const big = "😀".repeat(1e5); for (;;) text(big);',
    "Texts with one emoji": 'const big = "x".repeat(1e6) + "😀"; for (;;) text(big);',
    "Calls": "for (;;) tools.write_stdin({ session_id: 0 });",
    "Notifications": 'for (;;) notify("x");',
    "Store writes": 'for (let n = 0; ; n++) store("k", n);',
    "Large store writes": 'const big = "x".repeat(1e6); for (;;) store("k", big);',
}
ONE_LARGE_TEXT = 'text("x".repeat(1e8) + "😀");'


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the peaks of all processes, added up
    database_megabytes: float
    output: str


def family(pid):
    children = [
        int(child) for tasks in Path(f"/proc/{pid}/task").glob("*/children") for child in tasks.read_text().split()
    ]
    return [pid, *(descendant for child in children for descendant in family(child))]


def peak_megabytes(pid):
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else 0


def run(source):
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        (home / "flood.js").write_text(source, "utf-8")
        environment = os.environ | {"INSPECTOR_HOME": folder, "CODEX_HOME": folder}
        before = os.times()
        peaks = {}
        with (home / "output").open("wb") as output:
            process = subprocess.Popen(
                [*INSPECTOR, "run", "flood.js"],
                cwd=home,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
            while process.poll() is None:
                try:
                    peaks |= {pid: max(peaks.get(pid, 0), peak_megabytes(pid)) for pid in family(process.pid)}
                except OSError:  # a process has just ended
                    continue
                time.sleep(0.02)
        after = os.times()
        seconds = after.children_user + after.children_system - before.children_user - before.children_system
        database = sum(file.stat().st_size for file in home.iterdir() if file.name not in ("output", "flood.js"))
        return Cost(seconds, sum(peaks.values()), database / 1e6, (home / "output").read_text("utf-8"))


def main():
    start = min(run("text(1)").seconds for _ in range(2))
    print(f"An empty script takes {start:.1f} s of CPU.")
    missed = False
    for name, source in FLOODS.items():
        cost = run(source)
        assert "passed the limit" in cost.output, cost.output[-500:]
        seconds = cost.seconds - start
        met = seconds <= MAX_SECONDS and cost.megabytes <= MAX_MEGABYTES
        missed |= not met
        figures = f"{seconds:4.1f} s {cost.megabytes:5.0f} MB, database {cost.database_megabytes:.1f} MB"
        print(f"{name:22} {figures}{'' if met else '  MISSED'}", flush=True)
    cost = run(ONE_LARGE_TEXT)
    assert "😀" in cost.output, cost.output[-500:]
    print(
        f"100 million characters with one emoji complete in {cost.seconds - start:.1f} s and {cost.megabytes:.0f} MB."
    )
    return missed


if __name__ == "__main__":
    sys.exit(main())
