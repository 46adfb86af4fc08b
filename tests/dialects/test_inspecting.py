"""A cell of any dialect is stepped, replayed, edited and reviewed like one of Codex's."""

import asyncio

import pytest

from inspector.timeline.debugging import Motion, Phase
from inspector.timeline.values import Dialect
from inspector.workbench.control import NewSession, RunScript
from inspector.workbench.control import debugging as c
from inspector.workbench.control.authoring import Compile, ForkOnMocks
from tests.debugger.stepping import marked
from tests.dialects.cells import outcome
from tests.dialects.logs import lines
from tests.dialects.test_pi import ENTRIES
from tests.dialects.test_vendor_logs import ITEMS
from tests.support import until

CLOUDFLARE = """```js
async () => {
  const { sum } = await codemode.add({ a: Math.random(), b: 2 });
  await codemode.fail().catch(() => {});
  return sum;
}
```"""
ANTHROPIC = """import { add, fail } from './servers/fx';
interface Sum { sum: number /* 😀 */ }
const { sum }: Sum = await add({ a: Math.random(), b: 2 });
await fail().catch((): void => {});
console.log(sum as number);"""
each_dialect = pytest.mark.parametrize(
    ("dialect", "source"),
    [(Dialect.CLOUDFLARE, CLOUDFLARE), (Dialect.ANTHROPIC, ANTHROPIC)],
    ids=["cloudflare", "anthropic"],
)


def key_of(bench, session):
    return bench.reader.recording(session).cells[0].entry.key


@each_dialect
async def test_replays_and_mocks_call_no_tool(bench, run, real_calls, home, dialect, source):
    [cell] = await run(dialect, source)
    [replayed] = await bench.replayed(run.session)
    assert (replayed["replay"], replayed["dialect"], replayed["output"]) == ("same", dialect, cell["output"])

    edited = source.replace("return sum", "return sum > 2").replace("sum as number", "sum > 2")
    [rerun] = bench.cells(await bench.send(c.Rerun(run.session, key_of(bench, run.session), source=edited)))
    assert (outcome(rerun), rerun["dialect"]) == (["true"], dialect)

    (home / "config.toml").write_text("")
    fork = await bench.send(ForkOnMocks(run.session, key_of(bench, run.session)))
    await bench.send(
        RunScript(fork, source.replace("Math.random()", str(cell["calls"][0]["arguments"]["a"])), None, dialect)
    )
    assert outcome(bench.cells(fork)[0]) == outcome(cell)
    assert real_calls() == ["add", "fail"]


async def paused(bench, after=-1):
    def state():
        return next((one for one in bench.state().debuggers if one.phase != Phase.RUNNING and one.moves > after), None)

    return await until(state)


@each_dialect
async def test_stepping_live_and_back(bench, real_calls, dialect, source):
    session = await bench.send(NewSession("Test"))
    running = asyncio.create_task(bench.send(c.DebugScript(session, source, dialect)))
    state = await paused(bench)
    places = [marked(source, state.frames[0].span)]
    for motion in ("over", "over", "back"):
        await bench.send(c.Move(session, state.id, Motion(motion)))
        state = await paused(bench, state.moves)
        places.append(marked(source, state.frames[0].span))
    first, second, third = (line.strip() for line in source.split("\n")[2:5])
    assert places == [first, second, third, second]
    [value] = await bench.send(c.Evaluate(session, state.id, 0, "sum > 2"))
    assert value.text == "true"
    await bench.send(c.Detach(session, state.id))
    assert await running == "completed"
    assert real_calls() == ["add", "fail"]


@pytest.mark.parametrize(
    ("log", "expression", "value"),
    [(ITEMS, "units", "42"), (ENTRIES[:8], "listed.exit_code", "3")],
    ids=["openai", "pi"],
)
async def test_stepping_through_an_imported_cell(bench, load, log, expression, value):
    session = load(lines(log).encode())["id"]
    await bench.send(c.DebugRecorded(session, key_of(bench, session)))
    state = await paused(bench)
    await bench.send(c.Move(session, state.id, Motion.OVER))
    state = await paused(bench, state.moves)
    [found] = await bench.send(c.Evaluate(session, state.id, 0, expression))
    assert found.text == value


@each_dialect
async def test_stepping_from_each_recorded_event(bench, run, dialect, source):
    await run(dialect, source)
    [cell] = bench.reader.recording(run.session).cells
    headlines = []
    for entry in (child for child in cell.children if child.kind in ("call", "output")):
        await bench.send(c.DebugRecorded(run.session, cell.entry.key, entry.id))
        headlines.append((await paused(bench)).headline.partition(" with")[0])
    assert headlines == [
        "Paused before calling fx.add",
        "Paused before calling fx.fail",
        "Paused after an output",
    ]


@pytest.mark.parametrize(
    ("dialect", "source", "steps", "output"),
    [
        ("cloudflare", "let a = 1; a + 1", [(1, 1), (1, 12)], ["2"]),
        ("cloudflare", "async () => 3", [(1, 13)], ["3"]),
        ("cloudflare", "function f() { return 4 }", [(1, 16)], ["4"]),
        ("cloudflare", "export default function () { return 5 }", [(1, 30)], ["5"]),
        ("anthropic", "type A = '😀'; let a: A; console.log(6)", [(1, 16), (1, 26)], ["6"]),
    ],
)
async def test_hooks_keep_each_shape_s_result(bench, dialect, source, steps, output):
    session = await bench.send(NewSession("Test"))
    traced = await bench.send(c.TraceScript(session, source, None, Dialect(dialect)))
    assert (traced.steps, traced.note, outcome(bench.cells(session)[0])) == (steps, None, output)


async def test_compiling_follows_the_dialect_and_runs_nothing(bench):
    assert await bench.send(Compile("for (;;); return 1", Dialect.CLOUDFLARE)) is None
    assert await bench.send(Compile("import fs from 'fs'; let a: 1; for (;;);", Dialect.ANTHROPIC)) is None
    assert (await bench.send(Compile("\n  enum A {}", Dialect.ANTHROPIC))).site == (2, 3)
    assert (await bench.send(Compile("let a: 1", Dialect.CLOUDFLARE))).site == (1, 6)
