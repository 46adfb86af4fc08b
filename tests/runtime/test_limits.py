"""A script that passes a limit or kills its worker fails alone, with the cause."""

import asyncio
import os
import signal
import sys

import pytest

from inspector.runtime.limits import MAX_PENDING_CALLS, MIB, PROCESS_BYTES
from inspector.script.files import MAX_SOURCE_BYTES
from inspector.timeline.events import CellEnded
from tests.runtime.harness import exists, until


@pytest.fixture
async def bystander(rig):
    """A cell that overlaps the test, and must come through unharmed."""
    started = await rig.runtime.exec("yield_control(); text((await tools.held({ n: 7 })).n);")
    yield
    rig.tools.let_go.set()
    answer = await rig.runtime.wait({"cell_id": started.cell_id})
    assert (answer.status, [item.value for item in answer.output]) == ("completed", ["7"])
    assert await rig.texts("text(1)") == ["1"]


async def cause_of_fault(rig, source):
    answer = await rig.runtime.exec(f'// @exec: {{"yield_time_ms": 100000}}\n{source}')
    ending = rig.events.of(CellEnded)[-1]
    assert (answer.status, ending.fault) == ("failed", True), answer
    return ending.error


@pytest.mark.usefixtures("bystander")
class TestBesideAnotherCell:
    async def test_a_worker_that_is_killed(self, rig):
        started = await rig.runtime.exec("yield_control(); for (;;);")
        os.kill(rig.runtime.running[-1].worker.pid, signal.SIGKILL)
        answer = await rig.runtime.wait({"cell_id": started.cell_id})
        assert answer.status == "failed"
        assert "worker process died (signal 9" in answer.error

    async def test_a_script_that_aborts_v8(self, rig):
        cause = await cause_of_fault(rig, '"x".repeat(2e8).split("");')
        assert "worker process died" in cause
        assert "fatal" in cause.lower()

    async def test_the_heap(self, rig):
        source = "await 0; const kept = []; for (;;) kept.push(new Array(1e6).fill(0.5));"
        assert "out of memory" in await cause_of_fault(rig, source)

    @pytest.mark.skipif(sys.platform != "linux", reason="only Linux has this limit")
    async def test_buffers_count_against_the_process(self, rig):
        answer = await rig.runtime.exec(f"new ArrayBuffer({PROCESS_BYTES});")
        assert answer.error.startswith("RangeError: Array buffer allocation failed")

    @pytest.mark.parametrize("action", ["text(1)", 'store("k", 1)', "setTimeout(() => {}, 1e6)", "tools.echo(1)"])
    async def test_the_number_of_events(self, rig, monkeypatch, action):
        monkeypatch.setattr("inspector.runtime.evaluation.MAX_CELL_EVENTS", 1000)
        assert "limit of 1,000 calls" in await cause_of_fault(rig, f"for (;;) {action};")

    @pytest.mark.parametrize("action", ["text(big)", "store(big, 1)", "text(big.repeat(100))"])
    async def test_the_size_of_events(self, rig, monkeypatch, action):
        monkeypatch.setattr("inspector.runtime.evaluation.MAX_CELL_CHARACTERS", MIB)
        source = f'const big = "x".repeat(1e5); for (;;) {action};'
        assert "limit of 1 MiB" in await cause_of_fault(rig, source)


async def test_a_result_over_the_limit_rejects(rig, monkeypatch):
    monkeypatch.setattr("inspector.runtime.evaluation.MAX_RESULT_CHARACTERS", MIB)
    texts = await rig.texts(
        f"text((await tools.big({{ n: {MIB - 2} }})).length); await tools.big({{ n: {MIB - 1} }}).catch(text);"
    )
    assert texts == [str(MIB - 2), "The tool's result is over the limit of 1 MiB."]


async def test_only_calls_beyond_those_in_flight_reject(rig):
    texts = await rig.texts(
        f"const calls = Array.from({{ length: {MAX_PENDING_CALLS + 1} }}, (_, n) => tools.held().catch(() => n));"
        "text(await Promise.race(calls));"
    )
    assert texts == [str(MAX_PENDING_CALLS)]


async def test_a_source_over_the_limit_is_refused(rig):
    answer = await rig.runtime.exec("/" * (MAX_SOURCE_BYTES + 1))
    assert (answer.status, rig.pids) == ("rejected", [])
    assert "limit of 4 MiB" in answer.error


async def test_cells_that_start_together_cannot_pass_the_limit(rig, monkeypatch):
    monkeypatch.setattr("inspector.runtime.session.MAX_LIVE_CELLS", 2)
    answers = await asyncio.gather(*(rig.runtime.exec("yield_control(); await tools.held();") for _ in range(4)))
    assert [answer.status for answer in answers] == ["running", "running", "rejected", "rejected"]
    assert "Stop one of: 1, 2." in (await rig.runtime.exec("1")).error

    await rig.runtime.wait({"cell_id": "1", "terminate": True})
    assert await rig.texts("text(1)") == ["1"]


async def test_a_worker_that_died_while_idle_is_not_used(rig):
    await rig.texts("1")
    await until(lambda: rig.pool._idle)
    [worker] = rig.pool._idle
    os.kill(worker.pid, signal.SIGKILL)
    await until(lambda: not worker.alive and not exists(worker.pid))
    assert await rig.texts("text(1)") == ["1"]
