"""kill -9 of a worker at seeded moments, with the real database and a real server."""

import asyncio
import os
import random
import signal
import sqlite3
from contextlib import closing

import pytest

from inspector.runtime.pool import Worker, WorkerDied
from inspector.workbench.control import NewSession
from tests.runtime.harness import exists
from tests.support import Bench, configure_fixture_server, until

ENDLESS = 'for (let n = 0; ; n++) { text(n); store("n", n); await tools.mcp__fx__echo({ n }); }'


@pytest.fixture
def workers(monkeypatch):
    """Every worker that is started, as soon as its process exists."""
    started, spawn = [], Worker.spawn

    async def noted(time_zone):
        started.append(await spawn(time_zone))
        return started[-1]

    monkeypatch.setattr(Worker, "spawn", noted)
    return started


@pytest.mark.slow
async def test_a_killed_worker_loses_nothing_but_the_rest_of_its_cell(database, home, workers):
    real_calls, chance, bench = configure_fixture_server(home), random.Random(9), Bench(database)
    try:
        session, made = await bench.send(NewSession("Test")), 0
        for turn in range(8):
            known, running = len(workers), bench.start(session, ENDLESS)
            if in_its_calls := turn % 2:
                await until(lambda made=made: len(real_calls()) > made)
            else:  # while it starts, or soon after
                await until(lambda known=known, made=made: len(workers) > known or len(real_calls()) > made)
            await asyncio.sleep(chance.uniform(0, 0.1))
            while not running.done():  # a spare that dies is replaced unnoticed
                for worker in workers:
                    if worker.alive:
                        os.kill(worker.pid, signal.SIGKILL)
                await asyncio.wait([running], timeout=1)
            if isinstance(running.exception(), WorkerDied) and not in_its_calls:
                assert "signal 9" in str(running.exception())
                continue
            cell = bench.cells(session)[-1]
            assert (running.result(), "signal 9" in cell["error"]) == ("failed", True)
            numbers = [call["arguments"]["n"] for call in cell["calls"]]
            assert numbers == list(range(len(numbers)))
            assert [item["text"] for item in cell["output"]][: len(numbers)] == list(map(str, numbers))
            assert {call["outcome"] for call in cell["calls"][:-1]} <= {"resolved"}
            await bench.run("await tools.mcp__fx__add({ a: 1, b: 1 });", session=session)  # the server has caught up
            assert len(numbers) >= len(real_calls()) - made - 1 >= in_its_calls
            made = len(real_calls())
        await bench.run("text(1)", session=session)
        assert bench.cells(session)[-1]["output"] == [{"text": "1"}]
    finally:
        await bench.close()
    assert not [worker.pid for worker in workers if exists(worker.pid)]
    with closing(sqlite3.connect(database.path)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
