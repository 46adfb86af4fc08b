"""A script that passes a limit or kills its worker fails alone, with the cause."""

import asyncio
import os
import re
import signal
import sys

import pytest

from inspector.runtime.limits import DEFAULT_LIMITS, MAX_PENDING_CALLS, MIB
from inspector.script.files import MAX_SOURCE_BYTES
from inspector.timeline.events import CallStarted, CellEnded, OutputAdded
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


def dropped(cause):
    found = re.search(r"Its last ([\d,]+) actions", cause)
    return int(found[1].replace(",", "")) if found else 0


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

    @pytest.mark.slow
    async def test_the_heap(self, rig):
        source = "await 0; const kept = []; for (;;) kept.push(new Array(1e6).fill(0.5));"
        assert "out of memory" in await cause_of_fault(rig, source)

    @pytest.mark.skipif(sys.platform != "linux", reason="only Linux has this limit")
    async def test_buffers_count_against_the_process(self, rig):
        answer = await rig.runtime.exec(f"new ArrayBuffer({DEFAULT_LIMITS.process_bytes});")
        assert answer.error.startswith("RangeError: Array buffer allocation failed")

    @pytest.mark.parametrize("action", ["text(1)", 'store("k", 1)', "setTimeout(() => {}, 1e6)", "tools.echo(1)"])
    async def test_the_number_of_events(self, rig, action):
        rig.limit(cell_events=1000)
        assert "limit of 1,000 calls" in await cause_of_fault(rig, f"for (;;) {action};")

    async def test_a_million_calls_at_once(self, rig):
        source = "await Promise.allSettled(Array.from({ length: 1e6 }, (_, n) => tools.echo({ n })));"
        cause = await cause_of_fault(rig, source)
        assert "limit of 20,000 tool calls" in cause
        recorded = sum(call.tool == "echo" for call in rig.events.of(CallStarted))
        assert recorded + dropped(cause) == DEFAULT_LIMITS.cell_calls

    async def test_a_million_calls_in_turn(self, rig):
        rig.limit(cell_calls=100)
        assert "limit of 100 tool calls" in await cause_of_fault(
            rig, "for (let n = 0; n < 1e6; n++) await tools.echo();"
        )

    @pytest.mark.parametrize("action", ["text(big)", "store(big, 1)", "text(big.repeat(100))"])
    async def test_the_size_of_events(self, rig, action):
        rig.limit(cell_bytes=MIB)
        source = f'const big = "x".repeat(1e5); for (;;) {action};'
        assert "limit of 1 MiB" in await cause_of_fault(rig, source)


async def test_a_result_over_the_limit_rejects(rig):
    rig.limit(result_bytes=MIB)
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


async def test_cells_that_start_together_cannot_pass_the_limit(rig):
    rig.limit(live_cells=2)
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


async def test_a_full_store_refuses_to_grow_and_can_be_emptied(rig):
    rig.limit(store_bytes=MIB)
    big = 'const big = "x".repeat(400_000);'
    await rig.texts(f'{big} store("a", big); store("a", big); store("b", big);')
    answer = await rig.runtime.exec(f'{big} store("c", big);')
    assert answer.error == 'Cannot store "c": the store would pass its limit of 1 MiB'
    assert await rig.texts(f'{big} store("a", null); store("c", big); text(load("b").length);') == ["400000"]


NEST = "const nest = (depth) => { let value = {}; while (--depth) value = { value }; return value; };"


@pytest.mark.parametrize("action", ['store("k", nest(DEPTH))', "await tools.echo(nest(DEPTH))"])
async def test_values_nest_to_a_limit(rig, action):
    await rig.texts(NEST + action.replace("DEPTH", "127"))
    assert (await rig.runtime.exec(NEST + action.replace("DEPTH", "128"))).error.endswith("it is nested 128 deep")
    assert (await rig.runtime.exec(NEST + action.replace("DEPTH", "1e5"))).status == "failed"


@pytest.mark.parametrize("dialect", ["codex", "cloudflare", "anthropic"])
@pytest.mark.parametrize(
    "source", ["(" * 20_000 + "1" + ")" * 20_000, "(function f() { f(); })();"], ids=["source", "calls"]
)
async def test_nesting_past_the_stack_fails_the_cell(rig, dialect, source):
    answer = await rig.runtime.exec(source, dialect=dialect)
    assert answer.error.startswith("RangeError: Maximum call stack size exceeded")


async def test_a_flood_is_refused_before_it_is_recorded(rig, monkeypatch):
    monkeypatch.setattr("inspector.runtime.report_reader._FLOOD_BYTES", 1)
    monkeypatch.setattr("inspector.runtime.report_reader._FLOOD_INTERVAL_SECONDS", 60)
    rig.limit(cell_events=5000)
    cause = await cause_of_fault(rig, "for (let n = 0; ; n++) text(n);")
    assert [output.value for output in rig.events.of(OutputAdded)] == [str(n) for n in range(1000)]
    assert dropped(cause) == 4000


async def test_a_burst_within_the_limits_is_recorded_whole(rig):
    await rig.texts("for (let n = 0; n < 8000; n++) text(n);")
    assert [output.value for output in rig.events.of(OutputAdded)] == [str(n) for n in range(8000)]


async def test_a_burst_arrives_although_the_script_stays_busy(rig):
    answer = await rig.runtime.exec("for (let n = 0; n < 8000; n++) text(n); yield_control(); for (;;);")
    assert (answer.status, len(rig.events.of(OutputAdded))) == ("running", 8000)


@pytest.mark.parametrize("letter", ["😀", "한", "é"])
async def test_limits_count_bytes(rig, letter):
    rig.limit(cell_bytes=2 * MIB, store_bytes=MIB, result_bytes=MIB)
    under = f'"{letter}".repeat({MIB // len(letter.encode()) - 10})'
    over = f'"{letter}".repeat({MIB // len(letter.encode()) + 10})'
    assert "limit of 2 MiB" in await cause_of_fault(rig, f"text({over}); text({over});")
    assert (await rig.runtime.exec(f"await tools.echo({{ v: {over} }})")).error.endswith("limit of 1 MiB.")
    assert (await rig.runtime.exec(f'store("a", {over})')).error.endswith("limit of 1 MiB")
    await rig.texts(f'store("a", {under})')
    assert (await rig.runtime.exec('store("b", "x".repeat(100))')).error.endswith("limit of 1 MiB")


@pytest.mark.parametrize("start", ["", "x"])
async def test_a_long_text_is_not_copied_in_the_heap(rig, start):
    rig.limit(heap_bytes=32 * MIB)
    await rig.texts(f'text("{start}" + "😀".repeat(50_000) + "\\n".repeat(8e6));')
    assert rig.events.of(OutputAdded)[0].value == start + "😀" * 50_000 + "\n" * 8_000_000


async def test_a_long_error_is_not_copied_in_the_heap(rig):
    rig.limit(heap_bytes=32 * MIB)
    await rig.runtime.exec('throw "😀" + "\\n".repeat(8e6);')
    assert rig.events.of(CellEnded)[0].error == "😀" + "\n" * 8_000_000


async def test_past_the_located_outputs_only_calls_have_a_position(rig):
    await rig.texts("for (let n = 0; n <= 20_000; n++) text(n); await tools.echo();")
    *_, last_located, unlocated = rig.events.of(OutputAdded)
    assert (last_located.site.line, unlocated.site, rig.events.of(CallStarted)[0].site.line) == (1, None, 1)
