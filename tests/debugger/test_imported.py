"""Replay and rebuild of trace bundles, which lack the store, the clock and the timers."""

import pytest

from inspector.analysis.store_history import STORE_KINDS, StoreHistory
from inspector.timeline.records import Kind
from inspector.workbench.control.files import Rename
from inspector.workbench.control.replays import Rebuild, Replay
from tests.bundles import START_MS, Bundle, story
from tests.support import configure_fixture_server

SLEEP = "const sleep = (ms) => new Promise((done) => setTimeout(() => done('timer'), ms));"


@pytest.fixture
def bundle(tmp_path):
    return Bundle(tmp_path / "trace")


async def verdicts(bench, bundle):
    return [cell["replay"] for cell in await bench.replayed(bench.load(bundle))]


async def rebuilt_store(bench, session):
    """Each key's value, and whether it is in doubt."""
    await bench.send(Rebuild(session))
    store = StoreHistory(bench.reader.entries(session, STORE_KINDS)).committed()
    return {name: (bench.reader.text(write.body), "doubt" in write.details) for name, write in store.items()}


async def test_a_replay_is_a_new_session_and_can_be_replayed(bench, reader, tmp_path):
    session = bench.load(story(tmp_path))
    replay = await bench.send(Replay(session))
    assert (reader.session(replay).origin, reader.session(replay).parent) == ("replay", session)
    for cells in (bench.cells(replay), await bench.replayed(replay)):
        assert [cell["replay"] for cell in cells] == ["same"] * 3
        assert [cell["store_writes"] for cell in cells] == [{"log": "no rule for 한글.o"}, {"issue": 7}, {}]
    (alone,) = await bench.replayed(session, "call_4")
    assert (alone["replay"], alone["calls"][0]["arguments"]) == ("same", "fix 7")


async def test_a_call_without_an_answer_stops_the_cell_and_reaches_no_tool(bench, reader, bundle, home):
    real_calls = configure_fixture_server(home, 'approval_policy = "never"')
    await bench.run("await tools.mcp__fx__add({})")
    bundle.exec("await tools.mcp__fx__echo({}); text('after')").complete("after")
    changed = bundle.exec("await tools.mcp__fx__echo({value: 1}); text('after')")
    changed.call("mcp__fx__echo", {"value": 2}).resolve({})
    changed.complete("after")
    cells = await bench.replayed(bench.load(bundle))
    assert [(cell["replay"], cell["status"], cell["output"]) for cell in cells] == [
        ("incomplete", "unfinished", []),
        ("different", "unfinished", []),
    ]
    assert real_calls() == ["add"]
    assert [cell["calls"][0]["outcome"] for cell in cells] == ["unknown", "unknown"]
    assert not any(session.running for session in reader.sessions())


@pytest.mark.parametrize(("key", "unrelated"), [('"page"', "same"), ('"pa" + "ge"', "incomplete")])
async def test_a_missing_result_spreads_through_the_store(bench, bundle, key, unrelated):
    bundle.exec('store("other", 1)').complete()
    cell = bundle.exec(f"store({key}, await tools.fetch({{}}))")
    cell.call("fetch", {}).resolve("text").result["shard"] = 9
    cell.complete()
    bundle.exec('store("copy", load("page") ?? "")').complete()
    bundle.exec('text(load("copy"))').complete("text")
    bundle.exec('text(load("other"))').complete("1")
    bundle.exec('store("page", 2); text(load("page"))').complete("2")
    assert await verdicts(bench, bundle) == ["same", *["incomplete"] * 3, unrelated, "same"]

    session = bench.load(bundle)
    other = ("1", False) if unrelated == "same" else (None, True)
    assert await rebuilt_store(bench, session) == {"other": other, "page": ("2", False), "copy": (None, True)}
    assert (await bench.replayed(session, "call_4"))[0]["replay"] == "incomplete"


@pytest.mark.parametrize(
    ("expression", "cause"),
    [("Date.now()", "read the clock"), ("Math.random()", "Math.random"), ("ALL_TOOLS.length", "tool catalog")],
)
async def test_what_a_file_cannot_hold_is_named_as_the_cause(bench, bundle, expression, cause):
    bundle.exec(f"text({expression})").complete("12")
    bundle.exec(f'store("k", {expression})').complete()
    bundle.exec('text(load("k"))').complete("12")
    session = bench.load(bundle)
    shown, stored, loaded = await bench.replayed(session)
    assert (shown["replay"], stored["replay"], loaded["replay"]) == ("different", "same", "different")
    assert cause in shown["replay_reason"]
    assert cause in loaded["replay_reason"]
    assert (await rebuilt_store(bench, session))["k"][1]


