import asyncio
import json

import pytest

from inspector.errors import Cancelled, InspectorError
from inspector.timeline.breakpoints import Breakpoint, Breakpoints, Trigger
from inspector.timeline.debugging import Choice, Decision, Motion, Phase
from inspector.workbench.control import Stop
from inspector.workbench.control import debugging as c
from tests.debugger.stepping import breakpoint_on
from tests.support import configure_fixture_server, until

ECHO = "try { text((await tools.mcp__fx__echo({n: %d})).content?.[0].text ?? 'mine'); } catch (e) { text(e); }"


@pytest.fixture
def real_calls(home):
    return configure_fixture_server(home)


async def set_breakpoints(bench, *pairs):
    await bench.send(c.SetBreakpoints(Breakpoints(tuple(Breakpoint(*pair) for pair in pairs))))


async def release(bench, choice, text=None):
    held = (await until(lambda: bench.state().held))[0]
    texts = await bench.send(c.ReadHeld(held.session, held.id))
    await bench.send(c.Release(held.session, held.id, Decision(choice, text)))
    return texts


async def test_every_way_out_of_a_held_call(bench, real_calls):
    await set_breakpoints(bench, (Trigger.CALL, "tool:echo -5"), (Trigger.RESULT, "5"))
    session = await bench.run()
    running = bench.start(session, "".join(ECHO % number for number in (1, 2, 3, 4, 5, 55)))
    await until(lambda: bench.state().held)
    assert real_calls() == []
    for wrong, advice in (("{n: 1}", "must be JSON"), ("[1]", "takes an object"), ('{"n": NaN}', "NaN")):
        with pytest.raises(InspectorError, match=advice):
            await release(bench, Choice.GO_ON, wrong)
    await release(bench, Choice.GO_ON)
    await release(bench, Choice.GO_ON, '{"n": 20}')
    await release(bench, Choice.ANSWER, "{}")
    await release(bench, Choice.REJECT, "no")
    original = (await release(bench, Choice.ANSWER, '{\n"content": [{"text": "edited"}]}')).result
    await release(bench, Choice.REJECT, "too late")
    assert await running == "completed"

    cell = bench.cells(session)[0]
    texts = [item["text"] for item in cell["output"]]
    assert [*map(json.loads, texts[:2]), *texts[2:]] == [{"n": 1}, {"n": 20}, "mine", "no", "edited", "too late"]
    assert len(real_calls()) == 4
    calls = cell["calls"]
    assert calls[1]["arguments"] == {"n": 2}
    assert calls[1]["edits"] == [{"part": "arguments", "original": '{"n":2}', "edited": '{"n": 20}'}]
    assert [decision["by"] for decision in calls[2]["decisions"]] == ["debugger"]
    assert json.loads(calls[4]["edits"][0]["original"]) == json.loads(original)

    (replayed,) = await bench.replayed(session)
    assert replayed["replay"] == "same"
    assert [call["edits"] for call in replayed["calls"]] == [call["edits"] for call in calls]


async def test_a_hold_fires_no_timeout_and_ends_with_its_cell_or_its_window(bench, real_calls):
    await set_breakpoints(bench, (Trigger.CALL, ""))
    session = await bench.run()
    race = "text(await Promise.race([tools.mcp__fx__echo({}), new Promise(r => setTimeout(() => r('late'), 300))]))"
    running = bench.start(session, race)
    await until(lambda: bench.state().held)
    await asyncio.sleep(0.5)
    await release(bench, Choice.ANSWER, '"mine"')
    await running
    assert bench.cells(session)[0]["output"] == [{"text": "mine"}]

    running = bench.start(session, ECHO % 1)
    await until(lambda: bench.state().held)
    await bench.send(Stop(session))
    assert await running == "terminated"
    await until(lambda: not bench.state().held)

    running = asyncio.create_task(bench.send(c.DebugScript(session, ECHO % 2 + "debugger;" + ECHO % 3)))
    await until(lambda: [one for one in bench.state().debuggers if one.phase == Phase.PAUSED])
    bench.windows_gone()
    assert await running == "completed"
    assert (len(real_calls()), bench.state().debuggers) == (2, [])


