"""Any script can be stopped, and no way of ending leaves a worker behind."""

import asyncio
import sys
from pathlib import Path

import pytest

from inspector.runtime.pool import WorkerDied
from inspector.timeline.events import CallEnded, CellEnded
from tests.runtime.harness import exists, until

ENDLESS = {
    "busy loop": "for (;;);",
    "loop in finally": "try { for (;;); } finally { for (;;); }",
    "loop after await": "await tools.echo(); for (;;);",
    "promise chain": "(function again() { Promise.resolve().then(again); })(); await new Promise(() => {});",
    "regex": '/(a+)+$/.test("a".repeat(80) + "b");',
    "uninterruptible built-in": "for (;;) new Array(2 ** 32 - 1).indexOf(1);",
    "refused calls": "for (;;) await tools.echo(1).catch(() => {});",
    "flood of output": 'for (;;) text("x");',
}


@pytest.mark.parametrize("source", ENDLESS.values(), ids=ENDLESS)
@pytest.mark.slow
async def test_a_stopped_script_gives_its_worker_back_or_dies_with_it(rig, source):
    started = await rig.runtime.exec(f'store("k", 1); yield_control(); {source}')
    worker = rig.runtime.running[0].worker
    await asyncio.sleep(0.1)

    stopped = await rig.runtime.wait({"cell_id": started.cell_id, "terminate": True})

    assert stopped.status == "terminated"
    await until(lambda: worker in rig.pool._idle or not exists(worker.pid))
    assert await rig.texts('text(load("k"))') == ["undefined"]


async def test_stopping_cancels_calls_in_flight(rig):
    await rig.runtime.exec("const call = tools.held(); yield_control(); await call;")
    rig.runtime.terminate()
    assert [call.outcome for call in rig.events.of(CallEnded)] == ["cancelled"]


async def test_a_cell_can_be_stopped_while_it_waits_for_a_worker(rig):
    starting = asyncio.create_task(rig.runtime.exec("for (;;);", key="early"))
    await asyncio.sleep(0)
    rig.runtime.terminate("early")
    assert (await starting).status == "terminated"


async def test_a_stopped_cells_reports_do_not_reach_the_next_cell(rig):
    await rig.runtime.exec('yield_control(); for (;;) text("old".repeat(1e5));')
    rig.runtime.terminate()
    for _ in range(3):
        assert await rig.texts('text("new")') == ["new"]


async def pass_turns(count):
    for _ in range(count):
        await asyncio.sleep(0)


async def test_cancelling_exec_at_any_point_leaves_only_workers_that_the_pool_offers(rig):
    for moment in [*(pass_turns(count) for count in range(10)), asyncio.sleep(0.05), asyncio.sleep(0.4)]:
        running = asyncio.create_task(rig.runtime.exec("for (;;);"))
        await moment
        running.cancel()
        await asyncio.wait([running])
        rig.runtime.terminate()
        await until(lambda: set(rig.living()) == {worker.pid for worker in rig.pool._idle})
    assert await rig.texts("text(1)") == ["1"]


@pytest.mark.parametrize("turns", [0, 1, 2, 4, 8, 50])
async def test_closing_the_pool_refuses_a_worker_that_is_on_its_way(rig, turns):
    acquiring = asyncio.create_task(rig.pool.acquire())
    await pass_turns(turns)
    await rig.pool.close()
    with pytest.raises(WorkerDied, match="shut down"):
        await acquiring
    assert not rig.living()


@pytest.mark.parametrize("turns", [1, 2, 4])
async def test_a_cancelled_close_still_ends_every_worker(rig, turns):
    await rig.runtime.exec("yield_control(); for (;;);")
    closing = asyncio.create_task(rig.pool.close())
    await pass_turns(turns)
    closing.cancel()
    await asyncio.wait([closing])
    await until(lambda: not rig.living())


async def test_closing_the_pool_fails_a_running_cell_with_the_cause(rig):
    await rig.runtime.exec("yield_control(); for (;;);")
    await rig.pool.close()
    await until(lambda: not rig.runtime.running)
    assert "shut down" in rig.events.of(CellEnded)[0].error


OWNER = """
import asyncio, sys
from inspector.runtime.pool import WorkerPool
from inspector.runtime.session import Options, Runtime
from tests.runtime.harness import Tools
from tests.support import Events

async def main():
    runtime = Runtime(WorkerPool(), Tools(), Events(), Options())
    for source in sys.argv[1:]:
        await runtime.exec("yield_control();" + source)
    print(*(cell.worker.pid for cell in runtime.running), flush=True)
    await asyncio.sleep(60)

asyncio.run(main())
"""


def is_running(pid):
    """An orphan stays a zombie where nothing reaps it, as in some containers."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.slow
async def test_workers_exit_when_their_owner_is_killed(request):
    sources = ["for (;;);", ENDLESS["uninterruptible built-in"], "await tools.held();"]
    owner = await asyncio.create_subprocess_exec(
        sys.executable, "-c", OWNER, *sources, stdout=asyncio.subprocess.PIPE, cwd=request.config.rootpath
    )
    try:
        workers = (await owner.stdout.readline()).decode().split()
        assert [is_running(pid) for pid in workers] == [True] * len(sources)
    finally:
        owner.kill()
        await owner.wait()
    await until(lambda: not any(map(is_running, workers)))
