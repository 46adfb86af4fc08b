"""Where bubblewrap cannot start, Codex's sandbox stands in."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.agents.rig import NEWEST, UNSHARE, codex


@pytest.mark.slow
def test_with_the_real_codex_in_a_network_namespace(sandbox):
    codex(NEWEST)
    cases = Path(__file__).with_name("codex_sandbox_cases.py")
    command = [
        *UNSHARE,
        "sh",
        "-c",
        'ip link set lo up && exec "$@"',
        "sh",
        sys.executable,
        "-m",
        "pytest",
        "-q",
        cases,
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "skipped" not in done.stdout


async def test_a_sandbox_that_confines_nothing_is_not_used(no_sandbox, session, tmp_path):
    (tmp_path / "bin" / "codex").write_text('#!/bin/sh\nwhile [ "$1" != -- ]; do shift; done; shift; exec "$@"\n')
    await session.configure('approval_policy = "never"')
    problem = (await session.tools.toolbox.catalog()).sandbox_problem
    assert "allows a write outside the workspace and a read of INSPECTOR_HOME and a connection" in problem
    await session.sh("true")
    assert len(session.questions) == 1
    assert not list(session.home.glob(".probe*"))