async def test_calls_finish_in_the_recorded_order_and_timers_take_no_time(bench, bundle):
    cell = bundle.exec("text(await Promise.race([tools.a({}), tools.b({})]))")
    first, second = cell.call("a", {}), cell.call("b", {})
    second.resolve("b")
    first.resolve("a")
    cell.complete("b")
    for took, winner in ((1000, "tool"), (7_200_000, "timer")):
        cell = bundle.exec(f"{SLEEP} text(await Promise.race([tools.a({{}}), sleep(3600000)]))")
        call = cell.call("a", {})
        bundle.pause(took)
        call.resolve("tool")
        cell.complete(winner)
    assert await verdicts(bench, bundle) == ["same"] * 3


async def test_calls_left_behind_at_the_end(bench, reader, bundle):
    cell = bundle.exec("tools.a({}); await tools.b({}); tools.untraced({}); text('gone')")
    cell.call("a", {})
    cell.call("b", {}).resolve(1)
    cell.complete("gone")
    (cell,) = await bench.replayed(bench.load(bundle))
    assert cell["replay"] == "same"
    assert [call["outcome"] for call in cell["calls"]] == ["cancelled", "resolved", "cancelled"]
    assert not any(session.running for session in reader.sessions())


async def test_a_yielded_cell_commits_before_anyone_waits(bench, bundle):
    slow = bundle.exec(f'{SLEEP} await sleep(300); store("k", "set")')
    slow.running()
    bundle.exec('text(load("k") ?? "absent")').complete("absent")
    bundle.pause(1000)
    bundle.exec('text(load("k") ?? "absent")').complete("set")
    slow.complete()
    assert await verdicts(bench, bundle) == ["same"] * 3


async def test_a_cell_that_a_wait_saw_running_had_not_committed(bench, bundle):
    busy = bundle.exec('store("k", "set"); /* long work */')
    busy.running()
    bundle.exec('text(load("k") ?? "absent")').complete("absent")
    busy.running()
    busy.complete()
    bundle.exec('text(load("k"))').complete("set")
    assert await verdicts(bench, bundle) == ["same"] * 3


@pytest.mark.parametrize(("seen", "verdict"), [("absent", "same"), ("set", "incomplete")])
async def test_a_cell_that_nobody_waited_for_may_have_committed(bench, bundle, seen, verdict):
    bundle.exec(f'{SLEEP} await sleep(300); store("k", "set")').running()
    bundle.pause(1000)
    bundle.exec('store("copy", load("k") ?? "absent"); text(load("copy"))').complete(seen)
    assert await verdicts(bench, bundle) == ["same", verdict]
    assert await rebuilt_store(bench, bench.load(bundle)) == {"copy": ('"absent"' if verdict == "same" else None, True)}


async def test_terminated_loops_stop_where_the_recording_does(bench, bundle):
    polling = bundle.exec(f'{SLEEP} store("k", 1); for (let i = 0; ; i++) {{ text(i); await sleep(20) }}')
    polling.running("0")
    bundle.pause(100)
    polling.terminate("1", "2", "3")
    busy = bundle.exec('store("k", 2); text("spin"); for (;;);')
    busy.running("spin")
    busy.terminate()
    bundle.exec('text(load("k") ?? "absent")').complete("absent")
    assert await verdicts(bench, bundle) == ["same"] * 3


async def test_a_resumed_thread_starts_empty_and_in_its_own_time_zone(bench, bundle, tmp_path):
    bundle.exec('store("k", 1)').complete()
    session = bench.load(bundle)
    assert await rebuilt_store(bench, session) == {"k": ("1", False)}
    later = Bundle(tmp_path / "later", at_ms=START_MS + 5000, time_zone="Asia/Seoul", resumes=bundle)
    later.exec('text([load("k"), new Date(0).getHours()])').complete("[null,9]")
    assert await verdicts(bench, later) == ["same", "same"]
    assert await rebuilt_store(bench, session) == {}


async def test_a_rebuild_follows_a_growing_bundle_and_outlasts_a_rename(bench, reader, bundle):
    cell = bundle.exec('store("a", 1); text("x"); store("b", await tools.t({}))')
    call = cell.call("t", {})
    session = bench.load(bundle)
    assert await rebuilt_store(bench, session) == {}
    call.resolve(2)
    cell.complete("x")
    bench.load(bundle)
    assert not reader.session(session).rebuilt
    assert await rebuilt_store(bench, session) == {"a": ("1", False), "b": ("2", False)}
    (row,) = reader.outline(session)
    children = reader.children(session, row.id, 0, 10)
    assert [child.kind for child in children] == [Kind.STORE_WRITE, Kind.OUTPUT, Kind.CALL, Kind.STORE_WRITE]
    assert row.child_count == 4
    await bench.send(Rename(session, "Mine"))
    assert reader.session(session).rebuilt
