import asyncio
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from inspector.database.connection import Database
from inspector.errors import Cancelled, InspectorError
from inspector.timeline.records import Kind
from inspector.workbench import control as c
from inspector.workbench.control.files import Delete, Import
from inspector.workbench.control.replays import Fork, PlannedTool, PlanRerun, Rebuild
from tests.bundles import Bundle, story
from tests.support import Bench, configure_fixture_server, until

SPIN = 'text("began"); for (;;);'


async def test_a_session_goes_on_after_a_restart_with_its_store(bench, home):
    with closing(Database(home)) as database:
        earlier = Bench(database)
        session = await earlier.run('store("k", {b: 1, a: 2})')
        for command in (c.RunScript(session, "1"), Delete(session)):
            with pytest.raises(InspectorError, match="in use by another inspector"):
                await bench.send(command)
        await earlier.close()
    await bench.run('text(load("k"))', session=session)
    assert bench.cells(session)[1]["output"] == [{"text": '{"b":1,"a":2}'}]


@pytest.mark.parametrize("delay", [0, 0.005, 0.03, 0.08])
async def test_a_stop_is_not_lost_while_the_cell_is_starting(bench, delay):
    session = await bench.run()
    running = bench.start(session, SPIN)
    await asyncio.sleep(delay)
    await bench.send(c.Stop(session))
    (ending,) = await asyncio.wait_for(asyncio.gather(running, return_exceptions=True), 30)
    assert ending == "terminated" or isinstance(ending, Cancelled)
    await bench.run("text(1)", session=session)
    assert bench.cells(session)[-1]["status"] == "completed"


async def test_a_timeout_shorter_than_a_workers_start_still_counts(bench):
    session = await asyncio.wait_for(bench.run(SPIN, timeout=0.001), 30)
    assert bench.cells(session)[0]["status"] == "terminated"


async def test_stopping_one_cell_leaves_the_other(bench, reader):
    session = await bench.run()
    runs = [bench.start(session, 'text("began"); await new Promise(() => {})') for _ in range(2)]
    await until(lambda: len(reader.entries(session, [Kind.OUTPUT])) == 2)
    await bench.send(c.Stop(session, reader.entries(session, [Kind.CELL])[0].key))
    await asyncio.wait(runs, return_when=asyncio.FIRST_COMPLETED)
    assert [cell["status"] for cell in bench.cells(session)] == ["terminated", "running"]
    await bench.close()
    assert await asyncio.gather(*runs) == ["terminated"] * 2
    assert [cell["output"] for cell in bench.cells(session)] == [[{"text": "began"}]] * 2


async def test_deleting_a_running_session_stops_it_first(bench, reader):
    session = await bench.run()
    running = bench.start(session, SPIN)
    await until(lambda: reader.entries(session, [Kind.OUTPUT]))
    await bench.send(Delete(session))
    assert await running == "terminated"
    assert (reader.sessions(), bench.state().problem) == ([], None)
    with pytest.raises(InspectorError, match="has been deleted"):
        await bench.send(c.RunScript(session, "1"))


async def test_a_rerun_lists_what_it_may_touch_and_then_runs_on_the_old_store(bench, reader, home, tmp_path):
    real_calls = configure_fixture_server(home)
    bundle = Bundle(tmp_path)
    bundle.exec('store("k", "then")').complete()
    source = 'await tools.mcp__fx__echo({value: load("k")}); if (!load("k")) tools.mcp__fx__sleep_write(tools.gone())'
    cell = bundle.exec(source)
    cell.call("mcp__fx__echo", {"value": "then"}).resolve({})
    cell.complete()
    bundle.exec('store("k", "later"); const name = "x"; tools[name]').complete()
    session = bench.load(bundle)

    plan = await bench.send(PlanRerun(session, "call_2"))
    assert plan.tools == [
        PlannedTool("gone", offered=False, read_only=False, asks=False, sent_before=0),
        PlannedTool("mcp__fx__echo", offered=True, read_only=True, asks=False, sent_before=1),
        PlannedTool("mcp__fx__sleep_write", offered=True, read_only=False, asks=True, sent_before=0),
    ]
    assert (plan.any_tool, plan.unknown_keys) == (False, [])
    assert plan.cwd == str(Path.cwd())  # never the directory that the file names
    assert (await bench.send(PlanRerun(session, "call_3"))).any_tool
    with pytest.raises(InspectorError, match="cannot be added to an imported"):
        await bench.send(c.RunScript(session, source))
    fork = await bench.send(Fork(session, "call_2"))
    assert (real_calls(), bench.cells(fork), reader.session(fork).parent) == ([], [], session)

    await bench.run(source, session=fork)
    assert bench.cells(fork)[0]["calls"][0]["arguments"] == {"value": "then"}
    assert [cell["replay"] for cell in await bench.replayed(fork)] == ["same"]
    assert real_calls() == ["echo"]
    await bench.send(Delete(session))
    assert reader.session(fork).parent is None


async def test_a_plan_names_the_values_that_cannot_be_restored(bench, tmp_path):
    bundle = Bundle(tmp_path)
    bundle.exec('store("page", await tools.unrecorded({}))').complete()
    bundle.exec('text(load("page"))').complete("text")
    assert (await bench.send(PlanRerun(bench.load(bundle), "call_2"))).unknown_keys == ["page"]


async def test_a_fork_has_its_store_even_if_the_session_changes_meanwhile(bench, reader, tmp_path):
    bundle = story(tmp_path)
    session = bench.load(bundle)
    forking = asyncio.create_task(bench.send(Fork(session, "call_4")))
    await until(lambda: any(job.done for job in bench.state().jobs) or forking.done())
    bundle.say("One more thing.")
    bench.load(bundle)
    assert [write.name for write in reader.entries(await forking, [Kind.STORE_WRITE])] == ["log", "issue"]


async def test_a_job_can_be_cancelled(bench, tmp_path):
    bundle = Bundle(tmp_path)
    bundle.exec("for (;;);").complete()
    for command in (Rebuild(bench.load(bundle)), Import([str(tmp_path)])):
        working = asyncio.create_task(bench.send(command))
        (job,) = await until(lambda: bench.state().jobs)
        await bench.send(c.CancelJob(job.id))
        with pytest.raises(Cancelled):
            await working
        assert bench.state().jobs == []


async def test_a_failed_server_is_noted_in_the_timeline_once(bench, reader, home):
    (home / "config.toml").write_text('[mcp_servers.lost]\ncommand = "/no/such/program"\n')
    session = await bench.run("text(ALL_TOOLS.length)", "text(typeof tools.mcp__lost__get)")
    (problem,) = reader.entries(session, [Kind.PROBLEM])
    assert problem.label.startswith("MCP server lost failed")
    assert [cell["status"] for cell in bench.cells(session)] == ["completed"] * 2


def test_a_workbench_loads_nothing_that_a_run_does_not_need():
    code = "import sys, inspector.workbench.workbench; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    later = {"numpy", "tomlkit", "inspector.analysis.digest", "inspector.analysis.secrets.detector"}
    assert later & set(loaded) == set()
