"""Whatever goes wrong on the inspector's side, the agent's scripts run."""

import asyncio
import contextlib
import os
import random
import signal
import sqlite3

import pytest

from inspector.config.sockets import socket_folder
from inspector.database import connection
from inspector.workbench.control.debugging import PauseAtNextCell, ReadHeld
from inspector.workbench.remote import wire
from tests.agents.host_client import told
from tests.agents.mcp_client import Agent
from tests.agents.rig import INSPECTOR, NEWEST, codex
from tests.support import shown, until


@contextlib.contextmanager
def locked(database):
    with contextlib.closing(sqlite3.connect(database.path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


@pytest.mark.parametrize("from_the_start", [True, False])
@pytest.mark.slow
async def test_a_locked_database_stops_only_the_recording(from_the_start, host, window, database, monkeypatch):
    monkeypatch.setattr(connection, "BUSY_SECONDS", 1.0)
    host.workbench.owner.database.disconnect()
    thread = await host.thread()
    if not from_the_start:
        await thread.execute("1")
        await host.workbench.owner.writer.flush()
    with locked(database):
        assert told(await thread.execute('store("k", 1); text("ran")')) == ("completed", ["ran"])
        assert "Recording stopped" in await until(lambda: window.state().problem)
        assert told(await thread.execute('text(load("k"))')) == ("completed", ["1"])
    assert ["Another program is holding it" in warning for warning in host.warnings] == [True]
    await until(lambda: "Recording has resumed." in host.warnings)
    await host.workbench.owner.writer.flush()
    assert [cell["output"] for cell in shown(database, "last")["cells"][-2:]] == [[{"text": "ran"}], [{"text": "1"}]]


async def test_a_short_lock_loses_nothing(host, bench):
    thread = await host.thread()
    with locked(bench.database):
        assert told(await thread.execute('text("ran")')) == ("completed", ["ran"])
    await host.workbench.owner.writer.flush()
    assert bench.cells("last")[0]["output"] == [{"text": "ran"}]
    assert host.warnings == []


@pytest.mark.slow
async def test_an_mcp_client_is_served_while_the_database_is_locked(bench, tmp_path):
    async with Agent(tmp_path) as agent:
        with locked(bench.database):
            assert (await agent.exec("text(6 * 7)")).output == [{"text": "42"}]
    assert bench.cells("last")[0]["output"] == [{"text": "42"}]


@pytest.mark.slow
async def test_codex_goes_on_when_the_disk_fills_up(rig, home):
    small = 'mount -t tmpfs -o size=2m none "$INSPECTOR_HOME" && exec "$@"'
    command = (*INSPECTOR, "codex", "--headless", "--codex", codex(NEWEST), "--", "exec", "Task one")
    process = await rig.start("unshare", "--mount", "sh", "-c", small, "sh", *command)
    turn = await rig.model.turn("Task one")
    fill = 'store("k", Array.from({length: 400000}, Math.random)); text("stored")'
    assert (await turn.exec(fill)).output == [{"text": "stored"}]
    while b"Recording stopped" not in (line := await process.stderr.readline()):
        assert line
    assert b"disk" in line
    seen = await turn.exec('text(load("k").length); text((await tools.exec_command({cmd: "echo hi"})).output)')
    assert seen.output == [{"text": "400000"}, {"text": "hi\n"}]
    turn.say("The answer.")
    out, err = await process.communicate()
    assert (process.returncode, out, b"Traceback" in err) == (0, b"The answer.\n", False)


async def test_a_wrong_configuration_is_reported_once(host, home):
    (home / "config.toml").write_text("not toml")
    thread = await host.thread()
    for _ in range(2):
        assert told(await thread.execute("text(1)")) == ("completed", ["1"])
    assert ["config.toml" in warning for warning in host.warnings] == [True]


async def test_a_stalled_window_holds_nothing_up_and_its_end_releases_its_breakpoints(host, home):
    _, stalled = await asyncio.open_unix_connection(*socket_folder(home).glob(f"*{wire.SUFFIX}"), limit=1)

    def order(command):
        wire.write(stalled, "command", 0, wire.name_of(command), command)

    wire.write(stalled, "attach")
    order(PauseAtNextCell(True))
    await until(lambda: host.workbench.state().windows)
    thread = await host.thread()
    paused = asyncio.create_task(thread.execute(f'text("went on") //{"x" * 3_000_000}'))
    (held,) = await until(lambda: host.workbench.state().held)
    order(ReadHeld(held.session, held.id))  # more than the socket takes
    other = await host.thread()
    for number in range(5):
        assert told(await other.execute(f"text({number})")) == ("completed", [str(number)])
    assert not paused.done()
    stalled.transport.abort()
    assert told(await paused) == ("completed", ["went on"])


@pytest.mark.parametrize(("seed", "victim"), list(enumerate(["app-server", "exec", "app-server"])))
@pytest.mark.slow
async def test_killing_codex_leaves_a_sound_database_and_no_process(seed, victim, rig, bench, home):
    process = await rig.inspect(NEWEST, "exec", "Task one")
    turn = await rig.model.turn("Task one")
    answered = []

    async def keep_working():
        while True:
            source = f'store("n", {len(answered)}); text((await tools.exec_command({{cmd: "echo hi"}})).output)'
            await turn.exec(source)
            answered.append(source)

    working = asyncio.create_task(keep_working())
    await until(lambda: answered)
    await asyncio.sleep(random.Random(seed).random())
    (pid,) = (pid for pid, words in rig.survivors().items() if words[:2] == [codex(NEWEST), victim])
    os.kill(pid, signal.SIGKILL)
    _, err = await process.communicate()
    working.cancel()
    await asyncio.gather(working, return_exceptions=True)

    assert process.returncode != 0
    assert b"Traceback" not in err
    await until(lambda: not rig.survivors())
    assert list(socket_folder(home).iterdir()) == []
    with bench.database.reading() as reading:
        assert reading.exec_driver_sql("PRAGMA integrity_check").all() == [("ok",)]
    cells = bench.cells("last")
    assert [(cell["source"], cell["status"]) for cell in cells[: len(answered)]] == [
        (one, "completed") for one in answered
    ]
    assert "running" not in {cell["status"] for cell in cells}
