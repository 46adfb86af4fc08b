"""An agent's held call can be stepped from, and the window knows how long the agent waits."""

import asyncio
import time

import pytest

from inspector.timeline.breakpoints import Breakpoint, Breakpoints, Trigger
from inspector.timeline.debugging import Choice, Decision, Motion, Phase
from inspector.workbench.control.debugging import Evaluate, Move, Pause, Release, SetBreakpoints
from tests.agents.mcp_client import Agent
from tests.agents.rig import NEWEST
from tests.debugger.stepping import breakpoint_on
from tests.support import configure_fixture_server, until

ON_CALLS = Breakpoints((Breakpoint(Trigger.CALL, ""),))
SCRIPT = "const r = await tools.%s;\ntext(1);\ntext(2);\ntext(typeof r);"
OUTPUT = [{"text": "1"}, {"text": "2"}, {"text": "object"}]


async def step_and_stop_from_the_hold(window, source, timeout_seconds):
    began = time.time()
    (held,) = await until(lambda: window.state().held)
    (wait,) = await until(lambda: window.state().waits)
    assert (wait.session, wait.cell) == (held.session, held.cell)
    assert began <= wait.until - timeout_seconds <= time.time()

    await window.send(SetBreakpoints(Breakpoints((breakpoint_on(source, "text(typeof"),))))
    await window.send(Pause(held.session, held.cell))
    await window.send(Release(held.session, held.id, Decision(Choice.GO_ON)))
    for moves, line in enumerate((2, 4), 1):
        state = await pause_number(window, moves)
        assert state.frames[0].span.start.line == line
        (value, *_) = await window.send(Evaluate(state.session, state.id, 0, "r", moves=moves))
        assert value.kind == "object"
        await window.send(Move(state.session, state.id, Motion.CONTINUE))


async def pause_number(window, moves):
    def paused():
        return [one for one in window.state().debuggers if (one.phase, one.moves) == (Phase.PAUSED, moves)]

    (state,) = await until(paused)
    return state


@pytest.mark.slow
async def test_under_inspector_mcp(window, home, tmp_path):
    configure_fixture_server(home)
    await window.send(SetBreakpoints(ON_CALLS))
    source = SCRIPT % "mcp__fx__echo({})"
    async with Agent(tmp_path) as agent:
        await until(lambda: window.state().agents)
        _, seen = await asyncio.gather(step_and_stop_from_the_hold(window, source, 50), agent.exec(source))
    assert seen.output == OUTPUT


async def test_under_codex(rig, window):
    await window.send(SetBreakpoints(ON_CALLS))
    source = SCRIPT % 'exec_command({cmd: "true"})'
    server = await rig.app_server(NEWEST)
    turn = await server.turn(await server.thread(), "Task one")
    await until(lambda: window.state().agents)
    _, seen = await asyncio.gather(step_and_stop_from_the_hold(window, source, 80), turn.exec(source))
    assert seen.output == OUTPUT
    turn.say()
    await server.ended(turn)
    await server.close()
