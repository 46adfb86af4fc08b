"""kill -9 of an MCP server, or of its owner, at seeded moments."""

import asyncio
import json
import os
import random
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from inspector.workbench.control import NewSession
from inspector.workbench.control.tools import RestartServer
from tests.support import until
from tests.tools.harness import HERE, is_running

# Each start writes the ids of the server and of a child of its own.
START = 'sleep 600 & echo $$ $! > "$0"; exec "$@"'
CALLS = """
let answered = 0, last;
while (!(last = await tools.mcp__odd__about({ answered })).isError) answered++;
text([answered, last.content[0].text]);
"""


def configure(home, *arguments):
    args = ["-c", START, str(home / "ids"), sys.executable, str(HERE / "unruly_server.py"), *arguments]
    text = f'approval_policy = "never"\n[mcp_servers.odd]\ncommand = "sh"\nargs = {json.dumps(args)}'
    (home / "config.toml").write_text(text)


async def started(home):
    ids = await until(lambda: (home / "ids").exists() and (home / "ids").read_text().split())
    (home / "ids").unlink()
    return list(map(int, ids))


@pytest.mark.slow
async def test_a_killed_server_fails_its_calls_and_nothing_else(bench, home):
    configure(home)
    chance, session, in_calls = random.Random(9), await bench.send(NewSession("Test")), 0
    for turn in range(8):
        running = bench.start(session, CALLS)
        server, child = await started(home)
        if turn % 2:  # the others meet its start
            await until(lambda turn=turn: len(cells := bench.cells(session)) > turn and cells[-1]["calls"])
        await asyncio.sleep(chance.uniform(0, 0.06))
        os.kill(server, signal.SIGKILL)
        await running
        await until(lambda server=server, child=child: not is_running(server) and not is_running(child))
        (state,) = await until(lambda: [one for one in bench.state().servers if one.state == "failed"])
        assert "signal 9" in state.cause
        cell = bench.cells(session)[-1]
        if cell["calls"]:
            in_calls += 1
            answered, cause = json.loads(cell["output"][0]["text"])
            assert "signal 9" in cause
            results = [call["result"]["structuredContent"] for call in cell["calls"][:-1]]
            assert [result["arguments"]["answered"] for result in results] == list(range(answered))
        else:
            assert "mcp__odd__about is not a function" in cell["error"]
        await bench.send(RestartServer(session, "odd"))
    assert in_calls >= 4
    with closing(sqlite3.connect(bench.database.path)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


@pytest.mark.slow
async def test_a_stuck_server_ends_with_its_killed_owner(home):
    configure(home, "hang")
    with subprocess.Popen([sys.executable, "-m", "inspector", "tools"]) as owner:
        try:
            ids = await started(home)
            await asyncio.sleep(0.2)
        finally:
            owner.kill()
    await until(lambda: not any(map(is_running, ids)))
