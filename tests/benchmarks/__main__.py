"""Runs the benchmarks that are named, or all of them, each in a process of its own."""

import subprocess
import sys
from pathlib import Path

folder = Path(__file__).parent
known = sorted(path.stem for path in folder.glob("[a-z]*.py") if "\ndef main(" in path.read_text("utf-8"))
if unknown := set(sys.argv[1:]) - set(known):
    sys.exit(f"No benchmark is named {', '.join(sorted(unknown))}. Choose from: {', '.join(known)}.")
statuses = []
for name in sys.argv[1:] or known:
    print(f"\n== {name}", flush=True)
    statuses.append(subprocess.call([sys.executable, "-m", f"tests.benchmarks.{name}"], cwd=folder.parents[1]))
sys.exit(any(statuses))
