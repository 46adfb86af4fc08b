"""A recording goes on after the database could not be written, and says what it lost."""

import asyncio
import contextlib
import sqlite3
from contextlib import closing

import pytest

from inspector.analysis.outcomes import cell_heading
from inspector.database import connection
from inspector.database.connection import Database
from inspector.database.writing import backlog
from inspector.ui.timeline.lines import Sign, cell_line
from inspector.workbench.control.review import ReviewSession
from inspector.workbench.control.sharing import Export, ExportFormat
from tests.reviewing import Sitting
from tests.support import Bench, import_here, shown, until


@pytest.fixture(autouse=True)
def short_timeout(monkeypatch):
    monkeypatch.setattr(connection, "BUSY_SECONDS", 0.05)


@pytest.fixture
def database(home, short_timeout):
    with closing(Database(home)) as database:
        yield database


@contextlib.contextmanager
def locked(database):
    with closing(sqlite3.connect(database.path, 30, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


def outage_files(database):
    return list(database.owners.folder.glob("*.gap"))


async def test_a_long_lock_loses_nothing(bench):
    session = await bench.run('store("n", 1)')
    with locked(bench.database):
        await bench.run('store("n", load("n") + 1)', 'text(load("n"))', session=session)
        assert "Recording stopped" in bench.state().problem
    await until(lambda: not bench.state().problem)
    assert shown(bench.database, session)["problems"] == []
    assert bench.cells(session)[-1]["output"] == [{"text": "2"}]
    assert [cell["replay"] for cell in await bench.replayed(session)] == ["same"] * 3
    assert outage_files(bench.database) == []


@pytest.fixture
async def with_a_gap(bench, monkeypatch):
    """The second cell overflows the backlog, and the third is lost whole."""
    monkeypatch.setattr(backlog, "MAX_BACKLOG_BYTES", 20_000)
    session = await bench.run('store("kept", 1); store("lost", 1)')
    with locked(bench.database):
        await bench.run('text("early"); text("x".repeat(30000))', 'store("lost", 2)', session=session)
    await bench.owner.writer.flush()
    return await bench.run('text(load("kept"))', 'text(load("lost"))', session=session)


async def test_an_overflow_is_marked_and_recording_goes_on(bench, with_a_gap):
    session = shown(bench.database, with_a_gap)
    (problem,) = session["problems"]
    assert "including 1 whole cell, could not be written" in problem
    assert "database is locked" in problem
    assert [cell["status"] for cell in session["cells"]] == ["completed"] * 4
    assert session["cells"][-1]["output"] == [{"text": "2"}]
    assert (bench.state().problem, outage_files(bench.database)) == (None, [])


async def test_a_cell_that_lost_events_is_not_known_to_have_succeeded(bench, with_a_gap):
    cells = [cell.entry for cell in bench.reader.recording(with_a_gap).cells]
    assert [cell_heading(cell, []).grade for cell in cells] == ["good", "unknown", "good", "good"]
    assert [cell_line(cell, [], False, ()).sign for cell in cells[:2]] == [Sign.SUCCEEDED, Sign.UNKNOWN]


async def test_what_rests_on_a_gap_does_not_replay_as_whole(bench, with_a_gap):
    replayed = await bench.replayed(with_a_gap)
    assert [cell["replay"] for cell in replayed] == ["same", "incomplete", "same", "incomplete"]
    assert "gap" in replayed[1]["replay_reason"]
    last = bench.reader.recording(with_a_gap).cells[-1]
    assert [cell["replay"] for cell in await bench.replayed(with_a_gap, last.entry.key)] == ["incomplete"]


async def test_a_gap_is_in_the_findings_and_in_both_exports(bench, with_a_gap, tmp_path):
    review = await bench.send(ReviewSession(with_a_gap))
    gaps = [finding for finding in review.findings if finding.kind == "recording-gap"]
    assert [review.cell_numbers[finding.cell] for finding in gaps] == [2, 2]

    await bench.send(Export(with_a_gap, str(tmp_path / "out.html"), ExportFormat.HTML))
    above_the_findings = (tmp_path / "out.html").read_text().partition("<nav>")[0]
    assert "The recording has a gap" in above_the_findings

    await bench.send(Export(with_a_gap, str(tmp_path / "out.inspector"), ExportFormat("inspector")))
    with closing(Database(tmp_path / "elsewhere")) as elsewhere:
        (copy,) = import_here(elsewhere, tmp_path / "out.inspector").sessions
        assert shown(elsewhere, copy)["problems"] == shown(bench.database, with_a_gap)["problems"]


async def test_a_cell_that_runs_across_the_end_of_a_gap_keeps_its_script(bench, monkeypatch):
    monkeypatch.setattr(backlog, "MAX_BACKLOG_BYTES", 0)
    sitting = await Sitting.begin(bench, {"a": {"output": "A"}})
    script = 'text(await tools.read({name: "a"})); await tools.slow({})'
    with locked(bench.database):
        running = asyncio.create_task(sitting.run(script))
        await until(lambda: len(sitting.shelf.performed) == 2)
        await bench.owner.writer.flush()
    await bench.owner.writer.flush()
    sitting.runtime.terminate(None)
    await running
    (cell,) = bench.cells(sitting.session)
    assert (cell["source"], cell["status"], [call["tool"] for call in cell["calls"]]) == (
        script,
        "terminated",
        ["slow"],
    )
    assert [cell["replay"] for cell in await bench.replayed(sitting.session)] == ["incomplete"]


async def test_a_process_that_ends_during_an_outage_leaves_its_gap_to_the_next(home):
    with closing(Database(home)) as database:
        bench = Bench(database)
        session = await bench.run("text(1)")
        with locked(database):
            await bench.run("text(2)", session=session)
            await bench.close()
    for _ in range(2):
        with closing(Database(home)) as database:
            (problem,) = shown(database, session)["problems"]
            assert "its process ended while the database could not be written" in problem
            assert outage_files(database) == []


async def test_an_outage_is_noted_while_the_writer_still_waits_for_the_lock(bench, monkeypatch):
    """So a process that is killed meanwhile leaves a gap too."""
    monkeypatch.setattr(connection, "BUSY_SECONDS", 60)
    session = await bench.run("text(1)")
    with locked(bench.database):
        running = bench.start(session, "text(2)")
        await until(lambda: outage_files(bench.database))
        assert bench.state().problem is None
    await running
    assert (outage_files(bench.database), len(bench.cells(session))) == ([], 2)