async def test_a_script_can_be_fixed_before_it_runs(bench):
    await bench.send(c.PauseAtNextCell(True))
    session = await bench.run()
    running = bench.start(session, "text(wrong)")
    assert (await release(bench, Choice.GO_ON, "text('right')")).subject == "text(wrong)"
    await running
    await bench.run("text(2)", session=session)
    cell = bench.cells(session)[0]
    assert (cell["source"], cell["output"]) == ("text('right')", [{"text": "right"}])
    assert cell["edits"] == [{"part": "script", "original": "text(wrong)", "edited": "text('right')"}]


async def paused_line(bench):
    (state,) = await until(lambda: [one for one in bench.state().debuggers if one.phase == Phase.PAUSED])
    return state, state.frames[0].span.start.line


THREE_LINES = "const r = await tools.mcp__fx__echo({});\ntext(1);\ntext(r.mine);"


@pytest.mark.parametrize("trigger", [Trigger.CALL, Trigger.RESULT])
async def test_a_plain_run_is_stepped_from_a_hold_and_stops_at_a_breakpoint_set_there(bench, real_calls, trigger):
    await set_breakpoints(bench, (trigger, ""))
    session = await bench.run()
    running = bench.start(session, THREE_LINES)
    (held,) = await until(lambda: bench.state().held)
    await bench.send(c.SetBreakpoints(Breakpoints((breakpoint_on(THREE_LINES, "text(r"),))))
    await bench.send(c.Pause(session, held.cell))
    assert (await release(bench, Choice.ANSWER, '{"mine": 7}')).obstacle is None
    first, line = await paused_line(bench)
    assert line == 2
    await bench.send(c.Move(session, first.id, Motion.CONTINUE))
    second, line = await paused_line(bench)
    assert line == 3
    (value,) = await bench.send(c.Evaluate(session, second.id, 0, "r.mine", moves=second.moves))
    assert value.text == "7"
    with pytest.raises(Cancelled):
        await bench.send(c.ListVariables(session, first.id, 0, moves=first.moves))
    await bench.send(c.Move(session, first.id, Motion.CONTINUE))
    assert await running == "completed"


async def test_a_plain_run_with_no_hold_passes_its_breakpoints(bench):
    await bench.send(c.SetBreakpoints(Breakpoints(on_debugger=True, on_error=True)))
    session = await bench.run("debugger; null.x;")
    assert bench.cells(session)[0]["status"] == "failed"
    assert bench.state().debuggers == []


async def test_a_hold_says_that_a_cell_from_before_the_window_cannot_be_stepped(bench, real_calls):
    session = await bench.run()
    running = bench.start(session, "while (!(await tools.mcp__fx__echo({})).mine);")
    await until(real_calls)
    await set_breakpoints(bench, (Trigger.CALL, ""))
    texts = await release(bench, Choice.ANSWER, '{"mine": true}')
    assert texts.obstacle == "it started while no window was attached"
    assert await running == "completed"


async def test_without_hooks_pause_stops_at_the_next_call(bench, real_calls):
    session = await bench.run()
    running = bench.start(session, "for (;;) { text(1); await tools.mcp__fx__echo({}); }")
    await until(real_calls)
    await bench.send(c.Pause(session))
    (state,) = await until(lambda: [one for one in bench.state().debuggers if one.phase == Phase.PAUSED])
    assert state.headline == "Paused before calling fx.echo with {}"
    assert "started while no window was attached" in state.notes[0]
    assert not state.can_go_back
    made = len(real_calls())
    await bench.send(c.Move(session, state.id, Motion.OVER))
    await until(lambda: bench.state().debuggers[0].moves > state.moves)
    assert len(real_calls()) == made + 1
    await bench.send(Stop(session))
    assert await running == "terminated"
    assert bench.state().debuggers == []


@pytest.mark.parametrize(
    "condition", ["i = 1", "i++", "f(i)", "while (1) {}", "delete a.b", "a.push(1)", "1)+(2", "new A"]
)
async def test_a_condition_that_could_change_the_run_is_refused(bench, condition):
    with pytest.raises(InspectorError, match="A condition"):
        await bench.send(c.SetBreakpoints(Breakpoints((Breakpoint(Trigger.STATEMENT, "", None, condition),))))
