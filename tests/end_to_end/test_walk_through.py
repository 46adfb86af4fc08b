"""The walk-through in docs/writing.md: its files are written and its commands run, as they stand there."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.peers import lacking, peer

PAGE = Path(__file__).parents[2] / "docs" / "writing.md"
FILE = re.compile(r"as `([\w.]+)`:\n\n```\w+\n(.*?)```", re.DOTALL)
CONSOLE = re.compile(r"```console\n(.*?)```", re.DOTALL)


@pytest.mark.slow
def test_the_walk_through(tmp_path):
    if not all(map(shutil.which, ("npx", "unshare"))) or subprocess.run(["unshare", "-rn", "true"]).returncode:
        lacking("The walk-through needs Node and a network namespace.")
    (tmp_path / "node_modules").symlink_to(peer("mcp-servers"))  # in place of npm install
    page = PAGE.read_text("utf-8")
    for name, text in FILE.findall(page):
        (tmp_path / name).write_text(text)
    steps = [step.partition("\n") for block in CONSOLE.findall(page) for step in re.split(r"(?m)^\$ ", block)[1:]]
    assert steps[-1][0] == "node client.mjs"
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for command, _, printed in steps:
        done = subprocess.run(
            ["unshare", "-rn", "sh", "-c", command],
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
            input="",
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert (done.stdout, done.stderr, done.returncode) == (printed, "", int("different" in printed)), command
