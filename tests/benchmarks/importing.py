"""Importing and searching, beside agentsview. `--large` takes ten times the size, and several minutes.

The sessions are copies of real ones, which are kept beside the repository with the script that compares the two.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import timeit
from contextlib import closing
from functools import partial
from pathlib import Path

from inspector.database.connection import Database
from inspector.database.reader import Reader
from inspector.ui.sessions.search import LIMIT, SCREENFUL
from tests.rollouts import Rollout

ROOT = Path(__file__).resolve().parents[2]
COMPARISON = ROOT.parent / "shared" / "bench" / "import_ratio.py"
PEER = "agentsview==0.46.1"
INSPECTOR = str(Path(sys.executable).with_name("inspector"))
# The parent is small, because a child's peak memory starts from that of the process that forked it.
TIMED = """import os, sys, time
began = time.perf_counter()
_, status, usage = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
print(time.perf_counter() - began, usage.ru_maxrss / 1024)
sys.exit(bool(status))"""


def output_of(*command, **options):
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE, **options).stdout


def installed_peer():
    folder = ROOT / "build" / "benchmarks" / PEER.replace("==", "-")
    if not (folder / "bin" / "agentsview").exists():
        output_of(sys.executable, "-m", "venv", folder)
        output_of(folder / "bin" / "pip", "install", "--quiet", "--disable-pip-version-check", PEER)
    return folder / "bin" / "agentsview"


def timed_import(home, path):
    """Seconds and peak megabytes."""
    environment = os.environ | {"INSPECTOR_HOME": str(home)}
    said = output_of(sys.executable, "-c", TIMED, INSPECTOR, "import", path, env=environment)
    return tuple(map(float, said.splitlines()[-1].split()))


def beside_the_peer(size):
    rounds = ["--rounds", "1" if size else "3"]
    found = json.loads(output_of(sys.executable, COMPARISON, INSPECTOR, installed_peer(), "--json", *rounds, *size))
    ours, peer = found["ours"], found["peer"]
    print(f"{found['corpus_mb']:.0f} MB, {found['sessions']} sessions, {found['cells']:,} cells, beside {PEER}:")
    for name, figure, target in (("import", "import_s", 1.5), ("inspector search", "search_s", 1)):
        ratio = peer[figure] / ours[figure]
        print(f"  {name}: {ratio:.2f} times as fast, {ours[figure]:.2f} s against {peer[figure]:.2f} (target {target})")
    print(f"  peak memory: {ours['memory_mb']:.0f} MB against {peer['memory_mb']:.0f} (target 300)")
    print(f"  database: {ours['database_mb']:.0f} MB against {peer['database_mb']:.0f}")


def median_search_ms(reader, queries, limit):
    return statistics.median(timeit.timeit(partial(reader.search, one, limit), number=1) for one in queries) * 1000


def alone(folder, size):
    needles = json.loads(output_of(sys.executable, COMPARISON, "--corpus", folder / "corpus", *size))["needles"]
    _, *again = [timed_import(folder / "home", folder / "corpus")[0] for _ in range(4)]
    print(f"  importing again: {statistics.median(again):.2f} s (target 1)")
    with closing(Database(folder / "home")) as database:
        for name, queries in (("a rare word", needles), ("a common word", ["error"] * 3), ("오류", ["오류"] * 3)):
            first, whole = (median_search_ms(Reader(database), queries, limit) for limit in (SCREENFUL, LIMIT))
            print(f"  the window's search for {name}: {first:.0f} ms to a screenful (target 100), {whole:.0f} in all")
        assert all(Reader(database).search(needle, 1) for needle in needles)


def long_lines(folder):
    print("Peak memory with one line of 100 MB:")
    ascii_text = "a line of output\n" * 5_555_555
    texts = {
        "ASCII output": lambda: ascii_text,
        "Korean output": lambda: "한 줄의 출력입니다\n" * 3_571_428,
        "ASCII output with one emoji": lambda: ascii_text + "🙂",
    }
    for name, text in texts.items():
        rollout = Rollout(folder / name)
        rollout.shell("cat log", text())
        seconds, megabytes = timed_import(folder / name / "home", rollout.write())
        print(f"  {name}: {megabytes:.0f} MB, in {seconds:.1f} s")


def main():
    size = ["--large"] * ("--large" in sys.argv)
    with tempfile.TemporaryDirectory() as folder:
        if COMPARISON.exists():
            beside_the_peer(size)
            alone(Path(folder), size)
        else:
            print(f"Import and search are not measured: the real sessions are not in {COMPARISON.parents[1]}.")
        long_lines(Path(folder))


if __name__ == "__main__":
    main()
