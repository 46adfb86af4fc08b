"""Replay of what our own runtime recorded, which must repeat exactly."""

import asyncio
import random

import pytest

from inspector.timeline.records import Kind
from inspector.timeline.values import Approval
from inspector.workbench.control import Decide, Stop
from inspector.workbench.control.replays import Replay
from tests.support import Bench, configure_fixture_server, until

FOREVER = "await new Promise(() => {});"
PRELUDE = """const seen = [], note = (what) => (seen.push([what, Date.now(), Math.random()]), what);
const timer = (ms) => new Promise((done) => setTimeout(() => done(note(`timer ${ms}`)), ms));
const call = (ms) => tools.mcp__fx__sleep({ms}).then(() => note(`call ${ms}`));
"""


@pytest.fixture
def real_calls(home):
    return configure_fixture_server(home)


def essence(cells):
    """Whatever the script or the model could have seen."""
    return [
        [cell[name] for name in ("source", "status", "error", "output", "notifications", "store_writes")]
        + [[call[name] for name in ("tool", "arguments", "outcome", "result", "error")] for call in cell["calls"]]
        for cell in cells
    ]


async def assert_repeats(bench, session):
    replay = await bench.send(Replay(session))
    for cells in (bench.cells(replay), await bench.replayed(replay)):
        assert [cell["replay_reason"] for cell in cells if cell["replay"] != "same"] == []
        assert essence(cells) == essence(bench.cells(session))
    assert not any(session.running for session in bench.reader.sessions())


def racy_script(dice):
    def promise(depth):
        if depth and dice.random() < 0.6:
            inner = ", ".join(promise(depth - 1) for _ in range(dice.randint(2, 3)))
            return f"Promise.{dice.choice(['race', 'all', 'any'])}([{inner}])"
        delay = dice.choice(["0", "2", "2", "5", "Math.floor(Math.random() * 6)", "Date.now() % 5"])
        return f"{dice.choice(['timer', 'call'])}({delay})"

    statements = [
        lambda: f"text(await {promise(2)});",
        lambda: f"{promise(1)}.then(notify);",
        lambda: f'store("k{dice.randint(0, 2)}", [await {promise(1)}, Math.random()]);',
        lambda: f'text(load("k{dice.randint(0, 2)}") ?? "none");',
        lambda: "for (const until = Date.now() + 2; Date.now() < until; ) seen.turns = (seen.turns ?? 0) + 1;",
        lambda: f"{{ const id = setTimeout(() => note('late'), 3); await {promise(0)}; clearTimeout(id); }}",
        lambda: "yield_control();",
    ]
    body = "\n".join(dice.choice(statements)() for _ in range(7))
    return f"{PRELUDE}{body}\ntext([seen, seen.turns]);{dice.choice(['', '', 'exit()', 'throw new Error(Date())'])}"


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
async def test_races_clock_and_chance_repeat_in_overlapping_cells(bench, real_calls, seed):
    dice, session = random.Random(seed), await bench.run()
    for _ in range(8):
        await asyncio.gather(*(bench.start(session, racy_script(dice)) for _ in range(dice.randint(1, 3))))
    await bench.run("await tools.mcp__fx__echo({})", session=session)  # by now the server has logged every call
    made = real_calls()
    await assert_repeats(bench, session)
    assert real_calls() == made


async def test_the_cell_that_ends_last_wins_and_each_reads_its_snapshot(bench, reader, home):
    configure_fixture_server(home)
    session = await bench.run('store("k", "first")')
    held = 'await tools.mcp__fx__sleep_write({ms: 0}); text(load("other") ?? "unseen");'
    slow = bench.start(session, f'store("k", "slow"); {held}')
    (pending,) = await until(lambda: bench.state().approvals)
    await bench.run('text(load("k")); store("k", "quick"); store("other", 1)', 'text(load("k"))', session=session)
    await bench.send(Decide(pending.call, Approval.ONCE, "Go on"))
    await slow
    await bench.run('text(load("k"))', session=session)
    cells = bench.cells(session)
    assert [cell["output"][0]["text"] for cell in cells[1:]] == ["unseen", "first", "quick", "slow"]
    await assert_repeats(bench, session)

    (alone,) = await bench.replayed(session, reader.entries(session, [Kind.CELL])[3].key)
    assert (alone["replay"], alone["output"]) == ("same", [{"text": "quick"}])


@pytest.mark.parametrize(
    "tail",
    [
        FOREVER,
        "for (;;);",
        "for (let i = 0; ; i++) text(i);",
        "for (;;) text(await new Promise((done) => setTimeout(() => done(Date.now()), 1)));",
        "await tools.mcp__fx__sleep({ms: 60000});",
    ],
)
@pytest.mark.slow
async def test_a_terminated_cell_stops_where_it_was_stopped_and_commits_nothing(bench, reader, real_calls, tail):
    session = await bench.run()
    running = bench.start(session, f'store("k", 1); text("began"); {tail}')
    await until(lambda: reader.entries(session, [Kind.OUTPUT]))
    await bench.send(Stop(session))
    assert await running == "terminated"
    await bench.run('text(load("k") ?? "absent")', session=session)
    await assert_repeats(bench, session)


@pytest.mark.slow
async def test_a_cell_that_ran_out_of_memory_fails_the_same_way(bench):
    hog = 'store("k", 1); text("began"); const all = []; for (;;) all.push(new Array(1e6).fill(0.5));'
    session = await bench.run(hog, 'text(load("k"))')
    assert "memory" in bench.cells(session)[0]["error"]
    await assert_repeats(bench, session)


async def test_refused_broken_and_truncated_cells(bench, real_calls):
    session = await bench.run(
        '// @exec: {"nope": 1}\ntext(1)',
        "text(1 +)",
        '// @exec: {"max_output_tokens": 5}\ntext("x".repeat(100)); yield_control(); text("y"); null.z',
        'await tools.mcp__fx__echo("a string")',
        "text(ALL_TOOLS.length); await tools.nothing()",
    )
    assert [cell["status"] for cell in bench.cells(session)] == ["rejected", *["failed"] * 4]
    await assert_repeats(bench, session)


async def test_a_cell_that_is_still_running_replays_as_unfinished(bench, reader):
    session = await bench.run()
    running = bench.start(session, f'text("began"); {FOREVER}')
    await until(lambda: reader.entries(session, [Kind.OUTPUT]))
    (cell,) = await bench.replayed(session)
    assert (cell["status"], cell["replay"]) == ("unfinished", "same")
    await bench.send(Stop(session))
    await running


async def test_the_recorded_time_zone_holds_elsewhere(database, monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Seoul")
    there = Bench(database)
    session = await there.run("text(new Date(0).getHours())")
    await there.close()
    monkeypatch.setenv("TZ", "America/Denver")
    here = Bench(database)
    (cell,) = await here.replayed(session)
    await here.close()
    assert (cell["output"], cell["replay"]) == ([{"text": "9"}], "same")
