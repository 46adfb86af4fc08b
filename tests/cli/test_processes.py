"""Owners that are interrupted, crash, or share the database."""

import os
import signal
from pathlib import Path

import pytest

from inspector.timeline.records import Kind
from tests.bundles import story
from tests.cli.faults import assert_sound, processes_using
from tests.support import configure_fixture_server, shown, until

STUCK = 'store("k", 1); tools.mcp__fx__sleep({ms: 60000}); text("began"); for (;;);'


@pytest.mark.skipif(not Path("/proc/self").exists(), reason="needs /proc")
@pytest.mark.parametrize(
    ("how", "exit_status", "status", "outcome"),
    [(signal.SIGINT, 130, "terminated", "cancelled"), (signal.SIGKILL, -9, "unfinished", "unknown")],
)
@pytest.mark.slow
async def test_an_owner_that_is_ended_mid_cell(inspector, database, reader, home, how, exit_status, status, outcome):
    configure_fixture_server(home)
    # A test run in the background inherits an ignored SIGINT.
    process = inspector.start(
        "run", inspector.script(STUCK), preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    (session,) = await until(reader.sessions)
    await until(lambda: reader.entries(session.id, [Kind.OUTPUT]))
    (cell,) = shown(database, session.id)["cells"]
    assert (cell["status"], cell["calls"][0]["outcome"], reader.session(session.id).running) == (
        "running",
        "pending",
        True,
    )
    assert len(processes_using(inspector.folder)) >= 3
    before = reader.fingerprint()

    os.kill(process.pid, how)
    _, errors = process.communicate(timeout=60)
    assert (process.returncode, errors.strip()) == (exit_status, "")
    await until(lambda: not processes_using(inspector.folder))
    assert reader.fingerprint() != before
    (cell,) = shown(database, session.id)["cells"]
    assert (cell["status"], cell["calls"][0]["outcome"], cell["store_writes"]) == (status, outcome, {})
    assert not reader.session(session.id).running
    assert "began" in inspector("show", "last").stdout.partition("for (;;);")[2]
    assert inspector.json("replay", "last")["cells"][0]["status"] == status
    assert [path.stem for path in (home / "owners").iterdir()] == [database.owners.me]


@pytest.mark.slow
def test_four_processes_create_and_fill_one_database(inspector, tmp_path, home):
    story(tmp_path / "trace").write()
    script = inspector.script("for (let i = 0; i < 2000; i++) text(i)")
    processes = [inspector.start(*args) for args in [("run", script), ("import", "trace")] * 2]
    assert [(process.communicate(timeout=60)[1], process.returncode) for process in processes] == [("", 0)] * 4
    sessions = inspector.json("sessions")
    assert [session["cell_count"] for session in sessions] == [1, 1, 3]
    for session in sessions[:2]:
        assert inspector.json("show", session["id"])["cells"][0]["output"] == [{"text": str(i)} for i in range(2000)]
    assert_sound(home)
